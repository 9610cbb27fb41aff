//! Actions, their safeguards, and the commands that calls make of them.

use adp_embedded::arbiter::Safeguards;
use adp_embedded::{NEVER, Value};
use adp_units::Ratio;
use rustc_hash::FxHashMap;

use super::scope::{GLOBAL, Space, State, Thing};
use super::value::{Form, Val};
use super::{Checked, Checker, all};
use crate::policy::{Action, Command, Type};
use crate::syntax::ast::{Declaration, DeclarationKind, Expr, ExprKind, Parameter, Safeguard};
use crate::{Code, Diagnostic, Span, limits};

#[derive(Default)]
pub(super) struct Actions<'s> {
    /// By action.
    declarations: Vec<&'s Declaration<'s>>,
    ids: FxHashMap<i64, Span>,
    /// Each action and its arguments that some response calls, in order.
    commands: Vec<(usize, Vec<Value>)>,
    numbers: FxHashMap<(usize, Vec<Value>), u32>,
}

impl<'s> Checker<'s> {
    pub(super) fn define_action(&mut self, declaration: &'s Declaration<'s>) -> Checked<Thing<'s>> {
        let DeclarationKind::Action { parameters, id, safeguards } = &declaration.kind else {
            return Err(super::Failed);
        };
        let mut firsts = FxHashMap::default();
        for (span, safeguard) in
            safeguards.iter().filter(|(_, it)| !matches!(it, Safeguard::Requires(_) | Safeguard::Conflicts(_)))
        {
            if let Some(first) = firsts.insert(std::mem::discriminant(safeguard), *span) {
                self.repeated(*span, first, "action");
            }
        }
        let number = self.whole(id, "an action's id", 0..=u32::MAX.into());
        if let Ok(number) = number
            && let Some(first) = self.actions.ids.insert(number, id.span)
        {
            self.duplicate(id.span, first, &format!("an action with id {number}"));
        }
        if let Some(extra) = parameters.get(limits::ACTION_PARAMETERS) {
            return self.fail(
                Code::TooLarge,
                extra.name.span,
                format!("an action may have {} parameters", limits::ACTION_PARAMETERS),
            );
        }
        let parameters =
            all(parameters.iter().enumerate().map(|(index, Parameter { name, ty, is_array, default, .. })| {
                self.note_symbol(name.span, "parameter", None, Some(declaration.span));
                if let Some(first) = parameters[..index].iter().find(|other| other.name.text == name.text) {
                    return Err(self.duplicate(
                        name.span,
                        first.name.span,
                        &format!("a parameter named `{}`", name.text),
                    ));
                }
                if *is_array || default.is_some() {
                    return self.fail(
                        Code::Arguments,
                        name.span,
                        "an action's parameter is one value, without a default",
                    );
                }
                Ok((name.text.to_owned(), self.ty(*ty)?))
            }))?;
        self.actions.declarations.push(declaration);
        self.policy.actions.push(Action {
            name: declaration.name.text.into(),
            span: declaration.name.span,
            id: number.unwrap_or(0) as u32,
            parameters,
        });
        Ok(Thing::Action(self.policy.actions.len() - 1, None))
    }

    /// `name(args)`, or a template's parameter that stands for such a call.
    pub(super) fn action_call(&mut self, call: &'s Expr<'s>) -> Checked<(usize, Vec<Value>)> {
        let (thing, args, name) = match &call.kind {
            ExprKind::Call(name, args) => (self.lookup(*name, Space::Action, None)?, Some(args.as_slice()), name.span),
            _ => (self.resolve(call, Space::Action, None)?, None, call.span),
        };
        let action = match (thing, args) {
            (Thing::Action(action, Some(bound)), None | Some([])) => return Ok((action, bound)),
            (Thing::Action(action, None), _) => action,
            (other, _) => return self.wrong_thing(&other, name, "an action that takes these arguments"),
        };
        let (parameters, args) = (self.policy.actions[action].parameters.clone(), args.unwrap_or_default());
        let fits = |((name, _), arg): (&(String, Type), &crate::syntax::ast::Argument)| {
            arg.name.is_none_or(|own| own.text == name) && !arg.samples && !arg.at_most && arg.last.is_none()
        };
        if parameters.len() != args.len() || !parameters.iter().zip(args).all(fits) {
            let names: Vec<_> = parameters.iter().map(|(name, _)| name.as_str()).collect();
            let message = format!("this does not match `{}({})`", self.policy.actions[action].name, names.join(", "));
            return Err(self.report(
                Diagnostic::new(Code::Arguments, name, message)
                    .label(self.actions.declarations[action].name.span, "declared here"),
            ));
        }
        let args = all(parameters.into_iter().zip(args).map(|((_, ty), arg)| {
            let val = self.expr_like(&arg.value, Some(&ty))?;
            let parameter = Val::declared(ty, Form::Node(0), name);
            let value = self.constant_for(&parameter, val, "an argument")?;
            self.rounded(&value, parameter.is_int(), arg.value.span)
        }))?;
        Ok((action, args))
    }

    /// The number of a call among those that responses make.
    pub(super) fn command(&mut self, action: usize, args: &[Value]) -> u32 {
        let Actions { commands, numbers, .. } = &mut self.actions;
        *numbers.entry((action, args.to_vec())).or_insert_with(|| {
            commands.push((action, args.to_vec()));
            commands.len() as u32 - 1
        })
    }

    /// Gives each command its safeguards, and keeps those that have any.
    pub(super) fn finish_actions(&mut self) {
        let unused = (0..self.policy.actions.len()).filter(|&action| self.policy.actions[action].parameters.is_empty());
        unused.collect::<Vec<_>>().into_iter().for_each(|action| _ = self.command(action, &[]));
        let calls = self.actions.commands.clone();
        let mut by_action = vec![Vec::new(); self.policy.actions.len()];
        (0..).zip(&calls).for_each(|(number, (action, _))| by_action[*action].push(number));

        let (mut commands, mut pairs) = (Vec::new(), Vec::new());
        for (number, (action, args)) in (0..).zip(&calls) {
            let mut command = Command {
                safeguards: Safeguards::default(),
                requires: String::new(),
                irreversible: false,
                priority: 0,
                conflicts: Vec::new(),
            };
            for (other, args, span) in self.safeguards(*action, args, &mut command).unwrap_or_default() {
                match args {
                    Some(args) => pairs.extend(self.actions.numbers.get(&(other, args)).map(|&other| (number, other))),
                    None => pairs.extend(by_action[other].iter().map(|&other| (number, other))),
                }
                if pairs.len() > limits::CONFLICTS {
                    _ = self.fail::<()>(
                        Code::TooLarge,
                        span,
                        format!("more than {} pairs of calls conflict", limits::CONFLICTS),
                    );
                    return;
                }
            }
            commands.push(command);
        }
        for (a, b) in pairs.into_iter().filter(|(a, b)| a != b).flat_map(|(a, b)| [(a, b), (b, a)]) {
            commands[a as usize].conflicts.push(b);
        }

        let mut kept = 0..;
        let has_any = |command: &Command| command.safeguards != Safeguards::default() || !command.conflicts.is_empty();
        let numbers: Vec<Option<u32>> =
            commands.iter().map(|command| has_any(command).then(|| kept.next()).flatten()).collect();
        commands.retain(has_any);
        for command in &mut commands {
            command.conflicts = command.conflicts.iter().filter_map(|&other| numbers[other as usize]).collect();
            command.conflicts.sort_unstable();
            command.conflicts.dedup();
        }
        for call in self.policy.monitors.iter_mut().flat_map(|monitor| &mut monitor.calls) {
            call.command = call.command.and_then(|number| numbers[number as usize]);
        }
        self.policy.commands = commands;
    }

    /// Reads an action's safeguards with its parameters standing for these arguments. Gives what it conflicts with.
    fn safeguards(&mut self, action: usize, args: &[Value], command: &mut Command) -> Checked<Vec<Rival>> {
        let declaration = self.actions.declarations[action];
        let DeclarationKind::Action { parameters, safeguards, .. } = &declaration.kind else {
            return Err(super::Failed);
        };
        if safeguards.is_empty() {
            return Ok(Vec::new());
        }
        let scope = self.new_scope(GLOBAL, declaration.span, None)?;
        for ((parameter, (_, ty)), arg) in
            parameters.iter().zip(self.policy.actions[action].parameters.clone()).zip(args)
        {
            let exact = match ty {
                Type::Int => arg.as_int().map(|whole| Ratio::from_integer(whole.into())),
                _ => Ratio::from_float(arg.as_real()),
            };
            let val = Val::declared(ty, Form::Exact(exact.unwrap_or_default()), parameter.name.span);
            let label = if val.is_int() { arg.as_int().unwrap_or(0).to_string() } else { String::new() };
            let entity = self.entity(label, parameter.name.span, State::Done(Ok(Thing::Value(val))));
            self.bind(scope, Space::Value, parameter.name, entity)?;
        }

        let mut rivals = Vec::new();
        for (span, safeguard) in safeguards {
            _ = self.within(scope, |checker| checker.safeguard(safeguard, *span, command, &mut rivals));
        }
        Ok(rivals)
    }

    fn safeguard(
        &mut self,
        safeguard: &'s Safeguard<'s>,
        span: Span,
        command: &mut Command,
        rivals: &mut Vec<Rival>,
    ) -> Checked<()> {
        command.irreversible |= matches!(safeguard, Safeguard::Irreversible);
        let own = &mut command.safeguards;
        match safeguard {
            Safeguard::Requires(condition) => {
                let node = self.condition(condition).and_then(|val| self.node(&val))?;
                let reach = self.reach([node], span)?;
                self.must_say_staleness(&reach.channels, span, "an action requires it")?;
                self.may_read_monitors(&reach, usize::MAX, false)?;
                own.requires =
                    Some(own.requires.map_or(node, |first| self.graph.op(adp_embedded::Op::And, &[first, node], span)));
                command.requires += &format!(
                    "{}{}",
                    if command.requires.is_empty() { "" } else { ", and " },
                    self.text_of(condition.span)
                );
            }
            Safeguard::Cooldown(duration) => own.cooldown = self.duration(duration, false)?,
            Safeguard::Budget { count, period } => {
                (own.budget, own.period) = (
                    self.whole(count, "a budget", 1..=limits::MONITOR_ITEMS as i64)? as u16,
                    self.duration(period, false)?,
                );
            }
            Safeguard::Irreversible if own.budget == 0 => (own.budget, own.period) = (1, NEVER),
            Safeguard::Irreversible => {}
            Safeguard::Priority(number) => {
                command.priority = self.whole(number, "a priority", i32::MIN.into()..=i32::MAX.into())?
            }
            Safeguard::Conflicts(others) => {
                for other in others {
                    match self.resolve(other, Space::Action, None)? {
                        Thing::Action(action, args) => rivals.push((action, args, other.span)),
                        thing => return self.wrong_thing(&thing, other.span, "an action"),
                    }
                }
            }
        }
        Ok(())
    }
}

/// An action that another conflicts with, for some arguments or for all, and where that is said.
type Rival = (usize, Option<Vec<Value>>, Span);
