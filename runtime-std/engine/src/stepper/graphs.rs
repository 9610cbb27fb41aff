//! The models that run imported graphs, and those that read their results.

use adp_embedded::model::{Blame, GRAPH_HEAD_WORDS, Network, network};
use adp_embedded::monitor::Signals;
use adp_embedded::past::{Operand, Outputs};
use adp_embedded::{Node, Value};
use adp_program::Tap;

use crate::graph::Graph;
use crate::plan::Plan;

/// The rows of one model that have been run ahead of their steps. This is no state: it changes no result.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ahead {
    /// Whether rows are only being collected.
    pub is_scouting: bool,
    first_turn: u64,
    rows: Vec<f32>,
    out: Vec<f64>,
}

impl Ahead {
    pub fn scouting() -> Self {
        Self { is_scouting: true, ..Self::default() }
    }

    /// Runs the rows that have been collected.
    pub fn run(&mut self, graph: &dyn Graph) {
        self.is_scouting = false;
        if !self.rows.is_empty() {
            graph.run(self.first_turn, &self.rows, &mut self.out);
        }
    }

    /// The results of a row, `width` in all.
    fn results(&mut self, graph: &dyn Graph, turn: u64, row: &[f32], width: usize, out: &mut Vec<f64>) {
        if self.is_scouting {
            self.first_turn = if self.rows.is_empty() { turn } else { self.first_turn };
            self.rows.extend(row);
        } else {
            let (nth, bits) = (turn.wrapping_sub(self.first_turn) as usize, bytemuck::cast_slice::<f32, u32>);
            let foreseen = self.rows.chunks(row.len()).nth(nth).filter(|own| bits(own) == bits(row));
            match foreseen.and_then(|_| self.out.chunks(width).nth(nth)) {
                Some(results) => out.extend(results),
                None => graph.run(turn, row, out),
            }
        }
        out.resize(width, f64::NAN);
    }
}

/// Takes a model with a [`Tap`] through one step. Its window is kept as [`adp_embedded::model::step`] keeps one.
pub(super) fn step(
    plan: &Plan,
    (node, own): (&Node, usize),
    (pasts, ahead): (&mut [Vec<u64>], &mut [Ahead]),
    [known, clock, active]: &[Operand; 3],
    signals: &impl Signals,
) -> Option<Outputs> {
    let stored = plan.program.network(node)?;
    let index = match stored.tap? {
        Tap::Runs(index) => index as usize,
        Tap::Reads { result, errors } => {
            clock.value.0?;
            let runner = &plan.runners[plan.runners.binary_search_by_key(&node.args[1], |runner| runner.node).ok()?];
            let results = &pasts[runner.state][GRAPH_HEAD_WORDS..][(result - errors) as usize..=result as usize];
            let (value, errors) = results.split_last()?;
            let errors: Vec<_> = errors.iter().map(|&bits| (f64::from_bits(bits) as f32).to_bits()).collect();
            let blame =
                if errors.len() > 1 { Blame::new(&mut errors.clone(), &errors, false) } else { Blame::default() };
            let value = Value::real(f64::from_bits(*value));
            return value.is_known().then(|| [value, blame.to_value()]);
        }
    };
    let (network, graph) = (Network::new(&stored.words)?, &plan.program.graphs[index]);
    let ([filled, wait, is_scored, turn], rest) = pasts[own].split_first_chunk_mut::<GRAPH_HEAD_WORDS>()?;
    let (results, row) = rest.split_at_mut(graph.results as usize);
    let row = &mut bytemuck::cast_slice_mut::<_, f32>(row)[..network.values() + graph.carried as usize];
    let is_active = active.value.as_truth() == Some(true);
    if !is_active || known.lapsed || active.lapsed {
        (*filled, *wait, *is_scored) = (0, 0, 0);
        row[network.values()..].fill(0.0);
    }
    if !is_active || known.value.as_truth() != Some(true) {
        return None;
    }
    if clock.sampled {
        let (window, count) = (&mut row[..network.values()], network.inputs.len());
        window.copy_within(count.., 0);
        let newest = window[network.values() - count..].iter_mut().zip(network.inputs).zip(network.scaling());
        newest
            .for_each(|((slot, &input), scaling)| *slot = network::deviations(signals.value(input).as_real(), scaling));
        (*filled, *wait) = (filled.saturating_add(1).min(network.window as u64), wait.saturating_sub(1));
        if *filled == network.window as u64 && *wait == 0 {
            let (mut out, width) = (Vec::new(), results.len() + graph.carried as usize);
            let runner = plan.runners.binary_search_by_key(&own, |runner| runner.state).ok()?;
            ahead[runner].results(&*plan.runners[runner].graph, *turn, row, width, &mut out);
            let (fresh, carried) = out.split_at(results.len());
            results.iter_mut().zip(fresh).for_each(|(to, x)| *to = if x.is_nan() { f64::NAN } else { *x }.to_bits());
            // A state that is not finite would spoil every later run.
            let is_sound = carried.iter().all(|x| x.is_finite());
            row[network.values()..]
                .iter_mut()
                .zip(carried)
                .for_each(|(to, &x)| *to = if is_sound { x as f32 } else { 0.0 });
            (*wait, *is_scored, *turn) = (network.stride.into(), 1, turn.wrapping_add(1));
        }
    }
    (*is_scored != 0).then(|| [Value::real(0.0); 2])
}
