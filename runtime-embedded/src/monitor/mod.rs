//! Monitors: what one is made of, how its conditions are judged, and the alarm state machine.
//!
//! A `limit` and a `rule` are the same machine. A limit has a subject, whose samples alone move its runs on.

mod judge;
mod machine;
mod parts;
mod report;
mod respond;
mod state;

pub use machine::{outputs, step};
pub use parts::{Controls, Level, Line, Order, Range, Response, Severity, Subject, Test, Trigger, Wait};
pub use report::{Change, Reason, report};
pub(crate) use state::{Phase, Request, request};
pub use state::{Status, has_news, is_claiming, is_settled, latches, order, state_words, status};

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
    let (mut named, mut rising) = (0u8, true);
    for level in spec.levels() {
        rising &= level.severity.bit() > named;
        named |= level.severity.bit();
    }
    let sound_wait = |wait| match wait {
        Wait::Time(duration) => duration >= 0,
        Wait::Samples { count, .. } => count > 0,
    };
    let (is_limit, blocks) = (spec.subject().is_some(), spec.guards().count() + 1);
    named != 0
        && rising
        && spec.responses().count() == spec.response_count()
        && (is_limit || blocks == 1)
        && operands(spec).all(|node| node < nodes)
        && spec.levels().all(|level| sound_wait(level.persist) && sound_wait(level.clear))
        && spec.lines().all(|line| {
            line.severity.bit() & named != 0
                && usize::from(line.block) <= blocks
                && (is_limit || matches!(line.test, Test::Holds(_)))
        })
        && spec.responses().all(|response| {
            response.delay >= 0 && response.on.severity().is_none_or(|severity| severity.bit() & named != 0)
        })
}
