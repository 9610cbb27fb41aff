//! Reads on in one open file.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;

use super::position::{Position, identity, read_at};
use super::text::Text;
use crate::Framing;
use crate::divide::{MAX_LINE, whole_packets};
use crate::outlet::ARRIVAL_BYTES;

/// A file as it stood at some moment.
#[derive(Clone, Copy, PartialEq)]
pub struct Look {
    pub identity: u64,
    pub length: u64,
    pub modified: i64,
}

impl From<Metadata> for Look {
    fn from(metadata: Metadata) -> Self {
        let modified = metadata.modified().map_or(0, adp_runtime::telemetry::date_of);
        Self { identity: identity(&metadata), length: metadata.len(), modified }
    }
}

pub fn open(path: &Path) -> io::Result<File> {
    // Opening a named pipe would wait for its writer.
    if !path.metadata()?.is_file() {
        return Err(io::Error::new(io::ErrorKind::Unsupported, "only a plain file can be followed"));
    }
    File::open(path)
}

/// Refuses the formats that are written whole, by their first bytes.
pub fn check_format(start: &[u8]) -> io::Result<()> {
    let format = match start {
        [0x1f, 0x8b, 0x08, ..] => "gzip",
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => "a workbook",
        [b'P', b'A', b'R', b'1', 0x15, ..] => "Parquet",
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => "NumPy's format",
        _ => return Ok(()),
    };
    let message = format!("it is {format}, which cannot be followed as it grows; `adpc run` reads it");
    Err(io::Error::new(io::ErrorKind::Unsupported, message))
}

/// What comes next in a file.
pub enum Next {
    /// Whole lines or packets, perhaps none, and whether more are behind them.
    Whole(Vec<u8>, bool),
    /// The start of a line that is too long, which is being skipped.
    Overlong,
    /// Nothing that is whole.
    Nothing,
    /// It does not hold what was read before, but perhaps it is being copied.
    Other { may_come_to_fit: bool },
}

pub struct Reader {
    pub framing: Framing,
    pub position: Position,
    /// Whether the position is within a line that was too long.
    pub is_skipping: bool,
}

impl Reader {
    /// What is next within the file's first `end` bytes.
    pub fn next(&mut self, file: &File, end: u64) -> io::Result<Next> {
        match self.within(file, end, ARRIVAL_BYTES)? {
            Next::Nothing if end.saturating_sub(self.position.offset) > ARRIVAL_BYTES as u64 => {
                self.within(file, end, MAX_LINE)
            }
            next => Ok(next),
        }
    }

    fn within(&mut self, file: &File, end: u64, most: usize) -> io::Result<Next> {
        let offset = self.position.offset;
        let bytes = read_at(file, offset, end.saturating_sub(offset).min(most as u64))?;
        // Checked after the read, so that a file which is replaced meanwhile gives nothing from its middle.
        let marks = self.position.marks(file)?;
        if !self.position.fits(&marks) {
            return Ok(Next::Other { may_come_to_fit: self.position.may_come_to_fit(&marks) });
        }
        let start = if offset == 0 { &bytes } else { &marks.head };
        check_format(start)?;
        let has_more = offset + (bytes.len() as u64) < end && bytes.len() == most;
        let (length, next) = match self.framing {
            Framing::Packets { prefix } => match whole_packets(&bytes, prefix) {
                (0, false) => {
                    let message = format!("no space packet starts at byte {offset}, so the rest cannot be read");
                    return Err(io::Error::other(message));
                }
                (length, _) => (length, Next::Whole(bytes[..length].into(), has_more)),
            },
            Framing::Lines => {
                let (text, mark) = Text::of(start);
                let mark = if offset == 0 { mark } else { 0 };
                match text.whole_rows(&bytes[mark..]) {
                    _ if self.is_skipping => {
                        let line = text.first_line(&bytes);
                        self.is_skipping = line.is_none();
                        (line.unwrap_or(text.whole(&bytes)), Next::Whole(Vec::new(), true))
                    }
                    0 if bytes.len() == MAX_LINE => {
                        self.is_skipping = true;
                        (bytes.len(), Next::Overlong)
                    }
                    0 => (0, Next::Nothing),
                    rows => (mark + rows, Next::Whole(text.decode(&marks.tail, &bytes[mark..mark + rows]), has_more)),
                }
            }
        };
        self.position.pass(marks, &bytes[..length]);
        Ok(if length == 0 { Next::Nothing } else { next })
    }
}
