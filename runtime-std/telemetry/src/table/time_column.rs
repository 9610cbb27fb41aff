//! A typed column to times, all at once. Whatever is in doubt is left to [`TimeForm::cell`], which defines the result.

use adp_embedded::{NEVER, Time};
use adp_engine::simd::{ROUNDER, wide};

use super::number::{Decimal, TENS};
use super::time::TimeForm;
use crate::clock::SECOND;

/// Cells of a column, as they are stored.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "arrow"), allow(dead_code))]
pub enum Numbers<'a> {
    Reals(&'a [f64]),
    Ints(&'a [i64]),
    /// So many nanoseconds each, from 1970.
    Times(&'a [i64], i64),
    /// So many nanoseconds each.
    Spans(&'a [i64], i64),
    /// Places in a dictionary: cells with equal keys are equal.
    Keys(&'a [i32]),
}

/// Counts of a unit of nanoseconds, which is a factor with so many zeros after it.
pub struct Counter {
    factor: u64,
    zeros: usize,
    origin: Time,
}

impl Counter {
    /// To the nearest nanosecond.
    #[inline(always)]
    pub fn time(&self, decimal: Decimal) -> Option<Time> {
        let (digits, places) = decimal.places()?;
        let size = match self.step(places) {
            Some(step) => digits.checked_mul(step)?,
            None => {
                let ten = *TENS.get(places - self.zeros)?;
                digits.checked_mul(self.factor)?.checked_add(ten / 2)? / ten
            }
        };
        time(size.try_into().ok()?, if decimal.is_negative { -1 } else { 1 }, self.origin)
    }

    /// The same without branches, for decimals with so many places and no sign.
    pub fn with_places(&self, places: usize) -> Option<impl Fn(Decimal) -> Option<Time> + use<>> {
        let (step, origin) = (self.step(places)?, self.origin);
        let most = (NEVER - 1).checked_sub(origin.max(0)).filter(|&room| room >= 0)? as u64 / step;
        Some(move |Decimal { is_negative, digits, power }| {
            let time = (digits.wrapping_mul(step) as Time).wrapping_add(origin);
            (!is_negative & (power == -(places as i64)) & (digits <= most)).then_some(time)
        })
    }

    /// The nanoseconds in the last of so many places, if they are whole.
    #[inline(always)]
    fn step(&self, places: usize) -> Option<u64> {
        self.zeros.checked_sub(places).map(|zeros| self.factor * TENS[zeros])
    }
}

impl TimeForm {
    /// Replaces `out` with the time of each number, or else empties it and gives false.
    pub fn column(&self, numbers: Numbers, out: &mut Vec<Time>) -> bool {
        let is_done = self.convert(numbers, out).is_some();
        out.truncate(if is_done { usize::MAX } else { 0 });
        is_done
    }

    /// What gives the times of decimals, if its times are such.
    pub fn counter(&self) -> Option<Counter> {
        let Self::Number { unit: unit @ 1.., origin, grain: 1, .. } = *self else { return None };
        let zeros = TENS.iter().take_while(|&&ten| unit.is_multiple_of(ten)).count() - 1;
        Some(Counter { factor: unit / TENS[zeros], zeros, origin: origin.unwrap_or(0).try_into().ok()? })
    }

    fn convert(&self, numbers: Numbers, out: &mut Vec<Time>) -> Option<()> {
        let (unit, origin) = match (*self, numbers) {
            (Self::Date(_), Numbers::Times(counts, unit)) => return scale(counts, unit, 0, out),
            (Self::Number { unit, origin, grain: 1, .. }, _) => (unit, origin.unwrap_or(0).try_into().ok()?),
            _ => return None,
        };
        match numbers {
            Numbers::Ints(counts) => scale(counts, unit.try_into().ok()?, origin, out),
            Numbers::Spans(counts, unit) => scale(counts, unit, origin, out),
            Numbers::Reals(reals) if SECOND.is_multiple_of(unit) && unit == 10u64.pow(unit.ilog10()) => {
                decimals(reals, unit as i64, origin, out)
            }
            _ => None,
        }
    }
}

fn time(count: i64, unit: i64, origin: Time) -> Option<Time> {
    count.checked_mul(unit)?.checked_add(origin).filter(|&time| time != NEVER)
}

fn scale(counts: &[i64], unit: i64, origin: Time, out: &mut Vec<Time>) -> Option<()> {
    out.resize(counts.len(), 0);
    let (least, most) = wide(
        #[inline(always)]
        || {
            counts.iter().zip(out.iter_mut()).fold((0, 0), |(least, most): (i64, i64), (&count, time)| {
                *time = count.wrapping_mul(unit).wrapping_add(origin);
                (least.min(count), most.max(count))
            })
        },
    );
    time(least, unit, origin).and(time(most, unit, origin)).map(drop)
}

/// A real stands for its shortest decimal, to the nearest nanosecond. `unit` is a power of ten.
fn decimals(reals: &[f64], unit: i64, origin: Time, out: &mut Vec<Time>) -> Option<()> {
    const MOST: f64 = 1e15;
    let largest = reals.first()?.abs().max(reals.last()?.abs());
    let mut tens = std::iter::successors(Some(unit), |ten| Some(ten / 10).filter(|&ten| ten > 0));
    let ten = tens.find(|&ten| largest * (ten as f64) < MOST)?;
    let (factor, step) = (ten as f64, unit / ten);
    let most = MOST.min((i64::MAX / 4 / step) as f64);
    out.resize(reals.len(), 0);
    let is_sure = wide(
        #[inline(always)]
        || {
            reals.iter().zip(out.iter_mut()).fold(0, |doubts, (&x, time)| {
                let (product, rounded) = (x * factor, x * factor + ROUNDER);
                let (count, digits) = (rounded.to_bits().wrapping_sub(ROUNDER.to_bits()) as i64, rounded - ROUNDER);
                *time = count.wrapping_mul(step).wrapping_add(origin);
                // In nanoseconds, the decimal is less than a quarter from the product. In a coarser unit, up to 15 digits
                // that give this real are its shortest decimal.
                let is_sure = if step == 1 { (product - digits).abs() < 0.25 } else { digits / factor == x };
                doubts | u64::from(!(is_sure & (product.abs() < most)))
            }) == 0
        },
    );
    (is_sure && origin.unsigned_abs() < i64::MAX as u64 / 2).then_some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::{Cell, Style};

    #[test]
    fn a_column_has_the_times_of_its_cells() {
        let (mut random, mut out, mut done) = (fastrand::Rng::with_seed(1), Vec::new(), [0; 3]);
        for _ in 0..100_000 {
            let unit = [1, 1000, 1_000_000, SECOND, 100_000_000, 250_000_000, 60 * SECOND][random.usize(..7)];
            let origin = [None, Some(0), Some(random.i64(..).into())][random.usize(..3)];
            let form = TimeForm::Number { unit, origin, grain: 1, style: Style::MACHINE };
            let int = random.i64(..) >> random.u32(..64);
            let real = match random.u8(..4) {
                0 => int as f64 * 0.1,
                1 => f64::from_bits(random.u64(..)),
                _ => int as f64 / 10f64.powi(random.i32(0..12)),
            };
            let decimal = Decimal { is_negative: int < 0, digits: int.unsigned_abs(), power: random.i64(-22..3) };
            let counter = form.counter().unwrap();
            let quick = counter.with_places(decimal.power.unsigned_abs() as usize).and_then(|time| time(decimal));
            for time in counter.time(decimal).into_iter().chain(quick) {
                assert_eq!(
                    Ok(time),
                    form.text(format!("{int}e{}", decimal.power).as_bytes()),
                    "{decimal:?} as {form:?}"
                );
                done[2] += 1;
            }
            let (ints, reals) = ([int], [real]);
            let cases = [(Numbers::Ints(&ints), Cell::Int(int.into())), (Numbers::Reals(&reals), Cell::Real(real))];
            for (done, (numbers, cell)) in done.iter_mut().zip(cases) {
                if form.column(numbers, &mut out) {
                    assert_eq!(Ok(out[0]), form.cell(cell), "{cell:?} as {form:?}");
                    *done += 1;
                }
            }
        }
        assert!(done.iter().all(|&count| count > 15_000), "{done:?}");
    }
}
