//! Whether a formula can be true: a search through the cells of its variables, which gives up on a branch as soon as the
//! formula is decided.

use adp_embedded::{Op, Value};

use super::{Candidates, Id, Logic, Origin, Term};

/// About how many operators one question may evaluate.
const EFFORT: usize = 400_000;

/// By variable: its value, unless any will do.
pub type Valuation = Vec<Option<Value>>;

/// Whether a formula can be true.
#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// In no step of any run.
    Never,
    /// With these values. If all are of channels, that can really happen.
    With(Valuation),
    /// The search was given up.
    TooHard,
}

impl Answer {
    /// The values, if some were found.
    pub fn values(self) -> Option<Valuation> {
        if let Self::With(values) = self { Some(values) } else { None }
    }
}

/// An operator on operands that may not have been chosen yet.
fn partly(op: Op, [a, b, c]: [Option<Value>; 3]) -> Option<Value> {
    let is = |operand: Option<Value>, holds: bool| operand == Some(Value::truth(holds));
    match (op, a, b, c) {
        (_, Some(a), Some(b), Some(c)) => Some(op.apply([a, b, c])),
        (Op::And, ..) => (is(a, false) || is(b, false)).then_some(Value::truth(false)),
        (Op::Or, ..) => (is(a, true) || is(b, true)).then_some(Value::truth(true)),
        (Op::Select | Op::IntSelect | Op::TruthSelect, ..) => {
            a?.as_truth().map_or(Some(Value::UNKNOWN), |holds| if holds { b } else { c })
        }
        (Op::Only, ..) if is(b, false) => Some(Value::UNKNOWN),
        _ => [a, b, c].contains(&Some(Value::UNKNOWN)).then_some(Value::UNKNOWN),
    }
}

impl Logic<'_> {
    /// The value of the last of some terms, which must come after all that are under it.
    fn evaluate(&self, cone: &[Id], valuation: &Valuation, values: &mut [Option<Value>]) -> Option<Value> {
        for &id in cone {
            values[id] = match self.terms[id] {
                Term::Const(value) => Some(value),
                Term::Free(index) => valuation.get(index).copied().flatten(),
                Term::Op(op, args) => partly(op, args.map(|it| values[it])),
            };
        }
        values[*cone.last()?]
    }

    /// A term's value, if these values of variables decide it.
    pub fn value_with(&self, term: Id, valuation: &Valuation) -> Option<Value> {
        self.evaluate(&self.cone(&[term], false), valuation, &mut vec![None; term + 1])
    }

    /// Whether all of some truths can be true at once.
    pub fn solve(&mut self, goals: impl IntoIterator<Item = Id>) -> Answer {
        let goals: Vec<_> = goals.into_iter().map(|goal| self.is(goal, true)).collect();
        let goal = self.all(goals);
        let (cone, candidates): (_, Candidates) = (self.cone(&[goal], false), self.candidates(&[goal], false));
        let order: Vec<_> = (0..candidates.len()).filter(|&index| !candidates[index].is_empty()).collect();
        let (mut valuation, mut values, mut chosen) =
            (vec![None; candidates.len()], vec![None; goal + 1], Vec::<usize>::new());
        for _ in 0..(EFFORT / cone.len()).max(4 * order.len()) {
            match self.evaluate(&cone, &valuation, &mut values) {
                Some(value) if value.as_truth() == Some(true) => return Answer::With(valuation),
                None => chosen.push(0),
                Some(_) => loop {
                    let Some(last) = chosen.pop() else { return Answer::Never };
                    let index = order[chosen.len()];
                    valuation[index] = None;
                    // Staleness only makes unknown, which a sample can too, so it is tried only where it is read.
                    let is_idle =
                        matches!(self.variables[index].origin, Origin::Stale(_)) && !self.is_read(index, &cone);
                    if last + 1 < candidates[index].len() && !is_idle {
                        chosen.push(last + 1);
                        break;
                    }
                },
            }
            let index = order[chosen.len() - 1];
            valuation[index] = Some(candidates[index][chosen[chosen.len() - 1]]);
        }
        Answer::TooHard
    }

    /// Whether a flag of staleness does anything but make its channel's sample unknown.
    fn is_read(&self, index: usize, cone: &[Id]) -> bool {
        let users = |of: Id| {
            cone.iter().copied().filter(move |&id| matches!(self.terms[id], Term::Op(_, args) if args.contains(&of)))
        };
        let is_only_use = |id: Id| matches!(self.terms[id], Term::Op(Op::Only, [sample, ..]) if matches!(self.terms[sample], Term::Free(own) if own == index + 1));
        let flag = self.index[&Term::Free(index)];
        cone.last() == Some(&flag)
            || users(flag).any(|not| {
                !matches!(self.terms[not], Term::Op(Op::Not, _))
                    || cone.last() == Some(&not)
                    || !users(not).all(is_only_use)
            })
    }
}
