//! What is wrong with a binding, an endpoint or a script.

use std::fmt;
use std::path::PathBuf;

/// A mistake in the configuration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// Where it is.
    pub place: Place,
    /// What it is.
    pub message: String,
}

/// Where a mistake is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Place {
    /// In the table `[action.NAME]`.
    Action(String),
    /// In the table `[endpoint.NAME]`.
    Endpoint(String),
    /// In a script. Lines and columns count from 1, and columns count characters.
    Script { file: PathBuf, line: usize, column: usize },
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.place {
            Place::Action(name) => write!(f, "[action.{name}]")?,
            Place::Endpoint(name) => write!(f, "[endpoint.{name}]")?,
            Place::Script { file, line, column } => write!(f, "{}:{line}:{column}", file.display())?,
        }
        write!(f, ": {}", self.message)
    }
}
