//! Many cells of a text to numbers, with vectors. What is not a plain decimal is left to be read by itself.
//!
//! The work is done in many short loops without branches, which processors overlap far better than one long one.

use adp_engine::simd::wide;

use super::bulk::{UNSURE, has_unsure};
use super::number::Decimal;
use super::time_column::Counter;

/// Where a cell starts in a text, and where it ends.
pub type Span = [u32; 2];

/// Vector loops run over a multiple of this, so that they leave nothing to a scalar one.
const LANES: usize = 16;
/// A cell's shape is the number of digits after its mark, plus this for the mark. Twice this or more is no number.
const MARK: u64 = 64;

/// The memory for such work.
#[derive(Default)]
pub struct Decimals {
    count: usize,
    /// The last eight bytes of each cell, then the eight before those, and so on.
    endings: [Vec<u64>; 3],
    /// Without a minus and an exponent.
    lengths: Vec<u64>,
    /// Doubled, with the number's sign in the lowest bit.
    exponents: Vec<i64>,
    digits: Vec<u64>,
    shapes: Vec<u64>,
}

/// The exponent at the end of a cell, if it is such as `e-05`.
#[inline(always)]
fn exponent(cell: &[u8]) -> Option<i64> {
    let [.., b'e' | b'E', sign @ (b'+' | b'-'), tens @ b'0'..=b'9', ones @ b'0'..=b'9'] = *cell else { return None };
    Some(i64::from((tens - b'0') * 10 + (ones - b'0')) * if sign == b'-' { -1 } else { 1 })
}

const fn each(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

impl Decimals {
    /// Replaces `out` with the bits of each cell's real, or [`UNSURE`].
    pub fn reals(&mut self, text: &[u8], spans: &[Span], mark: u8, out: &mut Vec<u64>) {
        let is_short = self.split(text, spans, mark) <= 2;
        if !(is_short && self.finish(out, |decimal| decimal.short_real().map(f64::to_bits))) {
            self.finish(out, |decimal| decimal.real().map(f64::to_bits));
        }
    }

    /// The same for integers.
    pub fn ints(&mut self, text: &[u8], spans: &[Span], mark: u8, out: &mut Vec<u64>) {
        self.split(text, spans, mark);
        let plain = |Decimal { is_negative, digits, power }| {
            ((power == 0) & (digits >> 63 == 0)).then_some(if is_negative { digits.wrapping_neg() } else { digits })
        };
        if !self.finish(out, plain) {
            self.finish(out, |decimal| decimal.int().map(|int| int as u64));
        }
    }

    /// The same for times.
    pub fn times(&mut self, text: &[u8], spans: &[Span], mark: u8, counter: &Counter, out: &mut Vec<u64>) {
        self.split(text, spans, mark);
        // Mostly, all have as many places as the last.
        let places = spans.len().checked_sub(1).map_or(0, |last| self.shapes[last] % MARK);
        if !counter.with_places(places as usize).is_some_and(|time| self.finish(out, |it| time(it).map(|it| it as u64)))
        {
            self.finish(out, |decimal| counter.time(decimal).map(|time| time as u64));
        }
    }

    /// Replaces `out` with what `word` makes of each cell, and tells whether it is sure of all. Without branches in `word`,
    /// this is vector code.
    #[inline]
    fn finish(&self, out: &mut Vec<u64>, word: impl Fn(Decimal) -> Option<u64>) -> bool {
        out.resize(self.digits.len(), 0);
        wide(
            #[inline(always)]
            || {
                let parts = self.digits.iter().zip(&self.shapes).zip(self.exponents.iter().zip(&self.lengths));
                for (out, ((&digits, &shape), (&exponent, &length))) in out.iter_mut().zip(parts) {
                    let power = (exponent >> 1) - (shape % MARK) as i64;
                    let word = word(Decimal { is_negative: exponent & 1 == 1, digits, power }).unwrap_or(UNSURE);
                    *out = if (shape < 2 * MARK) & (length > shape / MARK) { word } else { UNSURE };
                }
            },
        );
        out.truncate(self.count);
        !has_unsure(out)
    }

    /// Finds the digits and the shape of each cell, and tells in how many words it looked for them.
    fn split(&mut self, text: &[u8], spans: &[Span], mark: u8) -> usize {
        let has_exponents =
            spans.first().and_then(|&[start, end]| exponent(&text[start as usize..end as usize])).is_some();
        let longest = wide(
            #[inline(always)]
            || spans.iter().fold(0, |most, [start, end]| most.max(end - start)),
        );
        let words = (longest as usize - if has_exponents { 4 } else { 0 }).div_ceil(8).clamp(1, 3);
        let padded = spans.len().next_multiple_of(LANES);
        for all in self.endings[..words].iter_mut().chain([&mut self.lengths, &mut self.digits, &mut self.shapes]) {
            all.resize(padded, 0);
        }
        self.exponents.resize(padded, 0);
        self.count = spans.len();
        match words {
            1 => self.load::<1>(text, spans, has_exponents),
            2 => self.load::<2>(text, spans, has_exponents),
            _ => self.load::<3>(text, spans, has_exponents),
        }
        wide(
            #[inline(always)]
            || {
                self.add::<true>(words - 1, mark);
                // An iterator's own loop is not inlined, and would keep the narrow vectors.
                for nth in (0..words - 1).rev() {
                    self.add::<false>(nth, mark);
                }
            },
        );
        words
    }

    fn load<const WORDS: usize>(&mut self, text: &[u8], spans: &[Span], has_exponents: bool) {
        let (mut endings, count) = (self.endings.iter_mut(), spans.len());
        let endings: [_; WORDS] = std::array::from_fn(|_| &mut endings.next().expect("there are three")[..count]);
        let (lengths, exponents) = (&mut self.lengths[..count], &mut self.exponents[..count]);
        for (cell, &[start, end]) in spans.iter().enumerate() {
            let (mut through, start, mut power) = (&text[..end as usize], start as usize, 0);
            if has_exponents && let Some(own) = exponent(&through[start..]) {
                (through, power) = (&through[..through.len() - 4], own);
            }
            let minus = usize::from(through.get(start) == Some(&b'-'));
            (lengths[cell], exponents[cell]) = ((through.len() - start - minus) as u64, power << 1 | minus as i64);
            // Zero bytes are no number, so a cell at the very start is left alone.
            let last = through.last_chunk().unwrap_or(&[0; 24]).as_chunks().0;
            (0..WORDS).for_each(|word| endings[word][cell] = u64::from_le_bytes(last[2 - word]));
        }
    }

    /// Takes in each cell's `nth` word from its end, which is the first to be taken or follows the last.
    #[inline(always)]
    fn add<const IS_FIRST: bool>(&mut self, nth: usize, mark: u8) {
        let (words, later, mark) = (&mut self.endings[nth][..], 8 * nth as u64, each(mark ^ b'0'));
        for ((word, shape), &length) in words.iter_mut().zip(&mut self.shapes).zip(&self.lengths) {
            // Digits become 0 to 9, and what comes before them becomes leading zeros.
            let bits = 8 * (length as i64 - later as i64).max(0);
            let own = (*word ^ each(b'0')) & !if bits < 64 { u64::MAX >> bits } else { 0 };
            let point = ((own | own.wrapping_add(each(0x76))) & each(0x80)) >> 7;
            let (at_point, before) = ((point << 8).wrapping_sub(point), if point == 0 { 0 } else { point - 1 });
            let is_plain = (point & before | (own ^ mark) & at_point == 0) & !(IS_FIRST & (bits > 64));
            let after = !(before | at_point);
            *word = (own & after | (own & before) << 8).to_le();
            let places = if point == 0 { 0 } else { MARK + later + u64::from((after & each(1)).count_ones()) };
            *shape = if IS_FIRST { 0 } else { *shape } + if is_plain { places } else { 2 * MARK };
        }
        for pair in bytemuck::cast_slice_mut::<_, u16>(words) {
            *pair = (u16::from_le(*pair) & 0xff).wrapping_mul(10).wrapping_add(u16::from_le(*pair) >> 8).to_le();
        }
        for four in bytemuck::cast_slice_mut::<_, u32>(words) {
            *four = ((u32::from_le(*four) & 0x7fff) * 100 + (u32::from_le(*four) >> 16)).to_le();
        }
        for ((&word, digits), shape) in words.iter().zip(&mut self.digits).zip(&mut self.shapes) {
            let own = (u64::from_le(word) & 0xffff_ffff) * 10_000 + (u64::from_le(word) >> 32);
            if IS_FIRST {
                *digits = own;
            } else {
                let ten = if *shape & !7 == MARK + later { 10_000_000 } else { 100_000_000 };
                *shape += if *digits < 100_000_000_000 { 0 } else { 2 * MARK };
                *digits = digits.wrapping_mul(ten).wrapping_add(own);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reals_are_those_of_the_standard_library() {
        let (mut random, mut decimals, mut out) = (fastrand::Rng::with_seed(1), Decimals::default(), Vec::new());
        let (mut sure, mut unsure) = (0, 0);
        for _ in 0..4000 {
            let (mut text, mut spans, longest) = (String::new(), Vec::new(), random.usize(1..26));
            let exponents = [0, 0, 1, 8][random.usize(..4)];
            for _ in 0..random.usize(..80) {
                let mut cell: String = (0..random.usize(..=longest)).map(|_| random.digit(10)).collect();
                match random.u8(..12) {
                    0 => cell.insert(random.usize(..=cell.len()), ['-', 'e', ' ', ':', 'é', '.'][random.usize(..6)]),
                    // Midway between two doubles, or nearly.
                    1 if longest > 16 => cell = ((random.u64(1 << 53..1 << 54) << 5) + random.u64(..2)).to_string(),
                    _ => {}
                }
                if random.u8(..4) > 0 {
                    cell.insert(cell.floor_char_boundary(random.usize(..=cell.len())), '.');
                }
                cell.insert_str(0, ["", "-"][random.usize(..2)]);
                if random.u8(..8) < exponents {
                    cell += &format!("e{:+03}", random.i32(-20..12));
                }
                spans.push([text.len() as u32, (text.len() + cell.len()) as u32]);
                text += &(cell + ["", ",", "-"][random.usize(..3)]);
            }
            decimals.reals(text.as_bytes(), &spans, b'.', &mut out);
            assert_eq!(out.len(), spans.len());
            for (&[start, end], &bits) in spans.iter().zip(&out) {
                let cell = &text[start as usize..end as usize];
                assert!(bits == UNSURE || cell.parse().map(f64::to_bits) == Ok(bits), "{cell}");
                *(if bits == UNSURE { &mut unsure } else { &mut sure }) += 1;
            }
        }
        assert!(sure > 2 * unsure, "{sure} against {unsure}");
    }
}
