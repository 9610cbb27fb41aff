//! The open documents, and what checking them gives.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use adp_compiler::Target;
use adp_lang::index::Index;
use adp_lang::{Diagnostic, FileId, STD, Sources, Span};
use adp_project::Project;
use serde_json::{Value, json};

use crate::position;

/// One policy with its imports, checked.
pub struct Analysis {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    pub index: Index,
}

impl Analysis {
    pub fn file(&self, path: &Path) -> Option<FileId> {
        self.sources.files().find(|file| Path::new(self.sources.name(*file)) == path)
    }
}

/// A position in a document, as one analysis has it.
pub struct Cursor<'a> {
    pub analysis: &'a Analysis,
    pub at: Span,
}

#[derive(Default)]
pub struct Workspace {
    /// By path: the URI as the editor spells it, and the text.
    documents: BTreeMap<PathBuf, (String, String)>,
    /// The open documents and their projects' policies, except those that another of them imports.
    pub analyses: Vec<Analysis>,
    is_checked: bool,
    is_published: bool,
    /// The URIs that the editor has diagnostics for.
    marked: BTreeSet<String>,
    /// Holds a copy of the standard library for the editor to open.
    scratch: std::cell::OnceCell<Option<tempfile::TempDir>>,
}

impl Workspace {
    pub fn notice(&mut self, method: &str, params: &Value) {
        let uri = params["textDocument"]["uri"].as_str().unwrap_or_default();
        let changed =
            params["contentChanges"].as_array().and_then(|changes| changes.last()).unwrap_or(&params["textDocument"]);
        match (method, changed["text"].as_str()) {
            ("textDocument/didOpen" | "textDocument/didChange", Some(text)) => {
                self.documents.insert(position::path(uri), (uri.into(), text.trim_start_matches('\u{feff}').into()));
            }
            ("textDocument/didClose", _) => _ = self.documents.remove(&position::path(uri)),
            ("textDocument/didSave" | "workspace/didChangeWatchedFiles", _) => {}
            _ => return,
        }
        (self.is_checked, self.is_published) = (false, false);
    }

    pub fn text(&self, path: &Path) -> Option<String> {
        self.documents.get(path).map(|(_, text)| text.clone())
    }

    pub fn refresh(&mut self) {
        if !std::mem::replace(&mut self.is_checked, true) {
            self.analyses = self.analyse(|path| self.text(path));
        }
    }

    /// Checks everything, with `unsaved` giving the texts that are not as on disk.
    pub fn analyse(&self, unsaved: impl Fn(&Path) -> Option<String>) -> Vec<Analysis> {
        let mut roots: BTreeMap<PathBuf, (Target, bool)> =
            self.documents.keys().map(|path| (path.clone(), (Target::Ground, false))).collect();
        let folders: BTreeSet<_> =
            self.documents.keys().filter(|path| path.is_absolute()).filter_map(|path| path.parent()).collect();
        for entry in folders
            .into_iter()
            .filter_map(|folder| Project::find(folder).ok().flatten())
            .flat_map(|project| project.policies)
        {
            let target =
                if entry.targets.contains(&adp_project::Target::Samd21) { Target::Samd21 } else { Target::Ground };
            roots.insert(entry.path, (target, true));
        }
        let from_disk =
            |path: &Path| adp_project::read(path).and_then(|bytes| adp_project::read_text(path, &bytes)).ok();
        let loaded = roots.into_iter().filter_map(|(path, how)| {
            Some((adp_project::load(&path, unsaved(&path).or_else(|| from_disk(&path))?, &unsaved), how))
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
                let (mut diagnostics, mut index) = (Vec::new(), Index::default());
                for (_, mut compiled) in adp_compiler::compile_fleet(&sources, target, true) {
                    diagnostics.append(&mut compiled.diagnostics);
                    index.symbols.append(&mut compiled.index.symbols);
                    index.references.append(&mut compiled.index.references);
                }
                Analysis { sources, diagnostics, index }
            });
        analyses.collect()
    }

    /// The parameters of a `publishDiagnostics` for each document whose diagnostics may have changed.
    pub fn diagnostics_to_publish(&mut self) -> Vec<Value> {
        if std::mem::replace(&mut self.is_published, true) {
            return Vec::new();
        }
        self.refresh();
        let open = self.documents.values().map(|(uri, _)| uri.clone());
        let mut by_uri: BTreeMap<String, Vec<Value>> =
            open.chain(std::mem::take(&mut self.marked)).map(|uri| (uri, Vec::new())).collect();
        for Analysis { sources, diagnostics, .. } in &self.analyses {
            for diagnostic in diagnostics {
                let (list, own) = (
                    by_uri.entry(self.uri(sources, diagnostic.span.file)).or_default(),
                    self.diagnostic(sources, diagnostic),
                );
                list.extend(Some(own).filter(|own| !list.contains(own)));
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

impl Cursor<'_> {
    pub fn is_in(&self, span: Span) -> bool {
        span.file == self.at.file && (span.start..=span.end).contains(&self.at.start)
    }

    /// The name under it, and that name's declaration.
    pub fn symbol(&self) -> Option<(Span, Span)> {
        let index = &self.analysis.index;
        let declared = index.symbols.keys().find(|span| self.is_in(**span)).map(|span| (*span, *span));
        declared.or_else(|| index.references.iter().find(|(used, _)| self.is_in(*used)).copied())
    }

    /// The word that it is in or just after, split there; and the text of the line before that word.
    pub fn word(&self) -> [&str; 3] {
        let is_letter = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let (before, after) = self.analysis.sources.text(self.at.file).split_at(self.at.start as usize);
        let line = before.rsplit('\n').next().unwrap_or_default();
        let (earlier, start) = line.split_at(line.trim_end_matches(is_letter).len());
        [earlier, start, &after[..after.len() - after.trim_start_matches(is_letter).len()]]
    }
}
