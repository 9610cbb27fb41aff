//! A copy of a program that traces more. It needs no source.

use std::collections::BTreeMap;

use adp_embedded::value::Kind;
use adp_embedded::{Node, NodeId, monitor};
use adp_runtime::program::{Monitor, Parts, Term, Type, Walker};
use adp_runtime::{Artefact, Program};

use crate::Error;

/// A program to which nodes and traces are being added. It gives the same events as the original.
pub struct Probe {
    parts: Parts,
    columns: BTreeMap<NodeId, usize>,
}

impl Probe {
    /// Starts without the program's own traces.
    pub fn new(program: &Program) -> Self {
        Self { parts: Parts { traces: Vec::new(), ..Parts::clone(program) }, columns: BTreeMap::new() }
    }

    /// Appends a node.
    pub fn add(&mut self, node: Node) -> NodeId {
        self.parts.nodes.push(node);
        self.parts.nodes.len() as NodeId - 1
    }

    /// Traces a node, and gives its column.
    pub fn trace(&mut self, node: NodeId) -> usize {
        *self.columns.entry(node).or_insert_with(|| {
            let ty = match self.parts.kind(node) {
                Some(Kind::Truth) => Type::Bool,
                Some(Kind::Int) => Type::Int,
                _ => Type::Real(String::new()),
            };
            self.parts.traces.push(Term { node, ty, text: String::new() });
            self.parts.traces.len() - 1
        })
    }

    /// Verifies the result.
    pub fn finish(self) -> Result<Artefact, Error> {
        Ok(Artefact::new(Program::new(self.parts)?, None)?)
    }
}

/// The channels that a monitor reads, in the order of their declarations.
pub fn channels_under(program: &Program, monitor: &Monitor) -> Vec<NodeId> {
    let mut channels = Walker::new(&program.nodes).under(monitor::operands(monitor)).to_vec();
    channels.retain(|&node| (node as usize) < program.channels.len());
    channels.sort_unstable();
    channels
}

/// A channel as the policy reads it: after calibration and the checks of validity.
pub fn reading(program: &Program, node: NodeId) -> Term {
    let channel = &program.channels[node as usize];
    match &channel.reading {
        Some(term) => Term { text: channel.name.clone(), ..term.clone() },
        None if channel.raw.is_some() => Term { node, ty: channel.ty.clone(), text: format!("raw({})", channel.name) },
        None => Term { node, ty: channel.ty.clone(), text: channel.name.clone() },
    }
}
