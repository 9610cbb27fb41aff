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
    /// Whether too many visits have been reported.
    is_spent: bool,
}

impl Graph {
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
}

/// What lies under some nodes.
pub(super) struct Reach {
    /// The channels, by rising index.
    pub channels: Vec<usize>,
    /// Those of them whose samples are the nodes'.
    pub clocks: Vec<usize>,
    /// A function that takes a duration.
    pub duration: Option<Span>,
    /// The monitors whose states are read, and where.
    pub monitors: Vec<(usize, Span)>,
}

impl Graph {
    /// The roots and the nodes under them, operands first.
    pub fn under(&mut self, roots: &[NodeId]) -> Vec<NodeId> {
        let mut found = self.search(roots, Node::operands);
        found.sort_unstable();
        found
    }

    fn walk(&mut self, roots: &[NodeId], edges: fn(&Node) -> &[NodeId]) -> impl Iterator<Item = (&Node, Span)> {
        self.search(roots, edges).into_iter().map(|id| (&self.nodes[id as usize], self.origins[id as usize]))
    }

    /// The roots and the nodes under them, along some of each node's operands.
    fn search(&mut self, roots: &[NodeId], edges: fn(&Node) -> &[NodeId]) -> Vec<NodeId> {
        self.visited.resize(self.nodes.len(), 0);
        self.searches += 1;
        let (mut stack, mut found) = (roots.to_vec(), Vec::new());
        while let Some(id) = stack.pop() {
            if std::mem::replace(&mut self.visited[id as usize], self.searches) != self.searches {
                stack.extend(edges(&self.nodes[id as usize]));
                found.push(id);
            }
        }
        self.visits += found.len();
        found
    }
}

impl Checker<'_> {
    pub(super) fn reach(&mut self, roots: impl AsRef<[NodeId]>, span: Span) -> Checked<Reach> {
        if self.graph.is_spent {
            return Err(super::Failed);
        }
        let mut reach = Reach { channels: Vec::new(), clocks: Vec::new(), duration: None, monitors: Vec::new() };
        let mut is_resampled = false;
        for (node, origin) in self.graph.walk(roots.as_ref(), Node::operands) {
            match node.op.info().class {
                Class::Input => reach.channels.push(node.count as usize),
                Class::Monitor => reach.monitors.push((node.imm as usize, origin)),
                Class::Resampled => is_resampled = true,
                Class::Sampled | Class::Clocked if node.imm != 0 && node.op != Op::WeightedEwma => {
                    reach.duration = Some(origin)
                }
                Class::Clocked if node.op == Op::Integral => reach.duration = Some(origin),
                _ => {}
            }
        }
        reach.channels.sort_unstable();
        reach.clocks = reach.channels.clone();
        if is_resampled {
            let clocks =
                self.graph.walk(roots.as_ref(), Node::clocks).filter(|(node, _)| node.op.info().class == Class::Input);
            reach.clocks = clocks.map(|(node, _)| node.count as usize).collect();
            reach.clocks.sort_unstable();
        }
        if self.graph.visits > limits::TOTAL_REACH {
            self.graph.is_spent = true;
            let message = format!("the monitors up to here read more than {} operators in all", limits::TOTAL_REACH);
            return self.fail(Code::TooLarge, span, message);
        }
        Ok(reach)
    }
}
