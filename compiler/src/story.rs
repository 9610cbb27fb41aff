//! The words that a program keeps to explain its events, since a deployed runtime has no sources.

use adp_embedded::{NodeId, Value};
use adp_lang::Sources;
use adp_lang::policy::{self, Bound};
use adp_program::{Advice, Clause, Enum, LineStory, Story, Term, Type};

use crate::ground;

pub(crate) struct Teller<'a> {
    pub sources: &'a Sources,
    pub enums: &'a [Enum],
    /// The program's node for each of the policy's.
    pub ids: &'a [NodeId],
}

impl Teller<'_> {
    pub fn tell(&self, monitor: &policy::Monitor, causes: Vec<String>) -> Story {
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
        let advice = monitor.triage.advice.iter().cloned().map(|(severity, texts)| Advice { severity, texts });
        Story {
            advice: advice.filter(|it| it.said().next().is_some()).collect(),
            library: monitor.triage.library,
            doc: monitor.doc.replace(|c: char| c.is_control() && c != '\n', " "),
            source_line: self.sources.line(monitor.span),
            guards: monitor.guards.iter().map(|guard| guard.text.clone()).collect(),
            lines: lines.collect(),
            causes,
            inhibit: monitor.inhibit.clone(),
            source_file: self.sources.import_path(monitor.span.file).into(),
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

    pub fn term(&self, term: &policy::Term) -> Term {
        Term { node: self.ids[term.node as usize], ty: ground::ty(&term.ty), text: term.text.clone() }
    }
}
