//! Declarations and what stands in them.

use adp_embedded::monitor::Severity;
use pest::iterators::Pair;

use super::expr::node;
use super::{Builder, Built, Parts, Rule, comparison, parts, unquote};
use crate::Span;
use crate::syntax::ast::*;

const OPTIONS: &[Rule] =
    &[Rule::from, Rule::every, Rule::stale, Rule::raw, Rule::radix, Rule::calibrate, Rule::range, Rule::valid];

/// What stands between the braces, if there are any.
fn inside(parts: Parts<'_>) -> impl Iterator<Item = Pair<'_, Rule>> {
    parts
        .0
        .skip_while(|pair| pair.as_rule() != Rule::OPEN_BRACE)
        .filter(|pair| !matches!(pair.as_rule(), Rule::OPEN_BRACE | Rule::CLOSE_BRACE))
}

/// The same without any `allow`.
fn statements(parts: Parts<'_>) -> impl Iterator<Item = Pair<'_, Rule>> {
    inside(parts).filter(|pair| pair.as_rule() != Rule::allow)
}

impl Builder {
    pub fn declaration<'s>(&self, pair: Pair<'s, Rule>) -> Built<Declaration<'s>> {
        let allows = match pair.as_rule() {
            Rule::allow => vec![self.allow(pair.clone())?],
            Rule::channel | Rule::action | Rule::limit | Rule::rule_monitor => {
                parts(pair.clone()).all(&[Rule::allow]).map(|pair| self.allow(pair)).collect::<Built<_>>()?
            }
            _ => Vec::new(),
        };
        let (rule, span, mut parts) = (pair.as_rule(), self.span(&pair), parts(pair));
        let body = |parts: Parts<'s>| inside(parts).map(|pair| self.declaration(pair)).collect::<Built<Vec<_>>>();
        if rule == Rule::repetition {
            let each = self.each(parts.take(&[Rule::each]))?;
            return Ok(Declaration {
                name: each.variable,
                span,
                kind: DeclarationKind::For { each, body: body(parts)? },
                allows,
            });
        }
        if rule == Rule::replacement {
            let inner = self.declaration(parts.0.next_back().expect("the grammar requires a declaration"))?;
            if matches!(inner.kind, DeclarationKind::Advice { .. }) {
                return Ok(Declaration { span, ..inner });
            }
            return Ok(Declaration {
                name: inner.name,
                span,
                kind: DeclarationKind::Override(Box::new(inner)),
                allows,
            });
        }
        let name = match parts.take(&[Rule::name, Rule::string, Rule::ASSERT, Rule::ALLOW, Rule::ADVICE]) {
            title if title.as_rule() == Rule::string => Token { text: title.as_str(), span: self.span(&title) },
            name => self.token(name)?,
        };
        let options = |parts: Parts<'s>| self.spanned(parts.all(OPTIONS), Self::channel_option);
        let kind = match rule {
            Rule::import => DeclarationKind::Import(unquote(name.text)),
            Rule::enumeration => {
                let variants = parts.all(&[Rule::variant]).map(super::parts);
                DeclarationKind::Enum(
                    variants.map(|mut it| Ok((self.name(&mut it)?, self.optional(&mut it)?))).collect::<Built<_>>()?,
                )
            }
            Rule::own_unit => DeclarationKind::Unit(self.optional(&mut parts)?),
            Rule::channel => DeclarationKind::Channel {
                elements: parts.find(&[Rule::index]).map(|pair| self.required(&mut super::parts(pair))).transpose()?,
                ty: self.token(parts.take(&[Rule::unit]))?,
                options: options(parts)?,
            },
            Rule::packet => DeclarationKind::Packet { options: options(Parts(parts.0.clone()))?, body: body(parts)? },
            Rule::amendment => DeclarationKind::Amendment(options(parts)?),
            Rule::constant => DeclarationKind::Const(self.required(&mut parts)?),
            Rule::signal => DeclarationKind::Signal(self.required(&mut parts)?),
            Rule::spacecraft => DeclarationKind::Spacecraft(body(parts)?),
            Rule::function => DeclarationKind::Function {
                parameters: self.parameters(&mut parts)?,
                result: self.word(&mut parts, Rule::unit)?,
                body: self.required(&mut parts)?,
            },
            Rule::template => {
                DeclarationKind::Template { parameters: self.parameters(&mut parts)?, body: body(parts)? }
            }
            Rule::instance => DeclarationKind::Use {
                template: self.name(&mut parts)?,
                args: self.arguments(parts.take(&[Rule::arguments]))?,
            },
            Rule::model => DeclarationKind::Model {
                family: self.name(&mut parts)?,
                args: self.arguments(parts.take(&[Rule::arguments]))?,
                condition: self.optional(&mut parts)?,
            },
            Rule::action => DeclarationKind::Action {
                parameters: self.parameters(&mut parts)?,
                id: self.required(&mut parts)?,
                safeguards: self.spanned(statements(parts), Self::safeguard)?,
            },
            Rule::test => DeclarationKind::Test {
                title: unquote(name.text),
                spacecraft: self.word(&mut parts, Rule::name)?,
                steps: self.spanned(inside(parts), Self::step)?,
            },
            Rule::assertion => DeclarationKind::Assert {
                title: parts.find(&[Rule::title]).map(|title| unquote(title.as_str())),
                never: self.all(Parts(parts.0.clone()))?,
                during: self
                    .spanned(parts.all(&[Rule::during]), |it, pair| it.required(&mut super::parts(pair)))?
                    .pop(),
            },
            Rule::allow => DeclarationKind::Allow,
            Rule::cases => DeclarationKind::Cases {
                kind: self.name(&mut parts)?,
                args: self.arguments(parts.take(&[Rule::arguments]))?,
                file: unquote(super::parts(parts.take(&[Rule::from])).take(&[Rule::string]).as_str()),
            },
            Rule::new_advice => DeclarationKind::Advice {
                monitor: self.required(&mut parts)?,
                items: self.spanned(inside(parts), Self::item)?,
            },
            _ => DeclarationKind::Monitor {
                subject: (rule == Rule::limit).then(|| self.required(&mut parts)).transpose()?,
                items: self.spanned(statements(parts), Self::item)?,
            },
        };
        Ok(Declaration { name, span, kind, allows })
    }

    fn allow<'s>(&self, pair: Pair<'s, Rule>) -> Built<Allow<'s>> {
        let (span, mut parts) = (self.span(&pair), parts(pair));
        let quoted = |string: Pair<Rule>| (self.span(&string), unquote(string.as_str()));
        Ok(Allow {
            span,
            code: self.name(&mut parts)?,
            file: parts.find(&[Rule::allowed_in]).map(|pair| quoted(super::parts(pair).take(&[Rule::string]))),
            subject: parts.find(&[Rule::allowed_for]).map(|pair| self.name(&mut super::parts(pair))).transpose()?,
            reason: quoted(parts.take(&[Rule::reason])),
        })
    }

    fn spanned<'s, T>(
        &self,
        pairs: impl Iterator<Item = Pair<'s, Rule>>,
        build: fn(&Self, Pair<'s, Rule>) -> Built<T>,
    ) -> Built<Vec<(Span, T)>> {
        pairs.map(|pair| Ok((self.span(&pair), build(self, pair)?))).collect()
    }

    fn parameters<'s>(&self, parts: &mut Parts<'s>) -> Built<Vec<Parameter<'s>>> {
        let parameter = |mut parts: Parts<'s>| {
            let (is_const, is_array) = (parts.has(Rule::CONST), parts.has(Rule::OPEN_SQUARE));
            let (name, ty) = (self.name(&mut parts)?, self.token(parts.take(&[Rule::unit]))?);
            Ok(Parameter { name, is_const, ty, is_array, default: self.optional(&mut parts)? })
        };
        std::iter::from_fn(|| parts.find(&[Rule::parameter])).map(super::parts).map(parameter).collect()
    }

    fn channel_option<'s>(&self, pair: Pair<'s, Rule>) -> Built<ChannelOption<'s>> {
        let (rule, mut parts) = (pair.as_rule(), parts(pair));
        Ok(match rule {
            Rule::from => ChannelOption::From(unquote(parts.take(&[Rule::string]).as_str())),
            Rule::every => ChannelOption::Every(self.required(&mut parts)?),
            Rule::stale => ChannelOption::Stale(self.optional(&mut parts)?),
            Rule::raw => ChannelOption::Raw(self.name(&mut parts)?),
            Rule::radix => ChannelOption::Radix(self.required(&mut parts)?),
            Rule::calibrate => {
                ChannelOption::Calibrate { is_curve: parts.has(Rule::CURVE), terms: self.required(&mut parts)? }
            }
            Rule::range => ChannelOption::Range(self.required(&mut parts)?, self.required(&mut parts)?),
            _ => ChannelOption::Valid(self.required(&mut parts)?),
        })
    }

    fn safeguard<'s>(&self, pair: Pair<'s, Rule>) -> Built<Safeguard<'s>> {
        let mut parts = parts(pair);
        Ok(match parts.0.next().map(|word| word.as_rule()) {
            Some(Rule::REQUIRES) => Safeguard::Requires(self.required(&mut parts)?),
            Some(Rule::COOLDOWN) => Safeguard::Cooldown(self.required(&mut parts)?),
            Some(Rule::AT_MOST) => {
                Safeguard::Budget { count: self.required(&mut parts)?, period: self.required(&mut parts)? }
            }
            Some(Rule::CONFLICTS) => Safeguard::Conflicts(self.all(parts)?),
            Some(Rule::PRIORITY) => Safeguard::Priority(self.required(&mut parts)?),
            _ => Safeguard::Irreversible,
        })
    }

    fn item<'s>(&self, pair: Pair<'s, Rule>) -> Built<Item<'s>> {
        if pair.as_rule() == Rule::line {
            return self.line(pair).map(Item::Line);
        }
        let (rule, mut parts) = (pair.as_rule(), parts(pair));
        let setting = match rule {
            Rule::persist => Setting::Persist(self.wait(&mut parts)?),
            Rule::clear => Setting::Clear(self.wait(&mut parts)?),
            Rule::hysteresis => Setting::Hysteresis(self.required(&mut parts)?),
            Rule::block => {
                let guard = self.optional(&mut parts)?;
                return Ok(Item::Block {
                    guard,
                    lines: inside(parts).map(|pair| self.line(pair)).collect::<Built<_>>()?,
                });
            }
            Rule::compare => return self.required(&mut parts).map(Item::Compare),
            Rule::advice => {
                let horizon = usize::from(parts.has(Rule::SHORT)) + 2 * usize::from(parts.has(Rule::LONG));
                let only = self.word(&mut parts, Rule::severity)?;
                let pieces: Vec<_> = parts.all(&[Rule::words]).map(|piece| unquote(piece.as_str())).collect();
                let text = pieces.join(" ").replace(char::is_control, " ").trim().into();
                return Ok(Item::Advice { horizon, only, text });
            }
            Rule::response => {
                return Ok(Item::Response(Response {
                    on: self.token(parts.take(&[Rule::severity, Rule::NOMINAL, Rule::BLIND]))?,
                    released: parts.has(Rule::RELEASED),
                    after: parts.find(&[Rule::sum]).map(|pair| self.expr(pair)).transpose()?,
                    call: self.required(&mut parts)?,
                }));
            }
            _ if parts.has(Rule::LATCH) => Setting::Latch,
            _ if parts.has(Rule::SHADOW) => return Ok(Item::Shadow),
            _ if parts.has(Rule::DISABLED) => return Ok(Item::Disabled),
            _ if parts.has(Rule::WHEN) => return self.required(&mut parts).map(Item::InhibitedWhen),
            _ => return self.all(parts).map(Item::InhibitedBy),
        };
        Ok(Item::Setting(setting, self.word(&mut parts, Rule::severity)?))
    }

    fn line<'s>(&self, pair: Pair<'s, Rule>) -> Built<Line<'s>> {
        let (span, mut parts) = (self.span(&pair), parts(pair));
        let severity =
            Severity::named(parts.take(&[Rule::severity]).as_str()).expect("the grammar lists the severities");
        let word = parts.take(&[Rule::WHEN, Rule::UNLESS, Rule::comparison, Rule::INSIDE, Rule::OUTSIDE]);
        let first = self.required(&mut parts)?;
        let test = match word.as_rule() {
            Rule::WHEN => Test::When(first),
            Rule::UNLESS => Test::When(node(first.span, ExprKind::Not(Box::new(first)))?),
            Rule::comparison => Test::Compare(comparison(&word), first),
            rule => Test::Range { inside: rule == Rule::INSIDE, low: first, high: self.required(&mut parts)? },
        };
        Ok(Line { severity, span, test })
    }

    fn wait<'s>(&self, parts: &mut Parts<'s>) -> Built<Wait<'s>> {
        let amount = self.required(parts)?;
        Ok(match parts.find(&[Rule::SAMPLES]) {
            Some(_) => Wait::Samples { count: amount, of: self.optional(parts)? },
            None => Wait::Time(amount),
        })
    }

    fn step<'s>(&self, pair: Pair<'s, Rule>) -> Built<Step<'s>> {
        let (rule, mut parts) = (pair.as_rule(), parts(pair));
        let within = |parts: &mut Parts<'s>, rule: Rule| {
            parts.find(&[rule]).map(|pair| self.required(&mut super::parts(pair))).transpose()
        };
        Ok(match rule {
            Rule::until => Step::Until(self.required(&mut parts)?),
            Rule::replay => Step::Replay(unquote(parts.take(&[Rule::string]).as_str())),
            Rule::inputs => Step::Inputs {
                from: self.required(&mut parts)?,
                to: self.optional(&mut parts)?,
                every: within(&mut parts, Rule::every)?,
                inputs: parts.all(&[Rule::input]).map(|pair| self.input(pair)).collect::<Built<_>>()?,
            },
            _ => Step::Expect(Box::new(Expect {
                never: parts.has(Rule::NO),
                subject: self.required(&mut parts)?,
                outcome: self.word(&mut parts, Rule::outcome)?,
                withheld: parts
                    .find(&[Rule::withheld])
                    .map(|pair| self.word(&mut super::parts(pair), Rule::name))
                    .transpose()?,
                count: within(&mut parts, Rule::times)?,
                times: parts.find(&[Rule::moment]).map_or(Ok(Vec::new()), |pair| self.all(super::parts(pair)))?,
            })),
        })
    }

    fn input<'s>(&self, pair: Pair<'s, Rule>) -> Built<Input<'s>> {
        let mut parts = parts(pair);
        Ok(match (self.word(&mut parts, Rule::order)?, self.required(&mut parts)?) {
            (Some(order), monitor) => Input::Order(order, monitor),
            (None, channel) => Input::Sample(channel, self.optional(&mut parts)?),
        })
    }
}
