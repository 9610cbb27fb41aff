//! Numbered values in few bytes: the samples of a frame, an action's arguments, the words of a checkpoint.

use adp_embedded::Value;
use serde::{Deserialize, Serialize};

/// What a channel is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// A register's bits, for a channel whose raw type is an integer of up to 16 bits.
    Count(u16),
    /// Anything else, as the interpreter takes it.
    Value(Value),
}

/// A reading, and the number of its channel or node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Sample {
    pub channel: u16,
    pub reading: Reading,
}

impl Sample {
    /// A sample that is not a count.
    pub const fn value(channel: u16, value: Value) -> Self {
        Self { channel, reading: Reading::Value(value) }
    }

    /// A sample that is.
    pub const fn count(channel: u16, bits: u16) -> Self {
        Self { channel, reading: Reading::Count(bits) }
    }
}

const COUNT: u32 = 0;
const UNKNOWN: u32 = 1;
const ZERO: u32 = 2;
const ONE: u32 = 3;
const SHORT: u32 = 4;
const LONG: u32 = 5;
const FORM_BITS: u32 = 3;

/// Packed samples, which a [`Packer`] makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Samples<'a>(pub &'a [u8]);

impl<'a> Samples<'a> {
    /// The samples, up to the first that is malformed.
    pub fn iter(self) -> impl Iterator<Item = Sample> + Clone + use<'a> {
        let (mut rest, mut next) = (self.0, 0);
        core::iter::from_fn(move || unpack(&mut rest, &mut next)).fuse()
    }

    /// Whether none is malformed.
    pub fn is_whole(self) -> bool {
        let (mut rest, mut next) = (self.0, 0);
        while unpack(&mut rest, &mut next).is_some() {}
        rest.is_empty()
    }
}

fn unpack(bytes: &mut &[u8], next: &mut u16) -> Option<Sample> {
    let (head, mut rest) = postcard::take_from_bytes::<u32>(bytes).ok()?;
    let reading = match head & ((1 << FORM_BITS) - 1) {
        COUNT => Reading::Count(u16::from_le_bytes(take(&mut rest)?)),
        UNKNOWN => Reading::Value(Value::UNKNOWN),
        ZERO => Reading::Value(Value::int(0)),
        ONE => Reading::Value(Value::truth(true)),
        SHORT => Reading::Value(Value::int(take(&mut rest)?)),
        LONG => Reading::Value(Value::int(i64::from_le_bytes(take(&mut rest)?))),
        _ => return None,
    };
    let channel = next.wrapping_add(u16::try_from(head >> FORM_BITS).ok()?);
    (*bytes, *next) = (rest, channel.wrapping_add(1));
    Some(Sample { channel, reading })
}

fn take<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Option<T> {
    let (taken, rest) = postcard::take_from_bytes(bytes).ok()?;
    *bytes = rest;
    Some(taken)
}

/// Packs samples into at most `N` bytes. Rising channels pack best.
#[derive(Clone, Debug, Default)]
pub struct Packer<const N: usize> {
    bytes: heapless::Vec<u8, N>,
    next: u16,
}

impl<const N: usize> Packer<N> {
    /// Adds a sample, unless there is no room for it.
    #[must_use]
    pub fn push(&mut self, sample: Sample) -> bool {
        let head = |form| u32::from(sample.channel.wrapping_sub(self.next)) << FORM_BITS | form;
        let out = &mut [0; 11];
        let packed = match sample.reading {
            Reading::Count(bits) => postcard::to_slice(&(head(COUNT), bits.to_le_bytes()), out),
            Reading::Value(value) => match value.as_int() {
                None => postcard::to_slice(&head(UNKNOWN), out),
                Some(0) => postcard::to_slice(&head(ZERO), out),
                _ if value == Value::truth(true) => postcard::to_slice(&head(ONE), out),
                Some(int) if matches!(int >> 48, 0 | -1) => postcard::to_slice(&(head(SHORT), int), out),
                Some(bits) => postcard::to_slice(&(head(LONG), bits.to_le_bytes()), out),
            },
        };
        let fits = packed.is_ok_and(|packed| self.bytes.extend_from_slice(packed).is_ok());
        if fits {
            self.next = sample.channel.wrapping_add(1);
        }
        fits
    }

    /// What has been added.
    pub fn samples(&self) -> Samples<'_> {
        Samples(&self.bytes)
    }

    /// Gives `part` all of `samples`, in one part or more, and whether more follow. `N` must be at least 11.
    pub fn split(samples: impl IntoIterator<Item = Sample>, mut part: impl FnMut(Samples, bool)) {
        const { assert!(N >= 11) };
        let mut packer = Self::default();
        for sample in samples {
            while !packer.push(sample) {
                part(packer.samples(), true);
                packer = Self::default();
            }
        }
        part(packer.samples(), false);
    }
}
