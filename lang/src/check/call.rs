//! Calls of functions, and the arguments of functions and templates.

use adp_units::{Ratio, Reading};
use num_traits::{One, Zero};

use super::scope::{ScopeId, Space, State, Thing};
use super::value::{Form, Points, Val};
use super::{Checked, Checker, all};
use crate::policy::Type;
use crate::syntax::ast::{Argument, Declaration, DeclarationKind, Expr, ExprKind, Parameter, Token};
use crate::{Code, Diagnostic, Span};

impl<'s> Checker<'s> {
    /// The function or template with this name, and the scope in which it was declared.
    pub(super) fn callable(&mut self, name: Token<'s>, missing: &str) -> Checked<(&'s Declaration<'s>, ScopeId)> {
        let Some(entity) = self.find(Space::Callable, name.text) else {
            return Err(self.unknown(name, missing, Space::Callable));
        };
        self.note_use(name.span, self.entities[entity].span);
        match self.force(entity, Some(name.span))? {
            Thing::Callable(declaration, home) => Ok((declaration, home)),
            other => self.wrong_thing(&other, name.span, "a function or template"),
        }
    }

    /// A function is written out at each call. It may not call itself, so that always ends.
    pub(super) fn call_function(
        &mut self,
        name: Token<'s>,
        args: &'s [Argument<'s>],
        span: Span,
    ) -> Checked<Thing<'s>> {
        let (declaration, home) = self.callable(name, "there is no function")?;
        let DeclarationKind::Function { parameters, result, body } = &declaration.kind else {
            let error = Diagnostic::new(
                Code::TypeMismatch,
                name.span,
                format!("`{}` is a template, not a function", name.text),
            );
            return Err(self.report(error.help(format!("write `use NAME = {}(...)`", name.text))));
        };
        let (first, scope) = (self.entities.len(), self.enter(declaration, home, parameters, args, span)?);
        all((first..self.entities.len()).map(|argument| self.force(argument, Some(span))))?;
        let thing = self.within(scope, |checker| match result {
            Some(ty) => checker.typed(*ty, body, false),
            None => checker.resolve(body, Space::Value, None),
        })?;
        Ok(match thing {
            // The call says more about an alarm than what is inside it.
            Thing::Value(Val { ty: Type::Bool, form: Form::Node(node), .. }) => {
                Thing::Value(self.simple_truth(node, span))
            }
            Thing::Value(val) => Thing::Value(Val { span, ..val }),
            other => other,
        })
    }

    /// A scope for one use of a function or template, in which each parameter stands for its argument.
    pub(super) fn enter(
        &mut self,
        declaration: &'s Declaration<'s>,
        home: ScopeId,
        parameters: &'s [Parameter<'s>],
        args: &'s [Argument<'s>],
        span: Span,
    ) -> Checked<ScopeId> {
        let name = declaration.name;
        let is_inside = |scope: ScopeId| {
            std::iter::successors(Some(scope), |&it| self.scopes[it].parent)
                .any(|it| self.scopes[it].body == Some(declaration.span))
        };
        if self.callers().map(|(_, scope)| scope).chain([self.scope]).any(is_inside) {
            return Err(self.report(
                Diagnostic::new(Code::Cycle, span, format!("`{}` uses itself", name.text))
                    .label(name.span, "declared here"),
            ));
        }
        let mismatch = |checker: &mut Self, at: Span, message: String| {
            let names: Vec<_> = parameters.iter().map(|parameter| parameter.name.text).collect();
            checker.report(Diagnostic::new(Code::Arguments, at, message).help(format!(
                "it is `{}({})`",
                name.text,
                names.join(", ")
            )))
        };
        let mut given = vec![None; parameters.len()];
        for (position, arg) in args.iter().enumerate() {
            let index = arg
                .name
                .map_or(Some(position), |own| parameters.iter().position(|parameter| parameter.name.text == own.text));
            match index.and_then(|index| Some((&parameters.get(index)?.name, &mut given[index]))) {
                _ if arg.at_most || arg.last.is_some() => {
                    return Err(mismatch(self, arg.value.span, "this must be a plain value".into()));
                }
                Some((parameter, slot @ None)) => {
                    arg.name.into_iter().for_each(|own| self.note_use(own.span, parameter.span));
                    *slot = Some(&arg.value);
                }
                Some((parameter, _)) => {
                    return Err(mismatch(self, arg.value.span, format!("`{}` is given twice", parameter.text)));
                }
                None => {
                    return Err(mismatch(
                        self,
                        arg.name.map_or(arg.value.span, |own| own.span),
                        format!("`{}` has no such parameter", name.text),
                    ));
                }
            }
        }

        let scope = self.new_scope(home, declaration.span, Some(span))?;
        for (parameter, given) in parameters.iter().zip(given) {
            let Some((expr, written_in)) =
                given.map(|expr| (expr, self.scope)).or(parameter.default.as_ref().map(|expr| (expr, scope)))
            else {
                return Err(mismatch(self, span, format!("`{}` is missing", parameter.name.text)));
            };
            self.note_symbol(parameter.name.span, "parameter", None, Some(declaration.span));
            let entity = self.within(written_in, |checker| {
                let text = checker.text_of(expr.span);
                let label = if matches!(expr.kind, ExprKind::Binary(..) | ExprKind::If(_)) {
                    format!("({text})")
                } else {
                    text
                };
                checker.entity(label, parameter.name.span, State::Argument(parameter, expr))
            });
            self.bind(scope, Space::Value, parameter.name, entity)?;
        }
        Ok(scope)
    }

    /// An argument, checked against its parameter.
    pub(super) fn argument(&mut self, parameter: &'s Parameter<'s>, expr: &'s Expr<'s>) -> Checked<Thing<'s>> {
        let thing = self.typed(parameter.ty, expr, parameter.is_array)?;
        if parameter.is_const && !self.is_constant(&thing)? {
            let error =
                Diagnostic::new(Code::NotConstant, expr.span, format!("`{}` must be a constant", parameter.name.text));
            return Err(self.report(error.label(parameter.name.span, "declared here")));
        }
        Ok(thing)
    }

    fn typed(&mut self, ty: Token<'s>, expr: &'s Expr<'s>, is_array: bool) -> Checked<Thing<'s>> {
        let (space, wanted) = match ty.text {
            "monitor" => (Space::Monitor, None),
            "action" => (Space::Action, None),
            "any" | "curve" => (Space::Value, None),
            _ => (Space::Value, Some(self.ty(ty)?)),
        };
        let thing = self.resolve(expr, space, if let Some(Type::Enum(owner)) = wanted { Some(owner) } else { None })?;
        let fit = |checker: &mut Self, thing: Thing<'s>| match (thing, &wanted, ty.text) {
            (Thing::Value(val), Some(wanted), _) => {
                let val = checker.as_type(Val { span: expr.span, ..val }, wanted, ty.span)?;
                // The body may set a `number` against bare numbers, which it could not while that was in `%`.
                match wanted {
                    Type::Real(plain) if plain.is_one() && !val.unit().is_one() => checker.in_unit(val, plain),
                    _ => Ok(val),
                }
                .map(Thing::Value)
            }
            (thing @ Thing::Value(_), _, "any")
            | (thing @ Thing::Monitor(_), _, "monitor")
            | (thing @ Thing::Action(..), _, "action")
            | (thing @ Thing::Curve(_), _, "curve") => Ok(thing),
            (other, ..) => checker.wrong_thing(&other, expr.span, &format!("a single `{}`", ty.text)),
        };
        match thing {
            Thing::List(elements) if is_array => {
                let fitted = elements.iter().map(|(key, element)| {
                    let thing = self.force(*element, Some(expr.span)).and_then(|thing| fit(self, thing))?;
                    Ok((
                        key.clone(),
                        self.entity(self.entities[*element].label.clone(), expr.span, State::Done(Ok(thing))),
                    ))
                });
                Ok(Thing::List(fitted.collect::<Checked<Vec<_>>>()?.into()))
            }
            other if is_array => self.wrong_thing(&other, expr.span, "an array"),
            other => fit(self, other),
        }
    }

    /// A value as one of a declared type. It keeps its own unit, so that nothing is rounded twice.
    fn as_type(&mut self, val: Val, wanted: &Type, declared: Span) -> Checked<Val> {
        let model = Val::declared(wanted.clone(), Form::Node(0), declared);
        if model.is_int() && !val.is_int() {
            return self.mismatch(&val, "an int");
        }
        self.same_kind(&model, &val)?;
        let Type::Real(unit) = wanted else { return Ok(val) };
        let points = if unit.reading() == Reading::Difference { Ratio::zero() } else { Ratio::one() };
        let val = self.real(val).read_as(&points);
        if val.points != Points::Exactly(points) {
            let message = format!("expected {}, found {}", self.describe(&model), self.describe(&val));
            return self.fail(Code::PointOrDifference, val.span, message);
        }
        Ok(val)
    }
}
