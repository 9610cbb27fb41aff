//! Remembers a limit's steps, so that a storm takes each different one once.
//!
//! If a limit only counts samples, and only its subject changes, then a step depends on nothing but the state before it
//! and the subject's band. The steps themselves are still the one state machine's.

use std::ops::Range;

use adp_embedded::monitor::{self, Change, Wait};

use super::exits::Exits;
use super::pending::Pending;
use super::solo::Run;
use crate::formula::EXACT;

/// Past these, looking a step up is no faster than taking it.
const MAX_STATES: usize = 256;
const MAX_CUTS: usize = 32;

/// A step from one state, with the subject in one band.
#[derive(Clone, Debug, Default)]
struct Turn {
    /// One more than the last row at which it was taken; 0 until it is known.
    after_row: usize,
    /// Where the turns of the state after it start.
    next: usize,
    hungry: bool,
    changes: Range<usize>,
}

#[derive(Debug, Default)]
pub(super) struct Memo {
    /// The states that have been met, with only what [`monitor::copy_live`] copies.
    states: Vec<u64>,
    /// For each of them, one for each band and then one for unknown.
    turns: Vec<Turn>,
    changes: Vec<Change>,
    /// The words of a state, and its turns.
    words: usize,
    bands: usize,
}

impl Memo {
    /// Takes a settled limit on from `row`, if it is of that kind and `exits` are all that it has. Gives the row after
    /// its last step, and whether it asks for that one.
    pub fn run(
        &mut self,
        run: &Run,
        state: &mut [u64],
        mut row: usize,
        exits: &mut Exits,
        pending: &mut Pending,
    ) -> Option<(usize, bool)> {
        let subject = run.spec.subject.filter(|_| !exits.any_change)?;
        let (cuts, values) = (&run.plan.cuts[subject.node], exits.values);
        let mut waits = run.spec.levels.iter().flat_map(|level| [level.persist, level.clear]);
        if waits.any(|wait| matches!(wait, Wait::Time(1..)))
            || cuts.len() > MAX_CUTS
            || subject.int && cuts.iter().any(|cut| cut.abs() > EXACT)
        {
            return None;
        }
        (self.words, self.bands) = (monitor::state_words(run.spec), cuts.len() + 2);
        self.states.clear();
        self.turns.clear();
        self.changes.clear();

        let (mut at, mut hungry) = (self.find(run, state), false);
        while let Some(&value) = values.get(row) {
            let band = if value.is_nan() { cuts.len() + 1 } else { cuts.iter().filter(|&&cut| cut <= value).count() };
            if self.turns[at + band].after_row == 0 {
                if self.turns.len() >= MAX_STATES * self.bands {
                    break;
                }
                self.learn(run, state, at + band, row);
            }
            let turn = &mut self.turns[at + band];
            (turn.after_row, at, hungry) = (row + 1, turn.next, turn.hungry);
            for &change in &self.changes[turn.changes.clone()] {
                run.say(row, change, pending);
            }
            row = if hungry { row + 1 } else { exits.at_or_after(run.plan, row + 1) };
        }
        self.replay(run, state);
        Some((row, hungry))
    }

    fn state_of(&self, turn: usize) -> &[u64] {
        &self.states[turn / self.bands * self.words..][..self.words]
    }

    /// Where a state's turns start.
    fn find(&mut self, run: &Run, state: &[u64]) -> usize {
        let known = self.states.len();
        self.states.resize(known + self.words, 0);
        let (old, new) = self.states.split_at_mut(known);
        monitor::copy_live(run.spec, state, new);
        if let Some(index) = old.chunks_exact(self.words).position(|old| old.iter().eq(&*new)) {
            self.states.truncate(known);
            return index * self.bands;
        }
        self.turns.resize(self.turns.len() + self.bands, Turn::default());
        self.turns.len() - self.bands
    }

    /// Takes a turn for the first time, in the monitor's own `state`.
    #[cold]
    fn learn(&mut self, run: &Run, state: &mut [u64], turn: usize, row: usize) {
        monitor::copy_live(run.spec, self.state_of(turn), state);
        let first = self.changes.len();
        let hungry = run.step(state, row, &mut |change| self.changes.push(change));
        let (next, changes) = (self.find(run, state), first..self.changes.len());
        self.turns[turn] = Turn { after_row: row + 1, next, hungry, changes };
    }

    /// Takes each turn again where it was last taken. That leaves every word of the state as all the steps would have,
    /// even those of runs that are over.
    fn replay(&self, run: &Run, state: &mut [u64]) {
        let taken = self.turns.iter().enumerate().filter_map(|(turn, it)| Some((it.after_row.checked_sub(1)?, turn)));
        let mut taken: Vec<_> = taken.collect();
        taken.sort_unstable();
        for (row, turn) in taken {
            monitor::copy_live(run.spec, self.state_of(turn), state);
            run.step(state, row, &mut |_| {});
        }
    }
}
