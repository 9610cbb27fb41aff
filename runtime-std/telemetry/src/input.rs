//! Bytes that can be read more than once, whether they come from a file, a pipe or memory.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use tempfile::SpooledTempFile;

#[cfg(feature = "arrow")]
use crate::formats::arrow::{self, Batches};

/// The most that is kept of a pipe, and that is unpacked for a format which must be read out of order.
const MAX_COPY: u64 = 4 << 30;

pub(crate) type Stream = Box<dyn Read + Send>;

/// A file of telemetry.
#[derive(Clone)]
pub struct Input {
    name: PathBuf,
    place: Place,
    pub(crate) whose: crate::fleet::Whose,
}

#[derive(Clone)]
enum Place {
    File,
    Memory(Arc<[u8]>),
    Pipe(Arc<Mutex<Pipe>>),
    #[cfg(feature = "arrow")]
    Table(Arc<dyn Fn() -> io::Result<Batches> + Send + Sync>),
}

impl Input {
    /// A file, a named pipe, or standard input for `-`.
    pub fn open(path: &Path) -> io::Result<Self> {
        let pipe = |source: Stream| {
            Place::Pipe(Arc::new(Mutex::new(Pipe { source, copy: Some(SpooledTempFile::new(16 << 20)), taken: 0 })))
        };
        let place = match path == "-" {
            true => pipe(Box::new(io::stdin())),
            false if path.metadata()?.is_file() => Place::File,
            false => pipe(Box::new(File::open(path)?)),
        };
        Ok(Self { name: path.into(), place, whose: Default::default() })
    }

    /// Bytes in memory, as if they were a file with this name.
    pub fn memory(name: &str, bytes: &[u8]) -> Self {
        Self { name: name.into(), place: Place::Memory(bytes.into()), whose: Default::default() }
    }

    /// An Arrow table, as if it were a file with this name. `batches` is called for each reading of it.
    #[cfg(feature = "arrow")]
    pub fn table(name: &str, batches: impl Fn() -> io::Result<Batches> + Send + Sync + 'static) -> Self {
        Self { name: name.into(), place: Place::Table(Arc::new(batches)), whose: Default::default() }
    }

    #[cfg(feature = "arrow")]
    pub(crate) fn batches(&self) -> Option<io::Result<Batches>> {
        if let Place::Table(batches) = &self.place { Some(batches()) } else { None }
    }

    /// Its path, as it was given.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// Its name without folders and extensions, which may be that of the one parameter in it.
    pub(crate) fn stem(&self) -> String {
        let name = self.name.file_name().unwrap_or_default().to_string_lossy();
        let name = name.strip_suffix(".gz").unwrap_or(&name);
        name.rsplit_once('.').map_or(name, |(stem, _)| stem).into()
    }

    /// Its bytes as they are stored, from the start. Those of a table are its cells as CSV.
    pub fn stored(&self) -> io::Result<Box<dyn Read + Send>> {
        Ok(match &self.place {
            Place::File => Box::new(File::open(&self.name)?),
            Place::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
            Place::Pipe(pipe) => Box::new(Tap { pipe: pipe.clone(), at: 0 }),
            #[cfg(feature = "arrow")]
            Place::Table(batches) => Box::new(arrow::as_csv(batches()?).map_err(io::Error::other)?),
        })
    }

    fn is_packed(&self) -> io::Result<bool> {
        Ok(start(self.stored()?, 3)? == [0x1f, 0x8b, 0x08])
    }

    /// Its bytes from the start, unpacked if they are gzip.
    pub fn stream(&self) -> io::Result<Box<dyn Read + Send>> {
        Ok(match self.is_packed()? {
            true => Box::new(Unpacked(flate2::read::MultiGzDecoder::new(self.stored()?))),
            false => self.stored()?,
        })
    }

    /// The same bytes, for a format that is read out of order.
    pub(crate) fn file(&self) -> io::Result<File> {
        if matches!(self.place, Place::File) && !self.is_packed()? {
            return File::open(&self.name);
        }
        let mut file = tempfile::tempfile()?;
        if io::copy(&mut self.stream()?.take(MAX_COPY), &mut file)? == MAX_COPY {
            return Err(io::Error::other(format!(
                "past {} GiB, this format must be given as a plain file",
                MAX_COPY >> 30
            )));
        }
        file.rewind().map(|()| file)
    }
}

/// The first bytes of a stream.
pub(crate) fn start(stream: impl Read, bytes: u64) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    stream.take(bytes).read_to_end(&mut start).map(|_| start)
}

struct Unpacked(flate2::read::MultiGzDecoder<Stream>);

impl Read for Unpacked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| io::Error::other(format!("the gzip file is damaged or cut short: {error}")))
    }
}

/// A stream, and a copy of what has been taken from it for as long as there is room.
struct Pipe {
    source: Stream,
    copy: Option<SpooledTempFile>,
    taken: u64,
}

struct Tap {
    pipe: Arc<Mutex<Pipe>>,
    at: u64,
}

impl Read for Tap {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Pipe { source, copy, taken } = &mut *self.pipe.lock().unwrap_or_else(PoisonError::into_inner);
        let length = if self.at < *taken {
            let gone = "it must be read again to be sorted, but is too long to have been kept; give it as a file";
            let copy = copy.as_mut().ok_or(io::Error::other(gone))?;
            copy.seek(SeekFrom::Start(self.at)).and_then(|_| copy.read(buffer))?
        } else {
            let length = source.read(buffer)?;
            *taken += length as u64;
            copy.take_if(|copy| {
                *taken > MAX_COPY
                    || copy.seek(SeekFrom::End(0)).and_then(|_| copy.write_all(&buffer[..length])).is_err()
            });
            length
        };
        self.at += length as u64;
        Ok(length)
    }
}
