//! Products with constant matrices, and what slides along time.

use adp_embedded::model::convolution::Convolution;
use adp_embedded::model::kernel::Kernel;
use adp_embedded::model::network::MAX_WIDTH;

use super::Made;
use super::call::Call;
use super::steps::{Cell, Steps, Work, constants};
use super::tensor::Tensor;

pub fn run(call: &mut Call) -> Made<Tensor> {
    match call.node.op_type.as_str() {
        "Gemm" => gemm(call),
        "MatMul" => product(&*call.input(0)?, &*call.input(1)?, call.steps),
        "Conv" => convolve(call),
        "BatchNormalization" => normalise(call),
        _ => pool(call),
    }
}

fn gemm(call: &mut Call) -> Made<Tensor> {
    let mut matrix = |nth, name| match call.input(nth)? {
        x if x.shape.len() == 2 => x.transposed(if call.whole(name, 0) == 0 { &[0, 1] } else { &[1, 0] }, call.steps),
        x => Err(format!("it takes matrices, and not a tensor of {:?}", x.shape)),
    };
    let (a, b) = (matrix(0, "transA")?, matrix(1, "transB")?);
    let (mut y, alpha, beta) = (product(&a, &b, call.steps)?, call.real("alpha", 1.0), call.real("beta", 1.0));
    if alpha != 1.0 {
        y.cells = call.steps.with(Kernel::Multiply, &y.cells, alpha)?;
    }
    if call.has(2) {
        let bias = call.input(2)?.broadcast(&y.shape, call.steps)?;
        let bias = call.steps.with(Kernel::Multiply, &bias.cells, beta)?;
        y.cells = call.steps.each(Kernel::Add, &[&y.cells, &bias])?;
    }
    Ok(y)
}

/// With its last two axes exchanged.
fn turned(x: &Tensor, steps: &mut Steps) -> Made<Tensor> {
    let mut order: Vec<_> = (0..x.shape.len()).collect();
    order[x.shape.len().saturating_sub(2)..].reverse();
    x.transposed(&order, steps)
}

fn product(a: &Tensor, b: &Tensor, steps: &mut Steps) -> Made<Tensor> {
    let Some(weights) = constants(&b.cells).filter(|_| matches!(b.shape.len(), 1 | 2) && !a.is_whole) else {
        if constants(&a.cells).is_none() || a.shape.len() != 2 || b.shape.len() < 2 || a.is_whole || b.is_whole {
            return Err("neither of its factors is a constant matrix of reals".into());
        }
        return turned(&product(&turned(b, steps)?, &turned(a, steps)?, steps)?, steps);
    };
    let (inputs, outputs) = (b.shape[0], weights.len() / b.shape[0]);
    let Some((_, rows)) = a.shape.split_last().filter(|(last, _)| **last == inputs) else {
        return Err(format!("a tensor of {:?} cannot be multiplied by one of {:?}", a.shape, b.shape));
    };
    let weight = |input: usize, output: usize| weights[input * outputs + output] as f32;
    let cells = match a.cells.len() / inputs {
        1 => steps.dense(&a.cells, &vec![0.0; outputs], weight)?,
        count => {
            let slide = Slide { steps: count, positions: count, taps: 1, stride: 1, dilation: 1, padding: 0 };
            slide.filter(a.cells.clone(), &vec![0.0; outputs], |_, input, output| weight(input, output), steps)?
        }
    };
    Ok(Tensor { shape: [rows, &b.shape[1..]].concat(), cells, is_whole: false })
}

fn normalise(call: &mut Call) -> Made<Tensor> {
    let (x, epsilon) = (call.input(0)?, call.real("epsilon", 1e-5));
    let [scale, bias, mean, variance] = [call.fixed(1)?, call.fixed(2)?, call.fixed(3)?, call.fixed(4)?];
    if call.whole("training_mode", 0) != 0 {
        return call.refuse("training_mode");
    }
    if [&scale, &bias, &mean, &variance].iter().any(|it| Some(&it.len()) != x.shape.get(1)) {
        return Err(format!("its statistics do not fit a tensor of {:?}", x.shape));
    }
    let factor = |channel: usize| scale[channel] / (variance[channel] + epsilon).sqrt();
    let factors = Tensor::new(x.shape.clone(), false, call.steps, |at| Cell::Constant(factor(at[1])))?;
    let offset = |at: &[usize]| Cell::Constant(bias[at[1]] - mean[at[1]] * factor(at[1]));
    let offsets = Tensor::new(x.shape.clone(), false, call.steps, offset)?;
    let scaled = call.steps.each(Kernel::Multiply, &[&x.cells, &factors.cells])?;
    Ok(Tensor { cells: call.steps.each(Kernel::Add, &[&scaled, &offsets.cells])?, ..factors })
}

/// How taps move along the one axis that they move along. See [`Convolution`].
struct Slide {
    steps: usize,
    positions: usize,
    taps: usize,
    stride: usize,
    dilation: usize,
    padding: usize,
}

impl Slide {
    /// With the shape of the output, but for its channels. Keras writes a 1-D layer as 2-D with a height of 1.
    fn new(call: &Call, x: &Tensor, taps: &[i64]) -> Made<(Self, Vec<usize>)> {
        let (rank, mut shape) = (taps.len(), x.shape.clone());
        if rank == 0 || shape.len() != rank + 2 || shape[0] != 1 {
            return Err(format!("its filter does not fit a tensor of {shape:?}"));
        }
        let number = |name: &str, list: &[i64], nth: usize, least: usize| match list.get(nth).map(|&it| it as usize) {
            None if list.is_empty() => Ok(least),
            Some(number) if (least..=MAX_WIDTH).contains(&number) => Ok(number),
            _ => call.refuse(name),
        };
        let setting = |name, nth, least| number(name, call.node.wholes(name), nth, least);
        let mut moving = Vec::new();
        for axis in 0..rank {
            let (steps, taps) = (shape[2 + axis], number("kernel_shape", taps, axis, 1)?);
            let (stride, dilation) = (setting("strides", axis, 1)?, setting("dilations", axis, 1)?);
            let reach = (taps - 1) * dilation + 1;
            let same = ((steps.div_ceil(stride) - 1) * stride + reach).saturating_sub(steps);
            let (padding, after) = match call.text("auto_pad", "NOTSET") {
                "NOTSET" => (setting("pads", axis, 0)?, setting("pads", rank + axis, 0)?),
                "VALID" => (0, 0),
                "SAME_UPPER" if same <= MAX_WIDTH => (same / 2, same - same / 2),
                "SAME_LOWER" if same <= MAX_WIDTH => (same - same / 2, same / 2),
                _ => return call.refuse("auto_pad"),
            };
            let room = (padding + steps + after).checked_sub(reach).ok_or("its filter is longer than its input")?;
            if call.whole("ceil_mode", 0) != 0 && room % stride != 0 {
                return call.refuse("ceil_mode");
            }
            shape[2 + axis] = room / stride + 1;
            if padding + steps + after > 1 || axis + 1 == rank && moving.is_empty() {
                moving.push(Self { steps, positions: shape[2 + axis], taps, stride, dilation, padding });
            }
        }
        let [slide] = moving.try_into().map_err(|_| "it moves along more than one axis, and the kernel is 1-D")?;
        Ok((slide, shape))
    }

    /// From each step's channels to each position's filters, with the weight of each tap, channel and filter.
    fn filter(
        &self,
        x: Vec<Cell>,
        bias: &[f32],
        weight: impl Fn(usize, usize, usize) -> f32,
        all: &mut Steps,
    ) -> Made<Vec<Cell>> {
        let &Self { steps, positions, taps, stride, dilation, padding } = self;
        let (channels, filters) = (x.len() / steps, bias.len());
        if taps * channels > MAX_WIDTH || filters > MAX_WIDTH {
            return Err(format!("it has more than {MAX_WIDTH} filters, or weights in one"));
        }
        all.spend(taps * channels * filters)?;
        let outputs = positions * filters;
        let weights = (0..taps * channels * filters)
            .map(|it| weight(it / filters / channels, it / filters % channels, it % filters));
        let reals = bias.iter().copied().chain(weights).map(f32::to_bits);
        let [steps, channels, positions, filters, taps, stride, dilation, padding] =
            [steps, channels, positions, filters, taps, stride, dilation, padding].map(|number| number as u32);
        let head = Convolution { steps, channels, positions, filters, taps, stride, dilation, padding }.head();
        all.add(Work::Whole(Kernel::Convolution, head.chain(reals).collect()), x, outputs)
    }
}

/// The cells of a matrix of so many rows, column by column.
fn by_column(cells: &[Cell], rows: usize) -> Vec<Cell> {
    (0..cells.len()).map(|it| cells[it % rows * (cells.len() / rows) + it / rows]).collect()
}

fn convolve(call: &mut Call) -> Made<Tensor> {
    let (x, filter, weights) = (call.input(0)?, call.input(1)?, call.fixed(1)?);
    let (slide, mut shape) =
        Slide::new(call, &x, &filter.shape.iter().skip(2).map(|&it| it as i64).collect::<Vec<_>>())?;
    let (filters, each, groups) = (filter.shape[0], filter.shape[1], call.whole("group", 1) as usize);
    let bias: Vec<_> =
        if call.has(2) { call.fixed(2)?.iter().map(|&it| it as f32).collect() } else { vec![0.0; filters] };
    if each.checked_mul(groups) != Some(shape[1]) || filters % groups != 0 || bias.len() != filters {
        return Err(format!("filters of {:?} do not fit a tensor of {:?}", filter.shape, x.shape));
    }
    let weight = |tap, channel: usize, filter: usize| match channel / each == filter / (filters / groups) {
        true => weights[(filter * each + channel % each) * slide.taps + tap] as f32,
        false => 0.0,
    };
    let cells = slide.filter(by_column(&x.cells, shape[1]), &bias, weight, call.steps)?;
    shape[1] = filters;
    Ok(Tensor { shape, cells: by_column(&cells, slide.positions), is_whole: false })
}

fn pool(call: &mut Call) -> Made<Tensor> {
    let x = call.input(0)?;
    let (slide, shape) = Slide::new(call, &x, call.node.wholes("kernel_shape"))?;
    let (is_mean, counts_padding) = (call.node.op_type == "AveragePool", call.whole("count_include_pad", 0) != 0);
    call.steps.spend(slide.taps.saturating_mul(slide.positions * shape[1]))?;
    let (mut rows, mut shares) = (vec![Vec::new(); slide.taps], Vec::new());
    for channel in x.cells.chunks(slide.steps) {
        for position in 0..slide.positions {
            let tap =
                |tap: usize| channel.get((position * slide.stride + tap * slide.dilation).checked_sub(slide.padding)?);
            let seen: Vec<_> = (0..slide.taps).filter_map(tap).copied().collect();
            let fill = if is_mean { Cell::Constant(0.0) } else { *seen.first().ok_or("it pools only padding")? };
            rows.iter_mut().enumerate().for_each(|(tap, row)| row.push(seen.get(tap).copied().unwrap_or(fill)));
            shares.push(Cell::Constant(1.0 / if counts_padding { slide.taps } else { seen.len() } as f64));
        }
    }
    let rows: Vec<_> = rows.iter().map(Vec::as_slice).collect();
    let mut cells = call.steps.each(if is_mean { Kernel::Add } else { Kernel::Greatest }, &rows)?;
    if is_mean {
        cells = call.steps.each(Kernel::Multiply, &[&cells, &shares])?;
    }
    Ok(Tensor { shape, cells, is_whole: x.is_whole })
}
