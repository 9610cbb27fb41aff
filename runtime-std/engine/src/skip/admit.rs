//! Makes columns of a segment's channels, in one pass over their memory.

use adp_embedded::NodeId;

use super::bands::Bands;
use super::columns::{Columns, Source};
use super::scan::{self, Scanned};
use crate::formula::Column;
use crate::input::{Group, Samples};
use crate::plan::{Band, Plan};
use crate::simd::{ROUNDER, wide};
use crate::stepper::Stepper;

/// Columns that are searched side by side. Memory gives several streams half as fast again as one.
const STREAMS: usize = 4;

impl<'a> Columns<'a> {
    /// Makes each channel that has rows a source or ragged. The reals of integers are taken from `reals`.
    pub(super) fn admit(&mut self, plan: &Plan, stepper: &mut Stepper, groups: &[Group<'a>], mut reals: &'a mut [f64]) {
        let (mut scans, mut columns) = ([(); STREAMS].map(|()| Scanned::default()), [Column::default(); STREAMS]);
        let (mut bands, mut stride) = ([(); STREAMS].map(|()| Bands::default()), 0);
        let chunks = groups.iter().enumerate().flat_map(|(lane, group)| {
            group.columns.chunks(STREAMS).enumerate().map(move |(index, some)| (lane, index == 0, some))
        });
        for (lane, is_first, some) in chunks {
            let rows = self.lanes[lane].rows.clone();
            if rows.is_empty() {
                continue;
            } else if is_first {
                stride = self.lanes[lane].longest_stride();
            }
            for (index, &(id, samples)) in some.iter().enumerate() {
                columns[index] = match samples {
                    Samples::Real(values) => Column { real: &values[rows.clone()], int: &[] },
                    Samples::Int { values, valid } => {
                        let real = reals.split_off_mut(..rows.len()).expect("there is room for every integer");
                        to_reals(&values[rows.clone()], valid.map_or(&[], |valid| &valid[rows.clone()]), real);
                        Column { real, int: &values[rows.clone()] }
                    }
                };
                bands[index].set(plan, stepper, id);
                scans[index].start(columns[index].real, stepper.slots[id as usize].real);
            }
            let band = |index: usize, value| bands[index].around(value);
            match some.len() {
                STREAMS => scan::list_exits(&mut scans, band),
                few => (0..few).for_each(|index| {
                    scan::list_exits(std::array::from_mut(&mut scans[index]), |_, value| band(index, value));
                }),
            }
            for (index, &(id, samples)) in some.iter().enumerate() {
                let (column, is_known) = (columns[index], scans[index].is_known);
                stepper.has_had_invalid |= !is_known;
                let (channel, timeout) = (&mut stepper.channels[id as usize], plan.program.nodes[id as usize].imm);
                let mut valid = scan::known(column.real, is_known);
                let last_valid = match stepper.ages[id as usize].stale {
                    true => valid.next().is_none().then_some(channel.last_valid),
                    false => self.clock.last_valid((&self.lanes[lane], stride), valid, channel.last_valid, timeout),
                };
                self.still[id as usize] = false;
                let Some(last_valid) = last_valid else {
                    self.lanes[lane].ragged.push((id, samples));
                    *self.waste += rows.len();
                    continue;
                };
                (channel.last_valid, channel.quiet) = (last_valid, Band::EMPTY);
                let exits = self.keep_exits(plan, id, &scans[index]);
                self.sources[id as usize] = Some(Source { column, lane, exits, is_known });
            }
        }
    }

    /// Where a node's exits now are, if they are all that its readers need.
    pub(super) fn keep_exits(&mut self, plan: &Plan, node: NodeId, scanned: &Scanned) -> Option<usize> {
        let start = plan.is_limited[node as usize].then_some(self.exits.len())?;
        self.exits.extend(&scanned.exits);
        Some(start)
    }
}

/// The nearest reals, and NaN for those that are not `valid`, which may be empty.
fn to_reals(ints: &[i64], valid: &[bool], reals: &mut [f64]) {
    // Few processors can convert vectors. But near `ROUNDER`, the last bits count in ones.
    wide(
        #[inline(always)]
        || {
            let mut high_bits = 0;
            for (real, &int) in reals.iter_mut().zip(ints) {
                *real = f64::from_bits(ROUNDER.to_bits().wrapping_add_signed(int)) - ROUNDER;
                high_bits |= (1u64 << 51).wrapping_add_signed(int);
            }
            if high_bits >> 52 != 0 {
                reals.iter_mut().zip(ints).for_each(|(real, &int)| *real = int as f64);
            }
            reals.iter_mut().zip(valid).for_each(|(real, &valid)| *real = if valid { *real } else { f64::NAN });
        },
    );
}
