//! One spacecraft's engines, as a function of a list of inputs.
//!
//! It has no clock and makes no judgement: whatever depended on when something arrived is an [`Input`]. So a checkpoint
//! and the inputs after it give the same state and the same events again, after a crash or for a plot.

mod candidate;
mod past;
mod saved;

use std::collections::VecDeque;
use std::sync::Arc;

use adp_runtime::telemetry::{Clock, Row};
use adp_runtime::{Engine, Event, Events, InputError, Order, Program, Runner, Sample, Time};
use serde::{Deserialize, Serialize};

use self::candidate::Candidate;
use self::past::Past;
use crate::policy::Policy;

/// What the journal records. Times are the engine's. New variants go at the end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Input {
    /// A row joins those in the reorder window.
    Live(Row),
    /// Those up to this time leave it, for the live engine.
    Release(Time),
    /// An empty frame.
    Tick(Time),
    /// A row joins those that wait for the engine for the past.
    Past(Row),
    /// Those up to this time are run.
    RunPast(Time),
    /// A monitor's index, and an order's place in [`Order::ALL`].
    Order(u32, u8),
    /// From now on, the engine's time is so far ahead of the telemetry's.
    Shift(Time),
    /// What times count from.
    Clock(Clock),
    /// The hashes of the policy that runs from now on, and of its candidate.
    Load(u64, Option<u64>),
}

/// Whose event it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    Live,
    /// The live engine's, while nothing at all was arriving.
    Silent,
    Past,
    /// The live engine's, and not the candidate's.
    OnlyLive,
    OnlyCandidate,
}

/// What is needed to put an event in words.
#[derive(Clone, Copy, Debug)]
pub struct Stage<'a> {
    pub program: &'a Program,
    pub clock: Clock,
    pub shift: Time,
}

impl Stage<'_> {
    /// One of the engine's times as the telemetry had it, for people.
    pub fn instant(&self, time: Time) -> String {
        adp_runtime::report::instant(self.clock, time.saturating_sub(self.shift))
    }
}

/// Is told what a machine does.
pub trait Watch {
    fn event(&mut self, _: Stage, _: Lane, _: &Event) {}
    /// An engine, live or for the past, has taken a frame.
    fn frame(&mut self, _: Stage, _: Lane, _: Time, _: &[(u32, Sample)], _: &mut Engine) {}
    fn order(&mut self, _: Stage, _: Time, _monitor: u32, _: Order) {}
    /// Nothing has come since a time; or something has again, at another.
    fn signal(&mut self, _: Stage, _since: Time, _back: Option<Time>) {}
}

impl Watch for () {}

/// Finds a policy by its hash.
pub type Library<'a> = &'a dyn Fn(u64) -> Result<Arc<Policy>, String>;

pub struct Machine {
    pub policy: Arc<Policy>,
    pub live: Engine,
    candidate: Option<Candidate>,
    pub clock: Clock,
    pub shift: Time,
    /// The reorder window, in time order.
    held: VecDeque<Row>,
    held_size: usize,
    /// The time of the last row that the live engine took, and whether a loss of signal has been told since.
    last_row: Option<(Time, bool)>,
    past: Past,
    events: Events,
}

/// About how much memory a row fills, in samples.
fn size(row: &Row) -> usize {
    row.samples.len() + 2
}

/// Gives the frames of rows that are in order.
fn each_frame<E>(
    rows: impl Iterator<Item = Row>,
    mut take: impl FnMut(Time, &[(u32, Sample)]) -> Result<(), E>,
) -> Result<(), E> {
    let mut rows = rows.peekable();
    while let Some(row) = rows.next() {
        let time = row.time;
        if rows.peek().is_none_or(|next| next.time != time) {
            take(time, &row.samples)?;
            continue;
        }
        let tied = [row].into_iter().chain(std::iter::from_fn(|| rows.next_if(|next| next.time == time)));
        Row::merged(tied).iter().try_for_each(|frame| take(time, frame))?;
    }
    Ok(())
}

/// The samples of a program's own channels, which come before those that only its candidate has.
fn own<'a>(program: &Program, samples: &'a [(u32, Sample)]) -> &'a [(u32, Sample)] {
    &samples[..samples.partition_point(|(channel, _)| (*channel as usize) < program.channels.len())]
}

/// The monitors that are on, and have never been able to tell.
pub fn unseen(engine: &Engine) -> Vec<String> {
    let monitors = engine.program().monitors.iter().zip(engine.statuses());
    monitors.filter(|(_, it)| !it.has_seen && !it.disabled).map(|(it, _)| it.name.clone()).collect()
}

impl Machine {
    pub fn new(policy: Arc<Policy>) -> Self {
        Self {
            live: policy.jit.start(),
            policy,
            candidate: None,
            clock: Clock::default(),
            shift: 0,
            held: VecDeque::new(),
            held_size: 0,
            last_row: None,
            past: Past::default(),
            events: Events::default(),
        }
    }

    pub fn stage(&self) -> Stage<'_> {
        Stage { program: &self.policy.program, clock: self.clock, shift: self.shift }
    }

    /// A program with the channels by which rows are numbered.
    pub fn feed(&self) -> &Arc<Program> {
        self.candidate.as_ref().map_or(&self.policy.program, |candidate| &candidate.feed)
    }

    pub fn candidate(&self) -> Option<&Arc<Policy>> {
        self.candidate.as_ref().map(|candidate| &candidate.policy)
    }

    /// The time of the last row that the live engine took.
    pub fn last_row(&self) -> Option<Time> {
        self.last_row.map(|(time, _)| time)
    }

    /// Whether the signal has been lost, and has not come back.
    pub fn is_silent(&self) -> bool {
        self.last_row.is_some_and(|(_, is_told)| is_told)
    }

    /// The rows in the reorder window, and their size.
    pub fn held(&self) -> (&VecDeque<Row>, usize) {
        (&self.held, self.held_size)
    }

    /// The rows that wait for the engine for the past, in no order, and their size.
    pub fn dumped(&self) -> (&[Row], usize) {
        (&self.past.rows, self.past.size)
    }

    /// The monitors that could not judge the last past rows.
    pub fn unseen_in_past(&self) -> &[String] {
        &self.past.unseen
    }

    pub fn apply(&mut self, input: Input, library: Library, watch: &mut impl Watch) -> Result<(), String> {
        let outcome = match input {
            Input::Live(row) => {
                self.held_size += size(&row);
                match self.held.back().is_none_or(|last| last.time <= row.time) {
                    true => self.held.push_back(row),
                    false => self.held.insert(self.held.partition_point(|own| own.time <= row.time), row),
                }
                Ok(())
            }
            Input::Release(until) => {
                let mut held = std::mem::take(&mut self.held);
                let due = held.partition_point(|row| row.time <= until);
                self.held_size -= held.range(..due).map(size).sum::<usize>();
                let outcome = each_frame(held.drain(..due), |time, samples| self.frame(time, Some(samples), watch));
                self.held = held;
                outcome
            }
            Input::Tick(time) => self.frame(time, None, watch),
            Input::Past(row) => {
                self.past.add(row);
                Ok(())
            }
            Input::RunPast(until) => {
                let stage = Stage { program: &self.policy.program, clock: self.clock, shift: self.shift };
                return self.past.run(until, &self.policy, &self.live, stage, watch);
            }
            Input::Order(monitor, order) => {
                self.order(monitor, *Order::ALL.get(usize::from(order)).ok_or("there is no such order")?, watch)
            }
            Input::Shift(shift) => {
                (self.shift, self.past) = (shift, Past::default());
                Ok(())
            }
            Input::Clock(clock) => {
                self.clock = clock;
                Ok(())
            }
            Input::Load(policy, candidate) => {
                return self.load(library(policy)?, candidate.map(library).transpose()?, Vec::new());
            }
        };
        outcome.map_err(|error| error.to_string())
    }

    /// An order has an instant of its own, so that it cannot change a step that has been taken.
    fn order(&mut self, monitor: u32, order: Order, watch: &mut impl Watch) -> Result<(), InputError> {
        let now = self.live.now();
        let time = now.map_or(Time::MIN, |now| now.saturating_add(1));
        self.live.order(time, monitor, order, &mut self.events)?;
        if let Some(candidate) = &mut self.candidate {
            candidate.order(time, &self.policy.program.monitors[monitor as usize].name, order)?;
        }
        watch.order(self.stage(), time, monitor, order);
        now.map_or(Ok(()), |_| self.frame(time, None, watch))
    }

    /// The frame of a row, or else an empty one.
    fn frame(&mut self, time: Time, row: Option<&[(u32, Sample)]>, watch: &mut impl Watch) -> Result<(), InputError> {
        let stage = Stage { program: &self.policy.program, clock: self.clock, shift: self.shift };
        let (time, samples) = (time.max(self.live.now().unwrap_or(time)), row.unwrap_or_default());
        // A sample at the very deadline is in time.
        let unheard = if row.is_some() { time.saturating_sub(1) } else { time };
        let quiet = self.policy.quiet.unwrap_or(past::LEAST_GAP);
        let silence = self.last_row.filter(|(last, _)| unheard.saturating_sub(*last) >= quiet);
        if let Some((last, false)) = silence {
            self.last_row = Some((last, true));
            self.past.open_gap(self.live.now().unwrap_or(last), self.live.save());
            self.policy.quiet.into_iter().for_each(|_| watch.signal(stage, last, None));
        }

        self.live.frame(time, own(stage.program, samples), &mut self.events)?;
        watch.frame(stage, Lane::Live, time, own(stage.program, samples), &mut self.live);
        let mut events = self.events.iter().peekable();
        if let Some((last, _)) = silence {
            while let Some(event) = events.next_if(|event| event.time <= unheard) {
                watch.event(stage, Lane::Silent, &event);
            }
            row.and(self.policy.quiet).into_iter().for_each(|_| watch.signal(stage, last, Some(time)));
        }
        events.for_each(|event| watch.event(stage, Lane::Live, &event));
        if row.is_some() {
            self.last_row = Some((time, false));
            self.past.note_live(time);
        }
        let compared = self.candidate.as_mut().map_or(Ok(()), |it| it.frame(time, samples, stage, &self.events, watch));
        self.events.clear();
        compared
    }
}
