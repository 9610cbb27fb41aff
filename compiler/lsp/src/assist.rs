//! What helps to read a policy: hover, definitions and references.

use std::collections::BTreeSet;

use adp_lang::index::Symbol;
use adp_lang::{Sources, Span};
use serde_json::{Value, json};

use crate::cursor::Wanted;
use crate::position;
use crate::workspace::{Analysis, Workspace};

/// The first line of a declaration, as written.
fn heading(sources: &Sources, name: Span) -> &str {
    let line = sources.line_span(name.file, sources.line(name)).map_or("", |line| sources.snippet(line)).trim();
    line[..line.floor_char_boundary(200)].trim_end_matches(['{', '=', ' '])
}

/// A line of a doc comment is text, not Markdown, except for its `code`.
fn escaped(line: &str) -> String {
    let (has_code, mut is_code) = (line.matches('`').count().is_multiple_of(2) && !line.contains("``"), false);
    let each = line.chars().flat_map(|c| {
        is_code ^= has_code && c == '`';
        let is_plain = !c.is_ascii_punctuation() || is_code || has_code && c == '`';
        (!is_plain).then_some('\\').into_iter().chain([c])
    });
    each.collect()
}

pub fn hover(workspace: &Workspace, params: &Value) -> Option<Value> {
    let shown = |sources, span, text: String| {
        let contents = json!({ "kind": "markdown", "value": text });
        json!({ "contents": contents, "range": position::range(sources, span) })
    };
    let described = workspace.cursors(params, &params["position"]).find_map(|cursor| {
        let ((name, declared), sources) = (cursor.symbol()?, &cursor.analysis.sources);
        let Symbol { detail, doc, .. } = cursor.analysis.index.symbols.get(&declared)?;
        let doc: Vec<_> = doc.lines().map(escaped).collect();
        // Indented, not fenced, so that nothing in the line can end the block.
        let mut parts = vec![format!("    {}", heading(sources, declared)), escaped(detail), doc.join("\n")];
        parts.retain(|part| !part.is_empty());
        Some(shown(sources, name, parts.join("\n\n")))
    });
    described.or_else(|| {
        let cursor = workspace.cursors(params, &params["position"]).next()?;
        let (sources, (span, wanted)) = (&cursor.analysis.sources, cursor.word());
        let word = sources.snippet(span);
        let text = match wanted {
            _ if word.is_empty() => return None,
            Wanted::Unit | Wanted::Type => {
                format!("`{word}` measures {}", adp_units::Unit::parse(word).ok()?.measures()?)
            }
            Wanted::Anything => adp_lang::builtins().find(|(name, _)| *name == word)?.1,
            _ => return None,
        };
        Some(shown(sources, span, text))
    })
}

pub fn definition(workspace: &Workspace, params: &Value) -> Option<Value> {
    workspace
        .cursors(params, &params["position"])
        .find_map(|cursor| Some(workspace.location(&cursor.analysis.sources, cursor.symbol()?.1)))
}

/// The declaration under the cursor, and then its uses, in every policy that has its file.
pub fn occurrences<'a>(workspace: &'a Workspace, params: &'a Value) -> Vec<(&'a Analysis, Vec<Span>)> {
    let found =
        workspace.cursors(params, &params["position"]).find_map(|cursor| Some((cursor.analysis, cursor.symbol()?.1)));
    let Some((home, declared)) = found else { return Vec::new() };
    let each = workspace.analyses.iter().filter_map(|analysis| {
        let declared = Span { file: analysis.file(home.sources.name(declared.file).as_ref())?, ..declared };
        let uses = analysis
            .index
            .references
            .iter()
            .filter(|(used, own)| *own == declared && *used != declared)
            .map(|(used, _)| *used);
        Some((&**analysis, [declared].into_iter().chain(uses).collect()))
    });
    each.collect()
}

pub fn references(workspace: &Workspace, params: &Value) -> Option<Value> {
    let skipped = usize::from(params["context"]["includeDeclaration"] != true);
    let (mut locations, mut seen) = (Vec::new(), BTreeSet::new());
    for (Analysis { sources, .. }, spans) in occurrences(workspace, params) {
        let new = spans[skipped..].iter().filter(|span| seen.insert((sources.name(span.file), span.start)));
        locations.extend(new.map(|span| workspace.location(sources, *span)));
    }
    Some(locations.into())
}
