//! Keys on disk.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use adp_board::keys::Keys;
use adp_board_file::BoardKeys;
use hex::FromHex;

use crate::{Error, at, input};

const SEED: &str = "ADP secret key ";

/// What a key's file holds.
#[derive(Clone, Copy)]
pub struct Key {
    /// What signs tables. The firmware's file does not have it.
    pub(crate) seed: Option<[u8; 32]>,
    /// What a board holds, which is enough to command it.
    pub board: BoardKeys,
}

impl Key {
    fn of(seed: [u8; 32]) -> Self {
        let Keys { public, command } = Keys::of(&seed);
        Self { seed: Some(seed), board: BoardKeys { public_key: public, command_key: command } }
    }

    /// Reads either of the files that [`keygen`] writes. No error shows what is in it.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = adp_project::read_text(path, &adp_project::read(path)?)?;
        let key = match text.trim().strip_prefix(SEED) {
            Some(digits) => FromHex::from_hex(digits).ok().map(Self::of),
            None => BoardKeys::parse(&text).ok().map(|board| Self { seed: None, board }),
        };
        key.ok_or_else(|| at(path, "this is not a key that `adpc board keygen` wrote"))
    }
}

/// Writes a new key to `path`, and beside it the file for a firmware's build. It replaces nothing.
///
/// Gives the second file's path, and the line for the board's file.
pub fn keygen(path: &Path) -> Result<(PathBuf, String), Error> {
    let mut seed = [0; 32];
    getrandom::fill(&mut seed).map_err(|error| input(format_args!("the system gives no random numbers: {error}")))?;
    let (key, firmware) = (Key::of(seed), path.with_extension("firmware-key"));
    write_private(path, &format!("{SEED}{}\n", hex::encode(seed)))?;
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
