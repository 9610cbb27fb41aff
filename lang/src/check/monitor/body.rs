//! A monitor's body, sorted by kind.

use adp_embedded::monitor::Severity;

use crate::check::{Checked, Checker, Failed};
use crate::syntax::ast::{self, Expr, Item, Setting};
use crate::{Code, Diagnostic, Span, limits};

#[derive(Default)]
pub(super) struct Body<'s> {
    /// Each line, with its block.
    pub lines: Vec<(u8, &'s ast::Line<'s>)>,
    /// The severities of the lines, rising.
    pub named: Vec<Severity>,
    pub guards: Vec<&'s Expr<'s>>,
    /// Each with the severity that it is for, if it is not for all.
    pub settings: Vec<(Span, &'s Setting<'s>, Option<Severity>)>,
    pub responses: Vec<(Span, &'s ast::Response<'s>)>,
    pub inhibitors: Vec<(Span, &'s Item<'s>)>,
    pub has_otherwise: bool,
    pub shadow: bool,
    pub disabled: bool,
}

impl<'s> Body<'s> {
    /// Of the settings that `pick` accepts, the one for this severity, or else the one for all.
    pub fn setting<T>(&self, severity: Severity, pick: impl Fn(&'s Setting<'s>) -> Option<T>) -> Option<(Span, T)> {
        let find = |wanted| {
            self.settings
                .iter()
                .filter(|(.., own)| *own == wanted)
                .find_map(|(span, setting, _)| Some((*span, pick(setting)?)))
        };
        find(Some(severity)).or_else(|| find(None))
    }
}

impl<'s> Checker<'s> {
    pub(super) fn body(&mut self, is_limit: bool, items: &'s [(Span, Item<'s>)], name: Span) -> Checked<Body<'s>> {
        let (mut body, mut sound) = (Body::default(), true);
        if items.len() > 2 * limits::MONITOR_ITEMS {
            return self.too_long(name);
        }
        for (span, item) in items {
            let mut misplaced = |checker: &mut Self, span, message: &str, help: &str| {
                checker.report(Diagnostic::new(Code::MonitorShape, span, message).help(help));
                sound = false;
            };
            match item {
                Item::Line(line) => body.lines.push((0, line)),
                Item::Block { guard, lines } => {
                    let head = Span {
                        end: span.start + if guard.is_some() { "when" } else { "otherwise" }.len() as u32,
                        ..*span
                    };
                    if !is_limit {
                        misplaced(self, head, "a rule has no blocks", "join the guard to the condition with `and`");
                    } else if body.has_otherwise {
                        misplaced(
                            self,
                            head,
                            "this block comes after `otherwise`, so it would never apply",
                            "put one `otherwise` last",
                        );
                    } else if guard.is_none() && body.guards.is_empty() {
                        misplaced(
                            self,
                            head,
                            "`otherwise` needs a `when` before it",
                            "bounds that always apply need no block",
                        );
                    }
                    if body.guards.len() >= limits::BLOCKS {
                        return self.fail(Code::TooLarge, head, format!("a limit may have {} blocks", limits::BLOCKS));
                    }
                    body.lines.extend(lines.iter().map(|line| (body.guards.len() as u8 + 1, line)));
                    body.guards.extend(guard);
                    body.has_otherwise |= guard.is_none();
                }
                Item::Setting(Setting::Hysteresis(_), _) if !is_limit => {
                    misplaced(
                        self,
                        *span,
                        "a rule has no bounds for hysteresis to move",
                        "use `clear after`, or a `limit`",
                    );
                }
                Item::Setting(setting, only) => {
                    let only = only.and_then(|word| Severity::named(word.text));
                    let is_same = |other: &Setting| std::mem::discriminant(other) == std::mem::discriminant(setting);
                    match body.settings.iter().find(|(_, other, own)| is_same(other) && *own == only) {
                        Some((first, ..)) => _ = self.repeated(*span, *first, "monitor"),
                        None => body.settings.push((*span, setting, only)),
                    }
                }
                Item::Response(response) => body.responses.push((*span, response)),
                Item::InhibitedWhen(_) | Item::InhibitedBy(_) => body.inhibitors.push((*span, item)),
                Item::Advice { .. } | Item::Compare(_) => {}
                Item::Shadow => body.shadow = true,
                Item::Disabled => body.disabled = true,
            }
        }
        if body.lines.is_empty() {
            let example = if is_limit { "`critical > 5 V`" } else { "`critical when ...`" };
            let error =
                Diagnostic::new(Code::MonitorShape, name, "this monitor names no severity, so it can never alarm");
            return Err(self.report(error.help(format!("add a line such as {example}"))));
        }
        if body.lines.len().max(body.responses.len()) > limits::MONITOR_ITEMS {
            return self.too_long(name);
        }
        body.named = Severity::ALL
            .into_iter()
            .filter(|severity| body.lines.iter().any(|(_, line)| line.severity == *severity))
            .collect();
        for (span, _, only) in &body.settings {
            if let Some(severity) = only.filter(|severity| !body.named.contains(severity)) {
                sound = self
                    .fail::<()>(Code::MonitorShape, *span, format!("this monitor has no `{}` line", severity.name()))
                    .is_ok();
            }
        }
        if sound { Ok(body) } else { Err(Failed) }
    }

    fn too_long<T>(&mut self, name: Span) -> Checked<T> {
        self.fail(
            Code::TooLarge,
            name,
            format!("a monitor may have {0} lines and {0} responses", limits::MONITOR_ITEMS),
        )
    }
}
