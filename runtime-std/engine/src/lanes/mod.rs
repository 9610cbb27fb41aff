//! Scores many windows of a network at once, each in a lane of the processor's vectors.
//!
//! A lane does the operations of the shared kernel in their order, so a score has the board's bits whatever is in the
//! other lanes. A kernel that treats each value alike is the shared one, run on all lanes as one long vector; one that
//! has no loop here is the shared one, run on each lane in turn.

mod block;
mod integer;
mod products;
mod real;
#[cfg(test)]
mod tests;
mod windows;

use adp_embedded::model::Network;
use adp_embedded::model::kernel::{Kernel, Layer};
use bytemuck::{Pod, Zeroable};
use pulp::Arch;

use self::block::{Block, Fork};
use self::products::Panels;
pub(crate) use self::windows::Windows;

/// The windows in a block: two vectors of AVX-512.
const LANES: usize = 32;
/// Fewer windows than this cost less one at a time than as a block.
const FEW: usize = 4;

/// One value of each window of a block.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Row([u32; LANES]);

/// A network's weights, in the order in which a block reads them.
#[derive(Debug)]
pub(crate) struct Weights {
    /// By layer.
    panels: Vec<Panels>,
    /// How many of its first layers are those of the network before it, as they are when both are values of one model.
    /// It is 0 unless there are products among them.
    pub common: usize,
}

impl Weights {
    /// For each of some networks' words.
    pub fn all<'a>(networks: impl Iterator<Item = &'a [u32]>) -> Vec<Self> {
        let mut last = None;
        let one = |words| {
            let network = Network::new(words);
            let panels: Vec<_> = network.iter().flat_map(Network::layers).map(|layer| Panels::new(&layer)).collect();
            let common = std::mem::replace(&mut last, network).zip(network).map_or(0, |(a, b)| common_layers(&a, &b));
            Self { common: if panels[..common].iter().all(Panels::is_empty) { 0 } else { common }, panels }
        };
        networks.map(one).collect()
    }
}

fn common_layers(a: &Network, b: &Network) -> usize {
    // The data of a graph's first layer is only the room that it needs.
    let is_same = |(a, b): &(Layer, Layer)| {
        (a.kernel, a.inputs, a.outputs) == (b.kernel, b.inputs, b.outputs)
            && (a.kernel == Kernel::Graph || a.data == b.data)
    };
    let is_alike = (a.window, a.inputs) == (b.window, b.inputs);
    if is_alike { a.layers().zip(b.layers()).take_while(is_same).count() } else { 0 }
}

/// By network: the score of each window, or NaN. The layers that they all have in common are run once.
pub(crate) fn scores(arch: Arch, networks: &[Network], weights: &[Weights], windows: &Windows) -> Vec<Vec<f32>> {
    let layers: Vec<Vec<_>> = networks.iter().map(|network| network.layers().collect()).collect();
    if layers[0].is_empty() {
        return vec![vec![f32::NAN; windows.ends.len()]];
    }
    let common = weights[1..].iter().map(|weights| weights.common).fold(layers[0].len(), usize::min);
    let mut scores: Vec<_> = networks.iter().map(|_| Vec::with_capacity(windows.ends.len())).collect();
    let (mut block, mut fork) = (None, Fork::default());
    for ends in windows.ends.chunks(LANES) {
        if ends.len() < FEW {
            for (network, scores) in networks.iter().zip(&mut scores) {
                let mut scratch = vec![0; network.scratch()];
                let score = |&end: &u32| windows.score(network, end, &mut scratch).map_or(f32::NAN, |it| it.0);
                scores.extend(ends.iter().map(score));
            }
            continue;
        }
        let block = block.get_or_insert_with(|| Block::new(arch, networks));
        block.start(windows, ends);
        block.run(&layers[0][..common], &weights[0].panels);
        for (index, scores) in scores.iter_mut().enumerate() {
            match index {
                0 if networks.len() == 1 => {}
                0 => block.save(layers[0][common - 1].outputs, &mut fork),
                _ => block.restore(&fork),
            }
            block.run(&layers[index][common..], &weights[index].panels[common..]);
            scores.extend(block.scores());
        }
    }
    scores
}

/// Sets each lane of `own` from its value and the same lane of `row`.
#[inline(always)]
fn join<A: Pod, B: Pod>(own: &mut [A; LANES], row: &Row, join: impl Fn(A, B) -> A) {
    let row: [B; LANES] = bytemuck::cast(*row);
    *own = each(|lane| join(own[lane], row[lane]));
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
