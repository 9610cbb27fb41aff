//! Numbers as decimal text, several times as fast as `format!` and without allocating.

use std::fmt::{self, Write};

/// All that a double holds exactly.
const POWERS: [f64; 23] = {
    let (mut powers, mut next) = ([1.0; 23], 1);
    while next < powers.len() {
        powers[next] = powers[next - 1] * 10.0;
        next += 1;
    }
    powers
};
/// A decimal of so many digits is always the shortest that gives its double.
const MAX_DIGITS: usize = 15;

/// Writes `count` over ten to the power of `places`, without trailing zeros.
#[inline]
pub fn write_decimal(out: &mut impl Write, is_negative: bool, count: u64, places: usize) -> fmt::Result {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(count);
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places));
    if is_negative {
        out.write_char('-')?;
    }
    out.write_str(if whole.is_empty() { "0" } else { whole })?;
    let Some(last) = fraction.bytes().rposition(|digit| digit != b'0') else { return Ok(()) };
    out.write_char('.')?;
    (fraction.len()..places).try_for_each(|_| out.write_char('0'))?;
    out.write_str(&fraction[..=last])
}

/// Writes a real in so many significant digits, or in all, with an exponent if it is very large or small.
#[inline]
pub(crate) fn write_real(out: &mut impl Write, real: f64, digits: Option<usize>) -> fmt::Result {
    let Some((digits, (count, exponent))) = digits.and_then(|digits| Some((digits, rounded(real.abs(), digits)?)))
    else {
        return write_any_real(out, real, digits);
    };
    let is_negative = real.is_sign_negative();
    if !(-5..12).contains(&exponent) {
        write_decimal(out, is_negative, count, digits - 1)?;
        out.write_char('e')?;
        return out.write_str(itoa::Buffer::new().format(exponent));
    }
    let places = digits as i32 - 1 - exponent;
    write_decimal(out, is_negative, count * 10u64.pow((-places).max(0) as u32), places.max(0) as usize)
}

/// The same by the standard library, for whatever [`rounded`] cannot be sure of.
#[cold]
fn write_any_real(out: &mut impl Write, real: f64, digits: Option<usize>) -> fmt::Result {
    let rounded = digits.and_then(|digits| format!("{real:.0$e}", digits.saturating_sub(1)).parse().ok());
    let real: f64 = rounded.unwrap_or(real);
    if real == 0.0 || (1e-5..1e12).contains(&real.abs()) { write!(out, "{real}") } else { write!(out, "{real:e}") }
}

/// The leading digits of a size, rounded, and the power of ten of the first.
#[inline]
fn rounded(size: f64, digits: usize) -> Option<(u64, i32)> {
    if !(1..=MAX_DIGITS).contains(&digits) {
        return None;
    }
    if size == 0.0 {
        return Some((0, 0));
    }
    let scale = |exponent: i32| {
        let places = digits as i32 - 1 - exponent;
        POWERS.get(places.unsigned_abs() as usize).map(|power| if places < 0 { size / power } else { size * power })
    };
    // 1233 / 4096 is about log10(2), so this is the exponent or one less.
    let mut exponent = (((size.to_bits() >> 52) as i32 - 1023) * 1233) >> 12;
    let (mut scaled, least, limit) = (scale(exponent)?, POWERS[digits - 1], POWERS[digits]);
    if scaled >= limit {
        exponent += 1;
        scaled = scale(exponent)?;
    }
    // Scaling rounds once, which can bring a number to a half but never across it.
    let whole = scaled as i64;
    let rest = scaled - whole as f64;
    if rest == 0.5 || !(least..limit).contains(&scaled) {
        return None;
    }
    let count = whole as u64 + u64::from(rest > 0.5);
    Some(if scaled > limit - 0.5 { (count / 10, exponent + 1) } else { (count, exponent) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reals_are_written_as_the_standard_library_writes_them() {
        let (mut random, mut quick) = (fastrand::Rng::with_seed(1), 0);
        let mut reals = vec![0.0, f64::INFINITY, f64::MAX, f64::MIN_POSITIVE, 5e-324];
        for exponent in -30..30 {
            reals.extend(["1", "9.5", "9.999995", "2.5"].map(|it| format!("{it}e{exponent}").parse::<f64>().unwrap()));
        }
        for _ in 0..1500 {
            let count = random.u64(..) % 10u64.pow(random.u32(1..17));
            // A last digit of 5 makes a tie, or all but one.
            let tie = format!("{count}5e{}", random.i32(-25..15)).parse().unwrap();
            let any = f64::from_bits(random.u64(..f64::INFINITY.to_bits()));
            reals.extend([tie, any, count as f64 / 1024.0, random.f64() * 10f64.powi(random.i32(-20..20))]);
        }
        for real in reals.iter().flat_map(|real| [*real, -real.next_up(), real.next_down()]).chain([-0.0]) {
            for digits in 0..=17 {
                let (mut ours, mut theirs) = (String::new(), String::new());
                write_real(&mut ours, real, Some(digits)).unwrap();
                write_any_real(&mut theirs, real, Some(digits)).unwrap();
                assert_eq!(ours, theirs, "{real:e} in {digits} digits");
                quick += usize::from(rounded(real.abs(), digits).is_some());
            }
        }
        assert!(quick > 150_000, "only {quick} took the quick way");
    }

    #[test]
    fn decimals_are_written_as_the_standard_library_writes_them() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..20_000 {
            let (step, places) = (10u64.pow(random.u32(..12)), random.usize(1..20));
            let (count, one) = ((random.u64(..) >> random.u32(..64)) / step * step, 10u64.pow(places as u32));
            let (theirs, mut ours) = (format!("-{}.{:0places$}", count / one, count % one), String::new());
            write_decimal(&mut ours, true, count, places).unwrap();
            assert_eq!(ours, theirs.trim_end_matches('0').trim_end_matches('.'));
        }
    }
}
