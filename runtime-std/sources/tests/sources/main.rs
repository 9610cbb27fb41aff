//! Each source against files and loopback sockets of its own.

mod address;
mod file;
mod heard;
mod sockets;

use heard::{Heard, setup};

/// A space packet with so many bytes of data, after a prefix that could not start one.
fn packet(prefix: usize, length: u16) -> Vec<u8> {
    [vec![0xee; prefix], vec![0x08, 0x01, 0xc0, 0], (length - 1).to_be_bytes().into(), vec![b'\n'; length.into()]]
        .concat()
}
