//! Units of measure with exact ratios, shared by the language and the telemetry readers.

mod catalogue;
mod parse;
mod words;

use std::fmt;
use std::sync::{Arc, LazyLock};

pub use catalogue::{PREFIXES, symbols};
use num_traits::{One, Pow, Zero};
pub use parse::{UnitError, likely_meant};
pub use words::{is_word, symbol_of_word};

/// An exact rational number.
pub type Ratio = num_rational::BigRational;

/// The largest power of a symbol in a unit.
pub const MAX_POWER: i32 = 12;

/// Powers of metre, kilogram, second, ampere, kelvin, radian, bit, decibel, candela and count, and then of the
/// kinds of quantity that a policy makes up.
type Dimension = [i32; BUILT_IN + MAX_OWN_KINDS];

const BUILT_IN: usize = 10;
const NONE: Dimension = [0; BUILT_IN + MAX_OWN_KINDS];

/// How many kinds of quantity a policy can make up.
pub const MAX_OWN_KINDS: usize = 22;

/// What a number in a unit with a zero of its own, such as `degC`, can stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// A point on the scale, as `dBm` is.
    Point,
    /// The distance between two points, as `dB` and every ordinary unit is.
    Difference,
    /// Whichever fits, as `degC` is.
    Either,
}

/// A unit: a product of powers of symbols. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Unit(Arc<Inner>);

#[derive(Clone, Debug)]
struct Inner {
    factors: Vec<(Arc<Symbol>, i32)>,
    dimension: Dimension,
    scale: Ratio,
}

#[derive(Clone, Debug)]
struct Symbol {
    name: String,
    dimension: Dimension,
    /// The size in SI units.
    scale: Ratio,
    /// Where its zero lies, in SI units.
    zero: Ratio,
    reading: Reading,
}

impl Unit {
    /// No unit: a plain number.
    pub fn one() -> Self {
        static ONE: LazyLock<Unit> =
            LazyLock::new(|| Unit(Arc::new(Inner { factors: Vec::new(), dimension: NONE, scale: Ratio::one() })));
        ONE.clone()
    }

    /// The second.
    pub fn second() -> Self {
        static SECOND: LazyLock<Unit> = LazyLock::new(|| Unit::parse("s").expect("the catalogue has the second"));
        SECOND.clone()
    }

    /// A new symbol for `size` times `unit`.
    pub fn define(name: &str, size: Ratio, unit: &Self) -> Self {
        let (dimension, scale) = (unit.0.dimension, size * &unit.0.scale);
        Self::of(Symbol { name: name.into(), dimension, scale, zero: Ratio::zero(), reading: Reading::Difference })
    }

    /// A new symbol for a kind of quantity that converts to no other, or `None` past [`MAX_OWN_KINDS`].
    pub fn of_own_kind(name: &str, number: usize) -> Option<Self> {
        let mut dimension = NONE;
        *dimension.get_mut(BUILT_IN + number)? = 1;
        Some(Self::of(Symbol {
            name: name.into(),
            dimension,
            scale: Ratio::one(),
            zero: Ratio::zero(),
            reading: Reading::Difference,
        }))
    }

    /// The unit whose square it is, if every power in it is even.
    pub fn square_root(&self) -> Option<Self> {
        self.0.factors.iter().try_fold(Self::one(), |root, (symbol, power)| {
            root.times(&Self::of(Symbol::clone(symbol)), power / 2).filter(|_| power % 2 == 0)
        })
    }

    fn of(symbol: Symbol) -> Self {
        let (dimension, scale) = (symbol.dimension, symbol.scale.clone());
        Self(Arc::new(Inner { factors: vec![(Arc::new(symbol), 1)], dimension, scale }))
    }

    /// `self` times `other` to a power, or `None` past [`MAX_POWER`].
    pub fn times(&self, other: &Self, power: i32) -> Option<Self> {
        if other.is_one() {
            return Some(self.clone());
        }
        let mut product = Inner::clone(&self.0);
        for (symbol, own) in &other.0.factors {
            let index = product.factors.iter().position(|(known, _)| known.name == symbol.name).unwrap_or_else(|| {
                product.factors.push((symbol.clone(), 0));
                product.factors.len() - 1
            });
            let total = own.checked_mul(power)?.checked_add(product.factors[index].1)?;
            product.factors[index].1 = (total.unsigned_abs() <= MAX_POWER as u32).then_some(total)?;
        }
        product.factors.retain(|(_, power)| *power != 0);
        product.dimension.iter_mut().zip(other.0.dimension).for_each(|(total, own)| *total += own * power);
        product.scale *= Pow::pow(&other.0.scale, power);
        Some(Self(Arc::new(product)))
    }

    /// Whether it has no symbols.
    pub fn is_one(&self) -> bool {
        self.0.factors.is_empty()
    }

    /// Whether a bare number says all there is to say: so for `mV/V`, but not for `%`.
    pub fn takes_bare_numbers(&self) -> bool {
        self.0.dimension == NONE && self.0.factors.iter().all(|(symbol, _)| symbol.dimension != NONE)
    }

    /// Whether both measure the same kind of thing.
    pub fn converts_to(&self, other: &Self) -> bool {
        self.0.dimension == other.0.dimension
    }

    /// Whether every number means the same in both.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.converts_to(other) && self.0.scale == other.0.scale && self.zero() == other.zero()
    }

    /// How many of `other` make one of `self`.
    pub fn size_in(&self, other: &Self) -> Ratio {
        if Arc::ptr_eq(&self.0, &other.0) { Ratio::one() } else { &self.0.scale / &other.0.scale }
    }

    /// What to add to a point in `self`, before scaling by [`Self::size_in`], to count it from `other`'s zero.
    pub fn offset_to(&self, other: &Self) -> Ratio {
        (self.zero() - other.zero()) / &self.0.scale
    }

    /// Whether its zero is nothing at all, so that multiplying a point makes sense: so for `K`, but not `degC`.
    pub fn has_true_zero(&self) -> bool {
        self.zero().is_zero()
    }

    /// What a number in it can stand for.
    pub fn reading(&self) -> Reading {
        self.scale_symbol().map_or(Reading::Difference, |symbol| symbol.reading)
    }

    /// The unit of the difference between two points in it: `dB` for `dBm`, and otherwise itself.
    pub fn of_differences(&self) -> Self {
        if self.reading() == Reading::Point {
            Self::parse("dB").expect("the catalogue has the decibel")
        } else {
            self.clone()
        }
    }

    /// What it measures, such as "a voltage", if that has a name.
    pub fn measures(&self) -> Option<&'static str> {
        catalogue::quantity_name(self.0.dimension)
    }

    /// The symbol whose zero is its own: `degC` in `mV*degC/V`, as in `degC` itself.
    fn scale_symbol(&self) -> Option<&Symbol> {
        let mut alike = self.0.factors.iter().filter(|(symbol, _)| symbol.dimension == self.0.dimension);
        alike.next().filter(|(_, power)| *power == 1 && alike.next().is_none()).map(|(symbol, _)| &**symbol)
    }

    fn zero(&self) -> Ratio {
        self.scale_symbol().map_or_else(Ratio::zero, |symbol| symbol.zero.clone())
    }
}

/// As it can be written in a policy; nothing for a plain number.
impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (above, below): (Vec<_>, Vec<_>) = self.0.factors.iter().partition(|(_, power)| *power > 0);
        if above.is_empty() && !below.is_empty() {
            f.write_str("1")?;
        }
        for (index, (symbol, power)) in above.into_iter().chain(below).enumerate() {
            let joint = if *power < 0 {
                "/"
            } else if index > 0 {
                "*"
            } else {
                ""
            };
            write!(f, "{joint}{}", symbol.name)?;
            if power.abs() > 1 {
                write!(f, "^{}", power.abs())?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unit(text: &str) -> Unit {
        Unit::parse(text).unwrap()
    }

    #[test]
    fn ratios_are_exact() {
        for (large, small, ratio) in [
            ("V", "mV", "1000"),
            ("V*A", "mW", "1000"),
            ("Ah", "C", "3600"),
            ("kWh", "J", "3600000"),
            ("V/A", "mohm", "1000"),
            ("rpm", "deg/s", "6"),
            ("m/s^2", "mm/s²", "1000"),
            ("K", "degF", "9/5"),
            ("KiB", "bit", "8192"),
            ("Hz", "1/min", "60"),
            ("G", "nT", "100000"),
            ("atm", "hPa", "4053/4"),
        ] {
            assert!(unit(large).converts_to(&unit(small)), "{large} and {small}");
            assert_eq!(unit(large).size_in(&unit(small)).to_string(), ratio, "{large} in {small}");
        }
    }

    #[test]
    fn temperature_scales_have_their_zeros() {
        assert_eq!(unit("degF").offset_to(&unit("degC")).to_string(), "-32");
        assert_eq!(unit("degC").offset_to(&unit("K")).to_string(), "5463/20");
        assert!(unit("℃").agrees_with(&unit("°C")) && !unit("K").agrees_with(&unit("degC")));
    }

    #[test]
    fn a_unit_prints_as_it_parses() {
        for text in ["V", "mA/s", "1/s", "W/m^2/K^4", "N*m*s", "%"] {
            assert_eq!(unit(text).to_string(), text);
        }
        assert!(unit("V/s*s/V").is_one());
    }

    #[test]
    fn a_misspelt_unit_has_a_suggestion() {
        for (wrong, right) in [("mv", "mV"), ("degc", "degC"), ("volts", "V"), ("seconds", "s"), ("KV", "kV")] {
            let Err(UnitError::Unknown { nearest, .. }) = Unit::parse(wrong) else { panic!("{wrong} parsed") };
            assert_eq!(nearest.as_deref(), Some(right));
        }
    }
}
