//! Frames and commands to an engine, with only a period of them to be shown.
//!
//! What comes before the period is run all the same, so what is shown is what a whole replay would show.

use std::str::FromStr;

use adp_embedded::Time;
use adp_embedded::monitor::Status;
use adp_engine::{Batch, Events, InputError, Runner};
use adp_program::Program;

use crate::{Clock, DateOrder, Input, Orders, ReadError, Recording, counted};

/// A time as somebody gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment(Clock, Time);

impl FromStr for Moment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let seconds = text.strip_suffix('s').map_or(text, str::trim_end);
        Clock::recognise(seconds.as_bytes())
            .map(|(clock, time)| Self(clock, time))
            .ok_or("give seconds, such as 26.3, or a date, such as 2027-03-02T10:00:00Z")
    }
}

/// A part of a recording, with both of its ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Period {
    /// Its start, if that is not the recording's.
    pub from: Option<Moment>,
    /// Its end, if that is not the recording's.
    pub to: Option<Moment>,
}

/// Where some events and traces lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Part {
    Before,
    Within,
}

/// One recording on its way to one engine.
#[derive(Clone, Debug)]
pub struct Playback {
    orders: Orders,
    from: Time,
    to: Time,
    /// The first and the last frame of the recording so far, run or not.
    seen: Option<(Time, Time)>,
    frames: u64,
    standing: Option<Vec<Status>>,
}

impl Playback {
    /// For a recording with this clock, and any file of operators' commands.
    pub fn new(
        program: &Program,
        clock: Clock,
        period: Period,
        commands: Option<&Input>,
        date_order: Option<DateOrder>,
    ) -> Result<Self, ReadError> {
        let orders = Orders::read_if(commands, program, clock, date_order)?;
        let time = |moment: Option<Moment>, otherwise| match moment {
            None => Ok(otherwise),
            Some(Moment(own, time)) if clock.admits((own, time)) => Ok(time),
            Some(Moment(own, time)) => Err(ReadError::Other(format!(
                "{} is not {}, as the telemetry's times are",
                own.show(time),
                clock.form()
            ))),
        };
        let (from, to) = (time(period.from, Time::MIN)?, time(period.to, Time::MAX)?);
        if from > to {
            let (from, to) = (clock.show(from), clock.show(to));
            return Err(ReadError::Other(format!("the period ends at {to}, before it starts at {from}")));
        }
        Ok(Self { orders, from, to, seen: None, frames: 0, standing: None })
    }

    /// Runs a batch up to the period's end. `take` is given the runner and the events after each part.
    pub fn run<E: From<InputError>>(
        &mut self,
        runner: &mut dyn Runner,
        batch: &Batch,
        events: &mut Events,
        mut take: impl FnMut(Part, &mut dyn Runner, &Events) -> Result<(), E>,
    ) -> Result<(), E> {
        let (Some(&first), Some(&last)) = (batch.times.first(), batch.times.last()) else { return Ok(()) };
        let (start, before) = self.seen.map_or((first, None), |(start, last)| (start, Some(last)));
        self.seen = Some((start, last));
        if start > self.to || before.is_some_and(|before| before > self.to) {
            return Ok(());
        }
        let from = batch.times.partition_point(|&time| time < self.from);
        let to = batch.times.partition_point(|&time| time <= self.to);
        if start < self.from && self.standing.is_none() {
            events.clear();
            self.orders.run_part(runner, batch, 0..from, events)?;
            if last >= self.from {
                self.wait(runner, self.from - 1, events)?;
                self.standing = Some(runner.statuses());
            }
            take(Part::Before, runner, events)?;
        }
        if last < self.from {
            return Ok(());
        }
        events.clear();
        self.orders.run_part(runner, batch, from..to, events)?;
        self.frames += (to - from) as u64;
        if last > self.to {
            self.wait(runner, self.to, events)?;
        }
        take(Part::Within, runner, events)
    }

    /// Takes the commands and the deadlines up to and at a time, which a later frame shows to have come.
    fn wait(&mut self, runner: &mut dyn Runner, until: Time, events: &mut Events) -> Result<(), InputError> {
        self.orders.give(runner, until, events)?;
        runner.frame(until, &[], events)
    }

    /// The part of the period that the recording covers, or an error if there is none.
    pub fn end(&self, recording: &Recording) -> Result<(Time, Time), ReadError> {
        let (clock, (first, last)) = (recording.clock(), recording.span().ok_or(ReadError::NoRows)?);
        self.span().ok_or_else(|| {
            let [asked, first, last] =
                [if self.to < first { self.to } else { self.from }, first, last].map(|it| clock.show(it));
            ReadError::Other(format!("{asked} is outside the recording, which runs from {first} to {last}"))
        })
    }

    /// The part of the period that the frames so far cover.
    pub fn span(&self) -> Option<(Time, Time)> {
        self.seen.map(|(first, last)| (first.max(self.from), last.min(self.to))).filter(|(from, to)| from <= to)
    }

    /// How many frames there have been in the period.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// Where each monitor stood just before the period, if the recording starts earlier.
    pub fn standing(&self) -> Option<&[Status]> {
        self.standing.as_deref()
    }

    /// The commands that are still to be given.
    pub fn orders(&mut self) -> &mut Orders {
        &mut self.orders
    }

    /// A warning of the commands that are later than every frame, if the period reaches that far.
    pub fn late_commands(&self) -> Option<String> {
        let left = if self.seen.is_some_and(|(_, last)| last > self.to) { 0 } else { self.orders.left() };
        (left > 0).then(|| format!("{} came after the last frame, and had no effect", counted(left as u64, "command")))
    }
}
