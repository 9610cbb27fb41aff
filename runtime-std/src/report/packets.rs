//! Packets as CSV, with a row for each packet and a column for each field.

use std::collections::HashMap;
use std::fmt::Write;

use adp_packets::{Account, Catalogue, Decoded, Decoder, Error, Field, Value};
use adp_telemetry::{Clock, Input, MAX_COLUMNS, ReadError};

use super::csv_cell;

/// Writes a capture as CSV, a piece at a time, and tells `warn` of whatever was not used.
///
/// It is read twice, since the columns are those that its packets have. Every packet that can be decoded is written
/// before any error about the others.
pub fn list_packets<E: From<ReadError>>(
    input: &Input,
    catalogue: &Catalogue,
    raw: bool,
    mut write: impl FnMut(&str) -> Result<(), E>,
    warn: impl FnMut(String),
) -> Result<(), E> {
    let failed = |error: Error| E::from(ReadError::from(error).within(input));
    let decoder = catalogue.decoder(catalogue.carried()).map_err(failed)?;
    let (mut columns, mut names, mut is_timed) = (HashMap::new(), Vec::new(), false);
    let (account, ending) = each_packet(input, catalogue, &decoder, |packet| {
        is_timed |= packet.time.is_some();
        for (field, _) in packet.fields() {
            columns.entry(field).or_insert_with(|| {
                names.push(field.name(catalogue.database()));
                names.len() - 1
            });
        }
        let too_many =
            || Error::Usage(format!("there are more than {MAX_COLUMNS} columns; choose packets with --apid"));
        if names.len() < MAX_COLUMNS { Ok(()) } else { Err(failed(too_many())) }
    })?;

    let mut problem = None;
    if account.decoded > 0 {
        let first = if is_timed { "time" } else { "index" };
        let prefix = if names.iter().any(|name| name.eq_ignore_ascii_case(first)) { "packet_" } else { "" };
        let mut text = names.iter().fold(format!("{prefix}{first}"), |text, name| text + "," + &csv_cell(name)) + "\n";
        let (mut cells, mut index) = (vec![String::new(); names.len()], 0_u64);
        each_packet(input, catalogue, &decoder, |packet| {
            for (field, value) in packet.fields() {
                let value = value.and_then(|value| if raw { Ok(value) } else { packet.calibrated(field, &value) });
                let value = value.unwrap_or_else(|cause| {
                    problem.get_or_insert_with(|| needed_by(cause, field, catalogue));
                    Value::Invalid
                });
                if let Some(&column) = columns.get(&field) {
                    show(&value, &mut cells[column]);
                }
            }
            _ = match packet.time {
                Some(time) => write!(text, "{}", clock(decoder.has_dates()).show(time)),
                None if is_timed => Ok(()),
                None => write!(text, "{index}"),
            };
            index += 1;
            for cell in &mut cells {
                text.extend([",", cell]);
                cell.clear();
            }
            text.push('\n');
            if text.len() < 1 << 16 { Ok(()) } else { write(&std::mem::take(&mut text)) }
        })
        .and_then(|_| write(&text))?;
    }
    let verdict = ending.and(account.check()).and(problem.map_or(Ok(()), Err));
    // The account's own verdict has its sentences in it.
    if verdict.is_ok() {
        account.verdict().map_err(failed)?;
    }
    let note = if is_timed { decoder.time_note().map(str::to_owned) } else { Some(decoder.time_advice()) };
    note.filter(|_| account.decoded > 0).into_iter().chain(account.sentences()).for_each(warn);
    verdict.map_err(failed)
}

fn needed_by(mut problem: adp_packets::xtce::Problem, field: Field, catalogue: &Catalogue) -> Error {
    _ = write!(problem.message, "; `{}` needs this, and is written as NaN", field.name(catalogue.database()));
    problem.into()
}

/// Gives the account, and the error that ended the capture early if one did.
fn each_packet<E: From<ReadError>>(
    input: &Input,
    catalogue: &Catalogue,
    decoder: &Decoder,
    mut visit: impl FnMut(Decoded) -> Result<(), E>,
) -> Result<(Account, Result<(), Error>), E> {
    let stream = input.stream().map_err(|error| ReadError::from(error).within(input))?;
    let (mut capture, mut decoder, mut account) =
        (catalogue.capture(stream, decoder), decoder.clone(), Account::default());
    loop {
        let chunk = match capture.chunk(&mut account) {
            Ok(Some(chunk)) => chunk,
            ending => return Ok((account, ending.map(drop))),
        };
        for place in chunk.packets {
            let packet = decoder.decode(&chunk.bytes[place.clone()], chunk.offset + place.start as u64, &mut account);
            packet.map_or(Ok(()), &mut visit)?;
        }
    }
}

fn clock(has_dates: bool) -> Clock {
    if has_dates { Clock::Dates } else { Clock::Relative }
}

fn show(value: &Value, cell: &mut String) {
    cell.clear();
    _ = match value {
        Value::Number(number) => write!(cell, "{number}"),
        Value::Label(label, _) => cell.write_str(&csv_cell(label)),
        Value::Text(text) => {
            cell.write_str(&csv_cell(&text.replace(|c: char| c.is_control() && !c.is_whitespace(), "\u{fffd}")))
        }
        Value::Time(time, dated) if let Ok(time) = i64::try_from(*time) => write!(cell, "{}", clock(*dated).show(time)),
        Value::Bytes(bytes) if bytes.is_empty() => Ok(()),
        Value::Bytes(bytes) => cell.write_str("0x").and(bytes.iter().try_for_each(|byte| write!(cell, "{byte:02x}"))),
        Value::Time(..) | Value::Invalid => cell.write_str("NaN"),
    };
}
