//! For a port's build script: turns a board's file into the constants of `adp_firmware::configuration!`, and into a
//! memory map that fails the link past the budget.
//!
//! `ADP_BOARD` is the path of another file than the port's own, and `ADP_KEYS` that of the board's keys.

mod constants;
mod layout;

use std::path::{Path, PathBuf};
use std::{env, fs};

use adp_board_file::{BoardFile, BoardKeys};

use self::layout::Layout;

/// What a port runs on.
pub struct Part {
    /// The built-in board that is built by default.
    pub board: &'static str,
    /// The processor's clock.
    pub clock_hz: u32,
    /// All of its flash, which starts at address 0.
    pub flash_bytes: usize,
    /// All of its RAM, which starts at 0x2000_0000.
    pub ram_bytes: usize,
    /// The port's number for a pin that a board may use.
    pub pin: fn(&str) -> Option<u8>,
    /// Which those are, in words.
    pub pins: &'static str,
}

/// All that a port's build script has to do.
pub fn configure(part: &Part) {
    println!("cargo::rerun-if-changed=build.rs");
    if let Err(error) = write(part) {
        println!("cargo::error={error}");
    }
}

fn has_feature(name: &str) -> bool {
    env::var("CARGO_CFG_FEATURE").is_ok_and(|all| all.split(',').any(|it| it == name))
}

/// The file that a variable names, if it is set.
fn named<T>(variable: &str, parse: fn(&str) -> Result<T, adp_board_file::Error>) -> Result<Option<T>, String> {
    println!("cargo::rerun-if-env-changed={variable}");
    let Some(path) = env::var_os(variable).filter(|it| !it.is_empty()).map(PathBuf::from) else { return Ok(None) };
    let wrong = |cause: String| format!("{variable}={}: {cause}", path.display());
    if path.is_relative() {
        return Err(wrong("give the whole path, since cargo runs a build in another folder".into()));
    }
    println!("cargo::rerun-if-changed={}", path.display());
    let text = fs::read_to_string(&path).map_err(|error| wrong(error.to_string()))?;
    parse(&text).map(Some).map_err(|error| wrong(error.to_string()))
}

fn check(part: &Part, board: &BoardFile, keys: Option<&BoardKeys>) -> Result<(), String> {
    const HOW: &str = "set ADP_KEYS to the firmware's key file from `adpc board keygen`";
    let features = [("models", board.models), ("networks", board.networks), ("transcendental", board.transcendental)];
    if let Some((name, _)) = features.iter().find(|(name, is_claimed)| *is_claimed && !has_feature(name)) {
        return Err(format!("the board's file has the feature `{name}`, and this build does not"));
    }
    if board.clock_hz != part.clock_hz {
        return Err(format!("the board's clock is {} Hz, and this port's is {} Hz", board.clock_hz, part.clock_hz));
    }
    match (keys, board.public_key) {
        (None, _) if !has_feature("lab") => Err(format!("a flight build (one without `lab`) needs a key: {HOW}")),
        (None, Some(_)) => Err(format!("the board's file has a `public_key`: {HOW}")),
        (Some(keys), Some(public)) if keys.public_key != public => {
            Err("ADP_KEYS has another `public_key` than the board's file".into())
        }
        _ => Ok(()),
    }
}

fn write(part: &Part) -> Result<(), String> {
    let built_in = || BoardFile::parse(adp_board_file::built_in(part.board)?).ok();
    let board = named("ADP_BOARD", BoardFile::parse)?.or_else(built_in).ok_or("set ADP_BOARD to the board's file")?;
    let keys = named("ADP_KEYS", BoardKeys::parse)?;
    check(part, &board, keys.as_ref())?;
    let (layout, folder) = (Layout::new(part, &board)?, env::var("OUT_DIR").unwrap_or_default());
    let constants = constants::write(part, &board, keys.as_ref(), &layout)?;
    for (name, text) in [("board.rs", constants), ("memory.x", layout.script(part))] {
        fs::write(Path::new(&folder).join(name), text).map_err(|error| format!("{name}: {error}"))?;
    }
    println!("cargo::rustc-link-search={folder}\ncargo::rustc-link-arg-bins=-Tlink.x");
    Ok(())
}
