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

/// The powers of ten that fit.
pub const TENS: [u64; 20] = {
    let (mut tens, mut power) = ([1; 20], 1);
    while power < tens.len() {
        (tens[power], power) = (10 * tens[power - 1], power + 1);
    }
    tens
};

/// For each power of ten, the first 64 bits of its reciprocal, and the power of two that they are over.
const TENTHS: [(u64, u32); 28] = {
    let (mut tenths, mut power) = ([(0, 0); 28], 0);
    while power < tenths.len() {
        let five = 5u128.pow(power as u32);
        let shift = 63 + five.next_power_of_two().ilog2();
        (tenths[power], power) = ((((1 << shift) / five) as u64, shift + power as u32), power + 1);
    }
    tenths
};

/// Some digits times a power of ten.
#[derive(Clone, Copy, Debug)]
pub struct Decimal {
    pub is_negative: bool,
    pub digits: u64,
    pub power: i64,
}

impl Decimal {
    /// The nearest real, unless it is hard to tell.
    #[inline(always)]
    pub fn real(self) -> Option<f64> {
        let (digits, places) = self.places()?;
        let ((tenth, shift), zeros) = (*TENTHS.get(places)?, (digits | 1).leading_zeros());
        // The exact product is less than 2 above this one. If both ends round alike, so does it.
        let product = ((u128::from(digits << zeros) * u128::from(tenth)) >> 65) as i64;
        let scale = f64::from_bits(u64::from(1023 + 65 - shift - zeros) << 52 | u64::from(self.is_negative) << 63);
        (product as f64 == (product + 2) as f64 || digits == 0).then_some(product as f64 * scale)
    }

    /// The same without branches, if its digits and their power of ten are exact as reals. One division then rounds correctly.
    #[inline(always)]
    pub fn short_real(self) -> Option<f64> {
        const SHIFT: f64 = (1u64 << 52) as f64;
        let places = self.power.wrapping_neg() as u64;
        let part = |bit: u64, ten: f64| if places & bit == 0 { 1.0 } else { ten };
        let ten = part(1, 1e1) * part(2, 1e2) * (part(4, 1e4) * part(8, 1e8));
        let size = (f64::from_bits(self.digits | SHIFT.to_bits()) - SHIFT) / ten;
        (self.digits >> 52 | places >> 4 == 0)
            .then_some(f64::from_bits(size.to_bits() | u64::from(self.is_negative) << 63))
    }

    /// The integer, if it is one.
    #[inline(always)]
    pub fn int(self) -> Option<i64> {
        let whole = match self.places()? {
            (digits, 0) => digits,
            (digits, places) => TENS.get(places).filter(|&&ten| digits.is_multiple_of(ten)).map(|ten| digits / ten)?,
        };
        i64::try_from(whole).ok().map(|whole| if self.is_negative { -whole } else { whole })
    }

    /// Its digits without an exponent, and how many of them follow the point.
    #[inline(always)]
    pub fn places(self) -> Option<(u64, usize)> {
        match self.power {
            ..=0 => Some((self.digits, self.power.unsigned_abs() as usize)),
            power => Some((self.digits.checked_mul(*TENS.get(power as usize)?)?, 0)),
        }
    }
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
