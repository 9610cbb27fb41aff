//! A change of policy between two frames, and a candidate that runs in shadow.

use std::collections::HashMap;
use std::sync::Arc;

use adp_runtime::program::Feed;
use adp_runtime::report::what_happened;
use adp_runtime::telemetry::Row;
use adp_runtime::{Carry, Engine, Event, Events, InputError, Order, Program, Runner, Sample, State, Time};

use super::{Lane, Machine, Stage, Watch, size};
use crate::policy::Policy;

pub struct Candidate {
    pub policy: Arc<Policy>,
    pub engine: Engine,
    /// The channels of the policy that runs, and then those that only the candidate has.
    pub feed: Arc<Program>,
    /// For each of those, the candidate's.
    channels: Vec<Option<u32>>,
    samples: Vec<(u32, Sample)>,
    events: Events,
}

/// What makes an event of one policy the same as one of another.
fn identity(program: &Program, event: &Event) -> (Time, String) {
    let monitor = &program.monitors[event.monitor];
    let call = event.change.response().map(|it| program.call_text(&monitor.calls[usize::from(it)]));
    (event.time, format!("{} {} {}", monitor.name, what_happened(event.change), call.unwrap_or_default()))
}

impl Candidate {
    pub fn new(policy: Arc<Policy>, state: State, beside: &Program) -> Result<Self, String> {
        let Feed { program, owners } = Feed::new([&policy.program, beside]).map_err(|error| error.to_string())?;
        let (channels, feed) = (owners.into_iter().map(|[own, _]| own).collect(), program.into());
        let engine = policy.jit.resume(state).map_err(|error| error.to_string())?;
        Ok(Self { policy, engine, feed, channels, samples: Vec::new(), events: Events::default() })
    }

    pub fn order(&mut self, time: Time, monitor: &str, order: Order) -> Result<(), InputError> {
        let index = self.policy.program.monitor(monitor);
        index.map_or(Ok(()), |index| self.engine.order(time, index, order, &mut self.events))
    }

    /// Takes the frame that gave the `live` events, and tells what differs.
    pub fn frame(
        &mut self,
        time: Time,
        samples: &[(u32, Sample)],
        stage: Stage,
        live: &Events,
        watch: &mut impl Watch,
    ) -> Result<(), InputError> {
        self.samples.clear();
        let own =
            samples.iter().filter_map(|&(channel, sample)| Some(((*self.channels.get(channel as usize)?)?, sample)));
        self.samples.extend(own);
        self.engine.frame(time, &self.samples, &mut self.events)?;
        let sides = [
            (stage, Lane::OnlyLive, live, 1),
            (Stage { program: &self.policy.program, ..stage }, Lane::OnlyCandidate, &self.events, -1),
        ];
        let mut surplus = HashMap::<_, i32>::new();
        for (stage, _, events, sign) in sides {
            events.iter().for_each(|event| *surplus.entry(identity(stage.program, &event)).or_default() += sign);
        }
        for (stage, lane, events, sign) in sides {
            for event in events.iter() {
                if let Some(count) = surplus.get_mut(&identity(stage.program, &event)).filter(|it| it.signum() == sign)
                {
                    *count -= sign;
                    watch.event(stage, lane, &event);
                }
            }
        }
        self.events.clear();
        Ok(())
    }
}

/// Gives rows the channels of another program.
fn renumber<'a>(rows: impl Iterator<Item = &'a mut Row>, old: &Program, carry: &Carry) {
    let mut heirs = vec![Vec::new(); old.channels.len()];
    carry.channels().iter().zip(0u32..).for_each(|(from, own)| from.iter().for_each(|&from| heirs[from].push(own)));
    for row in rows {
        let samples = row.samples.iter().flat_map(|&(channel, sample)| {
            heirs.get(channel as usize).into_iter().flatten().map(move |&own| (own, sample))
        });
        row.samples = samples.map(|(own, sample)| (own, carry.sample(own as usize, sample))).collect();
        row.samples.sort_by_key(|(channel, _)| *channel);
    }
}

impl Machine {
    /// Goes on under other policies, and renumbers any `others` of its rows that wait elsewhere. After an error, nothing has changed.
    pub fn load(
        &mut self,
        policy: Arc<Policy>,
        candidate: Option<Arc<Policy>>,
        others: Vec<&mut Row>,
    ) -> Result<(), String> {
        let (old, feed) = (self.policy.clone(), self.feed().clone());
        let failed = |error: adp_runtime::StateError| error.to_string();
        let warm = |wanted: &Policy| {
            self.candidate.as_ref().filter(|it| it.policy.hash() == wanted.hash()).map(|it| it.engine.save())
        };
        let (mut state, mut past) = (self.live.save(), None);
        let carry = (policy.hash() != old.hash()).then(|| Carry::new(&old.program, &policy.program));
        if let Some(carry) = &carry {
            // A candidate's monitors have never acted, so one that is promoted brings only its channels and windows.
            state = carry.state(&state, warm(&policy)).map_err(failed)?;
            past.insert(self.past.clone()).carry(carry).map_err(failed)?;
        }
        let candidate = candidate.map(|own| {
            let carried = || Carry::new(&policy.program, &own.program).state(&state, None).map_err(failed);
            Candidate::new(own.clone(), warm(&own).map_or_else(carried, Ok)?, &policy.program)
        });
        (self.candidate, self.live) = (candidate.transpose()?, policy.jit.resume(state).map_err(failed)?);
        past.into_iter().for_each(|past| self.past = past);
        self.policy = policy.clone();

        let new = self.feed().clone();
        // Without a candidate, rows are numbered by the policy's own channels.
        let carry = carry.filter(|_| Arc::ptr_eq(&feed, &old.program) && Arc::ptr_eq(&new, &policy.program));
        let rows = self.held.iter_mut().chain(&mut self.past.rows).chain(others);
        renumber(rows, &feed, &carry.unwrap_or_else(|| Carry::new(&feed, &new)));
        (self.held_size, self.past.size) = (self.held.iter().map(size).sum(), self.past.rows.iter().map(size).sum());
        Ok(())
    }
}
