//! The symbols and prefixes that exist.

use num_traits::{One, Pow, Zero};

use crate::{Dimension, Ratio, Reading, Symbol};

const fn si(metre: i32, kilogram: i32, second: i32, ampere: i32) -> Dimension {
    let mut dimension = crate::NONE;
    (dimension[0], dimension[1], dimension[2], dimension[3]) = (metre, kilogram, second, ampere);
    dimension
}

const fn base(index: usize, per_second: i32) -> Dimension {
    let mut dimension = si(0, 0, -per_second, 0);
    dimension[index] = 1;
    dimension
}

const TEMPERATURE: Dimension = base(4, 0);
const ILLUMINANCE: Dimension = {
    let mut dimension = base(8, 0);
    dimension[0] = -2;
    dimension
};
const ANGLE: Dimension = base(5, 0);

/// The decimal prefixes and their powers of ten.
pub const PREFIXES: [(&str, i32); 13] = [
    ("f", -15),
    ("p", -12),
    ("n", -9),
    ("u", -6),
    ("µ", -6),
    ("μ", -6),
    ("m", -3),
    ("c", -2),
    ("h", 2),
    ("k", 3),
    ("M", 6),
    ("G", 9),
    ("T", 12),
];

/// To 60 places, which is exact as far as one rounding to binary64 can tell.
const PI: &str = "3141592653589793238462643383279502884197169399375105820974945";

/// A kind of quantity and its units. An entry is `SPELLINGS SIZE [ZERO]`, in SI units. Spellings are separated by
/// `|`, and one that takes prefixes starts with `+`.
struct Quantity(&'static str, Dimension, &'static [&'static str]);

const QUANTITIES: &[Quantity] = &[
    Quantity("a ratio", si(0, 0, 0, 0), &["% 1/100", "ppm 1/1000000", "ppb 1/1000000000"]),
    Quantity("a duration", si(0, 0, 1, 0), &["+s 1", "min 60", "h 3600", "d 86400"]),
    Quantity("a frequency", si(0, 0, -1, 0), &["+Hz 1"]),
    Quantity("a voltage", si(2, 1, -3, -1), &["+V 1"]),
    Quantity("a current", si(0, 0, 0, 1), &["+A 1"]),
    Quantity("a power", si(2, 1, -3, 0), &["+W 1"]),
    Quantity("a resistance", si(2, 1, -3, -2), &["+ohm|+Ohm|+Ω|+Ω 1"]),
    Quantity("a conductance", si(-2, -1, 3, 2), &["+S 1"]),
    Quantity("a charge", si(0, 0, 1, 1), &["+C 1", "+Ah 3600"]),
    Quantity("a capacitance", si(-2, -1, 4, 2), &["+F 1"]),
    Quantity("an inductance", si(2, 1, -2, -2), &["+H 1"]),
    Quantity("a magnetic field", si(0, 1, -2, -1), &["+T 1", "+G 1/10000"]),
    Quantity(
        "an energy or a torque",
        si(2, 1, -2, 0),
        &["+J|+Nm 1", "+Wh 3600", "+eV 1602176634/10000000000000000000000000000"],
    ),
    Quantity("an angular momentum", si(2, 1, -1, 0), &["+Nms 1"]),
    Quantity("a length", si(1, 0, 0, 0), &["+m 1", "ft 381/1250"]),
    Quantity("a volume", si(3, 0, 0, 0), &["+L 1/1000"]),
    Quantity("a speed", si(1, 0, -1, 0), &[]),
    Quantity("an acceleration", si(1, 0, -2, 0), &["+g0 196133/20000"]),
    Quantity("a mass", si(0, 1, 0, 0), &["+g 1/1000"]),
    Quantity("a force", si(1, 1, -2, 0), &["+N 1"]),
    Quantity(
        "a pressure",
        si(-1, 1, -2, 0),
        &["+Pa 1", "+bar 100000", "atm 101325", "+Torr 101325/760", "psi 8896443230521/1290320000"],
    ),
    Quantity("a dose", si(2, 0, -2, 0), &["+Gy|+Sv 1"]),
    Quantity(
        "a temperature",
        TEMPERATURE,
        &["+K 1 0", "degC|°C|℃|ºC 1 27315/100", "degF|°F|℉ 5/9 45967/180", "delta_degC|delta_K 1", "delta_degF 5/9"],
    ),
    Quantity("an angle", ANGLE, &["+rad 1", "+deg|° pi/180", "arcmin pi/10800", "arcsec pi/648000", "rev pi*2"]),
    Quantity("an angular rate", base(5, 1), &["rpm|RPM pi/30"]),
    Quantity("an amount of data", base(6, 0), &["+bit 1", "+B 8", "KiB 8192", "MiB 8388608", "GiB 8589934592"]),
    Quantity("a data rate", base(6, 1), &["+bps 1"]),
    Quantity("a level", base(7, 0), &["dB 1", "dBm 1 -30", "dBW 1 0"]),
    Quantity("an illuminance", ILLUMINANCE, &["+lx 1"]),
    Quantity("a raw value", base(9, 0), &["counts 1"]),
];

fn entries() -> impl Iterator<Item = (&'static Quantity, &'static str, &'static str)> {
    QUANTITIES.iter().flat_map(|quantity| {
        quantity.2.iter().filter_map(|entry| entry.split_once(' ')).flat_map(move |(spellings, numbers)| {
            spellings.split('|').map(move |spelling| (quantity, spelling, numbers))
        })
    })
}

/// Every symbol: what it measures, its spelling, and whether it takes [`PREFIXES`].
pub fn symbols() -> impl Iterator<Item = (&'static str, &'static str, bool)> {
    entries().map(|(quantity, spelling, _)| (quantity.0, spelling.trim_start_matches('+'), spelling.starts_with('+')))
}

pub(crate) fn quantity_name(dimension: Dimension) -> Option<&'static str> {
    QUANTITIES.iter().find(|quantity| quantity.1 == dimension).map(|quantity| quantity.0)
}

fn number(text: &str) -> Ratio {
    let exact = |text: &str| text.parse::<Ratio>().expect("the catalogue holds only fractions");
    let pi = || exact(PI) / Pow::pow(exact("10"), 60);
    match (text.strip_prefix("pi/"), text.strip_prefix("pi*")) {
        (Some(divisor), _) => pi() / exact(divisor),
        (_, Some(factor)) => pi() * exact(factor),
        _ => exact(text),
    }
}

pub(crate) fn lookup(name: &str) -> Option<Symbol> {
    let whole = entries().find(|(_, spelling, _)| spelling.trim_start_matches('+') == name).map(|entry| (entry, 0));
    let ((quantity, _, numbers), power) = whole.or_else(|| {
        PREFIXES.iter().find_map(|&(prefix, power)| {
            let rest = name.strip_prefix(prefix)?;
            entries().find(|(_, spelling, _)| spelling.strip_prefix('+') == Some(rest)).map(|entry| (entry, power))
        })
    })?;
    let (size, zero) = numbers.split_once(' ').map_or((numbers, None), |(size, zero)| (size, Some(zero)));
    Some(Symbol {
        name: name.to_owned(),
        dimension: quantity.1,
        scale: number(size) * if power == 0 { Ratio::one() } else { Pow::pow(number("10"), power) },
        zero: zero.map_or_else(Ratio::zero, number),
        reading: match zero {
            None => Reading::Difference,
            Some(_) if quantity.1 == TEMPERATURE => Reading::Either,
            Some(_) => Reading::Point,
        },
    })
}

/// The symbol that was most likely meant.
pub(crate) fn nearest(name: &str) -> Option<String> {
    let lower = name.to_lowercase();
    if let Some(symbol) = crate::symbol_of_word(name) {
        return Some(symbol);
    }
    let plain = symbols().map(|(_, symbol, _)| symbol.to_owned());
    let prefixed = symbols()
        .filter(|(.., prefixes)| *prefixes)
        .flat_map(|(_, symbol, _)| PREFIXES.iter().map(move |(prefix, _)| format!("{prefix}{symbol}")));
    plain
        .chain(prefixed)
        .map(|symbol| {
            (strsim::osa_distance(&symbol.to_lowercase(), &lower), strsim::osa_distance(&symbol, name), symbol)
        })
        .filter(|(distance, ..)| distance * 3 < name.len())
        .min_by_key(|(ignoring_case, exactly, _)| (*ignoring_case, *exactly))
        .map(|(.., symbol)| symbol)
}
