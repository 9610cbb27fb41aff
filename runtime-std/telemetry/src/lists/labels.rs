//! A file that names stretches of recordings: `file,start,end`, and perhaps `tag`, `name` and `done`.

use std::path::{Path, PathBuf};

use adp_embedded::Time;

use crate::error::quoted;
use crate::{Clock, DateOrder, Input, ReadError};

/// A stretch of one recording, with both of its ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// The recording, as it is written.
    pub file: PathBuf,
    /// The first time.
    pub start: Time,
    /// The last time.
    pub end: Time,
    /// Whether those were written as seconds or as dates.
    pub clock: Clock,
    /// What kind of stretch it is; empty if that is not said.
    pub tag: String,
    /// What it is called as a past case, or nothing.
    pub name: String,
    /// What was done about it, or nothing.
    pub done: String,
    /// Its line in the file of labels.
    pub line: u64,
}

impl Label {
    /// Checks that its times are of the same kind as its recording's.
    pub fn check(&self, clock: Clock) -> Result<(), ReadError> {
        if clock.admits((self.clock, self.start)) {
            return Ok(());
        }
        let (own, file, theirs) = (self.clock.form(), self.file.display(), clock.form());
        Err(ReadError::Line { line: self.line, what: format!("the start is {own}, but a time in {file} is {theirs}") })
    }
}

/// The rows of a file of labels.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    /// In the file's order.
    pub rows: Vec<Label>,
}

impl Labels {
    /// Reads a whole file. Any row that cannot be used is an error, since a lost label would change a score.
    pub fn read(input: &Input, order: Option<DateOrder>) -> Result<Self, ReadError> {
        let time = |name: &str, cell: &str| {
            super::time(cell, order)?.ok_or_else(|| match cell {
                "" => format!("there is no {name}"),
                _ => format!(
                    "the {name} {} is not a number of seconds or a date such as 2027-01-02T10:00:00Z",
                    quoted(cell)
                ),
            })
        };
        let columns = ["file", "start", "end", "tag", "name", "done"];
        let rows = super::read(input, columns, 3, |line, [file, from, to, tag, name, done]| {
            let ((clock, start), (end_clock, end)) = (time("start", from)?, time("end", to)?);
            if file.is_empty() {
                Err("no file is named".into())
            } else if clock != end_clock {
                Err(format!("the start is {}, but the end is {}", clock.form(), end_clock.form()))
            } else if end < start {
                Err(format!("the end {} is before the start {}", quoted(to), quoted(from)))
            } else {
                Ok(Label {
                    // Windows parts its folders so.
                    file: file.replace('\\', "/").into(),
                    start,
                    end,
                    clock,
                    tag: tag.into(),
                    name: name.into(),
                    done: done.into(),
                    line,
                })
            }
        });
        Ok(Self { rows: rows.map_err(|error| error.within(input))? })
    }

    /// Only the rows with one of some tags, each of which must be used; or all, if none is named.
    pub fn tagged(mut self, tags: &[String]) -> Result<Self, String> {
        if let Some(tag) = tags.iter().find(|tag| self.rows.iter().all(|row| row.tag != **tag)) {
            return Err(format!("no row has the tag `{tag}`"));
        }
        self.rows.retain(|row| tags.is_empty() || tags.contains(&row.tag));
        Ok(self)
    }

    /// The rows of each of some recordings. `own` is the path of the file of labels.
    ///
    /// A row names a recording by the end of its path, or by its path from the labels' folder. One that names two of
    /// them is an error, and one that names none is left out.
    pub fn of(&self, recordings: &[PathBuf], own: &Path) -> Result<Vec<Vec<&Label>>, ReadError> {
        let paths: Vec<_> = recordings
            .iter()
            .map(|path| (std::path::absolute(path).unwrap_or_else(|_| path.clone()), path.canonicalize().ok()))
            .collect();
        let mut found = vec![Vec::new(); recordings.len()];
        for rows in self.rows.chunk_by(|a, b| a.file == b.file) {
            let file = &rows[0].file;
            let (ending, beside) = (file.strip_prefix(".").unwrap_or(file), own.with_file_name("").join(file));
            let beside = beside.canonicalize().ok();
            let mut named = paths.iter().enumerate().filter_map(|(index, (written, real))| {
                (ending.file_name().is_some() && written.ends_with(ending) || real.is_some() && *real == beside)
                    .then_some(index)
            });
            match (named.next(), named.next()) {
                (Some(first), Some(second)) => {
                    let (file, first, second) =
                        (file.display(), recordings[first].display(), recordings[second].display());
                    let what = format!("`{file}` could be {first} or {second}; give only one, or name its folder too");
                    return Err(ReadError::Line { line: rows[0].line, what });
                }
                (Some(only), None) => found[only].extend(rows),
                (None, _) => {}
            }
        }
        Ok(found)
    }
}
