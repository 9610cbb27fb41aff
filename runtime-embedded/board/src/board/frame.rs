//! The samples of one frame, in borrowed words: counts from the front, and other values from the back.

use adp_embedded::table::{Event, Interpreter, StepError, View};
use adp_embedded::{Time, Value};

use crate::{Reading, Sample};

/// How many counts there are, and how many words of values.
#[derive(Clone, Copy, Default)]
pub struct Fill {
    counts: usize,
    values: usize,
}

pub struct Frame<'a> {
    pub words: &'a mut [u64],
    pub fill: Fill,
}

const KNOWN: u64 = 1 << 16;

impl Frame<'_> {
    /// Adds a sample, if there is room. A known value takes two words, and anything else at most one.
    pub fn push(&mut self, sample: Sample) -> Option<()> {
        let end = self.words.len().checked_sub(self.fill.values)?;
        let free = self.words.get_mut(..end)?;
        match sample.reading {
            Reading::Count(bits) => {
                *bytemuck::try_cast_slice_mut(free).ok()?.get_mut(self.fill.counts)? = [sample.channel, bits];
                self.fill.counts += 1;
            }
            Reading::Value(Value(bits)) => {
                let head = u64::from(sample.channel) | bits.map_or(0, |_| KNOWN);
                let length = if bits.is_some() { 2 } else { 1 };
                let places = free.get_mut(self.fill.counts.div_ceil(2)..)?.rchunks_exact_mut(length).next()?;
                places.iter_mut().rev().zip([head, bits.unwrap_or(0)]).for_each(|(place, word)| *place = word);
                self.fill.values += length;
            }
        }
        Some(())
    }

    fn counts(&self) -> &[[u16; 2]] {
        bytemuck::try_cast_slice(self.words).unwrap_or_default().get(..self.fill.counts).unwrap_or_default()
    }

    fn values(&self) -> impl Iterator<Item = (u32, Value)> + Clone {
        let mut rest = self.words.get(self.words.len().saturating_sub(self.fill.values)..).unwrap_or_default();
        core::iter::from_fn(move || {
            let head = *rest.split_off_last()?;
            let bits = if head & KNOWN == 0 { None } else { rest.split_off_last().copied() };
            Some((u32::from(head as u16), Value(bits)))
        })
    }

    pub fn samples(&self) -> impl Iterator<Item = Sample> {
        let counts = self.counts().iter().map(|&[channel, bits]| Sample::count(channel, bits));
        counts.chain(self.values().map(|(channel, value)| Sample::value(channel as u16, value)))
    }

    pub fn run(
        &self,
        interpreter: &mut Interpreter<impl AsRef<[u32]>, &mut [u64]>,
        time: Time,
        report: &mut dyn FnMut(Event, &View),
    ) -> Result<(), StepError> {
        interpreter.frame_raw(time, self.counts(), self.values(), report)
    }
}
