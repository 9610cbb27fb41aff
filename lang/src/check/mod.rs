//! The syntax tree to a policy: names, types, units, and the rules for monitors.
//!
//! Declarations may come in any order. Whatever depends on something with an error fails in silence, so that one
//! mistake gives one message.

mod arithmetic;
mod bound;
mod constant;
mod convert;
mod declaration;
mod expr;
mod function;
mod graph;
mod literal;
mod monitor;
mod names;
mod value;

use adp_embedded::NodeId;
use adp_units::Unit;
use rustc_hash::FxHashMap;

use self::graph::Graph;
use self::names::Names;
use crate::diagnostic::{Code, Diagnostic, report};
use crate::policy::{Policy, Staleness};
use crate::syntax::ast::{Declaration, DeclarationKind};
use crate::{FileId, Sources, Span};

/// Proof that an error has been reported.
#[derive(Clone, Copy, Debug)]
struct Failed;

type Checked<T> = Result<T, Failed>;

struct Checker<'s> {
    sources: &'s Sources,
    diagnostics: &'s mut Vec<Diagnostic>,
    names: Names<'s>,
    units: FxHashMap<&'s str, Unit>,
    graph: Graph,
    policy: Policy,
    /// Each `stale(channel)`, to be looked at once the channels' options are known.
    stale_calls: Vec<(NodeId, Span)>,
}

pub(crate) fn policy<'s>(
    sources: &'s Sources,
    declarations: &'s [Declaration<'s>],
    diagnostics: &'s mut Vec<Diagnostic>,
) -> Policy {
    let mut checker = Checker {
        sources,
        diagnostics,
        names: Names::default(),
        units: FxHashMap::default(),
        graph: Graph::default(),
        policy: Policy::default(),
        stale_calls: Vec::new(),
    };
    checker.declare_enums(declarations);
    let channels = checker.declare_values(declarations);
    checker.define_values(declarations);
    for (index, options) in channels.into_iter().enumerate() {
        checker.channel_options(index, options);
    }
    checker.declare_actions(declarations);
    let mut monitors = FxHashMap::default();
    for declaration in declarations {
        if let DeclarationKind::Monitor { subject, items } = &declaration.kind {
            if let Some(first) = monitors.insert(declaration.name.text, declaration.name.span) {
                checker.duplicate(
                    declaration.name.span,
                    first,
                    &format!("a monitor named `{}`", declaration.name.text),
                );
            }
            let monitor = checker.monitor(declaration, subject.as_ref(), items);
            checker.policy.monitors.extend(monitor);
        }
    }
    checker.warn();
    let Checker { graph, policy, .. } = checker;
    Policy { nodes: graph.nodes, origins: graph.origins, ..policy }
}

impl Checker<'_> {
    fn report(&mut self, diagnostic: Diagnostic) -> Failed {
        report(self.diagnostics, diagnostic);
        Failed
    }

    fn fail<T>(&mut self, code: Code, span: Span, message: impl Into<String>) -> Checked<T> {
        Err(self.report(Diagnostic::new(code, span, message)))
    }

    /// Whether further diagnostics are dropped, so that searching for suggestions is wasted.
    fn is_saturated(&self) -> bool {
        self.diagnostics.len() > crate::limits::DIAGNOSTICS
    }

    fn duplicate(&mut self, again: Span, first: Span, what: &str) -> Failed {
        self.report(
            Diagnostic::new(Code::Duplicate, again, format!("there is already {what}"))
                .label(first, "the first is here"),
        )
    }

    fn warn(&mut self) {
        for (node, span) in std::mem::take(&mut self.stale_calls) {
            let channel = &self.policy.channels[node as usize];
            if !matches!(channel.staleness, Staleness::After(_)) {
                let message = format!("`{}` never goes stale, so this is always false", channel.name);
                let warning = Diagnostic::new(Code::NeverStale, span, message).label(channel.span, "declared here");
                self.report(warning.help("give the channel `every` or `stale after`"));
            }
        }
        if self.policy.monitors.is_empty() && self.diagnostics.is_empty() {
            let warning =
                Diagnostic::new(Code::NoMonitors, Span::new(FileId::ROOT, 0..0), "this policy watches nothing");
            self.report(warning.help("add a `limit` or a `rule`"));
        }
    }
}
