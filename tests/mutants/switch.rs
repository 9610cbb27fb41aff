//! Tells a function which of its bodies to run. `weave.py` adds this file to a copy of `adp-embedded`.

extern crate std;

use std::io::Write;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{env, format, fs};

/// The number in `ADP_MUTANT`. Without one, a function's first call, its second, its fourth and so on are noted in the
/// file `ADP_MUTANT_CALLS`.
pub fn chosen(function: usize, calls: &AtomicU64) -> Option<usize> {
    static CHOSEN: LazyLock<Option<usize>> = LazyLock::new(|| env::var("ADP_MUTANT").ok()?.parse().ok());
    if CHOSEN.is_none()
        && (calls.fetch_add(1, Ordering::Relaxed) + 1).is_power_of_two()
        && let Some(path) = env::var_os("ADP_MUTANT_CALLS")
    {
        let mut file = fs::File::options().append(true).open(path).unwrap();
        file.write_all(format!("{function}\n").as_bytes()).unwrap();
    }
    *CHOSEN
}
