//! The most instructions that a model takes on a Cortex-M0.

use super::Network;
use super::kernel::{Kernel, Layer};

/// An upper bound on the instructions of one [`step`](super::step), whatever the inputs.
pub fn instructions(network: &Network) -> u64 {
    let (values, channels) = (network.values() as u64, network.inputs.len() as u64);
    let blame = if channels > 1 { 350 * values } else { 0 };
    let layers = network.layers().map(|layer| layer_instructions(&layer) + blame);
    3_000 + 1_500 * channels + 30 * values + blame + layers.sum::<u64>()
}

fn layer_instructions(layer: &Layer) -> u64 {
    let (inputs, outputs) = (layer.inputs as u64, layer.outputs as u64);
    let [product, input, output] = match layer.kernel {
        Kernel::Dense => [350, 50, 20],
        Kernel::Int8 => [12, 500, 450],
        Kernel::Distances => [500, 50, 60],
        Kernel::Statistics => [0, 800, 400],
        Kernel::Least => [0, 50 * u64::from(layer.data.first().copied().unwrap_or(0)) + 150, 400],
        Kernel::SoftMin => [0, 3_500, 4_000],
        Kernel::Sqrt => [0, 800, 0],
        _ => [0, 350, 0],
    };
    500 + product * inputs * outputs + input * inputs + output * outputs
}
