//! What stops a file from being read.

use std::fmt::Write;
use std::path::PathBuf;

use crate::Input;

/// Why a file, or the rest of it, cannot be read.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum ReadError {
    #[error("{0}")]
    Io(#[from] std::io::Error),
    #[error("{0}")]
    Packets(#[from] adp_packets::Error),
    #[error("the file is empty")]
    Empty,
    #[error("there are no rows under the column names")]
    NoRows,
    #[error("{lost} of its {rows} rows could not be used")]
    MostlyLost { lost: u64, rows: u64 },
    /// One sentence for each thing that is wrong with the columns.
    #[error("{}", list(.0, "the columns do not fit the policy"))]
    Columns(Vec<String>),
    /// One sentence for each channel that none of so many files has.
    #[error("{}{}\n--allow-missing goes on without what is missing", if *.1 > 1 { "in every file, " } else { "" }, list(.0, "columns are missing"))]
    Missing(Vec<String>, usize),
    #[error("line {line}: {what}")]
    Line { line: u64, what: String },
    #[error("{0}")]
    Other(String),
    #[error("{}: {}", .0.display(), .1)]
    Within(PathBuf, Box<ReadError>),
    #[error("the reading was interrupted")]
    Interrupted,
    /// Whoever takes the rows wants no more. It is never given to a caller.
    #[error("the reading was stopped")]
    Stopped,
}

impl ReadError {
    /// The same error, naming its file.
    pub fn within(self, input: &Input) -> Self {
        if let Self::Stopped = self { self } else { Self::Within(input.name().into(), Box::new(self)) }
    }
}

fn list(problems: &[String], title: &str) -> String {
    const MOST: usize = 20;
    if let [only] = problems {
        return only.clone();
    }
    let mut text = title.to_owned();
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
