//! The bodies of the fuzz targets. `tests/fuzz` searches with them, and `tests/e2e/fuzzed.rs` replays what it found.

mod artefact;
mod board;
mod database;
mod policy;
mod telemetry;

use std::fs;
use std::path::{Path, PathBuf};

/// A parser, with what makes use of its result.
pub struct Target {
    /// What `tests/fuzz/run` calls it.
    pub name: &'static str,
    /// Whether the bytes are accepted. A panic is a finding.
    pub run: fn(&[u8]) -> bool,
    /// Inputs to start from, most of them made of the repository's own files.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

/// All of them.
pub const TARGETS: [Target; 16] = [
    Target { name: "policy", run: policy::check, seeds: policy::seeds },
    Target { name: "format", run: policy::format, seeds: policy::seeds },
    Target { name: "program", run: artefact::program, seeds: artefact::programs },
    Target { name: "table", run: artefact::table, seeds: artefact::tables },
    Target { name: "link", run: board::link, seeds: board::conversations },
    Target { name: "image", run: board::image, seeds: board::images },
    Target { name: "log", run: board::log, seeds: board::blocks },
    Target { name: "board", run: board::file, seeds: board::files },
    Target { name: "xtce", run: database::xtce, seeds: database::xtce_seeds },
    Target { name: "packets", run: database::packets, seeds: database::captures },
    Target { name: "cosmos", run: database::cosmos, seeds: database::cosmos_seeds },
    Target { name: "mib", run: database::mib, seeds: database::mib_seeds },
    Target { name: "csv", run: telemetry::recording, seeds: telemetry::csv },
    Target { name: "jsonl", run: telemetry::recording, seeds: telemetry::jsonl },
    Target { name: "npy", run: telemetry::recording, seeds: telemetry::npy },
    Target { name: "labels", run: telemetry::list, seeds: telemetry::lists },
];

/// A path from the root of the repository.
fn repo(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn read(path: &str) -> Vec<u8> {
    fs::read(repo(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// The files of a folder that have an extension, in order.
fn paths(folder: &str, extension: &str) -> Vec<PathBuf> {
    let all = fs::read_dir(repo(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = all.filter(|path| path.extension().is_some_and(|it| it == extension)).collect();
    paths.sort();
    paths
}

fn contents(folder: &str, extension: &str) -> Vec<Vec<u8>> {
    paths(folder, extension).iter().map(|path| fs::read(path).unwrap()).collect()
}
