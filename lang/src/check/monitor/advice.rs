//! What a monitor tells an operator to do, and `override advice`.

use adp_embedded::monitor::Severity;
use rustc_hash::FxHashMap;

use crate::check::scope::{Space, Thing};
use crate::check::{Checked, Checker, all};
use crate::policy::Triage;
use crate::syntax::ast::{Declaration, DeclarationKind, Expr, Item};
use crate::{Code, Span, limits};

impl<'s> Checker<'s> {
    /// The advice and the library among some items, for a monitor with these severities.
    pub(super) fn triage(&mut self, items: &'s [(Span, Item<'s>)], named: &[Severity]) -> Checked<Triage> {
        let mut said = FxHashMap::default();
        let lines = all(items.iter().map(|(span, item)| {
            let Item::Advice { horizon, only, text } = item else { return Ok(()) };
            let only = only.and_then(|word| Severity::named(word.text));
            if let Some(severity) = only.filter(|severity| !named.contains(severity)) {
                return self.fail(Code::MonitorShape, *span, format!("this monitor has no `{}` line", severity.name()));
            }
            if text.is_empty() {
                return self.fail(Code::BadValue, *span, "this advice says nothing");
            }
            if text.chars().count() > limits::ADVICE_CHARS {
                return self.fail(
                    Code::TooLarge,
                    *span,
                    format!("advice may have {} characters", limits::ADVICE_CHARS),
                );
            }
            self.spend(text.len() / 16, *span)?;
            match said.insert((*horizon, only.map(|severity| severity as u8)), (*span, text)) {
                Some((first, _)) => Err(self.duplicate(*span, first, "advice for that time and severity")),
                None => Ok(()),
            }
        }));
        let mut compared = items
            .iter()
            .filter_map(|(span, item)| if let Item::Compare(name) = item { Some((*span, name)) } else { None });
        let library = match (compared.next(), compared.next()) {
            (Some((first, _)), Some((again, _))) => return Err(self.repeated(again, first, "monitor")),
            (only, _) => only.map(|(_, name)| self.named_library(name)).transpose()?,
        };
        lines?;
        let advice = named.iter().filter(|_| !said.is_empty()).map(|&severity| {
            let text = |horizon| said.get(&(horizon, Some(severity as u8))).or(said.get(&(horizon, None)));
            (severity, std::array::from_fn(|horizon| text(horizon).map(|it| it.1.clone()).unwrap_or_default()))
        });
        Ok(Triage { advice: advice.collect(), library })
    }

    /// Puts each `override advice` in the place of its monitors' own.
    pub(in crate::check) fn override_advice(&mut self, files: &'s [Vec<Declaration<'s>>]) {
        let (mut seen, is_whole) = (FxHashMap::default(), self.policy.monitors.len() == self.monitors.len());
        for declaration in files.iter().flatten() {
            let DeclarationKind::Advice { monitor, items } = &declaration.kind else { continue };
            for index in self.advised(monitor).into_iter().flatten().filter(|_| is_whole) {
                let own = &self.policy.monitors[index];
                let named: Vec<_> = own.levels.iter().map(|level| level.severity).collect();
                if let Some(first) = seen.insert(index, monitor.span) {
                    self.duplicate(monitor.span, first, &format!("an override of the advice for `{}`", own.name));
                } else if let Ok(triage) = self.triage(items, &named) {
                    self.policy.monitors[index].triage = triage;
                }
            }
        }
    }

    /// A monitor, or those of an array.
    fn advised(&mut self, expr: &'s Expr<'s>) -> Checked<Vec<usize>> {
        let things = match self.resolve(expr, Space::Monitor, None)? {
            Thing::List(elements) => all(elements.iter().map(|(_, element)| self.force(*element, None)))?,
            one => vec![one],
        };
        all(things.iter().map(|thing| match thing {
            Thing::Monitor(index) => Ok(*index),
            other => self.wrong_thing(other, expr.span, "a monitor"),
        }))
    }
}
