//! The parser's pairs to the syntax tree.

mod declaration;
mod expr;

use pest::iterators::{Pair, Pairs};

use super::Rule;
use super::ast::{Expr, Token};
use crate::diagnostic::{Code, Diagnostic};
use crate::policy::Comparison;
use crate::{FileId, Span, limits};

type Built<T> = Result<T, Box<Diagnostic>>;

/// The children of a pair, taken by their rules. What is passed over is punctuation.
struct Parts<'s>(Pairs<'s, Rule>);

impl<'s> Parts<'s> {
    /// The next child with one of the rules, which the grammar guarantees.
    fn take(&mut self, rules: &[Rule]) -> Pair<'s, Rule> {
        self.find(rules).expect("the grammar requires this part")
    }

    /// The next child with one of the rules, if there is one. If not, nothing is passed over.
    fn find(&mut self, rules: &[Rule]) -> Option<Pair<'s, Rule>> {
        let mut rest = self.0.clone();
        let found = rest.find(|pair| rules.contains(&pair.as_rule()))?;
        self.0 = rest;
        Some(found)
    }

    fn has(&self, rule: Rule) -> bool {
        self.0.clone().any(|pair| pair.as_rule() == rule)
    }

    fn all(self, rules: &'static [Rule]) -> impl Iterator<Item = Pair<'s, Rule>> {
        self.0.filter(|pair| rules.contains(&pair.as_rule()))
    }
}

const EXPRESSION: &[Rule] = &[Rule::expr, Rule::sum, Rule::plain, Rule::named, Rule::text];

fn parts(pair: Pair<'_, Rule>) -> Parts<'_> {
    Parts(pair.into_inner())
}

fn comparison(pair: &Pair<Rule>) -> Comparison {
    Comparison::ALL.into_iter().find(|it| it.symbol() == pair.as_str()).expect("the grammar lists the comparisons")
}

/// Builds one declaration, which the parser saw as starting at `offset`.
pub(super) struct Builder {
    pub file: FileId,
    pub offset: usize,
}

impl Builder {
    /// Up to the end of the last token: a pair also covers the trivia before an optional part that is absent.
    fn span(&self, pair: &Pair<Rule>) -> Span {
        let mut last = pair.clone();
        while let Some(child) = last.clone().into_inner().next_back() {
            last = child;
        }
        Span::new(self.file, self.offset + pair.as_span().start()..self.offset + last.as_span().end())
    }

    fn token<'s>(&self, pair: Pair<'s, Rule>) -> Built<Token<'s>> {
        let token = Token { text: pair.as_str(), span: self.span(&pair) };
        if token.text.len() > limits::TOKEN_CHARS {
            let message = format!("this is longer than {} characters", limits::TOKEN_CHARS);
            return Err(Box::new(Diagnostic::new(Code::TooLarge, token.span, message)));
        }
        Ok(token)
    }

    fn name<'s>(&self, parts: &mut Parts<'s>) -> Built<Token<'s>> {
        self.token(parts.take(&[Rule::name]))
    }

    fn required<'s>(&self, parts: &mut Parts<'s>) -> Built<Expr<'s>> {
        self.expr(parts.take(EXPRESSION))
    }

    fn optional<'s>(&self, parts: &mut Parts<'s>) -> Built<Option<Expr<'s>>> {
        parts.find(EXPRESSION).map(|pair| self.expr(pair)).transpose()
    }

    fn all<'s>(&self, parts: Parts<'s>) -> Built<Vec<Expr<'s>>> {
        parts.all(EXPRESSION).map(|pair| self.expr(pair)).collect()
    }

    /// The next child with this rule, as a token.
    fn word<'s>(&self, parts: &mut Parts<'s>, rule: Rule) -> Built<Option<Token<'s>>> {
        parts.find(&[rule]).map(|pair| self.token(pair)).transpose()
    }
}

/// The text between the quotes. A backslash is special only before a quote or another backslash.
pub(super) fn unquote(literal: &str) -> String {
    let mut chars = literal[1..literal.len() - 1].chars().peekable();
    std::iter::from_fn(|| {
        let next = chars.next()?;
        chars.next_if(|escaped| next == '\\' && matches!(escaped, '"' | '\\')).or(Some(next))
    })
    .collect()
}
