//! A monitor, as the shared state machine reads it.

use adp_embedded::monitor::{Controls, Level, Line, Response, Spec, Subject, Test, Wait};
use adp_embedded::{NodeId, Value};
use serde::{Deserialize, Serialize};

use crate::Story;

/// A limit or a rule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Monitor {
    /// Its name.
    pub name: String,
    /// What a limit judges.
    pub subject: Option<Subject>,
    /// The conditions of a limit's `when` blocks.
    pub guards: Vec<NodeId>,
    /// Its bounds or conditions.
    pub lines: Vec<Line>,
    /// The severities that it names, rising.
    pub levels: Vec<Level>,
    /// Its responses, as written.
    pub calls: Vec<Call>,
    /// What can keep it from alarming or acting.
    pub controls: Controls,
    /// The nodes whose values its events carry: channels and functions of the past, in rising order.
    pub causes: Vec<NodeId>,
    /// What people are told about it.
    pub story: Story,
}

/// A response and what it does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// When it fires.
    pub response: Response,
    /// The index of the action.
    pub action: u32,
    /// The arguments.
    pub args: Vec<Value>,
    /// The index of its command, if that has safeguards.
    pub command: Option<u32>,
    /// Where it stands in the source.
    pub source_line: u32,
}

impl Monitor {
    /// The same monitor with other numbers for the nodes that it reads. Its story and its causes keep theirs.
    pub fn renumbered(&self, number: impl Fn(NodeId) -> NodeId) -> Self {
        let mut own = self.clone();
        let tests = own
            .lines
            .iter_mut()
            .filter_map(|line| if let Test::Holds(nodes) = &mut line.test { Some(nodes) } else { None });
        let waits = own.levels.iter_mut().flat_map(|level| [&mut level.persist, &mut level.clear]);
        let counted = waits.filter_map(|wait| if let Wait::Samples { of, .. } = wait { Some(of) } else { None });
        let others = own
            .subject
            .iter_mut()
            .map(|subject| &mut subject.node)
            .chain(&mut own.guards)
            .chain(&mut own.controls.inhibit);
        tests.flatten().chain(counted).chain(others).for_each(|node| *node = number(*node));
        own
    }
}

impl Spec for Monitor {
    #[inline]
    fn response_count(&self) -> usize {
        self.calls.len()
    }

    #[inline]
    fn controls(&self) -> Controls {
        self.controls
    }

    #[inline]
    fn subject(&self) -> Option<Subject> {
        self.subject
    }

    #[inline]
    fn guards(&self) -> impl Iterator<Item = NodeId> {
        self.guards.iter().copied()
    }

    #[inline]
    fn lines(&self) -> impl Iterator<Item = Line> {
        self.lines.iter().copied()
    }

    #[inline]
    fn levels(&self) -> impl Iterator<Item = Level> {
        self.levels.iter().copied()
    }

    #[inline]
    fn responses(&self) -> impl Iterator<Item = Response> {
        self.calls.iter().map(|call| call.response)
    }
}
