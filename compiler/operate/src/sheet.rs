//! Frames as CSV that reads back exactly.

use adp_link::cells::{cell, header};
use adp_runtime::report::csv_cell;
use adp_runtime::telemetry::Seconds;
use adp_runtime::{Program, Time, Value};

/// A frame's samples, by channel.
pub(crate) type Frame = Vec<(u32, Value)>;

/// The columns of a policy's telemetry. Channels that are `from` the same name share one.
pub(crate) struct Sheet<'p> {
    program: &'p Program,
    channels: Vec<usize>,
}

impl<'p> Sheet<'p> {
    pub fn new(program: &'p Program) -> Self {
        let mut names = std::collections::HashSet::new();
        let channels = (0..program.channels.len()).filter(|&it| names.insert(program.channels[it].column())).collect();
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
