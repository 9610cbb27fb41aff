//! Fitted models: a window of standardised inputs, and a [`Network`] that scores it.

mod blame;
pub mod convolution;
mod cost;
pub mod forest;
mod graph;
pub mod integer;
pub mod kernel;
pub mod network;
mod real;

pub use blame::Blame;
use bytemuck::{Pod, Zeroable};
pub use cost::instructions;
pub use network::Network;

use crate::monitor::Signals;
use crate::op::{Node, NodeId};
use crate::past::{Operand, Outputs};
use crate::value::Value;

const HAS_NETWORKS: bool = crate::op::Features::BUILT.networks;

/// The start of a model's state. All zeros is an empty window.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Head {
    /// The samples in the window.
    pub filled: u32,
    /// The samples until the next score.
    wait: u32,
    is_scored: u32,
    score: f32,
    blame: u64,
}

impl Head {
    /// Counts a sample, and tells whether the window that it ends is to be scored.
    #[inline(always)]
    pub fn count(&mut self, network: &Network) -> bool {
        (self.filled, self.wait) =
            (self.filled.saturating_add(1).min(network.window as u32), self.wait.saturating_sub(1));
        let is_due = self.filled as usize == network.window && self.wait == 0;
        if is_due {
            self.wait = network.stride;
        }
        is_due
    }

    /// Holds what [`Network::score`] gave.
    #[inline(always)]
    pub fn hold(&mut self, scored: Option<(f32, Blame)>) {
        let (score, blame) = scored.filter(|(score, _)| !score.is_nan()).unzip();
        let blame = blame.unwrap_or_default().to_value().0.unwrap_or(0);
        *self = Self { is_scored: score.is_some().into(), score: score.unwrap_or(0.0), blame, ..*self };
    }

    /// The score that it holds, and its blame.
    #[inline(always)]
    pub fn outputs(&self) -> Option<Outputs> {
        (self.is_scored != 0).then(|| [Value::real(self.score.into()), Value::real(f64::from_bits(self.blame))])
    }
}

/// A model's state as its head, and its window followed by its scratch.
#[inline(always)]
pub fn parts(state: &mut [u64]) -> Option<(&mut Head, &mut [u32])> {
    let (head, rest) = crate::past::view::<Head>(state)?;
    Some((head, bytemuck::try_cast_slice_mut(rest).ok()?))
}

const HEAD_WORDS: usize = size_of::<Head>() / 8;

/// The words of state that a network needs, which is its node's `count`.
pub fn state_words(network: &Network) -> usize {
    HEAD_WORDS + (network.values() + network.scratch()).div_ceil(2)
}

/// The words at the start of the state of a model whose graph only the ground can run.
pub const GRAPH_HEAD_WORDS: usize = 4;

/// The `count` of such a model's node: its head, its results, its window, and what it carries from run to run.
pub fn graph_words(values: usize, carried: u32, results: u32) -> usize {
    GRAPH_HEAD_WORDS + results as usize + (values + carried as usize).div_ceil(2)
}

/// Whether the node at `id` can run these words.
pub fn is_well_formed(node: &Node, id: NodeId, words: &[u32]) -> bool {
    Network::new(words).is_some_and(|network| {
        network.is_well_formed()
            && network.inputs.iter().all(|&input| input < id)
            && state_words(&network) == node.count as usize
    })
}

/// What a model gives in one step.
#[derive(Clone, Copy, Debug)]
pub struct Stepped {
    /// Its score and its [`Blame`].
    pub outputs: Outputs,
    /// If it has taken a sample, whether that is the first in an empty window.
    pub took: Option<bool>,
}

/// Takes a model through one step. The operands are that every input is known, the first input, and its `while`.
#[cfg_attr(not(target_os = "none"), inline(always))]
pub fn step(words: &[u32], state: &mut [u64], operands: &[Operand; 3], signals: &impl Signals) -> Stepped {
    let mut stepped = Stepped { outputs: [Value::UNKNOWN; 2], took: None };
    advance(words, state, operands, signals, &mut stepped);
    stepped
}

#[cfg_attr(not(target_os = "none"), inline(always))]
fn advance(
    words: &[u32],
    state: &mut [u64],
    [known, clock, active]: &[Operand; 3],
    signals: &impl Signals,
    stepped: &mut Stepped,
) -> Option<()> {
    let (head, rest) = parts(state)?;
    let is_active = active.value.as_truth() == Some(true);
    if !is_active || known.lapsed || active.lapsed {
        *head = Head::zeroed();
    }
    if !is_active || known.value.as_truth() != Some(true) {
        return None;
    }
    if clock.sampled {
        let network = Network::new(words)?;
        let (window, scratch) = rest.split_at_mut_checked(network.values())?;
        let kept = window.len().checked_sub(network.inputs.len())?;
        // `copy_within` would bring a panic into the firmware.
        let cells = core::cell::Cell::from_mut(window).as_slice_of_cells();
        cells.iter().zip(cells.get(network.inputs.len()..)?).for_each(|(to, from)| to.set(from.get()));
        for (slot, (&input, scaling)) in window.iter_mut().skip(kept).zip(network.inputs.iter().zip(network.scaling()))
        {
            *slot = network.sample(signals.value(input).as_real(), scaling);
        }
        stepped.took = Some(head.filled == 0);
        if head.count(&network) {
            head.hold(network.score(window, scratch));
        }
    }
    head.outputs().map(|outputs| stepped.outputs = outputs)
}
