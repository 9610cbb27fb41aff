//! A policy to a ground program. The table is made from the result, so both engines run the same graph.

use adp_embedded::monitor::{Level, Line, Subject, Test, Wait};
use adp_embedded::op::Class;
use adp_embedded::{Node, NodeId, Op};
use adp_lang::policy::{self, Policy};
use adp_lang::{Code, Diagnostic, FileId, Sources, Span};
use adp_program::{Action, Call, Channel, Enum, Monitor, Parts, Program, Type, Walker};
use rustc_hash::FxHashMap;

use crate::story;

/// The most values that an event carries.
const MAX_CAUSES: usize = 32;

/// The program, and the source of each of its nodes.
pub(crate) fn lower(policy: &Policy, sources: &Sources) -> Result<(Program, Vec<Span>), Box<Diagnostic>> {
    let graph = Graph::new(policy);
    let enums: Vec<_> =
        policy.enums.iter().map(|it| Enum { name: it.name.clone(), variants: it.variants.clone() }).collect();
    let channels = policy.channels.iter().map(|it| Channel {
        name: it.name.clone(),
        from: it.from.clone(),
        ty: ty(&it.ty),
        every: it.every,
    });
    let actions = policy.actions.iter().map(|it| Action {
        name: it.name.clone(),
        id: it.id,
        parameters: it.parameters.iter().map(|(_, parameter)| ty(parameter)).collect(),
    });
    let mut walker = Walker::new(&graph.nodes);
    let teller = story::Teller { sources, enums: &enums, ids: &graph.ids };
    let monitors = policy.monitors.iter().map(|it| graph.monitor(it, &teller, &mut walker)).collect();
    let parts = Parts { channels: channels.collect(), actions: actions.collect(), monitors, enums, nodes: graph.nodes };
    match Program::new(parts) {
        Ok(program) => Ok((program, graph.origins)),
        Err(error) => {
            Err(Box::new(Diagnostic::new(Code::TooLarge, start(), format!("this policy cannot be run: {error}"))))
        }
    }
}

/// Where to report what is wrong with a policy as a whole.
pub(crate) fn start() -> Span {
    Span { file: FileId::ROOT, start: 0, end: 0 }
}

pub(crate) fn ty(ty: &policy::Type) -> Type {
    match ty {
        policy::Type::Bool => Type::Bool,
        policy::Type::Int => Type::Int,
        policy::Type::Enum(index) => Type::Enum(*index as u32),
        policy::Type::Real(unit) => Type::Real(unit.to_string()),
    }
}

/// The channels, and the nodes that some monitor needs.
struct Graph {
    nodes: Vec<Node>,
    origins: Vec<Span>,
    /// The new place of each of the policy's nodes that is kept.
    ids: Vec<NodeId>,
}

impl Graph {
    fn new(policy: &Policy) -> Self {
        let mut used = vec![false; policy.nodes.len()];
        let roots = policy.monitors.iter().flat_map(roots).chain(0..policy.channels.len() as NodeId);
        Walker::new(&policy.nodes).under(roots).iter().for_each(|&node| used[node as usize] = true);
        let kept = || policy.nodes.iter().enumerate().filter(|(id, _)| used[*id]);
        // A deviation computes the mean of its window anyway.
        let mut deviations: FxHashMap<Node, Option<NodeId>> =
            kept().filter(|(_, node)| node.op == Op::Std).map(|(_, node)| (*node, None)).collect();

        let mut graph = Self { nodes: Vec::new(), origins: Vec::new(), ids: vec![0; policy.nodes.len()] };
        for (id, node) in kept() {
            let (origin, deviation) = (policy.origins[id], Node { op: Op::Std, ..*node });
            graph.ids[id] = match deviations.get_mut(&deviation).filter(|_| matches!(node.op, Op::Std | Op::Mean)) {
                Some(shared) => {
                    let own = *shared.get_or_insert_with(|| graph.push(deviation, origin))
                        + NodeId::from(node.op == Op::Mean);
                    graph.origins[own as usize] = origin;
                    own
                }
                None => graph.push(*node, origin),
            };
        }
        graph
    }

    /// Appends one of the policy's nodes, and its second output if it has one.
    fn push(&mut self, mut node: Node, origin: Span) -> NodeId {
        let (id, info) = (self.nodes.len() as NodeId, node.op.info());
        node.args.iter_mut().take(info.operands.len()).for_each(|arg| *arg = self.ids[*arg as usize]);
        self.nodes.extend([node, Node::new(Op::Output, &[id])].into_iter().take(info.outputs.into()));
        self.origins.resize(self.nodes.len(), origin);
        id
    }

    fn monitor(&self, source: &policy::Monitor, teller: &story::Teller, walker: &mut Walker) -> Monitor {
        let id = |node: NodeId| self.ids[node as usize];
        let wait =
            |wait| if let Wait::Samples { count, of } = wait { Wait::Samples { count, of: id(of) } } else { wait };
        let line = |line: Line| {
            if let Test::Holds(node) = line.test { Line { test: Test::Holds(id(node)), ..line } } else { line }
        };
        let class = |node: NodeId| self.nodes[node as usize].op.info().class;
        let under = walker.under(roots(source).map(id)).iter().copied();
        let mut causes: Vec<_> =
            under.filter(|&node| !matches!(class(node), Class::Pure | Class::Constant)).take(MAX_CAUSES).collect();
        causes.sort_unstable();
        let origins = causes.iter().map(|&node| (class(node) != Class::Input).then(|| self.origins[node as usize]));
        Monitor {
            name: source.name.clone(),
            subject: source
                .subject
                .as_ref()
                .map(|it| Subject { node: id(it.node), int: matches!(it.ty, policy::Type::Int) }),
            guards: source.guards.iter().map(|guard| id(guard.node)).collect(),
            lines: source.conditions.iter().map(|condition| line(condition.line)).collect(),
            levels: source
                .levels
                .iter()
                .map(|it| Level { persist: wait(it.persist), clear: wait(it.clear), ..*it })
                .collect(),
            calls: source
                .calls
                .iter()
                .map(|it| Call { response: it.response, action: it.action as u32, args: it.args.clone() })
                .collect(),
            story: teller.tell(source, origins),
            causes,
        }
    }
}

/// Every node that a monitor or its story refers to.
fn roots(monitor: &policy::Monitor) -> impl Iterator<Item = NodeId> {
    let tests =
        monitor.conditions.iter().filter_map(|it| if let Test::Holds(node) = it.line.test { Some(node) } else { None });
    let waits = monitor.levels.iter().flat_map(|level| [level.persist, level.clear]);
    let counted = waits.filter_map(|wait| if let Wait::Samples { of, .. } = wait { Some(of) } else { None });
    let shown =
        monitor.conditions.iter().flat_map(|it| &it.clauses).filter_map(|it| it.right.as_ref()).map(|(_, term)| term);
    monitor.subject.iter().chain(&monitor.guards).chain(shown).map(|term| term.node).chain(tests).chain(counted)
}
