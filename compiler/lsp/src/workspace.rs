//! The open documents, and what checking them gives.

use std::cell::{Cell, OnceCell};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use adp_compiler::Target;
use adp_lang::index::Index;
use adp_lang::{Code, Diagnostic, FileId, STD, Sources, Span};
use adp_project::{MANIFEST, Project};
use serde_json::{Value, json};

use crate::cursor::Cursor;
use crate::review::{Fleet, Reviewer};
use crate::{infer, position};

/// One policy with its imports, checked.
pub struct Analysis {
    pub sources: Sources,
    /// Without the review's.
    pub diagnostics: Vec<Diagnostic>,
    pub index: Index,
    /// What its review needs, until that starts; and what it found, once it has ended.
    pub unreviewed: Cell<Option<Fleet>>,
    pub findings: OnceCell<Vec<Diagnostic>>,
    target: Target,
}

impl Analysis {
    fn new(sources: Sources, target: Target) -> Self {
        let (mut diagnostics, mut index) = (Vec::new(), Index::default());
        let mut fleet = adp_compiler::compile_fleet(&sources, target, true);
        for (_, compiled) in &mut fleet {
            diagnostics.append(&mut compiled.diagnostics);
            index.append(std::mem::take(&mut compiled.index));
        }
        infer::complete(&mut index, &sources, diagnostics.iter().any(|it| it.code == Code::Syntax));
        Self { sources, diagnostics, index, unreviewed: Cell::new(Some(fleet)), findings: OnceCell::new(), target }
    }

    /// Its diagnostics, with the review's if that has ended.
    pub fn problems(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().chain(self.findings.get().into_iter().flatten())
    }

    fn is_of(&self, sources: &Sources, target: Target) -> bool {
        let is_same =
            |file| (self.sources.name(file), self.sources.text(file)) == (sources.name(file), sources.text(file));
        self.target == target && self.sources.files().eq(sources.files()) && sources.files().all(is_same)
    }

    pub fn file(&self, path: &Path) -> Option<FileId> {
        self.sources.files().find(|file| Path::new(self.sources.name(*file)) == path)
    }
}

#[derive(Default)]
pub struct Workspace {
    /// By path: the URI as the editor spells it, and the text.
    documents: BTreeMap<PathBuf, (String, String)>,
    /// The open documents and their projects' policies, except those that another of them imports.
    pub analyses: Vec<Rc<Analysis>>,
    pub reviewer: Reviewer,
    is_checked: bool,
    is_published: bool,
    /// The URIs that the editor has diagnostics for.
    marked: BTreeSet<String>,
    /// Holds a copy of the standard library for the editor to open.
    scratch: OnceCell<Option<tempfile::TempDir>>,
}

impl Workspace {
    pub fn notice(&mut self, method: &str, params: &Value) {
        let uri = params["textDocument"]["uri"].as_str().unwrap_or_default();
        let changed =
            params["contentChanges"].as_array().and_then(|changes| changes.last()).unwrap_or(&params["textDocument"]);
        match (method, changed["text"].as_str()) {
            ("textDocument/didOpen" | "textDocument/didChange", Some(text)) => {
                // A space in place of a byte-order mark keeps the columns as the editor has them.
                let text = text.strip_prefix('\u{feff}').map_or_else(|| text.into(), |rest| format!(" {rest}"));
                self.documents.insert(position::path(uri), (uri.into(), text));
            }
            ("textDocument/didClose", _) => _ = self.documents.remove(&position::path(uri)),
            ("textDocument/didSave" | "workspace/didChangeWatchedFiles", _) => {}
            _ => return,
        }
        self.invalidate();
    }

    /// Has the files on disk read again.
    pub fn invalidate(&mut self) {
        (self.is_checked, self.is_published) = (false, false);
    }

    pub fn text(&self, path: &Path) -> Option<String> {
        self.documents.get(path).map(|(_, text)| text.clone())
    }

    /// Checks what has changed, and waits for the reviews: after a change as long as `patience`, or with none to their end.
    pub fn refresh(&mut self, patience: Option<Duration>) {
        let has_changed = !std::mem::replace(&mut self.is_checked, true);
        if has_changed {
            self.analyses = self.analyse(|path| self.text(path));
        }
        let deadline = patience.map(|it| Instant::now() + it * u32::from(has_changed));
        self.is_published &= !self.reviewer.advance(&self.analyses, deadline);
    }

    /// The folders of the open files.
    fn folders(&self) -> BTreeSet<&Path> {
        self.documents.keys().filter(|path| path.is_absolute()).filter_map(|path| path.parent()).collect()
    }

    /// Checks whatever has changed, with `unsaved` giving the texts that are not as on disk.
    pub fn analyse(&self, unsaved: impl Fn(&Path) -> Option<String>) -> Vec<Rc<Analysis>> {
        let mut roots: BTreeMap<PathBuf, (Target, bool)> =
            self.documents.keys().map(|path| (path.clone(), (Target::Ground, false))).collect();
        for entry in self
            .folders()
            .into_iter()
            .filter_map(|folder| Project::find(folder).ok().flatten())
            .flat_map(|project| project.policies)
        {
            let target =
                if entry.targets.contains(&adp_project::Target::Samd21) { Target::Samd21 } else { Target::Ground };
            // Through a URI, which has no `..`, so that it is the path of the open document.
            roots.insert(position::path(&position::uri(&entry.path)), (target, true));
        }
        let from_disk = |path: &Path| {
            let bytes = path.is_file().then(|| adp_project::read(path).ok())??;
            adp_project::read_text(path, &bytes).ok()
        };
        let loaded = roots.into_iter().filter_map(|(path, how)| {
            Some((adp_project::load(&path, unsaved(&path).or_else(|| from_disk(&path))?, None, &unsaved), how))
        });
        let loaded: Vec<_> = loaded.collect();

        // A part of a policy may use names that only the whole declares.
        let imports = |outer: &Sources, inner: &Sources| {
            outer.files().skip(1).any(|file| outer.name(file) == inner.name(FileId::ROOT))
        };
        let is_part = |inner: &Sources| loaded.iter().any(|(outer, _)| imports(outer, inner) && !imports(inner, outer));
        let wanted: Vec<_> = loaded.iter().map(|(sources, (_, is_listed))| *is_listed || !is_part(sources)).collect();
        let analyses =
            loaded.into_iter().zip(wanted).filter(|(_, wanted)| *wanted).map(|((sources, (target, _)), _)| {
                let unchanged = self.analyses.iter().find(|old| old.is_of(&sources, target));
                unchanged.cloned().unwrap_or_else(|| Rc::new(Analysis::new(sources, target)))
            });
        analyses.collect()
    }

    /// The parameters of a `publishDiagnostics` for each document whose diagnostics may have changed.
    pub fn diagnostics_to_publish(&mut self) -> Vec<Value> {
        if std::mem::replace(&mut self.is_published, true) {
            return Vec::new();
        }
        let open = self.documents.values().map(|(uri, _)| uri.clone());
        let mut by_uri: BTreeMap<String, Vec<Value>> =
            open.chain(std::mem::take(&mut self.marked)).map(|uri| (uri, Vec::new())).collect();
        for analysis @ Analysis { sources, .. } in self.analyses.iter().map(Rc::as_ref) {
            for diagnostic in analysis.problems() {
                let (list, own) = (
                    by_uri.entry(self.uri(sources, diagnostic.span.file)).or_default(),
                    self.diagnostic(sources, diagnostic),
                );
                list.extend(Some(own).filter(|own| !list.contains(own)));
            }
        }
        for folder in self.folders() {
            if let Err(error) = Project::find(folder)
                && let Some(manifest) = folder.ancestors().map(|it| it.join(MANIFEST)).find(|it| it.is_file())
            {
                let start = json!({ "line": 0, "character": 0 });
                let range = json!({ "start": start, "end": start });
                let own = json!({ "range": range, "severity": 1, "source": "adpc", "message": error.to_string() });
                by_uri.insert(position::uri(&manifest), vec![own]);
            }
        }
        self.marked = by_uri.iter().filter(|(_, list)| !list.is_empty()).map(|(uri, _)| uri.clone()).collect();
        by_uri.into_iter().map(|(uri, diagnostics)| json!({ "uri": uri, "diagnostics": diagnostics })).collect()
    }

    pub fn diagnostic(&self, sources: &Sources, diagnostic: &Diagnostic) -> Value {
        let related = diagnostic
            .labels
            .iter()
            .map(|(span, text)| json!({ "location": self.location(sources, *span), "message": text }));
        json!({
            "range": position::range(sources, diagnostic.span),
            "severity": if diagnostic.is_error() { 1 } else { 2 },
            "code": diagnostic.code.id(),
            "source": "adpc",
            "message": diagnostic.full_text(),
            "relatedInformation": related.collect::<Value>(),
        })
    }

    pub fn uri(&self, sources: &Sources, file: FileId) -> String {
        let path = Path::new(sources.name(file));
        let copy_of_std = || {
            let scratch = self.scratch.get_or_init(|| {
                tempfile::tempdir()
                    .ok()
                    .filter(|folder| std::fs::write(folder.path().join("std.adp"), adp_std::TEXT).is_ok())
            });
            scratch.as_ref().map(|folder| folder.path().join("std.adp"))
        };
        match self.documents.get(path) {
            Some((uri, _)) => uri.clone(),
            None => position::uri(
                &(sources.import_path(file) == STD).then(copy_of_std).flatten().unwrap_or_else(|| path.into()),
            ),
        }
    }

    pub fn location(&self, sources: &Sources, span: Span) -> Value {
        json!({ "uri": self.uri(sources, span.file), "range": position::range(sources, span) })
    }

    /// A request's position, in each analysis that has its document.
    pub fn cursors<'a>(&'a self, params: &'a Value, position: &'a Value) -> impl Iterator<Item = Cursor<'a>> {
        let path = position::path(params["textDocument"]["uri"].as_str().unwrap_or_default());
        self.analyses.iter().filter_map(move |analysis| {
            let file = analysis.file(&path)?;
            let at = position::offset(&analysis.sources, file, position)?;
            Some(Cursor { analysis, at: Span { file, start: at, end: at } })
        })
    }
}
