//! Reads an expression of a policy, by way of a limit that is added for it.

use adp_embedded::{Node, NodeId};
use adp_runtime::program::Walker;
use adp_runtime::{Engine, Program, Sample};

const NAME: &str = "adpc_score_probe";

/// A policy's text with a limit on `expression`, which makes the engine compute it. See [`crate::Settings::score`].
pub fn with_probe(policy: &str, expression: &str) -> String {
    // The expression is its own bound, which suits every type and unit, and never holds.
    format!("{policy}\nlimit {NAME} on ({expression}) {{\n    shadow\n    watch != ({expression})\n}}\n")
}

pub(crate) struct Probe {
    pub monitor: usize,
    node: NodeId,
    is_int: bool,
    /// The channels whose samples the expression has, rising.
    clocks: Vec<NodeId>,
}

impl Probe {
    pub fn find(program: &Program) -> Option<Self> {
        let monitor = program.monitor(NAME)? as usize;
        let subject = program.monitors[monitor].subject?;
        let mut clocks = Walker::new(&program.nodes).along([subject.node], Node::clocks).to_vec();
        clocks.retain(|&node| (node as usize) < program.channels.len());
        clocks.sort_unstable();
        Some(Self { monitor, node: subject.node, is_int: subject.int, clocks })
    }

    /// Its sample in the frame that the engine has just taken, if it has one. Unknown is NaN.
    pub fn sample(&self, engine: &Engine, frame: &[(u32, Sample)]) -> Option<f64> {
        let is_sampled =
            self.clocks.is_empty() || frame.iter().any(|(channel, _)| self.clocks.binary_search(channel).is_ok());
        let value = engine.value(self.node);
        is_sampled.then(|| if self.is_int { value.as_int().map_or(f64::NAN, |it| it as f64) } else { value.as_real() })
    }
}
