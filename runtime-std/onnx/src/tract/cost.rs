//! The memory and the work of a node, from its shapes.

use tract_onnx::pb::NodeProto;
use tract_onnx::tract_hir::internal::{TractResult, bail, ensure};

use super::operators::ints;
use crate::{limits, volume};

/// What a run takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spent {
    pub values: u64,
    pub work: u64,
}

/// The values in an attribute that is a shape.
pub fn extent(node: &NodeProto, attribute: &str) -> u64 {
    volume(&ints(node, attribute).iter().map(|it| it.unsigned_abs()).collect::<Vec<_>>())
}

/// What a node's cost depends on, besides its shapes.
#[derive(Clone, Debug)]
pub struct Priced {
    pub operator: String,
    /// The values in its `kernel_shape`.
    kernel: u64,
    /// The work of its subgraphs.
    pub body: u64,
}

impl Priced {
    pub fn new(node: &NodeProto) -> Self {
        Self { operator: node.op_type.clone(), kernel: extent(node, "kernel_shape"), body: 0 }
    }

    /// Adds its cost to the graph's, from above where that is not exact.
    pub fn add_to(
        &self,
        Spent { values, work: before }: Spent,
        inputs: &[Vec<u64>],
        outputs: &[Vec<u64>],
    ) -> TractResult<Spent> {
        if let Some(shape) = outputs.iter().find(|it| volume(it) > limits::TENSOR_VALUES || it.len() > limits::RANK) {
            bail!("its output has more than {} values or {} axes: {shape:?}", limits::TENSOR_VALUES, limits::RANK);
        }
        let of = |index: usize| inputs.get(index).map_or(1.0, |shape| volume(shape) as f64);
        let axis = |index: usize, axis: Option<usize>| {
            let shape = inputs.get(index).map_or(&[][..], Vec::as_slice);
            axis.map_or(shape.last(), |axis| shape.get(axis)).map_or(1.0, |&size| size.max(1) as f64)
        };
        let (read, written) =
            ((0..inputs.len()).map(of).sum::<f64>(), outputs.iter().map(|it| volume(it) as f64).sum::<f64>());
        let weights = if self.operator.starts_with("QLinear") { 3 } else { 1 };
        let (work, scratch) = match self.operator.as_str() {
            "Conv" | "ConvInteger" | "QLinearConv" => {
                let work = written * of(weights) / axis(weights, Some(0));
                (work, work / axis(weights, Some(0)) * axis(0, Some(1)) / axis(weights, Some(1)))
            }
            "ConvTranspose" => {
                let work = of(0) * of(1) / axis(1, Some(0));
                (work, work / axis(1, Some(0)))
            }
            "MatMul" | "MatMulInteger" | "MatMulNBits" | "QLinearMatMul" => (written * axis(0, None), 0.0),
            "Gemm" => ((of(0) * of(1) * written).sqrt(), 0.0),
            "Einsum" => (((0..inputs.len()).map(of).product::<f64>() * written).sqrt(), 0.0),
            "LSTM" | "GRU" | "RNN" => {
                let steps = of(0) / axis(0, None);
                (steps * (of(1) + of(2)), steps * of(1) / axis(1, None))
            }
            operator if operator.ends_with("Attention") => (of(0) * of(1), of(0) * of(1) / axis(0, None).powi(2)),
            "Scan" => (inputs.iter().flatten().max().map_or(1.0, |&turns| turns as f64) * self.body as f64, 0.0),
            _ => (written * self.kernel as f64, 0.0),
        };
        let spent = Spent {
            values: values.saturating_add((written + scratch) as u64),
            work: before.saturating_add(work.max(read) as u64),
        };
        ensure!(spent.values <= limits::RUN_VALUES, "a run would compute more than {} values", limits::RUN_VALUES);
        ensure!(spent.work <= limits::RUN_WORK, "a run would take more than {} multiply-adds", limits::RUN_WORK);
        Ok(spent)
    }
}
