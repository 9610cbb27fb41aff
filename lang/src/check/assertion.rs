//! `assert`: what a policy says can never happen.

use adp_embedded::Value;

use super::scope::{GLOBAL, Space, Thing};
use super::{Checked, Checker, Failed, all};
use crate::policy::Assertion;
use crate::syntax::ast::{Declaration, DeclarationKind, Expr, ExprKind};
use crate::{Code, Diagnostic, Span};

impl<'s> Checker<'s> {
    /// Comes after all that an artefact is made from, and leaves that as it was.
    pub(super) fn check_assertions(&mut self) {
        if self.assertions.is_empty() {
            return;
        }
        let (texts, enums) = (self.policy.texts.clone(), self.policy.enums.len());
        for (declaration, scope) in std::mem::take(&mut self.assertions) {
            let assertion = self.within(scope, |checker| checker.assertion(declaration));
            self.policy.assertions.extend(assertion);
        }
        self.policy.texts.extend(texts);
        self.policy.assertion_enums = self.policy.enums.len() - enums;
    }

    fn assertion(&mut self, declaration: &'s Declaration<'s>) -> Checked<Assertion> {
        let DeclarationKind::Assert { title, never, during } = &declaration.kind else { return Err(Failed) };
        let (first, span) = (&never[0], declaration.span);
        let is_named = matches!(first.kind, ExprKind::Name(_) | ExprKind::Call(..));
        let (actions, condition) = match during {
            _ if never.len() > 1 || self.is_action(first, during.is_some())? => {
                (all(never.iter().map(|call| self.asserted_action(call))), during.as_ref().map(|(_, it)| it))
            }
            None => (Ok(Vec::new()), Some(first)),
            Some((rest, _)) => {
                // A name that stands for nothing is most likely a misspelt action.
                if is_named && !self.is_value(first) {
                    self.asserted_action(first)?;
                }
                let error = Diagnostic::new(Code::TypeMismatch, first.span, "only an action can stand before `while`");
                let word = Span { end: rest.start + "while".len() as u32, ..*rest };
                return Err(self.report(error.fix("join two conditions with `and`", word, "and")));
            }
        };
        let source = condition.filter(|_| self.scope == GLOBAL).map(|expr| self.sources.snippet(expr.span).to_owned());
        let condition = condition.map(|expr| self.condition(expr).and_then(|val| self.term(&val))).transpose();
        let (before, after) = &self.scopes[self.scope].affixes;
        let title = match (title, [before.trim_end_matches('.'), after].concat()) {
            (Some(title), instance) if instance.is_empty() => title.clone(),
            (Some(title), instance) => format!("{title} ({instance})"),
            (None, _) => format!("never {}", self.text_of(first.span.to(span))),
        };
        Ok(Assertion { title, span, actions: actions?, condition: condition?, source })
    }

    /// Whether a name or a call could be that of a value or a function.
    fn is_value(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Name(name) => self.find(Space::Value, name).is_some(),
            ExprKind::Call(name, _) => {
                self.find(Space::Callable, name.text).is_some() || super::builtins().any(|(own, _)| own == name.text)
            }
            _ => true,
        }
    }

    /// Whether what follows `never` is an action, or a template's parameter that stands for one.
    fn is_action(&mut self, expr: &'s Expr<'s>, has_while: bool) -> Checked<bool> {
        let name = match &expr.kind {
            ExprKind::Name(name) => name,
            ExprKind::Call(name, _) => name.text,
            _ => return Ok(false),
        };
        let value = self.find(Space::Value, name).map(|entity| self.force(entity, None)).transpose()?;
        match (value, self.find(Space::Action, name)) {
            (Some(Thing::Action(..)), _) => Ok(true),
            (Some(_), Some(action)) if !has_while && matches!(expr.kind, ExprKind::Name(_)) => {
                let error =
                    Diagnostic::new(Code::TypeMismatch, expr.span, format!("`{name}` is both an action and a value"))
                        .label(self.entities[action].span, "the action")
                        .help(format!("write `{name} while true` for the action, or `({name})` for the value"));
                Err(self.report(error))
            }
            (_, action) => Ok(action.is_some()),
        }
    }

    fn asserted_action(&mut self, call: &'s Expr<'s>) -> Checked<(usize, Option<Vec<Value>>)> {
        match self.resolve(call, Space::Action, None)? {
            Thing::Action(action, args) => Ok((action, args)),
            other => self.wrong_thing(&other, call.span, "an action"),
        }
    }
}
