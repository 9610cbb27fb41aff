//! Rows of text to their cells.

use crate::formats::MAX_COLUMNS;

/// A cell without its padding and its quotes.
#[inline]
pub fn bare(cell: &[u8]) -> &[u8] {
    let cell = match cell.trim_ascii() {
        [b'"', inner @ .., b'"'] => inner.trim_ascii(),
        cell => cell,
    };
    match cell {
        [0x80..=0xff, ..] | [.., 0x80..=0xff] => std::str::from_utf8(cell).map_or(cell, |text| text.trim().as_bytes()),
        _ => cell,
    }
}

/// A reader of the rows in some text, whatever their lengths.
pub fn rows(text: &[u8], separator: u8) -> simd_csv::ZeroCopyReader<&[u8]> {
    simd_csv::ZeroCopyReaderBuilder::with_capacity(1 << 15)
        .delimiter(separator)
        .flexible(true)
        .has_headers(false)
        .from_reader(text)
}

/// The text of a cell.
pub fn unquoted(cell: &[u8]) -> String {
    String::from_utf8_lossy(bare(cell)).replace("\"\"", "\"")
}

/// The texts of one row, up to one more than a file may have.
pub fn cells_of(row: &[u8], separator: u8) -> Vec<String> {
    let mut reader = rows(row, separator);
    let row = reader.read_byte_record().ok().flatten();
    row.map(|row| row.iter().take(MAX_COLUMNS + 1).map(unquoted).collect()).unwrap_or_default()
}

/// Columns that are set apart by spaces, with a tab between them instead.
///
/// A unit in brackets stays with its name, a time of day with its date, and what is in quotes together.
pub fn squeezed(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        let (mut before, mut is_quoted) = (&b""[..], false);
        for word in line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()) {
            let is_dated = word.contains(&b':')
                && before.iter().skip(1).any(|byte| b"-/".contains(byte))
                && !before.contains(&b':');
            let goes_on = is_quoted
                || is_dated
                || b"([".contains(&word[0]) && before.last().is_some_and(|last| !b")]".contains(last))
                || before == b"#";
            out.extend((!before.is_empty()).then_some(if goes_on { b' ' } else { b'\t' }));
            out.extend(word);
            (before, is_quoted) = (word, is_quoted ^ (word.iter().filter(|&&byte| byte == b'"').count() % 2 == 1));
        }
        out.extend(line.last().filter(|&&end| end == b'\n'));
    }
    out
}
