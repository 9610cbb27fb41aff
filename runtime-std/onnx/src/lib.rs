//! Checks ONNX graphs, and runs them on the ground with tract. No I/O.
//!
//! [`File::read`] checks a file's structure and inlines its external data. [`File::check`] fits it to a declaration and
//! gives what an artefact holds, which [`prepare`] checks again and makes ready for the engine.

mod file;
pub mod limits;
mod proto;
#[cfg_attr(feature = "tract", path = "tract/mod.rs")]
#[cfg_attr(not(feature = "tract"), path = "absent.rs")]
mod tract;

use prost::Message;

pub use self::file::File;
pub use self::tract::prepare;

/// How an error ends if its operator can run only as layers of the shared kernels.
pub const NOT_ON_THE_GROUND: &str = "it runs only in a graph that fits the shared kernels";

/// How a declaration uses a graph.
#[derive(Clone, PartialEq, Message)]
pub struct Settings {
    /// The samples that the graph sees.
    #[prost(uint32, tag = 1)]
    pub window: u32,
    /// The values in each.
    #[prost(uint32, tag = 2)]
    pub inputs: u32,
    /// Whether all the samples of one input come before those of the next.
    #[prost(bool, tag = 3)]
    pub is_channels_first: bool,
    /// Whether the window has one axis.
    #[prost(bool, tag = 4)]
    pub is_flat: bool,
    /// Each input that is carried from run to run, followed by the output that gives its next value.
    #[prost(string, repeated, tag = 5)]
    pub state: Vec<String>,
    /// The output that is compared with the samples.
    #[prost(string, optional, tag = 6)]
    pub compared: Option<String>,
    /// Whether that is with the sample after the window, and not with the window.
    #[prost(bool, tag = 7)]
    pub is_forecast: bool,
}

/// An output of a graph, for one window.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Output {
    pub name: String,
    pub values: usize,
    pub is_int: bool,
}

/// A graph that suits its settings. Its results are the values of its outputs, and then any errors and their mean.
#[derive(Debug)]
pub struct Checked {
    /// Those that are numbers, and not state.
    pub outputs: Vec<Output>,
    /// How many inputs, from the first, have an error.
    pub errors: usize,
    /// For the program. Its `why` is left empty.
    pub graph: adp_program::Graph,
}

/// The values in a shape. An empty axis counts as 1, since the others may still be looped over.
fn volume(shape: &[u64]) -> u64 {
    shape.iter().fold(1, |product, dim| product.saturating_mul(*dim.max(&1)))
}

/// Text from a file, as a message can show it.
fn shown(text: &str) -> String {
    const LONGEST: usize = 200;
    let start = text.chars().take(LONGEST).map(|c| if c.is_control() { ' ' } else { c });
    start.chain(text.chars().nth(LONGEST).map(|_| '…')).collect()
}
