//! The small files that go with telemetry, such as commands and labels: a row a line, under named columns.

use std::io::Read;

use super::chunks::{bare, rows};
use crate::ReadError;

const MAX_BYTES: u64 = 64 << 20;

/// What `parse` makes of each row's line number and cells. Only the first `required` of the columns must be there.
pub(super) fn read<T, const N: usize>(
    input: impl Read,
    names: [&str; N],
    required: usize,
    mut parse: impl FnMut(u64, [&[u8]; N]) -> Result<T, String>,
) -> Result<Vec<T>, ReadError> {
    let mut text = Vec::new();
    super::decoded(input).take(MAX_BYTES + 1).read_to_end(&mut text)?;
    if text.len() as u64 > MAX_BYTES {
        return Err(ReadError::Line { line: 1, what: format!("the file is larger than {} MiB", MAX_BYTES >> 20) });
    }
    let (mut items, mut layout, line_end) = (Vec::new(), None, if text.contains(&b'\n') { b'\n' } else { b'\r' });
    for (line, row) in (1..).zip(text.split(|&byte| byte == line_end)) {
        let fail = |what: String| ReadError::Line { line, what };
        let guess = || row.iter().copied().find(|byte| b",;\t".contains(byte)).unwrap_or(b',');
        let separator = layout.map_or_else(guess, |(separator, _)| separator);
        let mut reader = rows(row, separator);
        let Some(row) = reader.read_byte_record().ok().flatten() else { continue };
        let cells: Vec<_> = row.iter().map(bare).collect();
        // Among the rows, `#N/A` is a spreadsheet's error and no comment.
        let is_comment = |first: &[u8]| first.starts_with(if layout.is_some() { b"# " } else { b"#" }) || first == b"#";
        if cells.iter().all(|cell| cell.is_empty()) || is_comment(cells[0]) {
            continue;
        }
        let Some((_, columns)) = layout else {
            let columns = names.map(|name| cells.iter().position(|cell| cell.eq_ignore_ascii_case(name.as_bytes())));
            if columns[..required].contains(&None) {
                let (most, last) = (names[..required - 1].join("`, `"), names[required - 1]);
                return Err(fail(format!("the columns must be named `{most}` and `{last}`")));
            }
            layout = Some((separator, columns));
            continue;
        };
        let cell = |column: Option<usize>| column.and_then(|column| cells.get(column).copied()).unwrap_or_default();
        items.push(parse(line, columns.map(cell)).map_err(fail)?);
    }
    layout.map(|_| items).ok_or(ReadError::Empty)
}
