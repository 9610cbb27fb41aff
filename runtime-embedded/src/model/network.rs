//! A fitted model in words: its shape, its inputs' nodes, how they are standardised, and its layers.

use super::blame::Blame;
use super::kernel::{Kernel, Layer};
use crate::op::NodeId;

/// The most inputs of one model.
pub const MAX_INPUTS: usize = 64;
/// The most values in a window, and the most outputs of a layer.
pub const MAX_WIDTH: usize = 4_096;
/// How many deviations from its mean an input is held within, so that a wild one gives a large score and not NaN.
pub const MAX_DEVIATIONS: f32 = 1e6;

const SHAPE_WORDS: usize = 3;

/// A view of a model's words.
#[derive(Clone, Copy, Debug)]
pub struct Network<'a> {
    /// How many samples of each input it sees at once.
    pub window: usize,
    /// How many samples lie between two scores.
    pub stride: u32,
    /// The node of each input.
    pub inputs: &'a [NodeId],
    scaling: &'a [[u32; 4]],
    layers: &'a [u32],
}

/// Writes the start of a network: its shape, and each input's node, mean and factor. Its layers follow.
pub fn put_head(out: &mut impl Extend<u32>, window: usize, stride: u32, inputs: &[NodeId], scaling: &[[f64; 2]]) {
    out.extend([inputs.len() as u32, window as u32, stride].into_iter().chain(inputs.iter().copied()));
    out.extend(scaling.as_flattened().iter().flat_map(|real| [real.to_bits() as u32, (real.to_bits() >> 32) as u32]));
}

/// Writes a layer.
pub fn put_layer(out: &mut impl Extend<u32>, layer: &Layer) {
    out.extend([layer.kernel as u32, layer.inputs as u32, layer.outputs as u32]);
    out.extend(layer.data.iter().copied());
}

/// The nodes of the inputs among a network's words, to be renumbered.
pub fn inputs_mut(words: &mut [u32]) -> &mut [NodeId] {
    let count = words.first().copied().unwrap_or(0) as usize;
    words.get_mut(SHAPE_WORDS..).and_then(|rest| rest.get_mut(..count)).unwrap_or_default()
}

impl<'a> Network<'a> {
    /// Reads the start of a network. Its layers are read as they are needed.
    #[inline(always)]
    pub fn new(words: &'a [u32]) -> Option<Self> {
        let (&[count, window, stride], mut rest) = words.split_first_chunk::<SHAPE_WORDS>()?;
        let (count, window) = (count as usize, window as usize);
        if !(1..=MAX_INPUTS).contains(&count) || !(1..=MAX_WIDTH).contains(&window) || stride == 0 {
            return None;
        }
        let (inputs, scaling) = (rest.split_off(..count)?, rest.split_off(..4 * count)?.as_chunks().0);
        Some(Self { window, stride, inputs, scaling, layers: rest })
    }

    /// The values in a full window.
    #[inline(always)]
    pub fn values(&self) -> usize {
        self.window * self.inputs.len()
    }

    /// Each input's mean, and the factor that makes its deviation 1.
    #[inline(always)]
    pub fn scaling(&self) -> impl Iterator<Item = [f64; 2]> + use<'a> {
        let real = |low: u32, high: u32| f64::from_bits(u64::from(low) | u64::from(high) << 32);
        self.scaling.iter().map(move |&[a, b, c, d]| [real(a, b), real(c, d)])
    }

    /// Its layers, as far as they can be read. One that has not been fitted has none.
    #[inline(always)]
    pub fn layers(&self) -> impl Iterator<Item = Layer<'a>> + use<'a> {
        let mut rest = self.layers;
        core::iter::from_fn(move || {
            let &[kernel, inputs, outputs] = rest.split_off(..3)?.first_chunk()?;
            let (kernel, inputs, outputs) = (*Kernel::ALL.get(kernel as usize)?, inputs as usize, outputs as usize);
            if !(1..=MAX_WIDTH).contains(&inputs) || !(1..=MAX_WIDTH).contains(&outputs) {
                return None;
            }
            Some(Layer { kernel, inputs, outputs, data: rest.split_off(..kernel.data_words(inputs, outputs))? })
        })
    }

    /// Whether its layers fit each other, end in one score, and leave no word over.
    pub fn is_well_formed(&self) -> bool {
        let end = self.layers().try_fold((self.values(), 0), |(width, words), layer| {
            let fits = layer.inputs <= width && layer.is_well_formed(self.values(), self.inputs.len());
            fits.then_some((layer.outputs, words + 3 + layer.data.len()))
        });
        self.values() <= MAX_WIDTH
            && end.is_some_and(|(width, words)| words == self.layers.len() && (width == 1 || words == 0))
    }

    /// Whether it takes exponentials and logarithms, which a board may be built without.
    pub fn needs_transcendental(&self) -> bool {
        self.layers().any(|layer| layer.kernel == Kernel::SoftMin)
    }

    /// The `f32`s that [`Self::score`] works in.
    pub fn scratch(&self) -> usize {
        2 * self.layers().fold(self.values(), |widest, layer| widest.max(layer.outputs)) + self.inputs.len()
    }

    /// The score of a standardised window, oldest sample first, and the inputs that it is mostly owed to.
    #[inline(always)]
    pub fn score(&self, window: &[f32], scratch: &mut [f32]) -> Option<(f32, Blame)> {
        let (shares, scratch) = scratch.split_at_mut_checked(self.inputs.len()).filter(|_| !self.layers.is_empty())?;
        let (mut from, mut to) = scratch.split_at_mut_checked(scratch.len() / 2)?;
        from.iter_mut().zip(window).for_each(|(to, x)| *to = *x);
        Blame::weigh(shares, window.iter().copied());
        for layer in self.layers() {
            let outputs = to.get_mut(..layer.outputs)?;
            layer.apply(window, from.get_mut(..layer.inputs)?, outputs)?;
            Blame::follow(shares, &layer, window, outputs);
            core::mem::swap(&mut from, &mut to);
        }
        Some((*from.first()?, Blame::new(shares)))
    }
}

/// An input in deviations from its mean.
#[inline(always)]
pub fn standardise(x: f64, [mean, factor]: [f64; 2]) -> f32 {
    (((x - mean) * factor) as f32).clamp(-MAX_DEVIATIONS, MAX_DEVIATIONS)
}
