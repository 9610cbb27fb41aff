//! The lines in which a monitor is written.

use adp_lang::Sources;
use adp_runtime::program::Monitor;
use serde_json::{Value as Json, json};

const MAX_LINES: usize = 80;
const MAX_WIDTH: usize = 300;

/// From its declaration to the brace that closes it.
pub(crate) fn excerpt(sources: &Sources, monitor: &Monitor) -> Option<Json> {
    let file = sources.files().find(|&file| sources.import_path(file) == monitor.story.source_file)?;
    let first = monitor.story.source_line;
    let text = sources.text(file).get(sources.line_span(file, first)?.range().start..)?;
    let (mut lines, mut depth, mut has_opened) = (Vec::new(), 0, false);
    for line in text.lines() {
        if lines.len() == MAX_LINES {
            lines.push("...".into());
            break;
        }
        lines.push(line.char_indices().nth(MAX_WIDTH).map_or(line.into(), |(end, _)| format!("{}...", &line[..end])));
        let code = line.split("//").next().unwrap_or_default();
        has_opened |= code.contains('{');
        depth += code.matches('{').count() as isize - code.matches('}').count() as isize;
        if has_opened && depth <= 0 {
            break;
        }
    }
    Some(json!({ "file": sources.name(file), "first": first, "lines": lines }))
}
