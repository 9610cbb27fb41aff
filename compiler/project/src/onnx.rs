//! The ONNX files that policies name, and the choice of what runs each.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use adp_lang::onnx::{self, Imported, Request};
use adp_models::Checksum;

use crate::{FileError, read};

/// A graph with all its weights.
struct File {
    bytes: Vec<u8>,
    outputs: Vec<String>,
    checksum: String,
    /// A declaration in a loop or a fleet asks the same many times.
    imported: Mutex<Vec<(Request, Result<Arc<Imported>, String>)>>,
}

impl std::fmt::Debug for File {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.checksum)
    }
}

/// A file on disk.
pub(crate) fn from_disk(path: &Path) -> Result<Box<dyn onnx::File>, FileError> {
    if path.metadata().is_ok_and(|it| !it.is_file()) {
        return Err(FileError::new(path, "it is not a file"));
    }
    from_bytes(read(path)?).map_err(|cause| FileError::new(path, cause))
}

/// A file with these bytes.
pub(crate) fn from_bytes(bytes: Vec<u8>) -> Result<Box<dyn onnx::File>, String> {
    let outputs = adp_models::onnx::output_names(&bytes).ok_or("it is not an ONNX file, or is damaged")?;
    Ok(Box::new(File { checksum: Checksum::of(&bytes), bytes, outputs, imported: Mutex::default() }))
}

impl File {
    /// The graph as layers of the shared kernels, which both targets run; or why it does not fit them.
    fn lower(&self, request: &Request) -> Result<Imported, String> {
        adp_models::import::lower(&self.bytes, request)
    }
}

impl onnx::File for File {
    fn outputs(&self) -> Vec<String> {
        self.outputs.clone()
    }

    fn checksum(&self) -> &str {
        &self.checksum
    }

    fn size(&self) -> usize {
        self.bytes.len()
    }

    fn import(&self, request: &Request) -> Result<Arc<Imported>, String> {
        let mut known = self.imported.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, imported)) = known.iter().find(|(own, _)| own == request) {
            return imported.clone();
        }
        let imported = self.lower(request).map(Arc::new);
        known.push((request.clone(), imported.clone()));
        imported
    }
}
