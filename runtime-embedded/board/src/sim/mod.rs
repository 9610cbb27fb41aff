//! A whole board on the host, for tests: modelled sensors, flash that loses power, and a noisy, slow link.

mod bench;
mod flash;
mod hardware;

pub use bench::Bench;
pub use flash::{Cut, Flash};
pub use hardware::{Hardware, Pin, Wire};

/// A part of a board's RAM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Area {
    /// The table and its bindings. It takes one upset for each time that it is loaded.
    Image,
    /// The table's state.
    State,
    /// What survives a reset.
    Saved,
    /// The frame and the history.
    Buffers,
    /// What board time is made from.
    Clock,
    /// The first sampling period, and when it is due.
    Schedule,
}

pub(crate) fn flip<T: bytemuck::Pod>(words: &mut [T], bit: usize) -> Option<()> {
    let bytes: &mut [u8] = bytemuck::try_cast_slice_mut(words).ok()?;
    *bytes.get_mut((bit / 8).checked_rem(bytes.len())?)? ^= 1 << (bit % 8);
    Some(())
}
