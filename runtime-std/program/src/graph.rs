//! Imported graphs that only the ground can run.
//!
//! One model's node keeps the window and runs the graph. Each result that the policy reads is a model's node too, which
//! has the first as its clock. The networks of both have no layers.

use adp_embedded::{Node, NodeId, model};
use serde::{Deserialize, Serialize};

use crate::{Network, Parts};

/// A graph, with all its weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    /// What `adp-onnx` reads, and checks again when it does.
    pub encoded: Vec<u8>,
    /// Why it does not fit the shared kernels.
    pub why: String,
    /// The values that it carries from run to run.
    pub carried: u32,
    /// The values that a run gives.
    pub results: u32,
}

/// A network's part in running a graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tap {
    /// It runs the graph with this index.
    Runs(u32),
    /// It reads one result, which may be the mean of so many errors before it.
    #[allow(missing_docs)]
    Reads { result: u32, errors: u32 },
}

impl Parts {
    /// The graph that a node runs, if it does.
    pub fn graph(&self, node: &Node) -> Option<&Graph> {
        let Tap::Runs(index) = self.network(node)?.tap? else { return None };
        self.graphs.get(index as usize)
    }

    /// For each node that runs a graph: the graph, and the samples and the inputs in its window.
    pub fn runners(&self) -> impl Iterator<Item = (&Graph, [usize; 2])> {
        self.nodes.iter().filter_map(|node| {
            let (graph, network) = (self.graph(node)?, model::Network::new(&self.network(node)?.words)?);
            Some((graph, [network.window, network.inputs.len()]))
        })
    }

    pub(crate) fn is_sound_model(&self, id: NodeId, node: &Node, Network { words, tap, .. }: &Network) -> bool {
        let (Some(tap), Some(network)) = (*tap, model::Network::new(words)) else {
            return model::is_well_formed(node, id, words);
        };
        network.inputs.iter().all(|&input| input < id)
            && match tap {
                Tap::Runs(_) => self.graph(node).is_some_and(|graph| {
                    node.count as usize == model::graph_words(network.values(), graph.carried, graph.results)
                }),
                Tap::Reads { result, errors } => {
                    errors <= result.min(network.inputs.len() as u32)
                        && self.graph(&self.nodes[node.args[1] as usize]).is_some_and(|graph| result < graph.results)
                }
            }
    }
}
