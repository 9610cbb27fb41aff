//! A block of windows on its way through layers.

use adp_embedded::model::Network;
use adp_embedded::model::kernel::{Kernel, Layer};
use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use pulp::Arch;

use super::products::{NARROW, Panels, Term};
use super::{LANES, Row, Windows, integer, real};
use crate::simd::wide;

pub(super) struct Block {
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

/// Where a block stood when the layers of some networks parted.
#[derive(Default)]
pub(super) struct Fork {
    from: Vec<Row>,
    held: Vec<Row>,
    exponents: [u32; LANES],
    has_failed: [bool; LANES],
}

impl Block {
    /// With room for any of some networks, whose windows are alike.
    pub fn new(arch: Arch, networks: &[Network]) -> Self {
        let (values, held) = (networks[0].values(), networks.iter().filter_map(Network::held).max().unwrap_or(0));
        let widest = networks.iter().flat_map(Network::layers).map(|layer| layer.outputs).fold(values, usize::max);
        // Products are written a whole panel at a time.
        let [from, to, spare] = [(); 3].map(|()| vec![Row::zeroed(); widest + NARROW]);
        let [window, held] = [values, held].map(|rows| vec![Row::zeroed(); rows]);
        let (exponents, has_failed) = ([0; LANES], [false; LANES]);
        Self { arch, count: 0, window, is_fresh: true, from, to, spare, held, exponents, has_failed }
    }

    pub fn start(&mut self, windows: &Windows, ends: &[u32]) {
        windows.load(ends, &mut self.window);
        (self.count, self.is_fresh, self.exponents, self.has_failed) = (ends.len(), true, [0; LANES], [false; LANES]);
    }

    /// After a layer of some width.
    pub fn save(&self, width: usize, fork: &mut Fork) {
        self.from[..width].clone_into(&mut fork.from);
        self.held.clone_into(&mut fork.held);
        (fork.exponents, fork.has_failed) = (self.exponents, self.has_failed);
    }

    pub fn restore(&mut self, fork: &Fork) {
        self.from[..fork.from.len()].copy_from_slice(&fork.from);
        self.held.copy_from_slice(&fork.held);
        (self.exponents, self.has_failed) = (fork.exponents, fork.has_failed);
    }

    /// After the last layer.
    pub fn scores(&self) -> impl Iterator<Item = f32> {
        let own = self.from[0].0.iter().zip(&self.has_failed).take(self.count);
        own.map(|(&bits, &has_failed)| if has_failed { f32::NAN } else { f32::from_bits(bits) })
    }

    /// Leaves the results of some layers in `from`.
    pub fn run(&mut self, layers: &[Layer], panels: &[Panels]) {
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
                integer::dense(self.arch, layer, panels, from, &mut self.spare, &mut self.to, &mut self.exponents);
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
            let place = [layer.data.first().map_or(0, |place| place.saturating_mul(LANES as u32))];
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
