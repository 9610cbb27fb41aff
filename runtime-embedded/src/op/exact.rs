//! Remainders and square roots, a bit at a time. The results are exact, and so the same as a library's, which takes
//! twenty times the flash. Only a board uses these.

const MANTISSA: u32 = 52;
const IS_BOARD: bool = cfg!(target_os = "none");

/// A finite size other than zero as `digits * 2^(power - 1075)`, with bit 52 as the highest of the digits.
fn unpacked(x: f64) -> (u64, i32) {
    let (mut digits, mut power) = (x.to_bits() & ((1 << MANTISSA) - 1), (x.to_bits() >> MANTISSA) as i32 & 0x7ff);
    if power != 0 {
        return (digits | 1 << MANTISSA, power);
    }
    power = 1;
    while digits >> MANTISSA == 0 && digits != 0 {
        (digits, power) = (digits << 1, power - 1);
    }
    (digits, power)
}

fn remainder_by_bits(x: f64, y: f64) -> f64 {
    let [size, divisor] = [x, y].map(|it| it.abs().to_bits());
    if divisor.wrapping_sub(1) >= f64::INFINITY.to_bits() || size >= f64::INFINITY.to_bits() {
        return f64::NAN;
    }
    if size < divisor {
        return x;
    }
    let ((mut rest, power), (divisor, mut least)) = (unpacked(x), unpacked(y));
    for left in (0..=power - least).rev() {
        rest = rest.checked_sub(divisor).unwrap_or(rest);
        rest = if left > 0 { rest << 1 } else { rest };
    }
    while least != 1 && rest != 0 && (least < 1 || rest >> MANTISSA == 0) {
        (rest, least) = if least < 1 { (rest >> 1, least + 1) } else { (rest << 1, least - 1) };
    }
    f64::from_bits(if rest == 0 { 0 } else { rest + ((least as u64 - 1) << MANTISSA) }).copysign(x)
}

fn sqrt_by_bits(x: f64) -> f64 {
    if x.to_bits().wrapping_sub(1) >= f64::INFINITY.to_bits() - 1 {
        return if x.to_bits() > (-0f64).to_bits() { f64::NAN } else { x };
    }
    let (digits, power) = unpacked(x);
    let (mut rest, mut root, mut bit) =
        (if power & 1 == 0 { digits << 2 } else { digits << 1 }, 0u64, 1u64 << (MANTISSA + 1));
    while bit != 0 {
        if let Some(less) = rest.checked_sub(2 * root + bit) {
            (rest, root) = (less, root + bit);
        }
        (rest, bit) = (rest << 1, bit >> 1);
    }
    // No root lies halfway between two reals, so its next bit decides.
    f64::from_bits(root.div_ceil(2) + (((power + 1021) as u64 / 2) << MANTISSA))
}

fn modulo_by_bits(a: i64, b: i64) -> Option<i64> {
    let (size, divisor) = (a.unsigned_abs(), Some(b.unsigned_abs()).filter(|_| b != 0 && (a, b) != (i64::MIN, -1))?);
    let (_, rest) = (0..64).fold((size, 0u64), |(size, rest), _| {
        let rest = rest << 1 | size >> 63;
        (size << 1, rest.checked_sub(divisor).unwrap_or(rest))
    });
    Some(if a < 0 && rest != 0 { divisor - rest } else { rest } as i64)
}

/// `x % y`
#[inline]
pub fn remainder(x: f64, y: f64) -> f64 {
    if IS_BOARD { remainder_by_bits(x, y) } else { x % y }
}

/// Correctly rounded.
#[inline]
pub fn sqrt(x: f64) -> f64 {
    if IS_BOARD { sqrt_by_bits(x) } else { libm::sqrt(x) }
}

/// As [`i64::checked_rem_euclid`].
#[inline]
pub fn modulo(a: i64, b: i64) -> Option<i64> {
    if IS_BOARD { modulo_by_bits(a, b) } else { a.checked_rem_euclid(b) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Value;

    #[test]
    fn a_board_has_the_ground_s_bits() {
        let mut random = fastrand::Rng::with_seed(1);
        let edges =
            [0.0, 1.0, 2.0, 3.0, 4f64.next_down(), 5e-324, f64::MIN_POSITIVE, f64::MAX, f64::INFINITY, f64::NAN];
        for _ in 0..100_000 {
            let [x, y] = [(); 2].map(|()| {
                let size = match random.u8(..4) {
                    0 => edges[random.usize(..edges.len())],
                    1 => f64::from_bits(random.u64(..1 << 55) >> random.u32(..55)),
                    2 => f64::from(random.u16(..)) / 16.0,
                    _ => f64::from_bits(random.u64(..)),
                };
                if random.bool() { size } else { -size }
            });
            assert_eq!(Value::real(remainder_by_bits(x, y)), Value::real(x % y), "{x:e} % {y:e}");
            assert_eq!(Value::real(sqrt_by_bits(x)), Value::real(libm::sqrt(x)), "the root of {x:e}");
            let [a, b] = [(); 2].map(|()| [i64::MIN, -1, random.i64(..) >> random.u32(..64)][random.usize(..6).min(2)]);
            assert_eq!(modulo_by_bits(a, b), a.checked_rem_euclid(b), "{a} mod {b}");
        }
    }
}
