//! What a `model` declaration asks for, and what fitting gives back.

use std::collections::BTreeMap;

use adp_embedded::NodeId;

use crate::Span;
use crate::policy::Term;

/// A kind of model, with its settings.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Family {
    /// `layers` runs from the first hidden layer to the narrowest; the decoder mirrors it.
    Autoencoder {
        layers: Vec<usize>,
        epochs: usize,
    },
    Pca {
        components: usize,
    },
    Ridge {
        penalty: f64,
    },
    Elm {
        hidden: usize,
        penalty: f64,
    },
    Novelty,
    Knn {
        neighbours: usize,
        stored: usize,
    },
    Kmeans {
        clusters: usize,
    },
    Mixture {
        clusters: usize,
        components: usize,
    },
    Svm {
        nu: f64,
        stored: usize,
    },
    /// No score: only the least and the greatest value in the training data.
    Range,
    Classifier(Classifier),
    /// Several of one family, each from a seed and a sample of its own.
    Ensemble {
        of: Box<Family>,
        members: usize,
    },
    /// A graph that was trained elsewhere.
    Onnx(Box<Onnx>),
}

/// The settings of an imported graph.
#[derive(Clone, Debug, PartialEq)]
pub struct Onnx {
    /// Its file, as written.
    pub path: String,
    /// Of the graph and its weights.
    pub checksum: String,
    /// How it is fed and read.
    pub request: crate::onnx::Request,
    /// For each input, unless it is empty.
    pub mean: Vec<f64>,
    /// The same.
    pub scale: Vec<f64>,
}

impl Onnx {
    /// Each input's mean and factor.
    pub fn scaling(&self) -> Vec<[f64; 2]> {
        let of = |input| {
            [self.mean.get(input).map_or(0.0, |it| *it), self.scale.get(input).map_or(1.0, |it: &f64| it.recip())]
        };
        (0..self.request.inputs).map(of).collect()
    }
}

/// A model that names a class.
#[derive(Clone, Debug, PartialEq)]
pub struct Classifier {
    /// How it learns.
    pub method: Method,
    /// Each variant's name and number. The first is nominal.
    pub classes: Vec<(String, i64)>,
    /// Whether it sees each input's mean, deviation, least and greatest, in place of the window.
    pub statistics: bool,
    /// Whether rare classes are filled up with windows that lie between their own.
    pub oversample: bool,
}

/// A kind of classifier, with its settings.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Method {
    Plsda { components: usize },
    Svc { cost: f64, gamma: f64, stored: usize },
    Tree { depth: usize, leaf: usize },
    Dense { layers: Vec<usize>, epochs: usize, penalty: f64 },
}

/// The name of the network that gives one class's probability.
pub fn probability_name(class: &str) -> String {
    format!("probabilities[{class}]")
}

/// The name of one member's network for a score.
pub fn member_name(score: &str, member: usize, members: usize) -> String {
    if members == 1 { score.into() } else { format!("{score}[{member}]") }
}

impl Family {
    /// The family of each of its members.
    pub fn single(&self) -> &Self {
        if let Self::Ensemble { of, .. } = self { of } else { self }
    }

    /// How many members it has, which is 1 unless it is an ensemble.
    pub fn members(&self) -> usize {
        if let Self::Ensemble { members, .. } = self { *members } else { 1 }
    }

    /// Its classes and the rest, if it has any.
    pub fn classifier(&self) -> Option<&Classifier> {
        if let Self::Classifier(classifier) = self.single() { Some(classifier) } else { None }
    }

    /// The names of its scores, each with the name of its threshold, which a classifier lacks.
    pub fn scores(&self) -> &'static [[&'static str; 2]] {
        match self {
            Self::Range | Self::Onnx(_) => &[],
            Self::Pca { .. } => &[["score", "threshold"], ["t2", "t2_threshold"]],
            _ => &[["score", "threshold"]],
        }
    }
}

/// How a threshold follows from the scores of held-out data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Threshold {
    /// The mean, and this many deviations.
    Sigma(f64),
    /// This share of the scores is below it.
    Quantile(f64),
    /// Peaks over threshold: a fitted tail puts this share above it.
    Peaks(f64),
}

/// What fitting needs to know of a model, besides its data.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Recipe {
    pub family: Family,
    /// In samples.
    pub window: usize,
    pub stride: u32,
    pub int8: bool,
    pub threshold: Threshold,
}

/// A checked `model`.
#[derive(Debug)]
pub struct Model {
    /// Its full name.
    pub name: String,
    /// Its name in the declaration.
    pub span: Span,
    /// Its declaration from the family on, for people.
    pub text: String,
    /// Its settings.
    pub recipe: Recipe,
    /// What it reads.
    pub inputs: Vec<Term>,
    /// Its `while`.
    pub condition: Option<Term>,
    /// A checksum of its settings and of all that its inputs are computed from.
    pub declaration: u64,
    /// While it is being fitted, and reads no other model that is: the node that takes its samples.
    pub probe: Option<NodeId>,
    /// For a graph with `precision: int8`: what is to be calibrated.
    pub imported: Option<std::sync::Arc<crate::onnx::Imported>>,
}

/// The words of a model's node, and the names of its inputs.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Network {
    pub words: Vec<u32>,
    pub inputs: Vec<String>,
    pub tap: Option<Tap>,
}

/// A network's part in running a graph on the ground, as the program will hold it.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Tap {
    Runs(u32),
    Reads { result: u32, errors: u32 },
}

/// A fitted model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fitted {
    /// The [`Model::declaration`] that it was fitted for.
    pub declaration: u64,
    /// The network of each score, with no nodes for its inputs yet.
    pub networks: BTreeMap<String, Vec<u32>>,
    /// Its thresholds and other constants.
    pub constants: BTreeMap<String, f64>,
}

/// A checked `cases` declaration.
#[derive(Debug)]
pub struct Library {
    /// Its name.
    pub name: String,
    /// Its name in the declaration.
    pub span: Span,
    /// Its declaration after the `=`, for people.
    pub text: String,
    /// The operators' file, from the folder of the policy.
    pub file: String,
    /// Whether its features are the values of its signals, and not of their windows.
    pub is_embedding: bool,
    /// The nodes that cases are compared by. Each has state.
    pub features: Vec<NodeId>,
    /// For each of those, the signal that it is of.
    pub signals: Vec<String>,
    /// The greatest distance that is near.
    pub within: f64,
    /// The most cases that an event names.
    pub nearest: u32,
    /// A checksum of its file's name and of all that its features are computed from.
    pub declaration: u64,
    /// The [`Built::bytes`], unless it is being built.
    pub built: Option<Vec<u8>>,
}

/// A library as `adpc fit` has built it.
#[derive(Clone, Debug)]
pub struct Built {
    /// The [`Library::declaration`] that it was built for.
    pub declaration: u64,
    /// The [`Library::file`] that it was built from.
    pub file: String,
    /// The checksum that this had.
    pub file_sha256: String,
    /// Its cases, in the ground format.
    pub bytes: Vec<u8>,
}

/// The fitted models that a policy is checked with.
#[derive(Clone, Debug, Default)]
pub struct Models {
    /// By name, which starts with `SPACECRAFT.` for a model of one spacecraft; or why it cannot be loaded.
    pub fitted: BTreeMap<String, Result<Fitted, String>>,
    /// The libraries of past cases, in the same way.
    pub libraries: BTreeMap<String, Result<Built, String>>,
    /// Why none can be loaded.
    pub failure: Option<String>,
    /// The command that fits them.
    pub command: String,
    /// Whether they are being fitted, so that a missing one is no error and only gives unknown.
    pub is_fitting: bool,
}
