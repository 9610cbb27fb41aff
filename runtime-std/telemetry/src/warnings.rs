//! What was wrong with the data, in words.

use adp_program::{Program, Type};

use crate::clock::SECOND;
use crate::quality::{Fault, Quality};
use crate::{Clock, Recording, Seconds};

/// `count` and a noun that agrees with it.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A sentence for each kind of thing in a file that was not used as it stood.
pub(crate) fn of_file(program: &Program, quality: &Quality, all: &[Quality]) -> Vec<String> {
    let faults = quality.faults.iter().map(|(fault, tally)| {
        let example = if tally.example.is_empty() { String::new() } else { format!("; the first: {}", tally.example) };
        let unused = |cause: &str| format!("{} not used: {cause}", counted(tally.count, "row"));
        let what = match fault {
            Fault::NoTime => unused("no time"),
            Fault::NoSpacecraft => unused("no spacecraft is named"),
            Fault::BadTime => {
                unused("the time cannot be read; a file has either numbers or dates such as 2027-01-02T10:00:00Z")
            }
            Fault::TimeOutOfRange => {
                unused("the time is more than 292 years from zero; if it is not in seconds, say so with --time-unit")
            }
            Fault::CellCount => unused("the wrong number of cells"),
            Fault::NotJson => unused("not one JSON object"),
            Fault::OutOfOrder => {
                format!("the rows were sorted, since the time turns back {}", counted(tally.count, "time"))
            }
            Fault::QuotedRows => {
                "a quoted cell runs over lines that look like rows, and they are not read as such".into()
            }
            Fault::BadCell(channel) => {
                let channel = &program.channels[*channel as usize];
                let wanted = match &channel.ty {
                    _ if let Some(radix) = channel.radix.filter(|&radix| radix != 10) => {
                        format!("a value of it in base {radix}")
                    }
                    _ if let Some(raw) = channel.raw => format!("a raw {raw}"),
                    Type::Bool => "true or false".into(),
                    Type::Int => "a 64-bit integer".into(),
                    Type::Enum(index) => format!("a variant of `{}`", program.enums[*index as usize].name),
                    Type::Real(_) => "a number such as -1234.5".into(),
                };
                format!("{} of `{}` taken as invalid: not {wanted}", counted(tally.count, "cell"), channel.name)
            }
        };
        format!("{what} ({}{example})", tally.places(quality.place.unwrap_or("line")))
    });
    let empty = (quality.rows == 0 && !quality.is_unused && all.len() > 1).then(|| "it has no rows".to_owned());
    // Files that share the channels out are as they should be. One that has only a part of another's is not.
    let lacks = |file: &Quality, channel: &u32| file.lacks.binary_search(channel).is_ok();
    let mut fuller = all.iter().filter(|other| other.lacks.len() < quality.lacks.len() && !quality.is_unused);
    let fuller = fuller.find(|other| other.lacks.iter().all(|channel| lacks(quality, channel)));
    let lacking = fuller.and_then(|other| quality.lacks.iter().find(|channel| !lacks(other, channel)));
    let lacking = lacking.map(|&channel| {
        format!("it has no column for `{}`, though a file like it has", program.channels[channel as usize].name)
    });
    quality.notes.iter().cloned().chain(faults).chain(empty).chain(lacking).collect()
}

/// The same for what shows only in all the files together.
pub(crate) fn of_recording(recording: &Recording, files: &[Quality]) -> Vec<String> {
    let Recording { program, duplicates, repeats, .. } = *recording;
    let mut warnings = Vec::new();
    if duplicates > 0 {
        warnings.push(format!("{} dropped: same time, same value", counted(duplicates, "duplicate sample")));
    }
    if repeats > 0 {
        warnings
            .push(format!("{} put in further frames: same time, another value", counted(repeats, "repeated sample")));
    }
    let is_absent = |channel: &u32| {
        let names = |file: &Quality| file.unnamed.binary_search_by_key(channel, |it| it.0).is_err();
        files.iter().all(|file| file.lacks.binary_search(channel).is_ok() || !names(file))
    };
    let unnamed = files.iter().map(|file| &file.unnamed).find(|unnamed| !unnamed.is_empty());
    let unnamed: Vec<_> = unnamed.into_iter().flatten().filter(|(channel, _)| is_absent(channel)).collect();
    warnings.extend(unnamed.iter().take(3).map(|(_, problem)| problem.clone()));
    warnings.extend(
        (unnamed.len() > 3)
            .then(|| format!("nor does any row name {}", counted(unnamed.len() as u64 - 3, "other channel"))),
    );
    let year = (365 * 86_400 * SECOND) as i64;
    if recording.clock() == Clock::Dates
        && recording.span().is_some_and(|(first, last)| (0..year).contains(&first) && last > 10 * year)
    {
        warnings.push("the first rows are dated 1970, as from a clock that was not yet set".into());
    }
    [warnings, cadences(program, recording)].concat()
}

/// A sentence for each period that the data contradicts.
fn cadences(program: &Program, recording: &Recording) -> Vec<String> {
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
