//! What the pure operators compute.

use super::{Features, Op};
use crate::value::Value;

impl Op {
    /// The value of a [pure](super::Class::Pure) operator; unknown for any other. The JIT is tested against this.
    #[inline]
    pub fn apply(self, [a, b, c]: [Value; 3]) -> Value {
        let (x, y) = (a.as_real(), b.as_real());
        let ints = a.as_int().zip(b.as_int());
        let keys = |int| a.key(int).zip(b.key(int));
        match self {
            Op::Add => Value::real(x + y),
            Op::Sub => Value::real(x - y),
            Op::Mul => Value::real(x * y),
            Op::Div => Value::real(x / y),
            Op::Neg => Value::real(-x),
            Op::Abs => Value::real(x.abs()),
            Op::Lt | Op::IntLt => keys(self == Op::IntLt).map(|(a, b)| a < b).into(),
            Op::Le | Op::IntLe => keys(self == Op::IntLe).map(|(a, b)| a <= b).into(),
            Op::Eq | Op::IntEq => keys(self == Op::IntEq).map(|(a, b)| a == b).into(),
            Op::IntAdd => ints.and_then(|(a, b)| a.checked_add(b)).into(),
            Op::IntSub => ints.and_then(|(a, b)| a.checked_sub(b)).into(),
            Op::IntMul => ints.and_then(|(a, b)| a.checked_mul(b)).into(),
            Op::IntNeg => a.as_int().and_then(i64::checked_neg).into(),
            Op::IntAbs => a.as_int().and_then(i64::checked_abs).into(),
            Op::ToReal => a.as_int().map_or(Value::UNKNOWN, |n| Value::real(n as f64)),
            Op::And => decided_by(false, a, b),
            Op::Or => decided_by(true, a, b),
            Op::Not => a.as_truth().map(|holds| !holds).into(),
            Op::Known => Value::truth(a.is_known()),
            Op::Select | Op::IntSelect | Op::TruthSelect => {
                a.as_truth().map_or(Value::UNKNOWN, |holds| if holds { b } else { c })
            }
            Op::Only => Value(a.0.filter(|_| b.as_truth() == Some(true))),
            Op::Bits => ints.zip(c.as_int()).and_then(|((word, low), width)| bits(word as u64, low, width)).into(),
            Op::UnsignedToReal => a.0.map_or(Value::UNKNOWN, |word| Value::real(word as f64)),
            Op::ToInt => (x >= i64::MIN as f64 && x < i64::MAX as f64).then_some(x as i64).into(),
            Op::IntMod => ints.and_then(|(a, b)| a.checked_rem_euclid(b)).into(),
            // `pow` gives 1 for some NaNs.
            _ if self.arity() == 2 && ints.is_none() => Value::UNKNOWN,
            _ => Value::real(self.maths(x, y)),
        }
    }

    /// One `libm` serves every engine, so the bits are the same everywhere.
    fn maths(self, x: f64, y: f64) -> f64 {
        match self {
            Op::Floor => libm::floor(x),
            Op::Ceil => libm::ceil(x),
            Op::Round => libm::round(x),
            Op::Mod => match x % y {
                rest if rest < 0.0 => rest + y.abs(),
                rest => rest,
            },
            Op::Sqrt => libm::sqrt(x),
            _ if !Features::BUILT.transcendental => f64::NAN,
            Op::Exp => libm::exp(x),
            Op::Ln => libm::log(x),
            Op::Log10 => libm::log10(x),
            Op::Pow => libm::pow(x, y),
            Op::Sin => libm::sin(x),
            Op::Cos => libm::cos(x),
            Op::Tan => libm::tan(x),
            Op::Asin => libm::asin(x),
            Op::Acos => libm::acos(x),
            Op::Atan2 => libm::atan2(x, y),
            _ => f64::NAN,
        }
    }
}

fn bits(word: u64, low: i64, width: i64) -> Option<i64> {
    let mask = u64::MAX.checked_shr(u32::try_from(64i64.checked_sub(width)?).ok()?)?;
    i64::try_from(word.checked_shr(low.try_into().ok()?)? & mask).ok()
}

/// Three-valued `and` and `or`: one operand equal to `decisive` settles it.
#[inline]
fn decided_by(decisive: bool, a: Value, b: Value) -> Value {
    let (a, b) = (a.as_truth(), b.as_truth());
    if a == Some(decisive) || b == Some(decisive) { Value::truth(decisive) } else { a.and(b).into() }
}
