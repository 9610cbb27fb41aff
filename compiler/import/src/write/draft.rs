//! The columns of a table as declarations of channels.

use std::fmt::Write;

use adp_lang::Sources;
use adp_telemetry::{Holds, Seconds, Surveyed};

use super::names::{distinct, identifier};
use super::units::{Units, known};
use crate::one_line;

/// The text of a policy that reads a table with these columns, and has no monitors yet.
pub fn draft(columns: &[Surveyed], origin: &str) -> Result<String, String> {
    let is_note = |column: &Surveyed| {
        column.unit.as_ref().is_some_and(|note| is_remark(note)) || column.holds == Holds::Hexadecimal
    };
    let name = |column: &Surveyed| if is_note(column) { column.header.clone() } else { column.name.clone() };
    let names = distinct(&columns.iter().map(|column| (name(column), column.header.clone())).collect::<Vec<_>>());
    let (mut units, mut enums, mut channels) = (Units::default(), String::new(), String::new());
    for (column, name) in columns.iter().zip(&names) {
        // What is in a name's brackets may be anything, such as the mission.
        let is_unit = |note: &&str| !is_note(column) && (known(note).is_some() || !column.header.contains(note));
        let unit = column.unit.as_deref().filter(is_unit).unwrap_or_default();
        let (unit, remark) = units.translate(unit, "");
        let is_twice = columns.iter().filter(|other| other.header == column.header).count() > 1;
        let ty = match &column.holds {
            _ if is_twice || column.header.contains("{}") || column.header.contains(char::is_control) => {
                Err("no channel can name it")
            }
            Holds::Text => Err("it is text"),
            Holds::Truths => Ok("bool".into()),
            Holds::Hexadecimal => Ok("int".into()),
            Holds::Integers if unit.is_empty() => Ok("int".into()),
            Holds::Words(words) => {
                let variants = distinct(&words.iter().map(|word| (word.clone(), word.clone())).collect::<Vec<_>>());
                let ty = identifier(&format!("{}{}_State", name[..1].to_uppercase(), &name[1..]));
                _ = writeln!(enums, "enum {ty} {{ {} }}", variants.join(", "));
                Ok(ty)
            }
            _ => Ok(if unit.is_empty() { "number".into() } else { unit }),
        };
        let Ok(ty) =
            ty.inspect_err(|why| _ = writeln!(channels, "// `{}` is left out: {why}.", one_line(&column.header)))
        else {
            continue;
        };
        _ = write!(channels, "channel {name}: {ty}");
        if *name != column.header {
            _ = write!(channels, " from \"{}\"", column.header.replace('\\', "\\\\").replace('"', "\\\""));
        }
        channels += if column.holds == Holds::Hexadecimal { " radix 16" } else { "" };
        column.every.into_iter().for_each(|every| _ = write!(channels, " every {} s", Seconds(rounded(every))));
        let remark = remark.or((column.holds == Holds::Nothing).then(|| "it has no values".into()));
        // `CADC0872` is as good a name as a number.
        let is_guess = column.holds == Holds::Hexadecimal && !column.unit.as_deref().is_some_and(is_remark);
        let remark =
            remark.or(is_guess.then(|| "its cells look hexadecimal; if they are names, make it an enum".into()));
        channels += &remark.map_or("\n".into(), |remark| format!(" // {}\n", one_line(&remark)));
    }
    let own: String = units.own.iter().map(|unit| format!("unit {unit}\n")).collect();
    let text = format!(
        "// Drafted from the first rows of {}. Check each type, period and list of states.\n\n{own}\n{enums}\n{channels}",
        one_line(origin)
    );
    adp_lang::format(&Sources::single("", text)).map_err(|_| "its names do not fit in a policy".into())
}

/// Whether a note in a header is a part of the name.
fn is_remark(note: &str) -> bool {
    ["raw", "hex"].contains(&note.to_lowercase().as_str()) || note.parse::<u32>().is_ok()
}

/// To two significant digits, unless three are exact: a measured 9.988 s is 10 s, and 125 ms stays.
fn rounded(period: i64) -> i64 {
    let step = 10i64.pow(period.ilog10().saturating_sub(1));
    if period % (step / 10).max(1) == 0 { period } else { period.saturating_add(step / 2) / step * step }
}
