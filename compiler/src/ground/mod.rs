//! A policy to a ground program. The table is made from the result, so both engines run the same graph.

mod graph;

use std::cmp::Reverse;

use adp_embedded::arbiter::Safeguards;
use adp_embedded::monitor::{Controls, Level, Line, Subject, Test, Trigger, Wait};
use adp_embedded::op::Class;
use adp_embedded::{Node, NodeId, Op};
use adp_lang::policy::{self, Policy};
use adp_lang::{Code, Diagnostic, FileId, Sources, Span};
use adp_program::{Action, Call, Cases, Channel, Command, Enum, Library, Monitor, Parts, Program, Tap, Type, Walker};

use self::graph::{Graph, roots};
use crate::story::Teller;

/// The most values that an event carries.
const MAX_CAUSES: usize = 32;

/// A program, and how it comes from its policy.
pub(crate) struct Lowered {
    pub program: Program,
    /// The source of each of its nodes.
    pub origins: Vec<Span>,
    /// The new place of each of the policy's nodes that is kept.
    pub ids: Vec<NodeId>,
}

/// With `asserting`, the conditions of assertions are kept as the last traces.
pub(crate) fn lower(policy: &Policy, sources: &Sources, asserting: bool) -> Result<Lowered, Box<Diagnostic>> {
    let conditions = policy.assertions.iter().filter(|_| asserting).flat_map(|it| &it.condition);
    let traces: Vec<_> = policy.traces.iter().chain(conditions).collect();
    let graph = Graph::new(policy, &traces);
    let enums = &policy.enums[..policy.enums.len() - if asserting { 0 } else { policy.assertion_enums }];
    let enums: Vec<_> = enums.iter().map(|it| Enum { name: it.name.clone(), variants: it.variants.clone() }).collect();
    let teller = Teller { sources, enums: &enums, ids: &graph.ids };
    let channels = policy.channels.iter().map(|it| Channel {
        name: it.name.clone(),
        from: it.from.clone(),
        ty: ty(&it.ty),
        every: it.every,
        raw: it.raw,
        radix: it.radix,
        reading: it.reading.as_ref().filter(|term| graph.is_needed[term.node as usize]).map(|term| teller.term(term)),
    });
    let commands = policy.commands.iter().map(|it| Command {
        safeguards: Safeguards {
            requires: it.safeguards.requires.map(|node| graph.ids[node as usize]),
            ..it.safeguards
        },
        conflicts: it.conflicts.clone(),
        irreversible: it.irreversible,
        requires: it.requires.clone(),
    });
    let actions = policy.actions.iter().map(|it| Action {
        name: it.name.clone(),
        id: it.id,
        parameters: it.parameters.iter().map(|(_, parameter)| ty(parameter)).collect(),
    });
    let mut walker = Walker::new(&graph.nodes);
    let libraries: Vec<_> = policy.libraries.iter().map(|it| graph.library(it)).collect::<Result<_, _>>()?;
    let monitors = policy.monitors.iter().map(|it| graph.monitor(it, &libraries, &teller, &mut walker)).collect();
    let (channels, actions, commands) = (channels.collect(), actions.collect(), commands.collect());
    let parts = Parts {
        traces: traces.iter().map(|term| teller.term(term)).collect(),
        networks: graph.networks,
        graphs: graph.graphs.iter().map(|&index| imported(&policy.graphs[index as usize])).collect(),
        channels,
        actions,
        monitors,
        commands,
        claims: claims(policy),
        libraries,
        enums,
        nodes: graph.nodes,
    };
    match Program::new(parts) {
        Ok(program) => Ok(Lowered { program, origins: graph.origins, ids: graph.ids }),
        Err(error) => {
            Err(Box::new(Diagnostic::new(Code::TooLarge, start(), format!("this policy cannot be run: {error}"))))
        }
    }
}

fn imported(graph: &adp_lang::onnx::Graph) -> adp_program::Graph {
    let adp_lang::onnx::Graph { encoded, why, carried, results } = graph.clone();
    adp_program::Graph { encoded, why, carried, results }
}

/// The calls with safeguards: by priority, then by the severity that they answer, then as they are written.
fn claims(policy: &Policy) -> Vec<(u32, u16)> {
    let calls = (0..)
        .zip(&policy.monitors)
        .flat_map(|(monitor, it)| (0..).zip(&it.calls).map(move |(response, call)| (monitor, response, call)));
    let mut claims: Vec<_> = calls
        .filter_map(|(monitor, response, call)| {
            let severity = if let Trigger::Raised(severity) = call.response.on { Some(severity) } else { None };
            Some((Reverse((policy.commands[call.command? as usize].priority, severity)), monitor, response))
        })
        .collect();
    claims.sort_unstable();
    claims.into_iter().map(|(_, monitor, response)| (monitor, response)).collect()
}

/// Where to report what is wrong with a policy as a whole.
pub(crate) fn start() -> Span {
    Span { file: FileId::ROOT, start: 0, end: 0 }
}

/// A policy's type as its program has it.
pub fn ty(ty: &policy::Type) -> Type {
    match ty {
        policy::Type::Bool => Type::Bool,
        policy::Type::Int => Type::Int,
        policy::Type::Enum(index) => Type::Enum(*index as u32),
        policy::Type::Real(unit) => Type::Real(unit.to_string()),
    }
}

impl Graph {
    fn library(&self, source: &adp_lang::model::Library) -> Result<Library, Box<Diagnostic>> {
        let damaged = || Diagnostic::new(Code::Unfitted, source.span, "its built file was not written by `adpc fit`");
        Ok(Library {
            name: source.name.clone(),
            features: source.features.iter().map(|&node| self.ids[node as usize]).collect(),
            signals: source.signals.clone(),
            within: source.within,
            nearest: source.nearest,
            built: source.built.as_deref().map_or(Some(Cases::default()), Cases::from_bytes).ok_or_else(damaged)?,
        })
    }

    fn monitor(
        &self,
        source: &policy::Monitor,
        libraries: &[Library],
        teller: &Teller,
        walker: &mut Walker,
    ) -> Monitor {
        let id = |node: NodeId| self.ids[node as usize];
        let wait =
            |wait| if let Wait::Samples { count, of } = wait { Wait::Samples { count, of: id(of) } } else { wait };
        let line = |line: Line| {
            if let Test::Holds(nodes) = line.test { Line { test: Test::Holds(nodes.map(id)), ..line } } else { line }
        };
        let class = |node: NodeId| self.nodes[node as usize].op.info().class;
        // The node that runs a graph has no value of its own.
        let runs_graph =
            |node: &Node| node.op == Op::Model && matches!(self.networks[node.imm as usize].tap, Some(Tap::Runs(_)));
        let under = walker.under(roots(source).map(id)).iter().copied();
        let under = under.filter(|&node| !runs_graph(&self.nodes[node as usize]));
        let mut causes: Vec<_> =
            under.filter(|&node| !matches!(class(node), Class::Pure | Class::Constant)).take(MAX_CAUSES).collect();
        let blames: Vec<_> =
            causes.iter().filter(|&&node| self.nodes[node as usize].op == Op::Model).map(|node| node + 1).collect();
        causes.extend(blames);
        let own = causes.clone();
        causes.extend(source.triage.library.iter().flat_map(|&index| &libraries[index as usize].features));
        causes.sort_unstable();
        causes.dedup();
        // Without a text, a feature takes no part in explaining the monitor's own events.
        let text = |node: &NodeId| if own.contains(node) { self.texts[*node as usize].clone() } else { String::new() };
        let texts = causes.iter().map(text).collect();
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
                .map(|it| Call {
                    response: it.response,
                    action: it.action as u32,
                    args: it.args.clone(),
                    command: it.command,
                    source_line: teller.sources.line(it.span),
                })
                .collect(),
            story: teller.tell(source, texts),
            controls: Controls { inhibit: source.controls.inhibit.map(id), ..source.controls },
            causes,
        }
    }
}
