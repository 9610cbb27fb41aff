//! Cuts each variable's values into cells, within which no comparison can tell one from another.
//!
//! A *cut* at a key stands between it and the key before. Cuts are carried from the comparisons back to the variables.

use adp_embedded::value::{key_real, real_key};
use adp_embedded::{Op, Value};

use super::{Domain, Id, Logic, Term};

/// By variable: a value from each of its cells. It is empty for one that does not matter.
pub type Candidates = Vec<Vec<Value>>;

pub(super) fn value_of(key: i64, is_int: bool) -> Value {
    if is_int { Value::int(key) } else { Value::real(key_real(key)) }
}

pub(super) fn is_comparison(op: Op) -> bool {
    matches!(op, Op::Lt | Op::Le | Op::Eq | Op::IntLt | Op::IntLe | Op::IntEq)
}

/// Whether, with its other operand constant, it never turns back on either side of zero.
pub(super) fn is_monotone(op: Op, first_is_constant: bool) -> bool {
    use Op::*;
    matches!(
        op,
        Add | Sub
            | Mul
            | Neg
            | Abs
            | IntAdd
            | IntSub
            | IntMul
            | IntNeg
            | IntAbs
            | ToReal
            | ToInt
            | Floor
            | Ceil
            | Round
            | Sqrt
    ) || op == Div && !first_is_constant
}

/// The cuts between which `class` is the same. On each side of zero, each class must be in one piece.
fn preimage(is_int: bool, class: impl Fn(i64) -> Option<usize>) -> Vec<i64> {
    let most = if is_int { i64::MAX } else { real_key(f64::INFINITY) };
    let least = if is_int { i64::MIN } else { -most };
    let (mut cuts, mut before) = (Vec::new(), class(least));
    for (mut first, last) in [(least + 1, -1), (0, 0), (1, most - 1), (most, most)] {
        loop {
            let own = class(first);
            cuts.extend((std::mem::replace(&mut before, own) != own).then_some(first));
            let (mut same, mut other) = (first, last);
            if class(last) == own {
                break;
            }
            while other - same > 1 {
                let middle = same + (other - same) / 2;
                if class(middle) == own { same = middle } else { other = middle }
            }
            first = other;
        }
    }
    cuts
}

/// A value in a cell that reads well: few digits, clear of its edges, and near the edge if it has only one.
fn plain_value([low, high]: [i64; 2], is_int: bool) -> Value {
    let [mut a, mut b] = [low, high].map(|key| if is_int { key as f64 } else { key_real(key) });
    let is_far = |end: f64| end.abs() > if is_int { 9e18 } else { 1e300 };
    let step = |end: f64| if end.abs() < 1e-300 || is_int { (0.08 * end.abs()).max(2.0) } else { 0.08 * end.abs() };
    (a, b) = match (is_far(a), is_far(b)) {
        (true, true) if low < 0 && high > 0 => (0.0, 0.0),
        (true, false) => (b - step(b), b),
        (false, true) => (a, a + step(a)),
        _ => (a, b),
    };
    let (middle, reach) = (a / 2.0 + b / 2.0, 0.4 * (b - a));
    let top = middle.abs().max(reach).log10().ceil().clamp(-290.0, 290.0) as i32;
    let rounded = (top - 17..=top).rev().map(|power| {
        let ten = 10f64.powi(power.abs());
        if power < 0 { (middle * ten).round() / ten } else { (middle / ten).round() * ten }
    });
    let mut keys = rounded.filter(|x| (x - middle).abs() <= reach).map(|x| if is_int { x as i64 } else { real_key(x) });
    value_of(keys.find(|key| (low..=high).contains(key)).unwrap_or(low), is_int)
}

impl Logic<'_> {
    /// Values that between them give some terms every combination of truths that they can have.
    ///
    /// With `guesses`, there are also values for what variables really depend on, which are likely to move them.
    pub fn candidates(&self, roots: &[Id], guesses: bool) -> Candidates {
        let (mut cuts, mut candidates) = (vec![Vec::new(); self.terms.len()], vec![Vec::new(); self.variables.len()]);
        for id in self.cone(roots, guesses).into_iter().rev() {
            let mut own = std::mem::take(&mut cuts[id]);
            own.sort_unstable();
            own.dedup();
            match self.terms[id] {
                Term::Const(_) => {}
                Term::Free(index) => {
                    candidates[index] = self.cells(id, index, &own);
                    if guesses {
                        self.guess(id, index, &candidates[index], &mut cuts);
                    }
                }
                Term::Op(Op::Only, [value, ..]) => cuts[value].extend(own),
                Term::Op(Op::Select | Op::IntSelect, [_, a, b]) => {
                    [a, b].into_iter().for_each(|it| cuts[it].extend(&own))
                }
                Term::Op(op, args) => {
                    if let Some(&operand) = args.iter().find(|&&it| !self.is_finite[it]).filter(|_| op != Op::Known) {
                        cuts[operand].extend(self.carried(id, op, args, operand, &own));
                    }
                }
            }
        }
        candidates
    }

    /// The cuts of the one operand that is not constant.
    fn carried(&self, id: Id, op: Op, args: [Id; 3], operand: Id, cuts: &[i64]) -> Vec<i64> {
        let (is_int, constants) = (self.is_int[operand], args.map(|it| self.as_constant(it)));
        if !is_comparison(op) {
            let value = |key: i64| op.apply(constants.map(|it| it.unwrap_or(value_of(key, is_int))));
            return preimage(is_int, |key| {
                value(key).key(self.is_int[id]).map(|key| cuts.partition_point(|&cut| cut <= key))
            });
        }
        let Some(key) = constants.into_iter().flatten().find_map(|it| it.key(is_int)) else { return Vec::new() };
        let (is_strict, is_equal) = (matches!(op, Op::Lt | Op::IntLt), matches!(op, Op::Eq | Op::IntEq));
        let is_before = is_strict == (operand == args[0]);
        [(is_before || is_equal).then_some(key), key.checked_add(1).filter(|_| !is_before || is_equal)]
            .into_iter()
            .flatten()
            .collect()
    }

    fn cells(&self, id: Id, index: usize, cuts: &[i64]) -> Vec<Value> {
        let variable = &self.variables[index];
        let mut values: Vec<_> = match &variable.domain {
            Domain::Among(reals) => reals.iter().map(|&real| Value::real(real)).collect(),
            &Domain::Between(low, high) => {
                let inside = cuts.iter().copied().filter(|&cut| low < cut && cut <= high);
                let (firsts, lasts) =
                    ([low].into_iter().chain(inside.clone()), inside.map(|cut| cut - 1).chain([high]));
                firsts.zip(lasts).map(|(first, last)| plain_value([first, last], self.is_int[id])).collect()
            }
        };
        values.extend(variable.may_be_unknown.then_some(Value::UNKNOWN));
        values
    }

    /// A sum, a difference, a product or a statistic takes a value when one input has it, or far more, beside 0 or 1.
    fn guess(&self, id: Id, index: usize, values: &[Value], cuts: &mut [Vec<i64>]) {
        let real = |value: &Value| {
            if self.is_int[id] { value.as_int().map(|it| it as f64) } else { value.0.map(f64::from_bits) }
        };
        let own: Vec<_> =
            values.iter().filter_map(real).filter(|x| x.abs() < 1e15 && !self.is_finite[id]).take(6).collect();
        let far = 10f64.powf(own.iter().fold(1f64, |most, x| most.max(x.abs())).log10().ceil() + 3.0);
        let inputs = &self.variables[index].inputs;
        // A field of bits is moved to its place.
        let place = inputs
            .get(1)
            .filter(|_| inputs.len() == 3 && self.is_int[id])
            .and_then(|&low| self.as_constant(low)?.as_int());
        let scale = place.map_or(1.0, |low| 2f64.powi(low as i32));
        for &input in inputs.iter().filter(|&&input| !self.is_finite[input]) {
            for x in own.iter().map(|x| x * scale).chain([0.0, 1.0, far, -far]) {
                let key = if self.is_int[input] { x.ceil() as i64 } else { real_key(x) };
                cuts[input].extend([key, key.saturating_add(1)]);
            }
        }
    }
}
