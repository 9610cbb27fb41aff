//! Runs a table: every step walks the nodes and then the monitors once, in order.

use core::fmt;

use super::record::{Command, Reader};
use super::verify::Layout;
use super::{Header, Table, TableError};
use crate::monitor::{self, Change, Signals, Status};
use crate::op::{Class, NodeId};
use crate::past::{self, Operand};
use crate::time::{NEVER, Time};
use crate::value::Value;

// A node's flags. All but KNOWN pass from operands to their users, so they speak of the channels under a node.
const KNOWN: u8 = 1;
const SAMPLED: u8 = 2;
const STALE: u8 = 4;
const LAPSED: u8 = 8;
/// The value may have changed in this step, so its users must be computed again.
const TOUCHED: u8 = 16;

/// A change of one monitor.
#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    /// When.
    pub time: Time,
    /// The monitor's index.
    pub monitor: u16,
    /// What changed.
    pub change: Change,
    /// What to do, if the change is an action.
    pub command: Option<Command<'a>>,
}

/// Why a frame was refused. The interpreter is as it was before the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepError {
    /// Its time is before the last frame's, or is [`NEVER`].
    Time,
    /// The table has no channel with this index.
    Channel(u32),
}

impl fmt::Display for StepError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time => f.write_str("the frame is older than the one before it"),
            Self::Channel(index) => write!(f, "there is no channel {index}"),
        }
    }
}

impl core::error::Error for StepError {}

/// The value of every node in the present step.
pub struct View<'a> {
    values: &'a mut [u64],
    flags: &'a mut [u8],
}

impl View<'_> {
    #[inline(always)]
    fn flags(&self, node: NodeId) -> u8 {
        self.flags.get(node as usize).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn set_flags(&mut self, node: NodeId, flags: u8) {
        if let Some(own) = self.flags.get_mut(node as usize) {
            *own = flags;
        }
    }

    #[inline(always)]
    fn set(&mut self, node: NodeId, value: Value, flags: u8) {
        if let Some(word) = self.values.get_mut(node as usize) {
            *word = value.0.unwrap_or(0);
        }
        self.set_flags(node, flags & !KNOWN | u8::from(value.is_known()));
    }
}

impl Signals for View<'_> {
    #[inline(always)]
    fn value(&self, node: NodeId) -> Value {
        Value(self.values.get(node as usize).copied().filter(|_| self.flags(node) & KNOWN != 0))
    }

    #[inline(always)]
    fn sampled(&self, node: NodeId) -> bool {
        self.flags(node) & SAMPLED != 0
    }

    #[inline(always)]
    fn stale(&self, node: NodeId) -> bool {
        self.flags(node) & STALE != 0
    }
}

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
    /// The time of the last frame.
    now: Option<Time>,
    deadline: Time,
}

impl<W: AsRef<[u32]>, M: AsRef<[u64]> + AsMut<[u64]>> Interpreter<W, M> {
    /// Clears `memory`, which must have at least [`Table::memory_words`] words.
    pub fn new(table: Table<W>, mut memory: M) -> Result<Self, TableError> {
        memory.as_mut().get_mut(..table.memory_words()).ok_or(TableError::Memory)?.fill(0);
        Ok(Self { table, memory, now: None, deadline: NEVER })
    }

    /// Takes every deadline before `time`, then the frame. `samples` are by channel index; of a channel that is named
    /// twice, the last counts. A frame without samples only moves time on.
    pub fn frame<S>(&mut self, time: Time, samples: S, mut report: impl FnMut(Event, &View)) -> Result<(), StepError>
    where
        S: IntoIterator<Item = (u32, Value), IntoIter: Clone>,
    {
        let samples = samples.into_iter();
        if time == NEVER || self.now.is_some_and(|now| time < now) {
            return Err(StepError::Time);
        }
        if let Some((channel, _)) = samples.clone().find(|&(channel, _)| channel as usize >= self.table.channels()) {
            return Err(StepError::Channel(channel));
        }
        let mut is_first = self.now.replace(time).is_none();
        let Some(mut machine) = Machine::new(&self.table, self.memory.as_mut()) else { return Ok(()) };
        let mut samples = Some(samples);
        while samples.is_some() || self.deadline <= time {
            let now = self.deadline.min(time);
            if let Some(samples) = samples.take_if(|_| now == time) {
                samples.for_each(|(channel, value)| {
                    machine.view.set(channel, value, SAMPLED | machine.view.flags(channel) & STALE)
                });
            }
            self.deadline = machine.step(now, core::mem::take(&mut is_first), &mut report);
        }
        Ok(())
    }

    /// The next time at which something can happen without a frame, or [`NEVER`].
    pub fn deadline(&self) -> Time {
        self.deadline
    }

    /// The status of each monitor, in order.
    pub fn statuses(&self) -> impl Iterator<Item = Status> {
        let layout = &self.table.layout;
        let mut records = monitors(self.table.words(), layout);
        let mut state = self.memory.as_ref().get(self.table.memory_words() - layout.monitor_state_words..);
        (0..layout.header.monitors)
            .map_while(move |_| state.as_mut()?.split_off(..records.monitor()?.state_words).map(monitor::status))
    }
}

fn monitors<'a>(words: &'a [u32], layout: &Layout) -> Reader<'a> {
    Reader(words.get(layout.monitors_at..).unwrap_or_default())
}

/// The table and the memory, cut into their parts for one frame.
struct Machine<'a> {
    words: &'a [u32],
    layout: &'a Layout,
    view: View<'a>,
    /// When each channel goes stale.
    expiries: &'a mut [u64],
    state: &'a mut [u64],
}

impl<'a> Machine<'a> {
    #[inline]
    fn new(table: &'a Table<impl AsRef<[u32]>>, mut memory: &'a mut [u64]) -> Option<Self> {
        let layout = &table.layout;
        let nodes = usize::from(layout.header.nodes);
        let values = memory.split_off_mut(..nodes)?;
        let flags = bytemuck::try_cast_slice_mut(memory.split_off_mut(..nodes.div_ceil(8))?).ok()?;
        let expiries = memory.split_off_mut(..layout.channels)?;
        Some(Self { words: table.words(), layout, view: View { values, flags }, expiries, state: memory })
    }

    /// One step. Gives the next deadline.
    fn step(&mut self, now: Time, is_first: bool, report: &mut impl FnMut(Event, &View)) -> Time {
        let mut nodes = Reader(self.words.get(Header::WORDS..self.layout.monitors_at).unwrap_or_default());
        let mut deadline = self.age_channels(&mut nodes, now, is_first);
        let mut state = &mut *self.state;
        deadline = deadline.min(compute(&mut self.view, nodes, self.layout, &mut state, now, is_first));

        let mut records = monitors(self.words, self.layout);
        for index in 0..self.layout.header.monitors {
            let Some(record) = records.monitor() else { break };
            let own = state.split_off_mut(..record.state_words).unwrap_or_default();
            let wake = monitor::step(&record, own, &self.view, now, |change| {
                let command = if let Change::Action { response } = change { record.command(response) } else { None };
                report(Event { time: now, monitor: index, change, command }, &self.view);
            });
            deadline = deadline.min(wake.at);
        }
        self.view.flags.iter_mut().take(self.layout.channels).for_each(|flags| *flags &= KNOWN | STALE);
        deadline
    }

    /// Renews the channels that have a valid sample and lets the overdue ones go stale. Gives the next expiry.
    #[inline]
    fn age_channels(&mut self, nodes: &mut Reader, now: Time, is_first: bool) -> Time {
        let mut deadline = NEVER;
        for (expiry, flags) in self.expiries.iter_mut().zip(self.view.flags.iter_mut()) {
            let Some(timeout) = nodes.channel() else { break };
            if is_first || *flags & (SAMPLED | KNOWN) == SAMPLED | KNOWN {
                *expiry = if timeout == 0 { NEVER } else { now.saturating_add(timeout) } as u64;
                *flags &= !STALE;
            } else if now >= *expiry as Time {
                *expiry = NEVER as u64;
                *flags = *flags & SAMPLED | STALE | LAPSED;
            }
            deadline = deadline.min(*expiry as Time);
        }
        deadline
    }
}

/// Brings every node after the channels up to date. Gives their next deadline.
#[inline]
fn compute(
    view: &mut View,
    mut nodes: Reader,
    layout: &Layout,
    state: &mut &mut [u64],
    now: Time,
    is_first: bool,
) -> Time {
    let mut deadline = NEVER;
    for id in layout.channels as NodeId..layout.header.nodes.into() {
        let Some(node) = nodes.node() else { break };
        let flags = node.operands().iter().fold(0, |flags, &operand| flags | view.flags(operand)) & !KNOWN;
        match node.op.info().class {
            Class::Input | Class::Output => {}
            Class::Constant => view.set(id, Value::int(node.imm), 0),
            Class::Pure if is_first || flags & (SAMPLED | LAPSED | TOUCHED) != 0 => {
                view.set(id, node.op.apply(node.args.map(|operand| view.value(operand))), flags);
            }
            Class::Pure => view.set_flags(id, flags | view.flags(id) & KNOWN),
            Class::Sampled | Class::Clocked => {
                let own = state.split_off_mut(..past::state_words(&node, node.count as usize)).unwrap_or_default();
                let [operand, ..] = node.args;
                let has = |flag: u8| flags & flag != 0;
                let operand = Operand {
                    value: view.value(operand),
                    sampled: has(SAMPLED),
                    stale: has(STALE),
                    lapsed: has(LAPSED),
                };
                let (outputs, wake) = past::step(&node, own, operand, now);
                for (id, value) in (id..).zip(outputs).take(node.op.info().outputs.into()) {
                    view.set(id, value, if value == view.value(id) { flags } else { flags | TOUCHED });
                }
                deadline = deadline.min(wake.at);
            }
        }
    }
    deadline
}
