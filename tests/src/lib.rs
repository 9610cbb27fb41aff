//! What the suites and benchmarks share: a way to run `adpc`, random policies with an evaluator of their own, and a
//! simulator.

pub mod attitude;
pub mod autoencoders;
pub mod command;
pub mod daemon;
pub mod drive;
#[path = "../../runtime-std/sources/tests/sources/heard.rs"]
pub mod heard;
pub mod lowered;
pub mod lysis;
pub mod model;
pub mod raw_limits;
pub mod served;
pub mod service;
pub mod webhook;
pub mod workload;

use std::path::{Path, PathBuf};

/// A path from the root of the repository.
pub fn repo(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}
