//! The board's firmware in QEMU, behind the ground's interface.
//!
//! [`Emulator::find`] looks for QEMU and the firmware, and [`EmulatorEngine`] is a [`adp_engine::Runner`] that uploads a
//! table to it and replays frames over the link.

mod engine;
mod find;
mod pipe;

use std::path::PathBuf;

use adp_link::LinkError;
pub use engine::EmulatorEngine;
pub use find::Emulator;

const GET_QEMU: &str = "Install it (`apt install qemu-system-arm`, `brew install qemu`), or name it with --qemu or \
                        ADP_QEMU";
const GET_FIRMWARE: &str = "Build it in ADP's source:\n    rustup target add thumbv6m-none-eabi\n    \
                            cd runtime-embedded/firmware && cargo build --release -p adp-emulator\n\
                            An adpc that was built in the same source finds it. For another, name \
                            target/thumbv6m-none-eabi/release/adp-emulator with --firmware or ADP_FIRMWARE";

/// Why the emulator did not run a policy.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum EmulatorError {
    #[error("qemu-system-arm was not found. {GET_QEMU}")]
    NoQemu,
    #[error("{}: {}. That should be qemu-system-arm. {GET_QEMU}", .0.display(), .1)]
    Qemu(PathBuf, std::io::Error),
    #[error("the emulator's firmware was not found. {GET_FIRMWARE}")]
    NoFirmware,
    #[error("{}: {}. That should be the emulator's firmware. {GET_FIRMWARE}", .0.display(), .1)]
    Firmware(PathBuf, String),
    #[error("this firmware has keys, so it replays nothing; build one without ADP_KEYS")]
    Keyed,
    #[error(
        "the policy does not fit this firmware's memory. `adpc check --target samd21` tells what it needs; if that \
         passes, build the firmware with ADP_BOARD naming a board file whose `[memory]` is divided to suit it"
    )]
    TooLarge,
    #[error("the emulator failed: {error}{}", if .said.is_empty() { String::new() } else { format!("\n{}", .said) })]
    Link {
        error: LinkError,
        /// What QEMU wrote to its standard error.
        said: String,
    },
}
