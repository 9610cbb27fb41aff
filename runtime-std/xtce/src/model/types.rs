//! Parameter types.

use std::cmp::Ordering;
use std::fmt;

use super::{Alarm, ContextAlarm, Encoding, Integer, Reference, TypeId};
use crate::Part;

/// A parameter type, with what it inherits from its `baseType`.
#[derive(Clone, Debug)]
pub struct Type {
    /// The short name.
    pub name: String,
    /// The short description, or else the long one, on one line.
    pub description: Option<String>,
    /// What its calibrated values are.
    pub kind: Part<Kind>,
    /// The factors of the unit of its calibrated values.
    pub units: Vec<Unit>,
    /// How it is sent, if it is.
    pub encoding: Option<Part<Encoding>>,
    /// The values that mean something.
    pub valid: Option<Part<ValidRange>>,
    /// The alarm that applies when no context matches.
    pub default_alarm: Option<Part<Alarm>>,
    /// The first whose context matches applies.
    pub context_alarms: Vec<ContextAlarm>,
    /// Where it is defined.
    pub line: u32,
}

impl Type {
    /// The unit as one text, such as `m*s^-2`.
    pub fn unit(&self) -> Option<String> {
        let factors = self.units.iter().map(|unit| {
            let factor = if unit.factor == 1.0 { String::new() } else { format!("{}*", unit.factor) };
            let power = if unit.power == 1.0 { String::new() } else { format!("^{}", unit.power) };
            format!("{factor}{}{power}", unit.name)
        });
        (!self.units.is_empty()).then(|| factors.collect::<Vec<_>>().join("*"))
    }
}

/// What the calibrated values of a type are.
#[derive(Clone, Debug)]
pub enum Kind {
    /// Whole numbers.
    Integer,
    /// Real numbers.
    Float,
    /// Labels.
    Enumerated(Vec<Enumeration>),
    /// The labels of false and of true.
    Boolean([String; 2]),
    /// Text.
    String,
    /// Bytes.
    Binary,
    /// An instant.
    AbsoluteTime(Time),
    /// A duration.
    RelativeTime(Time),
    /// Named members. Follow [`Parameter::members`](super::Parameter::members), in which cycles are cut.
    Aggregate(Vec<Member>),
    /// The type of the elements, and the length of each dimension. In XTCE 1.1 the entry gives the lengths.
    Array(TypeId, Vec<Integer>),
}

/// A label for the raw values from `value` to `max`.
#[derive(Clone, Debug)]
pub struct Enumeration {
    /// The label.
    pub label: String,
    /// The first value.
    pub value: i128,
    /// The last value, which is usually the first.
    pub max: i128,
}

/// A member of an aggregate type.
#[derive(Clone, Debug)]
pub struct Member {
    /// Its name.
    pub name: String,
    /// Its description.
    pub description: Option<String>,
    /// Its type.
    pub ty: Part<TypeId>,
    /// Where it is defined.
    pub line: u32,
}

/// A time is `raw * scale + offset` units after its origin.
#[derive(Clone, Debug)]
pub struct Time {
    /// Seconds in a unit.
    pub unit: f64,
    /// Units in a count.
    pub scale: f64,
    /// Units at a count of zero.
    pub offset: f64,
    /// The `Epoch` as written: `TAI`, `J2000`, `UNIX`, `GPS`, a date, or a date and time.
    pub epoch: Option<String>,
    /// The time that this one is an offset from.
    pub after: Option<Reference>,
}

/// One factor of a unit.
#[derive(Clone, Debug)]
pub struct Unit {
    /// As written.
    pub name: String,
    /// Its exponent.
    pub power: f64,
    /// Its multiplier.
    pub factor: f64,
}

/// The values that mean something.
#[derive(Clone, Debug)]
pub struct ValidRange {
    /// The values.
    pub range: Range,
    /// Whether they are calibrated or raw.
    pub calibrated: bool,
}

/// An interval. Either end may be absent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    /// The lower end.
    pub min: Option<Bound>,
    /// The upper end.
    pub max: Option<Bound>,
}

impl Range {
    /// Whether `value` is in it. NaN is beyond every end.
    pub fn contains(&self, value: Number) -> bool {
        let within = |end: Option<Bound>, side| {
            end.is_none_or(|end| value.partial_cmp(&end.value) == Some(side) || end.inclusive && value == end.value)
        };
        within(self.min, Ordering::Greater) && within(self.max, Ordering::Less)
    }
}

/// An end of an interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bound {
    /// Where it is.
    pub value: Number,
    /// Whether that value is in the interval.
    pub inclusive: bool,
}

/// A number, exact if it is written as a whole one.
#[derive(Clone, Copy, Debug)]
pub enum Number {
    /// A whole number.
    Int(i128),
    /// Any other.
    Float(f64),
}

impl Number {
    /// Reads a decimal number, or a whole one after `0x`, `0o` or `0b`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let radix = match text.get(..2) {
            Some("0x" | "0X") => 16,
            Some("0o" | "0O") => 8,
            Some("0b" | "0B") => 2,
            _ => return text.parse().map(Self::Int).ok().or_else(|| text.parse().map(Self::Float).ok()),
        };
        i128::from_str_radix(&text[2..], radix).map(Self::Int).ok()
    }

    /// The nearest float.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Int(value) => i64::try_from(value).map_or_else(|_| value as f64, |small| small as f64),
            Self::Float(value) => value,
        }
    }

    /// Its value, if that is whole.
    pub fn whole(self) -> Option<i128> {
        match self {
            Self::Int(value) => Some(value),
            Self::Float(value) => (value.fract() == 0.0 && value.abs() < 1e38).then_some(value as i128),
        }
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => Some(a.cmp(b)),
            _ => self.to_f64().partial_cmp(&other.to_f64()),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}
