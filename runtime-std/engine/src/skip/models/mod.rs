//! A model's score as a column, on the rows of its first input.
//!
//! Its other inputs may be columns of any group. Whether they are known, and its `while`, must be columns of its own
//! group or stay as they are: otherwise the score could change between its rows. Its blame has no column, since only
//! events read it.

mod reader;

use std::borrow::Cow;

use adp_embedded::model::{self, Blame, Head, Network};
use adp_embedded::{NodeId, Value};
use bytemuck::Zeroable;

use self::reader::Reader;
use super::columns::Columns;
use crate::formula::Slot;
use crate::lanes::{self, Windows};
use crate::plan::Plan;
use crate::simd::{ARCH, wide};
use crate::stepper::Stepper;

/// The most later networks that are scored with one. The work is lost if their windows turn out to differ.
const MAX_SHARING: usize = 32;
/// In [`Scored::shown`]: no score, and the score from before the segment. The windows' follow.
const NOTHING: u32 = 0;
const EARLIER: u32 = 1;
const FIRST: u32 = 2;

/// What it takes to find a covered model's blame in any row.
pub(super) struct Scored {
    node: NodeId,
    lane: usize,
    windows: Windows,
    /// By row: whose score it has.
    shown: Vec<u32>,
    /// The scores of the same windows by the networks after its own that share its first layers, the last first.
    later: Vec<Vec<f32>>,
    /// The blames that need no search: from before the segment, and those that were last found.
    found: [(u32, Value); 3],
}

/// Takes a model, whose first input is a source, through a lane's rows. If it cannot, it changes nothing.
pub(super) fn advance(
    columns: &mut Columns,
    plan: &Plan,
    stepper: &mut Stepper,
    (id, state): (NodeId, u32),
    lane: usize,
    out: &mut [f64],
) -> bool {
    let (node, reader) = (&plan.program.nodes[id as usize], Reader { columns, plan, stepper, lane });
    let Some(network) = network(plan, id).filter(|_| plan.readers[id + 1].is_empty()) else { return false };
    let inputs: Option<Vec<_>> = network.inputs.iter().map(|&input| reader.latest(input)).collect();
    let (Some(inputs), Some(known), Some(active)) = (inputs, reader.own(node.args[0]), reader.own(node.args[2])) else {
        return false;
    };
    let Some((head, rest)) = model::parts(&mut stepper.pasts[state as usize]) else { return false };
    let (window, scratch) = rest.split_at_mut(network.values());
    let earlier = head.outputs().unwrap_or([Value::UNKNOWN; 2]);

    let mut kept = stepper.rows.get_mut(node.imm as usize);
    let Walk { taken, ends, shown, holds } = Walk::new(&network, head, &known, &active, |row, is_first| {
        if let Some(kept) = &mut kept {
            kept.push(
                columns.lanes[lane].time(columns.clock.times, row),
                is_first,
                inputs.iter().map(|input| input[row]),
            );
        }
    });
    let windows = Windows { series: series(&network, window, &inputs, &taken), ends };
    windows.copy(network.window + taken.len(), window);

    // The last window goes the ordinary way, which leaves the state as that way would.
    let mut last = (NOTHING, Value::UNKNOWN);
    if let Some(&end) = windows.ends.last() {
        let scored = windows.score(&network, end, scratch);
        last = (FIRST + windows.ends.len() as u32 - 1, blame(scored));
        if holds == last.0 {
            head.hold(scored);
        }
    }
    let mut scores = vec![f32::NAN, earlier[0].as_real() as f32];
    let mut later = score_with_later(plan, node.imm as usize, &windows, columns.models.last_mut());
    scores.extend(later.pop().unwrap_or_default());
    out.iter_mut().zip(&shown).for_each(|(out, &shown)| *out = scores[shown as usize].into());

    columns.models.push(Scored { node: id, lane, windows, shown, later, found: [last, (EARLIER, earlier[1]), last] });
    true
}

/// The scores by a network, after those by the later ones that share its first layers. The model before may have them.
fn score_with_later(plan: &Plan, index: usize, windows: &Windows, before: Option<&mut Scored>) -> Vec<Vec<f32>> {
    if let Some(before) = before
        && !before.later.is_empty()
        && plan.program.nodes[before.node as usize].imm as usize + 1 == index
        && before.windows == *windows
    {
        return std::mem::take(&mut before.later);
    }
    let sharing = plan.weights[index + 1..].iter().take(MAX_SHARING).take_while(|weights| weights.common > 0).count();
    let group = index..=index + sharing;
    let networks: Vec<_> =
        plan.program.networks[group.clone()].iter().filter_map(|it| Network::new(&it.words)).collect();
    lanes::scores(*ARCH, &networks, &plan.weights[group], windows).into_iter().rev().collect()
}

/// If a node is the blame of a covered model, brings its slot up to the first `frames` frames.
#[inline]
pub(super) fn pull_blame(columns: &mut Columns, plan: &Plan, stepper: &mut Stepper, node: NodeId, frames: usize) {
    if let Ok(index) = columns.models.binary_search_by_key(&node, |model| model.node + 1) {
        let model = &mut columns.models[index];
        let Some(row) = columns.lanes[model.lane].rows_in(frames).checked_sub(1) else { return };
        let is_scored = columns.sources[model.node as usize].is_some_and(|it| !it.column.real[row].is_nan());
        let value = is_scored.then(|| model.blame(plan, row)).flatten();
        stepper.slots[node as usize] = Slot::new(value.unwrap_or(Value::UNKNOWN), false);
    }
}

impl Scored {
    /// In a row that has a score.
    fn blame(&mut self, plan: &Plan, row: usize) -> Option<Value> {
        let (network, shown) = (network(plan, self.node)?, self.shown[row]);
        if let Some((_, blame)) = self.found.iter().find(|(own, _)| *own == shown) {
            return Some(*blame);
        }
        if network.inputs.len() == 1 && network.held().is_none() {
            return Some(Blame::default().to_value());
        }
        let end = self.windows.ends[(shown - FIRST) as usize];
        self.found[0] = (shown, blame(self.windows.score(&network, end, &mut vec![0; network.scratch()])));
        Some(self.found[0].1)
    }
}

fn blame(scored: Option<(f32, Blame)>) -> Value {
    scored.map_or(Value::UNKNOWN, |(_, blame)| blame.to_value())
}

/// A model's network, unless tract runs it.
fn network(plan: &Plan, id: NodeId) -> Option<Network<'_>> {
    Network::new(&plan.program.network(&plan.program.nodes[id as usize]).filter(|it| it.tap.is_none())?.words)
}

/// What [`model::step`] would do in each row, short of scoring.
struct Walk {
    /// The rows whose samples it takes.
    taken: Vec<u32>,
    /// As in [`Windows`], whose series start with the window from before.
    ends: Vec<u32>,
    shown: Vec<u32>,
    /// Whose score the head is to hold at the end.
    holds: u32,
}

impl Walk {
    /// `see` is given each row that is taken, and whether the window was empty.
    fn new(
        network: &Network,
        head: &mut Head,
        known: &[f64],
        active: &[f64],
        mut see: impl FnMut(usize, bool),
    ) -> Self {
        let [mut taken, mut ends, mut shown] = [(); 3].map(|()| vec![NOTHING; known.len()]);
        let (mut own, mut holds, mut samples, mut windows) = (*head, EARLIER, 0, 0);
        let is_true = |x: f64| x.abs() > 0.0;
        for (row, (shown, (&known, &active))) in shown.iter_mut().zip(known.iter().zip(active)).enumerate() {
            if !is_true(active) {
                (own, holds) = (Head::zeroed(), NOTHING);
            } else if is_true(known) {
                see(row, own.filled == 0);
                (taken[samples], samples) = (row as u32, samples + 1);
                if own.count(network) {
                    (ends[windows], holds) = ((network.window + samples) as u32, FIRST + windows as u32);
                    windows += 1;
                }
                *shown = holds;
            }
        }
        *head = own;
        taken.truncate(samples);
        ends.truncate(windows);
        Self { taken, ends, shown, holds }
    }
}

/// By input: its samples in the window from before, and then in the rows that are taken.
fn series(network: &Network, window: &[u32], inputs: &[Cow<[f64]>], taken: &[u32]) -> Vec<Vec<u32>> {
    let one = |(index, (column, scaling)): (usize, (&Cow<[f64]>, [f64; 2]))| {
        let mut series: Vec<_> = window[index..].iter().step_by(inputs.len()).copied().collect();
        series.resize(network.window + taken.len(), 0);
        let column = match taken.len() == column.len() {
            true => Cow::Borrowed(&column[..]),
            false => taken.iter().map(|&row| column[row as usize]).collect(),
        };
        wide(
            #[inline(always)]
            || {
                let network = *network;
                for (sample, &x) in series[network.window..].iter_mut().zip(&column[..]) {
                    *sample = network.sample(x, scaling);
                }
            },
        );
        series
    };
    inputs.iter().zip(network.scaling()).enumerate().map(one).collect()
}
