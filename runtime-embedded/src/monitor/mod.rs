//! Monitors: what one is made of, how its conditions are judged, and the alarm state machine.
//!
//! A `limit` and a `rule` are the same machine. A limit has a subject, whose samples alone move its runs on.

mod carry;
pub mod inspect;
mod judge;
mod machine;
mod parts;
mod report;
mod respond;
mod state;

pub use carry::carry;
pub use machine::{outputs, step};
pub use parts::{Controls, Level, Line, Order, Range, Response, Severity, Subject, Test, Trigger, Wait};
pub use report::{Change, Reason, report};
pub(crate) use state::{Phase, Request, request};
pub use state::{Status, copy_live, has_news, is_claiming, is_settled, latches, order, state_words, status};

use crate::op::NodeId;
use crate::value::Value;

/// A monitor as a format stores it.
pub trait Spec {
    /// What a limit judges; `None` for a rule.
    fn subject(&self) -> Option<Subject>;
    /// The conditions of a limit's `when` blocks, in order.
    fn guards(&self) -> impl Iterator<Item = NodeId>;
    /// The bounds or conditions.
    fn lines(&self) -> impl Iterator<Item = Line>;
    /// The severities that it names, rising.
    fn levels(&self) -> impl Iterator<Item = Level>;
    /// The responses, as written.
    fn responses(&self) -> impl Iterator<Item = Response>;
    /// How many responses there are.
    fn response_count(&self) -> usize;
    /// What can keep it from alarming or acting.
    fn controls(&self) -> Controls;
}

/// The graph as a monitor sees it in one step.
pub trait Signals {
    /// The node's value.
    fn value(&self, node: NodeId) -> Value;
    /// Whether a channel under the node has a sample in this step.
    fn sampled(&self, node: NodeId) -> bool;
    /// Whether a channel under the node is stale.
    fn stale(&self, node: NodeId) -> bool;
}

/// Every node that a monitor reads, some perhaps twice.
pub fn operands(spec: &impl Spec) -> impl Iterator<Item = NodeId> {
    let tests = spec.lines().filter_map(|line| match line.test {
        Test::Holds(nodes) => Some(nodes),
        Test::Bound { .. } => None,
    });
    spec.subject()
        .map(|subject| subject.node)
        .into_iter()
        .chain(spec.guards())
        .chain(tests.flatten())
        .chain(counted(spec))
        .chain(spec.controls().inhibit)
}

/// The nodes whose samples move a monitor's runs on.
pub fn counted(spec: &impl Spec) -> impl Iterator<Item = NodeId> {
    let of = spec.levels().flat_map(|level| [level.persist, level.clear]).filter_map(|wait| match wait {
        Wait::Samples { of, .. } => Some(of),
        Wait::Time(_) => None,
    });
    spec.subject().map(|subject| subject.node).into_iter().chain(of)
}

/// Whether a monitor's parts fit each other and a graph of `nodes` nodes.
pub fn is_well_formed(spec: &impl Spec, nodes: NodeId) -> bool {
    let (mut named, mut is_sound, mut highest) = (0u8, true, spec.controls().inhibit.unwrap_or(0));
    let (is_limit, mut blocks, mut responses) = (spec.subject().is_some(), 1, 0);
    // These are the `operands`, in loops that take a board a quarter of the flash.
    let mut read = |node: NodeId| highest = highest.max(node);
    read(spec.subject().map_or(0, |subject| subject.node));
    for guard in spec.guards() {
        (is_sound, blocks) = (is_sound & is_limit, blocks + 1);
        read(guard);
    }
    for level in spec.levels() {
        (is_sound, named) = (is_sound & (level.severity.bit() > named), named | level.severity.bit());
        for wait in [&level.persist, &level.clear] {
            match *wait {
                Wait::Time(duration) => is_sound &= duration >= 0,
                Wait::Samples { count, of } => {
                    is_sound &= count > 0;
                    read(of);
                }
            }
        }
    }
    for line in spec.lines() {
        is_sound &= line.severity.bit() & named != 0 && usize::from(line.block) <= blocks;
        match line.test {
            Test::Holds([normal, raised]) => read(normal.max(raised)),
            Test::Bound { .. } => is_sound &= is_limit,
        }
    }
    for response in spec.responses() {
        is_sound &= response.delay >= 0 && response.on.severity().is_none_or(|severity| severity.bit() & named != 0);
        responses += 1;
    }
    is_sound && named != 0 && highest < nodes && responses == spec.response_count()
}
