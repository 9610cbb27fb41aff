//! A fitted model in words: its shape, its inputs' nodes, how they are standardised, and its layers.

use super::blame::Blame;
use super::integer;
use super::kernel::{Kernel, Layer};
use crate::op::{Features, NodeId};

/// The most inputs of one model.
pub const MAX_INPUTS: usize = 64;
/// The most values in a window, and the most outputs of a layer.
pub const MAX_WIDTH: usize = 4_096;
/// The most values that a graph holds aside.
pub const MAX_HELD: usize = 1 << 16;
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
    #[cfg_attr(not(target_os = "none"), inline(always))]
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
        core::iter::from_fn(move || take_layer(&mut rest))
    }

    /// Whether its layers fit each other, end in one score, and leave no word over.
    pub fn is_well_formed(&self) -> bool {
        let (mut width, mut words, mut is_integer) = (self.values(), 0, self.is_integer());
        let held = self.held().unwrap_or(0);
        for layer in self.layers() {
            let follows = layer.inputs <= width && layer.kernel.reads_integers() == is_integer;
            // After an integer network's score, the window would be read as reals.
            if !follows
                || self.is_integer() && !is_integer
                || !layer.is_well_formed(self.values(), self.inputs.len(), held)
            {
                return false;
            }
            (width, words, is_integer) = (layer.outputs, words + 3 + layer.data.len(), layer.kernel.writes_integers());
        }
        self.values() <= MAX_WIDTH && words == self.layers.len() && (width == 1 || words == 0) && !is_integer
    }

    /// Whether it works in integers, from its window to its score.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn is_integer(&self) -> bool {
        self.layers.first().and_then(|&kernel| Kernel::ALL.get(kernel as usize)).is_some_and(|it| it.reads_integers())
    }

    /// The first of the features that it needs, besides `models`, which these lack.
    pub fn lacks(&self, features: Features) -> Option<&'static str> {
        use Kernel::{Exp, Ln, Sigmoid, SoftMin, Softmax, Tanh};
        self.layers().find_map(|layer| match layer.kernel {
            SoftMin | Exp | Ln | Sigmoid | Tanh | Softmax if !features.transcendental => Some("transcendental"),
            kernel => (kernel.needs_networks() && !features.networks).then_some("networks"),
        })
    }

    /// If it is an imported graph, how many values it can hold aside.
    #[inline(always)]
    pub fn held(&self) -> Option<usize> {
        match *self.layers {
            [kernel, _, _, held, ..] if super::HAS_NETWORKS && kernel == Kernel::Graph as u32 => Some(held as usize),
            _ => None,
        }
    }

    /// The words that [`Self::score`] works in.
    pub fn scratch(&self) -> usize {
        let (mut width, mut most) = (self.values(), 0);
        for layer in self.layers() {
            (width, most) = (layer.outputs, most.max(width + layer.outputs));
        }
        most + self.held().unwrap_or(self.inputs.len())
    }

    /// An input's sample as its window holds it.
    #[inline(always)]
    pub fn sample(&self, x: f64, scaling: [f64; 2]) -> u32 {
        let x = deviations(x, scaling);
        if self.held().is_some() { x.to_bits() } else { self.encode(bounded(x)) }
    }

    /// A standardised input as its window holds it.
    #[inline(always)]
    pub fn encode(&self, x: f32) -> u32 {
        if self.is_integer() { integer::from_real(x) as u32 } else { x.to_bits() }
    }

    /// The score of an [encoded](Self::encode) window, oldest sample first, and the inputs that it is mostly owed to.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn score(&self, window: &[u32], scratch: &mut [u32]) -> Option<(f32, Blame)> {
        self.watch(window, scratch, |_| {})
    }

    /// The same, showing the inputs of each layer on the way.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn watch(&self, window: &[u32], scratch: &mut [u32], mut see: impl FnMut(&[u32])) -> Option<(f32, Blame)> {
        // A graph holds values where the shares are, until its last layer.
        let (shares, scratch) = scratch.split_at_mut_checked(self.held().unwrap_or(self.inputs.len()))?;
        scratch.iter_mut().zip(window).for_each(|(to, x)| *to = *x);
        // One input needs no blame.
        let mut blame = (self.inputs.len() == 1 || self.held().is_some()).then(Blame::default);
        let (mut width, mut exponent, mut is_at_start, mut score) = (window.len(), 0, true, None);
        for layer in self.layers() {
            // The layers write at either end in turn.
            let (from, to) = if is_at_start {
                scratch.split_at_mut_checked(scratch.len().checked_sub(layer.outputs)?)?
            } else {
                let (to, rest) = scratch.split_at_mut_checked(layer.outputs)?;
                (rest.split_at_mut_checked(rest.len().checked_sub(width)?)?.1, to)
            };
            let from = from.get_mut(..layer.inputs)?;
            see(from);
            layer.apply(window, shares, from, to, &mut exponent)?;
            (width, is_at_start, score) = (layer.outputs, !is_at_start, to.first().copied());
            if blame.is_none() || super::HAS_NETWORKS && layer.kernel == Kernel::Blamed {
                blame = layer.errors(from, to).map(|errors| Blame::new(shares, errors, self.is_integer()));
            }
        }
        Some((f32::from_bits(score?), blame.unwrap_or_else(|| Blame::new(shares, window, self.is_integer()))))
    }
}

#[cfg_attr(not(target_os = "none"), inline(always))]
fn take_layer<'a>(rest: &mut &'a [u32]) -> Option<Layer<'a>> {
    let &[kernel, inputs, outputs] = rest.split_off(..3)?.first_chunk()?;
    let (kernel, inputs, outputs) = (*Kernel::ALL.get(kernel as usize)?, inputs as usize, outputs as usize);
    if !(1..=MAX_WIDTH).contains(&inputs) || !(1..=MAX_WIDTH).contains(&outputs) {
        return None;
    }
    Some(Layer { kernel, inputs, outputs, data: rest.split_off(..kernel.data_words(inputs, outputs, rest))? })
}

/// An input in deviations from its mean.
#[inline(always)]
pub fn standardise(x: f64, scaling: [f64; 2]) -> f32 {
    bounded(deviations(x, scaling))
}

/// The same, however far.
#[inline(always)]
pub fn deviations(x: f64, [mean, factor]: [f64; 2]) -> f32 {
    ((x - mean) * factor) as f32
}

#[inline(always)]
pub(super) fn bounded(x: f32) -> f32 {
    x.clamp(-MAX_DEVIATIONS, MAX_DEVIATIONS)
}
