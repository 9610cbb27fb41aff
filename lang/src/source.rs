//! Source files and places in them.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::model::Models;
use crate::onnx::{self, Spelled};
use crate::{limits, syntax};

/// A file in [`Sources`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(u32);

impl FileId {
    /// The policy that the user named.
    pub const ROOT: Self = Self(0);

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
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

    /// Whether another lies within it.
    pub fn contains(self, other: Self) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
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

#[derive(Clone, Debug)]
struct File {
    name: String,
    text: String,
    line_starts: Vec<u32>,
    /// Its path from the root's folder; empty for the root.
    import_path: String,
    imports: FxHashMap<String, Result<FileId, String>>,
}

impl File {
    fn new(Loaded { name, text, .. }: Loaded, import_path: String) -> Self {
        let text = if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text };
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect();
        Self { name, text, line_starts, import_path, imports: FxHashMap::default() }
    }
}

/// A file as the caller has found it.
#[derive(Clone, Debug)]
pub struct Loaded {
    /// What is the same however the file is reached, such as its canonical path.
    pub identity: String,
    /// What to call it in messages.
    pub name: String,
    /// Its text.
    pub text: String,
}

/// The name under which the standard library is imported.
pub const STD: &str = "std";

/// The texts of a policy.
#[derive(Clone, Debug)]
pub struct Sources {
    files: Vec<File>,
    /// How many of the files are the policy's. The rest are expressions to trace.
    own: usize,
    traces_signals: bool,
    models: Models,
    /// By the file that names it and the path written there.
    onnx: FxHashMap<(FileId, String), Result<Spelled, String>>,
}

impl Sources {
    /// A policy that imports nothing but the standard library. `name` is only for messages.
    pub fn single(name: impl Into<String>, text: impl Into<String>) -> Self {
        let root = Loaded { identity: String::new(), name: name.into(), text: text.into() };
        Self::load(root, |_, _| Err("there are no other files".into()))
    }

    /// A policy and all that it imports. `find` is given the importer's name and the path that it wrote. If it fails,
    /// checking reports why at the `import`. Every kind of line end becomes a line feed.
    pub fn load(root: Loaded, mut find: impl FnMut(&str, &str) -> Result<Loaded, String>) -> Self {
        let mut known = FxHashMap::from_iter([(root.identity.clone(), FileId::ROOT)]);
        let (mut files, mut bytes) = (vec![File::new(root, String::new())], 0);
        for index in 0.. {
            let Some(file) = files.get(index) else { break };
            for path in syntax::import_paths(&file.text) {
                let found = match path.as_str() {
                    STD => Ok(Loaded { identity: STD.into(), name: STD.into(), text: adp_std::TEXT.into() }),
                    _ if files.len() > limits::IMPORTS || bytes > limits::SOURCE_BYTES => Err(format!(
                        "imports may be {} files and {} MiB in all",
                        limits::IMPORTS,
                        limits::SOURCE_BYTES >> 20
                    )),
                    _ if !path.ends_with(".adp") => Err(format!("only `.adp` files and \"{STD}\" can be imported")),
                    _ => find(&files[index].name, &path),
                };
                let id = found.map(|loaded| {
                    *known.entry(loaded.identity.clone()).or_insert_with(|| {
                        let folder = files[index].import_path.rsplit_once('/').filter(|_| path != STD);
                        bytes += loaded.text.len();
                        files.push(File::new(
                            loaded,
                            folder.map_or(path.clone(), |(folder, _)| format!("{folder}/{path}")),
                        ));
                        FileId(files.len() as u32 - 1)
                    })
                });
                files[index].imports.insert(path, id);
            }
        }
        Self { own: files.len(), traces_signals: false, files, models: Models::default(), onnx: FxHashMap::default() }
    }

    /// Loads the ONNX files that the texts name. `find` is as for [`Self::load`].
    pub fn load_onnx(&mut self, mut find: impl FnMut(&str, &str) -> Result<Box<dyn onnx::File>, String>) {
        let mut bytes = 0;
        for id in self.files() {
            for path in syntax::onnx_paths(self.text(id)) {
                let (name, is_full) = (&self.files[id.index()].name, self.onnx.len() >= limits::IMPORTS);
                self.onnx.entry((id, path)).or_insert_with_key(|(_, path)| {
                    let found = (!is_full && bytes <= limits::ONNX_BYTES).then(|| find(name, path)).transpose()?;
                    bytes += found.as_ref().map_or(0, |file| file.size());
                    let (files, most) = (limits::IMPORTS, limits::ONNX_BYTES >> 20);
                    let found = found.filter(|_| bytes <= limits::ONNX_BYTES).map(Spelled::new);
                    found.ok_or_else(|| format!("a policy may name {files} ONNX files, of {most} MiB in all"))
                });
            }
        }
    }

    pub(crate) fn onnx(&self, from: FileId, path: &str) -> Result<&Spelled, &str> {
        let found =
            self.onnx.get(&(from, path.into())).ok_or("it has not been read; its path must follow `onnx(` directly")?;
        found.as_ref().map_err(String::as_str)
    }

    /// The fitted models that go with the texts.
    pub fn models(&self) -> &Models {
        &self.models
    }

    /// The same, to be set.
    pub fn models_mut(&mut self) -> &mut Models {
        &mut self.models
    }

    /// Every file, the root first.
    pub fn files(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.own as u32).map(FileId)
    }

    /// Has the policy trace an expression, or the signals in an array, a model or a use of a template. Its errors are
    /// reported in a file of its own, which messages call `name`.
    pub fn trace(&mut self, name: &str, expression: &str) {
        let loaded = Loaded { identity: String::new(), name: name.into(), text: expression.into() };
        self.files.push(File::new(loaded, String::new()));
    }

    /// Has the policy trace every signal and every score of a model, before any expressions.
    pub fn trace_signals(&mut self) {
        self.traces_signals = true;
    }

    /// The files that [`Self::trace`] has added.
    pub fn traced(&self) -> impl Iterator<Item = FileId> + use<> {
        (self.own as u32..self.files.len() as u32).map(FileId)
    }

    pub(crate) fn traces_signals(&self) -> bool {
        self.traces_signals
    }

    pub(crate) fn has_traces(&self) -> bool {
        self.traces_signals || self.own < self.files.len()
    }

    /// A file's path from the root's folder, which is the same on every machine; empty for the root.
    pub fn import_path(&self, file: FileId) -> &str {
        &self.file(file).import_path
    }

    pub(crate) fn imported(&self, from: FileId, path: &str) -> Result<FileId, String> {
        self.file(from)
            .imports
            .get(path)
            .cloned()
            .unwrap_or_else(|| Err("the path must follow `import` directly".into()))
    }

    /// The `///` lines above a span.
    pub(crate) fn doc_comment(&self, span: Span) -> String {
        let before = self.text(span.file)[..span.start as usize].trim_end_matches([' ', '\t']);
        let before = before.strip_suffix("override").unwrap_or(before).trim_end_matches([' ', '\t']);
        let mut lines: Vec<_> =
            before.lines().rev().map_while(|line| line.trim().strip_prefix("///")).map(str::trim).collect();
        lines.reverse();
        lines.join("\n")
    }

    /// The span of the line with this number, which counts from 1.
    pub fn line_span(&self, file: FileId, line: u32) -> Option<Span> {
        let start = *self.file(file).line_starts.get(line.checked_sub(1)? as usize)?;
        Some(self.whole_lines(Span { file, start, end: start }))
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
