//! The kernels that take a vector as rows, or that move its values.

use adp_embedded::model::convolution::Convolution;
use adp_embedded::model::kernel::{Kernel, Layer};

use super::Builder;
use crate::onnx::proto::{Attribute, FLOAT, INT32, INT64};
use crate::onnx::{ML, trees};

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

impl Builder {
    pub(super) fn forest(&mut self, x: &str, layer: &Layer, name: &str) -> String {
        let sums = self.listed("TreeEnsembleRegressor", &[x], trees::attributes(layer.data, layer.outputs));
        self.graph.node.last_mut().into_iter().for_each(|node| (node.name, node.domain) = (name.into(), ML.into()));
        sums
    }

    pub(super) fn convolution(&mut self, x: &str, layer: &Layer, name: &str) -> String {
        let Some(it) = Convolution::new(layer.data) else { return x.into() };
        let [steps, channels, positions, filters, taps, stride, dilation, padding] =
            [it.steps, it.channels, it.positions, it.filters, it.taps, it.stride, it.dilation, it.padding]
                .map(i64::from);
        let (head, rest) = layer.data.split_at(Convolution::WORDS);
        let (bias, weights) = rest.split_at(filters as usize);
        let head = self.tensor(format!("{name}.shape"), INT32, &[head.len()], bytes(head));
        let bias = self.tensor(format!("{name}.bias"), FLOAT, &[bias.len()], bytes(bias));
        let shape = [taps, channels, filters].map(|size| size as usize);
        let weights = self.tensor(format!("{name}.weights"), FLOAT, &shape, bytes(weights));
        let weights = self.listed("Transpose", &[&weights], vec![Attribute::list("perm", &[2, 1, 0])]);

        let [head, batch] = [self.with("Cast", &[&head], &[("to", INT64.into())]), self.whole(0)];
        let sizes = self.constant(INT64, &[2], &[1i64, 2].map(i64::to_le_bytes).concat());
        let sizes = self.op("Gather", &[&head, &sizes]);
        let shape = self.with("Concat", &[&batch, &sizes], &[("axis", 0)]);
        let x = self.op("Reshape", &[x, &shape]);
        let swap = || vec![Attribute::list("perm", &[0, 2, 1])];
        let x = self.listed("Transpose", &[&x], swap());
        let after = ((positions - 1) * stride + (taps - 1) * dilation + 1 - padding - steps).max(0);
        let settings = [("strides", &[stride][..]), ("dilations", &[dilation]), ("pads", &[padding, after])];
        let x =
            self.listed("Conv", &[&x, &weights, &bias], settings.map(|(name, it)| Attribute::list(name, it)).into());
        let x = self.listed("Transpose", &[&x], swap());
        let x = self.slice(&x, 0, positions);
        self.op("Flatten", &[&x])
    }

    pub(super) fn pick(&mut self, x: &str, layer: &Layer, name: &str) -> String {
        let places = self.tensor(format!("{name}.places"), INT32, &[layer.outputs], bytes(layer.data));
        self.with("Gather", &[x, &places], &[("axis", 1)])
    }

    /// [`Kernel::Add`] and its like.
    pub(super) fn fold(&mut self, x: &str, layer: &Layer, op: &str) -> String {
        let width = layer.outputs as i64;
        let first = self.slice(x, 0, width);
        (1..layer.inputs as i64 / width).fold(first, |joined, row| {
            let row = self.slice(x, row * width, (row + 1) * width);
            let joined = self.op(op, &[&joined, &row]);
            self.with("Cast", &[&joined], &[("to", FLOAT.into())])
        })
    }

    /// [`Kernel::Graph`], [`Kernel::Hold`] and [`Kernel::Recall`].
    pub(super) fn store(&mut self, x: &str, layer: &Layer, name: &str) -> String {
        self.tensor(format!("{name}.place"), INT32, &[1], bytes(layer.data));
        let (place, held) = (layer.data.first().map_or(0, |&place| place.into()), self.held.clone());
        match layer.kernel {
            Kernel::Graph => {
                let pads = self.constant(INT64, &[4], &[0, 0, 0, place].map(i64::to_le_bytes).concat());
                let padded = self.op("Pad", &[x, &pads]);
                self.held = self.slice(&padded, layer.inputs as i64, i64::MAX);
            }
            Kernel::Hold => {
                let [before, after] = [(0, place), (place + layer.inputs as i64, i64::MAX)]
                    .map(|(start, end)| self.slice(&held, start, end));
                self.held = self.with("Concat", &[&before, x, &after], &[("axis", 1)]);
            }
            _ => {
                let more = self.slice(&held, place, place + (layer.outputs - layer.inputs) as i64);
                return self.with("Concat", &[x, &more], &[("axis", 1)]);
            }
        }
        x.into()
    }
}
