//! Defines an entity when it is first needed.

use adp_units::{MAX_OWN_KINDS, Unit};
use num_traits::Signed;
use rustc_hash::FxHashMap;

use super::channel::Timing;
use super::scope::{EntityId, GLOBAL, Space, State, Thing};
use super::{Checked, Checker, all};
use crate::policy::{Enum, Type};
use crate::syntax::ast::{Declaration, DeclarationKind as Kind, Expr, Token};
use crate::{Code, Diagnostic, Span, limits};

/// Runs `work` with room on the stack, which chains of definitions can otherwise exhaust.
pub(super) fn deeper<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, work)
}

impl<'s> Checker<'s> {
    /// What an entity stands for. `used` is where it is asked for.
    pub(super) fn force(&mut self, id: EntityId, used: Option<Span>) -> Checked<Thing<'s>> {
        let entity = &mut self.entities[id];
        let (span, scope) = (entity.span, entity.scope);
        let state = match &entity.state {
            State::Done(thing) => {
                self.placeholders += usize::from(entity.is_provisional);
                return thing.clone();
            }
            State::Open => {
                let Some(used) = used else { return Err(super::Failed) };
                let message = format!("`{}` depends on itself, or is needed before it can be known", entity.label);
                return Err(self.report(Diagnostic::new(Code::Cycle, used, message).label(span, "declared here")));
            }
            State::Declared(Declaration { kind: Kind::Channel { .. }, .. }) => {
                self.declare_channel(id, &Timing::default());
                return self.force(id, used);
            }
            _ => std::mem::replace(&mut entity.state, State::Open),
        };
        let placeholders = self.placeholders;
        self.waiting += 1;
        let thing = self.within(scope, |checker| {
            deeper(|| match state {
                _ if checker.waiting > limits::DEFINITION_DEPTH => checker.fail(
                    Code::TooLarge,
                    span,
                    format!("more than {} definitions wait for each other here", limits::DEFINITION_DEPTH),
                ),
                State::Declared(declaration) => checker.define(declaration),
                State::Argument(parameter, expr) => checker.argument(parameter, expr),
                State::Reading(wire) => checker.reading(&wire).map(Thing::Value),
                State::Alias(other) => checker.force(other, used),
                State::Open | State::Done(_) => unreachable!("these were answered above"),
            })
        });
        self.waiting -= 1;
        if let Ok(thing) = &thing {
            self.note_detail(span, |checker| checker.describe_thing(thing));
        }
        self.entities[id].is_provisional = self.placeholders != placeholders;
        self.entities[id].state = State::Done(thing.clone());
        thing
    }

    fn define(&mut self, declaration: &'s Declaration<'s>) -> Checked<Thing<'s>> {
        match &declaration.kind {
            Kind::Signal(expr) => self.resolve(expr, Space::Value, None),
            Kind::Const(expr) => {
                let keyword = Span { end: declaration.span.start + "const".len() as u32, ..declaration.span };
                let thing = self.resolve(expr, Space::Value, None)?;
                if !self.is_constant(&thing)? {
                    let error = Diagnostic::new(Code::NotConstant, expr.span, "a constant cannot depend on telemetry");
                    return Err(self.report(error.fix("make it a signal", keyword, "signal")));
                }
                match self.overrides.get(declaration.name.text).filter(|_| self.scope == GLOBAL) {
                    Some(&other) => self.overridden(&thing, other),
                    None => Ok(thing),
                }
            }
            Kind::Model { .. } => self.define_model(declaration),
            Kind::Cases { .. } => self.define_cases(declaration),
            Kind::Enum(variants) => Ok(self.define_enum(declaration.name, variants)),
            Kind::Unit(size) => self.define_unit(declaration.name, size.as_ref()).map(Thing::Unit),
            _ => self.define_action(declaration),
        }
    }

    pub(super) fn is_constant(&mut self, thing: &Thing<'s>) -> Checked<bool> {
        Ok(match thing {
            Thing::Value(val) => val.exact().is_some(),
            Thing::List(elements) => {
                self.spend(elements.len(), self.entities[0].span)?;
                let each = elements.iter().map(|(_, element)| {
                    self.force(*element, None).and_then(|thing| deeper(|| self.is_constant(&thing)))
                });
                all(each)?.into_iter().all(|is_constant| is_constant)
            }
            _ => matches!(thing, Thing::Curve(_)),
        })
    }

    /// A spacecraft's own value of a constant, which must be of the same kind.
    fn overridden(&mut self, usual: &Thing<'s>, expr: &'s Expr<'s>) -> Checked<Thing<'s>> {
        let expected = if let Thing::Value(val) = usual
            && let Type::Enum(owner) = val.ty
        {
            Some(owner)
        } else {
            None
        };
        match (usual, self.resolve(expr, Space::Value, expected)?) {
            (Thing::Value(usual), Thing::Value(own)) => {
                self.constant(&own, "this").and_then(|_| self.same_kind(usual, &own)).map(|()| Thing::Value(own))
            }
            (Thing::List(_), own @ Thing::List(_)) | (Thing::Curve(_), own @ Thing::Curve(_))
                if self.is_constant(&own)? =>
            {
                Ok(own)
            }
            (_, own) => self.wrong_thing(
                &own,
                expr.span,
                &format!("a constant like the policy's, which is {}", self.describe_thing(usual)),
            ),
        }
    }

    fn define_unit(&mut self, name: Token<'s>, size: Option<&'s Expr<'s>>) -> Checked<Unit> {
        if Unit::parse(name.text).is_ok() || !name.text.starts_with(char::is_alphabetic) {
            return self.fail(Code::Duplicate, name.span, format!("there is already a unit `{}`", name.text));
        }
        let Some(size) = size else {
            self.own_kinds += 1;
            let unit = Unit::of_own_kind(name.text, self.own_kinds - 1);
            return unit.map_or_else(
                || {
                    self.fail(
                        Code::TooLarge,
                        name.span,
                        format!("a policy may have {MAX_OWN_KINDS} units without a size"),
                    )
                },
                Ok,
            );
        };
        let val = self.expr(size).and_then(|val| self.numeric(val))?;
        match self.constant(&val, "a unit's size")? {
            value if value.is_positive() => Ok(Unit::define(name.text, value, &val.unit())),
            _ => self.fail(Code::BadValue, size.span, "a unit's size must be above zero"),
        }
    }

    fn define_enum(&mut self, name: Token<'s>, variants: &'s [(Token<'s>, Option<Expr<'s>>)]) -> Thing<'s> {
        let (index, mut next) = (self.policy.enums.len(), 0);
        self.policy.enums.push(Enum { name: name.text.into(), variants: Vec::new() });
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
            self.variants.entry(variant.text).or_default().push((index, number, variant.span));
            self.policy.enums[index].variants.push((variant.text.into(), number));
            self.note_symbol(variant.span, "variant", Some(variant.span), None);
            self.note_detail(variant.span, |_| format!("{number} in `{}`", name.text));
            next = number + 1;
        }
        Thing::Enum(index)
    }
}
