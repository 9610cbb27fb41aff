//! How values are sent, and how raw values become calibrated ones.

use super::{Criteria, Integer, Reference};
use crate::Part;

/// A data encoding.
#[derive(Clone, Debug)]
pub struct Encoding {
    /// What the bits mean.
    pub form: Form,
    /// The order of the bytes.
    pub order: ByteOrder,
    /// Whether the least significant bit is sent first.
    pub reversed_bits: bool,
    /// The calibrator that applies when no context matches.
    pub calibrator: Option<Part<Calibrator>>,
    /// The first whose context matches applies.
    pub context_calibrators: Vec<Part<(Criteria, Calibrator)>>,
    /// Where it is defined.
    pub line: u32,
}

impl Encoding {
    /// Whether calibrated values can differ from raw ones.
    pub fn is_calibrated(&self) -> bool {
        self.calibrator.is_some() || !self.context_calibrators.is_empty()
    }
}

/// What the bits of a field mean.
#[derive(Clone, Debug)]
pub enum Form {
    /// A number of so many bits. Its size is known even if its format is not supported.
    Number(u32, Part<Format>),
    /// Text.
    Text(Text),
    /// So many bits.
    Binary(Integer),
}

/// The format of a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Plain binary.
    Unsigned,
    /// Two's complement.
    TwosComplement,
    /// Ones' complement.
    OnesComplement,
    /// A sign bit and a magnitude.
    SignMagnitude,
    /// A decimal digit in each byte.
    Bcd,
    /// A decimal digit in each four bits, and perhaps a sign in the last.
    PackedBcd,
    /// IEEE 754, of 16, 32 or 64 bits.
    Ieee,
    /// MIL-STD-1750A, of 32 or 48 bits.
    Mil1750,
}

/// The layout of text.
#[derive(Clone, Debug)]
pub struct Text {
    /// The name of the character set.
    pub charset: String,
    /// The size of the whole field in bits. Without one, the field ends where the text does.
    pub bits: Option<Integer>,
    /// The bytes that end the text, if any do.
    pub terminator: Vec<u8>,
    /// The size in bits of a count of bytes that comes before the text.
    pub leading_size: Option<u32>,
    /// The most bits that the field can have.
    pub max_bits: Option<u32>,
}

/// The order of the bytes of a field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    /// The most significant is first.
    Big,
    /// The least significant is first.
    Little,
    /// The significance of each byte as sent, where 0 is the least.
    Listed(Vec<u8>),
}

/// A function from raw values to calibrated ones.
#[derive(Clone, Debug)]
pub enum Calibrator {
    /// Terms, as coefficient and exponent.
    Polynomial(Vec<(f64, f64)>),
    /// A curve through points.
    Spline {
        /// Raw and calibrated values, by rising raw value. There are at least two.
        points: Vec<(f64, f64)>,
        /// Whether lines join the points, or each value holds until the next.
        linear: bool,
        /// Whether it goes on past its ends.
        extrapolate: bool,
    },
    /// A formula in postfix order.
    Math(Vec<Term>),
}

/// A step of a postfix formula.
#[derive(Clone, Debug)]
pub enum Term {
    /// A constant.
    Value(f64),
    /// The raw value.
    This,
    /// Another parameter.
    Parameter(Reference),
    /// An operator, as written.
    Operator(String),
}
