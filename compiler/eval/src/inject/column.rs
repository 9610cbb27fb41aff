//! Puts one fault in one column.

use std::ops::Range;

use adp_runtime::Time;
use adp_runtime::telemetry::Number;
use fastrand::Rng;

use super::{Fault, Recipe, Size, below};

/// The most places that are tried for one fault.
const TRIES: usize = 200;

pub(super) struct Column<'a> {
    pub name: &'a str,
    numbers: &'a [Number],
    spread: f64,
    /// It is written as integers, and may belong to a channel that takes nothing else.
    is_whole: bool,
}

/// A fault in its place.
pub(super) struct Placed {
    pub fault: Fault,
    pub column: String,
    /// The times of its first and its last sample.
    pub times: [Time; 2],
    pub size: Option<f64>,
    /// The bytes of each cell that changes, and its new text.
    pub edits: Vec<(Range<usize>, String)>,
}

impl<'a> Column<'a> {
    pub fn new(name: &'a str, numbers: &'a [Number], text: &[u8]) -> Result<Self, String> {
        let Some(first) = numbers.first() else { return Err(format!("the column `{name}` has no numbers")) };
        // Measured from a sample, so that a constant column has no spread at all.
        let (shifted, count) = (numbers.iter().map(|it| it.value - first.value), numbers.len() as f64);
        let mean = shifted.clone().sum::<f64>() / count;
        let spread = (shifted.map(|value| (value - mean) * (value - mean)).sum::<f64>() / count).sqrt();
        let is_whole = numbers.iter().all(|it| !text[it.place.clone()].iter().any(|byte| b".,eE".contains(byte)));
        Ok(Self { name, numbers, spread, is_whole })
    }

    /// Places a fault among the samples whose times are in `share`.
    pub fn place(&self, fault: Fault, share: Range<Time>, recipe: &Recipe, rng: &mut Rng) -> Result<Placed, String> {
        let (name, kind) = (self.name, fault.name());
        let size = match recipe.size {
            _ if !fault.has_size() => 0.0,
            Size::Absolute(size) => size,
            Size::Sigmas(_) if self.spread == 0.0 => {
                return Err(format!("`{name}` is constant, so it has no spread to size a fault by; give --size"));
            }
            Size::Sigmas(sigmas) if fault == Fault::Noise || rng.bool() => sigmas * self.spread,
            Size::Sigmas(sigmas) => -sigmas * self.spread,
        };
        // A fault starts from the sample before it, so the very first is never a part of one.
        let [from, to] = [share.start, share.end].map(|time| self.numbers.partition_point(|it| it.time < time).max(1));
        let room = from..from + (to - from) * 3 / 4;
        let end = |start: usize| match (fault, recipe.duration) {
            (Fault::Impulse, _) => start + 1,
            (_, None) => start + ((to - from) / 4).max(1),
            (_, Some(duration)) => {
                let over = self.numbers[start].time.saturating_add(duration);
                self.numbers.partition_point(|it| it.time < over).max(start + 1)
            }
        };
        let mut starts: Vec<_> = room.clone().take_while(|&start| end(start) <= room.end).collect();
        if starts.is_empty() {
            return Err(format!(
                "`{name}` has too few samples for a fault of the kind `{kind}`; ask for fewer or shorter faults"
            ));
        }
        for _ in 0..starts.len().min(TRIES) {
            let start = starts.swap_remove(below(starts.len(), rng));
            let (before, samples) = (&self.numbers[start - 1], &self.numbers[start..end(start)]);
            let (last, mut edits) = (&samples[samples.len() - 1], Vec::new());
            for sample in samples {
                match fault.apply(sample, [before, last], size, rng).map(|value| self.rounded(value, size)) {
                    Some(value) if !value.is_finite() => {
                        return Err(format!("a fault of that size takes `{name}` beyond the largest number"));
                    }
                    Some(value) if value == sample.value => {}
                    value => {
                        let text = value.map(|it| it.to_string()).unwrap_or_default();
                        edits
                            .push((sample.place.clone(), if sample.has_comma { text.replace('.', ",") } else { text }));
                    }
                }
            }
            if !edits.is_empty() {
                let (times, size) =
                    ([samples[0].time, last.time], fault.has_size().then(|| to_a_millionth(size, size)));
                return Ok(Placed { fault, column: name.into(), times, size, edits });
            }
        }
        let fix = if fault.has_size() { "make it larger" } else { "choose other kinds with --fault" };
        Err(format!("a fault of the kind `{kind}` changed nothing in `{name}` wherever it was tried; {fix}"))
    }

    fn rounded(&self, value: f64, size: f64) -> f64 {
        match self.is_whole {
            // Adding zero drops the sign of -0.
            true => value.round() + 0.0,
            false if size == 0.0 => value,
            false => to_a_millionth(value, size),
        }
    }
}

/// Without the digits that are far below `size`, which would only be the noise of arithmetic.
fn to_a_millionth(value: f64, size: f64) -> f64 {
    let decimals = (6.0 - libm::log10(size.abs()).floor()).clamp(0.0, 340.0) as usize;
    format!("{value:.decimals$}").parse().unwrap_or(value)
}
