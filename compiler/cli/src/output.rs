//! The files that a command writes.

use std::path::{Path, PathBuf};

use crate::Failure;

/// Where a file would be written, past any links, whether or not it is there yet.
pub fn destination(path: &Path) -> Result<PathBuf, Failure> {
    let name = path.file_name().filter(|_| path != "-" && !path.is_dir());
    let name = name.ok_or_else(|| Failure::at(path, "name a file to write"))?;
    path.canonicalize()
        .or_else(|_| Path::new(".").join(path.with_file_name("")).canonicalize().map(|folder| folder.join(name)))
        .map_err(|error| Failure::at(path, error))
}
