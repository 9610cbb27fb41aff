//! The alarms of one block as lines of a limit, without those that make no sense.

use std::ops::Bound;

use adp_embedded::monitor::Severity;

use super::Writer;
use super::channels::Type;
use crate::model::{Alarm, Operand, Region};
use crate::number::{Key, Number};

const NO_STATES: &str = "it names states, but the parameter has none";

/// What is wrong with an alarm.
pub type Remarks<'a> = Vec<(&'a Alarm, String)>;

/// The numbers that a limit judges.
pub struct Scale {
    pub is_int: bool,
    /// They are sizes, so none is below zero.
    pub is_size: bool,
    /// What follows each.
    pub unit: String,
}

/// A stretch of values that alarms.
struct Piece<'a> {
    alarm: &'a Alarm,
    keys: (Key, Key),
    /// The comparison and the number, if it is open at one end.
    side: Option<(&'static str, &'a Number)>,
    text: String,
}

/// An infinite end is no end.
fn finite(end: &Bound<Number>, sign: f64) -> Option<(&Number, bool)> {
    let (Bound::Included(number) | Bound::Excluded(number)) = end else { return None };
    (number.as_real() != sign * f64::INFINITY).then_some((number, matches!(end, Bound::Included(_))))
}

impl Scale {
    fn least(&self) -> Key {
        if self.is_size { Number::whole(0).keys(self.is_int).0 } else { Key::MIN }
    }

    fn side<'a>(&self, alarm: &'a Alarm, symbol: &'static str, number: &'a Number) -> Piece<'a> {
        let (below, above) = number.keys(self.is_int);
        let keys = match symbol {
            "<" => (self.least(), above - 1),
            "<=" => (self.least(), below),
            ">" => (below + 1, Key::MAX),
            _ => (above, Key::MAX),
        };
        Piece { alarm, keys, side: Some((symbol, number)), text: format!("{symbol} {number}{}", self.unit) }
    }

    /// `inside` includes its ends, so an excluded end moves to the next value.
    fn inward(&self, (number, included): (&Number, bool), up: bool) -> Number {
        let (below, above) = number.keys(true);
        match (included, self.is_int) {
            (true, _) => number.clone(),
            (false, true) => Number::whole(if up { below + 1 } else { above - 1 }),
            (false, false) => Number::real(if up { number.as_real().next_up() } else { number.as_real().next_down() }),
        }
    }

    /// The stretches around and between some expected numbers.
    fn unexpected<'a>(&self, alarm: &'a Alarm, expected: &'a [Operand]) -> Result<Vec<Piece<'a>>, &'static str> {
        let number = |operand: &'a Operand| if let Operand::Number(it) = operand { Ok(it) } else { Err(NO_STATES) };
        let mut numbers = expected.iter().map(number).collect::<Result<Vec<_>, _>>()?;
        numbers.sort_by_key(|number| number.keys(self.is_int));
        let gaps = numbers.windows(2).map(|pair| self.between(alarm, (pair[0], false), (pair[1], false)));
        let below = numbers.first().map(|first| self.side(alarm, "<", first));
        let above = numbers.last().map(|last| self.side(alarm, ">", last));
        Ok(below.into_iter().chain(gaps).chain(above).filter(|piece| piece.keys.0 <= piece.keys.1).collect())
    }

    fn between<'a>(&self, alarm: &'a Alarm, low: (&Number, bool), high: (&Number, bool)) -> Piece<'a> {
        let (low, high) = (self.inward(low, true), self.inward(high, false));
        let keys = (low.keys(self.is_int).1.max(self.least()), high.keys(self.is_int).0);
        Piece { alarm, keys, side: None, text: format!("inside {low}{0} .. {high}{0}", self.unit) }
    }

    fn pieces<'a>(&self, alarm: &'a Alarm) -> Result<Vec<Piece<'a>>, &'static str> {
        let (low, high) = match &alarm.region {
            Region::Outside(low, high) | Region::Inside(low, high) => (low, high),
            Region::NotAmong(expected) => return self.unexpected(alarm, expected),
            Region::Among(_) | Region::When(_) => return Err(NO_STATES),
        };
        let (low, high) = (finite(low, -1.0), finite(high, 1.0));
        let first = low.map_or(Key::MIN, |low| self.inward(low, true).keys(self.is_int).1).max(self.least());
        let last = high.map_or(Key::MAX, |high| self.inward(high, false).keys(self.is_int).0);
        if first > last || low.iter().chain(&high).any(|(number, _)| number.as_real().is_infinite()) {
            return Err("its range is empty, or its ends are the wrong way round");
        }
        let side = |end: Option<(&'a Number, bool)>, symbols: [&'static str; 2]| {
            end.map(|(number, included)| self.side(alarm, symbols[usize::from(included)], number))
        };
        Ok(match (&alarm.region, low, high) {
            (_, None, None) => return Err("its range has no ends"),
            (Region::Outside(..), ..) => {
                let sides = side(low, ["<=", "<"]).into_iter().chain(side(high, [">=", ">"]));
                sides.filter(|piece| piece.keys.0 <= piece.keys.1).collect()
            }
            (_, Some(low), Some(high)) => vec![self.between(alarm, low, high)],
            _ => side(low, [">", ">="]).into_iter().chain(side(high, ["<", "<="])).collect(),
        })
    }

    pub fn lines<'a>(&self, alarms: &'a [Alarm], remarks: &mut Remarks<'a>) -> Vec<String> {
        let mut pieces = Vec::new();
        for alarm in alarms {
            match self.pieces(alarm) {
                Ok(own) => pieces.extend(own),
                Err(why) => remarks.push((alarm, format!("the {} limit is left out: {why}", alarm.severity.name()))),
            }
        }
        // The most severe come first, as they hide the others.
        pieces.sort_by_key(|piece| std::cmp::Reverse(piece.alarm.severity));
        let (mut kept, mut covered) = (Vec::<Piece>::new(), Vec::<(Key, Key)>::new());
        for piece in pieces {
            let mut next = Some(piece.keys.0);
            for &(first, last) in &covered {
                next =
                    next.and_then(|next| if (first..=last).contains(&next) { last.checked_add(1) } else { Some(next) });
            }
            if next.is_none_or(|next| next > piece.keys.1) {
                let line = format!("{} {}", piece.alarm.severity.name(), piece.text);
                remarks.push((piece.alarm, format!("`{line}` is left out: a limit at least as severe covers it")));
            } else {
                covered.insert(covered.partition_point(|keys| *keys < piece.keys), piece.keys);
                kept.push(piece);
            }
        }
        kept.sort_by_key(|piece| piece.alarm.severity);
        let of_one_alarm = |pieces: &[Piece]| {
            let severity = pieces[0].alarm.severity.name();
            match pieces {
                [Piece { side: Some(("<", low)), .. }, Piece { side: Some((">", high)), .. }] => {
                    vec![format!("{severity} outside {low}{0} .. {high}{0}", self.unit)]
                }
                _ => pieces.iter().map(|piece| format!("{severity} {}", piece.text)).collect(),
            }
        };
        kept.chunk_by(|a, b| std::ptr::eq(a.alarm, b.alarm)).flat_map(of_one_alarm).collect()
    }
}

impl Writer<'_> {
    /// The lines for an enum or a truth with `size` values, each of which gets the highest severity that names it.
    pub(super) fn state_lines<'a>(
        &self,
        ty: &Type,
        size: usize,
        alarms: &'a [Alarm],
        remarks: &mut Remarks<'a>,
    ) -> Vec<String> {
        let mut levels: Vec<Option<Severity>> = vec![None; size];
        for alarm in alarms {
            let (Region::Among(operands) | Region::NotAmong(operands)) = &alarm.region else {
                remarks.push((alarm, "a range is left out, as the parameter has states".into()));
                continue;
            };
            let is_missing = |operand: &&Operand| !(0..size).any(|key| self.types.is(ty, key, operand));
            let missing: Vec<_> = operands.iter().filter(is_missing).collect();
            remarks
                .extend(missing.iter().map(|it| (alarm, format!("the state `{it}` is left out: it does not exist"))));
            let alarms_if_named = matches!(alarm.region, Region::Among(_));
            if missing.len() == operands.len() && !operands.is_empty() {
                continue;
            }
            for (key, level) in levels.iter_mut().enumerate() {
                if operands.iter().any(|operand| self.types.is(ty, key, operand)) == alarms_if_named {
                    *level = (*level).max(Some(alarm.severity));
                }
            }
        }
        let lines = |severity: Severity| {
            let keys = |order| (0..size).filter(|&key| levels[key].cmp(&Some(severity)) == order).collect::<Vec<_>>();
            let line = |symbol, key| format!("{} {symbol} {}", severity.name(), self.value(ty, key));
            match (&keys(std::cmp::Ordering::Equal)[..], &keys(std::cmp::Ordering::Less)[..]) {
                ([_, _, ..], &[only]) => vec![line("!=", only)],
                (own, _) => own.iter().map(|&key| line("==", key)).collect(),
            }
        };
        Severity::ALL.into_iter().flat_map(lines).collect()
    }
}
