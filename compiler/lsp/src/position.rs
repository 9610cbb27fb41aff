//! Between spans and the protocol's positions, whose columns are UTF-16 code units.

use std::path::{Path, PathBuf};

use adp_lang::{FileId, Sources, Span};
use serde_json::{Value, json};
use url::Url;

/// A document that is no file, such as one that has never been saved, goes by its URI.
pub fn path(uri: &str) -> PathBuf {
    Url::parse(uri).ok().and_then(|url| url.to_file_path().ok()).unwrap_or_else(|| uri.into())
}

pub fn uri(path: &Path) -> String {
    Url::from_file_path(path).map_or_else(|()| path.display().to_string(), String::from)
}

pub fn range(sources: &Sources, span: Span) -> Value {
    let position = |at: u32| {
        let point = Span { start: at, end: at, ..span };
        let line = sources.line(point);
        let start = sources.line_span(span.file, line).map_or(at, |line| line.start);
        json!({ "line": line - 1, "character": sources.snippet(Span { start, ..point }).encode_utf16().count() })
    };
    json!({ "start": position(span.start), "end": position(span.end) })
}

/// The byte at a position; the line's end, if the position is past it.
pub fn offset(sources: &Sources, file: FileId, position: &Value) -> Option<u32> {
    let line = sources.line_span(file, u32::try_from(position["line"].as_u64()?).ok()?.checked_add(1)?)?;
    let (text, mut units) = (sources.snippet(line).trim_end_matches('\n'), position["character"].as_u64()?);
    let inside =
        text.char_indices().find(|(_, c)| units.checked_sub(c.len_utf16() as u64).map(|left| units = left).is_none());
    Some(line.start + inside.map_or(text.len(), |(at, _)| at) as u32)
}
