//! Numbers from a database, which keep all their digits.

use std::fmt;

use adp_embedded::value::real_key;

/// A value's place in the order of its type. Neighbouring values have neighbouring keys.
pub type Key = i128;

/// A number that is not NaN.
#[derive(Clone, Debug, PartialEq)]
pub struct Number {
    /// As a policy spells it.
    text: String,
    whole: Option<i128>,
    real: f64,
}

impl Number {
    /// Reads a decimal, a hexadecimal with `0x`, or an infinity.
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let (sign, digits) = text.strip_prefix('-').map_or((1, text.trim_start_matches('+')), |rest| (-1, rest));
        let whole = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
            Some(hex) => u64::from_str_radix(hex, 16),
            None => {
                digits.split_once('.').filter(|it| it.1.bytes().all(|b| b == b'0')).map_or(digits, |it| it.0).parse()
            }
        };
        match (whole, text.parse::<f64>()) {
            (Ok(whole), _) => Ok(Self::whole(sign * i128::from(whole))),
            (_, Ok(real)) if !real.is_nan() => Ok(Self::real(real)),
            _ => Err(format!("`{text}` is not a number")),
        }
    }

    pub fn whole(whole: i128) -> Self {
        Self { text: whole.to_string(), whole: Some(whole), real: whole as f64 }
    }

    /// Spelt with the fewest digits that give the same binary64.
    pub fn real(real: f64) -> Self {
        let whole = (real.fract() == 0.0 && real.abs() < 1e15).then_some(real as i128);
        whole.map_or_else(|| Self { text: format!("{real:?}"), whole, real }, Self::whole)
    }

    pub fn as_whole(&self) -> Option<i128> {
        self.whole
    }

    pub fn as_real(&self) -> f64 {
        self.real
    }

    /// The keys of the nearest value at or below it, and at or above it, among integers or among reals.
    pub fn keys(&self, among_integers: bool) -> (Key, Key) {
        const FAR: f64 = 1e30;
        match self.whole {
            _ if !among_integers => (real_key(self.real).into(), real_key(self.real).into()),
            Some(whole) => (whole, whole),
            None => (self.real.clamp(-FAR, FAR).floor() as Key, self.real.clamp(-FAR, FAR).ceil() as Key),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
