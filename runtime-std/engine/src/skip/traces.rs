//! Traces that are all columns of one group are copied, so that the stepper need not visit their frames.

use adp_embedded::Time;

use super::columns::Columns;
use crate::plan::{Plan, Task};
use crate::stepper::Stepper;

/// It is all or none of them, since the points of one step share a row. Marks their tasks as `done`.
pub(super) fn copy(
    plan: &Plan,
    stepper: &mut Stepper,
    columns: &Columns,
    times: &[Time],
    done: &mut [bool],
) -> Option<()> {
    let (terms, source) = (&plan.program.traces, |node: u32| columns.sources[node as usize]);
    let lane = source(terms.first()?.node)?.lane;
    let (own, rows) = (&columns.lanes[lane], columns.lanes[lane].rows.len());
    let column = |node| source(node).filter(|it| it.lane == lane && it.column.real.len() == rows).map(|it| it.column);
    let is_in_step = |node| {
        let clocks = &plan.clocks[node];
        !clocks.is_empty() && clocks.iter().all(|&channel| source(channel).is_some_and(|it| it.lane == lane))
    };
    let each = terms.iter().map(|term| column(term.node).filter(|_| is_in_step(term.node)));
    let each: Vec<_> = each.collect::<Option<_>>()?;
    stepper.trace_columns(plan, (0..rows).filter_map(|row| Some(times[own.frame(row)?])), &each);
    done.iter_mut().zip(&plan.tasks).for_each(|(done, task)| *done |= matches!(task, Task::Trace { .. }));
    Some(())
}
