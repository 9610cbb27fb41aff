//! What each name in a policy refers to, for an editor.

use std::collections::{BTreeMap, BTreeSet};

use crate::Span;

/// The declarations and their uses.
#[derive(Debug, Default)]
pub struct Index {
    /// By the span of the name in the declaration.
    pub symbols: BTreeMap<Span, Symbol>,
    /// Each use of a name, and that of its declaration. In a template, one use can have several.
    pub references: BTreeSet<(Span, Span)>,
    /// The telemetry column of each channel, in order.
    pub columns: Vec<String>,
}

impl Index {
    /// Adds the index of the same text for another spacecraft.
    pub fn append(&mut self, mut other: Self) {
        self.symbols.append(&mut other.symbols);
        self.references.append(&mut other.references);
        self.columns.append(&mut other.columns);
    }
}

/// Something that is declared.
#[derive(Clone, Debug)]
pub struct Symbol {
    /// The word that declares it, or `variant`, `parameter` or `variable`.
    pub kind: &'static str,
    /// What it is, such as "a voltage in mV".
    pub detail: String,
    /// Its doc comment.
    pub doc: String,
    /// The text in which its plain name can be used, if that is not the whole policy.
    pub within: Option<Span>,
    /// For a channel without `from`: where to add one, and its text, so that it keeps its column under another name.
    pub from_goes_at: Option<(Span, String)>,
}

impl Symbol {
    /// One of which only the kind is known.
    pub fn new(kind: &'static str) -> Self {
        Self { kind, detail: String::new(), doc: String::new(), within: None, from_goes_at: None }
    }
}
