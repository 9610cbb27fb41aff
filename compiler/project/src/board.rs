//! Board files on disk.

use std::path::Path;

use adp_board_file::BoardFile;
use adp_wiring::Board;

use crate::{FileError, read, read_text};

/// The text of the built-in board that a path is the name of.
pub(crate) fn built_in(path: &Path) -> Option<&'static str> {
    adp_board_file::built_in(path.to_str()?)
}

/// The board with this file or this built-in name, to be kept to strictly; or else the usual one.
pub fn board(path: Option<&Path>) -> Result<Board, FileError> {
    let Some(path) = path else { return Ok(Board::usual()) };
    let text = built_in(path).map_or_else(|| read_text(path, &read(path)?), |text| Ok(text.into()))?;
    Ok(Board { file: BoardFile::parse(&text).map_err(|error| FileError::new(path, error))?, strict: true })
}
