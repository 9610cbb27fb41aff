//! Many cells of a column to the bits of their samples. Whatever is in doubt is left to [`Column::sample`], which
//! defines the result.

use adp_embedded::Raw;
use adp_engine::simd::wide;
use adp_program::{Channel, Type};

use super::{Cell, Column, Rows, Wanted, cell};

/// In place of a sample's bits, a cell that must be read by itself. That is right even if these are its bits.
pub const UNSURE: u64 = f64::NAN.to_bits();

impl Column {
    #[inline]
    pub fn own<'p>(&self, all: &Wanted<'p>) -> &'p Channel {
        &all.program.channels[self.channel as usize]
    }

    /// Whether a real is its sample as it stands, but for its unit.
    #[inline]
    pub fn is_real(&self, all: &Wanted) -> bool {
        matches!(self.own(all).ty, Type::Real(_)) && self.own(all).raw != Some(Raw::Single)
    }

    /// Whether its text is in base ten.
    #[inline]
    pub fn is_decimal(&self, all: &Wanted) -> bool {
        self.own(all).radix.is_none_or(|radix| radix == 10)
    }

    /// The bits of one cell's sample, if it has a valid one.
    pub fn word(&self, cell: Cell, all: &Wanted) -> u64 {
        self.sample(cell, all).ok().flatten().and_then(|sample| sample.value().0).unwrap_or(UNSURE)
    }

    /// Turns the bits of reals into those of samples.
    pub fn take_reals(&self, words: &mut [u64], all: &Wanted) {
        let (channel, enums) = (self.own(all), &all.program.enums[..]);
        if channel.ty == Type::Int {
            for word in words.iter_mut() {
                let (real, int) = (f64::from_bits(*word), f64::from_bits(*word) as i64);
                *word = if int as f64 == real && int != i64::MAX { int as u64 } else { UNSURE };
            }
            return self.take_ints(words, all);
        }
        if !self.is_real(all) {
            // A mode or a truth is mostly that of the row before.
            let mut last = (UNSURE, UNSURE);
            for word in words.iter_mut() {
                if *word != last.0 {
                    let sample = cell::real(f64::from_bits(*word), channel, enums);
                    last = (*word, sample.and_then(|sample| sample.value().0).unwrap_or(UNSURE));
                }
                *word = last.1;
            }
        }
        if let Some(conversion) = &self.conversion {
            conversion.apply_to_all(words);
        }
    }

    /// Turns the bits of signed integers into those of samples.
    pub fn take_ints(&self, words: &mut [u64], all: &Wanted) {
        match self.own(all) {
            Channel { ty: Type::Int, raw: None, .. } => {}
            Channel { ty: Type::Int, raw: Some(raw), .. } => words
                .iter_mut()
                .filter(|word| raw.int((**word as i64).into()).is_none())
                .for_each(|word| *word = UNSURE),
            Channel { ty: Type::Bool, .. } => wide(
                #[inline(always)]
                || {
                    for word in words.iter_mut() {
                        *word = if *word >> 1 == 0 { word.wrapping_neg() & 1f64.to_bits() } else { UNSURE };
                    }
                },
            ),
            _ => {
                words.iter_mut().for_each(|word| *word = (*word as i64 as f64).to_bits());
                self.take_reals(words, all);
            }
        }
    }
}

impl Rows {
    /// Gives a column's samples to rows counted from `first`: those listed, or else each. `alone` is to do that for a row
    /// whose sample is [`UNSURE`].
    pub fn put_words(
        &mut self,
        column: &Column,
        (first, rows): (usize, Option<&[u32]>),
        words: &[u64],
        mut alone: impl FnMut(&mut Self, usize),
    ) {
        let mut at = 0;
        let is_sure = !has_unsure(words);
        while at < words.len() {
            let unsure = if is_sure { None } else { words[at..].iter().position(|&word| word == UNSURE) };
            let (end, series) =
                (unsure.map_or(words.len(), |it| at + it), &mut self.block.series[column.channel as usize]);
            match rows {
                Some(rows) => series.put(rows[at..end].iter().map(|&row| first + row as usize), &words[at..end]),
                None => series.put(first + at..first + end, &words[at..end]),
            }
            if unsure.is_some() {
                alone(self, rows.map_or(end, |rows| rows[end] as usize));
            }
            at = end + 1;
        }
    }
}

pub fn has_unsure(words: &[u64]) -> bool {
    wide(
        #[inline(always)]
        || words.iter().fold(0, |any, &word| any | u64::from(word == UNSURE)) != 0,
    )
}
