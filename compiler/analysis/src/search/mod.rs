//! Looks for telemetry that makes something happen, by running the real interpreter. What it finds is so; what it does
//! not find may still exist.

mod rig;
mod script;
mod tour;
mod values;

use std::collections::VecDeque;
use std::hash::BuildHasher;

use adp_embedded::monitor::Status;
use adp_embedded::{NEVER, Time, Value};
use rustc_hash::{FxBuildHasher, FxHashSet};

pub use self::rig::{Frame, Memory, Rig, Seen};
pub use self::script::{Scribe, duration};
pub use self::tour::Tour;
pub use self::values::Values;

/// Whether a step is the one that is looked for. It is also given where the monitors stand after the step's frame.
pub type Goal<'a> = &'a dyn Fn(&Seen, &[Status]) -> bool;

/// What a search came to.
#[derive(Clone, Debug)]
pub enum Found {
    /// Telemetry that ends with the goal.
    Witness(Vec<Frame>),
    /// None of up to so many frames does it with the values that were tried, nor did longer stretches of them.
    Nothing {
        /// How many frames.
        depth: usize,
    },
}

/// Frames of one row of values, a period apart but for the first.
#[derive(Clone, Copy)]
struct Stretch {
    before: Option<usize>,
    row: usize,
    first: Time,
    frames: usize,
}

struct Search<'a> {
    rig: &'a Rig<'a>,
    rows: Vec<Vec<Option<Value>>>,
    goal: Goal<'a>,
    stretches: Vec<Stretch>,
    /// How many more frames may be run.
    effort: usize,
}

impl Rig<'_> {
    /// The shortest telemetry that meets a goal: every sequence of frames by rising length for a part of the `effort`,
    /// which is in frames, and then long steady stretches and a [`Tour`], from which all is cut that can be.
    pub fn find(&self, values: &Values, effort: usize, goal: Goal) -> Found {
        let mut search = Search { rig: self, rows: values.rows(), goal, stretches: Vec::new(), effort: effort / 4 };
        let found = search.by_frames().or_else(|depth| {
            search.effort = effort;
            search.by_stretches().ok_or(depth)
        });
        match found {
            Ok(last) => Found::Witness(self.shorten(search.frames(last), goal)),
            Err(depth) => Tour::new(self, values, 0..self.cone.program.monitors.len())
                .find(effort / 2, goal)
                .map_or(Found::Nothing { depth }, Found::Witness),
        }
    }

    /// The index of the frame in which some telemetry first meets a goal, and the time of the step.
    pub fn meets(&self, frames: &[Frame], goal: Goal) -> Option<(usize, Time)> {
        let mut memory = self.start();
        frames
            .iter()
            .enumerate()
            .find_map(|(index, (time, samples))| Some((index, self.takes(&mut memory, *time, samples, goal).1?)))
    }

    /// Takes a frame. Gives the steps in which something happened, and the time of one that meets the goal.
    fn takes(
        &self,
        memory: &mut Memory,
        time: Time,
        samples: &[Option<Value>],
        goal: Goal,
    ) -> (Vec<Seen>, Option<Time>) {
        let seen = self.frame(memory, time, samples);
        let statuses = if seen.is_empty() { Vec::new() } else { self.statuses(memory) };
        let met = seen.iter().find(|step| goal(step, &statuses)).map(|step| step.time);
        (seen, met)
    }

    /// Cuts out frames and channels for as long as telemetry still meets a goal, and ends it there.
    pub fn shorten(&self, mut frames: Vec<Frame>, goal: Goal) -> Vec<Frame> {
        let mut effort = 400_000usize;
        let mut attempt = |frames: &mut Vec<Frame>, mut shorter: Vec<Frame>| {
            effort = effort.checked_sub(shorter.len())?;
            let (last, _) = self.meets(&shorter, goal)?;
            shorter.truncate(last + 1);
            *frames = shorter;
            Some(())
        };
        let mut size = frames.len();
        while size > 0 {
            let mut first = 0;
            while first + size < frames.len() {
                let (shift, mut shorter) = (frames[first + size].0 - frames[first].0, frames.clone());
                shorter.drain(first..first + size);
                shorter[first..].iter_mut().for_each(|(time, _)| *time -= shift);
                first += if attempt(&mut frames, shorter).is_some() { 0 } else { size };
            }
            size /= 2;
        }
        for channel in 0..self.cone.program.channels.len() {
            // A cone may have one channel twice, declared differently.
            let (channels, mut without) = (&self.cone.program.channels, frames.clone());
            for (_, samples) in &mut without {
                samples
                    .iter_mut()
                    .zip(channels)
                    .filter(|(_, own)| own.name == channels[channel].name)
                    .for_each(|(it, _)| *it = None);
            }
            attempt(&mut frames, without);
        }
        if let Some((last, time)) = self.meets(&frames, goal) {
            let mut ended = frames[..=last].to_vec();
            ended[last] = (time, vec![None; ended[last].1.len()]);
            attempt(&mut frames, ended);
        }
        frames
    }
}

impl Search<'_> {
    fn add(&mut self, stretch: Stretch) -> usize {
        self.stretches.push(stretch);
        self.stretches.len() - 1
    }

    fn frames(&self, last: usize) -> Vec<Frame> {
        let stretches: Vec<_> =
            std::iter::successors(Some(self.stretches[last]), |own| own.before.map(|it| self.stretches[it])).collect();
        let frames = |own: &Stretch| {
            let Stretch { first, row, frames, .. } = *own;
            (0..frames).map(move |nth| (first + nth as Time * self.rig.period, self.rows[row].clone()))
        };
        stretches.iter().rev().flat_map(frames).collect()
    }

    /// The last stretch of a witness, or else the length up to which there is none.
    fn by_frames(&mut self) -> Result<usize, usize> {
        let (mut level, mut seen) = (vec![(None, self.rig.start(), 0)], FxHashSet::default());
        for depth in 0..64usize {
            let mut next = Vec::new();
            for (before, mut memory, last) in level {
                let (soon, due) =
                    (if before.is_some() { last + self.rig.period } else { 0 }, self.rig.deadline(&mut memory));
                let times =
                    [soon].into_iter().chain(Some(due).filter(|&due| due != soon && due > last && due < NEVER / 2));
                for (time, row) in
                    times.flat_map(|time| (0..self.rows.len()).map(move |row| (time, row))).collect::<Vec<_>>()
                {
                    self.effort = self.effort.checked_sub(1).ok_or(depth)?;
                    let (mut memory, stretch) = (memory.clone(), Stretch { before, row, first: time, frames: 1 });
                    if self.rig.takes(&mut memory, time, &self.rows[row], self.goal).1.is_some() {
                        return Ok(self.add(stretch));
                    }
                    if seen.insert(FxBuildHasher.hash_one(&memory)) {
                        next.push((Some(self.add(stretch)), memory, time));
                    }
                }
            }
            level = next;
        }
        Err(64)
    }

    /// A new stretch is tried after the first frame of each, after each that has events, and after its last.
    fn by_stretches(&mut self) -> Option<usize> {
        let (mut waiting, mut seen) = (VecDeque::from([(None, self.rig.start(), 0, 0)]), FxHashSet::default());
        while let Some((before, start, first, history)) = waiting.pop_front() {
            for row in 0..self.rows.len() {
                let (mut memory, mut history) = (start.clone(), history);
                for frames in 1..=self.rig.horizon {
                    self.effort = self.effort.checked_sub(1)?;
                    let (time, stretch) =
                        (first + (frames as Time - 1) * self.rig.period, Stretch { before, row, first, frames });
                    let (steps, met) = self.rig.takes(&mut memory, time, &self.rows[row], self.goal);
                    if met.is_some() {
                        return Some(self.add(stretch));
                    }
                    // Which responses have fired tells apart states whose alarms are alike.
                    let responses = steps
                        .iter()
                        .flat_map(|step| &step.events)
                        .filter_map(|(monitor, change)| Some((monitor, change.response()?, change.kind())));
                    history = responses
                        .fold(history, |history: u64, response| history | 1 << (FxBuildHasher.hash_one(response) % 64));
                    if frames == 1 || frames == self.rig.horizon || !steps.is_empty() {
                        let states: Vec<_> =
                            self.rig.statuses(&mut memory).iter().map(|it| (it.state, it.blind)).collect();
                        if time < NEVER / 4 && seen.insert((row, states, history, frames == self.rig.horizon)) {
                            waiting.push_back((
                                Some(self.add(stretch)),
                                memory.clone(),
                                time + self.rig.period,
                                history,
                            ));
                        }
                    }
                }
            }
        }
        None
    }
}
