//! Runs a table over memory that the caller provides.

use core::fmt;

use super::machine::Machine;
use super::record::{Command, Reader};
use super::{Table, TableError, View};
use crate::monitor::{self, Change, Order, Status};
use crate::time::{NEVER, Time};
use crate::value::Value;

/// A change of one monitor.
#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    /// When.
    pub time: Time,
    /// The monitor's index.
    pub monitor: u16,
    /// What changed.
    pub change: Change,
    /// What to do, if the change is an action that is taken.
    pub command: Option<Command<'a>>,
}

/// Why a frame or an order was refused. The interpreter is as it was before the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepError {
    /// Its time is before the last frame's, or is [`NEVER`].
    Time,
    /// The table has no channel with this index.
    Channel(u32),
    /// The table has no monitor with this index.
    Monitor(u32),
}

impl fmt::Display for StepError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time => f.write_str("the frame is older than the one before it"),
            Self::Channel(index) => write!(f, "there is no channel {index}"),
            Self::Monitor(index) => write!(f, "there is no monitor {index}"),
        }
    }
}

impl core::error::Error for StepError {}

/// A table and the memory in which it runs. `M` is whatever holds that memory.
///
/// ```
/// use adp_embedded::Value;
/// use adp_embedded::table::{Interpreter, Table};
///
/// fn watch(flash: &[u32], memory: &mut [u64; 512], amperes: f64) -> Option<u32> {
///     let mut interpreter = Interpreter::new(Table::verify(flash).ok()?, memory).ok()?;
///     let mut action = None;
///     interpreter.frame(0, [(0, Value::real(amperes))], |event, _| action = event.command.map(|it| it.id)).ok()?;
///     action
/// }
/// # assert_eq!(watch(&[], &mut [0; 512], 0.0), None);
/// ```
#[derive(Clone, Debug)]
pub struct Interpreter<W, M> {
    table: Table<W>,
    memory: M,
    /// The time of the last frame or order.
    now: Option<Time>,
    started: bool,
    deadline: Time,
}

impl<W: AsRef<[u32]>, M: AsRef<[u64]> + AsMut<[u64]>> Interpreter<W, M> {
    /// Clears `memory`, which must have at least [`Table::memory_words`] words.
    pub fn new(table: Table<W>, mut memory: M) -> Result<Self, TableError> {
        memory.as_mut().get_mut(..table.memory_words()).ok_or(TableError::Memory)?.fill(0);
        Ok(Self { table, memory, now: None, started: false, deadline: NEVER })
    }

    /// Takes every deadline before `time`, then the frame. `samples` are by channel index; of a channel that is named
    /// twice, the last counts. A frame without samples only moves time on.
    pub fn frame<S>(&mut self, time: Time, samples: S, mut report: impl FnMut(Event, &View)) -> Result<(), StepError>
    where
        S: IntoIterator<Item = (u32, Value), IntoIter: Clone>,
    {
        let samples = samples.into_iter();
        self.check(time)?;
        if let Some((channel, _)) = samples.clone().find(|&(channel, _)| channel as usize >= self.table.channels()) {
            return Err(StepError::Channel(channel));
        }
        let mut is_first = !core::mem::replace(&mut self.started, true);
        self.now = Some(time);
        let Some(mut machine) = Machine::new(&self.table, self.memory.as_mut()) else { return Ok(()) };
        let mut samples = Some(samples);
        while samples.is_some() || self.deadline <= time {
            let now = self.deadline.min(time);
            samples
                .take_if(|_| now == time)
                .into_iter()
                .flatten()
                .for_each(|(channel, value)| machine.sample(channel, value));
            self.deadline = machine.step(now, core::mem::take(&mut is_first), &mut report);
        }
        Ok(())
    }

    /// Takes every deadline before `time`, and has the step at `time` carry out an operator's order. That is the step of
    /// the next frame if it has this time. Before the first frame, an order waits for it.
    pub fn order(
        &mut self,
        time: Time,
        monitor: u32,
        order: Order,
        mut report: impl FnMut(Event, &View),
    ) -> Result<(), StepError> {
        self.check(time)?;
        let place = self.places().nth(monitor as usize).ok_or(StepError::Monitor(monitor))?;
        self.now = Some(time);
        if self.started
            && let Some(mut machine) = Machine::new(&self.table, self.memory.as_mut())
        {
            while self.deadline < time {
                self.deadline = machine.step(self.deadline, false, &mut report);
            }
            self.deadline = time;
        }
        monitor::order(self.memory.as_mut().get_mut(place..).unwrap_or_default(), order);
        Ok(())
    }

    fn check(&self, time: Time) -> Result<(), StepError> {
        if time == NEVER || self.now.is_some_and(|now| time < now) { Err(StepError::Time) } else { Ok(()) }
    }

    /// The next time at which something can happen without a frame, or [`NEVER`].
    pub fn deadline(&self) -> Time {
        self.deadline
    }

    /// The status of each monitor, in order.
    pub fn statuses(&self) -> impl Iterator<Item = Status> {
        self.places().map(|place| monitor::status(self.memory.as_ref().get(place..).unwrap_or_default()))
    }

    /// Where each monitor's state starts in the memory.
    fn places(&self) -> impl Iterator<Item = usize> {
        let layout = &self.table.layout;
        let mut records = Reader(self.table.words().get(layout.monitors_at..layout.claims_at).unwrap_or_default());
        let mut next = self.table.memory_words() - layout.monitor_state_words;
        core::iter::from_fn(move || {
            let after = next + records.monitor()?.state_words;
            Some(core::mem::replace(&mut next, after))
        })
    }
}
