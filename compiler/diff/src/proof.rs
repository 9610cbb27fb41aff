//! Proves that one monitor is raised whenever another is, by induction over steps.
//!
//! The invariant is that, for each severity of the lax monitor, the strict one has its counterpart raised if the lax
//! one has it, is at least as far along a run towards it, and no further along a run away from it. A step keeps that
//! if both count the same samples and are silenced together, the strict one's condition is never lower (false, unknown,
//! true), and staleness never breaks a run in the lax one's favour.

use std::collections::{BTreeMap, BTreeSet};

use adp_analysis::cone::{Cone, Part};
use adp_analysis::logic::{Answer, Id, Judged, Logic};
use adp_embedded::monitor::{Level, Severity, Wait};
use adp_embedded::op::Class;
use adp_embedded::{NodeId, Op};
use adp_program::canon::Canon;
use adp_program::{Monitor, Program, Walker};

use crate::side::Side;

/// What is proved of a new monitor's state against the old one's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    /// It is the same, as are its blindness and its inhibition, whatever operators command.
    Same,
    /// It is never lower, until an operator commands something.
    Stricter,
    /// It is never higher, likewise.
    Looser,
    /// Nothing.
    Unknown,
}

struct Judge<'p> {
    monitor: &'p Monitor,
    terms: Judged,
    /// The severities whose being raised changes a condition, as bits.
    sticky: u8,
}

struct Prover<'p> {
    logic: Logic<'p>,
    /// What is true in every step, though the logic does not know it.
    facts: Id,
}

fn bit(severity: Severity) -> u8 {
    1 << severity as u8
}

fn subsets(bits: u8) -> impl Iterator<Item = u8> + Clone {
    (0..=bits).filter(move |set| set & !bits == 0)
}

/// The two ways in which one truth can be above another.
fn exceptions(logic: &mut Logic, low: Id, high: Id) -> [Id; 2] {
    [(low, high, true), (high, low, false)].map(|(cause, effect, value)| {
        let both = [logic.is(cause, value), logic.is_not(effect, value)];
        logic.all(both)
    })
}

pub(crate) fn order(sides: &[Side; 2], monitors: [usize; 2], canon: &mut Canon) -> Order {
    let mut prove = || {
        let part = |which: usize| {
            Some(Part { program: sides[which].bare()?, monitors: &monitors[which..=which], condition: None })
        };
        let cone = Cone::new(&[part(0)?, part(1)?])?;
        let program = canon.merged(&cone.program)?;
        let mut prover = Prover::new(&program);
        let [old, new] = [0, 1].map(|which| prover.judge(cone.monitor(which, monitors[which])));
        Some(match () {
            () if prover.is_same(&old, &new) => Order::Same,
            () if prover.covers(&new, &old) => Order::Stricter,
            () if prover.covers(&old, &new) => Order::Looser,
            () => Order::Unknown,
        })
    };
    prove().unwrap_or(Order::Unknown)
}

/// Whether two truths, one from each of two programs, are proved to have the same value in every step.
pub(crate) fn are_equal(conditions: [(&Program, NodeId); 2], canon: &mut Canon) -> bool {
    let parts = conditions.map(|(program, node)| Part { program, monitors: &[], condition: Some(node) });
    Cone::new(&parts).and_then(|cone| canon.merged(&cone.program)).is_some_and(|program| {
        let (mut prover, last) = (Prover::new(&program), program.monitors.len() - 1);
        let [old, new] = [last - 1, last].map(|keeper| prover.judge(keeper));
        prover.is_same(&old, &new)
    })
}

impl<'p> Prover<'p> {
    /// Of two timers on one condition, the longer `once` is never lower, and the longer `held` or `since` never higher.
    fn new(program: &'p Program) -> Self {
        let (mut logic, mut facts) = (Logic::new(program), Vec::new());
        let mut timers = BTreeMap::<_, NodeId>::new();
        for (id, node) in
            (0..).zip(&program.nodes).filter(|(_, node)| matches!(node.op, Op::Held | Op::Once | Op::Quiet))
        {
            timers.entry((node.op as u8, node.args[0], node.imm)).or_insert(id);
        }
        for (((op, operand, _), &short), ((next, its, _), &long)) in timers.iter().zip(timers.iter().skip(1)) {
            if (op, operand) == (next, its) {
                let [low, high] =
                    if *op == Op::Once as u8 { [short, long] } else { [long, short] }.map(|it| logic.value(it));
                for exception in exceptions(&mut logic, low, high) {
                    facts.push(logic.not(exception));
                }
            }
        }
        Self { facts: logic.all(facts), logic }
    }

    fn is_impossible(&mut self, goals: &[Id]) -> bool {
        let goals = || goals.iter().copied();
        self.logic.solve(goals()) == Answer::Never
            || self.facts != Logic::TRUE && self.logic.solve(goals().chain([self.facts])) == Answer::Never
    }

    fn judge(&mut self, index: usize) -> Judge<'p> {
        let terms = self.logic.judge(index);
        let sticky = terms.lines.iter().filter(|(_, [normal, raised])| normal != raised);
        let sticky = sticky.fold(0, |bits, (severity, _)| bits | bit(*severity));
        Judge { monitor: &self.logic.program.monitors[index], terms, sticky }
    }

    fn reached(&mut self, own: &Judge, severity: Severity, raised: u8) -> Id {
        self.logic.reached(&own.terms, severity, |severity| raised & bit(severity) != 0)
    }

    /// Whether `high` is true if `low` is, and `low` false if `high` is.
    fn implies(&mut self, low: Id, high: Id) -> bool {
        low == high || exceptions(&mut self.logic, low, high).iter().all(|&it| self.is_impossible(&[it]))
    }

    fn equals(&mut self, a: Id, b: Id) -> bool {
        self.implies(a, b) && self.implies(b, a)
    }

    /// Whether two nodes have their valid samples in the same steps.
    fn tick_together(&mut self, a: NodeId, b: NodeId) -> bool {
        let nodes = &self.logic.program.nodes;
        let clocks = |root: NodeId| {
            let mut walker = Walker::new(nodes);
            let under = walker.along([root], adp_embedded::Node::clocks).iter().copied();
            under.filter(|&id| nodes[id as usize].op.class() == Class::Input).collect::<BTreeSet<_>>()
        };
        a == b
            || clocks(a) == clocks(b) && {
                let [a, b] = [a, b].map(|node| self.logic.value(node));
                let [a, b] = [a, b].map(|value| self.logic.known(value));
                self.equals(a, b)
            }
    }

    /// Whether their runs move on, and are silenced, in the same steps.
    fn keep_step(&mut self, a: &Judge, b: &Judge) -> bool {
        let have_one_clock = match (a.monitor.subject, b.monitor.subject) {
            (Some(a), Some(b)) => self.tick_together(a.node, b.node),
            (a, b) => a == b,
        };
        have_one_clock && self.equals(a.terms.inhibited, b.terms.inhibited)
    }

    /// Whether a run of `short` is complete when one of `long` is, if it starts no later.
    fn is_within(&mut self, own: &Judge, short: Wait, long: Wait) -> bool {
        match (short, long) {
            _ if is_at_once(own, short) => true,
            (Wait::Time(short), Wait::Time(long)) => short <= long,
            (Wait::Samples { count: short, of: a }, Wait::Samples { count: long, of: b }) => {
                short <= long && (own.monitor.subject.is_some() || self.tick_together(a, b))
            }
            _ => false,
        }
    }

    /// Whether, while neither condition is known, the one run is never broken without the other.
    fn breaks_with(&mut self, [first, second]: [Id; 2], conditions: [Id; 2]) -> bool {
        let known = conditions.map(|condition| self.logic.known(condition));
        let [a, b, goes_on] = [known[0], known[1], second].map(|term| self.logic.not(term));
        first == second || self.is_impossible(&[a, b, first, goes_on])
    }

    /// Whether `strict` has the level `high` raised whenever `lax` has `low`, given each state that they can be in.
    fn follows(&mut self, (strict, high): (&Judge, Level), (lax, low): (&Judge, Level), states: &[[u8; 2]]) -> bool {
        let holds_longer = high.latch || !low.latch && self.is_within(lax, low.clear, high.clear);
        if !holds_longer || !self.is_within(strict, high.persist, low.persist) {
            return false;
        }
        let (own, other) =
            (self.logic.breaks(strict.monitor, high.severity), self.logic.breaks(lax.monitor, low.severity));
        let conditions =
            |&[a, b]: &[u8; 2]| [self.reached(strict, high.severity, a), self.reached(lax, low.severity, b)];
        states.iter().map(conditions).collect::<BTreeSet<_>>().into_iter().all(|both| {
            self.implies(both[1], both[0])
                && (is_at_once(strict, high.persist) || self.breaks_with([own, other], both))
                && (high.latch || is_at_once(lax, low.clear) || self.breaks_with([other, own], both))
        })
    }

    fn is_same(&mut self, a: &Judge, b: &Judge) -> bool {
        let shape = |own: &Judge| {
            let levels = own.monitor.levels.iter().map(|level| (level.severity, level.latch));
            (levels.collect::<Vec<_>>(), own.monitor.controls.starts_disabled)
        };
        let states: Vec<_> = subsets(a.sticky | b.sticky).map(|raised| [raised; 2]).collect();
        let mut levels = a.monitor.levels.iter().zip(&b.monitor.levels);
        shape(a) == shape(b)
            && self.keep_step(a, b)
            && levels.all(|(&x, &y)| self.follows((a, x), (b, y), &states) && self.follows((b, y), (a, x), &states))
    }

    fn covers(&mut self, strict: &Judge, lax: &Judge) -> bool {
        let [is_off, other_is_off] = [strict, lax].map(|own| own.monitor.controls.starts_disabled);
        if is_off != other_is_off {
            return other_is_off;
        }
        let counterpart =
            |low: &Level| Some((*strict.monitor.levels.iter().find(|it| it.severity >= low.severity)?, *low));
        let Some(levels) = lax.monitor.levels.iter().map(counterpart).collect::<Option<Vec<_>>>() else { return false };
        let keeps_invariant = |&[own, other]: &[u8; 2]| {
            levels
                .iter()
                .all(|(high, low)| other & bit(low.severity) == 0 || strict.sticky & !own & bit(high.severity) == 0)
        };
        let states = subsets(strict.sticky).flat_map(|own| subsets(lax.sticky).map(move |other| [own, other]));
        let states: Vec<_> = states.filter(keeps_invariant).collect();
        self.keep_step(strict, lax)
            && levels.iter().all(|&(high, low)| self.follows((strict, high), (lax, low), &states))
    }
}

/// A limit's run starts at a sample, so its first completes a count of one.
fn is_at_once(own: &Judge, wait: Wait) -> bool {
    wait == Wait::Time(0) || own.monitor.subject.is_some() && matches!(wait, Wait::Samples { count: 1, .. })
}
