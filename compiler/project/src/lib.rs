//! Policies on disk: their files and imports, and the `adp.toml` that lists a project's.

mod board;
mod files;
mod manifest;
mod models;

pub use board::board;
pub use files::{FileError, load, read, read_text, replace};
pub use manifest::{Denied, Entry, MANIFEST, Project, Target, init};
pub use models::ModelFolder;
