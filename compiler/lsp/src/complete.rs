//! Offers the names, units and keywords that can stand at the cursor.

use std::collections::BTreeMap;

use adp_lang::index::Symbol;
use adp_lang::{KEYWORDS, Span};
use serde_json::{Value, json};

use crate::cursor::{Cursor, Wanted};
use crate::infer::Names;
use crate::position;
use crate::workspace::Workspace;

// The protocol's kinds of completion.
const FUNCTION: u8 = 3;
const VARIABLE: u8 = 6;
const UNIT: u8 = 11;
const ENUM: u8 = 13;
const KEYWORD: u8 = 14;
const VARIANT: u8 = 20;
const CONSTANT: u8 = 21;
const EVENT: u8 = 23;

/// Their words mean nothing alone, so they are not among the keywords.
const PHRASES: &[&str] = &["advise immediately", "advise short term", "advise long term", "compare with"];

/// Prefixed units that are common enough to offer.
const PREFIXED: &str = "ms us mV mA uA mW mAh kHz MHz kPa km mm kg nT uT";

pub fn completion(workspace: &Workspace, params: &Value) -> Option<Value> {
    let mut items = BTreeMap::new();
    for cursor in workspace.cursors(params, &params["position"]) {
        let (sources, index, (word, wanted)) = (&cursor.analysis.sources, &cursor.analysis.index, cursor.word());
        let typed = Span { end: cursor.at.end, ..word };
        let mut offer = |label: &str, kind: u8, detail: &str| {
            let mut item = json!({ "label": label, "kind": kind, "detail": detail });
            // An editor takes `°` for no part of a word, and would leave it in front of `°C`.
            if !sources.snippet(typed).is_ascii() {
                item["textEdit"] = json!({ "range": position::range(sources, typed), "newText": label });
            }
            items.entry(label.to_owned()).or_insert(item);
        };
        let names = Names::new(sources, index);
        for (span, symbol) in index.symbols.iter().filter(|(span, _)| !cursor.is_in(**span)) {
            if fits(&cursor, &names, symbol, wanted) {
                offer(sources.snippet(*span), kind(symbol), &symbol.detail);
            }
        }
        if matches!(wanted, Wanted::Unit | Wanted::Type) {
            adp_units::symbols().for_each(|(measures, symbol, _)| offer(symbol, UNIT, measures));
            PREFIXED.split(' ').for_each(|symbol| offer(symbol, UNIT, ""));
        } else if wanted == Wanted::Anything {
            adp_lang::builtins().for_each(|(name, usage)| offer(name, FUNCTION, &usage.replace('`', "")));
        }
        let keywords = match wanted {
            Wanted::Anything => KEYWORDS,
            Wanted::Unit => "and else or samples then times",
            Wanted::Type => "action any bool const curve int monitor number",
            _ => "",
        };
        keywords.split_whitespace().for_each(|word| offer(word, KEYWORD, ""));
        PHRASES.iter().filter(|_| wanted == Wanted::Anything).for_each(|phrase| offer(phrase, KEYWORD, ""));
    }
    Some(items.into_values().collect())
}

fn fits(cursor: &Cursor, names: &Names, symbol: &Symbol, wanted: Wanted) -> bool {
    match wanted {
        Wanted::Nothing => false,
        Wanted::MemberOf(owner) => names.is_member(symbol, owner, cursor.at),
        _ if symbol.within.is_some_and(|body| !cursor.is_in(body)) => false,
        Wanted::Unit => symbol.kind == "unit",
        Wanted::Type => matches!(symbol.kind, "unit" | "enum"),
        Wanted::Action => matches!(symbol.kind, "action" | "parameter"),
        Wanted::Anything => symbol.kind != "unit",
    }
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
