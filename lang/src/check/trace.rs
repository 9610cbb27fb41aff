//! The expressions that are kept to be traced, whether or not a monitor reads them.

use rustc_hash::FxHashSet;

use super::define::deeper;
use super::scope::{Space, Thing};
use super::{Checked, Checker};
use crate::policy::Term;
use crate::syntax::ast::Expr;
use crate::{Diagnostic, FileId, Span};

/// One of [`crate::Sources::traced`], parsed.
pub(crate) type Traced<'s> = (FileId, Result<Expr<'s>, Box<Diagnostic>>);

impl<'s> Checker<'s> {
    /// Comes last, and only for a sound policy, so that any new error is an expression's.
    pub(super) fn check_traces(&mut self, traced: &'s [Traced<'s>]) {
        if !self.sources.has_traces() || self.diagnostics.iter().any(Diagnostic::is_error) {
            return;
        }
        let texts = self.policy.texts.clone();
        for id in if self.sources.traces_signals() { self.signals.clone() } else { Vec::new() } {
            let (name, span) = (self.entities[id].label.clone(), self.entities[id].span);
            _ = self.force(id, None).and_then(|thing| self.keep_varying(name, &thing, span));
        }
        for (file, parsed) in traced {
            let (first, text) = (self.diagnostics.len(), self.sources.text(*file));
            match parsed {
                Ok(expr) => _ = self.keep(text.split_whitespace().collect::<Vec<_>>().join(" "), expr),
                Err(diagnostic) => _ = self.report((**diagnostic).clone()),
            }
            self.diagnostics[first..].iter_mut().for_each(|it| blame(it, Span::new(*file, 0..text.len())));
        }
        let mut names = FxHashSet::default();
        self.policy.traces.retain(|term| names.insert(term.text.clone()));
        // Events keep the policy's own spelling of what a trace repeats.
        self.policy.texts.extend(texts);
    }

    fn keep(&mut self, name: String, expr: &'s Expr<'s>) -> Checked<()> {
        let (thing, before) = (self.resolve(expr, Space::Value, None)?, self.policy.traces.len());
        if let Thing::Value(val) = &thing {
            let term = Term { text: name, ..self.term(val)? };
            self.policy.traces.push(term);
        } else {
            self.keep_varying(name, &thing, expr.span)?;
        }
        if self.policy.traces.len() == before {
            return self.wrong_thing(&thing, expr.span, "a value, or something that has signals");
        }
        Ok(())
    }

    /// Keeps all in a value, an array, a model or a use of a template that is not constant.
    fn keep_varying(&mut self, name: String, thing: &Thing<'s>, span: Span) -> Checked<()> {
        let parts: Vec<_> = match thing {
            Thing::Value(val) if val.exact().is_none() => {
                let term = Term { text: name, ..self.term(val)? };
                self.policy.traces.push(term);
                return Ok(());
            }
            Thing::List(elements) => {
                elements.iter().map(|(key, id)| (*id, format!("{name}[{}]", self.key_text(key)))).collect()
            }
            Thing::Instance(scope) => {
                let values = self.scopes[*scope].names.iter().filter(|((space, _), _)| *space == Space::Value);
                // A parameter is labelled with its argument, and not as a member.
                let members = values.filter(|((_, own), id)| self.entities[**id].label.ends_with(&format!(".{own}")));
                let mut members: Vec<_> = members.map(|((_, own), id)| (*id, format!("{name}.{own}"))).collect();
                members.sort_unstable();
                members
            }
            _ => Vec::new(),
        };
        self.spend(parts.len(), span)?;
        parts.into_iter().try_for_each(|(id, name)| {
            let part = self.force(id, None)?;
            deeper(|| self.keep_varying(name, &part, span))
        })
    }
}

/// Makes a diagnostic the expression's, even if it was found in a function that this calls.
fn blame(diagnostic: &mut Diagnostic, expression: Span) {
    if diagnostic.span.file != expression.file {
        let inner = std::mem::replace(&mut diagnostic.span, expression);
        diagnostic.labels.retain(|(span, _)| span.file != expression.file);
        diagnostic.labels.push((inner, "found here".into()));
    }
    if diagnostic.fix.take_if(|fix| fix.text.starts_with("import ")).is_some() {
        diagnostic.help = Some("it is in the standard library, which the policy must import".into());
    }
}
