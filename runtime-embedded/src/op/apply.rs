//! What the pure operators compute.

use super::{Features, Op, exact};
use crate::value::{Value, real_key};

impl Op {
    /// The value of a [pure](super::Class::Pure) operator; unknown for any other. The JIT is tested against this.
    #[inline]
    pub fn apply(self, [a, b, c]: [Value; 3]) -> Value {
        // Operators that can do without an operand come first, so that the rest work on plain bits.
        match self {
            Op::And => return decided_by(false, a, b),
            Op::Or => return decided_by(true, a, b),
            Op::Known => return Value::truth(a.is_known()),
            Op::Select | Op::IntSelect | Op::TruthSelect => {
                return a.as_truth().map_or(Value::UNKNOWN, |holds| if holds { b } else { c });
            }
            _ => {}
        }
        match (a.0, if self.arity() > 1 { b.0 } else { Some(0) }) {
            (Some(a), Some(b)) => self.of_known(a, b, Some(&c)),
            _ => Value::UNKNOWN,
        }
    }

    /// Whether it is a function of two known operands, or of one, and otherwise unknown.
    #[inline(always)]
    pub(crate) fn needs_both(self) -> bool {
        !matches!(self, Op::And | Op::Or | Op::Known | Op::Select | Op::IntSelect | Op::TruthSelect | Op::Bits)
    }

    #[inline]
    pub(crate) fn of_known(self, a: u64, b: u64, c: Option<&Value>) -> Value {
        let ([x, y], [m, n]) = ([a, b].map(f64::from_bits), [a as i64, b as i64]);
        let (left, right) = if matches!(self, Op::Lt | Op::Le | Op::Eq) { (real_key(x), real_key(y)) } else { (m, n) };
        Value::real(match self {
            Op::Lt | Op::IntLt => return Value::truth(left < right),
            Op::Le | Op::IntLe => return Value::truth(left <= right),
            Op::Eq | Op::IntEq => return Value::truth(left == right),
            Op::Not => return Value::truth(a << 1 == 0),
            Op::Only => return Value(Some(a).filter(|_| b << 1 != 0)),
            Op::IntAdd => return m.checked_add(n).into(),
            Op::IntSub => return m.checked_sub(n).into(),
            Op::IntMul => return m.checked_mul(n).into(),
            Op::IntAbs if m >= 0 => return Value::int(m),
            Op::IntNeg | Op::IntAbs => return m.checked_neg().into(),
            Op::IntMod => return exact::modulo(m, n).into(),
            Op::Bits => return c.and_then(|width| bits(a, n, width.as_int()?)).into(),
            Op::ToInt => {
                return (real_key(i64::MIN as f64)..real_key(i64::MAX as f64))
                    .contains(&real_key(x))
                    .then_some(x as i64)
                    .into();
            }
            Op::Add => x + y,
            Op::Sub => x - y,
            Op::Mul => x * y,
            Op::Div => x / y,
            Op::Neg => -x,
            Op::Abs => x.abs(),
            Op::ToReal => m as f64,
            Op::UnsignedToReal => a as f64,
            _ => self.maths(x, y),
        })
    }

    /// One `libm` serves every engine, so the bits are the same everywhere.
    fn maths(self, x: f64, y: f64) -> f64 {
        match self {
            Op::Floor => libm::floor(x),
            Op::Ceil => -libm::floor(-x),
            Op::Round => libm::round(x),
            Op::Mod => match exact::remainder(x, y) {
                rest if rest < 0.0 => rest + y.abs(),
                rest => rest,
            },
            Op::Sqrt => exact::sqrt(x),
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
