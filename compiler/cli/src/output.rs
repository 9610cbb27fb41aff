//! The files that a command writes.

use std::fs::File;
use std::io::Read;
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

/// Whether writing there would lose something.
pub fn is_taken(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| it.is_file() && it.len() > 0)
}

/// Refuses to lose a file that has none of these starts, so that a slip cannot cost a key, a policy or a recording.
pub fn spare_other_kinds(path: &Path, kind: &str, starts: &[&str]) -> Result<(), Failure> {
    let has_start = |start: &&str| {
        let mut own = vec![0; start.len()];
        File::open(path).and_then(|mut file| file.read_exact(&mut own)).is_ok() && own == start.as_bytes()
    };
    if is_taken(path) && !starts.iter().any(has_start) {
        return Err(Failure::at(
            path,
            format_args!("this would replace a file that is not {kind}; choose another name"),
        ));
    }
    Ok(())
}
