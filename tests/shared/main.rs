//! The suites that read `../shared`: worked examples, and real telemetry. They fail if it is not there.

mod birds;
mod cases;
mod import;
mod opssat;
mod packets;
mod smap_msl;
mod tables;

use std::path::PathBuf;

fn shell() -> adp_tests::command::Shell {
    adp_tests::command::Shell::new(env!("CARGO_BIN_EXE_adpc-under-test"))
}

/// The entries of a folder under `../shared`, in order.
fn entries(folder: &str) -> Vec<PathBuf> {
    let folder = adp_tests::repo("../shared").join(folder);
    let entries = std::fs::read_dir(&folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}
