//! Takes each monitor that needs nothing from the stepper through a whole segment, on its own.
//!
//! Such a monitor has no deadline, nothing reads it, and what it reads is either a column of one lane or does not
//! change. Its steps then need no queue, and it takes the same ones that the stepper would. Its events wait in
//! [`Pending`] for their turn.

use adp_embedded::monitor::{self, Change, Signals};
use adp_embedded::{NodeId, Time, Value};
use adp_program::Monitor;

use super::columns::Columns;
use super::exits::Exits;
use super::lane::Lane;
use super::memo::Memo;
use super::pending::Pending;
use super::still::Stillness;
use crate::event::Cause;
use crate::formula::Column;
use crate::plan::Plan;
use crate::stepper::{Stepper, View};

/// After so many steps in a segment, a limit is likely to repeat itself.
const STEPS_BEFORE_MEMO: usize = 24;

/// Runs the monitors that can go alone, and marks their tasks in `done`.
pub(super) fn run(
    plan: &Plan,
    stepper: &mut Stepper,
    columns: &Columns,
    times: &[Time],
    done: &mut [bool],
    pending: &mut Pending,
) {
    let mut still = Stillness::new(columns);
    let (mut exits, mut moving, mut memo) = (Vec::new(), Vec::new(), Memo::default());
    for solo in &plan.solos {
        let (spec, reads) = (&plan.program.monitors[solo.index as usize], &plan.solo_reads[solo.index]);
        let nodes = || reads.iter().map(|read| read.node).chain(spec.causes.iter().copied());
        let source = |node: NodeId| columns.sources[node as usize].as_ref();
        let Some(lane) = monitor::counted(spec).chain(nodes()).find_map(source).map(|it| it.lane) else { continue };
        let in_lane = |node: NodeId| {
            let source = source(node).filter(|it| it.lane == lane)?;
            Some(Moving { node, column: source.column, int: plan.is_int[node as usize] })
        };
        // A timer stands for an order that is still to be carried out.
        if stepper.timers.is_armed(solo.task)
            || !monitor::counted(spec).all(|node| in_lane(node).is_some())
            || !nodes().all(|node| in_lane(node).is_some() || still.holds(plan, stepper, columns, node))
        {
            continue;
        }
        moving.clear();
        moving.extend(spec.subject.map(|it| it.node).into_iter().chain(nodes()).filter_map(in_lane));
        exits.clear();
        exits.extend(reads.iter().filter(|read| in_lane(read.node).is_some()).filter_map(|read| {
            Exits::new(plan, columns, read.node, read.any_change, stepper.slots[read.node as usize].real)
        }));
        let hungry = stepper.hungry.contains(solo.task);
        let (others, state) = stepper.monitor(plan, solo.index);
        let run = Run { plan, index: solo.index, spec, lane: &columns.lanes[lane], times, moving: &moving, others };
        let hungry = run.to_end(state, hungry, &mut exits, &mut memo, pending);
        stepper.hungry.set(solo.task, hungry);
        done[solo.task as usize] = true;
    }
}

/// A node that is a column of the monitor's lane.
struct Moving<'a> {
    node: NodeId,
    column: Column<'a>,
    int: bool,
}

impl Moving<'_> {
    #[inline(always)]
    fn value(&self, row: usize) -> Value {
        self.column.slot(row).value(self.int)
    }
}

/// One monitor on the rows of its lane.
pub(super) struct Run<'a> {
    pub plan: &'a Plan,
    index: u32,
    pub spec: &'a Monitor,
    lane: &'a Lane<'a>,
    times: &'a [Time],
    /// What it reads most comes first.
    moving: &'a [Moving<'a>],
    others: View<'a>,
}

impl Run<'_> {
    /// Steps it at each row that is an exit, or that it has asked for. Tells whether it asks for the next.
    fn to_end(
        &self,
        state: &mut [u64],
        mut hungry: bool,
        exits: &mut [Exits],
        memo: &mut Memo,
        pending: &mut Pending,
    ) -> bool {
        let (mut row, mut steps, mut has_tried_memo) = (0, 0, false);
        loop {
            if !hungry {
                row = exits.iter_mut().fold(usize::MAX, |first, exits| first.min(exits.at_or_after(self.plan, row)));
            }
            if row >= self.lane.rows.len() {
                return hungry;
            }
            if steps >= STEPS_BEFORE_MEMO && !has_tried_memo && monitor::is_settled(state) {
                has_tried_memo = true;
                if let [exits] = exits
                    && let Some(stop) = memo.run(self, state, row, exits, pending)
                {
                    (row, hungry) = stop;
                    continue;
                }
            }
            hungry = self.step(state, row, &mut |change| self.say(row, change, pending));
            (row, steps) = (row + 1, steps + 1);
        }
    }

    /// One step, and what it reports. Tells whether the monitor asks for the next sample.
    #[inline(never)]
    pub fn step(&self, state: &mut [u64], row: usize, say: &mut dyn FnMut(Change)) -> bool {
        let wake = monitor::step(self.spec, state, &self.at(row), self.times[self.frame(row)]);
        if monitor::has_news(state) {
            monitor::report(state, self.spec.calls.len(), say);
        }
        wake.on_sample
    }

    #[inline(always)]
    pub fn say(&self, row: usize, change: Change, pending: &mut Pending) {
        pending.push(self.frame(row), self.index, change);
        for &node in &self.spec.causes {
            pending.push_cause(Cause { value: self.at(row).value(node), stale: self.others.is_stale_itself(node) });
        }
    }

    #[inline(always)]
    fn frame(&self, row: usize) -> usize {
        self.lane.frame(row).expect("the lane has the row")
    }

    #[inline(always)]
    fn at(&self, row: usize) -> Row<'_> {
        Row { run: self, row, first: (self.moving[0].node, self.moving[0].value(row)) }
    }

    #[inline(never)]
    fn value(&self, node: NodeId, row: usize) -> Value {
        self.moving.iter().find(|it| it.node == node).map_or_else(|| self.others.value(node), |it| it.value(row))
    }
}

/// The graph at one row of a lane.
struct Row<'a> {
    run: &'a Run<'a>,
    row: usize,
    first: (NodeId, Value),
}

impl Signals for Row<'_> {
    #[inline(always)]
    fn value(&self, node: NodeId) -> Value {
        if node == self.first.0 { self.first.1 } else { self.run.value(node, self.row) }
    }

    /// A monitor asks only about what it counts, which has a sample in every row.
    #[inline(always)]
    fn sampled(&self, _: NodeId) -> bool {
        true
    }

    #[inline(always)]
    fn stale(&self, node: NodeId) -> bool {
        self.run.others.stale(node)
    }
}
