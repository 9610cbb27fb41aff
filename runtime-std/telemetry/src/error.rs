//! What stops a file from being read.

use std::fmt::Write;

/// Why a file, or the rest of it, cannot be read.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum ReadError {
    #[error("{0}")]
    Io(#[from] std::io::Error),
    #[error("the file is empty")]
    Empty,
    #[error("the file is not text; only CSV is read")]
    NotText,
    #[error("there are no rows under the column names")]
    NoRows,
    #[error("{lost} of its {rows} rows could not be used")]
    MostlyLost { lost: u64, rows: u64 },
    /// One sentence for each thing that is wrong with the columns.
    #[error("{}", list(.problems, *.line))]
    Columns { line: u64, problems: Vec<String> },
    #[error("line {line}: {what}")]
    Line { line: u64, what: String },
}

fn list(problems: &[String], line: u64) -> String {
    const MOST: usize = 20;
    if let [only] = problems {
        return format!("line {line}: {only}");
    }
    let mut text = format!("line {line}: the columns do not fit the policy");
    problems.iter().take(MOST).for_each(|problem| _ = write!(text, "\n  - {problem}"));
    if problems.len() > MOST {
        _ = write!(text, "\n  - and {} more", problems.len() - MOST);
    }
    text
}

/// Text from a file, short and harmless enough to print.
pub(crate) fn quoted(text: impl AsRef<[u8]>) -> String {
    const LONGEST: usize = 60;
    let (text, mut shown) = (text.as_ref(), String::from("`"));
    for c in String::from_utf8_lossy(&text[..text.len().min(LONGEST)]).chars() {
        if c.is_control() { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown + if text.len() > LONGEST { "...`" } else { "`" }
}
