//! Parquet's runs of small integers, which are either repeated or packed in bits.

use bytes::Bytes;
use parquet::errors::{ParquetError, Result};

fn damaged() -> ParquetError {
    ParquetError::General("a page is cut short, or refers to what its dictionary does not have".into())
}

pub struct Runs {
    bytes: Bytes,
    width: usize,
    /// The byte at which the next run starts, and the integers left in this one.
    next: usize,
    left: usize,
    run: Run,
}

enum Run {
    Repeated(u32),
    /// From this bit.
    Packed(usize),
}

impl Runs {
    pub fn new(bytes: Bytes, width: u32) -> Option<Self> {
        (width <= 32).then_some(Self { bytes, width: width as usize, next: 0, left: 0, run: Run::Repeated(0) })
    }

    /// Appends what the next integers stand for.
    #[inline]
    pub fn read<T: Clone + Default>(
        &mut self,
        mut count: usize,
        out: &mut Vec<T>,
        value: impl Fn(u32) -> Option<T> + Copy,
    ) -> Result<()> {
        while count > 0 {
            while self.left == 0 {
                self.turn().ok_or_else(damaged)?;
            }
            let (taken, bytes, width) = (count.min(self.left), &self.bytes[..], self.width);
            (count, self.left) = (count - taken, self.left - taken);
            match &mut self.run {
                Run::Repeated(integer) => out.resize(out.len() + taken, value(*integer).ok_or_else(damaged)?),
                Run::Packed(bit) => {
                    let first = std::mem::replace(bit, *bit + taken * width);
                    let start = out.len();
                    out.resize(start + taken, T::default());
                    // A word has at least 57 bits from any one.
                    let (quick, rest) = out[start..].split_at_mut(if 4 * width <= 57 { taken / 4 * 4 } else { 0 });
                    let is_sound = unpack::<4, T>(bytes, first, width, quick, value).and(unpack::<1, T>(
                        bytes,
                        first + quick.len() * width,
                        width,
                        rest,
                        value,
                    ));
                    // Some writers cut the last run short, after its last integer that counts.
                    is_sound.filter(|()| bit.div_ceil(8) <= bytes.len()).ok_or_else(damaged)?;
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn turn(&mut self) -> Option<()> {
        let rest = self.bytes.get(self.next..)?;
        let last = rest.iter().take(5).position(|byte| byte >> 7 == 0)?;
        let header = rest[..=last].iter().rfold(0, |header, byte| header << 7 | u64::from(byte & 0x7f));
        let (start, count) = (self.next + last + 1, usize::try_from(header >> 1).ok()?);
        if header & 1 == 1 {
            self.next = start.checked_add(count.checked_mul(self.width)?)?;
            (self.left, self.run) = (count.checked_mul(8)?, Run::Packed(8 * start));
        } else {
            self.next = start + self.width.div_ceil(8);
            let integer = self.bytes.get(start..self.next)?.iter().rfold(0, |all, &byte| all << 8 | u32::from(byte));
            (self.left, self.run) = (count, Run::Repeated(integer));
        }
        Some(())
    }
}

/// Fills `out` with what the integers from a bit on stand for, `EACH` from a word.
#[inline(never)]
fn unpack<const EACH: usize, T>(
    bytes: &[u8],
    mut bit: usize,
    width: usize,
    out: &mut [T],
    value: impl Fn(u32) -> Option<T>,
) -> Option<()> {
    let mask = (1u64 << width) - 1;
    for group in out.as_chunks_mut::<EACH>().0 {
        let mut rest = word(bytes, bit / 8) >> (bit % 8);
        for own in group {
            (*own, rest) = (value((rest & mask) as u32)?, rest >> width);
        }
        bit += EACH * width;
    }
    Some(())
}

/// Eight bytes from one on, with zeros past the end.
#[inline(always)]
fn word(bytes: &[u8], at: usize) -> u64 {
    #[cold]
    fn near_end(bytes: &[u8], at: usize) -> u64 {
        bytes.iter().skip(at).rfold(0, |all, &byte| all << 8 | u64::from(byte))
    }
    match bytes.get(at..at + 8) {
        Some(word) => u64::from_le_bytes(word.as_chunks().0[0]),
        None => near_end(bytes, at),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_come_back_and_damage_is_an_error() {
        let mut random = fastrand::Rng::with_seed(1);
        for width in (0..=32_u32).cycle().take(330) {
            let (mut bytes, mut all) = (Vec::new(), Vec::new());
            for _ in 0..random.usize(1..6) {
                let (count, is_packed) = (random.usize(1..150), random.bool());
                let header = 2 * count + usize::from(is_packed);
                bytes.extend(if header < 128 {
                    vec![header as u8]
                } else {
                    vec![header as u8 | 0x80, (header >> 7) as u8]
                });
                let mut integer = || random.u64(..1 << width) as u32;
                let own = if is_packed { (0..8 * count).map(|_| integer()).collect() } else { vec![integer(); count] };
                let bits = Vec::from_iter(own.iter().flat_map(|it| (0..width).map(move |bit| (it >> bit) as u8 & 1)));
                match is_packed {
                    true => bytes.extend(bits.chunks(8).map(|byte| byte.iter().rfold(0, |all, bit| all << 1 | bit))),
                    false => bytes.extend(&own[0].to_le_bytes()[..width.div_ceil(8) as usize]),
                }
                all.extend(own);
            }
            let runs = |length: usize| Runs::new(Bytes::copy_from_slice(&bytes[..length]), width).unwrap();
            let (mut whole, mut out, most) = (runs(bytes.len()), Vec::new(), *all.iter().max().unwrap());
            while out.len() < all.len() {
                whole.read(random.usize(..=all.len() - out.len()), &mut out, Some).unwrap();
            }
            assert_eq!(out, all);
            assert!(whole.read(1, &mut out, Some).is_err());
            assert!(runs(random.usize(..bytes.len())).read(all.len(), &mut out, Some).is_err());
            assert!(runs(bytes.len()).read(all.len(), &mut out, |it| (it < most).then_some(it)).is_err());
        }
    }
}
