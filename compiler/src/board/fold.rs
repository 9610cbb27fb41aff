//! Folds limits on calibrated 16-bit channels into raw counts, and leaves out the nodes that then nothing reads.

use std::ops::RangeInclusive;

use adp_embedded::monitor::{self, Range, Subject, Test, Wait};
use adp_embedded::op::Class;
use adp_embedded::table::channel::NARROW_TIMEOUT;
use adp_embedded::table::monitor::Entry;
use adp_embedded::value::Kind;
use adp_embedded::{NodeId, Op, Raw, Value};
use adp_program::{Monitor, Program};

/// More operators than this between a channel and a limit are no calibration.
const LONGEST_CHAIN: usize = 16;

/// All that 16 bits of a channel can be, if its samples are raw integers that fit in them.
pub fn counts(program: &Program, channel: NodeId) -> Option<RangeInclusive<i64>> {
    match program.channels.get(channel as usize)?.raw? {
        Raw::Unsigned(..=16) => Some(0..=u16::MAX.into()),
        Raw::Signed(..=16) => Some(i16::MIN.into()..=i16::MAX.into()),
        _ => None,
    }
}

pub(super) fn is_narrow(program: &Program, channel: NodeId) -> bool {
    counts(program, channel).is_some() && program.nodes[channel as usize].imm < NARROW_TIMEOUT
}

/// A limit with a channel for its subject and its constant bounds in that channel's counts, if it is the same limit.
///
/// Adding and multiplying by constants never turns back, however it rounds, so each range of values is one of counts.
pub fn limit(program: &Program, monitor: &Monitor) -> Option<Monitor> {
    let (subject, node) = (monitor.subject?, |id: NodeId| &program.nodes[id as usize]);
    let is_constant = |id: NodeId| node(id).op.class() == Class::Constant;
    let (mut channel, mut chain) = (subject.node, Vec::new());
    while node(channel).op.class() != Class::Input && chain.len() < LONGEST_CHAIN {
        let own = node(channel);
        chain.push(own);
        channel = match (own.op, own.args) {
            (Op::ToReal | Op::Neg | Op::IntNeg, [a, ..]) => a,
            (Op::Add | Op::Sub | Op::Mul | Op::Div | Op::IntAdd | Op::IntSub | Op::IntMul, [a, b, _])
                if is_constant(b) =>
            {
                a
            }
            (Op::Add | Op::Sub | Op::Mul | Op::IntAdd | Op::IntSub | Op::IntMul, [a, b, _]) if is_constant(a) => b,
            _ => return None,
        };
    }
    let (first, last) = counts(program, channel)?.into_inner();
    let key = |count: i64| {
        let value = chain.iter().rev().try_fold(Value::int(count), |x, own| {
            let value = own.op.apply(own.args.map(|id| if is_constant(id) { Value::int(node(id).imm) } else { x }));
            Some(value).filter(|_| own.op.info().result == Kind::Int && value.is_known() || value.as_real().is_finite())
        });
        value?.key(subject.int)
    };
    let rises = key(first)? <= key(last)?;
    // The first count from which a test of the key holds.
    let from = |test: &dyn Fn(i64) -> bool| {
        let (mut low, mut high) = (first, last + 1);
        while low < high {
            let middle = low + (high - low) / 2;
            if key(middle).is_some_and(test) { high = middle } else { low = middle + 1 }
        }
        low
    };
    let range = |Range { low, high }| {
        let (low, end) = if rises {
            (from(&|key| key >= low), from(&|key| key > high))
        } else {
            (from(&|key| key <= high), from(&|key| key < low))
        };
        if low < end { Range { low, high: end - 1 } } else { Range { low: 1, high: 0 } }
    };
    let mut folded = Monitor { subject: Some(Subject { node: channel, int: true }), ..monitor.clone() };
    for line in &mut folded.lines {
        if let Test::Bound { normal, raised, .. } = &mut line.test {
            (*normal, *raised) = (range(*normal), range(*raised));
        }
    }
    Some(folded)
}

/// The most counts in a row for which a folded limit that is nominal reaches nothing, if nothing else can move it.
fn band(program: &Program, folded: &Monitor) -> Option<RangeInclusive<i64>> {
    let channel = folded.subject.filter(|_| folded.guards.is_empty() && folded.controls.inhibit.is_none())?.node;
    let mut bands = vec![counts(program, channel).filter(|_| is_narrow(program, channel))?.into_inner()];
    for line in &folded.lines {
        let Test::Bound { inside, normal: Range { low, high }, .. } = line.test else { return None };
        let quiet = if !inside {
            vec![(low, high)]
        } else if low <= high {
            vec![(i64::MIN, low - 1), (high + 1, i64::MAX)]
        } else {
            continue;
        };
        let parts = bands.iter().flat_map(|band| quiet.iter().map(|own| (band.0.max(own.0), band.1.min(own.1))));
        bands = parts.filter(|(low, high)| low <= high).collect();
    }
    bands.into_iter().max_by_key(|(low, high)| high - low).map(|(low, high)| low..=high)
}

/// A monitor as a table has it, but with the program's numbers for nodes.
pub(super) struct Planned {
    pub monitor: Monitor,
    pub is_folded: bool,
    /// [`Entry::WATCHED`] and [`Entry::PACKED`].
    pub flags: u32,
}

pub(super) struct Plan {
    pub monitors: Vec<Planned>,
    /// By channel: the band of the limit that watches it.
    pub bands: Vec<Option<RangeInclusive<i64>>>,
    /// The nodes that the table has, in its order.
    pub order: Vec<usize>,
    /// By node: its number in the table, if it is there.
    pub numbers: Vec<Option<NodeId>>,
}

impl Plan {
    pub fn new(program: &Program) -> Self {
        let (mut bands, mut is_read) = (vec![None; program.channels.len()], vec![false; program.monitors.len()]);
        program.nodes.iter().filter(|node| node.op == Op::State).for_each(|node| is_read[node.imm as usize] = true);
        let plan = |(own, is_read): (&Monitor, bool)| {
            let folded = limit(program, own);
            let watch = folded.as_ref().and_then(|folded| {
                let slot = &mut bands[folded.subject?.node as usize];
                slot.is_none().then(|| band(program, folded).map(|band| *slot = Some(band)))?
            });
            let is_short = |wait| matches!(wait, Wait::Time(0) | Wait::Samples { count: ..=255, .. });
            let is_small = own.calls.len() + own.levels.len() <= Entry::PACKED_PARTS
                && own.levels.iter().all(|level| is_short(level.persist) && is_short(level.clear))
                && own.calls.iter().all(|call| call.response.delay == 0 && call.command.is_none());
            let flags = watch.map_or(0, |()| Entry::WATCHED | if is_small && !is_read { Entry::PACKED } else { 0 });
            Planned { is_folded: folded.is_some(), monitor: folded.unwrap_or_else(|| own.clone()), flags }
        };
        let monitors: Vec<_> = program.monitors.iter().zip(is_read).map(plan).collect();

        let mut is_needed: Vec<_> = program.nodes.iter().map(|node| node.op.class().is_kept()).collect();
        let required = program.commands.iter().filter_map(|command| command.safeguards.requires);
        monitors.iter().flat_map(Planned::operands).chain(required).for_each(|node| is_needed[node as usize] = true);
        for (id, node) in program.nodes.iter().enumerate().rev() {
            for &operand in node.operands().iter().chain(program.model_inputs(node)) {
                is_needed[operand as usize] |= is_needed[id];
            }
        }
        // Constants come straight after the channels, where a step can pass over them all at once.
        let mut order: Vec<_> = (0..program.nodes.len()).filter(|&id| is_needed[id]).collect();
        order[program.channels.len()..].sort_by_key(|&id| program.nodes[id].op.class() != Class::Constant);
        let mut numbers = vec![None; program.nodes.len()];
        (0..).zip(&order).for_each(|(number, &id)| numbers[id] = Some(number));
        Self { monitors, bands, order, numbers }
    }
}

impl Planned {
    /// The nodes that it reads. A limit counts the samples of its subject, whatever its waits name.
    pub fn operands(&self) -> Vec<NodeId> {
        let mut own = Monitor { levels: Vec::new(), ..self.monitor.clone() };
        own.levels.extend(self.monitor.levels.iter().filter(|_| own.subject.is_none()));
        monitor::operands(&own).collect()
    }

    pub fn state_words(&self) -> usize {
        if self.flags & Entry::PACKED != 0 { 1 } else { monitor::state_words(&self.monitor) }
    }
}
