//! The text of one cell to a number.

/// A plain decimal of up to 19 characters, as its sign, its digits and how many of them follow the point.
#[inline(always)]
pub fn short_decimal(text: &[u8]) -> Option<(bool, u64, usize)> {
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

/// A real, correctly rounded.
#[inline]
pub fn real(text: &[u8]) -> Option<f64> {
    fast_float2::parse(text).ok()
}

/// As [`real`] for a plain decimal of up to eight characters, and NaN for anything else. `last` is the eight bytes
/// that end with the cell, little-endian, and `mark` its decimal mark. It has no branches, so a loop over cells becomes vector code.
///
/// So few digits, and their power of ten, are exact as reals, and one division rounds correctly.
#[inline(always)]
pub fn short_real(last: u64, length: u32, mark: u8) -> f64 {
    const fn each(byte: u8) -> u64 {
        u64::from_le_bytes([byte; 8])
    }
    #[inline(always)]
    fn number(digits: u64) -> f64 {
        let pairs = digits.wrapping_mul(10).wrapping_add(digits >> 8) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
        f64::from(((fours & 0xffff) * 10_000 + (fours >> 32)) as i32)
    }
    let unused = 64u64.wrapping_sub(8 * u64::from(length)) & 63;
    let negative = last >> unused & 0xff == u64::from(b'-');
    let inside = u64::MAX << unused << (8 * u64::from(negative));
    // Digits become 0 to 9, and what comes before them becomes leading zeros.
    let word = (last ^ each(b'0')) & inside;
    let point = ((word | word.wrapping_add(each(0x76))) & each(0x80)) >> 7;
    let (at_point, before) = (point * 0xff, if point == 0 { 0 } else { point - 1 });
    let is_plain = (length.wrapping_sub(1) < 8)
        & (point & before == 0)
        & (word & at_point == each(mark ^ b'0') & at_point)
        & (inside != at_point);
    let digits = word & !(before | at_point) | (word & before) << 8;
    let magnitude = number(digits) / number(if point == 0 { 1 << 56 } else { point });
    if is_plain { f64::from_bits(magnitude.to_bits() | u64::from(negative) << 63) } else { f64::NAN }
}

/// A decimal number times `factor`, to the nearest integer, and whether that is exact. Nothing passes through a real.
pub fn scaled(text: &[u8], factor: u64) -> Option<(i128, bool)> {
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

/// `3.3 V` or `50%` as what may be a number and what may be its unit.
pub fn with_unit(text: &[u8]) -> Option<(&str, &str)> {
    let text = std::str::from_utf8(text).ok()?;
    let is_exponent = |at: usize| {
        text[at..].starts_with(['e', 'E'])
            && text[at + 1..].starts_with(|c: char| c.is_ascii_digit() || "+-".contains(c))
    };
    let (at, _) = text.char_indices().find(|&(at, c)| (c.is_alphabetic() || "%°℃℉".contains(c)) && !is_exponent(at))?;
    Some((text[..at].trim_end(), &text[at..])).filter(|(digits, _)| !digits.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_reals_are_rounded_as_the_standard_library_rounds_them() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300_000 {
            let mut character = || match random.u8(..20) {
                0 => ['-', '+', 'e', ' ', '/', ':', ',', 'é', '\u{1e}'][random.usize(..9)],
                1..4 => '.',
                _ => random.digit(10),
            };
            let (before, mut cell): (String, String) =
                ((0..8).map(|_| character()).collect(), (0..12).map(|_| character()).collect());
            cell.truncate(cell.floor_char_boundary(random.usize(..=12)));
            cell.insert_str(0, ["", "-"][random.usize(..2)]);
            let last = u64::from_le_bytes(*[before.as_str(), &cell].concat().as_bytes().last_chunk().unwrap());
            let is_short = cell.len() <= 8 && !cell.contains(['e', '+']);
            let expected = cell.parse().ok().filter(|_| is_short).unwrap_or(f64::NAN);
            assert_eq!(
                short_real(last, cell.len() as u32, b'.').to_bits(),
                expected.to_bits(),
                "{cell} after {before}"
            );
        }
    }
}
