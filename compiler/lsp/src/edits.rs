//! What changes a policy: formatting, quick fixes and renaming.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;

use adp_lang::{FileId, STD, Sources, Span};
use serde_json::{Map, Value, json};

use crate::workspace::{Analysis, Workspace};
use crate::{assist, position};

/// Each span and its new text, by the span's bytes.
type Replacements = BTreeMap<(u32, u32), (Span, String)>;

fn edit(sources: &Sources, span: Span, text: &str) -> Value {
    json!({ "range": position::range(sources, span), "newText": text })
}

/// Nothing, if the document has a syntax error.
pub fn format(workspace: &Workspace, params: &Value) -> Option<Value> {
    let written = workspace.text(&position::path(params["textDocument"]["uri"].as_str()?))?;
    let line_end = if written.contains("\r\n") { "\r\n" } else { "\n" };
    let sources = Sources::single("", written);
    let (formatted, text) = (adp_lang::format(&sources).ok()?, sources.text(FileId::ROOT));
    let whole = Span { file: FileId::ROOT, start: 0, end: text.len() as u32 };
    Some((formatted != text).then(|| edit(&sources, whole, &formatted.replace('\n', line_end))).into_iter().collect())
}

pub fn quick_fixes(workspace: &Workspace, params: &Value) -> Option<Value> {
    let mut actions = Vec::new();
    for (start, end) in
        workspace.cursors(params, &params["range"]["start"]).zip(workspace.cursors(params, &params["range"]["end"]))
    {
        let sources = &start.analysis.sources;
        let touched = start.analysis.problems().filter(|it| {
            it.span.file == start.at.file && it.span.start <= end.at.start && start.at.start <= it.span.end
        });
        for (diagnostic, fix) in touched.filter_map(|it| Some((it, it.fix.as_ref()?))) {
            let action = json!({
                "title": diagnostic.help,
                "kind": "quickfix",
                "diagnostics": [workspace.diagnostic(sources, diagnostic)],
                "edit": { "changes": { workspace.uri(sources, fix.span.file): [edit(sources, fix.span, &fix.text)] } },
            });
            actions.extend(Some(action).filter(|action| !actions.contains(action)));
        }
    }
    Some(actions.into())
}

/// A channel that is bound by its name gets a `from`, so that it still finds its column.
pub fn rename(workspace: &Workspace, params: &Value) -> Result<Option<Value>, String> {
    let name = params["newName"]
        .as_str()
        .filter(|name| adp_lang::is_name(name))
        .ok_or("a name is letters, digits and `_`, and starts with no digit")?;
    let mut files: BTreeMap<&str, (&Sources, Replacements)> = BTreeMap::new();
    for (Analysis { sources, index, .. }, spans) in assist::occurrences(workspace, params) {
        let symbol = index
            .symbols
            .get(&spans[0])
            .filter(|_| sources.import_path(spans[0].file) != STD)
            .ok_or("only what the policy declares can be renamed")?;
        if sources.snippet(spans[0]) == name {
            return Ok(None);
        }
        let from = symbol.from_goes_at.as_ref().map(|(at, column)| (*at, format!(" from \"{column}\"")));
        // The `score` of `wet.score` leads to the model too, and keeps its name.
        let old = sources.snippet(spans[0]);
        let spelt = spans.into_iter().filter(|span| sources.snippet(*span) == old);
        for (span, text) in spelt.map(|span| (span, name.to_owned())).chain(from) {
            files
                .entry(sources.name(span.file))
                .or_insert((sources, BTreeMap::new()))
                .1
                .insert((span.start, span.end), (span, text));
        }
    }
    if files.is_empty() {
        return Err("there is no name here that the policy declares".into());
    }

    // The same uses must lead to as many declarations afterwards, and nothing new be wrong.
    let renamed = |path: &Path| {
        let Some((sources, edits)) = files.get(path.to_str()?) else { return workspace.text(path) };
        let mut text = sources.text(edits.values().next()?.0.file).to_owned();
        edits.values().rev().for_each(|(span, new)| text.replace_range(span.range(), new));
        Some(text)
    };
    // A model that awaits its fit hides no name.
    let is_mistake = |it: &adp_lang::Diagnostic| it.is_error() && it.code != adp_lang::Code::Unfitted;
    let shape = |analyses: &[Rc<Analysis>]| -> Vec<_> {
        let numbered = |analysis: &Rc<Analysis>| {
            let places: BTreeMap<Span, usize> = analysis.index.symbols.keys().copied().zip(0..).collect();
            let errors: BTreeSet<_> =
                analysis.diagnostics.iter().filter(|it| is_mistake(it)).map(|it| it.code.id()).collect();
            (
                errors,
                analysis.index.references.iter().map(|(_, declared)| places.get(declared).copied()).collect::<Vec<_>>(),
            )
        };
        analyses.iter().map(numbered).collect()
    };
    let is_touched =
        |analysis: &&Rc<Analysis>| analysis.sources.files().any(|file| files.contains_key(analysis.sources.name(file)));
    if workspace.analyses.iter().filter(is_touched).flat_map(|analysis| &analysis.diagnostics).any(is_mistake) {
        return Err("mend the policy's errors first: a use of the name could be hidden behind one".into());
    }
    let after = workspace.analyse(renamed);
    if shape(&after) != shape(&workspace.analyses) {
        return Err(format!("`{name}` is taken, or would change what the policy means"));
    }
    let mut columns =
        workspace.analyses.iter().zip(&after).flat_map(|(old, new)| old.index.columns.iter().zip(&new.index.columns));
    if let Some((old, new)) = columns.find(|(old, new)| old != new) {
        return Err(format!("a channel would read the telemetry column `{new}` in place of `{old}`"));
    }
    let changes = files.values().filter_map(|(sources, edits)| {
        let uri = workspace.uri(sources, edits.values().next()?.0.file);
        Some((uri, edits.values().map(|(span, text)| edit(sources, *span, text)).collect()))
    });
    Ok(Some(json!({ "changes": changes.collect::<Map<_, _>>() })))
}
