//! A file of operators' commands: `time,command,monitor`, and perhaps `spacecraft`.

use std::collections::VecDeque;
use std::ops::Range;

use adp_embedded::Time;
use adp_embedded::monitor::Order;
use adp_engine::{Batch, Events, InputError, Runner};
use adp_program::Program;
use rustc_hash::FxHashMap;

use crate::archive::SPACECRAFT;
use crate::error::quoted;
use crate::fleet::owners::Guard;
use crate::{Clock, DateOrder, Input, ReadError};

const COLUMNS: [&str; 4] = ["time", "command", "monitor", SPACECRAFT];

/// Operators' commands, to be given to an engine among its frames.
#[derive(Clone, Debug, Default)]
pub struct Orders(VecDeque<(Time, u32, Order)>);

impl FromIterator<(Time, u32, Order)> for Orders {
    /// Each with its time and its monitor's index, in any order of times.
    fn from_iter<I: IntoIterator<Item = (Time, u32, Order)>>(orders: I) -> Self {
        let mut orders: Vec<_> = orders.into_iter().collect();
        orders.sort_by_key(|(time, ..)| *time);
        Self(orders.into())
    }
}

impl Orders {
    /// Reads a whole file. Any row that cannot be used is an error, since the replay would not be the one that happened.
    pub fn read(input: &Input, program: &Program, clock: Clock, order: Option<DateOrder>) -> Result<Self, ReadError> {
        let monitors: FxHashMap<_, _> = program.monitors.iter().map(|monitor| monitor.name.as_str()).zip(0..).collect();
        let mut guard = Guard::default();
        let orders = super::read(input, COLUMNS, 3, |_, [time, command, monitor, spacecraft]| {
            match &input.whose.spacecraft {
                Some(own) if !spacecraft.is_empty() && spacecraft != own => return Ok(None),
                _ => guard.admit(spacecraft).map_err(|error| error.to_string())?,
            }
            Ok(Some((
                super::time(time, order)?
                    .filter(|&time| clock.admits(time))
                    .map(|(_, time)| time)
                    .ok_or_else(|| format!("{} is not {}, as the telemetry's times are", quoted(time), clock.form()))?,
                *monitors.get(monitor).ok_or_else(|| format!("there is no monitor {}", quoted(monitor)))?,
                Order::named(&command.to_lowercase())
                    .ok_or_else(|| format!("{} is not `enable`, `disable` or `reset`", quoted(command)))?,
            )))
        });
        Ok(orders.map_err(|error| error.within(input))?.into_iter().flatten().collect())
    }

    /// Checks a file of commands for several spacecraft: each must be for one of them.
    pub fn check_names(input: &Input, is_known: impl Fn(&str) -> bool) -> Result<(), ReadError> {
        let checked = super::read(input, COLUMNS, 4, |_, [.., spacecraft]| match spacecraft {
            "" => Err("the command does not name its spacecraft".into()),
            name if is_known(name) => Ok(()),
            name => Err(format!("the data has no spacecraft {}", quoted(name))),
        });
        checked.map(drop).map_err(|error| error.within(input))
    }

    /// The same if there is a file, and else none.
    pub fn read_if(
        input: Option<&Input>,
        program: &Program,
        clock: Clock,
        order: Option<DateOrder>,
    ) -> Result<Self, ReadError> {
        input.map_or(Ok(Self::default()), |input| Self::read(input, program, clock, order))
    }

    /// Gives a runner the orders up to and at a time.
    pub fn give(&mut self, runner: &mut dyn Runner, until: Time, events: &mut Events) -> Result<(), InputError> {
        while let Some((time, monitor, order)) = self.0.pop_front_if(|(time, ..)| *time <= until) {
            runner.order(time, monitor, order, events)?;
        }
        Ok(())
    }

    /// Gives a runner a batch, and before each frame the orders up to its time.
    pub fn run(&mut self, runner: &mut dyn Runner, batch: &Batch, events: &mut Events) -> Result<(), InputError> {
        self.run_part(runner, batch, 0..batch.times.len(), events)
    }

    pub(crate) fn run_part(
        &mut self,
        runner: &mut dyn Runner,
        batch: &Batch,
        Range { start: mut done, end }: Range<usize>,
        events: &mut Events,
    ) -> Result<(), InputError> {
        let last = batch.times[done..end].last();
        while let Some(&(time, ..)) = self.0.front().filter(|(time, ..)| last.is_some_and(|last| time <= last)) {
            let before = batch.times.partition_point(|&frame| frame < time).max(done);
            if before > done {
                runner.part_of(batch, std::mem::replace(&mut done, before)..before, events)?;
            }
            self.give(runner, time, events)?;
        }
        runner.part_of(batch, done..end, events)
    }

    /// Those that have not been given, in order.
    pub fn iter(&self) -> impl Iterator<Item = (Time, u32, Order)> {
        self.0.iter().copied()
    }

    /// How many have not been given, because they are later than every frame so far.
    pub(crate) fn left(&self) -> usize {
        self.0.len()
    }
}
