//! COSMOS definition files as lines of words.

use std::path::{Path, PathBuf};

use adp_project::FileError;

use crate::{Place, files};

const DEEPEST_FOLDER: usize = 8;
const MOST_FILES: usize = 10_000;

pub struct Line {
    pub place: Place,
    /// In upper case.
    pub keyword: String,
    pub words: Vec<String>,
}

/// The lines of a file, or of the definition files under a folder in the order of their names, as COSMOS reads them.
pub fn read(path: &Path) -> Result<Vec<Line>, FileError> {
    let mut paths = Vec::new();
    if path.is_dir() {
        find(path, 0, &mut paths)?
    } else {
        paths.push(path.into())
    }
    // A target or a plugin has other text files too.
    let is_definition = |path: &PathBuf| path.iter().any(|part| part == "cmd_tlm");
    if paths.iter().any(is_definition) {
        paths.retain(is_definition);
    }
    let mut lines = Vec::new();
    for file in &paths {
        let name = file.strip_prefix(path).ok().filter(|it| !it.as_os_str().is_empty());
        let name = name.map_or_else(|| files::name(file), |name| name.display().to_string());
        split(&files::text(file)?, &name, &mut lines).map_err(|cause| FileError::new(file, cause))?;
    }
    Ok(lines)
}

fn find(folder: &Path, depth: usize, paths: &mut Vec<PathBuf>) -> Result<(), FileError> {
    if depth > DEEPEST_FOLDER || paths.len() > MOST_FILES {
        let cause = format!("a database may be {DEEPEST_FOLDER} folders deep and have {MOST_FILES} files");
        return Err(FileError::new(folder, cause));
    }
    for path in files::entries(folder)? {
        let name = files::name(&path).to_lowercase();
        if path.is_dir() && !name.starts_with('.') {
            find(&path, depth + 1, paths)?;
        // A file whose name starts with `_` is a part for templates, and never read by itself.
        } else if path.is_file() && name.ends_with(".txt") && !name.starts_with(['_', '.']) {
            paths.push(path);
        }
    }
    Ok(())
}

fn split(text: &str, file: &str, lines: &mut Vec<Line>) -> Result<(), String> {
    let (file, mut joined, mut start) = (std::rc::Rc::<str>::from(file), String::new(), None);
    for (text, line) in text.lines().chain([""]).map(str::trim).zip(1..) {
        if text.starts_with('#') {
            continue;
        }
        if text.contains("<%") {
            return Err(format!(
                "line {line}: this is an ERB template, and Ruby is not run here; import the expanded files, as COSMOS \
                 keeps them once the plugin is installed"
            ));
        }
        let line = *start.get_or_insert(line);
        if let Some(rest) = text.strip_suffix('&') {
            joined.extend([rest, " "]);
        } else if let Some(rest) =
            text.strip_suffix(['\\', '+']).map(str::trim_end).filter(|it| it.ends_with(['"', '\'']))
        {
            // The string goes on in the next line's.
            joined.extend([&rest[..rest.len() - 1], "\0"]);
        } else {
            joined += text;
            let mut words = words(&joined.replace("\0\"", "").replace("\0'", "")).into_iter();
            if let Some(keyword) = words.next() {
                let place = Place { file: file.clone(), line };
                lines.push(Line { place, keyword: keyword.to_uppercase(), words: words.collect() });
            }
            (joined, start) = (String::new(), None);
        }
    }
    Ok(())
}

/// The words and the quoted strings before a comment.
fn words(mut rest: &str) -> Vec<String> {
    let mut words = Vec::new();
    loop {
        rest = rest.trim_start();
        let Some(first) = rest.chars().next().filter(|first| *first != '#') else { return words };
        let is_end = |&(at, _): &(usize, &str)| at > 0 && !rest[..at].ends_with('\\');
        let closed = matches!(first, '"' | '\'').then(|| rest.match_indices(first).find(is_end)).flatten();
        let (word, after) = match closed {
            Some((at, _)) => (&rest[1..at], &rest[at + 1..]),
            None => rest.split_once(char::is_whitespace).unwrap_or((rest, "")),
        };
        words.push(word.replace("\\\"", "\""));
        rest = after;
    }
}
