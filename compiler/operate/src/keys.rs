//! Making a key.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use adp_link::Key;

use crate::{Error, at, input};

/// Writes a new key to `path`, and beside it the file for a firmware's build. It replaces nothing.
///
/// Gives the second file's path, and the line for the board's file.
pub fn keygen(path: &Path) -> Result<(PathBuf, String), Error> {
    let mut seed = [0; 32];
    getrandom::fill(&mut seed).map_err(|error| input(format_args!("the system gives no random numbers: {error}")))?;
    let (key, firmware) = (Key::of(seed), path.with_extension("firmware-key"));
    write_private(path, &key.to_text())?;
    write_private(&firmware, &key.board.to_text()).inspect_err(|_| _ = fs::remove_file(path))?;
    Ok((firmware, format!("public_key = \"{}\"", hex::encode(key.board.public_key))))
}

fn write_private(path: &Path, text: &str) -> Result<(), Error> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.write(true).create_new(true).open(path).map_err(|error| at(path, error))?;
    file.write_all(text.as_bytes()).and_then(|()| file.sync_all()).map_err(|error| at(path, error))
}
