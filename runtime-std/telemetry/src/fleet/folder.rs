//! The files of telemetry in folders.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::archive::{is_data, is_hidden};
use crate::{Input, Options, ReadError, counted};

/// The most files and folders under one folder. Links can make any number of them.
const MAX_ENTRIES: usize = 2_000_000;
/// Beside captures of packets, which have any extension.
const NO_CAPTURES: [&str; 7] = ["xml", "xtce", "md", "txt", "adp", "toml", "html"];

/// A file that was named, or found in a folder that was.
#[derive(Clone, Debug)]
pub struct Found {
    pub path: PathBuf,
    /// Its path within that folder, or else its name.
    pub relative: String,
    is_named: bool,
}

fn at(path: &Path, cause: impl std::fmt::Display) -> ReadError {
    ReadError::Other(format!("{}: {cause}", path.display()))
}

/// A file itself, or else a folder's telemetry in path order.
pub fn list(root: &Path, options: &Options, warn: &mut dyn FnMut(&str)) -> Result<Vec<Found>, ReadError> {
    if root == "-" || !root.is_dir() {
        let relative = root.file_name().unwrap_or_default().to_string_lossy().into();
        return Ok(vec![Found { path: root.into(), relative, is_named: true }]);
    }
    let (mut files, mut passed) = (Vec::new(), Vec::new());
    let entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(|entry| {
        if entry.file_name() == "_delta_log" {
            warn(&format!("{}: this log is not read, so rows that it deletes are used", entry.path().display()));
        }
        entry.depth() == 0 || !is_hidden(&entry.file_name().to_string_lossy())
    });
    for (count, entry) in entries.enumerate() {
        if count > MAX_ENTRIES {
            return Err(at(root, format!("it has more than {MAX_ENTRIES} files and folders")));
        }
        let (path, is_file) = match entry {
            Ok(entry) if entry.file_type().is_dir() => continue,
            Ok(entry) => (entry.path().to_owned(), entry.file_type().is_file()),
            Err(error) => match (error.path().unwrap_or(root), error.io_error()) {
                (path, _) if path != root && is_hidden(&path.file_name().unwrap_or_default().to_string_lossy()) => {
                    continue;
                }
                (path, None) => (path.to_owned(), false),
                // A link to a file that is gone fails only the recording that it belongs to.
                (path, _) if path.is_symlink() && !path.exists() && path.extension().is_some() => {
                    (path.to_owned(), true)
                }
                (path, Some(cause)) => return Err(at(path, cause)),
            },
        };
        let relative = path.strip_prefix(root).unwrap_or(&path).to_string_lossy().into_owned();
        let is_wanted = match (&options.packets, path.extension()) {
            (None, _) => is_data(&relative),
            (Some(_), Some(own)) => !is_data(&relative) && !NO_CAPTURES.iter().any(|it| own.eq_ignore_ascii_case(it)),
            (Some(_), None) => true,
        };
        if is_file && is_wanted { files.push(Found { path, relative, is_named: false }) } else { passed.push(relative) }
    }
    if !passed.is_empty() {
        let (count, names) = (counted(passed.len() as u64, "name"), super::listed(passed.iter()));
        warn(&format!("{}: passed over {count} of no telemetry file or of a looping link: {names}", root.display()));
    }
    if files.is_empty() { Err(at(root, "this folder has no files of telemetry")) } else { Ok(files) }
}

/// The files that a recording has so far.
#[derive(Default)]
pub struct Seen(HashSet<(PathBuf, Option<OsString>)>);

/// The files of one recording. One that a folder leads to twice is read once.
pub fn open<'a>(
    files: impl Iterator<Item = &'a Found>,
    seen: &mut Seen,
    warn: &mut dyn FnMut(&str),
) -> Result<Vec<Input>, ReadError> {
    let mut inputs = Vec::new();
    for Found { path, is_named, .. } in files {
        let input = Input::open(path).map_err(|error| at(path, error))?;
        // A file's name can be its channel's, so two names of one file are not always the same data.
        if path.canonicalize().is_ok_and(|place| !seen.0.insert((place, path.file_name().map(Into::into)))) && !is_named
        {
            warn(&format!("{}: passed over, since the same file has been read by another path", path.display()));
        } else {
            inputs.push(input);
        }
    }
    Ok(inputs)
}
