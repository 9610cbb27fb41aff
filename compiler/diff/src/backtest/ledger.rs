//! What each policy did, and which of the one's alarms and actions are which of the other's.

use std::collections::BTreeMap;

use adp_embedded::NEVER;
use adp_runtime::{Change, Event, Program, Time};

use super::{Backtest, Shift};

/// When something happened, and the stretch of time that it belongs to. An end that did not come is [`NEVER`].
#[derive(Clone, Copy)]
struct Mark {
    time: Time,
    span: [Time; 2],
}

#[derive(Default)]
struct Account {
    /// By level: when its state rose to that or above, and when it fell below.
    raised: Vec<Vec<[Time; 2]>>,
    /// When it left nominal or returned there.
    turns: Vec<Time>,
    /// Each action's time and response, and how many turns came before it.
    actions: Vec<(Time, u16, usize)>,
}

pub(super) struct Ledger<'p> {
    program: &'p Program,
    accounts: Vec<Account>,
}

impl<'p> Ledger<'p> {
    pub fn new(program: &'p Program) -> Self {
        let account =
            |own: &adp_program::Monitor| Account { raised: vec![Vec::new(); own.levels.len()], ..Account::default() };
        Self { program, accounts: program.monitors.iter().map(account).collect() }
    }

    pub fn add(&mut self, event: &Event) {
        let own = &mut self.accounts[event.monitor];
        match event.change {
            Change::Alarm { from, to, .. } => {
                own.turns.extend((from.is_none() || to.is_none()).then_some(event.time));
                for (level, spans) in self.program.monitors[event.monitor].levels.iter().zip(&mut own.raised) {
                    match ([from, to].map(|state| state >= Some(level.severity)), spans.last_mut()) {
                        ([false, true], _) => spans.push([event.time, NEVER]),
                        ([true, false], Some([_, end])) => *end = event.time,
                        _ => {}
                    }
                }
            }
            Change::Action { response } => own.actions.push((event.time, response, own.turns.len())),
            _ => {}
        }
    }

    /// A monitor's marks, by whether they are of actions and by what they are of.
    fn marks(&self, index: usize) -> Vec<((bool, String), Mark)> {
        let (monitor, own) = (&self.program.monitors[index], &self.accounts[index]);
        let alarms = monitor.levels.iter().zip(&own.raised).flat_map(|(level, spans)| {
            spans.iter().map(|&span| ((false, level.severity.name().into()), Mark { time: span[0], span }))
        });
        let actions = own.actions.iter().map(|&(time, response, turns)| {
            let span = [
                own.turns[..turns].last().copied().unwrap_or(Time::MIN),
                own.turns.get(turns).copied().unwrap_or(NEVER),
            ];
            ((true, self.program.call_text(&monitor.calls[usize::from(response)])), Mark { time, span })
        });
        alarms.chain(actions).collect()
    }
}

/// Walks two lists in time order, and gives the marks that `belong` together, and those of each that are left.
fn merge([old, new]: [Vec<Mark>; 2], belong: impl Fn(&Mark, &Mark) -> bool) -> (Vec<[Mark; 2]>, [Vec<Mark>; 2]) {
    let (mut both, mut left, mut rest) = (Vec::new(), [Vec::new(), Vec::new()], [&old[..], &new[..]]);
    while let [[a, ..], [b, ..]] = rest {
        if belong(a, b) {
            both.push([*a, *b]);
            rest = rest.map(|own| &own[1..]);
        } else {
            let earlier = usize::from(b.time < a.time);
            left[earlier].extend(rest[earlier].split_off_first());
        }
    }
    left.iter_mut().zip(rest).for_each(|(left, rest)| left.extend(rest));
    (both, left)
}

/// Adds what one monitor, which either policy may lack, does differently.
pub(super) fn compare(ledgers: [&Ledger; 2], monitors: [Option<usize>; 2], out: &mut Backtest) {
    let (mut kinds, mut name) = (BTreeMap::<_, [Vec<Mark>; 2]>::new(), "");
    for (which, index) in monitors.into_iter().enumerate().filter_map(|(which, index)| Some((which, index?))) {
        name = &ledgers[which].program.monitors[index].name;
        ledgers[which]
            .marks(index)
            .into_iter()
            .for_each(|(kind, mark)| kinds.entry(kind).or_default()[which].push(mark));
    }
    for ((is_action, what), marks) in kinds {
        let (punctual, left) = merge(marks, |a, b| a.time == b.time);
        let (moved, [lost, gained]) = merge(left, |a, b| a.span[0].max(b.span[0]) < a.span[1].min(b.span[1]));
        let when = |mark: Mark| (mark.time, Some(mark.span[1]).filter(|&end| end != NEVER && !is_action));
        let both = punctual.into_iter().chain(moved).map(|marks| marks.map(Some));
        let all = both
            .chain(lost.into_iter().map(|it| [Some(it), None]))
            .chain(gained.into_iter().map(|it| [None, Some(it)]));
        for times in all.map(|marks| marks.map(|mark| mark.map(when))) {
            match times[0] == times[1] {
                true => out.same[usize::from(is_action)] += 1,
                false => out.shifts.push(Shift { monitor: name.into(), what: what.clone(), is_action, times }),
            }
        }
    }
}
