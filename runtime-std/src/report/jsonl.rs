//! One JSON object a line.

use adp_embedded::Raw;
use adp_program::Program;
use serde_json::Value as Json;

use super::explain::written;
use super::json::{Scalar, quoted};
use super::keys::{Key, Record, describe};
use super::scene::present;
use super::{Format, Triage};
use crate::telemetry::Clock;
use crate::{Engine, Event, Runner, Sample, Time};

/// Each channel's value as the policy reads it, in an engine that is given one frame at a time.
pub fn values(engine: &Engine) -> serde_json::Map<String, Json> {
    let all = present(engine);
    all.map(|it| (written(|out| it.push_name(out)), Scalar::of(engine.program(), it.ty, it.value).into())).collect()
}

/// A frame as a line of telemetry that reads back exactly.
pub fn frame_line(program: &Program, clock: Clock, time: Time, samples: &[(u32, Sample)]) -> String {
    let cells = samples.iter().map(|&(index, sample)| {
        let channel = &program.channels[index as usize];
        let value = match sample {
            Sample::Int(bits) if channel.raw == Some(Raw::Unsigned(64)) => (bits as u64).into(),
            _ if !sample.value().is_known() => "NaN".into(),
            _ => Scalar::of(program, &channel.ty, sample.value()).into(),
        };
        (channel.column().to_owned(), value)
    });
    let (mut line, cells) = (String::new(), Json::Object(cells.collect()).to_string());
    open_object(&mut line, clock, time);
    line + if samples.is_empty() { "" } else { "," } + &cells[1..] + "\n"
}

/// Starts an object with its time.
pub(super) fn open_object(out: &mut String, clock: Clock, time: Time) {
    let quote = (clock == Clock::Dates).then_some('"');
    out.push_str("{\"time\":");
    out.extend(quote);
    _ = clock.write(out, time);
    out.extend(quote);
}

/// JSON Lines. `docs/command-line.md` lists the keys.
#[derive(Debug)]
pub struct Jsonl<'p> {
    program: &'p Program,
}

impl<'p> Jsonl<'p> {
    /// For the events of this program.
    pub fn new(program: &'p Program) -> Self {
        Self { program }
    }
}

impl Format for Jsonl<'_> {
    fn write(&mut self, out: &mut String, clock: Clock, event: &Event) {
        open_object(out, clock, event.time);
        describe(self.program, event, &Triage::of(self.program, event), &mut Object(out));
        out.push_str("}\n");
    }
}

/// An object that is open, and has a key already.
struct Object<'a>(&'a mut String);

impl Object<'_> {
    #[inline(always)]
    fn key(&mut self, name: &str) -> &mut String {
        self.0.push_str(",\"");
        self.0.push_str(name);
        self.0.push_str("\":");
        self.0
    }
}

impl Record for Object<'_> {
    #[inline(always)]
    fn text(&mut self, key: Key, write: impl FnOnce(&mut String)) {
        self.json(key, |out| quoted(out, write));
    }

    #[inline(always)]
    fn json(&mut self, key: Key, write: impl FnOnce(&mut String)) {
        write(self.key(Key::NAMES[key as usize]));
    }

    fn id(&mut self, id: u32) {
        Scalar::Int(id.into()).push(self.key("id"));
    }

    fn shadow(&mut self, is_shadow: bool) {
        if is_shadow {
            self.key("shadow").push_str("true");
        }
    }

    fn line(&mut self, line: u32) {
        Scalar::Int(line.into()).push(self.key("line"));
    }
}
