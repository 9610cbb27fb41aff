//! Confirms a witness on the ground engine with the whole policy, and writes it as a `test` block.

use std::fmt::Write;
use std::sync::OnceLock;

use adp_embedded::monitor::{Change, Order, Severity};
use adp_embedded::{Time, Value};
use adp_lang::Policy;
use adp_program::{Program, Type};
use adp_runtime::{Artefact, Event, Events, Jit, Runner, Sample};

use super::{Frame, Rig};

/// The most lines of expectations for one kind of event. More are counted.
const MAX_LINES: usize = 4;

/// A duration as a policy writes it.
pub fn duration(time: Time) -> String {
    match adp_runtime::telemetry::Seconds(time) {
        _ if time % 1_000_000_000 != 0 && time.abs() < 1_000_000_000 => {
            format!("{} ms", adp_runtime::telemetry::Seconds(time * 1000))
        }
        seconds => format!("{seconds} s"),
    }
}

/// Writes witnesses for one policy.
pub struct Scribe<'a> {
    program: &'a Program,
    policy: &'a Policy,
    jit: OnceLock<Option<Jit>>,
}

impl<'a> Scribe<'a> {
    /// The program must have been made from the policy, unless that is empty since there is only an artefact.
    pub fn new(program: &'a Program, policy: &'a Policy) -> Self {
        Self { program, policy, jit: OnceLock::new() }
    }

    /// A test that passes on this policy, which is this `part` of the rig's cone. `None` if the engine does otherwise.
    pub fn test(&self, title: &str, rig: &Rig, part: usize, frames: &[Frame]) -> Option<String> {
        let program = self.program;
        let mut channels: Vec<_> = rig.cone.program.channels.iter().map(|own| program.channel(&own.name)).collect();
        for index in 0..channels.len() {
            channels[index] = channels[index].filter(|own| !channels[..index].contains(&Some(*own)));
        }
        let own = |(time, samples): &Frame| {
            (*time, channels.iter().zip(samples).filter_map(|(channel, sample)| channel.zip(*sample)).collect())
        };
        let own: Vec<(Time, Vec<(u32, Value)>)> = frames.iter().map(own).collect();
        let enabled: Vec<_> = rig
            .enabled()
            .map(|index| rig.cone.monitors[index])
            .filter(|(own, _)| *own == part)
            .map(|(_, index)| index)
            .collect();
        let events = self.replay(&enabled, &own)?;

        let (mut memory, monitors) = (rig.start(), &rig.cone.monitors);
        let seen = frames.iter().flat_map(|(time, samples)| rig.frame(&mut memory, *time, samples));
        let seen = seen.flat_map(|step| {
            step.events.into_iter().map(move |(monitor, change)| (step.time, monitors.get(monitor).copied(), change))
        });
        let is_in_cone = |event: &Event| monitors.binary_search(&(part, event.monitor)).is_ok();
        let real =
            events.iter().filter(is_in_cone).map(|event| (event.time, Some((part, event.monitor)), event.change));
        if !real.eq(seen.filter(|(_, monitor, _)| monitor.is_some_and(|(own, _)| own == part))) {
            return None;
        }

        let mut out = format!("test \"{}\" {{\n", title.replace('\\', "\\\\").replace('"', "\\\""));
        enabled.iter().for_each(|&index| _ = writeln!(out, "    at 0 s: enable {}", program.monitors[index].name));
        self.inputs(&mut out, &own, rig.period);
        let mut kinds: Vec<(String, Vec<Time>)> = Vec::new();
        for event in events.iter() {
            let monitor = &program.monitors[event.monitor];
            let what = match event.change {
                Change::Action { response } => program.call_text(&monitor.calls[usize::from(response)]),
                Change::Alarm { to, .. } if is_in_cone(&event) => {
                    format!("{} {}", monitor.name, Severity::state_name(to))
                }
                _ => continue,
            };
            match kinds.iter_mut().find(|(own, _)| *own == what) {
                Some((_, times)) => times.push(event.time),
                None => kinds.push((what, vec![event.time])),
            }
        }
        for (what, times) in kinds {
            match times.len() {
                ..=MAX_LINES => {
                    times.iter().for_each(|&time| _ = writeln!(out, "    expect {what} at {}", duration(time)))
                }
                count => _ = writeln!(out, "    expect {what} {count} times"),
            }
        }
        Some(out + "}\n")
    }

    fn replay(&self, enabled: &[usize], frames: &[(Time, Vec<(u32, Value)>)]) -> Option<Events> {
        let jit = self.jit.get_or_init(|| Artefact::new(self.program.clone(), None).ok()?.jit().ok());
        let (mut engine, mut events) = (jit.as_ref()?.start(), Events::default());
        enabled.iter().try_for_each(|&index| engine.order(0, index as u32, Order::Enable, &mut events)).ok()?;
        for (time, samples) in frames {
            let sample = |&(channel, value): &(u32, Value)| match value.as_int() {
                Some(whole) if self.program.channels[channel as usize].ty == Type::Int => (channel, Sample::Int(whole)),
                _ => (channel, Sample::Real(value.as_real())),
            };
            engine.frame(*time, &samples.iter().map(sample).collect::<Vec<_>>(), &mut events).ok()?;
        }
        Some(events)
    }

    /// Frames that are alike and a period apart are one line.
    fn inputs(&self, out: &mut String, frames: &[(Time, Vec<(u32, Value)>)], period: Time) {
        for run in frames.chunk_by(|a, b| a.1 == b.1 && b.0 - a.0 == period) {
            let ((first, samples), (last, _)) = (&run[0], &run[run.len() - 1]);
            let given: Vec<_> = samples.iter().map(|&(channel, value)| self.sample(channel, value)).collect();
            let is_own_pace =
                samples.iter().all(|(channel, _)| self.program.channels[*channel as usize].every == Some(period));
            let pace = if is_own_pace { String::new() } else { format!(" every {}", duration(period)) };
            let ends = [(*first, frames[0].0), (*last, frames[frames.len() - 1].0)];
            match run.len() {
                _ if given.is_empty() => {
                    let mut own: Vec<_> = ends.into_iter().filter(|(own, end)| own == end).collect();
                    own.dedup();
                    own.into_iter().for_each(|(time, _)| _ = writeln!(out, "    until {}", duration(time)));
                }
                1 => _ = writeln!(out, "    at {}: {}", duration(*first), given.join(", ")),
                _ => {
                    _ = writeln!(
                        out,
                        "    from {} to {}{pace}: {}",
                        duration(*first),
                        duration(*last),
                        given.join(", ")
                    )
                }
            }
        }
    }

    /// `channel = value`, as a test gives it.
    pub fn sample(&self, channel: u32, value: Value) -> String {
        let (own, enums) = (&self.program.channels[channel as usize], &self.program.enums);
        let variant = |index: usize, number: f64| {
            let name = enums[index].variant(number).map(|name| format!("{}.{name}", enums[index].name));
            let is_clear = |name: &str| self.program.channel(name).is_none();
            enums[index]
                .variant(number)
                .filter(|name| is_clear(name))
                .map(str::to_owned)
                .or(name)
                .unwrap_or("invalid".into())
        };
        let declared = self.policy.channels.get(channel as usize).and_then(|it| it.reading.as_ref());
        let declared = declared.map(|reading| adp_compiler::ty(&reading.ty));
        let reading = declared.as_ref().or(own.reading.as_ref().map(|reading| &reading.ty));
        let text = match (value.as_int(), &own.ty, reading) {
            (None, ..) => "invalid".into(),
            (_, Type::Enum(index), _) => variant(*index as usize, value.as_real()),
            (Some(whole), Type::Int, Some(Type::Enum(index))) => variant(*index as usize, whole as f64),
            (Some(whole), Type::Int, Some(Type::Bool)) => (whole != 0).to_string(),
            (Some(whole), Type::Int, Some(Type::Real(_))) => format!("{whole} counts"),
            (_, ty, _) => ty.show(value, enums).to_string(),
        };
        format!("{} = {text}", own.name)
    }
}
