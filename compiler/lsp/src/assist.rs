//! What helps to read and write a policy: hover, definitions, references and completion.

use std::collections::BTreeMap;

use adp_lang::index::Symbol;
use adp_lang::{KEYWORDS, Sources, Span};
use serde_json::{Value, json};

use crate::position;
use crate::workspace::{Cursor, Workspace};

// The protocol's kinds of completion.
const FUNCTION: u8 = 3;
const VARIABLE: u8 = 6;
const UNIT: u8 = 11;
const ENUM: u8 = 13;
const KEYWORD: u8 = 14;
const VARIANT: u8 = 20;
const CONSTANT: u8 = 21;
const EVENT: u8 = 23;

/// Prefixed units that are common enough to offer.
const PREFIXED: &[&str] =
    &["ms", "us", "mV", "mA", "uA", "mW", "mAh", "kHz", "MHz", "kPa", "km", "mm", "kg", "nT", "uT"];

/// The first line of a declaration, as written.
fn heading(sources: &Sources, name: Span) -> &str {
    let line = sources.line_span(name.file, sources.line(name)).map_or("", |line| sources.snippet(line)).trim();
    line[..line.floor_char_boundary(200)].trim_end_matches(['{', '=', ' '])
}

pub fn hover(workspace: &Workspace, params: &Value) -> Option<Value> {
    let described = workspace.cursors(params, &params["position"]).find_map(|cursor| {
        let ((name, declared), sources) = (cursor.symbol()?, &cursor.analysis.sources);
        let Symbol { detail, doc, .. } = cursor.analysis.index.symbols.get(&declared)?;
        // Indented, not fenced, so that nothing in the line can end the block; and a doc comment is text, not Markdown.
        let plain: String = doc.chars().flat_map(|c| c.is_ascii_punctuation().then_some('\\').into_iter().chain([c])).collect();
        let text = format!("    {}\n\n{detail}\n\n{plain}", heading(sources, declared));
        Some(json!({ "contents": { "kind": "markdown", "value": text.trim_end() }, "range": position::range(sources, name) }))
    });
    described.or_else(|| {
        let cursor = workspace.cursors(params, &params["position"]).next()?;
        let [earlier, start, end] = cursor.word();
        let word = [start, end].concat();
        let unit = || {
            adp_units::Unit::parse(&word)
                .ok()?
                .measures()
                .filter(|_| wants_unit(earlier))
                .map(|what| format!("`{word}` measures {what}"))
        };
        let text = unit().or_else(|| adp_lang::builtins().find(|(name, _)| *name == word).map(|(_, usage)| usage))?;
        Some(json!({ "contents": { "kind": "markdown", "value": text } }))
    })
}

pub fn definition(workspace: &Workspace, params: &Value) -> Option<Value> {
    workspace
        .cursors(params, &params["position"])
        .find_map(|cursor| Some(workspace.location(&cursor.analysis.sources, cursor.symbol()?.1)))
}

/// The declaration under the cursor, and then its uses, in every policy that has its file.
pub fn occurrences<'a>(
    workspace: &'a Workspace,
    params: &'a Value,
) -> Vec<(&'a crate::workspace::Analysis, Vec<Span>)> {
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
        Some((analysis, [declared].into_iter().chain(uses).collect()))
    });
    each.collect()
}

pub fn references(workspace: &Workspace, params: &Value) -> Option<Value> {
    let (mut locations, skipped) = (Vec::new(), usize::from(params["context"]["includeDeclaration"] != true));
    for (analysis, spans) in occurrences(workspace, params) {
        let own: Vec<_> = spans[skipped..]
            .iter()
            .map(|span| workspace.location(&analysis.sources, *span))
            .filter(|it| !locations.contains(it))
            .collect();
        locations.extend(own);
    }
    Some(locations.into())
}

/// Whether the text before a word ends in a number, or in the colon of a declaration.
fn wants_unit(earlier: &str) -> bool {
    let last = earlier
        .trim_end()
        .rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '.')
        .next()
        .unwrap_or_default();
    last.starts_with(|c: char| c.is_ascii_digit()) || wants_type(earlier)
}

fn wants_type(earlier: &str) -> bool {
    let earlier = earlier.trim_end().trim_end_matches("const").trim();
    earlier.ends_with(':') && ["channel ", "action ", "fn ", "template "].iter().any(|word| earlier.starts_with(word))
}

pub fn completion(workspace: &Workspace, params: &Value) -> Option<Value> {
    let mut items = BTreeMap::new();
    for cursor in workspace.cursors(params, &params["position"]) {
        let (sources, [earlier, ..]) = (&cursor.analysis.sources, cursor.word());
        let mut offer = |label: &str, kind: u8, detail: &str| {
            _ = items
                .entry(label.to_owned())
                .or_insert_with(|| json!({ "label": label, "kind": kind, "detail": detail }))
        };
        let symbols = cursor
            .analysis
            .index
            .symbols
            .iter()
            .filter(|(span, _)| !cursor.is_in(**span))
            .map(|(span, symbol)| (sources.snippet(*span), symbol));
        if earlier.ends_with('.') && !earlier.ends_with("..") {
            symbols
                .filter(|(_, symbol)| is_member(&cursor, earlier, symbol))
                .for_each(|(name, symbol)| offer(name, kind(symbol), &symbol.detail));
            continue;
        }
        let is_offered = |symbol: &Symbol| match symbol.kind {
            "unit" => wants_unit(earlier),
            "enum" => wants_type(earlier) || !wants_unit(earlier),
            "action" if earlier.trim_end().ends_with(" do") => true,
            _ => {
                !wants_unit(earlier)
                    && !earlier.trim_end().ends_with(" do")
                    && symbol.within.is_none_or(|body| {
                        cursor.is_in(body) || sources.snippet(body).starts_with("for") && symbol.kind != "variable"
                    })
            }
        };
        symbols
            .filter(|(_, symbol)| is_offered(symbol))
            .for_each(|(name, symbol)| offer(name, kind(symbol), &symbol.detail));
        if wants_unit(earlier) {
            adp_units::symbols().for_each(|(measures, symbol, _)| offer(symbol, UNIT, measures));
            PREFIXED.iter().for_each(|symbol| offer(symbol, UNIT, ""));
            (if wants_type(earlier) { &["bool", "int", "number"][..] } else { &["samples"] })
                .iter()
                .for_each(|word| offer(word, KEYWORD, ""));
        } else if !earlier.trim_end().ends_with(" do") {
            adp_lang::builtins().for_each(|(name, usage)| offer(name, FUNCTION, &usage.replace('`', "")));
            KEYWORDS.split(' ').for_each(|word| offer(word, KEYWORD, ""));
        }
    }
    Some(items.into_values().collect())
}

/// Whether a symbol can follow `earlier`, which ends in the name of an enum or of a use of a template, and a dot.
fn is_member(cursor: &Cursor, earlier: &str, symbol: &Symbol) -> bool {
    let (sources, index) = (&cursor.analysis.sources, &cursor.analysis.index);
    let path = earlier.trim_end_matches('.');
    let path = path.strip_suffix(']').and_then(|path| path.rsplit_once('[')).map_or(path, |(base, _)| base);
    let owner = path.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default();
    let is_of = |template: Span| {
        symbol.kind != "parameter"
            && symbol
                .within
                .is_some_and(|body| body.file == template.file && body.range().contains(&(template.start as usize)))
    };
    // In `use owner = template(...)`, the first name after the owner's is the template's.
    let instances = index.symbols.iter().filter(|(span, own)| own.kind == "use" && sources.snippet(**span) == owner);
    symbol.kind == "variant" && symbol.detail.ends_with(&format!("`{owner}`"))
        || instances
            .filter_map(|(span, _)| index.references.range((span.after(), *span)..).next())
            .any(|(_, template)| is_of(*template))
}

fn kind(symbol: &Symbol) -> u8 {
    match symbol.kind {
        "fn" | "template" | "action" => FUNCTION,
        "const" => CONSTANT,
        "enum" => ENUM,
        "variant" => VARIANT,
        "unit" => UNIT,
        "limit" | "rule" => EVENT,
        _ => VARIABLE,
    }
}
