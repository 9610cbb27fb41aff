//! The formats of tables. A file's first bytes tell which it is, whatever its name.

#[cfg(feature = "arrow")]
pub mod arrow;
mod chunks;
mod columnar;
pub mod csv;
mod jsonl;
mod npy;
mod parallel;
mod parquet;
mod pieces;
#[cfg(test)]
mod tests;
mod xlsx;

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

pub(crate) use self::pieces::Text;
use crate::input::{self, Stream};
use crate::table::{Body, Head, Search};
use crate::{Input, ReadError};

/// The most columns in a file.
pub const MAX_COLUMNS: usize = 200_000;
/// The most bytes in a row.
pub const MAX_ROW_BYTES: usize = 16 << 20;

type Opened = Result<(Head, Box<dyn Body>), ReadError>;

/// Reads as far as the first rows.
pub(crate) fn open(input: &Input, search: &Search) -> Opened {
    let refuse = |what: &str| Err(ReadError::Other(what.into()));
    #[cfg(feature = "arrow")]
    if let Some(batches) = input.batches() {
        return arrow::open(batches?, search);
    }
    match &input::start(input.stream()?, 8)?[..] {
        [b'P', b'K', 3, 4, ..] => return xlsx::open(input.file()?, search),
        _ if search.options.sheet.is_some() => return refuse("it is not an xlsx workbook, so --sheet does not apply"),
        [b'P', b'A', b'R', b'1', 0x15, ..] => return parquet::open(input.file()?, search),
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => return npy::open(input.file()?, search),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            return refuse("it is an old or an encrypted workbook; save it as xlsx, without a password");
        }
        _ => {}
    }
    let chunks = chunks::Chunks::new(decoded(input.stream()?), search.cells * 8)?;
    if chunks.ahead.iter().take(1024).any(|&byte| byte == 0) {
        return refuse(
            "it is not text, xlsx, Parquet or npy; packets need --xtce, and UTF-16 needs its byte-order mark",
        );
    }
    if jsonl::is_meant(&chunks.ahead) { jsonl::open(chunks, search) } else { csv::open(chunks, search) }
}

pub(crate) fn decoded(input: impl Read + Send + 'static) -> Stream {
    Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input))
}

/// How many rows of so many columns to look at.
fn rows_ahead(search: &Search, columns: usize) -> usize {
    (search.cells / columns.max(1)).max(16)
}
