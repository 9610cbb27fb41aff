//! Graphs through tract.

mod bind;
mod cost;
mod failure;
mod guard;
mod lanes;
mod operators;
mod plan;

use std::sync::{Arc, Mutex, PoisonError};

use prost::Message;

use self::lanes::Lanes;
use self::plan::Plan;
use crate::{Checked, File, Settings};

/// A graph as an artefact holds it.
#[derive(Message)]
struct Stored {
    #[prost(message, required, tag = 1)]
    settings: Settings,
    #[prost(bytes = "vec", tag = 2)]
    onnx: Vec<u8>,
}

impl File {
    /// Checks the operators, the shapes and the cost of a run. An error names its node.
    pub fn check(&self, settings: &Settings) -> Result<Checked, String> {
        let plan = Plan::new(self, settings, 1)?;
        let (carried, results) = (plan.carried as u32, plan.results as u32);
        let encoded = Stored { settings: settings.clone(), onnx: self.bytes().into() }.encode_to_vec();
        let graph = adp_program::Graph { encoded, why: String::new(), carried, results };
        Ok(Checked { outputs: plan.outputs, errors: plan.errors, graph })
    }
}

/// One of a program's graphs, ready to run on windows of so many samples and inputs.
pub fn prepare(graph: &adp_program::Graph, shape: [usize; 2]) -> Result<Arc<dyn adp_engine::Graph>, String> {
    /// A fleet, a report or a back-test compiles one graph many times.
    static RECENT: Mutex<Vec<(Vec<u8>, Arc<Lanes>)>> = Mutex::new(Vec::new());
    const MAX_RECENT: usize = 4;

    let recent = || RECENT.lock().unwrap_or_else(PoisonError::into_inner);
    let known = recent().iter().find(|(encoded, _)| *encoded == graph.encoded).map(|(_, lanes)| lanes.clone());
    let lanes = match known {
        Some(lanes) => lanes,
        None => {
            let Stored { settings, onnx } = Stored::decode(&graph.encoded[..]).map_err(|_| "it is damaged")?;
            let file = File::read(&onnx, |_| Err("an artefact has no other files".into()))?;
            let (lanes, mut recent) = (Arc::new(Lanes::new(&file, &settings)?), recent());
            recent.insert(0, (graph.encoded.clone(), lanes.clone()));
            recent.truncate(MAX_RECENT);
            lanes
        }
    };
    let plan = lanes.plan();
    if (plan.shape(), plan.carried, plan.results) != (shape, graph.carried as usize, graph.results as usize) {
        return Err("it does not suit the model that runs it".into());
    }
    Ok(lanes)
}
