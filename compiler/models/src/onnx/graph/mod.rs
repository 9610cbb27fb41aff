//! Each kernel in ONNX's operators.

mod integer;
mod layout;

use adp_embedded::model::Network;
use adp_embedded::model::kernel::{Kernel, Layer};
use adp_embedded::model::network::MAX_DEVIATIONS;

use super::proto::{Attribute, DOUBLE, FLOAT, Graph, INT64, Node, Tensor, ValueInfo};

pub const MEAN: &str = "inputs.mean";
pub const FACTOR: &str = "inputs.factor";

pub struct Builder {
    pub graph: Graph,
    /// The standardised window: by sample and input, and flat as the first layer reads it.
    rows: String,
    flat: String,
    /// What a graph holds aside.
    held: String,
}

impl Builder {
    pub fn new(network: &Network) -> Self {
        let input = vec![ValueInfo::batch("window", &[network.window, network.inputs.len()])];
        let mut this = Self {
            graph: Graph { name: "adp".into(), input, ..Graph::default() },
            rows: String::new(),
            flat: String::new(),
            held: String::new(),
        };
        let [mean, factor] = [(MEAN, 0), (FACTOR, 1)].map(|(name, part)| {
            this.tensor(
                name.into(),
                DOUBLE,
                &[network.inputs.len()],
                network.scaling().flat_map(|pair| pair[part].to_le_bytes()).collect(),
            )
        });
        let x = this.with("Cast", &["window"], &[("to", DOUBLE.into())]);
        let x = this.op("Sub", &[&x, &mean]);
        let x = this.op("Mul", &[&x, &factor]);
        let x = this.with("Cast", &[&x], &[("to", FLOAT.into())]);
        let rows = if network.held().is_some() { x } else { this.clip(&x, MAX_DEVIATIONS) };
        let flat = this.op("Flatten", &[&rows]);
        Self { flat: if network.is_integer() { this.integers(&flat) } else { flat }, rows, ..this }
    }

    /// Adds an output.
    pub fn score(&mut self, name: &str, network: &Network) {
        let (mut x, mut width) = (self.flat.clone(), network.values());
        let mut scale = if network.is_integer() { self.number(1.0) } else { String::new() };
        for (index, layer) in network.layers().enumerate() {
            if layer.inputs < width {
                x = self.slice(&x, 0, layer.inputs as i64);
            }
            (x, width) = (self.layer(&x, &mut scale, &layer, &format!("{name}.{index}")), layer.outputs);
        }
        let axes = self.whole(1);
        self.graph.node.push(Node {
            input: vec![x, axes],
            output: vec![name.into()],
            op_type: "Squeeze".into(),
            ..Node::default()
        });
        self.graph.output.push(ValueInfo::batch(name, &[]));
    }

    fn layer(&mut self, x: &str, scale: &mut String, layer: &Layer, name: &str) -> String {
        let (inputs, outputs, mut bytes) =
            (layer.inputs, layer.outputs, layer.data.iter().flat_map(|word| word.to_le_bytes()));
        let mut data = |this: &mut Self, part: &str, shape: &[usize]| {
            let length = shape.iter().product::<usize>() * 4;
            this.tensor(format!("{name}.{part}"), FLOAT, shape, bytes.by_ref().take(length).collect())
        };
        match layer.kernel {
            Kernel::Dense => {
                let (bias, weights) = (data(self, "bias", &[outputs]), data(self, "weights", &[inputs, outputs]));
                self.op("Gemm", &[x, &weights, &bias])
            }
            Kernel::Int8 | Kernel::Int8Relu => self.integer_dense(x, scale, layer, name),
            Kernel::MeanError | Kernel::SquaredError | Kernel::SquaredLength => {
                self.integer_score(x, scale, layer, name)
            }
            Kernel::Affine => {
                let [factors, offsets] = ["factors", "offsets"].map(|part| data(self, part, &[outputs]));
                self.affine(x, &factors, &offsets)
            }
            Kernel::Distances => {
                let (points, axes) = (data(self, "points", &[inputs, outputs]), self.whole(2));
                let x = self.op("Unsqueeze", &[x, &axes]);
                let apart = self.op("Sub", &[&x, &points]);
                self.reduce("ReduceSumSquare", &apart, false)
            }
            Kernel::Statistics => self.statistics(),
            Kernel::Residual => {
                let end = self.window_end(outputs);
                self.op("Sub", &[x, &end])
            }
            Kernel::Forest => self.forest(x, layer, name),
            Kernel::Convolution => self.convolution(x, layer, name),
            Kernel::Pick => self.pick(x, layer, name),
            Kernel::ArgMax => {
                let place = self.with("ArgMax", &[x], &[("axis", 1)]);
                self.with("Cast", &[&place], &[("to", FLOAT.into())])
            }
            Kernel::Exp => self.op("Exp", &[x]),
            Kernel::Ln => self.op("Log", &[x]),
            Kernel::Sigmoid => self.op("Sigmoid", &[x]),
            Kernel::Tanh => self.op("Tanh", &[x]),
            Kernel::Softmax => self.op("Softmax", &[x]),
            Kernel::Add => self.fold(x, layer, "Add"),
            Kernel::Multiply => self.fold(x, layer, "Mul"),
            Kernel::Divide => self.fold(x, layer, "Div"),
            Kernel::Greatest => self.fold(x, layer, "Max"),
            Kernel::Exceeds => self.fold(x, layer, "Greater"),
            Kernel::Graph | Kernel::Hold | Kernel::Recall => self.store(x, layer, name),
            Kernel::ToIntegers => {
                *scale = self.number(1.0);
                let x = self.clip(x, MAX_DEVIATIONS);
                self.integers(&x)
            }
            Kernel::ToReals => self.reals(x, scale),
            Kernel::Relu => self.op("Relu", &[x]),
            Kernel::Abs => self.op("Abs", &[x]),
            Kernel::Square => self.op("Mul", &[x, x]),
            Kernel::Sqrt => self.op("Sqrt", &[x]),
            Kernel::Mean | Kernel::Blamed => self.reduce("ReduceMean", x, true),
            Kernel::Sum => self.reduce("ReduceSum", x, true),
            Kernel::Max => self.reduce("ReduceMax", x, true),
            Kernel::Least => {
                let count = self.tensor(format!("{name}.count"), INT64, &[1], bytes.chain([0; 4]).collect());
                let least = self.with("TopK", &[x, &count], &[("largest", 0)]);
                self.graph.node.last_mut().into_iter().for_each(|node| node.output.push(format!("{least}_places")));
                self.reduce("ReduceMean", &least, true)
            }
            Kernel::SoftMin => {
                let x = self.op("Neg", &[x]);
                let x = self.reduce("ReduceLogSumExp", &x, true);
                self.op("Neg", &[&x])
            }
        }
    }

    fn window_end(&mut self, width: usize) -> String {
        self.slice(&self.flat.clone(), -(width as i64), i64::MAX)
    }

    fn statistics(&mut self) -> String {
        let rows = self.rows.clone();
        let [mean, low, high] = ["ReduceMean", "ReduceMin", "ReduceMax"].map(|op| self.reduce(op, &rows, true));
        let apart = self.op("Sub", &[&rows, &mean]);
        let squares = self.op("Mul", &[&apart, &apart]);
        let variance = self.reduce("ReduceMean", &squares, true);
        let deviation = self.op("Sqrt", &[&variance]);
        let all = self.with("Concat", &[&mean, &deviation, &low, &high], &[("axis", 1)]);
        self.op("Flatten", &[&all])
    }

    fn affine(&mut self, x: &str, factors: &str, offsets: &str) -> String {
        let x = self.op("Mul", &[x, factors]);
        self.op("Add", &[&x, offsets])
    }

    fn clip(&mut self, x: &str, most: f32) -> String {
        let [low, high] = [-most, most].map(|bound| self.constant(FLOAT, &[], &bound.to_le_bytes()));
        self.op("Clip", &[x, &low, &high])
    }

    fn slice(&mut self, x: &str, start: i64, end: i64) -> String {
        let [start, end, axes] = [start, end, 1].map(|number| self.whole(number));
        self.op("Slice", &[x, &start, &end, &axes])
    }

    /// Along the axis after the batch.
    fn reduce(&mut self, op: &str, x: &str, keeps_axis: bool) -> String {
        let axes = self.whole(1);
        self.with(op, &[x, &axes], &[("keepdims", keeps_axis.into())])
    }

    fn op(&mut self, op: &str, inputs: &[&str]) -> String {
        self.with(op, inputs, &[])
    }

    fn with(&mut self, op: &str, inputs: &[&str], attributes: &[(&str, i64)]) -> String {
        self.listed(op, inputs, attributes.iter().map(|(name, value)| Attribute::new(name, *value)).collect())
    }

    fn listed(&mut self, op: &str, inputs: &[&str], attribute: Vec<Attribute>) -> String {
        let (name, input) = (format!("x{}", self.graph.node.len()), inputs.iter().map(|name| (*name).into()).collect());
        self.graph.node.push(Node {
            input,
            output: vec![name.clone()],
            op_type: op.into(),
            attribute,
            ..Node::default()
        });
        name
    }

    fn whole(&mut self, number: i64) -> String {
        self.constant(INT64, &[1], &number.to_le_bytes())
    }

    fn constant(&mut self, data_type: i32, shape: &[usize], bytes: &[u8]) -> String {
        self.tensor(format!("c{}", self.graph.initializer.len()), data_type, shape, bytes.into())
    }

    fn tensor(&mut self, name: String, data_type: i32, shape: &[usize], raw_data: Vec<u8>) -> String {
        let dims = shape.iter().map(|&size| size as i64).collect();
        self.graph.initializer.push(Tensor { dims, data_type, name: name.clone(), raw_data, ..Tensor::default() });
        name
    }
}
