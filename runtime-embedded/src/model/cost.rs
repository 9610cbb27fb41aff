//! The most instructions that a model takes on a Cortex-M0.
//!
//! The figures are counts from QEMU at `opt-level = "s"`, on the slowest operands found: soft float takes about twice as
//! long on subnormals.

use super::convolution::Convolution;
use super::integer::{BLOCK, GROUP, NO_LIMIT};
use super::kernel::{Kernel, Layer};
use super::{Network, forest};

const MARGIN_PER_CENT: u64 = 15;

const STEP: u64 = 500;
/// Standardising one input's sample.
const SAMPLE: u64 = 1_200;
/// Moving one value along the window, and copying it for the first layer.
const VALUE: u64 = 13;
const LAYER: u64 = 220;
const BLAME: u64 = 900;
const BLAMED_VALUE: u64 = 62;

const COPY: u64 = 12;
const TREE: u64 = 120;
const BRANCH: u64 = 130;

const ADD: u64 = 225;
const MULTIPLY_ADD: u64 = 430;
const COMPARE: u64 = 36;
const DIVIDE: u64 = 1_100;
const SQRT: u64 = 570;
/// An exponential with the sums around it, or a logarithm.
const EXP: u64 = 3_000;

/// An upper bound on the instructions of one [`step`](super::step), whatever the inputs.
pub fn instructions(network: &Network) -> u64 {
    let (values, channels) = (network.values() as u64, network.inputs.len() as u64);
    let (mut total, mut widest) = (STEP + SAMPLE * channels + VALUE * values, values);
    for layer in network.layers() {
        total += LAYER + layer_instructions(&layer, channels > 1);
        widest = widest.max(layer.outputs as u64);
    }
    if channels > 1 {
        total += BLAME + BLAMED_VALUE * widest;
    }
    total + total * MARGIN_PER_CENT / 100
}

fn layer_instructions(layer: &Layer, is_blamed: bool) -> u64 {
    let (inputs, outputs) = (layer.inputs as u64, layer.outputs as u64);
    match layer.kernel {
        Kernel::Dense => inputs * (30 + outputs * MULTIPLY_ADD) + 10 * outputs,
        Kernel::Int8 | Kernel::Int8Relu => {
            let (blocks, groups) = ((layer.inputs / BLOCK) as u64, (layer.inputs % BLOCK).div_ceil(GROUP) as u64);
            let narrow = if layer.data.get(1).is_some_and(|&limit| limit < NO_LIMIT) { 13 } else { 19 };
            140 + narrow * inputs + 21 * outputs + blocks * (65 + 71 * outputs) + groups * (70 + 19 * outputs)
        }
        Kernel::Distances => {
            let nearest = if is_blamed { (ADD + 20) * inputs + 2 * COMPARE * outputs } else { 0 };
            inputs * (30 + outputs * (MULTIPLY_ADD + 70)) + 10 * outputs + nearest
        }
        Kernel::Statistics => 800 * inputs + (2 * DIVIDE + SQRT) * outputs / 4,
        Kernel::Residual | Kernel::Sum => ADD * inputs,
        Kernel::Relu | Kernel::Max => COMPARE * inputs,
        Kernel::Abs => 8 * inputs,
        Kernel::Square => 240 * inputs,
        Kernel::Sqrt => SQRT * inputs,
        Kernel::Affine => MULTIPLY_ADD * inputs,
        Kernel::ToIntegers => 150 * inputs,
        Kernel::ToReals => 300 * inputs,
        Kernel::Mean | Kernel::Blamed => ADD * inputs + DIVIDE,
        Kernel::Least => {
            layer.data.first().map_or(0, |&count| u64::from(count)) * (2 * COMPARE * inputs + ADD) + DIVIDE
        }
        Kernel::SoftMin => EXP * (inputs + 1),
        Kernel::MeanError => 150 + 17 * inputs,
        Kernel::SquaredError => 150 + 80 * inputs,
        Kernel::SquaredLength => 150 + 63 * inputs,
        Kernel::Forest => {
            let each = forest::trees(layer.data).map(|it| TREE + BRANCH * it.depth as u64 + ADD * it.count as u64);
            COPY * outputs + each.sum::<u64>()
        }
        Kernel::Convolution => Convolution::new(layer.data).map_or(0, |it| {
            let tap = 90 + u64::from(it.channels) * (30 + u64::from(it.filters) * MULTIPLY_ADD);
            COPY * outputs + u64::from(it.positions) * (80 + u64::from(it.taps) * tap)
        }),
        Kernel::Pick => 2 * COPY * outputs,
        Kernel::ArgMax => 2 * COMPARE * inputs + DIVIDE,
        Kernel::Exp | Kernel::Ln => EXP * inputs,
        Kernel::Sigmoid | Kernel::Tanh | Kernel::Softmax => (EXP + DIVIDE) * inputs,
        Kernel::Add | Kernel::Multiply => COPY * outputs + (ADD + 60) * (inputs - outputs.min(inputs)),
        Kernel::Divide => COPY * outputs + (DIVIDE + 300) * (inputs - outputs.min(inputs)),
        Kernel::Greatest | Kernel::Exceeds => COPY * outputs + 4 * COMPARE * (inputs - outputs.min(inputs)),
        Kernel::Graph => COPY * (2 * inputs + layer.data.first().map_or(0, |&held| u64::from(held))),
        Kernel::Hold | Kernel::Recall => 2 * COPY * outputs,
    }
}
