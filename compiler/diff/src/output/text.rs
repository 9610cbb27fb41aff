//! For a terminal.

use adp_doc::one_line;
use adp_runtime::report::counted;

use crate::Diff;

impl Diff {
    /// All that has changed, as plain text.
    pub fn text(&self) -> String {
        let mut out = String::new();
        let mut put = |depth: usize, line: &str| out.extend([&"  ".repeat(depth), one_line(line).trim_end(), "\n"]);
        for entry in self.entries.iter().filter(|entry| entry.is_news()) {
            put(0, &format!("{}: {}", entry.title(), entry.verdict.name()));
            entry.changes.iter().chain(&entry.note).for_each(|line| put(1, line));
            for witness in &entry.witnesses {
                put(1, &witness.summary);
                witness.test.lines().for_each(|line| put(2, line));
            }
            put(0, "");
        }
        if let Some(needs) = &self.board {
            put(0, "on the board");
            needs.lines().iter().for_each(|line| put(1, line));
            put(0, "");
        }
        if let Some(backtest) = &self.backtest {
            put(0, &format!("on {}", counted(backtest.frames, "frame")));
            backtest.lines().iter().for_each(|line| put(1, line));
            let (table, more) = backtest.table();
            let head = (!table.rows.is_empty()).then(|| table.columns.iter().map(|it| it.to_lowercase()).collect());
            let rows: Vec<Vec<_>> = head.into_iter().chain(table.rows).collect();
            let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0) + 2;
            let widths: Vec<_> = (0..table.columns.len()).map(width).collect();
            for row in &rows {
                put(1, &row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect::<String>());
            }
            more.iter().for_each(|line| put(1, line));
            put(0, "");
        }
        self.notes.iter().chain([&self.summary()]).for_each(|line| put(0, line));
        out
    }
}
