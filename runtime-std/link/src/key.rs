//! A key's file.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use adp_board::keys::Keys;
use adp_board_file::BoardKeys;
use encoding_rs_io::DecodeReaderBytesBuilder;
use hex::FromHex;

const SEED: &str = "ADP secret key ";
const MAX_BYTES: u64 = 1 << 16;

/// What a key's file holds.
#[derive(Clone, Copy)]
pub struct Key {
    /// What signs tables. The firmware's file does not have it.
    pub seed: Option<[u8; 32]>,
    /// What a board holds, which is enough to command it.
    pub board: BoardKeys,
}

impl Key {
    /// The whole key that a seed gives.
    pub fn of(seed: [u8; 32]) -> Self {
        let Keys { public, command } = Keys::of(&seed);
        Self { seed: Some(seed), board: BoardKeys { public_key: public, command_key: command } }
    }

    /// The text of its file.
    pub fn to_text(&self) -> String {
        self.seed.map_or_else(|| self.board.to_text(), |seed| format!("{SEED}{}\n", hex::encode(seed)))
    }

    /// Reads such a file. An error names it, and does not show what is in it.
    pub fn read(path: &Path) -> Result<Self, String> {
        let bytes = || {
            let (file, mut bytes) = (File::open(path)?.take(MAX_BYTES), Vec::new());
            DecodeReaderBytesBuilder::new().strip_bom(true).build(file).read_to_end(&mut bytes).map(|_| bytes)
        };
        let bytes = bytes().map_err(|error: io::Error| format!("{}: {error}", path.display()))?;
        let text = String::from_utf8_lossy(&bytes);
        let key = match text.trim().strip_prefix(SEED) {
            Some(digits) => FromHex::from_hex(digits).ok().map(Self::of),
            None => BoardKeys::parse(&text).ok().map(|board| Self { seed: None, board }),
        };
        key.ok_or_else(|| format!("{}: this is not a key that `adpc board keygen` wrote", path.display()))
    }
}
