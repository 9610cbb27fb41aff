//! Storing values, and waking the tasks that can tell.

use adp_embedded::past::Outputs;
use adp_embedded::{NodeId, Value};

use super::Stepper;
use crate::formula::Slot;
use crate::plan::{Plan, Word};

impl Stepper {
    /// Stores a node's outputs.
    #[inline(always)]
    pub(super) fn publish(&mut self, plan: &Plan, id: NodeId, [first, second]: Outputs) {
        self.store(plan, id, first);
        if plan.program.nodes[id as usize].op.has_second_output() {
            self.store(plan, id + 1, second);
        }
    }

    #[inline(always)]
    fn store(&mut self, plan: &Plan, id: NodeId, value: Value) {
        let slot = Slot::new(value, plan.is_int[id as usize]);
        let before = std::mem::replace(&mut self.slots[id as usize], slot);
        self.wake_changed(plan, id, before, slot);
    }

    #[inline]
    pub fn wake_readers(&mut self, plan: &Plan, node: NodeId) {
        plan.wakes.each(node, |word| self.woken.insert_word(word.index, word.on_change | word.on_crossing));
    }

    /// Wakes the readers that can tell a node's slot from what it was.
    #[inline(always)]
    pub(super) fn wake_changed(&mut self, plan: &Plan, node: NodeId, before: Slot, after: Slot) {
        if !before.is_same(after) {
            plan.wakes.each(
                node,
                #[inline(always)]
                |word| {
                    let tasks = self.noticing(plan, node, word, before.real, after.real);
                    self.woken.insert_word(word.index, tasks);
                },
            );
        }
    }

    /// The tasks of a word to which a change of a node matters.
    #[inline(always)]
    pub(super) fn noticing(&mut self, plan: &Plan, node: NodeId, word: &Word, before: f64, after: f64) -> u64 {
        if word.on_crossing == 0 {
            return word.on_change;
        }
        let band = &mut self.bands[node as usize];
        if !band.contains(after) {
            *band = plan.band(node, after);
        }
        word.on_change | if band.contains(before) { 0 } else { word.on_crossing }
    }
}
