//! Results that are held back until a replay has ended, since it may have to start again.

use std::io::{self, Seek, Write};

use tempfile::SpooledTempFile;

use crate::{Failure, progress};

/// More than this goes to a temporary file.
const IN_MEMORY: usize = 16 << 20;

pub struct Spool(SpooledTempFile);

impl Default for Spool {
    fn default() -> Self {
        Self(SpooledTempFile::new(IN_MEMORY))
    }
}

impl Spool {
    /// Takes a text, and leaves it empty.
    pub fn take(&mut self, text: &mut String) -> Result<(), Failure> {
        let written = self.0.write_all(text.as_bytes());
        text.clear();
        written.map_err(|error| {
            Failure::at(
                &std::env::temp_dir(),
                format_args!("cannot keep the results here: {error}; TMPDIR chooses another folder"),
            )
        })
    }

    /// Writes all that it has taken to standard output.
    pub fn release(mut self) -> Result<(), Failure> {
        let copy = || {
            let mut out = io::stdout().lock();
            self.0.rewind().and_then(|()| io::copy(&mut self.0, &mut out)).and_then(|_| out.flush())
        };
        progress::aside(copy).map_err(Failure::writing)
    }
}
