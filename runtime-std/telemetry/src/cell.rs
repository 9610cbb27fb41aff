//! The text of one cell to a number.

use adp_engine::Sample;
use adp_program::{Enum, Type};

const POWERS: [f64; 16] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// A plain decimal of up to 19 characters, as its sign, its digits and how many of them follow the point.
#[inline(always)]
pub(crate) fn short_decimal(text: &[u8]) -> Option<(bool, u64, usize)> {
    let negative = *text.first()? == b'-';
    let text = &text[usize::from(negative)..];
    if text.len() > 19 {
        return None;
    }
    let (mut digits, mut point) = (0u64, None);
    for (index, &byte) in text.iter().enumerate() {
        match byte.wrapping_sub(b'0') {
            digit @ 0..=9 => digits = digits * 10 + u64::from(digit),
            _ if byte == b'.' && point.is_none() => point = Some(index + 1),
            _ => return None,
        }
    }
    (text.len() > usize::from(point.is_some())).then(|| (negative, digits, point.map_or(0, |after| text.len() - after)))
}

/// A real, correctly rounded. With few digits, both they and the power of ten are exact, and one division does it.
#[inline(always)]
pub(crate) fn real(text: &[u8]) -> Option<f64> {
    if text.len() <= 16
        && let Some((negative, digits, decimals)) = short_decimal(text)
        && digits < 1 << 53
    {
        let magnitude = digits as i64 as f64 / POWERS[decimals];
        return Some(if negative { -magnitude } else { magnitude });
    }
    fast_float2::parse(text).ok()
}

/// A decimal number times `factor`, to the nearest integer, and whether that is exact. Nothing passes through a real.
pub(crate) fn scaled(text: &[u8], factor: u64) -> Option<(i128, bool)> {
    let text = std::str::from_utf8(text).ok()?;
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (negative, mantissa) =
        mantissa.strip_prefix('-').map_or((false, mantissa.strip_prefix('+').unwrap_or(mantissa)), |rest| (true, rest));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    if whole.len() + fraction.len() == 0 {
        return None;
    }
    let (mut digits, mut power, mut exact) =
        (0i128, i64::from(exponent.parse::<i32>().ok()?) - fraction.len() as i64, true);
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = digit.to_digit(10)?;
        // 23 digits are more than a time or an integer can use, and leave room for the factor.
        if digits < 10i128.pow(22) {
            digits = digits * 10 + i128::from(digit);
        } else {
            (power, exact) = (power + 1, exact && digit == 0);
        }
    }
    let (product, ten) = (digits.checked_mul(factor.into())?, 10i128.pow(power.unsigned_abs().min(38) as u32));
    let (magnitude, rest) =
        if power >= 0 { (product.saturating_mul(ten), 0) } else { ((product + ten / 2) / ten, product % ten) };
    Some((if negative { -magnitude } else { magnitude }, exact && rest == 0))
}

/// A trimmed cell that is not empty, as a sample of `ty`; `None` if it is none.
pub(crate) fn sample(text: &[u8], ty: &Type, enums: &[Enum]) -> Option<Sample> {
    let is = |words: &[&str]| words.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(text));
    let typed = match ty {
        Type::Real(_) => return real(text).map(Sample::Real),
        Type::Int => match short_decimal(text) {
            Some((negative, digits @ ..=0x7fff_ffff_ffff_ffff, 0)) => {
                Some(Sample::Int(if negative { -(digits as i64) } else { digits as i64 }))
            }
            _ => scaled(text, 1)
                .filter(|(_, exact)| *exact)
                .and_then(|(whole, _)| whole.try_into().ok())
                .map(Sample::Int),
        },
        Type::Bool if is(&["1", "true", "yes", "on"]) => Some(true.into()),
        Type::Bool if is(&["0", "false", "no", "off"]) => Some(false.into()),
        Type::Bool => real(text).filter(|x| [0.0, 1.0].contains(x)).map(Sample::Real),
        Type::Enum(index) => {
            let variants = &enums[*index as usize].variants;
            let exact = variants.iter().find(|(name, _)| name.as_bytes() == text);
            let numbered = || real(text).and_then(|x| variants.iter().find(|(_, number)| *number as f64 == x));
            let any_case = || {
                let mut alike = variants.iter().filter(|(name, _)| is(&[name]));
                alike.next().filter(|_| alike.next().is_none())
            };
            exact.or_else(numbered).or_else(any_case).map(|(_, number)| Sample::Real(*number as f64))
        }
    };
    typed.or_else(|| real(text).filter(|x| x.is_nan()).map(Sample::Real))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reals_are_rounded_as_the_standard_library_rounds_them() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200_000 {
            let mut digits = |most| (0..random.usize(0..=most)).map(|_| random.digit(10)).collect::<String>();
            let (whole, fraction) = (digits(10), digits(10));
            let text = [["", "-", "+"][random.usize(..3)], &whole, [".", ""][random.usize(..2)], &fraction].concat();
            assert_eq!(real(text.as_bytes()).map(f64::to_bits), text.parse().ok().map(f64::to_bits), "{text}");
        }
        for text in ["1.2.3", "1-2", "--1", "1 2", "1,5", "0x10", "1/2", "1:2"] {
            assert_eq!(real(text.as_bytes()), None, "{text}");
        }
    }

    #[test]
    fn integers_are_exact_over_64_bits() {
        let int = |text: &str| sample(text.as_bytes(), &Type::Int, &[]);
        for (text, value) in [
            ("9223372036854775807", i64::MAX),
            ("-9223372036854775808", i64::MIN),
            ("7.0", 7),
            ("1.5e3", 1500),
            ("+4", 4),
        ] {
            assert_eq!(int(text), Some(Sample::Int(value)), "{text}");
        }
        for text in ["9223372036854775808", "7.5", "1e400", "inf", "1.00000000000000000000000000001", "."] {
            assert_eq!(int(text), None, "{text}");
        }
    }
}
