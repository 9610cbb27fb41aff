//! What names, members and elements stand for.

use std::rc::Rc;

use adp_embedded::monitor::Severity;
use adp_units::Ratio;
use num_traits::ToPrimitive;

use super::expand::ANYTHING;
use super::scope::{Elements, EntityId, Key, LIBRARY, Space, State, Thing};
use super::value::{Form, Val};
use super::{Checked, Checker, Failed};
use crate::policy::{Enum, Type};
use crate::syntax::ast::{Expr, ExprKind, Token};
use crate::{Code, Diagnostic, STD, Span, limits};

impl<'s> Checker<'s> {
    /// What an expression stands for, when a name in it is looked for in `space` first. Where an enum is `expected`,
    /// its variants are seen before others'.
    pub(super) fn resolve(&mut self, expr: &'s Expr<'s>, space: Space, expected: Option<usize>) -> Checked<Thing<'s>> {
        let thing = match &expr.kind {
            ExprKind::Name(text) => self.lookup(Token { text, span: expr.span }, space, expected)?,
            ExprKind::Member(base, name) => self.member(base, *name, space)?,
            ExprKind::Index(parts) => {
                let elements = self.array(&parts[0], space)?;
                let element = self.element(&elements, &parts[1])?;
                self.force(element, Some(expr.span))?
            }
            ExprKind::Call(..) if space == Space::Action => {
                self.action_call(expr).map(|(action, args)| Thing::Action(action, Some(args)))?
            }
            _ => return self.compute(expr, space, expected),
        };
        Ok(if let Thing::Value(val) = thing { Thing::Value(Val { span: expr.span, ..val }) } else { thing })
    }

    fn used(&mut self, entity: EntityId, span: Span) -> Checked<Thing<'s>> {
        self.note_use(span, self.entities[entity].span);
        self.force(entity, Some(span))
    }

    pub(super) fn lookup(&mut self, name: Token<'s>, space: Space, expected: Option<usize>) -> Checked<Thing<'s>> {
        let found = self.chain().find_map(|scope| {
            [space, Space::Value].iter().find_map(|space| scope.names.get(&(*space, name.text)).copied())
        });
        if let Some(owner) = expected.filter(|_| expected == self.states && found.is_none())
            && let Some(number) = state_names().position(|own| own == name.text)
        {
            return Ok(Thing::Value(variant(owner, number as i64, name.span)));
        }
        // A policy's variants are like its other names: unseen by the standard library, and before its constants.
        let is_std = self.sources.import_path(name.span.file) == STD;
        let variants = self.variants.get(name.text).filter(|_| !is_std).map_or(&[][..], Vec::as_slice);
        let found = found.filter(|&entity| variants.is_empty() || self.entities[entity].scope != LIBRARY);
        match (found, variants.iter().find(|(owner, ..)| Some(*owner) == expected).copied(), variants) {
            (Some(entity), None, _) => self.used(entity, name.span),
            (_, Some((owner, number, declared)), _) | (None, _, &[(owner, number, declared)]) => {
                let rival = found.filter(|&entity| !matches!(self.entities[entity].state, State::Open));
                if let Some(entity) = rival
                    && matches!(self.force(entity, None), Ok(Thing::Value(Val { ty: Type::Enum(own), .. })) if own == owner)
                {
                    let (owner, message) =
                        (&self.policy.enums[owner].name, format!("`{}` is both a value and a variant", name.text));
                    let error = Diagnostic::new(Code::AmbiguousVariant, name.span, message)
                        .label(self.entities[entity].span, "the value");
                    return Err(self.report(error.fix(
                        "rename the value, or name the variant's enum",
                        name.span,
                        format!("{owner}.{}", name.text),
                    )));
                }
                self.note_use(name.span, declared);
                Ok(Thing::Value(variant(owner, number, name.span)))
            }
            (None, _, &[(first, ..), (second, ..), ..]) => {
                let (first, second) = (&self.policy.enums[first].name, &self.policy.enums[second].name);
                let message = format!("`{}` is a variant of both `{first}` and `{second}`", name.text);
                let error = Diagnostic::new(Code::AmbiguousVariant, name.span, message);
                Err(self.report(error.fix("say which", name.span, format!("{first}.{}", name.text))))
            }
            (None, _, []) => match (self.find(Space::Type, name.text), space) {
                (Some(entity), Space::Value) => self.used(entity, name.span),
                (_, Space::Monitor) => Err(self.unknown(name, "there is no monitor", space)),
                (_, Space::Action) => Err(self.unknown(name, "there is no action", space)),
                _ if self.find(Space::Monitor, name.text).is_some() => {
                    let error = Diagnostic::new(
                        Code::TypeMismatch,
                        name.span,
                        format!("`{}` is a monitor, not a value", name.text),
                    );
                    Err(self.report(error.fix("read its state", name.span, format!("state({})", name.text))))
                }
                _ => Err(self.unknown(name, "there is no channel, constant, signal or variant", space)),
            },
        }
    }

    fn member(&mut self, base: &'s Expr<'s>, name: Token<'s>, space: Space) -> Checked<Thing<'s>> {
        let owner = match base.kind {
            ExprKind::Name(text) if let Some(entity) = self.find(Space::Type, text) => self.used(entity, base.span)?,
            _ => self.resolve(base, Space::Value, None)?,
        };
        let (missing, names): (_, Vec<&str>) = match owner {
            Thing::Enum(owner) => {
                if let Some(&(_, number, declared)) =
                    self.variants.get(name.text).into_iter().flatten().find(|it| it.0 == owner)
                {
                    self.note_use(name.span, declared);
                    return Ok(Thing::Value(variant(owner, number, name.span)));
                }
                ("variant", self.policy.enums[owner].variants.iter().map(|(name, _)| name.as_str()).collect())
            }
            Thing::Instance(scope) => {
                let names = &self.scopes[scope].names;
                if let Some(&entity) = [space, Space::Value].iter().find_map(|space| names.get(&(*space, name.text))) {
                    return self.used(entity, name.span);
                }
                (
                    if space == Space::Monitor { "monitor" } else { "value" },
                    names.keys().filter(|it| it.0 == space).map(|it| it.1).collect(),
                )
            }
            Thing::List(elements) if elements.first().is_some_and(|(_, id)| self.element_names.contains_key(id)) => {
                let named = elements.iter().filter_map(|(_, id)| Some((*id, self.element_names.get(id)?.as_str())));
                if let Some((entity, _)) = named.clone().find(|(_, own)| *own == name.text) {
                    return self.used(entity, name.span);
                }
                ("input", named.map(|(_, own)| own).collect())
            }
            other => return self.wrong_thing(&other, base.span, "an enum, a model or a use of a template"),
        };
        let message = format!("`{}` has no {missing} named `{}`", self.sources.snippet(base.span), name.text);
        Err(self.report(Diagnostic::new(Code::UnknownName, name.span, message).suggest(name.span, name.text, names)))
    }

    /// The elements of an array. Inside a loop, the name of one of its own declarations stands for all its turns'.
    pub(super) fn array(&mut self, expr: &'s Expr<'s>, space: Space) -> Checked<Elements> {
        let outer = match expr.kind {
            ExprKind::Name(text) => {
                let found = self.chain().find_map(|scope| {
                    Some((scope, *[space, Space::Value].iter().find_map(|space| scope.names.get(&(*space, text)))?))
                });
                let is_array =
                    |entity: EntityId| matches!(self.entities[entity].state, State::Done(Ok(Thing::List(_))));
                found
                    .filter(|(scope, entity)| {
                        scope.variable.is_some_and(|variable| variable != *entity) && !is_array(*entity)
                    })
                    .and_then(|(scope, _)| scope.parent)
            }
            _ => None,
        };
        match self.within(outer.unwrap_or(self.scope), |checker| checker.resolve(expr, space, None))? {
            Thing::List(elements) => Ok(elements),
            other => self.wrong_thing(&other, expr.span, "an array"),
        }
    }

    /// An index: a variant of `owner`, or else a whole number.
    pub(super) fn key(&mut self, owner: Option<usize>, index: &'s Expr<'s>) -> Checked<Key> {
        let wanted = owner.map_or(Type::Int, Type::Enum);
        let val = self.expr_like(index, owner.map(Type::Enum).as_ref())?;
        let number = self.constant(&val, "an index")?.to_integer().to_i64().unwrap_or(i64::MAX);
        match (&val.ty, owner) {
            (Type::Int, None) => Ok(Key::Position(number)),
            (Type::Enum(own), Some(owner)) if *own == owner => Ok(Key::Variant(owner, number)),
            _ => self.mismatch(&val, &self.describe(&Val::new(wanted, Form::Node(0), val.span))),
        }
    }

    fn element(&mut self, elements: &Elements, index: &'s Expr<'s>) -> Checked<EntityId> {
        let owner =
            elements.first().and_then(|(key, _)| if let Key::Variant(owner, _) = key { Some(*owner) } else { None });
        let key = self.key(owner, index)?;
        let likely = elements.first().and_then(|(first, _)| {
            let (Key::Position(first), Key::Position(number)) = (first, &key) else { return None };
            usize::try_from(number.checked_sub(*first)?).ok()
        });
        let found = likely
            .and_then(|place| elements.get(place))
            .into_iter()
            .chain(elements.iter())
            .find(|(own, _)| *own == key);
        if let Some((_, element)) = found {
            return Ok(*element);
        }
        let error =
            Diagnostic::new(Code::NoSuchElement, index.span, format!("there is no element {}", self.key_text(&key)));
        Err(self.report(match elements.first().zip(elements.last()) {
            Some(((first, _), (last, _))) => {
                error.help(format!("the elements are {} .. {}", self.key_text(first), self.key_text(last)))
            }
            None => error,
        }))
    }

    /// What a loop runs over: whole numbers from `first` to `last`, an enum's variants, or an array's elements.
    pub(super) fn domain(&mut self, first: &'s Expr<'s>, last: Option<&'s Expr<'s>>) -> Checked<Elements> {
        let is_monitors = matches!(first.kind, ExprKind::Name(name) if self.find(Space::Value, name).is_none() && self.find(Space::Monitor, name).is_some());
        let keys = match last {
            Some(last) => {
                let start = self.whole(first, "the start of a range", i32::MIN.into()..=i32::MAX.into())?;
                let end = self.whole(last, "the end of this range", start - 1..=start + limits::ELEMENTS as i64 - 1)?;
                (start..=end).map(Key::Position).collect()
            }
            None => match self.resolve(first, if is_monitors { Space::Monitor } else { Space::Value }, None)? {
                Thing::List(elements) => return Ok(elements),
                Thing::Enum(owner) => self.variant_keys(owner),
                other => return self.wrong_thing(&other, first.span, "a range, an enum or an array"),
            },
        };
        self.key_list(keys, first.span)
    }

    pub(super) fn variant_keys(&self, owner: usize) -> Vec<Key> {
        self.policy.enums[owner].variants.iter().map(|(_, number)| Key::Variant(owner, *number)).collect()
    }

    /// The keys as values, each under itself.
    fn key_list(&mut self, keys: Vec<Key>, span: Span) -> Checked<Elements> {
        self.spend(keys.len(), span)?;
        let element = |key: Key| {
            let val = match key {
                Key::Position(position) => Val::new(Type::Int, Form::Exact(Ratio::from_integer(position.into())), span),
                Key::Variant(owner, number) => variant(owner, number, span),
            };
            let entity = self.entity(self.key_text(&key), span, State::Done(Ok(Thing::Value(val))));
            (key, entity)
        };
        Ok(Rc::new(keys.into_iter().map(element).collect()))
    }

    /// The enum of monitors' states. Unlike others, it has an order.
    pub(super) fn state_type(&mut self) -> Type {
        Type::Enum(*self.states.get_or_insert_with(|| {
            self.policy
                .enums
                .push(Enum { name: "state".into(), variants: state_names().map(str::to_owned).zip(0..).collect() });
            self.policy.enums.len() - 1
        }))
    }

    pub(super) fn wrong_thing<T>(&mut self, thing: &Thing, span: Span, wanted: &str) -> Checked<T> {
        let found = self.describe_thing(thing);
        self.fail(Code::TypeMismatch, span, format!("expected {wanted}, found {found}"))
    }

    pub(super) fn describe_thing(&self, thing: &Thing) -> String {
        match thing {
            Thing::Value(val) => self.describe(val),
            Thing::List(elements) => format!("an array of {}", elements.len()),
            Thing::Curve(points) => format!("a curve of {} points", points.len()),
            Thing::Instance(scope) if self.libraries.contains(scope) => "a library of cases".into(),
            Thing::Instance(_) => "a model or a use of a template".into(),
            Thing::Monitor(_) => "a monitor".into(),
            Thing::Action(..) => "an action".into(),
            Thing::Callable(..) => "a function or template".into(),
            Thing::Enum(_) => "an enum".into(),
            Thing::Unit(_) => "a unit".into(),
        }
    }

    /// Reports an unknown name, with the nearest that could stand there.
    pub(super) fn unknown(&mut self, name: Token, missing: &str, space: Space) -> Failed {
        if [name.text, ANYTHING].iter().any(|word| self.broken.contains(word))
            || self.is_saturated()
            || self.reported.contains(&(name.span, Code::UnknownName.id()))
        {
            return Failed;
        }
        let mut candidates: Vec<&str> =
            self.chain().flat_map(|scope| scope.names.keys()).filter(|it| it.0 == space).map(|it| it.1).collect();
        match space {
            Space::Value => {
                candidates.extend(self.variants.keys().copied().chain(state_names().filter(|_| self.states.is_some())))
            }
            Space::Callable => candidates.extend(super::builtins().map(|(name, _)| name)),
            Space::Type => candidates.extend(["bool", "int", "number"]),
            Space::Monitor | Space::Action => {}
        }
        let error = Diagnostic::new(Code::UnknownName, name.span, format!("{missing} named `{}`", name.text));
        let is_in_std = space == Space::Callable
            && ["fn", "template"].iter().any(|word| adp_std::TEXT.contains(&format!("\n{word} {}(", name.text)));
        self.report(match is_in_std {
            true => {
                error.fix("it is in the standard library", Span { start: 0, end: 0, ..name.span }, "import \"std\"\n")
            }
            false => error.suggest(name.span, name.text, candidates),
        })
    }
}

pub(super) fn state_names<'a>() -> impl Iterator<Item = &'a str> {
    ["nominal"].into_iter().chain(Severity::ALL.map(|severity| -> &'a str { severity.name() }))
}

fn variant(owner: usize, number: i64, span: Span) -> Val {
    Val::new(Type::Enum(owner), Form::Exact(Ratio::from_integer(number.into())), span)
}
