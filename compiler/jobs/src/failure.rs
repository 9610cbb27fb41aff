//! How a job fails.

use std::fmt::Display;
use std::io;
use std::path::Path;

/// Why a job did not succeed.
#[derive(Debug)]
pub enum Failure {
    /// The policy has errors, or a check failed. That has been said.
    Check,
    /// Bad usage, or input that cannot be read.
    Input(String),
    /// Whoever was reading the results has stopped.
    Closed,
}

impl Failure {
    /// Something is wrong with a file.
    pub fn at(path: &Path, cause: impl Display) -> Self {
        Self::Input(format!("{}: {cause}", path.display()))
    }

    /// The results cannot be written.
    pub fn writing(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::Closed,
            _ => Self::Input(format!("cannot write the results: {error}")),
        }
    }

    /// For results that are only a part of the job, which goes on if nobody reads them.
    pub fn unless_closed(self) -> Result<(), Self> {
        if let Self::Closed = self { Ok(()) } else { Err(self) }
    }
}

macro_rules! from_bad_input {
    ($($error:ty),*) => {$(
        impl From<$error> for Failure {
            fn from(error: $error) -> Self {
                Self::Input(error.to_string())
            }
        }
    )*};
}

from_bad_input!(adp_runtime::telemetry::ReadError, adp_runtime::InputError, adp_project::FileError, adp_report::Error);
