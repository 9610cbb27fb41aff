//! `models.lock`

use std::collections::BTreeMap;

use adp_lang::model::Fitted;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The name of the lock file in a folder of models.
pub const LOCK: &str = "models.lock";
const VERSION: u32 = 1;
const HEADING: &str = "# Written by `adpc fit`. Review it like code, and keep it with the .onnx files beside it.\n";

/// A SHA-256 in the making.
#[derive(Default)]
pub struct Checksum(Sha256);

impl Checksum {
    /// That of some bytes.
    pub fn of(bytes: &[u8]) -> String {
        Self(Sha256::new_with_prefix(bytes)).text()
    }

    /// Takes more bytes.
    pub fn add(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    /// In hexadecimal.
    pub fn text(self) -> String {
        self.0.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

/// The models of a folder.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    version: u32,
    /// By name.
    #[serde(default, rename = "model")]
    pub models: BTreeMap<String, Pinned>,
    /// The libraries of past cases, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub cases: BTreeMap<String, crate::PinnedCases>,
}

/// One model: what it is, what it has learnt, and from what.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pinned {
    /// What it is, for people.
    pub about: String,
    /// The checksum of its declaration, in hexadecimal.
    pub declaration: String,
    /// The SHA-256 of its ONNX file, if it has weights.
    pub sha256: Option<String>,
    /// The seed of its random choices.
    pub seed: u32,
    /// How many windows its weights were fitted on.
    pub fitted_on: usize,
    /// How many others its thresholds come from.
    pub held_out: usize,
    /// Its thresholds, or its range.
    pub constants: BTreeMap<String, f64>,
    /// Its training data.
    pub data: Vec<Recording>,
}

/// A file of training data.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs)]
pub struct Recording {
    pub file: String,
    pub sha256: String,
    /// The parts that were chosen, if not all of it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub only: Vec<String>,
}

/// The name of a model's ONNX file. It stays within the folder, whatever a lock file says.
pub fn file_name(model: &str) -> String {
    model.replace(|c: char| !c.is_alphanumeric() && !"_.[]-".contains(c), "_") + ".onnx"
}

impl Default for Lock {
    fn default() -> Self {
        Self { version: VERSION, models: BTreeMap::new(), cases: BTreeMap::new() }
    }
}

impl Lock {
    /// Reads its text.
    pub fn parse(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Start {
            version: u32,
        }
        let cause = |error: toml::de::Error| error.to_string().trim_end().to_owned();
        match toml::from_str::<Start>(text).map_err(cause)?.version {
            VERSION => toml::from_str(text).map_err(cause),
            other => Err(format!("it is in format {other}, and this version reads format {VERSION}")),
        }
    }

    /// Its text.
    pub fn text(&self) -> String {
        HEADING.to_owned() + &toml::to_string(self).expect("a lock is plain tables")
    }
}

impl Pinned {
    /// The model, given a way to read its ONNX file.
    pub fn load(&self, onnx: impl FnOnce() -> Result<Vec<u8>, String>) -> Result<Fitted, String> {
        let declaration = u64::from_str_radix(&self.declaration, 16)
            .map_err(|_| format!("its `declaration` in {LOCK} is damaged"))?;
        let networks = match &self.sha256 {
            None => BTreeMap::new(),
            Some(pinned) => match onnx()? {
                bytes if Checksum::of(&bytes) == *pinned => {
                    crate::onnx::read(&bytes).ok_or("its ONNX file was not written by `adpc fit`")?
                }
                _ => return Err(format!("its ONNX file is not the one that {LOCK} pins")),
            },
        };
        Ok(Fitted { declaration, networks, constants: self.constants.clone() })
    }
}
