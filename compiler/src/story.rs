//! The words that a program keeps to explain its events, since a deployed runtime has no sources.

use adp_embedded::{NodeId, Value};
use adp_lang::policy::{self, Bound};
use adp_lang::{Sources, Span};
use adp_program::{Clause, Enum, LineStory, Story, Term, Type};

use crate::ground;

/// Longer source text is cut.
const LONGEST_TEXT: usize = 80;

pub(crate) struct Teller<'a> {
    pub sources: &'a Sources,
    pub enums: &'a [Enum],
    /// The program's node for each of the policy's.
    pub ids: &'a [NodeId],
}

impl Teller<'_> {
    /// `causes` has the source of each cause that is not a channel.
    pub fn tell(&self, monitor: &policy::Monitor, causes: impl Iterator<Item = Option<Span>>) -> Story {
        let subject = monitor.subject.as_ref().map(|term| self.term(term));
        let lines = monitor.conditions.iter().map(|condition| LineStory {
            source_line: self.sources.line(condition.span),
            bound: condition
                .bound
                .zip(subject.as_ref())
                .map(|(bound, subject)| self.bound(bound, &subject.ty))
                .unwrap_or_default(),
            clauses: condition.clauses.iter().map(|clause| self.clause(clause)).collect(),
        });
        Story {
            doc: monitor.doc.replace(|c: char| c.is_control() && c != '\n', " "),
            source_line: self.sources.line(monitor.span),
            guards: monitor.guards.iter().map(|guard| self.text(guard.span)).collect(),
            lines: lines.collect(),
            causes: causes.map(|span| span.map(|span| self.text(span)).unwrap_or_default()).collect(),
            subject,
        }
    }

    fn bound(&self, bound: Bound, ty: &Type) -> String {
        // An edge is given as a real, because an int's need not be whole.
        let ty = if *ty == Type::Int { &Type::Real(String::new()) } else { ty };
        let show = |edge: Value| ty.show(edge, self.enums);
        match bound {
            Bound::Compare(comparison, edge) => format!("{} {}", comparison.symbol(), show(edge)),
            Bound::Outside(low, high) => format!("outside {} .. {}", show(low), show(high)),
            Bound::Inside(low, high) => format!("inside {} .. {}", show(low), show(high)),
        }
    }

    fn clause(&self, clause: &policy::Clause) -> Clause {
        let right = clause.right.as_ref().map(|(comparison, term)| {
            ([comparison.negated(), *comparison].map(|it| it.symbol().to_owned()), self.term(term))
        });
        Clause {
            truth: self.ids[clause.truth as usize],
            supports_when: clause.supports_when,
            left: self.term(&clause.left),
            right,
        }
    }

    fn term(&self, term: &policy::Term) -> Term {
        Term { node: self.ids[term.node as usize], ty: ground::ty(&term.ty), text: self.text(term.span) }
    }

    /// Source text on one line, without its line comments.
    fn text(&self, span: Span) -> String {
        let lines = self.sources.snippet(span).lines().map(|line| line.split("//").next().unwrap_or(line));
        let mut text = String::new();
        for word in lines
            .flat_map(|line| line.split(|c: char| c.is_whitespace() || c.is_control()))
            .filter(|word| !word.is_empty())
        {
            text.push_str(if text.is_empty() { "" } else { " " });
            if text.len() > LONGEST_TEXT {
                return text + "...";
            }
            text.push_str(word);
        }
        text
    }
}
