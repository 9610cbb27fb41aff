//! Frames as CSV that reads back exactly.

use adp_board::Samples;
use adp_runtime::program::{Channel, Type};
use adp_runtime::report::csv_cell;
use adp_runtime::telemetry::Seconds;
use adp_runtime::{Program, Time, Value};

/// A frame's samples, by channel.
pub(crate) type Frame = Vec<(u32, Value)>;

pub(crate) fn unpack(program: &Program, samples: Samples) -> impl Iterator<Item = (u32, Value)> {
    samples.iter().filter_map(|it| {
        Some((it.channel.into(), adp_link::value(program.channels.get(usize::from(it.channel))?, it.reading)))
    })
}

fn column(channel: &Channel) -> &str {
    channel.from.as_ref().unwrap_or(&channel.name)
}

/// Each sample of a frame with its column's header, as a recording has them.
pub fn cells(program: &Program, samples: Samples) -> impl Iterator<Item = (String, String)> {
    unpack(program, samples)
        .map(|(index, value)| (header(&program.channels[index as usize]), cell(program, index, value)))
}

fn header(channel: &Channel) -> String {
    match &channel.ty {
        Type::Real(unit) if !unit.is_empty() && channel.raw.is_none() => format!("{} ({unit})", column(channel)),
        _ => column(channel).into(),
    }
}

fn cell(program: &Program, channel: u32, value: Value) -> String {
    match &program.channels[channel as usize].ty {
        _ if !value.is_known() => "NaN".into(),
        Type::Real(_) => value.as_real().to_string(),
        ty => ty.show(value, &program.enums).to_string(),
    }
}

/// The columns of a policy's telemetry. Channels that are `from` the same name share one.
pub(crate) struct Sheet<'p> {
    program: &'p Program,
    channels: Vec<usize>,
}

impl<'p> Sheet<'p> {
    pub fn new(program: &'p Program) -> Self {
        let mut names = std::collections::HashSet::new();
        let channels = (0..program.channels.len()).filter(|&it| names.insert(column(&program.channels[it]))).collect();
        Self { program, channels }
    }

    pub fn heading(&self) -> String {
        let headers = self.channels.iter().map(|&it| format!(",{}", csv_cell(&header(&self.program.channels[it]))));
        format!("time (s){}\n", headers.collect::<String>())
    }

    pub fn row(&self, time: Time, frame: &[(u32, Value)]) -> String {
        let mut cells = vec![String::new(); self.program.channels.len()];
        for &(index, value) in frame {
            cells[index as usize] = cell(self.program, index, value);
        }
        self.channels.iter().fold(Seconds(time).to_string(), |row, &it| row + "," + &cells[it]) + "\n"
    }
}
