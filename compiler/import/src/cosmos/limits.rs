//! The `LIMITS` and the coloured `STATE`s of COSMOS items, as checks.

use std::ops::Bound::Excluded;

use adp_embedded::monitor::Severity;
use adp_lang::policy::Comparison;
use rustc_hash::FxHashMap;

use super::Item;
use super::lines::Line;
use crate::model::{Alarm, Case, Check, Condition, Database, Kind, Operand, Parameter, Region, State, States};
use crate::number::Number;

/// The set for an item that has none of the chosen name.
const DEFAULT: &str = "DEFAULT";

pub fn add<'l>(database: &mut Database, items: impl Iterator<Item = Item<'l>>) {
    let setting = database.add(Parameter {
        name: "limits_set".into(),
        path: "limits_set".into(),
        description: "The limits set in use. Override it with another, or with a channel.".into(),
        setting: Some(DEFAULT.into()),
        ..Parameter::default()
    });
    let mut sets = vec![DEFAULT.to_owned()];
    for Item { mut parameter, is_converted, states, limits } in items {
        if is_converted && !matches!(parameter.kind, Kind::Other("an array")) {
            parameter.kind = Kind::Real;
        }
        let index = database.add(parameter);
        if states.is_empty() {
            ranges(database, index, &limits, setting, &mut sets);
        } else {
            colours(database, index, &states);
            for line in limits {
                database.note(&line.place, index, "its LIMITS are left out: an item with states can have none");
            }
        }
    }
    let states = sets.into_iter().map(|label| State { label, values: None }).collect();
    database.parameters[setting].kind = Kind::States(States { name: "LimitsSet".into(), states });
}

/// Colours bypass persistence.
fn colours(database: &mut Database, index: usize, lines: &[&Line]) {
    let (mut states, mut alarms) = (Vec::new(), Vec::<Alarm>::new());
    let is_text = matches!(database.parameters[index].kind, Kind::Other(_));
    // A later state replaces one of its name.
    let last: FxHashMap<_, _> =
        lines.iter().map(|line| line.word(0).unwrap_or_default().to_uppercase()).zip(0..).collect();
    for (position, line) in lines.iter().enumerate() {
        let [label, value, ..] = &line.words[..] else {
            database.note(&line.place, index, "a STATE is left out: it needs a name and a value");
            continue;
        };
        if last[&label.to_uppercase()] != position {
            continue;
        }
        let (label, value) = (label.to_uppercase(), Number::parse(value).ok().and_then(|it| it.as_whole()));
        states.push(State { label: label.clone(), values: value.filter(|_| !is_text).map(|value| value..=value) });
        let severity = match line.word(2).unwrap_or("GREEN").to_uppercase().as_str() {
            "GREEN" => continue,
            "YELLOW" => Severity::Warning,
            "RED" => Severity::Critical,
            other => {
                database.note(
                    &line.place,
                    index,
                    format_args!("`{other}` is left out: it is not GREEN, YELLOW or RED"),
                );
                continue;
            }
        };
        alarms.push(Alarm { severity, region: Region::Among(vec![Operand::Label(label)]), place: line.place.clone() });
    }
    let parameter = &mut database.parameters[index];
    if !matches!(parameter.kind, Kind::Other("an array")) {
        parameter.kind = Kind::States(States { name: format!("{}_State", parameter.name), states });
    }
    if let Some(place) = alarms.first().map(|first| first.place.clone()) {
        database.checks.push(Check::new(index, vec![Case { guard: None, alarms, place: place.clone() }], place));
    }
}

struct Limits<'l> {
    line: &'l Line,
    set: String,
    persistence: u32,
    disabled: bool,
    alarms: Vec<Alarm>,
}

fn parse(line: &Line) -> Result<Limits<'_>, String> {
    if let Some(kind) = line.words.get(3).filter(|it| ["SEQUENCE", "CHANGE", "STATIC"].contains(&&*it.to_uppercase())) {
        return Err(format!("{kind} limits are not supported"));
    }
    let [set, persistence, state, red_low, yellow_low, yellow_high, red_high, ..] = &line.words[..] else {
        return Err("it needs a set, a persistence, ENABLED or DISABLED, and four numbers".into());
    };
    // A value on a limit is past it.
    let alarm = |severity, low: &str, high: &str| {
        let [low, high] = [low, high].map(|text| Number::parse(&text.replace('_', "")).map(Excluded));
        Ok::<_, String>(Alarm { severity, region: Region::Outside(low?, high?), place: line.place.clone() })
    };
    Ok(Limits {
        line,
        set: set.to_uppercase(),
        persistence: persistence.parse().map_err(|_| format!("the persistence `{persistence}` is no count"))?,
        disabled: match state.to_uppercase().as_str() {
            "ENABLED" => false,
            "DISABLED" => true,
            _ => return Err(format!("`{state}` is neither ENABLED nor DISABLED")),
        },
        alarms: vec![alarm(Severity::Warning, yellow_low, yellow_high)?, alarm(Severity::Critical, red_low, red_high)?],
    })
}

/// A later line replaces one of its set, and the last gives every set its persistence and says if they are enabled.
fn ranges(database: &mut Database, index: usize, lines: &[&Line], setting: usize, sets: &mut Vec<String>) {
    let mut all = Vec::<Limits>::new();
    for line in lines {
        match parse(line) {
            Ok(limits) => {
                all.retain(|earlier| earlier.set != limits.set);
                all.push(limits);
            }
            Err(why) => database.note(&line.place, index, format_args!("a LIMITS line is left out: {why}")),
        }
    }
    let Some(&Limits { line, persistence, disabled, .. }) = all.last() else { return };
    all.sort_by_key(|limits| limits.set == DEFAULT);
    let mut cases = Vec::new();
    for Limits { line, set, alarms, .. } in all {
        if line.words.len() > 7 {
            database.note(&line.place, index, "its green band is left out, as it raises no alarm");
        }
        if !sets.contains(&set) {
            sets.push(set.clone());
        }
        let guard = (set != DEFAULT).then_some(Condition::Compare(setting, Comparison::Equal, Operand::Label(set)));
        cases.push(Case { guard, alarms, place: line.place.clone() });
    }
    let check = Check::new(index, cases, line.place.clone());
    database.checks.push(Check { persist: persistence, clear: persistence, disabled, ..check });
}
