//! Reading a policy with its imports, and writing files safely.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

use adp_lang::{Loaded, Sources};

/// No policy or artefact is larger, and a device such as `/dev/zero` must not fill the memory.
pub(crate) const MAX_BYTES: u64 = 256 << 20;

/// A file that cannot be used, and why.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct FileError {
    path: PathBuf,
    cause: String,
}

impl FileError {
    /// An error about a file.
    pub fn new(path: &Path, cause: impl Display) -> Self {
        Self { path: path.into(), cause: cause.to_string() }
    }
}

/// A file's bytes.
pub fn read(path: &Path) -> Result<Vec<u8>, FileError> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| FileError::new(path, error))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(FileError::new(path, format_args!("it is larger than {} MiB", MAX_BYTES >> 20)));
    }
    Ok(bytes)
}

/// The text of a file's bytes: UTF-8, or UTF-16 with a byte-order mark.
pub fn read_text(path: &Path, bytes: &[u8]) -> Result<String, FileError> {
    let mut text = String::new();
    match encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(bytes).read_to_string(&mut text) {
        Ok(_) => Ok(text),
        Err(_) => {
            let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
            Err(FileError::new(
                path,
                format_args!("line {}: this is not UTF-8; save the file as UTF-8", valid.matches('\n').count() + 1),
            ))
        }
    }
}

/// A policy with this text, its imports, and the models in a folder or else beside it.
/// `unsaved` gives the text of a file that an editor has open.
pub fn load(path: &Path, text: String, models: Option<&Path>, unsaved: impl Fn(&Path) -> Option<String>) -> Sources {
    let loaded = |path: &Path, text| {
        let identity = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        Loaded { identity: format!("file:{}", identity.display()), name: path.display().to_string(), text }
    };
    let beside = |importer: &str, written: &str| tidy(&Path::new(importer).with_file_name("").join(written));
    let mut sources = Sources::load(loaded(path, text), |importer, written| {
        let path = beside(importer, written);
        let from_disk = || match fs::metadata(&path) {
            Ok(found) if !found.is_file() => Err(FileError::new(&path, "it is not a file")),
            _ => read_text(&path, &read(&path)?),
        };
        unsaved(&path).map_or_else(from_disk, Ok).map(|text| loaded(&path, text)).map_err(|error| error.to_string())
    });
    sources
        .load_onnx(|file, written| crate::onnx::from_disk(&beside(file, written)).map_err(|error| error.to_string()));
    *sources.models_mut() = crate::ModelFolder::of(path, models).load();
    crate::cases::spoil_stale(sources.models_mut(), |file| crate::read_cases(&path.with_file_name("").join(file)));
    sources
}

/// A path without its `.` and `..`, unless a link makes that another file.
fn tidy(path: &Path) -> PathBuf {
    let mut short = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if short.file_name().is_some() && !short.is_symlink() => _ = short.pop(),
            part => short.push(part),
        }
    }
    short
}

/// Writes a file so that a failure leaves the old one whole.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    let write = || -> io::Result<()> {
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let old = fs::metadata(&path).ok();
        if old.as_ref().is_some_and(|it| !it.is_file()) {
            return fs::write(path, bytes);
        }
        let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        file.write_all(bytes)?;
        old.into_iter().try_for_each(|old| file.as_file().set_permissions(old.permissions()))?;
        file.as_file().sync_all()?;
        file.persist(&path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|error| FileError::new(path, error))
}
