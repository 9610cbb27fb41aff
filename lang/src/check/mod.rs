//! The syntax tree to a policy: names, types, units, and the rules for monitors.
//!
//! `expand` writes out imports, loops and templates, and gives every name an entity in a scope. Values are defined when
//! they are first needed, so declarations may come in any order. Whatever depends on something with an error fails in
//! silence, so that one mistake gives one message.

mod action;
mod allow;
mod arithmetic;
mod assertion;
mod builtin;
mod call;
mod channel;
mod compare;
mod constant;
mod convert;
mod define;
mod expand;
mod expr;
mod graph;
mod literal;
mod model;
mod monitor;
mod names;
mod reading;
mod replace;
mod scope;
mod test;
mod trace;
mod unused;
mod value;

use adp_units::Unit;
pub use builtin::builtins;
use rustc_hash::{FxHashMap, FxHashSet};

use self::graph::Graph;
use self::scope::{Entity, EntityId, GLOBAL, LIBRARY, Scope, ScopeId};
use crate::diagnostic::{Code, Diagnostic, report};
use crate::index::Index;
use crate::policy::Policy;
use crate::syntax::ast::{Declaration, Expr};
use crate::{FileId, Options, STD, Sources, Span, limits};

/// Proof that an error has been reported.
#[derive(Clone, Copy, Debug)]
struct Failed;

type Checked<T> = Result<T, Failed>;

/// Checks every item before it gives up on any.
fn all<T>(items: impl Iterator<Item = Checked<T>>) -> Checked<Vec<T>> {
    items.collect::<Vec<_>>().into_iter().collect()
}

struct Checker<'s> {
    sources: &'s Sources,
    options: &'s Options<'s>,
    diagnostics: Vec<Diagnostic>,
    /// A template's mistake is reported for its first use only.
    reported: FxHashSet<(Span, &'static str)>,
    index: Index,
    graph: Graph,
    policy: Policy,

    scopes: Vec<Scope<'s>>,
    /// The one in which names are looked up now.
    scope: ScopeId,
    entities: Vec<Entity<'s>>,
    /// For each variant's name, the enums that have it, with its number and its place there.
    variants: FxHashMap<&'s str, Vec<(usize, i64, Span)>>,
    /// The enum of monitors' states, once it is needed.
    states: Option<usize>,
    units: FxHashMap<&'s str, Unit>,
    /// The words in declarations with a syntax error, any of which might be declared there.
    broken: FxHashSet<&'s str>,
    /// The names of the spacecraft, and the chosen one's constants.
    spacecraft: Vec<&'s str>,
    overrides: FxHashMap<&'s str, &'s Expr<'s>>,
    /// The options of each `override channel`.
    amendments: FxHashMap<&'s str, channel::Options<'s>>,

    /// The monitors in order, each with its scope and its full name.
    monitors: Vec<(&'s Declaration<'s>, ScopeId, String)>,
    /// The scope that each library of cases stands for.
    libraries: Vec<ScopeId>,
    /// The assertions, each with its scope.
    assertions: Vec<(&'s Declaration<'s>, ScopeId)>,
    /// The declarations that have an `allow`, some more than once.
    allowing: Vec<&'s Declaration<'s>>,
    uses: unused::Uses<'s>,
    /// The signals and the models.
    signals: Vec<EntityId>,
    actions: action::Actions<'s>,
    /// How much has been written out, and whether too much has been reported.
    work: usize,
    is_spent: bool,
    /// How many definitions are waiting.
    waiting: usize,
    own_kinds: usize,
    /// How often something provisional has been read.
    placeholders: usize,
    /// The names of the elements of arrays that models read.
    input_names: FxHashMap<adp_embedded::NodeId, String>,
    /// The elements of arrays that can also be read as members.
    element_names: FxHashMap<EntityId, String>,
}

pub(crate) fn policy<'s>(
    sources: &'s Sources,
    files: &'s [Vec<Declaration<'s>>],
    traced: &'s [trace::Traced<'s>],
    options: &'s Options<'s>,
    diagnostics: Vec<Diagnostic>,
) -> crate::Checked {
    let mut checker = Checker {
        sources,
        options,
        diagnostics,
        reported: FxHashSet::default(),
        index: Index::default(),
        graph: Graph::default(),
        policy: Policy::default(),
        scopes: vec![Scope { parent: Some(LIBRARY), ..Scope::default() }, Scope::default()],
        scope: GLOBAL,
        entities: Vec::new(),
        variants: FxHashMap::default(),
        states: None,
        units: FxHashMap::default(),
        broken: FxHashSet::default(),
        spacecraft: Vec::new(),
        overrides: FxHashMap::default(),
        amendments: FxHashMap::default(),
        monitors: Vec::new(),
        libraries: Vec::new(),
        assertions: Vec::new(),
        allowing: Vec::new(),
        uses: unused::Uses::default(),
        signals: Vec::new(),
        actions: action::Actions::default(),
        work: 0,
        is_spent: false,
        waiting: 0,
        own_kinds: 0,
        placeholders: 0,
        input_names: FxHashMap::default(),
        element_names: FxHashMap::default(),
    };
    checker.expand_files(files);
    let mut next = 0;
    while next < checker.entities.len() {
        _ = checker.force(next, None);
        next += 1;
    }
    checker.check_monitors();
    checker.override_advice(files);
    checker.finish_actions();
    checker.uses.in_tests = true;
    checker.check_tests(&files[0]);
    checker.uses.in_tests = false;
    checker.check_traces(traced);
    checker.check_assertions();
    checker.check_allows(files);
    checker.find_unused(files);
    if checker.monitors.is_empty()
        && !sources.models().is_fitting
        && !sources.has_traces()
        && checker.diagnostics.is_empty()
        && !files[0].iter().any(Declaration::is_for_reuse)
    {
        let warning = Diagnostic::new(Code::NoMonitors, Span::new(FileId::ROOT, 0..0), "this policy watches nothing");
        checker.report(warning.help("add a `limit` or a `rule`"));
    }
    let Checker { graph, policy, diagnostics, index, spacecraft, .. } = checker;
    let policy = Some(Policy { nodes: graph.nodes, origins: graph.origins, ..policy });
    crate::Checked { policy, diagnostics, index, spacecraft: spacecraft.into_iter().map(str::to_owned).collect() }
}

impl Checker<'_> {
    /// Inside a template or a function, this also points to its use. Nobody can mend the standard library, so there the
    /// use comes first.
    fn report(&mut self, mut diagnostic: Diagnostic) -> Failed {
        let is_std = |span: Span| self.sources.import_path(span.file) == STD;
        let origin = self.origins().find(|origin| !is_std(*origin));
        match origin {
            Some(origin) if is_std(diagnostic.span) => {
                let inner = std::mem::replace(&mut diagnostic.span, origin);
                if diagnostic.labels.is_empty() {
                    diagnostic = diagnostic.label(inner, "used here");
                }
                diagnostic.help = diagnostic.help.filter(|_| diagnostic.fix.take().is_none());
            }
            Some(origin)
                if origin.file != diagnostic.span.file
                    || !origin.range().contains(&(diagnostic.span.start as usize)) =>
            {
                diagnostic = diagnostic.label(origin, "in this use");
            }
            _ => {}
        }
        if self.reported.insert((diagnostic.span, diagnostic.code.id())) {
            report(&mut self.diagnostics, diagnostic);
        }
        Failed
    }

    fn fail<T>(&mut self, code: Code, span: Span, message: impl Into<String>) -> Checked<T> {
        Err(self.report(Diagnostic::new(code, span, message)))
    }

    /// Whether further diagnostics are dropped, so that searching for suggestions is wasted.
    fn is_saturated(&self) -> bool {
        self.diagnostics.len() > limits::DIAGNOSTICS
    }

    fn duplicate(&mut self, again: Span, first: Span, what: &str) -> Failed {
        self.report(
            Diagnostic::new(Code::Duplicate, again, format!("there is already {what}"))
                .label(first, "the first is here"),
        )
    }

    /// A setting that stands twice in one block, named by its first word.
    fn repeated(&mut self, again: Span, first: Span, block: &str) -> Failed {
        let word = self.sources.snippet(again).split_whitespace().next().unwrap_or_default();
        self.duplicate(again, first, &format!("one `{word}` in this {block}"))
    }

    /// Counts work against the limit, past which everything fails at once.
    fn spend(&mut self, work: usize, span: Span) -> Checked<()> {
        self.work += work;
        if self.work <= limits::EXPANSION {
            return Ok(());
        }
        if std::mem::replace(&mut self.is_spent, true) {
            return Err(Failed);
        }
        let message = format!("written out, the policy has more than {} names and expressions", limits::EXPANSION);
        self.fail(Code::TooLarge, self.origins().last().unwrap_or(span), message)
    }
}
