//! A limited node's bands over one segment.
//!
//! The bounds of a `when` that does not apply may lie in the midst of the samples. They are left out, on the guess
//! that the guards stay as they are. Where that proves wrong, the exits are searched for again with all the bounds.

use adp_embedded::NodeId;

use super::columns::Columns;
use super::scan::{self, Scanned, Until};
use super::still::Stillness;
use crate::plan::{Band, Cut, Plan, Task, TaskId};
use crate::stepper::Stepper;

/// The cuts that matter to a node. If it is not limited, there are none, so that only NaN is an exit.
#[derive(Default)]
pub(super) struct Bands {
    cuts: Vec<f64>,
    is_int: bool,
}

impl Bands {
    pub fn set(&mut self, plan: &Plan, stepper: &Stepper, node: NodeId) {
        let is_limited = plan.is_limited[node as usize];
        let cuts = plan.owned_cuts[node].iter().filter(|cut| is_limited && applies(plan, stepper, cut));
        self.cuts.clear();
        self.cuts.extend(cuts.map(|cut| cut.at));
        self.is_int = is_limited && plan.is_int[node as usize];
    }

    #[inline]
    pub fn around(&self, value: f64) -> Band {
        Band::around(&self.cuts, self.is_int, value)
    }
}

/// Whether a cut's block is chosen by the guards as they now are, or may be.
fn applies(plan: &Plan, stepper: &Stepper, cut: &Cut) -> bool {
    let Some((monitor, block)) = cut.block else { return true };
    let guards = plan.program.monitors[monitor as usize].guards.iter();
    usize::from(block) == 1 + guards.take_while(|&&guard| stepper.slots[guard as usize].real == 0.0).count()
}

impl Columns<'_> {
    /// Lists the exits of a computed column, if it is limited, while it is in the cache.
    pub(super) fn list_exits(&mut self, plan: &Plan, stepper: &Stepper, node: NodeId) {
        let Some(source) =
            self.sources[node as usize].filter(|it| it.exits.is_none() && plan.is_limited[node as usize])
        else {
            return;
        };
        let (mut bands, mut scanned) = (Bands::default(), [Scanned::default()]);
        bands.set(plan, stepper, node);
        scanned[0].start(source.column.real, stepper.slots[node as usize].real);
        scan::list_exits(&mut scanned, |_, value| bands.around(value));
        let exits = self.keep_exits(plan, node, &scanned[0]);
        self.sources[node as usize].iter_mut().for_each(|source| source.exits = exits);
    }

    /// Lists the rows in which a condition changes from what it was `before`, unless they are many. Tells whether all
    /// rows are the same.
    pub(super) fn list_changes(&mut self, values: &[f64], mut before: f64) -> bool {
        let (start, mut row) = (self.exits.len(), 0);
        while self.exits.len() - start <= 2 + values.len() / 64 {
            row += scan::find(&values[row..], Until::other_than(before));
            self.exits.push(row as u32);
            let Some(&value) = values.get(row) else { return matches!(self.exits[start..], [_] | [0, _]) };
            (row, before) = (row + 1, value);
        }
        self.exits.truncate(start);
        false
    }

    /// Whether a task only compares its inputs with constants, and all of them stay in their bands.
    pub(super) fn crosses_no_cut(&self, plan: &Plan, stepper: &Stepper, task: TaskId) -> bool {
        let stays = |&input: &NodeId| {
            let values = self.sources[input as usize].map_or(&[][..], |source| source.column.real);
            scan::find(values, Until::Outside(plan.band(input, stepper.slots[input as usize].real))) == values.len()
        };
        matches!(plan.tasks[task as usize], Task::Formula { index, .. }
            if plan.only_compares[index as usize] && plan.formulas[index as usize].inputs.iter().all(stays))
    }

    /// Forgets the exits that were listed without a bound whose guards may change.
    pub(super) fn check_guards(&mut self, plan: &Plan, stepper: &Stepper) {
        let mut still = Stillness::new(self);
        for &node in &plan.guarded {
            let Some(source) = self.sources[node as usize].filter(|source| source.exits.is_some()) else { continue };
            let left_out = plan.owned_cuts[node].iter().filter(|cut| !applies(plan, stepper, cut));
            let mut guards =
                left_out.filter_map(|cut| cut.block).flat_map(|it| &plan.program.monitors[it.0 as usize].guards);
            if guards.all(|&guard| still.holds(plan, stepper, self, guard)) {
                continue;
            }
            let values = source.column.real;
            let band = plan.band(node, stepper.slots[node as usize].real);
            // A sample of the rows tells whether this is costly.
            *self.waste += 16 * values.iter().step_by(16).filter(|&&value| !band.contains(value)).count();
            self.sources[node as usize].iter_mut().for_each(|source| source.exits = None);
        }
    }
}
