//! Channels' types on the wire.

use core::fmt;

/// A type on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Raw {
    /// So many bits, up to 64. A sample of 64 is given as the `i64` with the same bits.
    Unsigned(u8),
    /// So many bits of two's complement.
    Signed(u8),
    /// IEEE 754 binary32.
    Single,
    /// IEEE 754 binary64.
    Double,
}

impl Raw {
    /// A whole number as a sample, if the type can hold it.
    pub fn int(self, whole: i128) -> Option<i64> {
        let fits = match self {
            Self::Unsigned(bits) => whole >> bits.min(64) == 0,
            Self::Signed(bits) => matches!(whole >> (bits.clamp(1, 64) - 1), 0 | -1),
            Self::Single | Self::Double => false,
        };
        fits.then_some(whole as i64)
    }
}

impl fmt::Display for Raw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsigned(bits) => write!(f, "u{bits}"),
            Self::Signed(bits) => write!(f, "i{bits}"),
            Self::Single => f.write_str("f32"),
            Self::Double => f.write_str("f64"),
        }
    }
}
