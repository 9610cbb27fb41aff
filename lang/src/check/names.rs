//! What names mean, and the order in which constants and signals are defined.

use adp_units::Ratio;
use rustc_hash::FxHashMap;

use super::value::{Form, Val};
use super::{Checked, Checker, Failed};
use crate::policy::Type;
use crate::syntax::ast::{Declaration, DeclarationKind, Expr, ExprKind, Token};
use crate::{Code, Diagnostic, Span};

#[derive(Default)]
pub(super) struct Names<'s> {
    /// Channels, constants and signals.
    pub values: FxHashMap<&'s str, (Span, Binding<'s>)>,
    pub enums: FxHashMap<&'s str, (Span, usize)>,
    /// For each variant's name, the enums that have it and its number there.
    pub variants: FxHashMap<&'s str, Vec<(usize, i64)>>,
    pub actions: FxHashMap<&'s str, (Span, Checked<usize>)>,
    /// The words in declarations with a syntax error, any of which might be declared there.
    pub broken: rustc_hash::FxHashSet<&'s str>,
}

pub(super) enum Binding<'s> {
    Waiting(&'s Declaration<'s>),
    /// Waiting for what it depends on.
    Open,
    Done(Checked<Val>),
}

impl<'s> Checker<'s> {
    /// Defines every constant and signal after those that it uses. A chain may be too long for recursion.
    pub(super) fn define_values(&mut self, declarations: &'s [Declaration<'s>]) {
        enum Job<'s> {
            Open(Token<'s>),
            Define(&'s Declaration<'s>, &'s Expr<'s>),
        }
        let mut jobs: Vec<_> = declarations.iter().rev().map(|declaration| Job::Open(declaration.name)).collect();
        while let Some(job) = jobs.pop() {
            match job {
                Job::Open(name) => {
                    let Some((_, binding)) = self.names.values.get_mut(name.text) else { continue };
                    let Binding::Waiting(declaration) = *binding else { continue };
                    let (DeclarationKind::Const(expr) | DeclarationKind::Signal(expr)) = &declaration.kind else {
                        continue;
                    };
                    *binding = Binding::Open;
                    jobs.push(Job::Define(declaration, expr));
                    let mut inside = vec![expr];
                    while let Some(expr) = inside.pop() {
                        if let ExprKind::Name(text) = expr.kind {
                            jobs.push(Job::Open(Token { text, span: expr.span }));
                        }
                        expr.kind.for_each_child(|child| inside.push(child));
                    }
                }
                Job::Define(declaration, expr) => {
                    let val = self.expr(expr).and_then(|val| match declaration.kind {
                        DeclarationKind::Const(_) if val.exact().is_none() => {
                            let keyword =
                                Span { end: declaration.span.start + "const".len() as u32, ..declaration.span };
                            let error =
                                Diagnostic::new(Code::NotConstant, val.span, "a constant cannot depend on telemetry");
                            Err(self.report(error.fix("make it a signal", keyword, "signal")))
                        }
                        _ => Ok(val),
                    });
                    self.names.values.insert(declaration.name.text, (declaration.name.span, Binding::Done(val)));
                }
            }
        }
    }

    /// The value with this name. Where an enum is `expected`, its variants are seen before others'.
    pub(super) fn lookup(&mut self, name: Token<'s>, expected: Option<usize>) -> Checked<Val> {
        let variants = self.names.variants.get(name.text).map_or(&[][..], Vec::as_slice);
        let wanted = variants.iter().find(|(owner, _)| Some(*owner) == expected);
        match (self.names.values.get(name.text), wanted, variants) {
            (Some((_, Binding::Done(Ok(val)))), ..) if wanted.is_none() || matches!(val.ty, Type::Enum(_)) => {
                Ok(Val { span: name.span, ..val.clone() })
            }
            (_, Some(&(owner, number)), _) | (None, _, &[(owner, number)]) => Ok(variant(owner, number, name.span)),
            (Some((_, Binding::Done(_))), ..) => Err(Failed),
            (Some((declared, _)), ..) => {
                let message = format!("`{}` depends on itself", name.text);
                Err(self.report(Diagnostic::new(Code::Cycle, name.span, message).label(*declared, "declared here")))
            }
            (None, _, &[(first, _), (second, _), ..]) => {
                let (first, second) = (&self.policy.enums[first].name, &self.policy.enums[second].name);
                let message = format!("`{}` is a variant of both `{first}` and `{second}`", name.text);
                let error = Diagnostic::new(Code::AmbiguousVariant, name.span, message);
                Err(self.report(error.fix("say which", name.span, format!("{first}.{}", name.text))))
            }
            (None, _, []) => Err(self.unknown(name, "there is no channel, constant, signal or variant", |checker| {
                let variants = checker.names.variants.iter();
                let variants =
                    variants.filter(|(_, owners)| expected.is_none_or(|it| owners.iter().any(|owner| owner.0 == it)));
                checker.names.values.keys().chain(variants.map(|(name, _)| name)).copied().collect()
            })),
        }
    }

    /// `Enum.VARIANT`
    pub(super) fn member(&mut self, owner: Token<'s>, name: Token<'s>) -> Checked<Val> {
        let Some(&(_, index)) = self.names.enums.get(owner.text) else {
            return Err(
                self.unknown(owner, "there is no enum", |checker| checker.names.enums.keys().copied().collect())
            );
        };
        match self.names.variants.get(name.text).into_iter().flatten().find(|(owner, _)| *owner == index) {
            Some(&(_, number)) => Ok(variant(index, number, owner.span.to(name.span))),
            None => Err(self.unknown(name, &format!("`{}` has no variant", owner.text), |checker| {
                checker.policy.enums[index].variants.iter().map(|(name, _)| name.as_str()).collect()
            })),
        }
    }

    /// Reports an unknown name, with the nearest of the `candidates`.
    pub(super) fn unknown(&mut self, name: Token, missing: &str, candidates: impl Fn(&Self) -> Vec<&str>) -> Failed {
        if self.names.broken.contains(name.text) || self.is_saturated() {
            return Failed;
        }
        let error = Diagnostic::new(Code::UnknownName, name.span, format!("{missing} named `{}`", name.text));
        let error = error.suggest(name.span, name.text, candidates(self));
        self.report(error)
    }
}

fn variant(owner: usize, number: i64, span: Span) -> Val {
    Val::new(Type::Enum(owner), Form::Exact(Ratio::from_integer(number.into())), span)
}
