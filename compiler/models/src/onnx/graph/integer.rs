//! The integer kernels in ONNX's operators. They work on doubles, which hold every intermediate exactly.

use adp_embedded::model::integer::{
    BLOCK, GROUP, INPUT_BITS, MAX_EXPONENT, MULTIPLIER_BITS, NO_LIMIT, ONE, SUM_SHIFT, WEIGHT_ZERO,
};
use adp_embedded::model::kernel::{Kernel, Layer};

use super::Builder;
use crate::onnx::proto::{Attribute, DOUBLE, FLOAT, INT32, INT64, UINT8};

impl Builder {
    /// Standardised inputs in fixed point.
    pub(super) fn integers(&mut self, x: &str) -> String {
        let x = self.double(x);
        let (sign, magnitude) = (self.op("Sign", &[&x]), self.op("Abs", &[&x]));
        let magnitude = self.by("Mul", &magnitude, ONE.into());
        let magnitude = self.op("Ceil", &[&magnitude]);
        self.op("Mul", &[&sign, &magnitude])
    }

    pub(super) fn reals(&mut self, x: &str, scale: &str) -> String {
        let x = self.op("Mul", &[x, scale]);
        let x = self.by("Div", &x, ONE.into());
        self.with("Cast", &[&x], &[("to", FLOAT.into())])
    }

    /// `scale` is two to the exponent of `x`, and becomes that of the result.
    pub(super) fn integer_dense(&mut self, x: &str, scale: &mut String, layer: &Layer, name: &str) -> String {
        let (outputs, mut bytes) = (layer.outputs, layer.data.iter().flat_map(|word| word.to_le_bytes()));
        let mut data = |this: &mut Self, part: &str, kind: i32, shape: &[usize]| {
            let length = shape.iter().product::<usize>() * if kind == UINT8 { 1 } else { 4 };
            let tensor = this.tensor(format!("{name}.{part}"), kind, shape, bytes.by_ref().take(length).collect());
            this.double(&tensor)
        };
        let [shift, limit] = ["shift", "limit"].map(|part| data(self, part, INT32, &[1, 1]));
        let words = data(self, "bias_and_multiplier", INT32, &[outputs]);
        let mut parts = Vec::new();
        for (part, count, width) in
            [("blocks", layer.inputs / BLOCK, BLOCK), ("groups", (layer.inputs % BLOCK).div_ceil(GROUP), GROUP)]
        {
            if count > 0 {
                let stored = data(self, part, UINT8, &[count, outputs, width]);
                parts.push(self.by_input(&stored, outputs));
            }
        }
        let weights = self.with("Concat", &parts.iter().map(String::as_str).collect::<Vec<_>>(), &[("axis", 0)]);
        let [start, end] = [0, layer.inputs as i64].map(|row| self.whole(row));
        let weights = self.op("Slice", &[&weights, &start, &end]);
        let weights = self.by("Sub", &weights, WEIGHT_ZERO.into());
        let [half, bias_unit, sum_unit] = [0.5, power(MULTIPLIER_BITS), power(SUM_SHIFT)].map(|it| self.number(it));
        let bias = self.shift_down(&words, &bias_unit);
        let high_bits = self.op("Mul", &[&bias, &bias_unit]);
        let multipliers = self.op("Sub", &[&words, &high_bits]);

        let (x, unit) = if layer.data[1] < NO_LIMIT {
            let high = self.shift_down(&limit, scale);
            let (low, x) = (self.op("Neg", &[&high]), self.op("Min", &[x, &high]));
            let low = self.by("Sub", &low, 1.0);
            (self.op("Max", &[&x, &low]), self.unit(&high))
        } else {
            (x.to_owned(), self.unit(x))
        };
        let gain = self.op("Pow", &[&half, &shift]);
        let gain = self.op("Mul", &[&gain, &unit]);
        let gain = self.op("Mul", &[&gain, scale]);
        let (down, up) = (self.by("Min", &gain, 1.0), self.by("Max", &gain, 1.0));
        *scale = self.by("Min", &up, power(MAX_EXPONENT));

        let x = self.shift_down(&x, &unit);
        let x = self.op("MatMul", &[&x, &weights]);
        let x = self.by("Add", &x, power(SUM_SHIFT - 1));
        let x = self.shift_down(&x, &sum_unit);
        let x = self.op("Mul", &[&x, &multipliers]);
        let x = self.op("Mul", &[&x, &down]);
        let (x, bias) = (self.op("Floor", &[&x]), self.shift_down(&bias, scale));
        let x = self.op("Add", &[&x, &bias]);
        if layer.kernel == Kernel::Int8Relu { self.by("Max", &x, 0.0) } else { x }
    }

    pub(super) fn integer_score(&mut self, x: &str, scale: &str, layer: &Layer, name: &str) -> String {
        let mut x = x.to_owned();
        if layer.kernel != Kernel::SquaredLength {
            let seen = self.window_end(layer.inputs);
            let seen = self.shift_down(&seen, scale);
            x = self.op("Sub", &[&x, &seen]);
        }
        let (total, scale) = if layer.kernel == Kernel::MeanError {
            (self.reduce("ReduceL1", &x, true), scale.to_owned())
        } else {
            (self.reduce("ReduceSumSquare", &x, true), self.op("Mul", &[scale, scale]))
        };
        let total = self.by("Min", &total, u64::MAX as f64);
        let total = self.op("Mul", &[&total, &scale]);
        let total = self.with("Cast", &[&total], &[("to", FLOAT.into())]);
        let factor = layer.data.iter().flat_map(|word| word.to_le_bytes()).collect();
        let factor = self.tensor(format!("{name}.factor"), FLOAT, &[1], factor);
        self.op("Mul", &[&total, &factor])
    }

    /// Stored weights as a matrix with a row for each input.
    fn by_input(&mut self, stored: &str, outputs: usize) -> String {
        let x = self.op("Transpose", &[stored]);
        self.graph
            .node
            .last_mut()
            .into_iter()
            .for_each(|node| node.attribute.push(Attribute::list("perm", &[0, 2, 1])));
        let shape = self.constant(INT64, &[2], [-1, outputs as i64].map(i64::to_le_bytes).as_flattened());
        self.op("Reshape", &[&x, &shape])
    }

    /// The least power of two that brings a window's inputs within their bits: 1 and each power that does not.
    fn unit(&mut self, x: &str) -> String {
        let powers: Vec<_> = (0..31 - INPUT_BITS).flat_map(|bit| power(bit).to_le_bytes()).collect();
        let powers = self.constant(DOUBLE, &[powers.len() / 8], &powers);
        // Two's complement reaches one further below zero.
        let centred = self.by("Add", x, 0.5);
        let magnitudes = self.op("Abs", &[&centred]);
        let largest = self.reduce("ReduceMax", &magnitudes, true);
        let largest = self.by("Div", &largest, power(INPUT_BITS));
        let is_too_small = self.op("GreaterOrEqual", &[&largest, &powers]);
        let is_too_small = self.double(&is_too_small);
        let too_small = self.op("Mul", &[&is_too_small, &powers]);
        let sum = self.reduce("ReduceSum", &too_small, true);
        self.by("Add", &sum, 1.0)
    }

    fn shift_down(&mut self, x: &str, unit: &str) -> String {
        let x = self.op("Div", &[x, unit]);
        self.op("Floor", &[&x])
    }

    fn by(&mut self, op: &str, x: &str, number: f64) -> String {
        let number = self.number(number);
        self.op(op, &[x, &number])
    }

    pub(super) fn number(&mut self, number: f64) -> String {
        self.constant(DOUBLE, &[], &number.to_le_bytes())
    }

    fn double(&mut self, x: &str) -> String {
        self.with("Cast", &[x], &[("to", DOUBLE.into())])
    }
}

fn power(bits: u32) -> f64 {
    f64::from(1u32 << bits)
}
