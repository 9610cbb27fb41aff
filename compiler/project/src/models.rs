//! The folder in which a policy's fitted models are kept.

use std::fs;
use std::path::{Path, PathBuf};

use adp_lang::model::{Fitted, Models};
use adp_models::{Checksum, LOCK, Lock, Pinned, PinnedCases, file_name, onnx};

use crate::{FileError, read, read_text, replace};

/// A lock file and the ONNX files that it pins.
#[derive(Debug)]
pub struct ModelFolder {
    /// Where it is.
    pub path: PathBuf,
    command: String,
}

impl ModelFolder {
    /// The chosen folder, or else the one beside the policy: `motor.models` for `motor.adp`.
    pub fn of(policy: &Path, chosen: Option<&Path>) -> Self {
        let option = chosen.map(|path| format!(" --models {}", path.display())).unwrap_or_default();
        Self {
            path: chosen.map_or_else(|| policy.with_extension("models"), Path::to_owned),
            command: format!("adpc fit {} DATA...{option}", policy.display()),
        }
    }

    /// Its lock, which is empty if there is none yet.
    pub fn lock(&self) -> Result<Lock, FileError> {
        let path = self.path.join(LOCK);
        if !path.is_file() {
            return Ok(Lock::default());
        }
        Lock::parse(&read_text(&path, &read(&path)?)?).map_err(|cause| FileError::new(&path, cause))
    }

    /// Its models. What is wrong with one is reported only if a policy declares it.
    pub fn load(&self) -> Models {
        self.pinned(self.lock(), |file| read(&self.path.join(file)))
    }

    /// The models of some lock, whose files are read by their names.
    pub(crate) fn pinned(
        &self,
        lock: Result<Lock, FileError>,
        read: impl Fn(&str) -> Result<Vec<u8>, FileError>,
    ) -> Models {
        let mut models = Models { command: self.command.clone(), ..Models::default() };
        match lock {
            Err(error) => models.failure = Some(error.to_string()),
            Ok(lock) => {
                let bytes = |name: &str| read(&file_name(name)).map_err(|error| error.to_string());
                models
                    .fitted
                    .extend(lock.models.iter().map(|(name, pinned)| (name.clone(), pinned.load(|| bytes(name)))));
                for (name, pinned) in lock.cases {
                    let bytes = read(&PinnedCases::file_name(&name)).map_err(|error| error.to_string());
                    models.libraries.insert(name, bytes.and_then(|bytes| pinned.load(bytes)));
                }
            }
        }
        models
    }

    /// Adds or replaces some models, and keeps the others.
    pub fn save(&self, models: Vec<(String, Pinned, Fitted)>) -> Result<(), FileError> {
        let mut lock = self.lock()?;
        fs::create_dir_all(&self.path).map_err(|error| FileError::new(&self.path, error))?;
        for (name, pinned, fitted) in models {
            let file = onnx::write(&fitted.networks);
            file.iter().try_for_each(|bytes| replace(&self.path.join(file_name(&name)), bytes))?;
            lock.models.insert(name, Pinned { sha256: file.as_deref().map(Checksum::of), ..pinned });
        }
        replace(&self.path.join(LOCK), lock.text().as_bytes())
    }
}
