//! Enums, channels and actions.

use adp_embedded::Op;
use rustc_hash::FxHashMap;

use super::expr::simple_truth;
use super::names::Binding;
use super::value::{Form, Val};
use super::{Checked, Checker, Failed};
use crate::policy::{Action, Channel, Enum, Staleness, Type};
use crate::syntax::ast::{ChannelOption, Declaration, DeclarationKind, Expr, Token};
use crate::{Code, Span, limits};

type Options<'s> = &'s [(Span, ChannelOption<'s>)];

impl<'s> Checker<'s> {
    pub(super) fn declare_enums(&mut self, declarations: &'s [Declaration<'s>]) {
        for Declaration { name, kind, span } in declarations {
            match kind {
                DeclarationKind::Broken => {
                    let is_enum = self.sources.snippet(*span).starts_with("enum");
                    let words = self.sources.snippet(*span).split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
                    self.names.broken.extend(words.filter(|_| is_enum).chain([name.text]));
                }
                DeclarationKind::Enum(variants) => match self.names.enums.get(name.text) {
                    Some(&(first, _)) => {
                        _ = self.duplicate(name.span, first, &format!("an enum named `{}`", name.text))
                    }
                    None => self.declare_enum(*name, variants),
                },
                _ => {}
            }
        }
    }

    fn declare_enum(&mut self, name: Token<'s>, variants: &'s [(Token<'s>, Option<Expr<'s>>)]) {
        let index = self.policy.enums.len();
        let (mut declared, mut next) = (Enum { name: name.text.into(), variants: Vec::new() }, 0);
        let (mut names, mut numbers) = (FxHashMap::default(), FxHashMap::default());
        if variants.is_empty() {
            _ = self.fail::<()>(Code::BadValue, name.span, "an enum needs at least one variant");
        }
        for (variant, number) in variants {
            let range = i32::MIN.into()..=u32::MAX.into();
            let number = number.as_ref().map_or(Ok(next), |expr| self.whole(expr, "a variant's number", range));
            if let Some(first) = names.insert(variant.text, variant.span) {
                self.duplicate(variant.span, first, &format!("a variant named `{}`", variant.text));
                continue;
            }
            if let Ok(number) = number
                && let Some(first) = numbers.insert(number, variant.span)
            {
                self.duplicate(variant.span, first, &format!("a variant with the number {number}"));
            }
            let number = number.unwrap_or(next);
            self.names.variants.entry(variant.text).or_default().push((index, number));
            declared.variants.push((variant.text.into(), number));
            next = number + 1;
        }
        self.names.enums.insert(name.text, (name.span, index));
        self.policy.enums.push(declared);
    }

    /// Makes the names of channels, constants and signals known. Gives the options of each channel.
    pub(super) fn declare_values(&mut self, declarations: &'s [Declaration<'s>]) -> Vec<Options<'s>> {
        let mut channels = Vec::new();
        for declaration @ Declaration { name, kind, .. } in declarations {
            if !matches!(kind, DeclarationKind::Channel { .. } | DeclarationKind::Const(_) | DeclarationKind::Signal(_))
            {
                continue;
            }
            if let Some(&(first, _)) = self.names.values.get(name.text) {
                self.duplicate(name.span, first, &format!("something named `{}`", name.text));
                continue;
            }
            let binding = match kind {
                DeclarationKind::Channel { ty, options } => Binding::Done(self.ty(*ty).map(|ty| {
                    channels.push(options.as_slice());
                    self.declare_channel(*name, ty)
                })),
                _ => Binding::Waiting(declaration),
            };
            self.names.values.insert(name.text, (name.span, binding));
        }
        channels
    }

    fn declare_channel(&mut self, Token { text, span }: Token, ty: Type) -> Val {
        let channel =
            Channel { name: text.into(), span, ty: ty.clone(), from: None, every: None, staleness: Staleness::Unsaid };
        self.policy.channels.push(channel);
        match ty {
            Type::Bool => simple_truth(self.graph.channel(Op::TruthChannel, span), span),
            Type::Int => Val::new(ty, Form::Node(self.graph.channel(Op::IntChannel, span)), span),
            _ => Val::declared(ty, Form::Node(self.graph.channel(Op::Channel, span)), span),
        }
    }

    pub(super) fn channel_options(&mut self, index: usize, options: Options<'s>) {
        let (mut seen, mut from, mut every, mut staleness) = ([None; 3], None, None, None);
        for (span, option) in options {
            let (slot, word) = match option {
                ChannelOption::From(column) => {
                    from = Some(column.clone());
                    (0, "a `from`")
                }
                ChannelOption::Every(period) => {
                    every = Some(self.duration(period, false).unwrap_or(1));
                    (1, "an `every`")
                }
                ChannelOption::Stale(after) => {
                    let after = after.as_ref().map(|after| self.duration(after, false).unwrap_or(1));
                    staleness = Some(after.map_or(Staleness::Never, Staleness::After));
                    (2, "a `stale`")
                }
            };
            if let Some(first) = seen[slot].replace(*span) {
                self.duplicate(*span, first, &format!("{word} on this channel"));
            }
        }
        let staleness = staleness.or(every.map(|period| Staleness::After(3 * period))).unwrap_or(Staleness::Unsaid);
        if let Staleness::After(timeout) = staleness {
            self.graph.nodes[index].imm = timeout;
        }
        let channel = &mut self.policy.channels[index];
        (channel.from, channel.every, channel.staleness) = (from, every, staleness);
    }

    pub(super) fn declare_actions(&mut self, declarations: &'s [Declaration<'s>]) {
        let mut ids = FxHashMap::default();
        for Declaration { name, kind, .. } in declarations {
            let DeclarationKind::Action { parameters, id } = kind else { continue };
            if let Some(&(first, _)) = self.names.actions.get(name.text) {
                self.duplicate(name.span, first, &format!("an action named `{}`", name.text));
                continue;
            }
            let number = self.whole(id, "an action's id", 0..=u32::MAX.into());
            if let Ok(number) = number
                && let Some(first) = ids.insert(number, id.span)
            {
                self.duplicate(id.span, first, &format!("an action with id {number}"));
            }
            let index = self.parameters(parameters).map(|parameters| {
                self.policy.actions.push(Action { name: name.text.into(), id: number.unwrap_or(0) as u32, parameters });
                self.policy.actions.len() - 1
            });
            self.names.actions.insert(name.text, (name.span, index));
        }
    }

    fn parameters(&mut self, parameters: &'s [(Token<'s>, Token<'s>)]) -> Checked<Vec<(String, Type)>> {
        if let Some((extra, _)) = parameters.get(limits::ACTION_PARAMETERS) {
            return self.fail(
                Code::TooLarge,
                extra.span,
                format!("an action may have {} parameters", limits::ACTION_PARAMETERS),
            );
        }
        let checked = parameters.iter().enumerate().map(|(index, (name, ty))| {
            if let Some((first, _)) = parameters[..index].iter().find(|(other, _)| other.text == name.text) {
                return Err::<_, Failed>(self.duplicate(
                    name.span,
                    first.span,
                    &format!("a parameter named `{}`", name.text),
                ));
            }
            Ok((name.text.to_owned(), self.ty(*ty)?))
        });
        checked.collect::<Vec<_>>().into_iter().collect()
    }
}
