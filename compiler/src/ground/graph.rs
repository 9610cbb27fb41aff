//! Which of a policy's nodes its program keeps, and in what order.

use adp_embedded::monitor::{Test, Wait};
use adp_embedded::op::Class;
use adp_embedded::{Node, NodeId, Op};
use adp_lang::Span;
use adp_lang::policy::{self, Policy};
use adp_program::{Network, Tap, Walker};
use rustc_hash::FxHashMap;

/// The place of a node that is not kept.
const UNUSED: NodeId = NodeId::MAX;

/// The channels, and the nodes that some monitor or trace needs.
pub(super) struct Graph {
    pub nodes: Vec<Node>,
    pub origins: Vec<Span>,
    pub networks: Vec<Network>,
    /// The policy's index of each imported graph that is kept.
    pub graphs: Vec<u32>,
    /// The text of each node that has state.
    pub texts: Vec<String>,
    /// The new place of each of the policy's nodes that is kept.
    pub ids: Vec<NodeId>,
    /// For each of the policy's nodes, whether it would be kept without traces. Events tell only of those.
    pub is_needed: Vec<bool>,
}

impl Graph {
    pub fn new(policy: &Policy, traces: &[&policy::Term]) -> Self {
        let guards = policy.commands.iter().filter_map(|command| command.safeguards.requires);
        let roots = policy
            .monitors
            .iter()
            .flat_map(roots)
            .chain(guards)
            .chain(policy.libraries.iter().flat_map(|library| library.features.iter().copied()))
            .chain(policy.models.iter().filter_map(|model| model.probe))
            .chain(policy.channels.iter().map(|channel| channel.node));
        let (mut walker, mut is_needed) = (Walker::new(&policy.nodes), vec![false; policy.nodes.len()]);
        let mut kept = walker.under(roots).to_vec();
        kept.iter().for_each(|&id| is_needed[id as usize] = true);
        let traced = walker.under(traces.iter().map(|term| term.node));
        kept.extend(traced.iter().filter(|&&id| !is_needed[id as usize]));
        // Channels come first, and a monitor's state after all that this monitor and those before it can read.
        let mut stages = Vec::with_capacity(policy.nodes.len());
        for node in &policy.nodes {
            stages.push(match node.op.info().class {
                Class::Input => (0, node.count),
                Class::Monitor => (node.imm + 2, 0),
                _ => (
                    node.operands()
                        .iter()
                        .map(|&operand| stages[operand as usize])
                        .fold(1, |stage, (own, _)| stage.max(own)),
                    0,
                ),
            });
        }
        kept.sort_unstable_by_key(|&id| (stages[id as usize], id));
        let kept = || kept.iter().map(|&id| (id, &policy.nodes[id as usize]));
        // A deviation computes the mean of its window anyway.
        let mut deviations: FxHashMap<Node, Option<NodeId>> = kept()
            .filter(|(id, node)| node.op == Op::Std && is_needed[*id as usize])
            .map(|(_, node)| (*node, None))
            .collect();

        let mut graph = Self {
            nodes: Vec::new(),
            origins: Vec::new(),
            networks: Vec::new(),
            graphs: Vec::new(),
            texts: Vec::new(),
            ids: vec![UNUSED; policy.nodes.len()],
            is_needed,
        };
        for (id, node) in kept() {
            let (origin, deviation) = (policy.origins[id as usize], Node { op: Op::Std, ..*node });
            let own = match (node.op, deviations.get_mut(&deviation)) {
                (Op::Std | Op::Mean, Some(shared)) if graph.is_needed[id as usize] => {
                    *shared.get_or_insert_with(|| graph.push(deviation, origin)) + NodeId::from(node.op == Op::Mean)
                }
                (Op::Model, _) => {
                    let adp_lang::model::Network { mut words, inputs, tap } =
                        policy.networks[node.imm as usize].clone();
                    adp_embedded::model::network::inputs_mut(&mut words)
                        .iter_mut()
                        .for_each(|input| *input = graph.ids[*input as usize]);
                    let tap = tap.map(|tap| graph.tap(tap));
                    graph.networks.push(Network { words, inputs, tap });
                    graph.push(Node { imm: graph.networks.len() as i64 - 1, ..*node }, origin)
                }
                (Op::Output, _) => graph.ids[node.args[0] as usize] + 1,
                _ if node.op.info().class == Class::Input => graph.push(Node { count: 0, ..*node }, origin),
                _ => graph.push(*node, origin),
            };
            graph.ids[id as usize] = own;
            graph.texts[own as usize] = policy.texts.get(&id).cloned().unwrap_or_default();
        }
        graph
    }

    fn tap(&mut self, tap: adp_lang::model::Tap) -> Tap {
        match tap {
            adp_lang::model::Tap::Reads { result, errors } => Tap::Reads { result, errors },
            adp_lang::model::Tap::Runs(index) => {
                let place = self.graphs.iter().position(|own| *own == index).unwrap_or(self.graphs.len());
                self.graphs.extend((place == self.graphs.len()).then_some(index));
                Tap::Runs(place as u32)
            }
        }
    }

    /// Appends one of the policy's nodes, and its second output if it has one.
    fn push(&mut self, mut node: Node, origin: Span) -> NodeId {
        let (id, info) = (self.nodes.len() as NodeId, node.op.info());
        node.args.iter_mut().take(info.operands.len()).for_each(|arg| *arg = self.ids[*arg as usize]);
        self.nodes.extend([node, Node::new(Op::Output, &[id])].into_iter().take(info.outputs.into()));
        self.origins.resize(self.nodes.len(), origin);
        self.texts.resize(self.nodes.len(), String::new());
        id
    }
}

/// Every node that a monitor or its story refers to.
pub(super) fn roots(monitor: &policy::Monitor) -> impl Iterator<Item = NodeId> {
    let tests = monitor
        .conditions
        .iter()
        .filter_map(|it| if let Test::Holds(nodes) = it.line.test { Some(nodes) } else { None })
        .flatten();
    let waits = monitor.levels.iter().flat_map(|level| [level.persist, level.clear]);
    let counted = waits.filter_map(|wait| if let Wait::Samples { of, .. } = wait { Some(of) } else { None });
    let shown = monitor
        .conditions
        .iter()
        .flat_map(|it| &it.clauses)
        .flat_map(|it| [it.truth, it.left.node].into_iter().chain(it.right.as_ref().map(|(_, term)| term.node)));
    monitor
        .subject
        .iter()
        .chain(&monitor.guards)
        .map(|term| term.node)
        .chain(tests)
        .chain(counted)
        .chain(monitor.controls.inhibit)
        .chain(shown)
}
