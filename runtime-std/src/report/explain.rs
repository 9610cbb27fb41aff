//! Why an event happened, in words. They are appended to a buffer, since a replay can have millions of events.

use std::fmt::Write;

use adp_embedded::model::Blame;
use adp_embedded::monitor::{Change, Reason};
use adp_embedded::op::Class;
use adp_embedded::{NodeId, Value};
use adp_program::{Call, Clause, Command, Program, Shown, Term, Type};

use super::scene::Scene;
use crate::telemetry::Seconds;
use crate::{Cause, Event};

/// Significant digits shown, unless that would hide a difference.
const DIGITS: Option<usize> = Some(6);
/// The most clauses or channels named for one event.
const MAX_NAMED: usize = 6;

/// Appends each piece. Unlike `extend`, it copies a literal without a call.
macro_rules! push {
    ($out:expr, $($piece:expr),+) => {{ $($out.push_str($piece);)+ }};
}

/// One line on an event: the value against the bound that it broke, what is missing, or the action with its arguments.
pub fn explain(program: &Program, event: &Event) -> String {
    written(|out| push_explanation(out, program, event))
}

/// A value in few digits, or in all if those would make it look like something in `beside`.
pub fn show_beside(program: &Program, ty: &Type, value: Value, beside: &str) -> String {
    written(|out| push_beside(out, ty.show(value, &program.enums), beside))
}

/// The two sides of a comparison, each in enough digits to tell it from the other.
pub fn show_sides(program: &Program, sides: [(&Term, Value); 2]) -> [String; 2] {
    let mut left = String::new();
    let end = push_sides(&mut left, sides.map(|(term, value)| term.ty.show(value, &program.enums)), |_| ());
    let right = left.split_off(end);
    [left, right]
}

pub(super) fn written(write: impl FnOnce(&mut String)) -> String {
    let mut out = String::new();
    write(&mut out);
    out
}

pub(super) fn push_explanation(out: &mut String, program: &Program, event: &Event) {
    let Some(monitor) = program.monitors.get(event.monitor) else { return };
    let mut scene = Scene::new(program, monitor, event);
    match event.change {
        Change::Sighted | Change::Uninhibited | Change::Enabled | Change::Disabled => {}
        Change::Reset => push!(out, "by command"),
        Change::Inhibited => push!(out, "by ", &monitor.story.inhibit),
        Change::Blind => scene.missing(out),
        Change::Alarm { line, from, to, .. } => {
            scene.alarm(out, line.map(usize::from), to < from);
            if to > from && !program.networks.is_empty() {
                scene.blame(out);
            }
        }
        Change::Action { response } | Change::Withheld { response, .. } => {
            let Some(call) = monitor.calls.get(usize::from(response)) else { return };
            program.push_call(out, call);
            if let Change::Withheld { reason, .. } = event.change {
                push!(out, ": ");
                push_withheld(out, program, call, reason);
            }
        }
    }
}

fn push_withheld(out: &mut String, program: &Program, call: &Call, reason: Reason) {
    match (reason, call.command.map(|index| &program.commands[index as usize])) {
        (Reason::Guard, Some(command)) => push!(out, "waits until ", &command.requires),
        (Reason::Cooldown, Some(command)) => {
            _ = write!(out, "waits for its cooldown of {} s", Seconds(command.safeguards.cooldown));
        }
        (Reason::Budget, Some(Command { safeguards, .. })) => {
            _ = write!(out, "its budget of {} in {} s is used up", safeguards.budget, Seconds(safeguards.period));
        }
        (Reason::Irreversible, _) => push!(out, "it is irreversible, and has been taken"),
        (Reason::Conflict, _) => push!(out, "an action that it conflicts with goes first"),
        (Reason::Shadow, _) => push!(out, "the monitor runs in shadow"),
        (reason, _) => push!(out, "waits while the monitor is ", reason.name()),
    }
}

impl Scene<'_> {
    /// The channels without a value, and the functions that have none although their operands do.
    fn missing(&mut self, out: &mut String) {
        let channels = self.program.channels.len();
        let causes = self.monitor.causes.iter().zip(self.event.causes).zip(&self.monitor.story.causes);
        let unknown = causes
            .filter(|((id, cause), text)| !cause.value.is_known() && (!text.is_empty() || (**id as usize) < channels));
        if !list(out, unknown, Repeats::Kept, |out, ((&id, cause), text)| self.unknown(out, id, cause, text)) {
            push!(out, "a result is NaN or overflows");
        }
    }

    /// Why one cause is unknown, unless an operand is to blame.
    fn unknown(&mut self, out: &mut String, id: NodeId, cause: &Cause, text: &str) -> Option<()> {
        let node = &self.program.nodes[id as usize];
        if let Some(channel) = self.program.channels.get(id as usize) {
            push!(out, &channel.name, if cause.stale { " is stale" } else { " has no valid sample" });
        } else if let Some(network) = self.program.network(node) {
            let is_active = self.value(node.args[2]).and_then(Value::as_truth) == Some(true);
            let samples = adp_embedded::model::Network::new(&network.words)?.window;
            self.value(node.args[0])?.as_truth().filter(|&holds| holds)?;
            match is_active {
                true => _ = write!(out, "{text} needs a full window of {samples} samples"),
                false => push!(out, text, " waits for its `while` to hold"),
            }
        } else if let Some(&operand) = node.operands().get(usize::from(node.op.is_gate())) {
            self.value(operand).filter(|value| value.is_known())?;
            let what = match node.op.is_gate() {
                true if cause.stale => " has been invalid for so long that it is stale",
                true => " is out of range or not valid",
                false => " cannot tell yet",
            };
            push!(out, text, what);
        } else {
            push!(out, text, " is unknown");
        }
        Some(())
    }

    fn alarm(&mut self, out: &mut String, line: Option<usize>, falling: bool) {
        let story = &self.monitor.story;
        let line = line.and_then(|index| story.lines.get(index).zip(self.monitor.lines.get(index)));
        let Some(subject) = story.subject.as_ref().filter(|_| line.is_none_or(|(words, _)| words.clauses.is_empty()))
        else {
            // What makes the line hold; or, back at nominal, what keeps every line from holding.
            let lines = line.map_or(&story.lines[..], |(words, _)| std::slice::from_ref(words));
            list(out, lines.iter().flat_map(|words| &words.clauses), Repeats::Dropped, |out, clause| {
                self.clause(out, clause, clause.supports_when == line.is_some())
            });
            return;
        };
        let bound = line.map_or("", |(words, _)| &words.bound);
        let Some(value) = self.value(subject.node) else { return push!(out, &subject.text, " ", bound) };
        push!(out, &subject.text, " = ");
        push_beside(out, subject.ty.show(value, &self.program.enums), bound);
        let Some((_, logic)) = line else { return };
        if falling {
            push!(out, ", still");
        }
        push!(out, " ", bound);
        match usize::from(logic.block).checked_sub(1).map(|block| story.guards.get(block)) {
            None => {}
            Some(Some(guard)) => push!(out, " when ", guard),
            Some(None) => push!(out, " otherwise"),
        }
    }

    /// For each model of several inputs, those that its score is mostly owed to.
    fn blame(&mut self, out: &mut String) {
        let program = self.program;
        for (&id, name) in self.monitor.causes.iter().zip(&self.monitor.story.causes) {
            let Some((network, blame)) =
                program.network(&program.nodes[id as usize]).and_then(|it| Some((it, self.value(id + 1)?)))
            else {
                continue;
            };
            let start = out.len();
            push!(out, "; ", name, " is mostly from ");
            if !list(out, Blame::from_value(blame).shares(), Repeats::Kept, |out, (input, share)| {
                write!(out, "{} ({share} %)", network.inputs.get(input)?).ok()
            }) {
                out.truncate(start);
            }
        }
    }

    /// A clause with its values, if it is `wanted`.
    fn clause(&mut self, out: &mut String, clause: &Clause, wanted: bool) -> Option<()> {
        self.value(clause.truth)?.as_truth().filter(|&holds| holds == wanted)?;
        let Some((operators, right)) = &clause.right else {
            push!(out, if wanted { "" } else { "not " }, &clause.left.text);
            return Some(());
        };
        let (operator, left, enums) = (&operators[usize::from(wanted)], &clause.left, &self.program.enums);
        let sides = [left.ty.show(self.value(left.node)?, enums), right.ty.show(self.value(right.node)?, enums)];
        let is_constant = self.program.nodes[right.node as usize].op.info().class == Class::Constant;
        push!(out, &left.text, " = ");
        let end = push_sides(out, sides, |out| {
            push!(out, " ", operator, " ");
            if !is_constant {
                push!(out, &right.text, " = ");
            }
        });
        if is_constant && operator == "==" {
            out.truncate(end);
        }
        Some(())
    }
}

/// Whether some word of `beside` starts with this text.
#[inline]
fn looks_like(text: &str, beside: &str) -> bool {
    let (text, beside) = (text.as_bytes(), beside.as_bytes());
    let mut places = beside.windows(text.len().max(1)).enumerate();
    places.any(|(at, there)| there.first() == text.first() && (at == 0 || beside[at - 1] == b' ') && there == text)
}

fn push_beside(out: &mut String, shown: Shown, beside: &str) {
    let start = out.len();
    _ = shown.write(out, DIGITS);
    if looks_like(&out[start..], beside) {
        out.truncate(start);
        _ = shown.write(out, None);
    }
}

/// Appends both sides with something between them, and gives where the left one ends.
fn push_sides(out: &mut String, [left, right]: [Shown; 2], between: impl Fn(&mut String)) -> usize {
    let start = out.len();
    let write = |out: &mut String, digits: [Option<usize>; 2]| {
        _ = left.write(out, digits[0]);
        let end = out.len();
        between(out);
        let next = out.len();
        _ = right.write(out, digits[1]);
        (end, next)
    };
    let (end, next) = write(out, [DIGITS; 2]);
    let are_alike = [looks_like(&out[start..end], &out[next..]), looks_like(&out[next..], &out[start..end])];
    if are_alike == [false; 2] {
        return end;
    }
    out.truncate(start);
    write(out, are_alike.map(|is_alike| DIGITS.filter(|_| !is_alike))).0
}

#[derive(PartialEq)]
enum Repeats {
    Kept,
    Dropped,
}

/// Appends the first few items that `write` has words for, with commas, and gives whether there were any.
fn list<T>(
    out: &mut String,
    items: impl Iterator<Item = T>,
    repeats: Repeats,
    mut write: impl FnMut(&mut String, T) -> Option<()>,
) -> bool {
    let (mut spans, mut count) = ([(0, 0); MAX_NAMED], 0);
    for item in items {
        let before = out.len();
        if count > 0 {
            push!(out, ", ");
        }
        let start = out.len();
        if write(out, item).is_none()
            || repeats == Repeats::Dropped && spans[..count].iter().any(|&(from, to)| out[from..to] == out[start..])
        {
            out.truncate(before);
        } else if let Some(span) = spans.get_mut(count) {
            (*span, count) = ((start, out.len()), count + 1);
        } else {
            out.replace_range(start.., "...");
            break;
        }
    }
    count > 0
}
