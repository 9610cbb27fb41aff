//! A board's samples as the cells of a table.

use adp_board::Samples;
use adp_embedded::Value;
use adp_program::{Channel, Program, Type};

/// A frame's samples, by channel.
pub fn unpack(program: &Program, samples: Samples) -> impl Iterator<Item = (u32, Value)> {
    samples.iter().filter_map(|it| {
        Some((it.channel.into(), crate::value(program.channels.get(usize::from(it.channel))?, it.reading)))
    })
}

/// Each sample of a frame with its column's header, as a recording has them.
pub fn cells(program: &Program, samples: Samples) -> impl Iterator<Item = (String, String)> {
    unpack(program, samples)
        .map(|(index, value)| (header(&program.channels[index as usize]), cell(program, index, value)))
}

/// The name of a channel's column, with any unit.
pub fn header(channel: &Channel) -> String {
    match &channel.ty {
        Type::Real(unit) if !unit.is_empty() && channel.raw.is_none() => format!("{} ({unit})", channel.column()),
        _ => channel.column().into(),
    }
}

/// A value that reads back exactly.
pub fn cell(program: &Program, channel: u32, value: Value) -> String {
    match &program.channels[channel as usize].ty {
        _ if !value.is_known() => "NaN".into(),
        Type::Real(_) => value.as_real().to_string(),
        ty => ty.show(value, &program.enums).to_string(),
    }
}
