//! For a pull request.

use adp_doc::{escaped, one_line};
use adp_runtime::report::counted;

use crate::{Diff, Entry};

/// Forges take comments of 65,536 characters, and the back-test needs some.
const MAX_BYTES: usize = 45_000;

fn list(lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    lines.into_iter().map(|line| format!("- {}\n", escaped(line.as_ref()))).collect()
}

fn section(entry: &Entry) -> String {
    let summaries = entry.witnesses.iter().map(|it| &it.summary);
    let lines = list(entry.changes.iter().chain(&entry.note).chain(summaries));
    let mut out = format!("\n### {}: {}\n{lines}", escaped(&entry.title()), entry.verdict.name());
    let tests: String =
        entry.witnesses.iter().flat_map(|it| it.test.lines()).map(|line| one_line(line) + "\n").collect();
    if !tests.is_empty() {
        let fence = "`".repeat(3 + tests.matches('`').count());
        out += &format!("\n<details><summary>As a test</summary>\n\n{fence}adp\n{tests}{fence}\n\n</details>\n");
    }
    out
}

impl Diff {
    /// What has changed, with the gravest first, as far as a comment has room.
    pub fn markdown(&self) -> String {
        let [old, new] = self.names.each_ref().map(|name| escaped(name));
        let mut out = format!("## From {old} to {new}\n**{}**\n", escaped(&self.summary()));
        self.notes.iter().for_each(|note| out += &format!("\n{}\n", escaped(note)));
        let mut news: Vec<_> = self.entries.iter().filter(|entry| entry.is_news()).collect();
        news.sort_by_key(|entry| (!entry.matters, entry.verdict));
        for (index, section) in news.iter().map(|entry| section(entry)).enumerate() {
            if out.len() + section.len() > MAX_BYTES {
                out += &format!("\nAnd {} more, which `adpc diff` prints.\n", news.len() - index);
                break;
            }
            out += &section;
        }
        if let Some(needs) = &self.board {
            out += &format!("\n### On the board\n{}", list(needs.lines()));
        }
        if let Some(backtest) = &self.backtest {
            out += &format!("\n### On {}\n{}", counted(backtest.frames, "frame"), list(backtest.lines()));
            let (table, more) = backtest.table();
            let parts = (!table.rows.is_empty()).then(|| table.markdown()).into_iter().chain(more.map(|it| it + "\n"));
            parts.for_each(|part| out += &format!("\n{part}"));
        }
        out
    }
}
