//! The tables of a SCOS-2000 database: tab-separated, without headers, and with empty last fields left off.

use std::path::{Path, PathBuf};

use adp_project::FileError;
use rustc_hash::FxHashMap;

use crate::{Place, files};

pub struct Row {
    pub place: Place,
    text: String,
}

impl Row {
    /// The field with this index from 0, or nothing.
    pub fn field(&self, index: usize) -> &str {
        let field = self.text.split('\t').nth(index).unwrap_or_default().trim();
        field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(field)
    }
}

pub struct Folder {
    path: PathBuf,
    entries: Vec<PathBuf>,
}

impl Folder {
    /// The folder at a path, or the one that a table at that path stands in.
    pub fn open(path: &Path) -> Result<Self, FileError> {
        let path = match path.parent().filter(|_| path.is_file()) {
            Some(parent) if parent.as_os_str().is_empty() => Path::new("."),
            parent => parent.unwrap_or(path),
        };
        Ok(Self { path: path.into(), entries: files::entries(path)? })
    }

    /// The rows of a table, such as `pcf.dat`, whose name may be in any case. One that is absent has none.
    pub fn rows(&self, table: &str) -> Result<Vec<Row>, FileError> {
        let mut found = self.entries.iter().filter(|path| files::name(path).eq_ignore_ascii_case(table));
        let Some(path) = found.next() else { return Ok(Vec::new()) };
        if let Some(other) = found.next() {
            return Err(self.error(format!("it has both {} and {}", files::name(path), files::name(other))));
        }
        let (file, text) = (files::name(path).into(), files::text(path)?);
        let mut rows = Vec::new();
        for (text, line) in text.lines().zip(1..) {
            // DOS ends a file with control-Z.
            if text.trim_matches(|c: char| c.is_whitespace() || c == '\x1a').is_empty() || text.starts_with('#') {
                continue;
            }
            if !text.contains('\t') {
                return Err(FileError::new(path, format_args!("line {line}: the fields must be separated by tabs")));
            }
            rows.push(Row { place: Place { file: std::rc::Rc::clone(&file), line }, text: text.into() });
        }
        Ok(rows)
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> FileError {
        FileError::new(&self.path, cause)
    }
}

/// Rows by their first field.
pub fn grouped(rows: &[Row]) -> FxHashMap<&str, Vec<&Row>> {
    let mut groups = FxHashMap::<_, Vec<_>>::default();
    rows.iter().for_each(|row| groups.entry(row.field(0)).or_default().push(row));
    groups
}
