//! How people write numbers: decimal commas, groups of thousands, and hexadecimal without a prefix.

use std::borrow::Cow;

use super::{Head, names};
use crate::error::quoted;
use crate::{Decimal, Options};

/// How to read the numbers of a column. Most cells can be read in one way only; this settles `1.234` and `1,234`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Style {
    /// Whether such a point, and such a comma, is the decimal mark; `None` if nothing tells.
    point: Option<bool>,
    comma: Option<bool>,
    /// Its cells have commas, and they are decimal marks.
    is_comma: bool,
}

/// What a number shows of the decimal mark.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shows {
    Mark(u8),
    /// This mark is either that, or between thousands.
    Doubt(u8),
}

/// A number without its sign, its exponent and any spaces between its thousands; with those two.
fn parts(text: &[u8]) -> Option<(&str, String, &str)> {
    let text = std::str::from_utf8(text).ok()?;
    let (sign, rest) =
        text.strip_prefix(['-', '−']).map_or(("", text.strip_prefix('+').unwrap_or(text)), |rest| ("-", rest));
    let (body, exponent) = rest.split_at(rest.find(['e', 'E']).unwrap_or(rest.len()));
    let body = body.replace([' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'], "_");
    (!text.contains('_') && body.bytes().all(|byte| byte.is_ascii_digit() || b".,_".contains(&byte)))
        .then_some((sign, body, exponent))
}

fn shows(body: &str, exponent: &str) -> Shows {
    let Some(last) = body.rfind(['.', ',']) else { return Shows::Mark(0) };
    let (before, mark, after) = (&body[..last], body.as_bytes()[last], &body[last + 1..]);
    let may_group =
        (1..=3).contains(&before.len()) && !before.starts_with('0') && after.len() == 3 && exponent.is_empty();
    match before.contains(char::from(mark)) {
        true => Shows::Mark(mark ^ b'.' ^ b','),
        false if may_group => Shows::Doubt(mark),
        false => Shows::Mark(mark),
    }
}

/// The digits before and after a decimal mark, if those before it are grouped in threes or not at all.
fn ungrouped(body: &str, mark: u8) -> Option<String> {
    let (whole, fraction) = body.split_at(body.rfind(char::from(mark)).unwrap_or(body.len()));
    let mut groups = whole.split(['.', ',', '_']);
    let (first, fraction) = (groups.next()?, fraction.replace(',', "."));
    let is_sound = first.len() == whole.len() || (1..=3).contains(&first.len()) && groups.all(|group| group.len() == 3);
    is_sound.then(|| whole.replace(['.', ',', '_'], "") + &fraction)
}

/// Whether some cells prove that the decimal mark is a point, and whether they prove that it is a comma.
fn proofs<'a>(cells: impl Iterator<Item = &'a str>) -> [bool; 2] {
    let mut proofs = [false; 2];
    for cell in cells {
        let marks = [cell.contains('.'), cell.contains(',')];
        // Often every cell is like `20.125`, which is told without taking it apart.
        let digits = cell.strip_prefix('-').unwrap_or(cell);
        let is_doubtful = || {
            digits.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b','))
                && matches!(shows(digits, ""), Shows::Doubt(_))
        };
        if (marks[0] && !proofs[0] || marks[1] && !proofs[1])
            && !is_doubtful()
            && let Some((_, body, exponent)) = parts(cell.as_bytes())
            && let Shows::Mark(mark) = shows(&body, exponent)
        {
            proofs[usize::from(mark == b',')] |= ungrouped(&body, mark).is_some();
        }
    }
    proofs
}

impl Style {
    /// As programs write numbers.
    pub const MACHINE: Self = Self { point: Some(true), comma: None, is_comma: false };

    /// As the user says, or else as programs write numbers.
    pub fn given(options: &Options) -> Self {
        Self::of(&Head::default(), &[0], options)[0]
    }

    /// Whether its numbers are known to have decimal commas.
    pub fn prefers_comma(&self) -> bool {
        self.is_comma
    }

    /// The style of each of some columns: as its own cells show, or else as the others do.
    pub fn of(head: &Head, columns: &[usize], options: &Options) -> Vec<Self> {
        let own: Vec<_> = columns.iter().map(|&column| proofs(head.cells(column))).collect();
        let all = [0, 1].map(|mark| own.iter().any(|proofs| proofs[mark]));
        // Semicolons separate cells where the comma is the decimal mark.
        let has_semicolons = head.separator == Some(b';');
        let style = |own: [bool; 2]| match (options.decimal, own, all) {
            (Some(Decimal::Point), ..) | (None, [true, false], _) => (Some(true), Some(false)),
            (Some(Decimal::Comma), ..) | (None, [false, true], _) => (Some(false), Some(true)),
            (None, _, [true, true]) => (None, None),
            (None, _, [false, true]) => (None, Some(true)),
            (None, _, [true, false]) => (Some(true), (!has_semicolons).then_some(false)),
            (None, _, [false, false]) => (Some(true), has_semicolons.then_some(true)),
        };
        let has_commas = |column: usize| head.cells(column).any(|cell| cell.contains(','));
        let styles = own.into_iter().map(style).zip(columns);
        styles
            .map(|((point, comma), &column)| Self { point, comma, is_comma: comma == Some(true) && has_commas(column) })
            .collect()
    }

    /// Nobody groups the thousands of a time with the mark that others put before its milliseconds.
    pub fn of_times(head: &Head, column: usize, options: &Options) -> Self {
        let is_comma = head.separator != Some(b',') || options.decimal == Some(Decimal::Comma);
        let own = Self::of(head, &[column], options)[0];
        Self {
            point: own.point.filter(|_| options.decimal.is_none()).or(Some(true)),
            comma: own.comma.or(is_comma.then_some(true)),
            ..own
        }
    }

    /// Whether every number that has only this mark has it as its decimal mark.
    #[inline]
    pub fn takes(&self, mark: u8) -> bool {
        (if mark == b',' { self.comma } else { self.point }) == Some(true)
    }

    /// The decimal mark that its numbers are likely to have, if it is never anything else. A digit stands for none.
    #[inline]
    pub fn mark(&self) -> u8 {
        let mark = if self.is_comma { b',' } else { b'.' };
        if self.takes(mark) { mark } else { b'0' }
    }

    /// A number as a program would write it, or `None` if it is none. It is an error if it could be two.
    #[inline]
    pub fn plain<'a>(&self, text: &'a [u8]) -> Result<Option<Cow<'a, [u8]>>, String> {
        let is_plain = |&byte: &u8| byte.is_ascii_digit() || b"+-eE".contains(&byte);
        let marks = text.iter().filter(|byte| !is_plain(byte)).fold((0, 0), |(count, _), &mark| (count + 1, mark));
        match marks {
            (0, _) => Ok(Some(text.into())),
            (1, b'.') if self.takes(b'.') => Ok(Some(text.into())),
            (1, b',') if self.takes(b',') => {
                Ok(Some(text.iter().map(|&byte| if byte == b',' { b'.' } else { byte }).collect()))
            }
            _ => self.localised(text),
        }
    }

    fn localised(&self, text: &[u8]) -> Result<Option<Cow<'static, [u8]>>, String> {
        let Some((sign, body, exponent)) = parts(text) else { return Ok(None) };
        let mark = match shows(&body, exponent) {
            Shows::Mark(mark) => mark,
            Shows::Doubt(mark) => match if mark == b',' { self.comma } else { self.point } {
                Some(is_decimal) => {
                    if is_decimal {
                        mark
                    } else {
                        0
                    }
                }
                None => {
                    let (text, name) = (quoted(text), if mark == b',' { "comma" } else { "point" });
                    return Err(format!(
                        "the {name} in {text} may be a decimal mark or stand between thousands; say --decimal comma or --decimal point"
                    ));
                }
            },
        };
        Ok(ungrouped(&body, mark).map(|body| [sign, &body, exponent].concat().into_bytes().into()))
    }
}

/// Whether a cell is padded with zeros, as hexadecimal is and an exponent's digits before `E` are not.
pub fn is_padded_hex(cell: &[u8]) -> bool {
    matches!(cell, [b'0', b'0'..=b'9', _, ..] | [b'0', b'E', b'1'..=b'9', _, ..])
        && is_hex(cell)
        && !cell.iter().all(u8::is_ascii_digit)
}

pub fn is_hex(cell: &[u8]) -> bool {
    cell.iter().all(u8::is_ascii_hexdigit)
}

/// What the first cells of a column show of its radix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Digits<'a> {
    Decimal,
    /// All have one width, so a later cell with letters shows that they were hexadecimal.
    Even,
    /// Hexadecimal, as this cell shows.
    Hex(&'a str),
}

pub fn digits(head: &Head, column: usize) -> Digits<'_> {
    let cells = head.cells(column);
    let (Some(first), true) = (cells.clone().next(), head.separator.is_some() || head.is_open) else {
        return Digits::Decimal;
    };
    let (count, hex) = (cells.clone().count(), cells.filter(|cell| is_hex(cell.as_bytes())));
    if 10 * hex.clone().count() < 9 * count {
        return Digits::Decimal;
    }
    let is_even = first.len() > 1 && hex.clone().all(|cell| cell.len() == first.len());
    // `3e7` is a number, and one stray word says nothing.
    let lettered =
        hex.clone().filter(|cell| super::number::real(cell.as_bytes()).is_none() || is_padded_hex(cell.as_bytes()));
    let mut mixed = lettered.clone().filter(|cell| cell.bytes().any(|byte| byte.is_ascii_digit()));
    let says_so =
        names::split(&head.names[column]).is_some_and(|(_, note)| ["raw", "hex"].contains(&&*note.to_lowercase()));
    let padded = hex.clone().find(|cell| says_so && cell.len() > 1 && cell.starts_with('0'));
    let first_lettered = lettered
        .clone()
        .next()
        .filter(|_| says_so || is_even && (mixed.clone().next().is_some() || lettered.count() > 1));
    match first_lettered.or(mixed.nth(1)).or(padded) {
        Some(cell) => Digits::Hex(cell),
        None if is_even || says_so => Digits::Even,
        None => Digits::Decimal,
    }
}
