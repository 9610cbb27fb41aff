//! A place in a file, which knows the file by what it holds.

use std::fmt;
use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};

/// So many bytes are checked at the start of the file, and so many before the place.
const CHECKED: u64 = 4096;
static CRC: crc::Crc<u64, crc::Table<16>> = crc::Crc::<u64, crc::Table<16>>::new(&crc::CRC_64_XZ);

/// What stays the same when a file is renamed.
pub fn identity(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(metadata)
}

/// At most so many bytes from an offset on.
pub fn read_at(mut file: &File, offset: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length as usize);
    file.seek(SeekFrom::Start(offset))?;
    file.take(length).read_to_end(&mut bytes).map(|_| bytes)
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Position {
    pub offset: u64,
    head: u64,
    tail: u64,
    pub identity: u64,
}

/// The bytes that a position checks.
#[derive(Default)]
pub struct Marks {
    pub head: Vec<u8>,
    pub tail: Vec<u8>,
}

impl Position {
    pub fn parse(text: &str) -> Option<Self> {
        let [offset, head, tail, identity] = text.strip_prefix("file ")?.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let hex = |digits| u64::from_str_radix(digits, 16).ok();
        let offset = offset.parse::<i64>().ok()?.try_into().ok()?;
        Some(Self { offset, head: hex(head)?, tail: hex(tail)?, identity: hex(identity)? })
    }

    /// What a file has where this position looks.
    pub fn marks(&self, file: &File) -> io::Result<Marks> {
        let length = CHECKED.min(self.offset);
        Ok(Marks { head: read_at(file, 0, length)?, tail: read_at(file, self.offset - length, length)? })
    }

    /// Whether they are those of the file that it was in, or of a copy.
    pub fn fits(&self, marks: &Marks) -> bool {
        (CRC.checksum(&marks.head), CRC.checksum(&marks.tail)) == (self.head, self.tail)
    }

    /// Whether a file that is too short may yet become such a copy.
    pub fn may_come_to_fit(&self, marks: &Marks) -> bool {
        let length = CHECKED.min(self.offset) as usize;
        marks.tail.len() < length && (marks.head.len() < length || CRC.checksum(&marks.head) == self.head)
    }

    /// Moves past some bytes. They are not read again, since the file may have been changed by now.
    pub fn pass(&mut self, Marks { mut head, mut tail }: Marks, bytes: &[u8]) {
        let checked = CHECKED as usize;
        head.extend(bytes.iter().take(checked - head.len()));
        tail.extend(&bytes[bytes.len().saturating_sub(checked)..]);
        (self.head, self.tail) = (CRC.checksum(&head), CRC.checksum(&tail[tail.len().saturating_sub(checked)..]));
        self.offset += bytes.len() as u64;
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "file {} {:x} {:x} {:x}", self.offset, self.head, self.tail, self.identity)
    }
}
