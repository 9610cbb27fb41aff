//! Why an event happened, worked out from the values that it carries.

use std::borrow::Cow;

use adp_embedded::model::Blame;
use adp_embedded::monitor::{Change, Reason};
use adp_embedded::op::Class;
use adp_embedded::{NodeId, Value};
use adp_program::{Call, Clause, Command, Monitor, Program, Term, Type};

use crate::telemetry::Seconds;
use crate::{Engine, Event, Runner};

/// Significant digits shown, unless that would hide a difference.
const DIGITS: usize = 6;
/// The most operators evaluated, and the most clauses or channels named, for one event.
const MAX_OPERATORS: usize = 512;
const MAX_NAMED: usize = 6;

/// One line on an event: the value against the bound that it broke, what is missing, or the action with its arguments.
pub fn explain(program: &Program, event: &Event) -> String {
    let Some(monitor) = program.monitors.get(event.monitor) else { return String::new() };
    let mut scene = Scene { program, monitor, event, budget: MAX_OPERATORS };
    match event.change {
        Change::Sighted | Change::Uninhibited | Change::Enabled | Change::Disabled => String::new(),
        Change::Reset => "by command".into(),
        Change::Inhibited => format!("by {}", monitor.story.inhibit),
        Change::Blind => scene.missing(),
        Change::Alarm { line, from, to, .. } => {
            scene.alarm(line.map(usize::from), to < from) + &if to > from { scene.blame() } else { String::new() }
        }
        Change::Action { response } => {
            monitor.calls.get(usize::from(response)).map(|call| command(program, call)).unwrap_or_default()
        }
        Change::Withheld { response, reason } => monitor
            .calls
            .get(usize::from(response))
            .map(|call| format!("{}: {}", command(program, call), withheld(program, call, reason)))
            .unwrap_or_default(),
    }
}

/// A node's value in an event's step, if the event carries enough to tell.
pub fn value_in(program: &Program, event: &Event, node: NodeId) -> Option<Value> {
    Scene { program, monitor: program.monitors.get(event.monitor)?, event, budget: MAX_OPERATORS }.value(node)
}

/// A call's action with its arguments, such as `cut_power(3)`.
pub fn command(program: &Program, call: &Call) -> String {
    let action = &program.actions[call.action as usize];
    let args: Vec<_> =
        action.parameters.iter().zip(&call.args).map(|(ty, arg)| ty.show(*arg, &program.enums).to_string()).collect();
    format!("{}({})", action.name, args.join(", "))
}

fn withheld(program: &Program, call: &Call, reason: Reason) -> String {
    match (reason, call.command.map(|index| &program.commands[index as usize])) {
        (Reason::Guard, Some(command)) => format!("waits until {}", command.requires),
        (Reason::Cooldown, Some(command)) => {
            format!("waits for its cooldown of {} s", Seconds(command.safeguards.cooldown))
        }
        (Reason::Budget, Some(Command { safeguards, .. })) => {
            format!("its budget of {} in {} s is used up", safeguards.budget, Seconds(safeguards.period))
        }
        (Reason::Irreversible, _) => "it is irreversible, and has been taken".into(),
        (Reason::Conflict, _) => "an action that it conflicts with goes first".into(),
        (Reason::Shadow, _) => "the monitor runs in shadow".into(),
        (reason, _) => format!("waits while the monitor is {}", reason.name()),
    }
}

/// The channels under an event's monitor, as the policy reads them: each one's name, type and value.
pub(super) fn readings<'a>(
    program: &'a Program,
    event: &'a Event<'a>,
) -> impl Iterator<Item = (Cow<'a, str>, &'a Type, Value)> {
    let monitor = &program.monitors[event.monitor];
    let mut scene = Scene { program, monitor, event, budget: MAX_OPERATORS };
    let channels = monitor.causes.iter().take_while(|&&node| (node as usize) < program.channels.len());
    channels.take(event.causes.len()).map(move |&node| reading(program, node, |id| scene.value(id)))
}

/// A node's value, by at most `budget` pure operators over the values that are `kept`.
fn evaluate(
    program: &Program,
    id: NodeId,
    budget: &mut usize,
    kept: &dyn Fn(NodeId) -> Option<Value>,
) -> Option<Value> {
    let node = &program.nodes[id as usize];
    match node.op.info().class {
        Class::Constant => Some(Value::int(node.imm)),
        Class::Pure => {
            *budget = budget.checked_sub(1)?;
            let mut args = [Value::UNKNOWN; 3];
            for (arg, &operand) in args.iter_mut().zip(node.operands()) {
                *arg = evaluate(program, operand, budget, kept)?;
            }
            Some(node.op.apply(args))
        }
        _ => kept(id),
    }
}

/// A channel as the policy reads it: its name, type and value. `value` gives a node's, and must give the channel's.
pub(super) fn reading(
    program: &Program,
    index: NodeId,
    mut value: impl FnMut(NodeId) -> Option<Value>,
) -> (Cow<'_, str>, &Type, Value) {
    let (channel, own) = (&program.channels[index as usize], value(index).unwrap_or(Value::UNKNOWN));
    match channel.reading.as_ref().and_then(|term| Some((term, value(term.node)?))) {
        Some((term, value)) => (channel.name.as_str().into(), &term.ty, value),
        None if channel.raw.is_some() => (format!("raw({})", channel.name).into(), &channel.ty, own),
        None => (channel.name.as_str().into(), &channel.ty, own),
    }
}

/// Every channel as the policy reads it, in an engine that is given one frame at a time.
pub(super) fn present(engine: &Engine) -> impl Iterator<Item = (Cow<'_, str>, &Type, Value)> {
    let program = engine.program();
    let value = move |id| evaluate(program, id, &mut { MAX_OPERATORS }, &|id| Some(engine.value(id)));
    (0..program.channels.len() as NodeId).map(move |index| reading(program, index, value))
}

struct Scene<'a> {
    program: &'a Program,
    monitor: &'a Monitor,
    event: &'a Event<'a>,
    budget: usize,
}

impl Scene<'_> {
    /// A node's value in the event's step, if the event carries enough to tell.
    fn value(&mut self, id: NodeId) -> Option<Value> {
        let (monitor, causes) = (self.monitor, self.event.causes);
        let cause = |id| Some(causes.get(monitor.causes.binary_search(&id).ok()?)?.value);
        evaluate(self.program, id, &mut self.budget, &cause)
    }

    /// The channels without a value, and the functions that have none although their operands do.
    fn missing(&mut self) -> String {
        let channels = self.program.channels.len();
        let causes = self.monitor.causes.iter().zip(self.event.causes).zip(&self.monitor.story.causes);
        let why = causes
            .filter(|((id, cause), text)| !cause.value.is_known() && (!text.is_empty() || (**id as usize) < channels))
            .filter_map(|((&id, cause), text)| {
                if let Some(channel) = self.program.channels.get(id as usize) {
                    return Some(format!(
                        "{} {}",
                        channel.name,
                        if cause.stale { "is stale" } else { "has no valid sample" }
                    ));
                }
                let node = &self.program.nodes[id as usize];
                if let Some(network) = self.program.network(node) {
                    let is_active = self.value(node.args[2]).and_then(Value::as_truth) == Some(true);
                    let samples = adp_embedded::model::Network::new(&network.words)?.window;
                    let what = if is_active {
                        format!("needs a full window of {samples} samples")
                    } else {
                        "waits for its `while` to hold".into()
                    };
                    return self.value(node.args[0])?.as_truth()?.then(|| format!("{text} {what}"));
                }
                let Some(&operand) = node.operands().get(usize::from(node.op.is_gate())) else {
                    return Some(format!("{text} is unknown"));
                };
                let what = match node.op.is_gate() {
                    true if cause.stale => "has been invalid for so long that it is stale",
                    true => "is out of range or not valid",
                    false => "cannot tell yet",
                };
                self.value(operand)?.is_known().then(|| format!("{text} {what}"))
            });
        Some(list(why)).filter(|text| !text.is_empty()).unwrap_or_else(|| "a result is NaN or overflows".into())
    }

    fn alarm(&mut self, line: Option<usize>, falling: bool) -> String {
        let story = &self.monitor.story;
        let line = line.and_then(|index| story.lines.get(index).zip(self.monitor.lines.get(index)));
        if let Some(subject) = story.subject.as_ref().filter(|_| line.is_none_or(|(words, _)| words.clauses.is_empty()))
        {
            let bound = line.map_or("", |(words, _)| &words.bound);
            let Some(value) = self.value(subject.node) else { return format!("{} {bound}", subject.text) };
            let mut text = format!("{} = {}", subject.text, show_beside(self.program, &subject.ty, value, bound));
            let Some((_, logic)) = line else { return text };
            text = format!("{text}{} {bound}", if falling { ", still" } else { "" });
            return match usize::from(logic.block).checked_sub(1).map(|block| story.guards.get(block)) {
                None => text,
                Some(Some(guard)) => format!("{text} when {guard}"),
                Some(None) => format!("{text} otherwise"),
            };
        }
        // What makes the line hold; or, back at nominal, what keeps every line from holding.
        let lines = line.map_or(&story.lines[..], |(words, _)| std::slice::from_ref(words));
        let mut clauses: Vec<String> = Vec::new();
        for clause in lines.iter().flat_map(|words| &words.clauses) {
            let text = self.clause(clause, clause.supports_when == line.is_some());
            clauses.extend(text.filter(|text| !clauses.contains(text)));
            if clauses.len() > MAX_NAMED {
                break;
            }
        }
        list(clauses.into_iter())
    }

    /// For each model of several inputs, those that its score is mostly owed to.
    fn blame(&mut self) -> String {
        let (program, mut text) = (self.program, String::new());
        for (&id, name) in self.monitor.causes.iter().zip(&self.monitor.story.causes) {
            let Some((network, blame)) =
                program.network(&program.nodes[id as usize]).and_then(|it| Some((it, self.value(id + 1)?)))
            else {
                continue;
            };
            let shares = Blame::from_value(blame)
                .shares()
                .filter_map(|(input, share)| Some(format!("{} ({share} %)", network.inputs.get(input)?)));
            text.extend(
                Some(list(shares))
                    .filter(|shares| !shares.is_empty())
                    .map(|shares| format!("; {name} is mostly from {shares}")),
            );
        }
        text
    }

    /// A clause with its values, if it is `wanted`.
    fn clause(&mut self, clause: &Clause, wanted: bool) -> Option<String> {
        self.value(clause.truth)?.as_truth().filter(|&holds| holds == wanted)?;
        let Some((operators, right)) = &clause.right else {
            return Some(format!("{}{}", if wanted { "" } else { "not " }, clause.left.text));
        };
        let (operator, left) = (&operators[usize::from(wanted)], &clause.left);
        let (a, b) = (self.value(left.node)?, self.value(right.node)?);
        let is_constant = self.program.nodes[right.node as usize].op.info().class == Class::Constant;
        let [a, b] = show_sides(self.program, [(left, a), (right, b)]);
        Some(match is_constant {
            true if operator == "==" => format!("{} = {a}", left.text),
            true => format!("{} = {a} {operator} {b}", left.text),
            false => format!("{} = {a} {operator} {} = {b}", left.text, right.text),
        })
    }
}

/// A value in few digits, or in all if those would make it look like something in `beside`.
pub fn show_beside(program: &Program, ty: &Type, value: Value, beside: &str) -> String {
    let shown = ty.show(value, &program.enums);
    Some(format!("{shown:.DIGITS$}"))
        .filter(|short| !format!(" {beside}").contains(&format!(" {short}")))
        .unwrap_or_else(|| shown.to_string())
}

/// The two sides of a comparison, each in enough digits to tell it from the other.
pub fn show_sides(program: &Program, sides: [(&Term, Value); 2]) -> [String; 2] {
    let [a, b] = sides.map(|(term, value)| format!("{:.DIGITS$}", term.ty.show(value, &program.enums)));
    [(sides[0], b), (sides[1], a)].map(|((term, value), beside)| show_beside(program, &term.ty, value, &beside))
}

fn list(items: impl Iterator<Item = String>) -> String {
    let mut items: Vec<_> = items.take(MAX_NAMED + 1).collect();
    if let Some(extra) = items.get_mut(MAX_NAMED) {
        *extra = "...".into();
    }
    items.join(", ")
}
