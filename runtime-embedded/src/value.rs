//! The one run-time value: 64 bits, or unknown.

/// How the bits of a value are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// IEEE 754 binary64. Enums are held as their number.
    Real,
    /// Two's complement.
    Int,
    /// The real 0 or 1.
    Truth,
}

/// A value of any [`Kind`]. A NaN is never stored: it becomes unknown, so its payload cannot be observed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Value(pub Option<u64>);

const SIGN: u64 = 1 << 63;

impl Value {
    /// No value.
    pub const UNKNOWN: Self = Self(None);

    /// A real, or unknown for NaN.
    #[inline]
    pub const fn real(x: f64) -> Self {
        // Tested on the bits because a float comparison is a library call on the board.
        let bits = x.to_bits();
        Self(if bits & !SIGN > f64::INFINITY.to_bits() { None } else { Some(bits) })
    }

    /// An integer.
    #[inline]
    pub const fn int(n: i64) -> Self {
        Self(Some(n as u64))
    }

    /// True or false.
    #[inline]
    pub const fn truth(holds: bool) -> Self {
        Self(Some(if holds { 1f64.to_bits() } else { 0 }))
    }

    /// Whether there is a value.
    #[inline]
    pub const fn is_known(self) -> bool {
        self.0.is_some()
    }

    /// As a real, with NaN for unknown.
    #[inline]
    pub fn as_real(self) -> f64 {
        self.0.map_or(f64::NAN, f64::from_bits)
    }

    /// As an integer.
    #[inline]
    pub fn as_int(self) -> Option<i64> {
        self.0.map(|bits| bits as i64)
    }

    /// As true or false.
    #[inline]
    pub fn as_truth(self) -> Option<bool> {
        self.0.map(|bits| bits & !SIGN != 0)
    }

    /// An integer that orders as the value does. See [`real_key`].
    #[inline]
    pub fn key(self, int: bool) -> Option<i64> {
        self.0.map(|bits| if int { bits as i64 } else { real_key(f64::from_bits(bits)) })
    }
}

impl From<Option<i64>> for Value {
    #[inline]
    fn from(n: Option<i64>) -> Self {
        Self(n.map(|n| n as u64))
    }
}

impl From<Option<bool>> for Value {
    #[inline]
    fn from(holds: Option<bool>) -> Self {
        holds.map_or(Self::UNKNOWN, Self::truth)
    }
}

/// An integer that orders as `x` does: neighbouring reals have neighbouring keys, and both zeros have 0.
///
/// Comparing keys needs no floating point, which the board has only in software.
#[inline]
pub const fn real_key(x: f64) -> i64 {
    let magnitude = (x.to_bits() & !SIGN) as i64;
    if x.to_bits() & SIGN == 0 { magnitude } else { -magnitude }
}

/// The real with this key.
#[inline]
pub const fn key_real(key: i64) -> f64 {
    f64::from_bits(key.unsigned_abs() | (key as u64 & SIGN))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_order_as_reals_do() {
        let reals = [f64::NEG_INFINITY, -1e300, -1.0, -5e-324, -0.0, 0.0, 5e-324, 1.0, f64::MAX, f64::INFINITY];
        for a in reals {
            assert_eq!(key_real(real_key(a)), a);
            for b in reals {
                assert_eq!(Some(real_key(a).cmp(&real_key(b))), a.partial_cmp(&b), "{a} against {b}");
            }
        }
        assert_eq!(key_real(real_key(1.0) + 1), 1f64.next_up());
    }

    #[test]
    fn every_nan_is_unknown() {
        for bits in [0x7ff8_0000_0000_0000, 0x7ff0_0000_0000_0001, u64::MAX] {
            assert_eq!(Value::real(f64::from_bits(bits)), Value::UNKNOWN);
        }
        assert!(Value::real(f64::NEG_INFINITY).is_known());
    }
}
