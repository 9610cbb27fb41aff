//! Policies on disk: their files and imports, and the `adp.toml` that lists a project's.

mod board;
mod cases;
mod files;
mod git;
mod manifest;
mod models;
mod onnx;
mod origin;

pub use board::board;
pub use cases::read_cases;
pub use files::{FileError, load, read, read_text, replace};
pub use manifest::{Denied, Entry, MANIFEST, Project, Target, init};
pub use models::ModelFolder;
pub use origin::Origin;
