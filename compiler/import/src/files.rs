//! Finding and reading the text files of a database.

use std::path::{Path, PathBuf};

use adp_project::FileError;
use encoding_rs::{UTF_8, WINDOWS_1252};

/// A file's text with line feeds. These formats state no encoding, and what is not Unicode is nearly always Latin-1.
pub fn text(path: &Path) -> Result<String, FileError> {
    let bytes = adp_project::read(path)?;
    let encoding = if str::from_utf8(&bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
    Ok(encoding.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n"))
}

/// What a folder has, in order.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let paths = std::fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = paths.map_err(|error| FileError::new(folder, error))?;
    paths.sort();
    Ok(paths)
}

/// The last part of a path.
pub fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
