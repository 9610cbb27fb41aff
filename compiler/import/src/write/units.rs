//! A database's units as a policy's.

use adp_lang::{KEYWORDS, Sources};
use adp_units::{MAX_OWN_KINDS, Unit, symbol_of_word};
use rustc_hash::FxHashMap;

const NO_UNIT: [&str; 7] = ["", "-", "1", "none", "n/a", "unitless", "dimensionless"];

fn symbol(word: &str) -> Option<String> {
    if Unit::parse(word).is_ok() { Some(word.into()) } else { symbol_of_word(word) }
}

/// The language's spelling of a unit, if it has one.
pub fn known(text: &str) -> Option<String> {
    let symbols = text.split('/').map(|word| if word == "1" { Some(word.into()) } else { symbol(word.trim()) });
    let unit = symbols.collect::<Option<Vec<_>>>()?.join("/");
    is_usable("", &unit).then_some(unit)
}

/// Whether the unit that a source names in words should go before the one that its symbol stands for.
fn is_clearer(named: &str, symbol: &str) -> bool {
    let [named, symbol] = [Some(named), known(symbol).as_deref()].map(|unit| Unit::parse(unit?).ok());
    named.zip(symbol).is_none_or(|(named, symbol)| !named.converts_to(&symbol))
}

fn is_usable(declaration: &str, unit: &str) -> bool {
    let trial = format!("{declaration}\nchannel x: {unit}\nlimit x on x {{ warning > 1 {unit} }}");
    adp_lang::check(&Sources::single("", trial), &Default::default()).diagnostics.is_empty()
}

#[derive(Default)]
pub struct Units {
    /// Those that the policy must declare.
    pub own: Vec<String>,
    seen: FxHashMap<(String, String), (String, Option<String>)>,
}

impl Units {
    /// The unit to write, which is empty for a plain number, and a remark if it may not be what was meant.
    pub fn translate(&mut self, symbol: &str, name: &str) -> (String, Option<String>) {
        let key = (symbol.to_owned(), name.to_owned());
        let found = self.seen.get(&key).cloned().unwrap_or_else(|| self.find(symbol.trim(), name));
        self.seen.entry(key).or_insert(found).clone()
    }

    fn find(&mut self, text: &str, name: &str) -> (String, Option<String>) {
        let is_word =
            adp_lang::is_name(text) && !KEYWORDS.split(' ').chain(["int", "bool", "number"]).any(|it| it == text);
        match text {
            _ if NO_UNIT.contains(&text.to_lowercase().as_str()) => (String::new(), None),
            // The name in words tells Celsius from coulombs, and seconds from siemens.
            _ if let Some(unit) = known(name).filter(|unit| is_clearer(unit, text)) => (unit, None),
            "C" | "F" if known(name).is_none() => {
                (format!("deg{text}"), Some(format!("the unit `{text}` is taken to be deg{text}")))
            }
            _ if let Some(unit) = known(text) => (unit, None),
            _ if let Some(unit) = adp_units::likely_meant(text).and_then(|meant| known(&meant)) => {
                (unit.clone(), Some(format!("the unit `{text}` is taken to be {unit}")))
            }
            _ if self.own.iter().any(|own| own == text) => (text.into(), None),
            _ if is_word && self.own.len() < MAX_OWN_KINDS && is_usable(&format!("unit {text}"), text) => {
                self.own.push(text.into());
                (text.into(), None)
            }
            _ => (String::new(), Some(format!("the unit `{text}` is unknown, so this is a plain number"))),
        }
    }
}
