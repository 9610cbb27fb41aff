//! Source files and places in them.

use std::ops::Range;

/// A file in [`Sources`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(u32);

impl FileId {
    /// The policy that the user named.
    pub const ROOT: Self = Self(0);
}

/// Some bytes of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The file.
    pub file: FileId,
    /// The first byte.
    pub start: u32,
    /// One past the last.
    pub end: u32,
}

impl Span {
    pub(crate) fn new(file: FileId, bytes: Range<usize>) -> Self {
        Self { file, start: bytes.start as u32, end: bytes.end as u32 }
    }

    /// From the start of `self` to the end of `last`.
    pub fn to(self, last: Self) -> Self {
        Self { end: last.end, ..self }
    }

    /// The empty span at its end.
    pub fn after(self) -> Self {
        Self { start: self.end, ..self }
    }

    /// Its bytes.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A position as an editor shows it. Both count from 1, and columns are characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Place {
    pub line: u32,
    pub column: u32,
}

#[derive(Debug)]
struct File {
    name: String,
    text: String,
    line_starts: Vec<u32>,
}

/// The texts of a policy.
#[derive(Debug)]
pub struct Sources {
    files: Vec<File>,
}

impl Sources {
    /// A policy in one file. `name` is only for messages. Every kind of line end becomes a line feed.
    pub fn single(name: impl Into<String>, text: impl Into<String>) -> Self {
        let text = text.into();
        let text = if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text };
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect();
        Self { files: vec![File { name: name.into(), text, line_starts }] }
    }

    fn file(&self, file: FileId) -> &File {
        &self.files[file.0 as usize]
    }

    /// A file's name.
    pub fn name(&self, file: FileId) -> &str {
        &self.file(file).name
    }

    /// A file's text.
    pub fn text(&self, file: FileId) -> &str {
        &self.file(file).text
    }

    /// The text of a span.
    pub fn snippet(&self, span: Span) -> &str {
        &self.text(span.file)[span.range()]
    }

    /// The line on which a span starts.
    pub fn line(&self, span: Span) -> u32 {
        self.file(span.file).line_starts.partition_point(|&start| start <= span.start) as u32
    }

    /// Where a span starts.
    pub fn place(&self, span: Span) -> Place {
        let before = Span { start: self.whole_lines(span).start, end: span.start, ..span };
        Place { line: self.line(span), column: self.snippet(before).chars().count() as u32 + 1 }
    }

    /// The span widened to the start of its first line and the end of its last.
    pub(crate) fn whole_lines(&self, span: Span) -> Span {
        let File { text, line_starts, .. } = self.file(span.file);
        let end = line_starts.get(self.line(span.after()) as usize).map_or(text.len() as u32, |&next| next);
        Span { start: line_starts[self.line(span) as usize - 1], end, ..span }
    }
}
