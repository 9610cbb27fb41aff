//! A library of past cases in the lock file.

use adp_lang::model::Built;
use serde::{Deserialize, Serialize};

use crate::{Checksum, LOCK, Recording};

/// One library: what it is, and what it was built from.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PinnedCases {
    /// What it is, for people.
    pub about: String,
    /// The checksum of its declaration, in hexadecimal.
    pub declaration: String,
    /// The operators' file, from the policy's folder.
    pub file: String,
    /// The [`Self::checksum`] of that.
    pub file_sha256: String,
    /// The SHA-256 of the built file.
    pub sha256: String,
    /// How many cases it has.
    pub cases: usize,
    /// The nominal data that its features are standardised by.
    pub data: Vec<Recording>,
    /// The recordings of its cases.
    pub recordings: Vec<Recording>,
}

impl PinnedCases {
    /// The name of a library's built file.
    pub fn file_name(library: &str) -> String {
        crate::file_name(library).trim_end_matches("onnx").to_owned() + "cases"
    }

    /// Of the operators' file. Git may change its line ends, so those do not count.
    pub fn checksum(bytes: &[u8]) -> String {
        Checksum::of(&bytes.iter().copied().filter(|&byte| byte != b'\r').collect::<Vec<_>>())
    }

    /// The library, given its built file.
    pub fn load(&self, bytes: Vec<u8>) -> Result<Built, String> {
        let declaration = u64::from_str_radix(&self.declaration, 16)
            .map_err(|_| format!("its `declaration` in {LOCK} is damaged"))?;
        if Checksum::of(&bytes) != self.sha256 {
            return Err(format!("its built file is not the one that {LOCK} pins"));
        }
        Ok(Built { declaration, file: self.file.clone(), file_sha256: self.file_sha256.clone(), bytes })
    }
}
