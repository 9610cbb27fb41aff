//! What two monitors must have in common for the one to be sound if the other is. Most of a mission's are alike.

use std::hash::{Hash, Hasher};

use adp_embedded::monitor::{Test, Wait};
use adp_embedded::op::Class;
use adp_embedded::value::real_key;
use adp_embedded::{NodeId, Op};
use adp_program::Type;

use crate::Subject;

/// Larger monitors are seldom alike.
const MOST_NODES: usize = 48;

/// Keeps all that it is given, so that different shapes are never taken for one.
struct Bytes(Vec<u8>);

impl Hasher for Bytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend(bytes);
    }

    fn finish(&self) -> u64 {
        0
    }
}

struct Shape<'a> {
    subject: &'a Subject<'a>,
    out: Bytes,
    seen: Vec<NodeId>,
}

/// `None` for a monitor that depends on others, on a model or on safeguards.
pub(super) fn of(subject: &Subject, index: usize) -> Option<Vec<u8>> {
    let (monitor, source) = (&subject.program.monitors[index], &subject.policy.monitors[index]);
    let mut shape = Shape { subject, out: Bytes(Vec::with_capacity(512)), seen: Vec::new() };
    (monitor.guards.len(), monitor.lines.len(), monitor.levels.len(), monitor.calls.len()).hash(&mut shape.out);
    (
        monitor.controls.shadow,
        monitor.controls.starts_disabled,
        monitor.controls.inhibit.is_some(),
        monitor.subject.is_some(),
        source.has_otherwise,
    )
        .hash(&mut shape.out);
    monitor.guards.iter().chain(&monitor.controls.inhibit).try_for_each(|&node| shape.node(node))?;

    // Only the order of a plain channel's bounds matters.
    let is_plain = |node: NodeId| {
        subject
            .program
            .channels
            .get(node as usize)
            .is_some_and(|own| matches!(own.ty, Type::Real(_)) && own.raw.is_none())
    };
    let has_conditions = monitor.lines.iter().any(|line| matches!(line.test, Test::Holds(_)));
    let is_ranked =
        !has_conditions && monitor.subject.is_some_and(|own| is_plain(own.node) && !shape.seen.contains(&own.node));
    let cuts = |test| {
        if let Test::Bound { normal, raised, .. } = test {
            [normal, raised].map(|it| [it.low, it.high.saturating_add(1)])
        } else {
            [[0; 2]; 2]
        }
    };
    let mut order = vec![real_key(f64::NEG_INFINITY), real_key(f64::INFINITY) + 1];
    order.extend(monitor.lines.iter().flat_map(|line| cuts(line.test)).flatten());
    order.sort_unstable();
    monitor.subject.iter().try_for_each(|own| shape.node(own.node))?;
    for line in &monitor.lines {
        (line.severity, line.block).hash(&mut shape.out);
        match line.test {
            Test::Holds(nodes) => nodes.into_iter().try_for_each(|node| shape.node(node))?,
            Test::Bound { inside, .. } => {
                let rank = |cut: i64| if is_ranked { order.partition_point(|&own| own < cut) as i64 } else { cut };
                (0xffu8, inside, cuts(line.test).map(|pair| pair.map(rank))).hash(&mut shape.out);
            }
        }
    }
    for level in &monitor.levels {
        (level.severity, level.latch).hash(&mut shape.out);
        for wait in [level.persist, level.clear] {
            match wait {
                Wait::Time(duration) => (0u8, duration).hash(&mut shape.out),
                Wait::Samples { count, of } => {
                    (1u8, count).hash(&mut shape.out);
                    shape.node(of)?;
                }
            }
        }
    }
    for call in &monitor.calls {
        call.command.is_none().then_some(())?;
        (std::mem::discriminant(&call.response.on), call.response.on.severity(), call.response.delay)
            .hash(&mut shape.out);
    }
    Some(shape.out.0)
}

impl Shape<'_> {
    fn node(&mut self, id: NodeId) -> Option<()> {
        let (node, place) = (&self.subject.program.nodes[id as usize], self.seen.iter().position(|&own| own == id));
        self.out.write_u8(place.map_or(u8::MAX - 1, |place| place as u8));
        if place.is_some() {
            return Some(());
        }
        (self.seen.len() < MOST_NODES && node.op != Op::Model && node.op.class() != Class::Monitor)
            .then(|| self.seen.push(id))?;
        (node.op, node.imm, node.count).hash(&mut self.out);
        if let Some(own) = self.subject.program.channels.get(id as usize) {
            let enumeration = if let Type::Enum(index) = own.ty { Some(index) } else { None };
            (enumeration, own.every, own.raw.map(|raw| raw.to_string()), own.reading.is_some()).hash(&mut self.out);
        }
        node.operands().iter().try_for_each(|&operand| self.node(operand))
    }
}
