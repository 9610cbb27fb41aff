//! Which old monitor each new one is, and what can be proved of the two.

use std::collections::VecDeque;
use std::hash::Hash;

use adp_embedded::monitor::Trigger;
use adp_embedded::{Op, Time, Value};
use adp_program::canon::Canon;
use adp_program::{Call, Program};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::proof::{self, Order};
use crate::side::Side;

/// A proof about one monitor is carried this many links along a chain of others that read it.
const MAX_ROUNDS: usize = 16;

/// A monitor that both policies have.
#[derive(Clone, Copy)]
pub(crate) struct Pair {
    /// Its index in the old and in the new.
    pub monitors: [usize; 2],
    pub order: Order,
}

/// What a response asks for, and when.
pub(crate) type Request = ((u8, u8), Time, String, Vec<Option<u64>>);

pub(crate) fn request(program: &Program, call: &Call) -> Request {
    let on = match call.response.on {
        Trigger::Raised(severity) => (0, severity as u8),
        Trigger::Released(severity) => (1, severity as u8),
        Trigger::Nominal => (2, 0),
        Trigger::Blind => (3, 0),
    };
    (on, call.response.delay, program.call_text(call), call.args.iter().map(|Value(bits)| *bits).collect())
}

/// A monitor's requests in no order, and whether they are only made in shadow.
pub(crate) fn requests(program: &Program, monitor: usize) -> (Vec<Request>, bool) {
    let own = &program.monitors[monitor];
    let mut all: Vec<_> = own.calls.iter().map(|call| request(program, call)).collect();
    all.sort_unstable();
    (all, own.controls.shadow)
}

struct Matcher<'a> {
    sides: &'a [Side<'a>; 2],
    is_free: [Vec<bool>; 2],
    pairs: Vec<[usize; 2]>,
}

impl Matcher<'_> {
    /// Pairs the free monitors that have one mark, in order; or if `must_be_alone`, only where no others have it.
    fn by<K: Hash + Eq>(&mut self, must_be_alone: bool, mark: impl Fn(&Side, usize) -> Option<K>) {
        let mut groups = FxHashMap::<K, [VecDeque<usize>; 2]>::default();
        for (which, side) in self.sides.iter().enumerate() {
            let free = (0..side.program.monitors.len()).filter(|&index| self.is_free[which][index]);
            for (index, mark) in free.filter_map(|index| Some((index, mark(side, index)?))) {
                groups.entry(mark).or_default()[which].push_back(index);
            }
        }
        let groups = groups.into_values().filter(|[old, new]| !must_be_alone || old.len() + new.len() == 2);
        for (old, new) in groups.flat_map(|[old, new]| old.into_iter().zip(new)) {
            (self.is_free[0][old], self.is_free[1][new]) = (false, false);
            self.pairs.push([old, new]);
        }
    }
}

fn matched(sides: &[Side; 2]) -> Vec<[usize; 2]> {
    let is_free = sides.each_ref().map(|side| vec![true; side.program.monitors.len()]);
    let mut matcher = Matcher { sides, is_free, pairs: Vec::new() };
    matcher.by(false, |side, index| Some(side.program.monitors[index].name.clone()));
    matcher.by(false, |side, index| Some((side.keys.alarms[index], requests(&side.program, index))));
    matcher.by(true, |side, index| Some(side.keys.alarms[index]));
    // A template puts its use's name before a monitor's.
    matcher.by(true, |side, index| side.program.monitors[index].name.rsplit('.').next().map(str::to_owned));
    matcher.by(true, |side, index| side.program.monitors[index].subject.map(|it| side.keys.nodes[it.node as usize]));
    matcher.pairs.sort_unstable_by_key(|&[_, new]| new);
    matcher.pairs
}

/// The pairs, in the new policy's order. It leaves each side with its keys.
pub(crate) fn pairs(sides: &mut [Side; 2], canon: &mut Canon) -> Vec<Pair> {
    let states = sides[1].program.nodes.iter().filter(|node| node.op == Op::State);
    let read: FxHashSet<_> = states.map(|node| node.imm as usize).collect();
    let (mut proved, mut pairs) = (FxHashMap::default(), Vec::new());
    for _ in 0..MAX_ROUNDS {
        loop {
            sides.iter_mut().for_each(|side| side.keys = canon.keys(&side.program));
            if sides.each_ref().map(|side| canon.note_doubles(&side.program, &side.keys)) == [false; 2] {
                break;
            }
        }
        let mut has_news = false;
        let pair = |monitors: [usize; 2]| {
            let [old, new] = [0, 1].map(|which| sides[which].keys.alarms[monitors[which]]);
            if old == new {
                return Pair { monitors, order: Order::Same };
            }
            let order = *proved.entry((old, new)).or_insert_with(|| proof::order(sides, monitors, canon));
            has_news |= order == Order::Same && read.contains(&monitors[1]) && canon.alias(new, old);
            Pair { monitors, order }
        };
        pairs = matched(sides).into_iter().map(pair).collect();
        if !has_news {
            break;
        }
    }
    pairs
}
