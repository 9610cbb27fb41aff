//! One JSON object a line.

use std::fmt::Write;

use adp_embedded::monitor::{Change, Severity};
use adp_embedded::{Raw, Value};
use adp_program::{Program, Type};
use serde_json::Value as Json;

use super::explain::{present, readings};
use super::{Format, Triage, explain};
use crate::telemetry::Clock;
use crate::{Engine, Event, Runner, Sample, Time};

/// JSON has no infinities, so they are strings.
pub(super) fn json(program: &Program, ty: &Type, value: Value) -> Json {
    match (ty, value.as_real()) {
        _ if !value.is_known() => Json::Null,
        (Type::Bool, _) => value.as_truth().into(),
        (Type::Int, _) => value.as_int().into(),
        (Type::Enum(index), number) if let Some(name) = program.enums[*index as usize].variant(number) => name.into(),
        (_, real) if real.is_finite() => real.into(),
        (_, real) => real.to_string().into(),
    }
}

/// Each channel's value as the policy reads it, in an engine that is given one frame at a time.
pub fn values(engine: &Engine) -> serde_json::Map<String, Json> {
    present(engine).map(|(name, ty, value)| (name.into(), json(engine.program(), ty, value))).collect()
}

/// A frame as a line of telemetry that reads back exactly.
pub fn frame_line(program: &Program, clock: Clock, time: Time, samples: &[(u32, Sample)]) -> String {
    let cells = samples.iter().map(|&(index, sample)| {
        let channel = &program.channels[index as usize];
        let value = match sample {
            Sample::Int(bits) if channel.raw == Some(Raw::Unsigned(64)) => (bits as u64).into(),
            _ if !sample.value().is_known() => "NaN".into(),
            _ => json(program, &channel.ty, sample.value()),
        };
        (channel.column().to_owned(), value)
    });
    let (cells, quote) = (Json::Object(cells.collect()).to_string(), if clock == Clock::Dates { "\"" } else { "" });
    format!(
        "{{\"time\":{quote}{}{quote}{}{}\n",
        clock.show(time),
        if samples.is_empty() { "" } else { "," },
        &cells[1..]
    )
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

    fn object(&self, out: &mut String, clock: Clock, event: &Event) -> std::fmt::Result {
        let (monitor, quote) = (&self.program.monitors[event.monitor], if clock == Clock::Dates { "\"" } else { "" });
        write!(
            out,
            "{{\"time\":{quote}{}{quote},\"monitor\":{},\"kind\":",
            clock.show(event.time),
            Json::from(monitor.name.as_str())
        )?;
        write!(out, "\"{}\"", event.change.kind())?;
        if let Change::Alarm { from, to, .. } = event.change {
            write!(out, ",\"from\":\"{}\",\"to\":\"{}\"", Severity::state_name(from), Severity::state_name(to))?;
            if !monitor.story.doc.is_empty() {
                write!(out, ",\"doc\":{}", Json::from(monitor.story.doc.as_str()))?;
            }
        }
        if let Some(call) = event.change.response().and_then(|response| monitor.calls.get(usize::from(response))) {
            let action = &self.program.actions[call.action as usize];
            let args: Json =
                action.parameters.iter().zip(&call.args).map(|(ty, arg)| json(self.program, ty, *arg)).collect();
            write!(out, ",\"action\":{},\"args\":{args},\"id\":{}", Json::from(action.name.as_str()), action.id)?;
        }
        if let Change::Withheld { reason, .. } = event.change {
            write!(out, ",\"reason\":\"{}\"", reason.name())?;
        }
        if super::has_why(event) {
            write!(out, ",\"why\":{}", Json::from(explain(self.program, event)))?;
        }
        if matches!(event.change, Change::Blind | Change::Alarm { .. }) {
            out.push_str(",\"values\":{");
            for (index, (name, ty, value)) in readings(self.program, event).enumerate() {
                write!(
                    out,
                    "{}{}:{}",
                    if index > 0 { "," } else { "" },
                    Json::from(name),
                    json(self.program, ty, value)
                )?;
            }
            out.push('}');
        }
        Triage::of(self.program, event).json().try_for_each(|(key, value)| write!(out, ",\"{key}\":{value}"))?;
        if monitor.controls.shadow {
            out.push_str(",\"shadow\":true");
        }
        if !monitor.story.source_file.is_empty() {
            write!(out, ",\"file\":{}", Json::from(monitor.story.source_file.as_str()))?;
        }
        writeln!(out, ",\"line\":{}}}", super::source_line(monitor, event))
    }
}

impl Format for Jsonl<'_> {
    fn write(&mut self, out: &mut String, clock: Clock, event: &Event) {
        self.object(out, clock, event).expect("writing to a string cannot fail");
    }
}
