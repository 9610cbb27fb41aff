//! `DIR/console.url`. It is locked while the console has its port, so no client sends a token to the port's next owner.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::at;

const NAME: &str = "console.url";

pub struct UrlFile {
    file: File,
    path: PathBuf,
}

impl UrlFile {
    pub fn claim(state_dir: &Path) -> Result<Self, String> {
        let path = state_dir.join(NAME);
        let file = File::options().write(true).create(true).truncate(false).open(&path);
        let file = file.map_err(|error| at(&path, error))?;
        // A client holds the lock for a moment when it finds no service.
        for _ in 0..20 {
            match file.try_lock() {
                Ok(()) => return Ok(Self { file, path }),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
                Err(TryLockError::Error(error)) => return Err(at(&path, error)),
            }
        }
        Err(at(state_dir, "another `adpc serve` is using this folder"))
    }

    /// Writes over the last one, which needs no room on a full disk.
    pub fn write(&mut self, url: &str) -> Result<(), String> {
        let line = format!("{url}\n");
        let written = self.file.write_all(line.as_bytes()).and_then(|()| self.file.set_len(line.len() as u64));
        written.map_err(|error| at(&self.path, error))
    }
}

/// The URL of the service that is running in this folder.
pub fn read(state_dir: &Path) -> Result<String, String> {
    let (path, absent) = (state_dir.join(NAME), || at(state_dir, "no `adpc serve` is running in this folder"));
    let file = File::open(&path).map_err(|error| {
        if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) { absent() } else { at(&path, error) }
    })?;
    match file.try_lock_shared() {
        Ok(()) => Err(absent()),
        Err(TryLockError::WouldBlock) => Ok(io::read_to_string(file).map_err(|error| at(&path, error))?.trim().into()),
        Err(TryLockError::Error(error)) => Err(at(&path, error)),
    }
}
