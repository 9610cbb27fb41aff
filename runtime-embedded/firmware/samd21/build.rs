//! Reads the board's file for a SAMD21G18.

use adp_firmware_configure::{Part, configure};

/// `PA16` is 16 and `PB02` is 34. Left out are the pins of the crystal, the links, the sensors and the debugger.
fn pin(name: &str) -> Option<u8> {
    match (name.get(..2)?, name.get(2..).filter(|digits| digits.len() == 2)?.parse().ok()?) {
        ("PA", number @ (2..=7 | 12..=21 | 24 | 25 | 27 | 28)) => Some(number),
        ("PB", number @ (2 | 3 | 8..=11 | 22 | 23)) => Some(32 + number),
        _ => None,
    }
}

fn main() {
    configure(&Part {
        board: "samd21",
        clock_hz: 48_000_000,
        flash_bytes: 256 << 10,
        ram_bytes: 32 << 10,
        pin,
        pins: "PA02 to PA07, PA12 to PA21, PA24, PA25, PA27, PA28, PB02, PB03, PB08 to PB11, PB22 and PB23",
    });
}
