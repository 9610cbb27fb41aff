//! Reads the board's file for QEMU's nRF51, which is given the RAM of a SAMD21G18 and stands in for its clock.

use adp_firmware_configure::{Part, configure};

fn main() {
    // For `device.x`.
    println!("cargo::rustc-link-search={}", env!("CARGO_MANIFEST_DIR"));
    configure(&Part {
        board: "emulator",
        clock_hz: 48_000_000,
        flash_bytes: 256 << 10,
        ram_bytes: 32 << 10,
        pin: |name| name.strip_prefix("P0.")?.parse().ok().filter(|&number| number < 32),
        pins: "P0.0 to P0.31",
    });
}
