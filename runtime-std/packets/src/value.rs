//! Decoded values.

use std::sync::Arc;

use adp_xtce::Number;

/// The value of a parameter, raw or calibrated.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A number.
    Number(Number),
    /// A label of an enumeration or a boolean, and its number.
    Label(Arc<str>, Number),
    /// Nanoseconds, and whether they count from 1970 or from a start of their own.
    Time(i128, bool),
    /// Text.
    Text(String),
    /// Bytes.
    Bytes(Vec<u8>),
    /// The bits mean nothing, or no calibrator covers them.
    Invalid,
}

impl Value {
    /// It as a number. A time is in seconds, and up to eight bytes are an unsigned integer.
    #[inline]
    pub fn number(&self) -> Option<Number> {
        match self {
            Self::Number(number) | Self::Label(_, number) => Some(*number),
            Self::Time(time, _) => Some(Number::Float(*time as f64 / 1e9)),
            Self::Text(text) => Number::parse(text),
            Self::Bytes(bytes) if bytes.len() <= 8 => {
                Some(Number::Int(bytes.iter().fold(0, |sum, &byte| sum << 8 | i128::from(byte))))
            }
            Self::Bytes(_) | Self::Invalid => None,
        }
    }
}
