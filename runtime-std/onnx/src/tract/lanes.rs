//! Runs windows in batches, with the same bits as one at a time.
//!
//! Which kernels tract picks depends on the size of the batch, and how they add can depend on a row's place in it. So a
//! graph always runs at one size, and a row always in the lane that its turn gives it. Spare lanes repeat a row.

use super::plan::Plan;
use crate::{File, Settings};

const LANES: usize = 16;
/// A single window pays for a whole batch, so a graph that takes more multiply-adds than this runs alone.
const MAX_WORK: u64 = 1 << 26;
/// How far a batch's results may be from those of single windows, as a share of their size or of 1.
const TOLERANCE: f64 = 1e-4;

pub struct Lanes(Plan);

impl std::fmt::Debug for Lanes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "a graph in batches of {}", self.0.batch)
    }
}

impl Lanes {
    pub fn new(file: &File, settings: &Settings) -> Result<Self, String> {
        let single = Plan::new(file, settings, 1)?;
        let wide = (single.carried == 0 && single.spent.work <= MAX_WORK).then(|| Plan::new(file, settings, LANES));
        let wide = wide.and_then(Result::ok).filter(|wide| keeps_rows_apart(wide, &single) == Some(true));
        Ok(Self(wide.unwrap_or(single)))
    }

    pub fn plan(&self) -> &Plan {
        &self.0
    }

    /// Rows of consecutive lanes.
    fn batch(&self, first_lane: usize, rows: &[&[f32]], out: &mut Vec<f64>) {
        // A rectifier would hide what an infinity turns into.
        let is_sound = |row: &[f32]| row.iter().all(|x| x.is_finite());
        if rows.iter().all(|row| is_sound(row)) {
            let mut lanes = vec![rows[0]; self.0.batch];
            lanes[first_lane..][..rows.len()].copy_from_slice(rows);
            if let Some(results) = self.0.run(&lanes) {
                return out.extend(results[first_lane..][..rows.len()].iter().flatten());
            }
        }
        match rows {
            [_] => out.resize(out.len() + self.0.results + self.0.carried, f64::NAN),
            // One row must not take the others with it.
            _ => (first_lane..).zip(rows).for_each(|(lane, row)| self.batch(lane, &[row], out)),
        }
    }
}

impl adp_engine::Graph for Lanes {
    fn run(&self, first_turn: u64, rows: &[f32], out: &mut Vec<f64>) {
        let rows: Vec<_> = rows.chunks_exact(self.0.width()).collect();
        let (mut rest, mut lane) = (&rows[..], (first_turn % self.0.batch as u64) as usize);
        while let Some(some) = rest.split_off(..rest.len().min(self.0.batch - lane)).filter(|it| !it.is_empty()) {
            self.batch(std::mem::take(&mut lane), some, out);
        }
    }
}

/// Whether a batch gives what single windows do, and no row is touched by wild values or NaN in the others. A graph
/// that has a batch of 1 built in, or reduces over its batch, does not.
fn keeps_rows_apart(wide: &Plan, single: &Plan) -> Option<bool> {
    let mut random = fastrand::Rng::with_seed(0);
    let values: Vec<_> = (0..LANES * wide.width()).map(|_| 4.0 * random.f32() - 2.0).collect();
    let rows: Vec<_> = values.chunks(wide.width()).collect();
    let together = wide.run(&rows).filter(|_| wide.outputs == single.outputs)?;
    for (row, own) in rows.iter().zip(&together) {
        let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= TOLERANCE * a.abs().max(1.0);
        single.run(&[row])?[0].iter().zip(own).all(is_near).then_some(())?;
    }
    let is_same = |a: &[f64], b: &[f64]| a.iter().zip(b).all(|(a, b)| a.to_bits() == b.to_bits());
    for (kept, wild) in [(0, f32::NAN), (1, f32::NAN), (0, 1e30), (1, -1e30)] {
        let wild = vec![wild; wide.width()];
        let mixed: Vec<_> = (0..LANES).map(|lane| if lane % 2 == kept { rows[lane] } else { &wild }).collect();
        wide.run(&mixed)?.iter().zip(&together).skip(kept).step_by(2).all(|(a, b)| is_same(a, b)).then_some(())?;
    }
    Some(true)
}
