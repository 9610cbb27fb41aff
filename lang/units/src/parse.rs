//! Reads a unit such as `W/m^2`.

use std::ops::Range;

use crate::{Unit, catalogue};

/// The most symbols in one unit.
const MAX_FACTORS: usize = 16;

/// Why some text is not a unit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UnitError {
    /// A symbol does not exist.
    Unknown {
        /// Its bytes in the text.
        place: Range<usize>,
        /// The symbol that was most likely meant.
        nearest: Option<String>,
    },
    /// A power is not a small whole number, or there are too many symbols.
    Power,
}

impl Unit {
    /// Reads symbols with optional powers, joined by `*` and `/` from left to right.
    pub fn parse(text: &str) -> Result<Self, UnitError> {
        Self::parse_with(text, |_| None)
    }

    /// The same, with symbols of one's `own`.
    pub fn parse_with(text: &str, mut own: impl FnMut(&str) -> Option<Self>) -> Result<Self, UnitError> {
        let (mut unit, mut start, mut sign) = (Self::one(), 0, 1);
        for (index, piece) in text.split_inclusive(['*', '·', '/']).enumerate() {
            let is_last = start + piece.len() == text.len();
            let factor = if is_last { piece } else { piece.trim_end_matches(['*', '·', '/']) };
            let (name, power) = split_power(factor).filter(|_| index < MAX_FACTORS).ok_or(UnitError::Power)?;
            if !(piece == "1/" && index == 0 && !is_last) {
                let symbol =
                    catalogue::lookup(name).map(Self::of).or_else(|| own(name)).ok_or_else(|| UnitError::Unknown {
                        place: start..start + name.len(),
                        nearest: (name.len() < 32).then(|| catalogue::nearest(name)).flatten(),
                    })?;
                unit = unit.times(&symbol, sign * i32::from(power)).ok_or(UnitError::Power)?;
            }
            start += piece.len();
            sign = if piece.ends_with('/') { -1 } else { 1 };
        }
        Ok(unit)
    }
}

/// The unit that was likely meant, if one starts with mega for milli or the reverse, as `MA/s` does.
pub fn likely_meant(text: &str) -> Option<String> {
    let prefix = match text.split(|c: char| !c.is_alphanumeric()).next()? {
        "MV" | "MA" | "MAh" | "MW" | "MWh" | "Ms" => 'm',
        "mB" | "mbit" | "mbps" => 'M',
        _ => return None,
    };
    Some(format!("{prefix}{}", &text[1..]))
}

fn split_power(factor: &str) -> Option<(&str, i8)> {
    if let Some((name, power)) = factor.split_once('^') {
        return Some((name, power.parse().ok()?));
    }
    let raised = [('²', 2), ('³', 3)].into_iter().find_map(|(mark, power)| Some((factor.strip_suffix(mark)?, power)));
    Some(raised.unwrap_or((factor, 1)))
}
