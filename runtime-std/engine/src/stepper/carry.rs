//! An engine's state under a new version of its policy.

use std::collections::HashMap;

use adp_embedded::{Value, arbiter, monitor};
use adp_program::canon::{Canon, type_text};
use adp_program::{Call, Channel, Program, Type};

use super::rings;
use super::saved::{State, StateError};
use crate::Sample;

/// What one program inherits from another.
///
/// Channels and monitors are matched by name, functions of the past by meaning, and safeguards by action and arguments.
#[derive(Debug)]
pub struct Carry<'p> {
    old: &'p Program,
    new: &'p Program,
    /// Each of these has, for a part of the new program, its index in the old.
    channels: Vec<Option<usize>>,
    nodes: Vec<Option<usize>>,
    commands: Vec<Option<usize>>,
    /// Also whether its conditions mean the same.
    monitors: Vec<Option<(usize, bool)>>,
}

fn matched<K: std::hash::Hash + Eq>(old: impl Iterator<Item = K>, new: impl Iterator<Item = K>) -> Vec<Option<usize>> {
    let mut known = HashMap::new();
    old.zip(0..).for_each(|(key, index)| _ = known.entry(key).or_insert(index));
    new.map(|key| known.get(&key).copied()).collect()
}

fn commands(program: &Program) -> impl Iterator<Item = String> {
    let mut texts = vec![String::new(); program.commands.len()];
    for call in program.monitors.iter().flat_map(|monitor| &monitor.calls) {
        call.command.into_iter().for_each(|index| texts[index as usize] = program.call_text(call));
    }
    texts.into_iter()
}

/// By name and type; or else by name in the telemetry, and with any enum.
fn channels(old: &Program, new: &Program) -> Vec<Option<usize>> {
    let by = |key: fn(&Program, &Channel) -> String| {
        matched(old.channels.iter().map(|it| key(old, it)), new.channels.iter().map(|it| key(new, it)))
    };
    let exact = by(|program, it| format!("{:?}", (&it.name, it.column(), it.raw, type_text(program, &it.ty))));
    let loose =
        by(|_, it| format!("{:?}", (it.column(), it.raw, Some(&it.ty).filter(|ty| !matches!(ty, Type::Enum(_))))));
    exact.into_iter().zip(loose).map(|(exact, loose)| exact.or(loose)).collect()
}

impl<'p> Carry<'p> {
    /// Matches the parts of two programs.
    pub fn new(old: &'p Program, new: &'p Program) -> Self {
        let mut canon = Canon::default();
        let (old_keys, new_keys) = (canon.keys(old), canon.keys(new));
        // State has the layout of its operator, whatever that means.
        let nodes =
            |program: &'p Program, keys: Vec<_>| program.nodes.iter().zip(keys).map(|(it, key)| (key, it.op, it.count));
        let names = |program: &'p Program| program.monitors.iter().map(|it| &it.name);
        let monitors = matched(names(old), names(new)).into_iter().zip(&new_keys.alarms);
        Self {
            channels: channels(old, new),
            monitors: monitors.map(|(from, key)| from.map(|from| (from, old_keys.alarms[from] == *key))).collect(),
            nodes: matched(nodes(old, old_keys.nodes), nodes(new, new_keys.nodes)),
            commands: matched(commands(old), commands(new)),
            old,
            new,
        }
    }

    /// For each new monitor that has an old one's name: that one's index, and whether their conditions mean the same.
    pub fn monitors(&self) -> &[Option<(usize, bool)>] {
        &self.monitors
    }

    /// For each new channel, the old one whose samples it takes.
    pub fn channels(&self) -> &[Option<usize>] {
        &self.channels
    }

    /// That one's sample as a new channel's. A variant keeps its name, and not its number.
    pub fn sample(&self, channel: usize, sample: Sample) -> Sample {
        let from = self.channels[channel].map(|from| &self.old.channels[from].ty);
        let (Some(&Type::Enum(old)), &Type::Enum(new), Sample::Real(number)) =
            (from, &self.new.channels[channel].ty, sample)
        else {
            return sample;
        };
        let name = self.old.enums[old as usize].variant(number);
        let variant = self.new.enums[new as usize].variants.iter().find(|(own, _)| Some(own.as_str()) == name);
        variant.map_or(Sample::INVALID, |(_, number)| Sample::Real(*number as f64))
    }

    /// A state of the old program as one of the new. Channels and functions that it lacks come from `warm`, a state of
    /// the new program at the same time, or else start empty.
    pub fn state(&self, saved: &State, warm: Option<State>) -> Result<State, StateError> {
        let Self { old, new, .. } = *self;
        if saved.program != old.hash() || warm.as_ref().is_some_and(|warm| warm.program != new.hash()) {
            return Err(StateError::OtherProgram);
        }
        let (now, stateful) = (saved.now.unwrap_or(0), |program: &'p Program| {
            program.nodes.iter().enumerate().filter(|(_, node)| node.op.class().has_state())
        });
        let (channels, stale, pasts) = warm.map(|it| (it.channels, it.stale, it.pasts)).unwrap_or_else(|| {
            let pasts = stateful(new).map(|(_, node)| rings::start(node)).collect();
            (vec![(Value::UNKNOWN, now); new.channels.len()], vec![false; new.nodes.len()], pasts)
        });
        let (monitors, commands) = (new.monitor_places(), new.command_places());
        let mut state = State {
            program: new.hash(),
            monitors: vec![0; monitors[new.monitors.len()]],
            commands: vec![0; commands[new.commands.len()]],
            traced: vec![Value::UNKNOWN; new.traces.len()],
            channels,
            stale,
            pasts,
            ..*saved
        };
        let mut copy = || {
            for (id, from) in found(&self.channels) {
                let (value, last_valid) = *saved.channels.get(from)?;
                let is_enum = matches!(new.channels[id].ty, Type::Enum(_));
                let value = if is_enum { self.sample(id, Sample::Real(value.as_real())).value() } else { value };
                *state.channels.get_mut(id)? = (value, last_valid);
                *state.stale.get_mut(id)? = *saved.stale.get(from)? && new.nodes[id].imm != 0;
            }
            let old_pasts: HashMap<_, _> = stateful(old).map(|(id, _)| id).zip(&saved.pasts).collect();
            for ((id, _), past) in stateful(new).zip(&mut state.pasts) {
                let Some(from) = self.nodes[id] else { continue };
                (*past, *state.stale.get_mut(id)?) = (old_pasts.get(&from)?.to_vec(), *saved.stale.get(from)?);
            }
            let places = old.command_places();
            for (index, from) in found(&self.commands) {
                let own = &mut state.commands[commands[index]..commands[index + 1]];
                arbiter::carry(saved.commands.get(places[from]..places[from + 1])?, own);
            }
            let places = old.monitor_places();
            for (index, (from, alike)) in found(&self.monitors) {
                let (was, own) = (&old.monitors[from], &new.monitors[index]);
                let before = |response: usize| {
                    let call = &own.calls[response];
                    let is_same = |it: &Call| it.response == call.response && old.call_text(it) == new.call_text(call);
                    was.calls.iter().position(is_same)
                };
                let mut words = saved.monitors.get(places[from]..places[from + 1])?.to_vec();
                monitor::carry((was, &mut words), (own, &mut state.monitors[monitors[index]..]), alike, before, now)?;
            }
            Some(())
        };
        copy().map(|()| state).ok_or(StateError::Damaged)
    }
}

fn found<T: Copy>(matches: &[Option<T>]) -> impl Iterator<Item = (usize, T)> {
    matches.iter().enumerate().filter_map(|(index, from)| Some((index, (*from)?)))
}
