//! From one unit to another, rounded once: 1.1 V is exactly the 1100 mV that a policy compares it with.

use adp_engine::simd::wide;
use adp_units::Unit;
use num_traits::ToPrimitive;

use super::bulk::UNSURE;

/// Reals hold every integer under this.
const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// `x` becomes `(x * scale + offset) / divisor`.
#[derive(Clone, Copy, Debug)]
pub struct Conversion {
    exact: Option<[i128; 3]>,
    /// The scale and the offset as reals, for a number that is no short decimal.
    near: [f64; 2],
}

impl Conversion {
    /// The units must measure the same thing.
    pub fn new(from: &Unit, to: &Unit) -> Self {
        let scale = from.size_in(to);
        let offset = from.offset_to(to) * &scale;
        let terms = [scale.numer() * offset.denom(), offset.numer() * scale.denom(), scale.denom() * offset.denom()];
        let exact = match terms.map(|term| term.to_i64().map(i128::from)) {
            [Some(scale), Some(offset), Some(divisor)] => Some([scale, offset, divisor]),
            _ => None,
        };
        Self { exact, near: [scale, offset].map(|it| it.to_f64().unwrap_or(f64::NAN)) }
    }

    /// A number of up to 15 digits is taken as that decimal, so all formats give the same result.
    #[inline]
    pub fn apply(&self, x: f64) -> f64 {
        let exact = self.exact.zip(decimal(x)).and_then(|([scale, offset, divisor], (digits, ten))| {
            quotient(digits * scale + offset * ten, divisor * ten)
        });
        exact.unwrap_or(x * self.near[0] + self.near[1])
    }

    /// The same for the bits of many reals.
    pub fn apply_to_all(&self, words: &mut [u64]) {
        let [scale, offset, divisor] = self.exact.unwrap_or([EXACT as i128; 3]).map(|term| term as i64 as f64);
        let mut results = [0.0; 64];
        for words in words.chunks_mut(results.len()) {
            // With up to six places and small terms, reals hold every step before the division exactly.
            wide(
                #[inline(always)]
                || {
                    for (result, &word) in results.iter_mut().zip(words.iter()) {
                        let x = f64::from_bits(word);
                        let digits = (x * 1e6).round_ties_even();
                        let (product, shift, under) = (digits * scale, offset * 1e6, divisor * 1e6);
                        let is_exact = (digits / 1e6 == x)
                            & (digits.abs() < 1e14)
                            & (product.abs() + shift.abs() < EXACT)
                            & (under < EXACT);
                        *result = if is_exact { (product + shift) / under } else { f64::NAN };
                    }
                },
            );
            for (word, result) in words.iter_mut().zip(results).filter(|(word, _)| **word != UNSURE) {
                *word = if result.is_nan() { self.apply(f64::from_bits(*word)) } else { result }.to_bits();
            }
        }
    }
}

/// The digits of a short decimal, and the power of ten that they are over.
#[inline]
fn decimal(x: f64) -> Option<(i128, i128)> {
    [1e3, 1e6, 1e9, 1e12, 1e15, 1e18].into_iter().chain([1.0]).find_map(|ten: f64| {
        let digits = (x * ten + 0.5f64.copysign(x)) as i64;
        (digits.unsigned_abs() < 10u64.pow(15) && digits as f64 / ten == x)
            .then_some((digits.into(), (ten as i64).into()))
    })
}

/// Correctly rounded, unless the divisor is too large for that.
#[inline]
fn quotient(dividend: i128, divisor: i128) -> Option<f64> {
    let (magnitude, divisor) = (dividend.unsigned_abs(), divisor as u128);
    if (magnitude | divisor) >> 53 == 0 {
        return Some(dividend as i64 as f64 / divisor as i64 as f64);
    }
    let shift = magnitude.leading_zeros().min(127);
    // With more than 55 bits in the quotient, its lowest can stand for all that follow.
    let bits = ((magnitude << shift) / divisor) | u128::from((magnitude << shift) % divisor != 0);
    (divisor >> 71 == 0).then(|| (bits as f64 / 2f64.powi(shift as i32)).copysign(dividend as f64))
}

#[cfg(test)]
mod tests {
    use adp_units::Ratio;

    use super::*;

    #[test]
    fn decimals_are_converted_with_one_rounding() {
        let mut random = fastrand::Rng::with_seed(1);
        for (from, to) in
            [("V", "mV"), ("mA", "A"), ("K", "degC"), ("degF", "degC"), ("degC", "degF"), ("rpm", "deg/s")]
        {
            let (from, to) = (Unit::parse(from).unwrap(), Unit::parse(to).unwrap());
            let conversion = Conversion::new(&from, &to);
            for _ in 0..2000 {
                let (limit, ten) = (10i64.pow(random.u32(1..13)), 10i64.pow(random.u32(..13)));
                let digits = random.i64(-limit..limit);
                let exact = (Ratio::new(digits.into(), ten.into()) + from.offset_to(&to)) * from.size_in(&to);
                let x = digits as f64 / ten as f64;
                assert_eq!(conversion.apply(x), exact.to_f64().unwrap(), "{x} {from} in {to}");
                let reals = [x, -0.0, x / 3.0];
                let mut words = reals.map(f64::to_bits);
                conversion.apply_to_all(&mut words);
                assert_eq!(words, reals.map(|x| conversion.apply(x).to_bits()), "{x} {from} in {to}");
            }
            assert_eq!(conversion.apply(f64::INFINITY), f64::INFINITY);
        }
    }
}
