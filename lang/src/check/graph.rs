//! The graph under construction. Equal nodes are shared, so a window that is written twice is kept once.

use adp_embedded::op::Class;
use adp_embedded::{Node, NodeId, Op};
use rustc_hash::FxHashMap;

use super::{Checked, Checker};
use crate::{Code, Span, limits};

#[derive(Default)]
pub(super) struct Graph {
    pub nodes: Vec<Node>,
    pub origins: Vec<Span>,
    known: FxHashMap<Node, NodeId>,
    /// The last search that visited each node.
    visited: Vec<u32>,
    searches: u32,
    visits: usize,
}

impl Graph {
    /// Adds a channel. They must all be added before any other node.
    pub fn channel(&mut self, op: Op, origin: Span) -> NodeId {
        self.nodes.push(Node::new(op, &[]));
        self.origins.push(origin);
        self.nodes.len() as NodeId - 1
    }

    pub fn add(&mut self, node: Node, origin: Span) -> NodeId {
        debug_assert!(
            node.operands().iter().enumerate().all(|(index, &operand)| {
                node.op.info().accepts(index, self.nodes[operand as usize].op.info().result)
            })
        );
        *self.known.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.origins.push(origin);
            self.nodes.len() as NodeId - 1
        })
    }

    pub fn op(&mut self, op: Op, operands: &[NodeId], origin: Span) -> NodeId {
        self.add(Node::new(op, operands), origin)
    }

    pub fn is_channel(&self, node: NodeId) -> bool {
        self.nodes[node as usize].op.info().class == Class::Input
    }
}

/// What lies under some nodes.
pub(super) struct Reach {
    /// The channels, in the order of their declarations.
    pub channels: Vec<NodeId>,
    /// A function that takes a duration.
    pub duration: Option<Span>,
}

impl Checker<'_> {
    pub(super) fn reach(&mut self, roots: impl IntoIterator<Item = NodeId>, span: Span) -> Checked<Reach> {
        let graph = &mut self.graph;
        if graph.visits > limits::TOTAL_REACH {
            return Err(super::Failed);
        }
        graph.visited.resize(graph.nodes.len(), 0);
        graph.searches += 1;
        let mut reach = Reach { channels: Vec::new(), duration: None };
        let mut stack: Vec<NodeId> = roots.into_iter().collect();
        while let Some(id) = stack.pop() {
            if std::mem::replace(&mut graph.visited[id as usize], graph.searches) == graph.searches {
                continue;
            }
            graph.visits += 1;
            let node = &graph.nodes[id as usize];
            match node.op.info().class {
                Class::Input => reach.channels.push(id),
                Class::Sampled | Class::Clocked if node.imm != 0 => reach.duration = Some(graph.origins[id as usize]),
                _ => {}
            }
            stack.extend(node.operands());
        }
        if graph.visits > limits::TOTAL_REACH {
            let message = format!("the monitors up to here read more than {} operators in all", limits::TOTAL_REACH);
            return self.fail(Code::TooLarge, span, message);
        }
        reach.channels.sort_unstable();
        Ok(reach)
    }
}
