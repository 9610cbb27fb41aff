//! Time, and how something with state asks for its next step.

/// An instant or a duration in nanoseconds.
pub type Time = i64;

/// The deadline that never comes. No frame may have this time.
pub const NEVER: Time = Time::MAX;

/// When a node or monitor must be stepped again even if none of its operands changes.
///
/// A step that nothing asked for changes nothing, so an engine may always take more steps than these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wake {
    /// The next deadline. The present time asks for another step at this time, without samples.
    pub at: Time,
    /// The next sample matters, even if it repeats the present value.
    pub on_sample: bool,
}

impl Wake {
    /// Only a changed operand matters.
    pub const IDLE: Self = Self::at(NEVER);
    /// The next sample matters.
    pub const ON_SAMPLE: Self = Self { at: NEVER, on_sample: true };

    /// A deadline.
    pub const fn at(at: Time) -> Self {
        Self { at, on_sample: false }
    }
}

/// Packs a deadline so that zeroed state means [`NEVER`].
#[inline]
pub(crate) const fn pack(deadline: Time) -> u64 {
    (deadline ^ NEVER) as u64
}

#[inline]
pub(crate) const fn unpack(word: u64) -> Time {
    word as Time ^ NEVER
}
