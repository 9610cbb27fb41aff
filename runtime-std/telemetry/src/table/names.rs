//! What the name of a column says: a name proper, and perhaps a unit.

use adp_program::{Channel, Type};
use adp_units::{Unit, UnitError};

use crate::error::quoted;

/// `Vbat (mV)` or `Vbat [mV]` as its name and what is in the brackets.
pub fn split(header: &str) -> Option<(&str, &str)> {
    let inside = |open, close| header.strip_suffix(close)?.rsplit_once(open);
    inside('(', ')')
        .or_else(|| inside('[', ']'))
        .or_else(|| inside('（', '）'))
        .map(|(name, note)| (name.trim_end(), note.trim()))
}

/// `Vbat_mV` or `Vbat mV` as its name and its last word, which may be a unit.
pub fn split_last_word(header: &str) -> Option<(&str, &str)> {
    header.rsplit_once([' ', '_']).map(|(name, word)| (name.trim_end_matches([' ', ',', '/']), word))
}

/// The parameter in a name such as WebMUST's `CADC1002 - AVG - 1 Non [OPSSAT]`.
pub fn before_dash(header: &str) -> Option<&str> {
    header.split_once(" - ").map(|(name, _)| name)
}

/// A name without its case, spaces and underscores, and the brackets of an index: `Rail_3` is `rail[3]`.
pub fn plain(name: &str) -> String {
    let is_element = split(name).is_some_and(|(_, index)| index.parse::<u32>().is_ok());
    name.trim_start_matches('#')
        .chars()
        .filter(|c| !c.is_whitespace() && *c != '_' && !(is_element && matches!(c, '[' | ']')))
        .map(|c| match c {
            '（' => '(',
            '）' => ')',
            c => c,
        })
        .flat_map(char::to_lowercase)
        .collect()
}

/// Every [`plain`] name that a column may be meant by.
pub fn keys(header: &str) -> Vec<String> {
    let parts = [split(header).or(split_last_word(header)).map(|(name, _)| name), before_dash(header)];
    let mut keys: Vec<_> = [header].into_iter().chain(parts.into_iter().flatten()).map(plain).collect();
    keys.sort_unstable();
    keys.dedup();
    keys
}

/// Whether a note in place of a unit says that there is none.
pub fn is_no_unit(note: &str) -> bool {
    ["", "-", "--", "n/a", "na", "none", "unitless", "dimensionless"].iter().any(|word| note.eq_ignore_ascii_case(word))
}

/// The unit that a note states, if it is one. It is read in the light of the unit that is `expected`.
pub fn stated_unit(note: &str, expected: &Unit) -> Option<Unit> {
    let note = note.replace(' ', "").replace('º', "°");
    let like_expected = |text: &str| Unit::parse(text).ok().filter(|unit| unit.converts_to(expected));
    let own = expected.to_string();
    match Unit::parse(&note) {
        // A name that was put in capitals has its unit in them too.
        _ if !own.is_empty() && note == own.to_uppercase() => Some(expected.clone()),
        // No spacecraft measures megavolts.
        _ if let "MV" | "MA" | "MS" = &*note => Unit::parse(&format!("m{}", note[1..].replace('S', "s"))).ok(),
        // Over a temperature, `C` is no coulomb.
        Ok(unit) => Some(like_expected(&format!("deg{note}")).unwrap_or(unit)),
        Err(UnitError::Unknown { place, nearest: Some(nearest) }) => {
            let word = &note[place.clone()];
            let unit = like_expected(&[&note[..place.start], &nearest, &note[place.end..]].concat())?;
            // `mv` can only be millivolts, but `mhz` is seldom millihertz.
            let is_sure =
                word.eq_ignore_ascii_case(&nearest) && (nearest.len() == 2 || !nearest.starts_with(['m', 'M']));
            (is_sure || adp_units::is_word(word) || unit.agrees_with(expected)).then_some(unit)
        }
        Err(_) => None,
    }
}

/// The unit in a name such as `Vbat_mV`, if it cannot well be anything else, as the `A` in `phase_A` can.
pub fn suffixed_unit(header: &str, expected: &Unit) -> Option<Unit> {
    let (_, word) = split_last_word(header).filter(|(_, word)| *word != "min" && !expected.is_one())?;
    let unit = Unit::parse(word).ok().filter(|unit| unit.converts_to(expected) && !unit.is_one())?;
    (word.len() > 1 || unit.agrees_with(expected)).then_some(unit)
}

/// The unit of a channel's samples, as its policy writes it.
pub fn unit_text(channel: &Channel) -> &str {
    match &channel.ty {
        Type::Int if channel.raw.is_some() => "counts",
        Type::Real(unit) => unit,
        _ => "",
    }
}

/// The name that a channel has in telemetry.
pub fn wanted(channel: &Channel) -> &str {
    channel.column().trim()
}

/// " (the nearest: ...)", from among some names.
pub fn nearest<'a>(name: &str, among: impl Iterator<Item = &'a str>) -> String {
    let name = plain(name);
    let distance = |header: &str| strsim::osa_distance(&plain(&header[..header.floor_char_boundary(100)]), &name);
    let mut ranked: Vec<_> = among
        .filter(|header| !header.is_empty())
        .map(|header| (distance(header).min(split(header).map_or(usize::MAX, |(own, _)| distance(own))), header))
        .collect();
    ranked.sort_by_key(|(distance, _)| *distance);
    let names: Vec<_> = ranked.iter().take(3).map(|(_, header)| quoted(header)).collect();
    if names.is_empty() { String::new() } else { format!(" (the nearest: {})", names.join(", ")) }
}
