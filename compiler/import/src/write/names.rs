//! Identifiers. Each depends on its own source name alone, unless two clash.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::Parameter;

/// Leaves room for the suffixes within the language's limit.
const LONGEST: usize = 160;

/// The text itself if it is a name, and otherwise the nearest that is.
pub fn identifier(text: &str) -> String {
    if text.len() <= LONGEST && adp_lang::is_name(text) {
        return text.into();
    }
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let mut name = words.collect::<Vec<_>>().join("_");
    name.truncate(LONGEST);
    if adp_lang::is_name(&name) { name } else { format!("_{name}") }
}

/// A name for each text, which comes with something that tells it from all others. Of texts that clash, only one that
/// is a name as it stands keeps it. The rest get a checksum, not a count, so that no name passes to something else.
pub fn distinct(texts: &[(String, String)]) -> Vec<String> {
    let names: Vec<_> = texts.iter().map(|(text, _)| identifier(text)).collect();
    let (alike, same) = (tally(names.iter()), tally(texts.iter().map(|(text, _)| text)));
    let mut taken = FxHashSet::default();
    let pick = |(name, (text, identity)): (&String, &(String, String))| {
        let mut name = match alike[name] == 1 || name == text && same[text] == 1 {
            true => name.clone(),
            false => format!("{name}_{:04X}", crc::Crc::<u16>::new(&crc::CRC_16_XMODEM).checksum(identity.as_bytes())),
        };
        if !taken.insert(name.clone()) {
            name = format!("{name}_{}", taken.len());
            taken.insert(name.clone());
        }
        name
    };
    names.iter().zip(texts).map(pick).collect()
}

fn tally<'a>(texts: impl Iterator<Item = &'a String>) -> FxHashMap<&'a String, usize> {
    let mut counts = FxHashMap::default();
    texts.for_each(|text| *counts.entry(text).or_default() += 1);
    counts
}

/// What each parameter is called in telemetry: its own name if no other has that, and otherwise its path.
pub fn columns(parameters: &[Parameter], originals: &FxHashMap<usize, usize>, always_paths: bool) -> Vec<String> {
    let counts = tally(parameters.iter().map(|parameter| &parameter.name));
    let column = |(index, parameter): (usize, &Parameter)| {
        let original = originals.get(&index).map_or(parameter, |&original| &parameters[original]);
        if always_paths || counts[&original.name] > 1 { parameter.path.clone() } else { parameter.name.clone() }
    };
    parameters.iter().enumerate().map(column).collect()
}
