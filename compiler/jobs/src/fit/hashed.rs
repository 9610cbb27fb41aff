//! The data of a fit, as the lock file names it.

use std::cell::OnceCell;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use adp_models::{Checksum, Recording};
use adp_runtime::telemetry::Input;

use super::samples::Part;
use crate::Failure;

/// An input that is hashed once, however many rounds read it.
pub struct Hashed<'a> {
    pub input: &'a Input,
    sha256: OnceCell<String>,
}

impl<'a> Hashed<'a> {
    pub fn new(input: &'a Input) -> Self {
        Self { input, sha256: OnceCell::new() }
    }

    pub fn recording(&self, parts: &[Part]) -> Result<Recording, Failure> {
        let path = self.input.name();
        let sha256 = match self.sha256.get() {
            Some(known) => known,
            None => {
                let new = checksum(self.input).map_err(|error| Failure::at(path, error))?;
                self.sha256.get_or_init(|| new)
            }
        };
        Ok(Recording {
            file: path.file_name().map_or(path, Path::new).display().to_string(),
            sha256: sha256.clone(),
            only: parts
                .iter()
                .map(|part| part.map(|(clock, time)| clock.show(time).to_string()).join(" to "))
                .collect(),
        })
    }
}

fn checksum(input: &Input) -> io::Result<String> {
    let (mut file, mut checksum) = (BufReader::with_capacity(1 << 16, input.stored()?), Checksum::default());
    while let bytes @ [_, ..] = file.fill_buf()? {
        let length = bytes.len();
        checksum.add(bytes);
        file.consume(length);
    }
    Ok(checksum.text())
}
