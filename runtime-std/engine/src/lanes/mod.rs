//! Scores many windows of a network at once, each in a lane of the processor's vectors.
//!
//! A lane does the operations of the shared kernel in their order, so a score has the board's bits whatever is in the
//! other lanes. A kernel that treats each value alike is the shared one, run on all lanes as one long vector; one that
//! has no loop here is the shared one, run on each lane in turn.

mod integer;
mod products;
mod real;
#[cfg(test)]
mod tests;
mod windows;

use adp_embedded::model::Network;
use adp_embedded::model::kernel::{Kernel, Layer};
use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use pulp::Arch;

use self::products::{OUTPUTS, Panels, Term};
pub(crate) use self::windows::Windows;
use crate::simd::wide;

/// The windows in a block: two vectors of AVX-512.
const LANES: usize = 32;
/// Fewer windows than this cost less one at a time than as a block.
const FEW: usize = 4;

/// One value of each window of a block.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Row([u32; LANES]);

/// By layer: the weights of a network, in the order in which a block reads them.
#[derive(Debug)]
pub(crate) struct Weights(Vec<Panels>);

impl Weights {
    pub fn new(words: &[u32]) -> Self {
        Self(Network::new(words).iter().flat_map(Network::layers).map(|layer| Panels::new(&layer)).collect())
    }
}

/// The score of each window, or NaN.
pub(crate) fn scores(arch: Arch, network: &Network, weights: &Weights, windows: &Windows) -> Vec<f32> {
    let (layers, count) = (network.layers().collect::<Vec<_>>(), windows.ends.len());
    if layers.is_empty() {
        return vec![f32::NAN; count];
    }
    let (mut scores, mut block) = (Vec::with_capacity(count), None);
    for ends in windows.ends.chunks(LANES) {
        if ends.len() < FEW {
            let mut scratch = vec![0; network.scratch()];
            scores
                .extend(ends.iter().map(|&end| windows.score(network, end, &mut scratch).map_or(f32::NAN, |it| it.0)));
            continue;
        }
        let block = block.get_or_insert_with(|| Block::new(arch, network));
        block.start(windows, ends);
        block.run(&layers, &weights.0);
        let own = block.from[0].0.iter().zip(block.has_failed).take(ends.len());
        scores.extend(own.map(|(&bits, has_failed)| if has_failed { f32::NAN } else { f32::from_bits(bits) }));
    }
    scores
}

/// Some windows on their way through a network.
struct Block {
    arch: Arch,
    /// The lanes that are in use.
    count: usize,
    window: Vec<Row>,
    /// Whether no layer has run, so that the next reads the window and not `from`.
    is_fresh: bool,
    from: Vec<Row>,
    to: Vec<Row>,
    /// A layer's inputs in another form.
    spare: Vec<Row>,
    held: Vec<Row>,
    exponents: [u32; LANES],
    has_failed: [bool; LANES],
}

impl Block {
    fn new(arch: Arch, network: &Network) -> Self {
        let widest = network.layers().map(|layer| layer.outputs).fold(network.values(), usize::max);
        // Products are written a whole panel at a time.
        let [from, to, spare] = [(); 3].map(|()| vec![Row::zeroed(); widest + OUTPUTS]);
        let [window, held] = [network.values(), network.held().unwrap_or(0)].map(|rows| vec![Row::zeroed(); rows]);
        let (exponents, has_failed) = ([0; LANES], [false; LANES]);
        Self { arch, count: 0, window, is_fresh: true, from, to, spare, held, exponents, has_failed }
    }

    fn start(&mut self, windows: &Windows, ends: &[u32]) {
        windows.load(ends, &mut self.window);
        (self.count, self.is_fresh, self.exponents, self.has_failed) = (ends.len(), true, [0; LANES], [false; LANES]);
    }

    /// Leaves the results of some layers in `from`.
    fn run(&mut self, layers: &[Layer], panels: &[Panels]) {
        let mut done = 0;
        while done < layers.len() {
            done += self.in_lanes(&layers[done..], &panels[done]).unwrap_or_else(|| {
                self.shared(&layers[done]);
                1
            });
            std::mem::swap(&mut self.from, &mut self.to);
            self.is_fresh = false;
        }
    }

    /// Takes the first layer if it has a loop here, with any that the same pass serves. Gives their number.
    fn in_lanes(&mut self, layers: &[Layer], panels: &Panels) -> Option<usize> {
        use Kernel::*;
        let (layer, kernel) = (&layers[0], |index: usize| layers.get(index).map(|layer| layer.kernel));
        let from = &(if self.is_fresh { &self.window } else { &self.from })[..layer.inputs];
        let seen = &self.window[self.window.len().saturating_sub(layer.inputs)..];
        match (layer.kernel, kernel(1), kernel(2)) {
            (Dense | Convolution, next, _) => {
                let term = Term::Product { is_rectified: next == Some(Relu) };
                match layer.kernel {
                    Dense => panels.add_up(self.arch, term, 0, from, &mut self.to),
                    _ => panels.convolve(self.arch, term, layer, from, &mut self.spare, &mut self.to),
                }
                return Some(1 + usize::from(next == Some(Relu)));
            }
            (Distances, ..) => panels.add_up(self.arch, Term::SquaredDifference, 0, from, &mut self.to),
            (Residual, Some(size @ (Abs | Square)), Some(Mean | Sum)) => {
                real::error(size, &layers[2], from, seen, &mut self.to[0]);
                return Some(3);
            }
            (Int8 | Int8Relu, ..) => {
                let (pairs, shifts) = integer::narrow(layer, from, &mut self.spare, &mut self.exponents);
                panels.add_up(self.arch, Term::Pairs, 0, pairs, &mut self.to);
                integer::rescale(layer, &mut self.to[..layer.outputs], shifts, self.exponents);
            }
            (MeanError | SquaredError | SquaredLength, ..) => {
                self.to[0] = integer::error(layer, from, seen, self.exponents);
            }
            _ => real::apply(layer, from, &mut self.spare, &mut self.to[..layer.outputs])?,
        }
        Some(1)
    }

    /// Takes a layer by the shared kernel.
    fn shared(&mut self, layer: &Layer) {
        use Kernel::*;
        if self.is_fresh {
            self.from[..layer.inputs].copy_from_slice(&self.window[..layer.inputs]);
        }
        let (from, to) = (&mut self.from[..layer.inputs], &mut self.to[..layer.outputs]);
        let is_alike = matches!(layer.kernel, Residual | Relu | Abs | Square | Exp | Ln | Sigmoid | Tanh)
            || matches!(
                layer.kernel,
                Add | Multiply | Divide | Greatest | Exceeds | Graph | Hold | Recall | ToIntegers
            );
        if is_alike {
            // Where these have data, it is a place among the held values.
            let place = [layer.data.first().map_or(0, |place| place * LANES as u32)];
            let (all, held) = (Layer { data: &place, ..*layer }, cast_slice_mut(&mut self.held));
            if apply(&all, cast_slice(&self.window), held, cast_slice_mut(from), cast_slice_mut(to), &mut 0).is_some() {
                return;
            }
        }
        // A layer that fails as a whole comes here too, to learn in which lanes.
        if layer.kernel == Graph {
            self.held.fill(Row::zeroed());
        }
        let (inputs, outputs) = cast_slice_mut(&mut self.spare)[..from.len() + to.len()].split_at_mut(from.len());
        for lane in 0..self.count {
            inputs.iter_mut().zip(&*from).for_each(|(input, row)| *input = row.0[lane]);
            self.has_failed[lane] |= apply(layer, &[], &mut [], inputs, outputs, &mut self.exponents[lane]).is_none();
            to.iter_mut().zip(&*outputs).for_each(|(row, output)| row.0[lane] = *output);
        }
    }
}

#[inline(never)]
fn apply(
    layer: &Layer,
    window: &[u32],
    held: &mut [u32],
    from: &mut [u32],
    to: &mut [u32],
    exponent: &mut u32,
) -> Option<()> {
    wide(
        #[inline(always)]
        || layer.apply(window, held, from, to, exponent),
    )
}

/// Sets each lane of `own` from its value and the same lane of `row`.
#[inline(always)]
fn join<A: Copy, B: Pod>(own: &mut [A; LANES], row: &Row, join: impl Fn(A, B) -> A) {
    let row: [B; LANES] = bytemuck::cast(*row);
    for lane in 0..LANES {
        own[lane] = join(own[lane], row[lane]);
    }
}

/// A row from the value of each lane. Unlike `array::from_fn`, it is always inlined, and so has the caller's vectors.
#[inline(always)]
fn each<T: Pod>(mut value: impl FnMut(usize) -> T) -> [T; LANES] {
    let mut row = [T::zeroed(); LANES];
    for (lane, own) in row.iter_mut().enumerate() {
        *own = value(lane);
    }
    row
}
