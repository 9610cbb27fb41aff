//! Libraries of past cases: the operators' files, and what is built from them.

use std::fs;
use std::path::Path;

use adp_lang::model::Models;
use adp_models::{LOCK, PinnedCases};

use crate::{FileError, ModelFolder, read, replace};

/// The operators' file of a library. A lock file names it too, so it must not be a pipe that never ends.
pub fn read_cases(path: &Path) -> Result<Vec<u8>, FileError> {
    if path.exists() && !path.is_file() { Err(FileError::new(path, "it is not a file")) } else { read(path) }
}

/// Spoils each library whose file is no longer the one that it was built from. `read` starts at the policy's folder.
pub(crate) fn spoil_stale(models: &mut Models, read: impl Fn(&str) -> Result<Vec<u8>, FileError>) {
    for library in models.libraries.values_mut() {
        let Ok(built) = library else { continue };
        match read(&built.file) {
            Ok(bytes) if PinnedCases::checksum(&bytes) == built.file_sha256 => {}
            Ok(_) => *library = Err(format!("{} has changed since it was built", built.file)),
            Err(error) => *library = Err(error.to_string()),
        }
    }
}

impl ModelFolder {
    /// Adds or replaces some libraries, each with its name and its built file, and keeps the others.
    pub fn save_cases(&self, libraries: Vec<(String, PinnedCases, Vec<u8>)>) -> Result<(), FileError> {
        let mut lock = self.lock()?;
        fs::create_dir_all(&self.path).map_err(|error| FileError::new(&self.path, error))?;
        for (name, pinned, bytes) in libraries {
            replace(&self.path.join(PinnedCases::file_name(&name)), &bytes)?;
            lock.cases.insert(name, pinned);
        }
        replace(&self.path.join(LOCK), lock.text().as_bytes())
    }
}
