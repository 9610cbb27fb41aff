//! What was wrong with the data, in words.

use adp_program::{Program, Type};

use super::counted;
use crate::telemetry::{Fault, Quality, Recording, Seconds};

/// A sentence for each kind of thing in a file that was not used as it stood.
pub fn data_warnings(program: &Program, quality: &Quality) -> Vec<String> {
    let preamble = (quality.preamble > 0)
        .then(|| format!("passed over {} above the column names", counted(quality.preamble, "line")));
    let faults = quality.faults.iter().map(|(fault, tally)| {
        let example = if tally.example.is_empty() { String::new() } else { format!("; the first: {}", tally.example) };
        let cause = match fault {
            Fault::NoTime => "no time",
            Fault::BadTime => {
                "the time cannot be read; a file has either seconds or dates such as 2027-01-02T10:00:00Z"
            }
            Fault::TimeOutOfRange => {
                "the time is more than 292 years from zero; if it is not in seconds, name its unit as in `time (ms)`"
            }
            Fault::OutOfOrder => "the time goes back",
            Fault::WildTime => "the time leaps ahead of the rows around it",
            Fault::QuotedRows => {
                return format!(
                    "a quoted cell runs over lines that look like rows, and they are not read as such ({})",
                    tally.places()
                );
            }
            Fault::CellCount => "the wrong number of cells",
            Fault::BadCell(channel) => {
                let channel = &program.channels[*channel as usize];
                let wanted = match &channel.ty {
                    _ if let Some(raw) = channel.raw => format!("a raw {raw}"),
                    Type::Bool => "true or false".into(),
                    Type::Int => "a 64-bit integer".into(),
                    Type::Enum(index) => format!("a variant of `{}`", program.enums[*index as usize].name),
                    Type::Real(_) => "a number such as -1234.5".into(),
                };
                let cells = counted(tally.count, "cell");
                return format!(
                    "{cells} of `{}` taken as invalid: not {wanted} ({}{example})",
                    channel.name,
                    tally.places()
                );
            }
        };
        format!("{} not used: {cause} ({}{example})", counted(tally.count, "row"), tally.places())
    });
    let duplicates = (quality.duplicates > 0)
        .then(|| format!("{} dropped: same time, same value", counted(quality.duplicates, "duplicate sample")));
    let repeats = (quality.repeats > 0).then(|| {
        format!("{} put in further frames: same time, another value", counted(quality.repeats, "repeated sample"))
    });
    preamble.into_iter().chain(faults).chain(duplicates).chain(repeats).collect()
}

/// A sentence for each period that the data contradicts.
pub fn cadence_warnings(program: &Program, recording: &Recording) -> Vec<String> {
    let mut cadences: Vec<_> = recording.contradicted_cadences().collect();
    cadences.sort_by_key(|it| (it.declared, it.found));
    let alike = cadences.chunk_by(|a, b| (a.declared, a.found) == (b.declared, b.found)).map(|alike| {
        let (name, others) = (&program.channels[alike[0].channel].name, alike.len() as u64 - 1);
        let who = if others == 0 {
            format!("`{name}` says")
        } else {
            format!("`{name}` and {} say", counted(others, "other channel"))
        };
        format!(
            "{who} `every {} s`, but the data's cadence is a sample every {} s",
            Seconds(alike[0].declared),
            Seconds(alike[0].found)
        )
    });
    alike.collect()
}
