//! The windows that a model scores, as places in the series of its samples.

use adp_embedded::model::{Blame, Network};

use super::{LANES, Row};
use crate::simd::wide;

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Windows {
    /// By input: its samples, as a window holds them.
    pub series: Vec<Vec<u32>>,
    /// For each window, rising: how many samples there are up to its end.
    pub ends: Vec<u32>,
}

impl Windows {
    /// Fills one window, as the shared kernels read it.
    pub fn copy(&self, end: usize, window: &mut [u32]) {
        let inputs = self.series.len();
        for (input, series) in self.series.iter().enumerate() {
            let samples = &series[end - window.len() / inputs..end];
            window[input..].iter_mut().step_by(inputs).zip(samples).for_each(|(to, sample)| *to = *sample);
        }
    }

    /// Scores one window by the shared kernels.
    #[inline(never)]
    pub fn score(&self, network: &Network, end: u32, scratch: &mut [u32]) -> Option<(f32, Blame)> {
        let mut window = vec![0; network.values()];
        self.copy(end as usize, &mut window);
        wide(
            #[inline(always)]
            || network.score(&window, scratch),
        )
    }

    /// Puts some windows in the first lanes.
    pub(super) fn load(&self, ends: &[u32], rows: &mut [Row]) {
        let (inputs, first) = (self.series.len(), ends[0] as usize);
        let samples = rows.len() / inputs;
        for (input, series) in self.series.iter().enumerate() {
            if ends.get(LANES - 1) == Some(&(ends[0] + LANES as u32 - 1)) {
                wide(
                    #[inline(always)]
                    || {
                        for (sample, own) in series[first - samples..first + LANES - 1].windows(LANES).enumerate() {
                            rows[sample * inputs + input].0.copy_from_slice(own);
                        }
                    },
                );
                continue;
            }
            for (lane, &end) in (0..LANES).zip(ends) {
                for (sample, own) in series[end as usize - samples..end as usize].iter().enumerate() {
                    rows[sample * inputs + input].0[lane] = *own;
                }
            }
        }
    }
}
