//! One cell to one sample.

use adp_embedded::Raw;
use adp_engine::Sample;
use adp_program::{Channel, Enum, Program, Type};

use super::binding::Wanted;
use super::convert::Conversion;
use super::style::{self, Style};
use super::{names, number};
use crate::Seconds;
use crate::error::quoted;

const NOTHING: &[&str] = &[
    "", "-", "--", "---", "–", "—", "?", "na", "n/a", "#n/a", "<na>", "null", "(null)", "none", "nil", "missing", "\\n",
];
const TRUE: &[&str] = &["true", "yes", "on", "t", "y", "enabled", "wahr", "vrai", "verdadero", "vero"];
const FALSE: &[&str] = &["false", "no", "off", "f", "n", "disabled", "falsch", "faux", "falso"];

/// What a file holds in one place.
#[derive(Clone, Copy, Debug, Default)]
pub enum Cell<'a> {
    #[default]
    Empty,
    /// Without padding or quotes.
    Text(&'a [u8]),
    /// The text of something that the format says is a decimal number.
    Number(&'a [u8]),
    Real(f64),
    Int(i128),
    /// Nanoseconds from 1970.
    Time(i128),
    /// A length of time, in nanoseconds.
    #[cfg_attr(not(feature = "arrow"), allow(dead_code))]
    Span(i128),
}

impl Cell<'_> {
    /// As a CSV file would have it.
    pub fn text(self) -> String {
        match self {
            Self::Empty => String::new(),
            Self::Text(text) | Self::Number(text) => String::from_utf8_lossy(text).into(),
            Self::Real(x) => format!("{x:?}"),
            Self::Int(n) => n.to_string(),
            Self::Span(span) => span.try_into().map_or_else(|_| format!("{span}e-9"), |it| Seconds(it).to_string()),
            Self::Time(time) => {
                jiff::Timestamp::from_nanosecond(time).map_or_else(|_| time.to_string(), |it| it.to_string())
            }
        }
    }
}

fn is_among(text: &[u8], words: &[&str]) -> bool {
    words.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(text))
}

/// Whether a cell says that there is no value.
pub fn is_nothing(text: &[u8]) -> bool {
    !text.first().is_some_and(u8::is_ascii_digit) && is_among(text, NOTHING)
}

pub fn truth(text: &[u8]) -> Option<bool> {
    [true, false].into_iter().find(|&holds| is_among(text, if holds { TRUE } else { FALSE }))
}

/// Why a cell gives no sample that can be used.
pub enum Bad {
    /// It is no value of its channel, and counts as an invalid sample.
    Invalid,
    /// It shows that the file cannot be read without being told more.
    Refused(String),
}

/// How the cells of one column become samples of one channel.
#[derive(Clone, Copy, Debug)]
pub struct Column {
    pub index: usize,
    pub channel: u32,
    pub style: Style,
    pub conversion: Option<Conversion>,
    /// A cell of hexadecimal digits would show that those before it were too.
    pub may_be_hex: bool,
}

impl Column {
    /// A real in the channel's unit.
    #[inline]
    pub fn converted(&self, x: f64) -> f64 {
        self.conversion.as_ref().map_or(x, |conversion| conversion.apply(x))
    }

    /// `None` if the cell has no value.
    #[inline]
    pub fn sample(&self, cell: Cell, all: &Wanted) -> Result<Option<Sample>, Bad> {
        let (channel, enums) = (&all.program.channels[self.channel as usize], &all.program.enums[..]);
        let sample = match cell {
            Cell::Empty | Cell::Text([]) => return Ok(None),
            Cell::Text(text) => return self.text(text, all),
            Cell::Number(text) => decimal(text, channel, enums),
            Cell::Real(x) => real(x, channel, enums),
            Cell::Int(n) => whole(n, channel, enums),
            Cell::Span(_) => decimal(cell.text().as_bytes(), channel, enums),
            Cell::Time(_) => None,
        };
        sample.map(|sample| Some(converted(sample, &self.conversion))).ok_or(Bad::Invalid)
    }

    #[inline]
    fn text(&self, text: &[u8], all: &Wanted) -> Result<Option<Sample>, Bad> {
        let (channel, enums) = (&all.program.channels[self.channel as usize], &all.program.enums[..]);
        let sample = match (named(text, channel, enums), channel.radix, text) {
            (Some(number), ..) => whole(number.into(), channel, enums),
            (_, _, [b'0', b'x' | b'X', digits @ ..]) => in_radix(digits, 16, channel, enums),
            (_, Some(radix), _) if radix != 10 => in_radix(text, radix.into(), channel, enums),
            (_, None, _) if style::is_padded_hex(text) => return Err(Bad::Refused(hex_refusal(text, channel))),
            _ => self.style.plain(text).map_err(Bad::Refused)?.and_then(|text| decimal(&text, channel, enums)),
        };
        match sample {
            Some(sample) => Ok(Some(converted(sample, &self.conversion))),
            None if is_nothing(text) => Ok(None),
            None if self.may_be_hex
                && style::is_hex(text)
                && text.iter().any(u8::is_ascii_alphabetic)
                && text.iter().any(u8::is_ascii_digit) =>
            {
                Err(Bad::Refused(hex_refusal(text, channel)))
            }
            None => self.unusual(text, all).map(Some),
        }
    }

    /// `NaN`, an infinity, or a number with its unit.
    #[cold]
    fn unusual(&self, text: &[u8], all: &Wanted) -> Result<Sample, Bad> {
        let (index, enums) = (self.channel as usize, &all.program.enums[..]);
        let channel = &all.program.channels[index];
        if let Some(x) = number::real(text).filter(|x| !x.is_finite()) {
            return real(x, channel, enums).map(|sample| converted(sample, &self.conversion)).ok_or(Bad::Invalid);
        }
        let (digits, unit) = number::with_unit(text).ok_or(Bad::Invalid)?;
        let is_own = unit == names::unit_text(channel);
        let conversion = if is_own { None } else { all.conversion(index, "", unit).map_err(|_| Bad::Invalid)? };
        let digits = self
            .style
            .plain(digits.as_bytes())
            .map_err(Bad::Refused)?
            .filter(|_| !names::unit_text(channel).is_empty() && channel.raw.is_none());
        digits
            .and_then(|digits| decimal(&digits, channel, enums))
            .map(|sample| converted(sample, &conversion))
            .ok_or(Bad::Invalid)
    }
}

/// The number of a variant or a truth. A raw channel's samples are integers, but may be given by what they stand for.
#[inline]
fn named(text: &[u8], channel: &Channel, enums: &[Enum]) -> Option<i64> {
    match channel.read_type() {
        Type::Enum(index) => variant(text, &enums[*index as usize]),
        Type::Bool if channel.radix.is_none_or(|radix| radix < 16) || text.len() > 1 => truth(text).map(i64::from),
        _ => None,
    }
}

/// One value that a program hands over, in its channel's unit.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Given<'a> {
    Real(f64),
    Int(i128),
    /// That of a variant or a truth.
    Name(&'a str),
}

impl Given<'_> {
    /// The sample, if this is a value of that channel.
    pub fn sample(self, program: &Program, channel: u32) -> Option<Sample> {
        let (channel, enums) = (program.channels.get(channel as usize)?, &program.enums[..]);
        match self {
            Self::Real(x) => real(x, channel, enums),
            Self::Int(n) => whole(n, channel, enums),
            Self::Name(name) => whole(named(name.as_bytes(), channel, enums)?.into(), channel, enums),
        }
    }
}

pub fn hex_refusal(cell: &[u8], channel: &Channel) -> String {
    let (cell, name) = (quoted(cell), &channel.name);
    format!(
        "{cell} looks hexadecimal, but the channel `{name}` is read as decimal; declare it with `radix 16`, or `radix 10` if it is decimal"
    )
}

#[inline]
pub fn converted(sample: Sample, conversion: &Option<Conversion>) -> Sample {
    match (sample, conversion) {
        (Sample::Real(x), Some(conversion)) => Sample::Real(conversion.apply(x)),
        _ => sample,
    }
}

/// The number of the variant with this name: spelt exactly, or else the only one with these letters and digits.
pub fn variant(text: &[u8], of: &Enum) -> Option<i64> {
    fn letters(text: &[u8]) -> impl Iterator<Item = u8> {
        text.iter().filter(|byte| !b" _-/.".contains(byte)).map(u8::to_ascii_lowercase)
    }
    let exact = of.variants.iter().find(|(name, _)| name.as_bytes() == text);
    let similar = || {
        let mut alike = of.variants.iter().filter(|(name, _)| letters(name.as_bytes()).eq(letters(text)));
        number::real(text).is_none().then(|| alike.next().filter(|_| alike.next().is_none()))?
    };
    exact.or_else(similar).map(|(_, number)| *number)
}

/// The bits of a signed raw type are its two's complement.
fn in_radix(text: &[u8], radix: u32, channel: &Channel, enums: &[Enum]) -> Option<Sample> {
    let text = std::str::from_utf8(text).ok()?;
    let text = if radix == 2 { text.strip_prefix("0b") } else { text.strip_suffix(['h', 'H']).filter(|_| radix == 16) }
        .unwrap_or(text);
    let number = i128::from_str_radix(text, radix).ok()?;
    match channel.raw {
        Some(Raw::Signed(bits)) if number >> (bits - 1) == 1 => whole(number - (1 << bits), channel, enums),
        Some(Raw::Single | Raw::Double) => None,
        _ => whole(number, channel, enums),
    }
}

#[inline]
fn decimal(text: &[u8], channel: &Channel, enums: &[Enum]) -> Option<Sample> {
    match (&channel.ty, number::short_decimal(text)) {
        (Type::Int, Some((negative, digits, 0))) => {
            whole(if negative { -i128::from(digits) } else { digits.into() }, channel, enums)
        }
        (Type::Int, _) => match number::scaled(text, 1) {
            Some((number, is_exact)) => whole(number, channel, enums).filter(|_| is_exact),
            None => number::real(text).filter(|x| x.is_nan()).map(Sample::Real),
        },
        (_, short) => {
            let short = short.and_then(|(is_negative, digits, places)| {
                number::Decimal { is_negative, digits, power: -(places as i64) }.short_real()
            });
            real(short.or_else(|| number::real(text))?, channel, enums)
        }
    }
}

#[inline]
pub fn whole(number: i128, channel: &Channel, enums: &[Enum]) -> Option<Sample> {
    match channel.ty {
        Type::Int => channel.raw.unwrap_or(Raw::Signed(64)).int(number).map(Sample::Int),
        _ => real(i64::try_from(number).map_or_else(|_| number as f64, |small| small as f64), channel, enums),
    }
}

#[inline]
pub fn real(x: f64, channel: &Channel, enums: &[Enum]) -> Option<Sample> {
    match &channel.ty {
        Type::Real(_) if channel.raw == Some(Raw::Single) => Some(Sample::Real(f64::from(x as f32))),
        Type::Real(_) => Some(Sample::Real(x)),
        _ if x.is_nan() => Some(Sample::INVALID),
        Type::Int => whole(x as i128, channel, enums).filter(|_| x.fract() == 0.0),
        Type::Bool => [0.0, 1.0].contains(&x).then_some(Sample::Real(x.abs())),
        Type::Enum(index) => enums[*index as usize].variant(x).map(|_| Sample::Real(x + 0.0)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_are_exact_over_64_bits() {
        let channel =
            Channel { name: "n".into(), from: None, ty: Type::Int, every: None, raw: None, radix: None, reading: None };
        let int = |text: &str| decimal(text.as_bytes(), &channel, &[]);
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
