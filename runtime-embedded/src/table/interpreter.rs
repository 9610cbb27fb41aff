//! Runs a table over memory that the caller provides.

use core::fmt;

use super::machine::{Head, Machine, Report};
use super::monitor::{Command, Monitor};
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
}

impl<W: AsRef<[u32]>, M: AsRef<[u64]> + AsMut<[u64]>> Interpreter<W, M> {
    /// Clears `memory`, which must have at least [`Table::memory_words`] words.
    pub fn new(table: Table<W>, memory: M) -> Result<Self, TableError> {
        let mut interpreter = Self::resume(table, memory)?;
        interpreter.memory_mut().fill(0);
        Ok(interpreter)
    }

    /// Goes on from what [`Self::memory`] was under the same table.
    pub fn resume(table: Table<W>, memory: M) -> Result<Self, TableError> {
        if memory.as_ref().len() < table.memory_words() { Err(TableError::Memory) } else { Ok(Self { table, memory }) }
    }

    /// The table that it runs.
    pub fn table(&self) -> &Table<W> {
        &self.table
    }

    /// All that it remembers. There are no pointers in it.
    pub fn memory(&self) -> &[u64] {
        self.memory.as_ref().get(..self.table.memory_words()).unwrap_or_default()
    }

    /// The same, to be changed.
    pub fn memory_mut(&mut self) -> &mut [u64] {
        self.memory.as_mut().get_mut(..self.table.memory_words()).unwrap_or_default()
    }

    #[inline]
    fn machine(&mut self) -> Option<Machine<'_>> {
        Machine::new(self.table.words(), &self.table.layout, self.memory.as_mut())
    }

    /// Takes every deadline before `time`, then the frame. `samples` are by channel index; of a channel that is named
    /// twice, the last stands. A frame without samples only moves time on.
    pub fn frame<S>(&mut self, time: Time, samples: S, report: impl FnMut(Event, &View)) -> Result<(), StepError>
    where
        S: IntoIterator<Item = (u32, Value), IntoIter: Clone>,
    {
        self.frame_raw(time, &[], samples, report)
    }

    /// The same, with `counts` too: each a channel with a raw integer type of up to 16 bits, and a register's bits.
    /// This is the fast way for sensors. If it has no such channel, the rest of the frame is taken even so.
    pub fn frame_raw<S>(
        &mut self,
        time: Time,
        counts: &[[u16; 2]],
        samples: S,
        mut report: impl FnMut(Event, &View),
    ) -> Result<(), StepError>
    where
        S: IntoIterator<Item = (u32, Value), IntoIter: Clone>,
    {
        let samples = samples.into_iter();
        if let Some((channel, _)) = samples.clone().find(|&(channel, _)| channel as usize >= self.table.channels()) {
            return Err(StepError::Channel(channel));
        }
        let Some(machine) = &mut self.machine() else { return Ok(()) };
        arrive(machine, time, true, &mut report)?;
        let unknown = machine.channels.counts(&mut machine.view, counts, time);
        machine.channels.samples(&mut machine.view, samples, time);
        machine.channels.age(&mut machine.view, time);
        machine.step(&mut report);
        machine.catch_up(time, true, &mut report);
        machine.head.expiry = machine.channels.expiry;
        unknown.map_or(Ok(()), |channel| Err(StepError::Channel(channel)))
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
        let Some(machine) = &mut self.machine() else { return Ok(()) };
        let entry = machine.entries.get(monitor as usize).ok_or(StepError::Monitor(monitor))?;
        arrive(machine, time, false, &mut report)?;
        (machine.head.deadline, machine.head.expiry) = (time, machine.channels.expiry);
        monitor::order(machine.disturb(entry), order);
        Ok(())
    }

    /// Nothing happens without a frame before this time, which may be [`NEVER`].
    pub fn deadline(&self) -> Time {
        let head =
            self.memory().first_chunk::<{ size_of::<Head>() / 8 }>().map(|words| bytemuck::cast::<_, Head>(*words));
        head.filter(|head| head.started != 0).map_or(NEVER, |head| head.deadline.min(head.expiry))
    }

    /// The status of each monitor, in order.
    pub fn statuses(&self) -> impl Iterator<Item = Status> {
        let [.., own] = self.table.layout.memory;
        let states = self.memory().get(self.table.memory_words().saturating_sub(own)..).unwrap_or_default();
        self.table
            .layout
            .entries(self.table.words())
            .iter()
            .map(move |entry| monitor::status(states.get(entry.place()..).unwrap_or_default()))
    }

    /// A monitor's raised severities that latch, as bits from `watch` up.
    pub fn latches(&self, monitor: u32) -> u8 {
        let (words, [.., own]) = (self.table.words(), self.table.layout.memory);
        let latches = || {
            let entry = self.table.layout.entries(words).get(monitor as usize)?;
            let flags = *self.memory().get(self.table.memory_words().checked_sub(own)? + entry.place())?;
            Some(monitor::latches(&Monitor::new(entry, super::Sections::of(words)?.pool)?, &mut [flags], 0))
        };
        latches().unwrap_or(0)
    }

    /// Raises those of some severities that latch, as after a reset of the board. No event or action follows.
    pub fn restore_latches(&mut self, monitor: u32, latches: u8) {
        if let Some(machine) = &mut self.machine()
            && let Some(entry) = machine.entries.get(monitor as usize)
            && let Some(spec) = Monitor::new(entry, machine.pool)
        {
            monitor::latches(&spec, machine.disturb(entry), latches);
        }
    }

    /// The arbiter's state of each command with safeguards, at the places that the ground program gives.
    pub fn commands_mut(&mut self) -> &mut [u64] {
        self.machine().map(|machine| machine.commands).unwrap_or_default()
    }
}

/// Brings a machine to the time of a frame or an order.
fn arrive(machine: &mut Machine, time: Time, is_frame: bool, report: Report) -> Result<(), StepError> {
    if time == NEVER || machine.head.has_time != 0 && time < machine.head.now {
        return Err(StepError::Time);
    }
    (machine.head.now, machine.head.has_time, machine.now) = (time, 1, time);
    if machine.head.started != 0 {
        machine.catch_up(time, false, report);
    } else if is_frame {
        (machine.head.started, machine.is_first) = (1, true);
        machine.channels.start(&mut machine.view, time);
    }
    Ok(())
}
