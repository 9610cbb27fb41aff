//! The ONNX files that a policy names. Whoever loads its [`Sources`](crate::Sources) reads and understands them.

use std::sync::Arc;

use rustc_hash::FxHashSet;

/// How a window is laid out in the graph's input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// `[batch, window, inputs]`
    TimeFirst,
    /// `[batch, inputs, window]`
    ChannelsFirst,
    /// `[batch, window * inputs]`
    Flat,
}

/// The output that is compared with the samples, by its name in the graph.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Compared {
    /// With the sample that follows the window.
    Forecast(String),
    /// With the window.
    Reconstruction(String),
}

/// How a declaration uses a graph.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    /// The samples that the graph sees.
    pub window: usize,
    /// The values in each.
    pub inputs: usize,
    /// As written, or else the usual one.
    pub layout: Layout,
    /// Each input that is carried from run to run, with the output that gives its next value.
    pub state: Vec<[String; 2]>,
    /// What the errors are of, if there are any.
    pub compared: Option<Compared>,
}

impl Request {
    /// The samples that the model keeps. A forecast is of one more than the graph sees.
    pub fn samples(&self) -> usize {
        self.window + usize::from(matches!(self.compared, Some(Compared::Forecast(_))))
    }
}

/// An output of a graph, for one window.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Output {
    /// Its name in the graph.
    pub name: String,
    pub values: usize,
    pub is_int: bool,
}

/// A graph that only the ground can run, as the program will hold it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Graph {
    pub encoded: Vec<u8>,
    /// Why it does not fit the shared kernels.
    pub why: String,
    /// The values that it carries from run to run.
    pub carried: u32,
    /// The values that a run gives.
    pub results: u32,
}

/// How the results of a graph are computed. They are the values of its outputs in order; and then, if an output is
/// compared, the errors and their mean.
#[derive(Clone, Debug)]
pub enum Engine {
    /// By the shared kernels: for each result, the words of its layers.
    Layers(Vec<Vec<u32>>),
    /// All at once, on the ground.
    Ground(Arc<Graph>),
}

/// A graph that suits a [`Request`].
#[derive(Clone, Debug)]
pub struct Imported {
    /// Those that are not state.
    pub outputs: Vec<Output>,
    /// How many inputs, from the first, have an error.
    pub errors: usize,
    /// What runs it.
    pub engine: Engine,
}

/// What a result's network is called in a calibrated model.
pub fn result_name(index: usize) -> String {
    format!("result{index}")
}

/// A file that has been read.
pub trait File: std::fmt::Debug + Send + Sync {
    /// The names of the graph's outputs.
    fn outputs(&self) -> Vec<String>;

    /// A checksum of the graph and all its weights, in hexadecimal.
    fn checksum(&self) -> &str;

    /// The bytes that it takes.
    fn size(&self) -> usize;

    /// Checks the graph's shapes and operators against a declaration.
    fn import(&self, request: &Request) -> Result<Arc<Imported>, String>;
}

/// A file, and the spellings of its outputs.
#[derive(Clone, Debug)]
pub(crate) struct Spelled {
    pub file: Arc<dyn File>,
    /// Each output's name; its spelling; and that for a model that has a `score` and an `error` of its own.
    pub names: Vec<[String; 3]>,
}

impl Spelled {
    pub fn new(file: Box<dyn File>) -> Self {
        let outputs = file.outputs();
        let (usual, compared) = (spellings(&outputs, &[]), spellings(&outputs, &["score", "error"]));
        Self {
            names: outputs.into_iter().zip(usual).zip(compared).map(|((a, b), c)| [a, b, c]).collect(),
            file: file.into(),
        }
    }
}

/// A name stays as it is if it can. Otherwise `_` replaces each odd character, stands before a leading digit, and is
/// appended until the name is free.
fn spellings(names: &[String], reserved: &[&str]) -> Vec<String> {
    let stays = |name: &str| name.is_ascii() && crate::is_name(name) && !reserved.contains(&name);
    let mut taken: FxHashSet<_> = names.iter().filter(|name| stays(name)).cloned().collect();
    let spell = |name: &String| {
        if stays(name) {
            return name.clone();
        }
        let mut own: String = name.chars().take(100).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        if own.starts_with(|c: char| c.is_ascii_digit()) {
            own.insert(0, '_');
        }
        while own.len() < 100 && !stays(&own) || !taken.insert(own.clone()) {
            own.push('_');
        }
        own
    };
    names.iter().map(spell).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_output_gets_a_name_of_its_own() {
        let names = ["dense/out:0", "dense_out_0", "17", "not", "score"].map(String::from);
        assert_eq!(super::spellings(&names, &["score"]), ["dense_out_0_", "dense_out_0", "_17", "not_", "score_"]);
    }
}
