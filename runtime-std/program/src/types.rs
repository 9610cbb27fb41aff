//! Types, and how values of them are written.

use std::fmt;

use adp_embedded::Value;
use adp_embedded::value::Kind;
use serde::{Deserialize, Serialize};

use crate::decimal::write_real;

/// The type of a channel, a parameter or a term.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Type {
    /// True or false.
    Bool,
    /// A 64-bit integer.
    Int,
    /// The enum with this index, held as a real.
    Enum(u32),
    /// A real in this unit, which is empty for a plain number.
    Real(String),
}

/// Names for numbers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Enum {
    /// Its name.
    pub name: String,
    /// Each variant's name and number.
    pub variants: Vec<(String, i64)>,
}

impl Enum {
    /// The name of the variant with this number.
    pub fn variant(&self, number: f64) -> Option<&str> {
        self.variants.iter().find(|(_, own)| *own as f64 == number).map(|(name, _)| name.as_str())
    }
}

impl Type {
    /// How the engines hold it.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Bool => Kind::Truth,
            Self::Int => Kind::Int,
            Self::Enum(_) | Self::Real(_) => Kind::Real,
        }
    }

    /// As a policy declares it: `bool`, `int`, an enum's name, a unit, or `number`.
    pub fn name<'a>(&'a self, enums: &'a [Enum]) -> &'a str {
        match self {
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Enum(index) => enums.get(*index as usize).map_or("", |it| &it.name),
            Self::Real(unit) if unit.is_empty() => "number",
            Self::Real(unit) => unit,
        }
    }

    /// Empty if it has none.
    pub fn unit(&self) -> &str {
        if let Self::Real(unit) = self { unit } else { "" }
    }

    /// Each value of a `bool` or an enum, with its word.
    pub fn words(&self, enums: &[Enum]) -> Option<Vec<(i64, String)>> {
        match self {
            Self::Bool => Some(vec![(0, "false".into()), (1, "true".into())]),
            Self::Enum(index) => {
                Some(enums.get(*index as usize)?.variants.iter().map(|(name, it)| (*it, name.clone())).collect())
            }
            Self::Int | Self::Real(_) => None,
        }
    }

    /// A value as a policy would write it, such as `3.3 V` or `STANDBY`. A precision means significant digits.
    pub fn show<'a>(&'a self, value: Value, enums: &'a [Enum]) -> Shown<'a> {
        Shown { ty: self, value, enums }
    }
}

/// See [`Type::show`].
#[derive(Clone, Copy, Debug)]
pub struct Shown<'a> {
    ty: &'a Type,
    value: Value,
    enums: &'a [Enum],
}

impl Shown<'_> {
    /// Writes it in so many significant digits, or in all. That is quicker than `write!`.
    #[inline]
    pub fn write(self, out: &mut impl fmt::Write, digits: Option<usize>) -> fmt::Result {
        let (Some(int), Some(truth), real) = (self.value.as_int(), self.value.as_truth(), self.value.as_real()) else {
            return out.write_str("unknown");
        };
        match self.ty {
            Type::Bool => out.write_str(if truth { "true" } else { "false" }),
            Type::Int => out.write_str(itoa::Buffer::new().format(int)),
            Type::Enum(index) => match self.enums.get(*index as usize).and_then(|it| it.variant(real)) {
                Some(name) => out.write_str(name),
                None => write!(out, "{real}"),
            },
            Type::Real(unit) if unit.is_empty() => write_real(out, real, digits),
            Type::Real(unit) => {
                write_real(out, real, digits)?;
                out.write_char(' ')?;
                out.write_str(unit)
            }
        }
    }
}

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = f.precision();
        self.write(f, digits)
    }
}
