//! All targets in one program, so that it is linked once. `ADP_FUZZ` names the target.

#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs};

use adp_parsers::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("ADP_FUZZ").unwrap_or_default();
    TARGETS.iter().find(|target| target.name == name).unwrap_or_else(|| panic!("there is no target `{name}`"))
});

/// Writes the target's seeds into the folder `ADP_FUZZ_SEEDS`, before libFuzzer reads its corpus.
fn sow() {
    let Some(folder) = env::var_os("ADP_FUZZ_SEEDS").map(PathBuf::from) else { return };
    for (number, seed) in (TARGET.seeds)().iter().enumerate() {
        fs::write(folder.join(format!("seed-{number}")), seed).unwrap();
    }
}

libfuzzer_sys::fuzz_target!(init: sow(), |bytes: &[u8]| {
    (TARGET.run)(bytes);
});
