//! A file that several threads read, each at its own place.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};

/// Enough for the header of most pages.
const HEADER_BYTES: usize = 256;

#[derive(Clone)]
pub struct Shared {
    file: Arc<Mutex<File>>,
    length: u64,
    at: u64,
}

impl Shared {
    pub fn new(file: File) -> io::Result<Self> {
        Ok(Self { length: file.metadata()?.len(), file: Arc::new(file.into()), at: 0 })
    }

    fn read_at<T>(&self, at: u64, read: impl FnOnce(&File) -> io::Result<T>) -> io::Result<T> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(at)).and_then(|_| read(&file))
    }

    fn check(&self, start: u64, length: usize) -> Result<()> {
        let is_within = start.saturating_add(length as u64) <= self.length;
        is_within.then_some(()).ok_or_else(|| ParquetError::General("a part of it lies past its end".into()))
    }
}

impl Read for Shared {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_at(self.at, |mut file| file.read(buffer)).inspect(|&length| self.at += length as u64)
    }
}

impl Length for Shared {
    fn len(&self) -> u64 {
        self.length
    }
}

impl ChunkReader for Shared {
    type T = BufReader<Self>;

    /// Only headers are read so, and the library asks for the rest by its length.
    fn get_read(&self, start: u64) -> Result<Self::T> {
        self.check(start, 0).map(|()| BufReader::with_capacity(HEADER_BYTES, Self { at: start, ..self.clone() }))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        self.check(start, length)?;
        let mut bytes = vec![0; length];
        self.read_at(start, |mut file| file.read_exact(&mut bytes))?;
        Ok(bytes.into())
    }
}
