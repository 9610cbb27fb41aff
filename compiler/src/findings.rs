//! Diagnostics for machines: JSON, SARIF 2.1.0, and GitHub's workflow commands.

use adp_lang::{Code, Diagnostic, Sources, Span};
use serde_json::{Value, json};

/// A diagnostic, and the sources that it is about.
pub type Finding<'a> = (&'a Sources, &'a Diagnostic);

fn level(diagnostic: &Diagnostic) -> &'static str {
    if diagnostic.is_error() { "error" } else { "warning" }
}

/// An array with an object for each finding.
pub fn json(findings: &[Finding]) -> String {
    let objects = findings.iter().map(|&(sources, diagnostic)| {
        let at = |span: Span, mut rest: Value| {
            let (start, end) = (sources.place(span), sources.place(span.after()));
            rest["file"] = sources.name(span.file).into();
            for (key, number) in [("line", start.line), ("column", start.column), ("end_line", end.line), ("end_column", end.column)] {
                rest[key] = number.into();
            }
            rest
        };
        at(
            diagnostic.span,
            json!({
                "code": diagnostic.code.id(),
                "severity": level(diagnostic),
                "message": diagnostic.message,
                "help": diagnostic.help,
                "witness": diagnostic.witness,
                "labels": diagnostic.labels.iter().map(|(span, text)| at(*span, json!({ "message": text }))).collect::<Value>(),
                "fix": diagnostic.fix.as_ref().map(|fix| at(fix.span, json!({ "replacement": fix.text }))),
            }),
        )
    });
    format!("{:#}\n", objects.collect::<Value>())
}

/// A SARIF log with one run.
pub fn sarif(findings: &[Finding]) -> String {
    let rules = Code::ALL.iter().map(|code| {
        json!({ "id": code.id(), "shortDescription": { "text": code.summary() }, "help": { "text": code.explanation(), "markdown": code.explanation() } })
    });
    let results = findings.iter().map(|&(sources, diagnostic)| {
        let artifact = |span: Span| json!({ "uri": uri(sources.name(span.file)) });
        let region = |span: Span| {
            let (start, end) = (sources.place(span), sources.place(span.after()));
            json!({ "startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column })
        };
        let physical = |span: Span| json!({ "artifactLocation": artifact(span), "region": region(span) });
        let related = diagnostic.labels.iter().map(|(span, text)| json!({ "physicalLocation": physical(*span), "message": { "text": text } }));
        let fixes = diagnostic.fix.iter().map(|fix| {
            let replacement = json!({ "deletedRegion": region(fix.span), "insertedContent": { "text": fix.text } });
            json!({ "artifactChanges": [{ "artifactLocation": artifact(fix.span), "replacements": [replacement] }] })
        });
        json!({
            "ruleId": diagnostic.code.id(),
            "level": level(diagnostic),
            "message": { "text": diagnostic.full_text() },
            "locations": [{ "physicalLocation": physical(diagnostic.span) }],
            "relatedLocations": related.collect::<Value>(),
            "fixes": fixes.collect::<Value>(),
        })
    });
    let driver = json!({ "name": "adpc", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Value>() });
    let run = json!({ "tool": { "driver": driver }, "columnKind": "unicodeCodePoints", "results": results.collect::<Value>() });
    format!(
        "{:#}\n",
        json!({ "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run] })
    )
}

/// A path as a URI reference.
fn uri(path: &str) -> String {
    let byte = |byte: u8| match byte {
        b'/' | b'-' | b'.' | b'_' | b'~' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => char::from(byte).to_string(),
        _ if char::from(byte) == std::path::MAIN_SEPARATOR => "/".into(),
        _ => format!("%{byte:02X}"),
    };
    path.bytes().map(byte).collect()
}

/// One annotation a line.
pub fn github(findings: &[Finding]) -> String {
    let escape = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let line = |&(sources, diagnostic): &Finding| {
        let (start, end) = (sources.place(diagnostic.span), sources.place(diagnostic.span.after()));
        let file = escape(sources.name(diagnostic.span.file)).replace(':', "%3A").replace(',', "%2C");
        let columns = if start.line == end.line {
            format!(",col={},endColumn={}", start.column, end.column)
        } else {
            String::new()
        };
        let (level, code, text) = (level(diagnostic), diagnostic.code.id(), escape(&diagnostic.full_text()));
        format!("::{level} file={file},line={},endLine={}{columns},title={code}::{text}\n", start.line, end.line)
    };
    findings.iter().map(line).collect()
}
