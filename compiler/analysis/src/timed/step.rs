//! One possible step: which timers end, and the values of the terms that it looks at.

use adp_embedded::monitor::Severity;
use adp_embedded::{Op, Time, Value};

use super::zone::Zone;
use super::{Choices, Model, State, Timer};
use crate::logic::{Id, Origin, Term};

/// A step that has been taken.
pub struct Step<'a> {
    pub(super) model: &'a Model<'a>,
    pub(super) state: State,
    pub(super) choices: &'a mut Choices,
    zone: Zone,
    values: Vec<Option<Value>>,
    /// By function of the past: what it gives, once it has been stepped.
    outputs: Vec<Option<Value>>,
    pub(super) is_stepped: Vec<bool>,
    /// It follows an instant, at the same time and without samples.
    pub(super) follows_instant: bool,
    /// It was the first.
    pub(super) is_first: bool,
    is_possible: bool,
    /// Each monitor and response whose action is taken.
    pub taken: Vec<(usize, usize)>,
    /// Each whose action only a conflict can keep from that.
    pub asked: Vec<(usize, usize)>,
}

impl<'a> Step<'a> {
    /// `None` if these choices contradict each other.
    pub(super) fn take(model: &'a Model<'a>, before: &State, zone: &Zone, choices: &'a mut Choices) -> Option<Self> {
        let is_instant = |(past, mark): (&super::Past, &bool)| *mark && matches!(past.op, Op::Changed | Op::IntChanged);
        let (follows_instant, mut state, mut zone) =
            (model.pasts.iter().zip(&before.marks).any(is_instant), before.clone(), zone.clone());
        if !follows_instant {
            zone.wait();
        }
        for (timer, own) in state.timers.iter_mut().enumerate().filter(|(_, own)| **own == Timer::Running) {
            let (clock, duration) = (model.clocks[timer], model.duration(before, timer));
            if choices.either() {
                *own = Timer::Elapsed;
                (zone.limit(clock, 0, duration) && zone.limit(0, clock, -duration)).then_some(())?;
            } else {
                zone.limit(clock, 0, duration - 1).then_some(())?;
            }
        }
        let mut step = Self {
            model,
            is_first: !std::mem::replace(&mut state.has_started, true),
            state,
            choices,
            zone,
            values: vec![None; model.logic.terms.len()],
            outputs: vec![None; model.pasts.len()],
            is_stepped: vec![false; model.watchers.len()],
            follows_instant,
            is_possible: true,
            taken: Vec::new(),
            asked: Vec::new(),
        };
        (0..model.pasts.len()).for_each(|index| _ = step.past(index));
        (0..model.watchers.len()).for_each(|index| step.monitor(index));
        step.arbitrate();
        Some(step).filter(|step| step.is_possible)
    }

    pub(super) fn outcome(mut self) -> (State, Zone) {
        for (timer, &clock) in self.state.timers.iter().zip(&self.model.clocks) {
            if *timer != Timer::Running && clock > 0 {
                self.zone.set(clock, false);
            }
        }
        (self.state, self.zone)
    }

    /// The value of the model's condition.
    pub fn condition(&mut self) -> Option<bool> {
        self.truth(self.model.condition)
    }

    /// Whether a monitor has a severity raised.
    pub fn is_raised(&self, monitor: usize, severity: Severity) -> bool {
        self.state.monitors[monitor].is_raised(severity)
    }

    pub(super) fn start(&mut self, timer: usize, duration: Time) {
        self.state.timers[timer] = if duration == 0 { Timer::Elapsed } else { Timer::Running };
        if duration > 0 {
            self.zone.set(self.model.clocks[timer], true);
        }
    }

    pub(super) fn truth(&mut self, term: Id) -> Option<bool> {
        self.value(term).as_truth()
    }

    pub(super) fn holds(&mut self, term: Id) -> bool {
        self.truth(term) == Some(true)
    }

    /// A variable is chosen only when it is looked at, which keeps the choices few.
    fn value(&mut self, term: Id) -> Value {
        if let Some(known) = self.values[term] {
            return known;
        }
        let value = match self.model.logic.terms[term] {
            Term::Const(value) => value,
            Term::Free(index) => self.variable(index),
            Term::Op(Op::And, [a, ..]) if self.truth(a) == Some(false) => Value::truth(false),
            Term::Op(Op::Or, [a, ..]) if self.holds(a) => Value::truth(true),
            Term::Op(Op::Only, [_, b, _]) if !self.holds(b) => Value::UNKNOWN,
            Term::Op(Op::Select | Op::IntSelect | Op::TruthSelect, [a, b, c]) => {
                self.truth(a).map_or(Value::UNKNOWN, |holds| self.value(if holds { b } else { c }))
            }
            Term::Op(op, args) => op.apply(args.map(|it| self.value(it))),
        };
        *self.values[term].insert(value)
    }

    fn variable(&mut self, index: usize) -> Value {
        let (model, nodes) = (self.model, &self.model.logic.program.nodes);
        if let Origin::Node(id) = model.logic.variables[index].origin {
            if let Ok(past) = model.pasts.binary_search_by_key(&id, |past| past.node) {
                return self.past(past);
            }
            let is_second = nodes[id as usize].op == Op::Output;
            if let state @ adp_embedded::Node { op: Op::State, .. } = nodes[id as usize - usize::from(is_second)] {
                self.monitor(state.imm as usize);
                return self.state.monitors[state.imm as usize].outputs()[usize::from(is_second)];
            }
        }
        model.candidates[index][self.choices.among(model.candidates[index].len())]
    }

    /// The variable of a function of the past: what `held` gives if its operand is true, whether `once` is still
    /// running, and what `changed` gives if its operand is known.
    fn past(&mut self, index: usize) -> Value {
        if let Some(known) = self.outputs[index] {
            return known;
        }
        let past = &self.model.pasts[index];
        let (timer, duration) = (past.timer, self.model.logic.program.nodes[past.node as usize].imm);
        let (operand, was_marked, own) = (self.value(past.operand), self.state.marks[index], self.state.timers[timer]);
        let (is_marked, output) = match (past.op, operand.as_truth()) {
            (Op::Held, Some(true)) => {
                if own == Timer::Off {
                    self.start(timer, duration);
                }
                let is_held = self.state.timers[timer] == Timer::Elapsed;
                (was_marked && !is_held, if is_held { Some(true) } else { was_marked.then_some(false) })
            }
            (Op::Held, known) if known.is_some() || own == Timer::Off || self.holds(past.stale) => {
                self.state.timers[timer] = Timer::Off;
                (known.is_some(), None)
            }
            (Op::Held, _) => (was_marked, None),
            (Op::Once, holds) => {
                if holds != Some(true) && was_marked {
                    self.start(timer, duration);
                }
                if holds == Some(true) || self.state.timers[timer] == Timer::Elapsed {
                    self.state.timers[timer] = Timer::Off;
                }
                (holds == Some(true), Some(self.state.timers[timer] == Timer::Running))
            }
            _ => {
                // Nothing has been sampled or has gone stale since the instant, so its operand is still known.
                self.is_possible &= operand.is_known() || !was_marked || !past.is_sampled;
                let has_changed =
                    operand.is_known() && !self.follows_instant && !self.is_first && self.choices.either();
                (has_changed, Some(has_changed))
            }
        };
        self.state.marks[index] = is_marked;
        *self.outputs[index].insert(output.into())
    }
}
