//! What a table takes of a board, for people.

use std::fmt::Write;

use super::{Board, Cost};

/// More monitors than this are summed up, but for those that take the most instructions.
const MAX_LISTED: usize = 40;

impl Board {
    /// A line each for flash, RAM and instructions.
    pub fn totals(&self) -> String {
        let Some(budget) = &self.budget else { return String::new() };
        let Cost { flash_bytes, ram_bytes, instructions } = self.cost;
        let line = |(what, needed, unit, room): (&str, u64, &str, u64)| {
            format!("  {what:5} {needed:7} {unit} of {room} ({:.1} %)\n", 100.0 * needed as f64 / room as f64)
        };
        let lines = [
            ("flash", flash_bytes as u64, "bytes", budget.flash_bytes as u64),
            ("RAM", ram_bytes as u64, "bytes", budget.ram_bytes as u64),
            ("step", instructions, "instructions at most,", budget.step_instructions),
        ];
        lines.map(line).concat()
    }

    /// The same by monitor. What several need counts for the first.
    pub fn by_monitor(&self) -> String {
        let mut listed: Vec<_> = self.shares.iter().enumerate().collect();
        listed.sort_by_key(|(_, share)| std::cmp::Reverse(share.cost.instructions));
        listed.truncate(MAX_LISTED);
        listed.sort_by_key(|(index, _)| *index);
        let unlisted = self.shares.len() - listed.len();
        let rest_name = if unlisted == 0 { "(in common)".into() } else { format!("({unlisted} more, and in common)") };
        let width = listed.iter().map(|(_, share)| share.name.len()).max().unwrap_or(0).max(rest_name.len());
        let (mut out, mut rest) = (format!("  {:width$}  flash    RAM  instructions\n", "monitor"), self.cost);
        let mut row = |name: &str, cost: &Cost| {
            _ = writeln!(out, "  {name:width$} {:6} {:6} {:13}", cost.flash_bytes, cost.ram_bytes, cost.instructions);
        };
        for (_, share) in listed {
            row(&share.name, &share.cost);
            rest.flash_bytes = rest.flash_bytes.saturating_sub(share.cost.flash_bytes);
            rest.ram_bytes = rest.ram_bytes.saturating_sub(share.cost.ram_bytes);
            rest.instructions -= share.cost.instructions;
        }
        row(&rest_name, &rest);
        out
    }
}
