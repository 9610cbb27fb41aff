//! Pages of rows in a temporary file, which has no name and so goes with the process.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use adp_embedded::Time;

use crate::block::Block;

pub(super) struct Spill {
    file: BufWriter<File>,
    /// The first time of each page, and its bytes.
    pages: Vec<(Time, Range<u64>)>,
    bytes: Vec<u8>,
}

impl Spill {
    pub fn new() -> io::Result<Self> {
        Ok(Self { file: BufWriter::new(tempfile::tempfile()?), pages: Vec::new(), bytes: Vec::new() })
    }

    /// The page must have rows, in order.
    pub fn write(&mut self, page: &Block) -> io::Result<()> {
        self.bytes.clear();
        page.encode(&mut self.bytes);
        let start = self.pages.last().map_or(0, |(_, bytes)| bytes.end);
        self.pages.push((page.times[0], start..start + self.bytes.len() as u64));
        self.file.write_all(&self.bytes)
    }

    pub fn by_first_time(mut self) -> io::Result<Pages> {
        self.pages.sort_by_key(|(time, _)| std::cmp::Reverse(*time));
        Ok(Pages { file: self.file.into_inner()?, left: self.pages, bytes: self.bytes })
    }
}

pub(super) struct Pages {
    file: File,
    /// The earliest is last.
    left: Vec<(Time, Range<u64>)>,
    bytes: Vec<u8>,
}

impl Pages {
    pub fn next_time(&self) -> Option<Time> {
        self.left.last().map(|(time, _)| *time)
    }

    /// Replaces a block with the next page, if there is one.
    pub fn read(&mut self, page: &mut Block) -> io::Result<bool> {
        let Some((_, place)) = self.left.pop() else { return Ok(false) };
        self.bytes.resize((place.end - place.start) as usize, 0);
        self.file.seek(SeekFrom::Start(place.start))?;
        self.file.read_exact(&mut self.bytes)?;
        page.decode(&mut &self.bytes[..]).map(|()| true)
    }
}
