//! The recording through the engines again: to go on after a restart, to check the journal, or to export it.

use std::collections::VecDeque;

use adp_runtime::report::{csv_cell, frame_line};
use adp_runtime::{Engine, Event, Order, Sample, Time};

use crate::api::Kind;
use crate::journal::{Checkpoint, Reader};
use crate::machine::{Input, Lane, Machine, Stage, Watch};
use crate::policy::Policies;
use crate::words;

/// A machine on its way through a journal.
pub(crate) struct Replay<'a> {
    journal: &'a Reader,
    policies: &'a Policies,
    pub machine: Machine,
    /// The last commit that it has taken.
    pub after: i64,
}

impl<'a> Replay<'a> {
    pub fn new(journal: &'a Reader, policies: &'a Policies, from: Checkpoint) -> Result<Self, String> {
        let machine = Machine::restore(&journal.state(from)?, &|hash| journal.policy(hash, policies));
        Ok(Self { journal, policies, machine: machine.map_err(|error| journal.failure(error))?, after: from.after })
    }

    /// Takes the inputs of the next commit, if there is one. `loaded` is called after each change of policy.
    pub fn step<W: Watch>(
        &mut self,
        watch: &mut W,
        mut loaded: impl FnMut(&mut Machine, &mut W) -> Result<(), String>,
    ) -> Result<bool, String> {
        let Self { journal, policies, .. } = *self;
        let Some(bytes) = journal.inputs(self.after + 1)? else { return Ok(false) };
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            let (input, more): (Input, _) =
                postcard::take_from_bytes(rest).map_err(|_| journal.failure("the recording is damaged"))?;
            let is_load = matches!(input, Input::Load(..));
            // An input that the machine refuses was refused when it came, too.
            let outcome = self.machine.apply(input, &|hash| journal.policy(hash, policies), watch);
            if is_load {
                outcome.and_then(|()| loaded(&mut self.machine, watch))?;
            }
            rest = more;
        }
        self.after += 1;
        Ok(true)
    }

    /// Takes every commit up to one, or to the last.
    pub fn run(&mut self, until: i64, watch: &mut impl Watch) -> Result<(), String> {
        while self.after < until && self.step(watch, |_, _| Ok(()))? {}
        Ok(())
    }
}

/// Each unbroken stretch of the recording: its first checkpoint, and the one after its last commit.
fn stretches(journal: &Reader) -> Result<Vec<(Checkpoint, i64)>, String> {
    let starts: Vec<_> = journal.checkpoints()?.chunk_by(|_, next| !next.is_break).map(|it| it[0]).collect();
    let ends = starts.iter().skip(1).map(|next| next.after).chain([i64::MAX]);
    Ok(starts.iter().copied().zip(ends).collect())
}

#[derive(Default)]
struct Heard(VecDeque<String>);

impl Watch for Heard {
    fn event(&mut self, stage: Stage, lane: Lane, event: &Event) {
        self.0.extend(matches!(lane, Lane::Live | Lane::Silent).then(|| words::detail(stage, lane, event)));
    }
}

/// Runs all that is recorded again. Gives the number of live events, which are the journal's, or else the first that is not.
pub fn verify(journal: &Reader) -> Result<Result<u64, String>, String> {
    let (policies, mut count) = (Policies::default(), 0);
    for (from, until) in stretches(journal)? {
        let (mut replay, mut heard) = (Replay::new(journal, &policies, from)?, Heard::default());
        let mut written = journal.after(from.next_entry - 1, Some(Kind::Event));
        while replay.after < until && replay.step(&mut heard, |_, _| Ok(()))? {
            for event in heard.0.drain(..) {
                match written.next().transpose()? {
                    Some(record) if record.detail == event => count += 1,
                    Some(record) => {
                        return Ok(Err(format!(
                            "entry {} is {}, and the replay gives {event}",
                            record.id, record.detail
                        )));
                    }
                    None => return Ok(Err(format!("the journal lacks {event}"))),
                }
            }
        }
        if let Some(record) = written.next().transpose()?.filter(|_| until == i64::MAX) {
            return Ok(Err(format!("the replay lacks entry {}: {}", record.id, record.detail)));
        }
    }
    Ok(Ok(count))
}

/// What to export of a recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Export {
    /// The live engine's frames, as JSON Lines.
    Live,
    /// Those of the engine for the past.
    Past,
    /// Operators' orders to monitors, as CSV.
    Orders,
}

struct Exported {
    what: Export,
    text: String,
    /// The orders that wait for a frame, whose time they have.
    orders: Vec<String>,
}

impl Watch for Exported {
    fn frame(&mut self, stage: Stage, lane: Lane, time: Time, samples: &[(u32, Sample)], _: &mut Engine) {
        match (self.what, lane) {
            (Export::Live, Lane::Live) | (Export::Past, Lane::Past) => {
                self.text += &frame_line(stage.program, stage.clock, time, samples);
            }
            (Export::Orders, Lane::Live) => {
                self.text.extend(self.orders.drain(..).map(|order| format!("{},{order}\n", stage.clock.show(time))));
            }
            _ => {}
        }
    }

    fn order(&mut self, stage: Stage, _: Time, monitor: u32, order: Order) {
        self.orders.push(format!("{},{}", order.name(), csv_cell(&stage.program.monitors[monitor as usize].name)));
    }
}

/// Writes a recording in the form that `adpc run` reads, until `write` gives `false`.
///
/// The result has a sentence for each reason why a run on it could give other events than the journal has.
pub fn export(
    journal: &Reader,
    what: Export,
    mut write: impl FnMut(&str) -> bool,
) -> Result<Vec<&'static str>, String> {
    let heading = if what == Export::Orders { "time,command,monitor\n" } else { "" };
    let (policies, mut out) = (Policies::default(), Exported { what, text: heading.into(), orders: Vec::new() });
    let (stretches, mut is_loaded, mut is_shifted, mut is_late) = (stretches(journal)?, false, false, false);
    for &(from, until) in &stretches {
        let mut replay = Replay::new(journal, &policies, from)?;
        let first = replay.machine.policy.hash();
        is_late |= replay.machine.live.now().is_some();
        while replay.after < until
            && replay.step(&mut out, |it, _| {
                is_loaded |= it.policy.hash() != first;
                Ok(())
            })?
        {
            is_shifted |= replay.machine.shift != 0;
            if !write(&std::mem::take(&mut out.text)) {
                return Ok(Vec::new());
            }
        }
    }
    write(&out.text);
    let notes = [
        (
            is_late,
            "the recording lacks its start or has a hole, so an engine that starts on it knows less than the live one did",
        ),
        (is_loaded, "the policy changed during the recording"),
        (is_shifted, "the spacecraft's clock was set back; the times here go on as if it had not been"),
    ];
    Ok(notes.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note).collect())
}
