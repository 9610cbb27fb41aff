//! What is at a position in a document.

use adp_lang::Span;

use crate::infer::contains;
use crate::tokens::{Class, Token, tokens};
use crate::workspace::Analysis;

/// A position in a document, as one analysis has it.
pub struct Cursor<'a> {
    pub analysis: &'a Analysis,
    pub at: Span,
}

/// What can be written somewhere.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted<'a> {
    /// It is inside a comment, a string or a number.
    Nothing,
    Unit,
    Type,
    Action,
    MemberOf(&'a str),
    Anything,
}

impl<'a> Cursor<'a> {
    pub fn is_in(&self, span: Span) -> bool {
        contains(span, self.at)
    }

    /// The name under it, and that name's declaration.
    pub fn symbol(&self) -> Option<(Span, Span)> {
        let index = &self.analysis.index;
        let declared = index.symbols.keys().find(|span| self.is_in(**span)).map(|span| (*span, *span));
        declared.or_else(|| index.references.iter().find(|(used, _)| self.is_in(*used)).copied())
    }

    /// The word that it touches, which may be empty, and what can stand in that word's place.
    pub fn word(&self) -> (Span, Wanted<'a>) {
        let (sources, at) = (&self.analysis.sources, self.at.start);
        let is_begun = |it: &Token| it.span.start < at || it.span.start == at && it.class == Class::Word;
        let mut before: Vec<_> = tokens(sources, self.at.file).take_while(is_begun).collect();
        let word = before.pop_if(|it| it.class == Class::Word && self.is_in(it.span)).map_or(self.at, |it| it.span);
        let is_inside = |it: &Token| match it.class {
            Class::Comment if it.text.starts_with("//") => at <= it.span.end,
            Class::Comment | Class::String | Class::Number => at < it.span.end,
            Class::Word | Class::Sign => false,
        };
        if before.last().is_some_and(is_inside) {
            return (word, Wanted::Nothing);
        }
        before.retain(|it| it.class != Class::Comment);
        let line = sources.line_span(word.file, sources.line(word)).map_or(0, |line| line.start);
        (word, wanted(&before, line, word.start))
    }
}

/// What can stand at the byte `at`, after these tokens. Its line starts at the byte `line`.
fn wanted<'a>(before: &[Token<'a>], line: u32, at: u32) -> Wanted<'a> {
    // In a unit such as `m/s`, each symbol is like the first.
    let (mut before, mut at) = (before, at);
    while let [earlier @ .., symbol, Token { text: "*" | "/" | "·", span, .. }] = before
        && (symbol.class, symbol.span.end, span.end) == (Class::Word, span.start, at)
    {
        (before, at) = (earlier, symbol.span.start);
    }
    let declares_types = || {
        let is_declarer = |it: &&Token| matches!(it.text, "channel" | "action" | "fn" | "template");
        let ends_heading = |it: &&Token| matches!(it.text, "{" | "}" | ")" | "test" | "use" | "signal");
        let is_in_list = before.iter().rfind(|it| matches!(it.text, "[" | "]")).is_some_and(|it| it.text == "[");
        !is_in_list && before.iter().rev().take_while(|it| !ends_heading(it)).any(|it| is_declarer(&it))
    };
    match before {
        [path @ .., Token { text: ".", .. }] => {
            let mut depth = 0;
            let owner = path.iter().rfind(|it| {
                depth += i32::from(it.text == "]") - i32::from(it.text == "[");
                depth == 0 && it.text != "["
            });
            owner.map_or(Wanted::Nothing, |owner| Wanted::MemberOf(owner.text))
        }
        [.., Token { text: "->", .. }] | [.., Token { text: ":", .. }, Token { text: "const", .. }] => Wanted::Type,
        [.., Token { text: ":", .. }] if declares_types() => Wanted::Type,
        [.., Token { text: "do", .. }] | [.., Token { text: "conflicts", .. }, Token { text: "with", .. }] => {
            Wanted::Action
        }
        [.., Token { class: Class::Number, span, .. }] if span.start >= line => Wanted::Unit,
        _ => Wanted::Anything,
    }
}
