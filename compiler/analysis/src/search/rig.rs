//! A cone on the board's interpreter, whose state is cheap to copy.

use adp_embedded::monitor::{Change, Order, Signals, Status, Wait};
use adp_embedded::op::{Immediates, MAX_WINDOW};
use adp_embedded::table::{Interpreter, Table};
use adp_embedded::{NodeId, Op, Time, Value};
use adp_program::{Parts, Program, Type};

use crate::cone::Cone;

const SECOND: Time = 1_000_000_000;
/// What a window without `at most` is given room for.
const ROOM: u32 = 4096;

/// A time, and for each channel of a cone its sample if it has one.
pub type Frame = (Time, Vec<Option<Value>>);

/// A step in which something happened.
#[derive(Clone, Debug)]
pub struct Seen {
    /// When.
    pub time: Time,
    /// Each monitor of the cone that changed, and how.
    pub events: Vec<(usize, Change)>,
    /// The value of each of the cone's conditions.
    pub conditions: Vec<Option<bool>>,
    /// It is an instant, so the next step has the same time.
    is_instant: bool,
}

impl Seen {
    /// Whether a monitor's response has its action taken.
    pub fn takes(&self, monitor: usize, response: usize) -> bool {
        self.events.contains(&(monitor, Change::Action { response: response as u16 }))
    }
}

/// Runs a cone.
pub struct Rig<'c> {
    /// The cone.
    pub cone: &'c Cone,
    /// A time between frames at which no channel goes stale.
    pub period: Time,
    /// In so many frames of steady values, all that is going to happen does.
    pub horizon: usize,
    /// Up to so many frames, no window lacks room for what the ground engine would keep.
    pub faithful: usize,
    table: Table<Vec<u32>>,
    /// The table's nodes for the conditions, and for `changed`.
    conditions: Vec<NodeId>,
    instants: Vec<NodeId>,
}

/// The interpreter's memory.
pub type Memory = Vec<u64>;

/// The sum of the durations, and of the counts of samples, that can pass one after the other.
fn reach(program: &Program) -> (Time, u64) {
    let (mut time, mut samples) = (0 as Time, 0);
    for node in program.nodes.iter().filter(|node| {
        node.op.class().has_state() || node.op.arity() == 0 && node.op != Op::State && node.op.class().is_kept()
    }) {
        let is_timed =
            !matches!(node.op, Op::Model | Op::WeightedEwma | Op::RecordHigh | Op::Dspot | Op::DynamicThreshold);
        time = if node.op.arity() == 0 || node.op.is_gate() {
            time.max(node.imm)
        } else {
            time.saturating_add(if is_timed { node.imm } else { 0 })
        };
        samples += match program.network(node).and_then(|it| adp_embedded::model::Network::new(&it.words)) {
            Some(network) => network.window as u64 + u64::from(network.stride),
            None if node.op.immediates() == Immediates::Extent && (node.imm == 0 || !is_timed) => node.count.into(),
            None => u64::from(node.op.arity() > 0),
        };
    }
    let waits = program.monitors.iter().flat_map(|own| &own.levels).flat_map(|level| [level.persist, level.clear]);
    let (longest, most) = waits.fold((0, 0), |(longest, most), wait| match wait {
        Wait::Time(duration) => (duration.max(longest), most),
        Wait::Samples { count, .. } => (longest, count.max(most)),
    });
    let delay = program.monitors.iter().flat_map(|own| &own.calls).map(|call| call.response.delay).max().unwrap_or(0);
    let chained = 1 + program.nodes.iter().filter(|node| node.op == Op::State).count().min(3) as u32;
    (
        time.saturating_add(longest.saturating_mul(chained.into())).saturating_add(delay),
        samples + u64::from(most) * u64::from(chained),
    )
}

impl<'c> Rig<'c> {
    /// The most frames in a steady stretch.
    const LONGEST: u64 = 20_000;

    /// `None` if the cone is too large for a table.
    pub fn new(cone: &'c Cone) -> Option<Self> {
        let (mut parts, mut faithful) = (Parts::clone(&cone.program), usize::MAX);
        for node in &mut parts.nodes {
            if node.op.immediates() == Immediates::Extent && node.count == MAX_WINDOW {
                (node.count, faithful) = (ROOM, ROOM as usize / 2);
            }
        }
        let program = &Program::new(parts).ok()?;
        let board = adp_compiler::table(program).ok()?;
        let ((time, samples), channels) = (reach(program), program.channels.iter().zip(&program.nodes));
        let keeps_up = |(channel, node): (&adp_program::Channel, &adp_embedded::Node)| {
            let half = (node.imm > 0).then(|| (node.imm / 2).max(1));
            channel.every.filter(|&every| half.is_none() || every < node.imm).or(half)
        };
        let period = channels.filter_map(keeps_up).min().unwrap_or(SECOND * (time / SECOND / 100).max(1));
        let is_instant = |(node, _): &(&adp_embedded::Node, _)| matches!(node.op, Op::Changed | Op::IntChanged);
        Some(Self {
            cone,
            period,
            faithful,
            horizon: ((time / period) as u64 + samples + 2).min(Self::LONGEST) as usize,
            conditions: cone
                .conditions
                .iter()
                .map(|node| node.and_then(|node| board.numbers[node as usize]).unwrap_or(NodeId::MAX))
                .collect(),
            instants: program
                .nodes
                .iter()
                .zip(&board.numbers)
                .filter(is_instant)
                .filter_map(|(_, number)| *number)
                .collect(),
            table: Table::verify(board.table).ok()?,
        })
    }

    /// The monitors that wait for an operator to enable them. One does so at time 0.
    pub fn enabled(&self) -> impl Iterator<Item = usize> {
        (0..self.cone.monitors.len()).filter(|&index| self.cone.program.monitors[index].controls.starts_disabled)
    }

    /// The memory before the first frame.
    pub fn start(&self) -> Memory {
        let mut memory = vec![0; self.table.memory_words()];
        self.enabled().for_each(|index| _ = self.resume(&mut memory).order(0, index as u32, Order::Enable, |_, _| {}));
        memory
    }

    fn resume<'a>(&'a self, memory: &'a mut Memory) -> Interpreter<&'a [u32], &'a mut [u64]> {
        Interpreter::resume(self.table.borrowed(), &mut memory[..]).expect("the memory was made for the table")
    }

    /// Takes a frame, which must be later than the last, and gives the steps in which something happened.
    pub fn frame(&self, memory: &mut Memory, time: Time, samples: &[Option<Value>]) -> Vec<Seen> {
        let (samples, mut seen) =
            ((0..).zip(samples).filter_map(|(channel, sample)| Some((channel, (*sample)?))), Vec::<Seen>::new());
        _ = self.resume(memory).frame(time, samples, |event, view| {
            let is_instant = self.instants.iter().any(|&node| view.value(node).as_truth() == Some(true));
            if seen.last().is_none_or(|last| (last.time, last.is_instant) != (event.time, is_instant)) {
                let conditions = self.conditions.iter().map(|&node| view.value(node).as_truth()).collect();
                seen.push(Seen { time: event.time, events: Vec::new(), conditions, is_instant });
            }
            seen.last_mut().into_iter().for_each(|last| last.events.push((event.monitor.into(), event.change)));
        });
        seen
    }

    /// How badly a channel's sample reads: a short number best, and none or an invalid one worst.
    pub(crate) fn oddness(&self, channel: usize, sample: Option<Value>) -> usize {
        let Some(value) = sample.filter(|value| value.is_known()) else {
            return if sample.is_some() { 2000 } else { 1000 };
        };
        let is_whole = self.cone.program.channels[channel].ty == Type::Int;
        let number = if is_whole { value.as_int().unwrap_or(0) as f64 } else { value.as_real() };
        number.to_string().len() + usize::from(number < 0.0)
    }

    /// Where each monitor stands.
    pub fn statuses(&self, memory: &mut Memory) -> Vec<Status> {
        self.resume(memory).statuses().collect()
    }

    /// Nothing happens without a frame before this.
    pub fn deadline(&self, memory: &mut Memory) -> Time {
        self.resume(memory).deadline()
    }
}
