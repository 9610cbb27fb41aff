//! The ONNX files that policies name, and the choice of what runs each.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use adp_lang::onnx::{self, Compared, Engine, Imported, Layout, Request};
use adp_models::Checksum;
use adp_onnx::limits::FILE_BYTES;
use adp_onnx::{Checked, NOT_ON_THE_GROUND, Settings};

use crate::{FileError, read};

type Answer = Result<Arc<Imported>, String>;

/// A graph with all its weights.
struct File {
    file: adp_onnx::File,
    checksum: String,
    /// A declaration in a loop or a fleet asks the same many times.
    imported: Mutex<Vec<(Request, Answer)>>,
}

impl std::fmt::Debug for File {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.checksum)
    }
}

/// A file on disk, with its external data.
pub(crate) fn from_disk(path: &Path) -> Result<Box<dyn onnx::File>, FileError> {
    let external = |location: &str| {
        let real = |path: &Path| path.canonicalize().map_err(|error| error.to_string());
        let folder = real(path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new(".")))?;
        let data = real(&folder.join(location))?;
        if data.starts_with(&folder) { regular(&data) } else { Err("a link leads outside the model's folder".into()) }
    };
    regular(path).and_then(|bytes| from_bytes(&bytes, external)).map_err(|cause| FileError::new(path, cause))
}

/// A pipe could keep the reader waiting, and a file that is too large need not be read.
fn regular(path: &Path) -> Result<Vec<u8>, String> {
    match path.metadata().map_err(|error| error.to_string())? {
        found if !found.is_file() => Err("it is not a file".into()),
        found if found.len() > FILE_BYTES as u64 => Err(format!("it is larger than {} MiB", FILE_BYTES >> 20)),
        _ => read(path).map_err(|error| error.to_string()),
    }
}

/// A file with these bytes. `external` is as for [`adp_onnx::File::read`].
pub(crate) fn from_bytes(
    bytes: &[u8],
    external: impl FnMut(&str) -> Result<Vec<u8>, String>,
) -> Result<Box<dyn onnx::File>, String> {
    let file = adp_onnx::File::read(bytes, external)?;
    Ok(Box::new(File { checksum: Checksum::of(file.bytes()), file, imported: Mutex::default() }))
}

/// A graph for tract. `why` it does not fit the shared kernels is kept for whoever builds for a board.
fn on_the_ground(file: &adp_onnx::File, request: &Request, why: String) -> Result<Imported, String> {
    let settings = Settings {
        window: request.window as u32,
        inputs: request.inputs as u32,
        is_channels_first: request.layout == Layout::ChannelsFirst,
        is_flat: request.layout == Layout::Flat,
        state: request.state.concat(),
        compared: request.compared.clone().map(|(Compared::Forecast(name) | Compared::Reconstruction(name))| name),
        is_forecast: matches!(request.compared, Some(Compared::Forecast(_))),
    };
    // Some of scikit-learn's operators run only as shared kernels.
    let both = |cause: String| if cause.ends_with(NOT_ON_THE_GROUND) { format!("{cause}, and {why}") } else { cause };
    let Checked { outputs, errors, graph } = file.check(&settings).map_err(both)?;
    let outputs = outputs.into_iter().map(|it| onnx::Output { name: it.name, values: it.values, is_int: it.is_int });
    let graph = onnx::Graph { encoded: graph.encoded, why, carried: graph.carried, results: graph.results };
    Ok(Imported { outputs: outputs.collect(), errors, engine: Engine::Ground(Arc::new(graph)) })
}

impl File {
    /// The graph as layers of the shared kernels, which both targets run; or why it does not fit them.
    fn lower(&self, request: &Request) -> Result<Imported, String> {
        adp_models::import::lower(self.file.bytes(), request)
    }
}

impl onnx::File for File {
    fn outputs(&self) -> Vec<String> {
        self.file.outputs().into()
    }

    fn checksum(&self) -> &str {
        &self.checksum
    }

    fn size(&self) -> usize {
        self.file.bytes().len()
    }

    fn import(&self, request: &Request) -> Result<Arc<Imported>, String> {
        let mut known = self.imported.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, imported)) = known.iter().find(|(own, _)| own == request) {
            return imported.clone();
        }
        let imported = self.lower(request).or_else(|why| on_the_ground(&self.file, request, why)).map(Arc::new);
        known.push((request.clone(), imported.clone()));
        imported
    }
}
