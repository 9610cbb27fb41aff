//! The file of tagged stretches. It is whole after every frame, so that an interruption loses nothing.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};

use adp_runtime::Time;
use adp_runtime::report::csv_cell;
use adp_runtime::telemetry::Seconds;

pub(crate) struct Tags {
    file: File,
    recording: String,
    /// The stretch that is being recorded; and once it has a frame, that frame's time and the place of its row.
    open: Option<(String, Option<(Time, u64)>)>,
}

impl Tags {
    pub fn new(mut file: File, recording: &str) -> io::Result<Self> {
        file.write_all(b"file,start,end,tag\n")?;
        Ok(Self { file, recording: csv_cell(recording).into(), open: None })
    }

    /// Ends the stretch. Another starts at the next frame, unless `tag` is empty.
    pub fn start(&mut self, tag: &str) {
        self.open = (!tag.is_empty()).then(|| (tag.into(), None));
    }

    pub fn current(&self) -> Option<&str> {
        self.open.as_ref().map(|(tag, _)| tag.as_str())
    }

    /// Lengthens the stretch to a frame.
    pub fn reach(&mut self, time: Time) -> io::Result<()> {
        let Some((tag, first)) = &mut self.open else { return Ok(()) };
        let (start, place) = *first.get_or_insert((time, self.file.stream_position()?));
        // With all nine decimals a row never gets shorter, so one write replaces it.
        let end = format!("{}.{:09}", time.max(start) / 1_000_000_000, time.max(start) % 1_000_000_000);
        let row = format!("{},{},{end},{}\n", self.recording, Seconds(start), csv_cell(tag));
        self.file.seek(SeekFrom::Start(place))?;
        self.file.write_all(row.as_bytes())
    }
}
