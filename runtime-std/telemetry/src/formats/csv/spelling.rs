//! Short cells as keys that are quick to make, to compare and to hash.

use std::hash::{Hash, Hasher};

use crate::table::decimals::Span;

/// A cell's bytes, then zeros, and its length in the last byte.
#[derive(Clone, Copy, Eq)]
pub struct Spelling<const WORDS: usize>([u64; WORDS]);

impl<const WORDS: usize> Spelling<WORDS> {
    pub const EMPTY: Self = Self([0; WORDS]);

    /// Unless the cell is too long, or too near the end of the text.
    #[inline(always)]
    pub fn of(text: &[u8], [start, end]: Span) -> Option<Self> {
        const MASKS: [[u8; 64]; 2] = [[0xff; 64], [0; 64]];
        let length = Some((end - start) as usize).filter(|&length| length < 8 * WORDS)?;
        let (bytes, mask) =
            (text.get(start as usize..)?.get(..8 * WORDS)?, &MASKS.as_flattened()[64 - length..][..8 * WORDS]);
        let word = |bytes: &[u8], nth: usize| u64::from_le_bytes(bytes.as_chunks().0[nth]);
        let mut words: [_; WORDS] = std::array::from_fn(|nth| word(bytes, nth) & word(mask, nth));
        words[WORDS - 1] |= (length as u64) << 56;
        Some(Self(words))
    }
}

// What is derived would go through memory, and call `memcmp`.
impl<const WORDS: usize> PartialEq for Spelling<WORDS> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).fold(0, |any, (own, theirs)| any | own ^ theirs) == 0
    }
}

impl<const WORDS: usize> Hash for Spelling<WORDS> {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        // The hasher only multiplies, so the later bytes of a word must be brought down.
        self.0.iter().for_each(|word| state.write_u64(word ^ word >> 29));
    }
}
