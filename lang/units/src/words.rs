//! Units as people spell them out, in policies, column names and databases.

use crate::catalogue::lookup;

/// Each symbol, and what is written for it in any case, also with a plural `s`.
const SPELLINGS: &[(&str, &str)] = &[
    ("V", "volt vdc"),
    ("A", "amp ampere"),
    ("W", "watt"),
    ("ohm", "ohm"),
    ("Hz", "hertz hz"),
    ("s", "sec second"),
    ("ms", "msec"),
    ("us", "usec"),
    ("min", "minute min"),
    ("h", "hr hour"),
    ("d", "day"),
    ("m", "meter metre"),
    ("g", "gram"),
    ("N", "newton"),
    ("Pa", "pascal"),
    ("bar", "bar"),
    ("J", "joule"),
    ("C", "coulomb"),
    ("F", "farad"),
    ("T", "tesla"),
    ("G", "gauss"),
    ("K", "kelvin degk"),
    ("degC", "celsius celcius centigrade degc degreec degreesc degreecelsius degreescelsius"),
    ("degF", "fahrenheit degf degreef degreesf"),
    ("deg", "deg degree"),
    ("rad", "radian"),
    ("rpm", "rpm"),
    ("%", "percent pct"),
    ("B", "byte octet"),
    ("bit", "bit"),
    ("dB", "db decibel"),
    ("dBm", "dbm"),
    ("counts", "count cnt cts dn"),
];
const PREFIXES: [(&str, &str); 6] =
    [("", ""), ("nano", "n"), ("micro", "u"), ("milli", "m"), ("kilo", "k"), ("mega", "M")];

/// The symbol of a unit that is spelt out, such as `mV` for `millivolts`.
pub fn symbol_of_word(word: &str) -> Option<String> {
    let lower = word.to_lowercase().replace([' ', '_', '.'], "");
    let symbol = PREFIXES.iter().find_map(|(long, short)| {
        let rest = lower.strip_prefix(long)?;
        let fits = |spelling: &str| rest == spelling || rest.strip_suffix('s') == Some(spelling);
        SPELLINGS.iter().find(|(_, spellings)| spellings.split(' ').any(fits)).map(|it| format!("{short}{}", it.0))
    });
    symbol.filter(|symbol| lookup(symbol).is_some())
}

/// Whether a name is a unit spelt out, such as `volts`. A symbol in another case is not: `Min` may be a minimum.
pub fn is_word(name: &str) -> bool {
    symbol_of_word(name).is_some_and(|symbol| !symbol.eq_ignore_ascii_case(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_its_symbol() {
        for (symbol, spellings) in SPELLINGS {
            spellings.split(' ').for_each(|word| assert_eq!(symbol_of_word(word).as_deref(), Some(*symbol), "{word}"));
        }
        assert_eq!(symbol_of_word("Milli_Amps").as_deref(), Some("mA"));
        assert_eq!(symbol_of_word("kilopercent"), None);
        assert!(is_word("celsius") && !is_word("Min"));
    }
}
