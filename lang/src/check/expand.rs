//! Writes out imports, loops and templates, and gives every declaration its name.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::channel::Timing;
use super::scope::{EntityId, GLOBAL, Key, LIBRARY, Space, State, Thing};
use super::{Checked, Checker, Failed};
use crate::syntax::ast::{Argument, Declaration, DeclarationKind as Kind, Each, Token};
use crate::{Code, Diagnostic, FileId, STD, Span, limits};

impl<'s> Checker<'s> {
    pub(super) fn expand_files(&mut self, files: &'s [Vec<Declaration<'s>>]) {
        // Each file stands where it is first imported. The stack holds the files that are being read.
        let (mut declarations, mut seen, mut stack) =
            (Vec::new(), vec![false; files.len()], vec![(FileId::ROOT, files[0].iter())]);
        while let Some((file, rest)) = stack.last_mut() {
            let file = *file;
            let Some(declaration) = rest.next() else {
                stack.pop();
                continue;
            };
            let Kind::Import(path) = &declaration.kind else {
                declarations.push(declaration);
                continue;
            };
            let span = declaration.name.span;
            match self.sources.imported(file, path) {
                Err(cause) => {
                    self.report(Diagnostic::new(Code::Import, span, format!("cannot import this: {cause}")));
                    self.broken.insert(ANYTHING);
                }
                Ok(target) if let Some(start) = stack.iter().position(|(open, _)| *open == target) => {
                    let names: Vec<_> = stack[start..]
                        .iter()
                        .map(|(open, _)| *open)
                        .chain([target])
                        .map(|it| self.sources.name(it))
                        .collect();
                    self.report(Diagnostic::new(
                        Code::Import,
                        span,
                        format!("imports go round in a circle: {}", names.join(" -> ")),
                    ));
                }
                Ok(target) => {
                    self.note_reference(span, Span::new(target, 0..0));
                    if !std::mem::replace(&mut seen[target.index()], true) {
                        stack.push((target, files[target.index()].iter()));
                    }
                }
            }
        }
        let (library, mut own): (Vec<_>, Vec<_>) =
            declarations.into_iter().partition(|it| self.sources.import_path(it.span.file) == STD);
        self.within(LIBRARY, |checker| checker.expand(&library));
        let unmatched = self.apply_overrides(&mut own);
        self.expand(&own);
        unmatched.into_iter().for_each(|declaration| self.nothing_to_override(declaration));
    }

    /// Declares some declarations in the present scope: first all their names, and then what they unfold into.
    fn expand(&mut self, declarations: &[&'s Declaration<'s>]) {
        let entities: Vec<_> = declarations.iter().map(|declaration| self.declare(declaration)).collect();
        if self.scope == GLOBAL {
            self.choose_spacecraft(declarations);
            let enums =
                declarations.iter().zip(&entities).filter(|(declaration, _)| matches!(declaration.kind, Kind::Enum(_)));
            enums.flat_map(|(_, entities)| entities).for_each(|&entity| _ = self.force(entity, None));
        }
        for (declaration, entities) in declarations.iter().zip(entities) {
            match (&declaration.kind, &entities[..]) {
                _ if self.spend(1, declaration.name.span).is_err() => return,
                (Kind::For { each, body }, _) => _ = self.repeat(each, body, declaration.span),
                (Kind::Channel { .. }, &[entity]) => self.declare_channel(entity, &Timing::default()),
                (Kind::Packet { options, .. }, channels) => {
                    let timing = self.packet(options);
                    channels.iter().for_each(|&channel| self.declare_channel(channel, &timing));
                }
                (Kind::Use { template, args }, &[entity]) => {
                    _ = self.instantiate(entity, *template, args, declaration.span)
                }
                (Kind::Monitor { .. }, &[entity]) => {
                    self.entities[entity].state = State::Done(Ok(Thing::Monitor(self.monitors.len())));
                    self.monitors.push((declaration, self.scope, self.entities[entity].label.clone()));
                }
                (Kind::Assert { .. }, _) => self.assertions.push((declaration, self.scope)),
                _ => {}
            }
        }
    }

    /// Gives a declaration's name an entity; for a packet, each of its channels' names.
    fn declare(&mut self, declaration: &'s Declaration<'s>) -> Vec<EntityId> {
        let (name, declared) = (declaration.name, State::Declared(declaration));
        self.allowing.extend((!declaration.allows.is_empty()).then_some(declaration));
        let (space, word, state) = match &declaration.kind {
            Kind::Channel { .. } => (Space::Value, "channel", declared),
            Kind::Const(_) => (Space::Value, "const", declared),
            Kind::Signal(_) => (Space::Value, "signal", declared),
            Kind::Model { .. } => (Space::Value, "model", declared),
            Kind::Use { .. } => (Space::Value, "use", State::Open),
            Kind::Monitor { subject, .. } => {
                (Space::Monitor, if subject.is_some() { "limit" } else { "rule" }, State::Open)
            }
            Kind::Function { .. } => (Space::Callable, "fn", State::Done(Ok(Thing::Callable(declaration, self.scope)))),
            Kind::Template { .. } => {
                (Space::Callable, "template", State::Done(Ok(Thing::Callable(declaration, self.scope))))
            }
            Kind::Packet { body, .. } => {
                let channels = body.iter().filter(|inner| {
                    self.is_only(inner, "a packet has only channels", |kind| matches!(kind, Kind::Channel { .. }))
                });
                return channels.collect::<Vec<_>>().into_iter().flat_map(|channel| self.declare(channel)).collect();
            }
            Kind::For { .. } | Kind::Assert { .. } => return Vec::new(),
            Kind::Broken => {
                let text = self.sources.snippet(declaration.span);
                let has_names_inside = ["enum", "for", "packet"].iter().any(|word| text.starts_with(word));
                let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|_| has_names_inside);
                self.broken.extend(words.chain([name.text]));
                return Vec::new();
            }
            Kind::Allow if self.scope != GLOBAL => {
                let rule = "an `allow` stands in a monitor or an action, on a channel, or at the top of a file";
                self.is_only(declaration, rule, |_| false);
                return Vec::new();
            }
            _ if self.scope != GLOBAL => {
                self.is_only(declaration, "this can be declared only at the top of a file", |_| false);
                return Vec::new();
            }
            Kind::Enum(_) => (Space::Type, "enum", declared),
            Kind::Cases { .. } => (Space::Value, "cases", declared),
            Kind::Unit(_) => (Space::Type, "unit", declared),
            Kind::Action { .. } => (Space::Action, "action", declared),
            Kind::Import(_)
            | Kind::Spacecraft(_)
            | Kind::Test { .. }
            | Kind::Override(_)
            | Kind::Amendment(_)
            | Kind::Advice { .. }
            | Kind::Allow => {
                return Vec::new();
            }
        };
        self.note_symbol(name.span, word, Some(declaration.span), self.scopes[self.scope].body);
        let entity = self.entity(self.full_name(name.text), name.span, state);
        self.signals.extend(matches!(declaration.kind, Kind::Signal(_) | Kind::Model { .. }).then_some(entity));
        self.bind(self.scope, space, name, entity).into_iter().collect()
    }

    fn is_only(&mut self, declaration: &Declaration<'s>, rule: &str, belongs: fn(&Kind) -> bool) -> bool {
        if !belongs(&declaration.kind) {
            self.broken.insert(declaration.name.text);
            self.report(Diagnostic::new(Code::Misplaced, declaration.name.span, rule));
        }
        belongs(&declaration.kind)
    }

    fn choose_spacecraft(&mut self, declarations: &[&'s Declaration<'s>]) {
        let mut spacecraft = declarations.iter().filter(|it| matches!(it.kind, Kind::Spacecraft(_)));
        if let Some(excess) = spacecraft.nth(limits::SPACECRAFT) {
            let message = format!("more than {} spacecraft are declared", limits::SPACECRAFT);
            self.report(Diagnostic::new(Code::TooLarge, excess.name.span, message));
            return;
        }
        let (mut seen, mut named) = (FxHashMap::default(), FxHashSet::default());
        for Declaration { name, kind, .. } in declarations {
            let Kind::Spacecraft(body) = kind else { continue };
            if named.insert(name.text) {
                self.spacecraft.push(name.text);
            }
            for inner in body {
                let (Kind::Const(value), constant) = (&inner.kind, inner.name) else {
                    self.is_only(inner, "a spacecraft has only constants", |_| false);
                    continue;
                };
                let is_const = |id: &EntityId| {
                    matches!(self.entities[*id].state, State::Declared(Declaration { kind: Kind::Const(_), .. }))
                };
                let Some(own) = self.find(Space::Value, constant.text).filter(is_const) else {
                    self.unknown(constant, "the policy has no constant", Space::Value);
                    continue;
                };
                self.note_reference(constant.span, self.entities[own].span);
                if let Some(first) = seen.insert((name.text, constant.text), constant.span) {
                    self.duplicate(constant.span, first, &format!("a `{}` for `{}`", constant.text, name.text));
                } else if self.options.spacecraft == Some(name.text) {
                    self.overrides.insert(constant.text, value);
                }
            }
        }
    }

    /// Each name that the body declares becomes an array in the present scope.
    fn repeat(&mut self, each: &'s Each<'s>, body: &'s [Declaration<'s>], span: Span) -> Checked<()> {
        let (body, mut arrays) = (body.iter().collect::<Vec<_>>(), Vec::<((Space, &str), Vec<_>)>::new());
        let outcome = self.for_each(each, span, |checker, key| {
            let suffix = format!("[{}]", checker.key_text(&key));
            checker.scopes[checker.scope].affixes.1.push_str(&suffix);
            checker.expand(&body);
            let mut names: Vec<_> =
                checker.scopes[checker.scope].names.iter().map(|(name, entity)| (*name, *entity)).collect();
            names.retain(|(name, _)| *name != (Space::Value, each.variable.text) && name.0 != Space::Callable);
            names.sort_by_key(|(_, entity)| *entity);
            for (index, (name, entity)) in names.into_iter().enumerate() {
                let own = arrays.get(index).filter(|(known, _)| *known == name).map(|_| index);
                let own = own.or_else(|| arrays.iter().position(|(known, _)| *known == name)).unwrap_or_else(|| {
                    arrays.push((name, Vec::new()));
                    arrays.len() - 1
                });
                arrays[own].1.push((key.clone(), entity));
            }
            Ok(())
        });
        if outcome.is_err() {
            self.broken.extend(body.iter().map(|declaration| declaration.name.text));
        }
        for ((space, text), elements) in arrays {
            let name = Token { text, span: self.entities[elements[0].1].span };
            let array = self.entity(self.full_name(text), name.span, State::Done(Ok(Thing::List(Rc::new(elements)))));
            _ = self.bind(self.scope, space, name, array);
        }
        outcome.map(drop)
    }

    /// Runs `turn` for each value of a loop's variable, in a scope that has it.
    pub(super) fn for_each<T>(
        &mut self,
        each: &'s Each<'s>,
        body: Span,
        mut turn: impl FnMut(&mut Self, Key) -> Checked<T>,
    ) -> Checked<Vec<T>> {
        self.note_symbol(each.variable.span, "variable", None, Some(body));
        let elements = self.domain(&each.first, each.last.as_ref())?;
        let turns = elements.iter().map(|(key, element)| {
            let scope = self.new_scope(self.scope, body, None)?;
            let variable =
                self.entity(self.entities[*element].label.clone(), each.variable.span, State::Alias(*element));
            self.scopes[scope].variable = Some(self.bind(scope, Space::Value, each.variable, variable)?);
            self.within(scope, |checker| turn(checker, key.clone()))
        });
        turns.collect()
    }

    fn instantiate(
        &mut self,
        entity: EntityId,
        template: Token<'s>,
        args: &'s [Argument<'s>],
        span: Span,
    ) -> Checked<()> {
        self.entities[entity].state = State::Done(Err(Failed));
        let (declaration, home) = self.callable(template, "there is no template")?;
        let Kind::Template { parameters, body } = &declaration.kind else {
            let error = Diagnostic::new(
                Code::TypeMismatch,
                template.span,
                format!("`{}` is a function, not a template", template.text),
            );
            return Err(self.report(error.help("call it in a `signal` or a condition")));
        };
        let scope = self.enter(declaration, home, parameters, args, template.span.to(span))?;
        self.scopes[scope].affixes = (format!("{}.", self.entities[entity].label), String::new());
        self.entities[entity].state = State::Done(Ok(Thing::Instance(scope)));
        self.within(scope, |checker| checker.expand(&body.iter().collect::<Vec<_>>()));
        Ok(())
    }
}

/// Among the broken names after a failed import, in which any name might have been declared.
pub(super) const ANYTHING: &str = "*";
