//! A checksum of RAM that is cheap enough for every step, where a CRC would cost ten instructions a byte.

/// Fletcher's two sums. Any change within one word shows, and the rotation keeps flips in one column from cancelling.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Seal(u32, u32);

impl Seal {
    #[inline(never)]
    pub fn of(words: &[u32]) -> Self {
        let (fours, rest) = words.as_chunks();
        let seal = fours.iter().fold(Self(1, 0), |seal, &[a, b, c, d]| seal.and(a).and(b).and(c).and(d));
        rest.iter().fold(seal, |seal, &word| seal.and(word))
    }

    pub fn of_state(words: &[u64]) -> Self {
        Self::of(bytemuck::try_cast_slice(words).unwrap_or_default())
    }

    #[inline(always)]
    pub fn and(self, word: u32) -> Self {
        let first = self.0.rotate_right(1).wrapping_add(word);
        Self(first, self.1.wrapping_add(first))
    }
}
