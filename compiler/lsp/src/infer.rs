//! Completes the index with the names that checking never reaches: those in a declaration with a syntax error, and in a
//! function, template or loop that is never written out.

use std::collections::{HashMap, HashSet};

use adp_lang::index::{Index, Symbol};
use adp_lang::{STD, Sources, Span};

use crate::outline::{Outline, Role};

pub fn contains(outer: Span, inner: Span) -> bool {
    outer.file == inner.file && outer.start <= inner.start && inner.end <= outer.end
}

/// The symbols, by name.
pub struct Names<'a> {
    index: &'a Index,
    by_name: HashMap<&'a str, Vec<(Span, &'a Symbol)>>,
}

impl<'a> Names<'a> {
    pub fn new(sources: &'a Sources, index: &'a Index) -> Self {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for (span, symbol) in &index.symbols {
            by_name.entry(sources.snippet(*span)).or_default().push((*span, symbol));
        }
        Self { index, by_name }
    }

    /// What a name at some place stands for: the innermost that fits, and of those the likeliest kind.
    fn find(&self, name: &str, at: Span, role: Role) -> Option<(Span, &'a Symbol)> {
        let mut named = self.by_name.get(name)?.iter().copied();
        let kinds: &[&str] = match role {
            Role::MemberOf(owner) => return named.find(|(_, symbol)| self.is_member(symbol, owner, at)),
            Role::ArgumentOf(called) => {
                let (called, _) = self.find(called, at, Role::Called)?;
                return named
                    .find(|(_, it)| it.kind == "parameter" && it.within.is_some_and(|it| contains(it, called)));
            }
            Role::Value => &[
                "parameter",
                "variable",
                "channel",
                "const",
                "signal",
                "model",
                "cases",
                "use",
                "variant",
                "enum",
                "limit",
                "rule",
                "action",
            ],
            Role::Monitor => &["limit", "rule", "parameter", "variable", "use", "action"],
            Role::Action => &["action", "parameter", "variable"],
            Role::Called => &["fn", "template", "action", "enum"],
            Role::Type => &["enum", "unit"],
            Role::Spacecraft => &["spacecraft"],
        };
        let ranked =
            named.filter(|(_, it)| it.within.is_none_or(|it| contains(it, at))).filter_map(|(span, symbol)| {
                let rank = kinds.iter().position(|kind| *kind == symbol.kind)?;
                let is_last_resort = role == Role::Value && matches!(symbol.kind, "limit" | "rule" | "action");
                Some(((is_last_resort, symbol.within.map_or(u32::MAX, |it| it.end - it.start), rank), (span, symbol)))
            });
        ranked.min_by_key(|(rank, _)| *rank).map(|(_, found)| found)
    }

    /// Whether a symbol can follow `owner.` at some place.
    pub fn is_member(&self, symbol: &Symbol, owner: &str, at: Span) -> bool {
        if symbol.kind == "variant" {
            return symbol.detail.ends_with(&format!("`{owner}`"));
        }
        let Some(body) = symbol.within.filter(|_| !matches!(symbol.kind, "parameter" | "variable")) else {
            return false;
        };
        // In `use owner = template(...)`, the first name after the owner's is the template's.
        let instances = self.by_name.get(owner).into_iter().flatten().filter(|(_, own)| own.kind == "use");
        let nearest = instances.max_by_key(|(_, own)| (own.within.is_none_or(|it| contains(it, at)), own.within));
        nearest
            .and_then(|(span, _)| self.index.references.range((span.after(), *span)..).next())
            .is_some_and(|(_, template)| contains(body, *template))
    }
}

/// What the checker has found stands; only the gaps are filled.
pub fn complete(index: &mut Index, sources: &Sources, is_broken: bool) {
    // Nothing declares a test's `time`. An import leads to the empty span at the start of its file.
    index.references.retain(|(_, declared)| declared.end == 0 || index.symbols.contains_key(declared));
    let mut known: HashSet<_> = index.references.iter().map(|(used, _)| *used).collect();
    let mut uses = Vec::new();
    for file in sources.files() {
        let outline = Outline::new(sources, file, is_broken);
        for declared in outline.declared.iter().filter(|it| !known.contains(&it.name.span)) {
            let symbol = index.symbols.entry(declared.name.span).or_insert_with(|| Symbol::new(declared.kind));
            symbol.within = declared.scope.map(|scope| outline.extents[scope]);
        }
        // The standard library cannot see a policy's names.
        uses.extend(outline.uses.into_iter().filter(|_| sources.import_path(file) != STD));
    }
    known.extend(index.symbols.keys());
    // Members go last, because they are found through the other references.
    let (members, plain): (Vec<_>, Vec<_>) = uses
        .into_iter()
        .filter(|(word, _)| !known.contains(&word.span))
        .partition(|(_, role)| matches!(role, Role::MemberOf(_)));
    for words in [plain, members].into_iter().filter(|words| !words.is_empty()) {
        let names = Names::new(sources, index);
        let found =
            words.into_iter().filter_map(|(word, role)| Some((word.span, names.find(word.text, word.span, role)?.0)));
        let found: Vec<_> = found.collect();
        index.references.extend(found);
    }
}
