//! Which keys an event has and what they hold, for every format that machines read.

use adp_embedded::monitor::{Change, Severity};
use adp_program::Program;

use super::explain::push_explanation;
use super::json::{Scalar, bracketed, quoted};
use super::scene::readings;
use super::{Triage, source_line};
use crate::Event;

/// The keys that hold text or JSON, in their order. `id` comes after `args`, `shadow` before `file`, and `line` last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Key {
    Monitor,
    Kind,
    From,
    To,
    Doc,
    Action,
    Args,
    Reason,
    Why,
    Values,
    Advice,
    Cases,
    File,
}

impl Key {
    pub const NAMES: [&str; 13] = [
        "monitor", "kind", "from", "to", "doc", "action", "args", "reason", "why", "values", "advice", "cases", "file",
    ];
}

/// Takes the keys that one event has after its time, in their order.
pub(super) trait Record {
    /// Any text, which `write` appends.
    fn text(&mut self, key: Key, write: impl FnOnce(&mut String));
    /// JSON, which `write` appends.
    fn json(&mut self, key: Key, write: impl FnOnce(&mut String));
    /// The action's number.
    fn id(&mut self, id: u32);
    /// Whether the monitor runs in shadow.
    fn shadow(&mut self, is_shadow: bool);
    /// The source line.
    fn line(&mut self, line: u32);

    /// Text that is at hand.
    #[inline(always)]
    fn word(&mut self, key: Key, word: &str) {
        self.text(key, |out| out.push_str(word));
    }
}

/// Gives a record the keys of an event. `docs/command-line.md` lists them.
#[inline]
pub(super) fn describe(program: &Program, event: &Event, triage: &Triage, record: &mut impl Record) {
    let monitor = &program.monitors[event.monitor];
    record.word(Key::Monitor, &monitor.name);
    record.word(Key::Kind, event.change.kind());
    if let Change::Alarm { from, to, .. } = event.change {
        record.word(Key::From, Severity::state_name(from));
        record.word(Key::To, Severity::state_name(to));
        if !monitor.story.doc.is_empty() {
            record.word(Key::Doc, &monitor.story.doc);
        }
    }
    if let Some(call) = event.change.response().and_then(|response| monitor.calls.get(usize::from(response))) {
        let action = &program.actions[call.action as usize];
        let args = action.parameters.iter().zip(&call.args).map(|(ty, arg)| Scalar::of(program, ty, *arg));
        record.word(Key::Action, &action.name);
        record.json(Key::Args, |out| bracketed(out, ['[', ']'], args, |out, arg| arg.push(out)));
        record.id(action.id);
    }
    if let Change::Withheld { reason, .. } = event.change {
        record.word(Key::Reason, reason.name());
    }
    // The explanation of any other says no more than its keys do.
    if matches!(event.change, Change::Blind | Change::Alarm { .. } | Change::Withheld { .. } | Change::Inhibited) {
        record.text(Key::Why, |out| push_explanation(out, program, event));
    }
    if matches!(event.change, Change::Blind | Change::Alarm { .. }) {
        record.json(Key::Values, |out| push_values(out, program, event));
    }
    triage.describe(record);
    record.shadow(monitor.controls.shadow);
    if !monitor.story.source_file.is_empty() {
        record.word(Key::File, &monitor.story.source_file);
    }
    record.line(source_line(monitor, event));
}

fn push_values(out: &mut String, program: &Program, event: &Event) {
    bracketed(out, ['{', '}'], readings(program, event), |out, reading| {
        quoted(out, |out| reading.push_name(out));
        out.push(':');
        Scalar::of(program, reading.ty, reading.value).push(out);
    });
}
