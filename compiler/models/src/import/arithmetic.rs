//! The operators on each value, and those along axes.

use adp_embedded::model::kernel::Kernel::{self, *};

use super::Made;
use super::call::{Call, NO_KERNEL};
use super::shapes::axes;
use super::steps::{Cell, Steps, Work, constants};
use super::tensor::{Tensor, common_shape};

pub fn run(call: &mut Call) -> Made<Tensor> {
    let op = call.node.op_type.as_str();
    if op.starts_with("Reduce") || matches!(op, "GlobalAveragePool" | "GlobalMaxPool" | "ArgMax" | "Softmax") {
        return along_axes(call);
    }
    if op == "Clip" {
        let (x, low, high) = (call.input(0)?, limit(call, "min", 1)?, limit(call, "max", 2)?);
        return Ok(Tensor { cells: call.steps.clip(&x.cells, low, high)?, ..Tensor::clone(&x) });
    }
    if !ON_EACH.split(' ').any(|known| known == op) {
        return Err(NO_KERNEL.into());
    }
    let all = call.all()?;
    let shape = common_shape(all.iter().map(|it| &it.shape[..]))?;
    let rows = all.iter().map(|it| it.broadcast(&shape, call.steps)).collect::<Made<Vec<_>>>()?;
    let is_whole = all[0].is_whole || op.starts_with("Greater") || op.starts_with("Less") || op == "Equal";
    let mut cells = each(call, &rows.iter().map(|it| &it.cells[..]).collect::<Vec<_>>())?;
    if is_whole && matches!(op, "Div" | "Pow") {
        cells = call.steps.truncate(&cells)?;
    }
    let rounded =
        |cell: Cell| cell.constant().filter(|_| !is_whole).map_or(cell, |it| Cell::Constant((it as f32).into()));
    Ok(Tensor { shape, cells: cells.into_iter().map(rounded).collect(), is_whole })
}

const ON_EACH: &str = "Relu Abs Sqrt Exp Log Sigmoid Tanh Neg Not Reciprocal Sign LeakyRelu PRelu Elu Softplus Add Sum \
                       Mean Sub Mul And Or Div Max Min Pow Greater Less GreaterOrEqual LessOrEqual Equal";

fn limit(call: &Call, name: &str, nth: usize) -> Made<Option<f64>> {
    Ok(call.fixed(nth)?.first().copied().or(call.node.get(name).map(|_| call.real(name, 0.0))))
}

fn each(call: &mut Call, rows: &[&[Cell]]) -> Made<Vec<Cell>> {
    let op = call.node.op_type.as_str();
    let alpha = vec![Cell::Constant(call.real("alpha", if op == "Elu" { 1.0 } else { 0.01 })); rows[0].len()];
    let steps = &mut *call.steps;
    match (op, rows) {
        ("Relu", [_]) => steps.each(Relu, rows),
        ("Abs", [_]) => steps.each(Abs, rows),
        ("Sqrt", [_]) => steps.each(Sqrt, rows),
        ("Exp", [_]) => steps.each(Exp, rows),
        ("Log", [_]) => steps.each(Ln, rows),
        ("Sigmoid", [_]) => steps.each(Sigmoid, rows),
        ("Tanh", [_]) => steps.each(Tanh, rows),
        ("Neg", [x]) => steps.negate(x),
        ("Not", [x]) => steps.complement(x),
        ("Reciprocal", [x]) => steps.each(Divide, &[&vec![Cell::Constant(1.0); x.len()], x]),
        ("Sign", [x]) => steps.sign(x),
        ("LeakyRelu" | "Elu", [x]) | ("PRelu", [x, _]) => {
            let (above, mut below) = (steps.each(Relu, &[x])?, steps.clip(x, None, Some(0.0))?);
            if op == "Elu" {
                below = steps.each(Exp, &[&below])?;
                below = steps.with(Add, &below, -1.0)?;
            }
            let below = steps.each(Multiply, &[&below, rows.get(1).unwrap_or(&&alpha[..])])?;
            steps.each(Add, &[&below, &above])
        }
        // `max(x, 0) + ln(1 + exp(-abs(x)))` cannot overflow.
        ("Softplus", [x]) => {
            let (above, size) = (steps.each(Relu, &[x])?, steps.each(Abs, &[x])?);
            let negated = steps.negate(&size)?;
            let small = steps.each(Exp, &[&negated])?;
            let sum = steps.with(Add, &small, 1.0)?;
            let rest = steps.each(Ln, &[&sum])?;
            steps.each(Add, &[&rest, &above])
        }
        ("Add", [_, _]) | ("Sum", _) => steps.sum(rows),
        ("Mean", _) => steps.mean(rows),
        ("Sub", [a, b]) => steps.subtract(a, b),
        ("Mul", [a, b]) if a == b => steps.each(Square, &[a]),
        ("Mul" | "And", [_, _]) => steps.each(Multiply, rows),
        ("Div", [_, _]) => steps.each(Divide, rows),
        ("Max", _) | ("Or", [_, _]) => steps.each(Greatest, rows),
        ("Min", _) => steps.least(rows),
        ("Pow", [base, power]) => steps.power(base, power),
        ("Greater", [a, b]) | ("Less", [b, a]) => steps.each(Exceeds, &[a, b]),
        ("LessOrEqual", [a, b]) | ("GreaterOrEqual", [b, a]) => {
            let above = steps.each(Exceeds, &[a, b])?;
            steps.complement(&above)
        }
        ("Equal", [a, b]) => {
            let (above, below) = (steps.each(Exceeds, &[a, b])?, steps.each(Exceeds, &[b, a])?);
            let differs = steps.each(Add, &[&above, &below])?;
            steps.complement(&differs)
        }
        _ => Err(format!("it cannot have {} inputs", rows.len())),
    }
}

fn along_axes(call: &mut Call) -> Made<Tensor> {
    let (x, op) = (call.input(0)?, call.node.op_type.as_str());
    let rank = x.shape.len();
    let mut reduced = match op {
        "Softmax" if call.opset < 13 => (x.axis(call.whole("axis", 1))?..rank).collect(),
        "Softmax" => vec![x.axis(call.whole("axis", -1))?],
        "ArgMax" if call.whole("select_last_index", 0) != 0 => return call.refuse("select_last_index"),
        "ArgMax" => vec![x.axis(call.whole("axis", 0))?],
        "GlobalAveragePool" | "GlobalMaxPool" => (2..rank).collect(),
        _ => match axes(&call.list("axes", 1)?, rank)? {
            none if none.is_empty() && call.whole("noop_with_empty_axes", 0) == 0 => (0..rank).collect(),
            axes => axes,
        },
    };
    reduced.sort_unstable();
    let order: Vec<_> = reduced.iter().copied().chain((0..rank).filter(|axis| !reduced.contains(axis))).collect();
    let (keeps_axes, steps) = (call.whole("keepdims", 1) != 0, &mut *call.steps);
    let mut turned = x.transposed(&order, steps)?;
    let width: usize = turned.shape[reduced.len()..].iter().product();
    turned.cells = match op {
        "ReduceL1" => steps.each(Abs, &[&turned.cells])?,
        "ReduceL2" | "ReduceSumSquare" => steps.each(Square, &[&turned.cells])?,
        _ => turned.cells,
    };
    let rows: Vec<_> = turned.cells.chunks(width).collect();
    let mut columns = |kernel, outputs| {
        let column = |place| steps.whole(kernel, rows.iter().map(|row| row[place]).collect(), outputs);
        (0..width).map(column).collect::<Made<Vec<_>>>()
    };
    let cells = match op {
        "Softmax" => {
            let columns = columns(Softmax, rows.len())?;
            turned.cells = (0..rows.len()).flat_map(|row| columns.iter().map(move |column| column[row])).collect();
            let mut back: Vec<_> = (0..rank).collect();
            back.sort_by_key(|&axis| order[axis]);
            return turned.transposed(&back, steps);
        }
        "ArgMax" => columns(ArgMax, 1)?.concat(),
        "ReduceSum" | "ReduceL1" | "ReduceSumSquare" => steps.sum(&rows)?,
        "ReduceL2" if !x.is_whole => steps.sum(&rows).and_then(|sums| steps.each(Sqrt, &[&sums]))?,
        "ReduceMean" | "GlobalAveragePool" if !x.is_whole => steps.mean(&rows)?,
        "ReduceProd" => steps.each(Multiply, &rows)?,
        "ReduceMax" | "GlobalMaxPool" => steps.each(Greatest, &rows)?,
        "ReduceMin" => steps.least(&rows)?,
        _ => return Err(NO_KERNEL.into()),
    };
    let size = |axis| if reduced.contains(&axis) { keeps_axes.then_some(1) } else { Some(x.shape[axis]) };
    Ok(Tensor { shape: (0..rank).filter_map(size).collect(), cells, is_whole: x.is_whole || op == "ArgMax" })
}

impl Steps {
    /// A kernel without data, on a whole vector.
    pub fn whole(&mut self, kernel: Kernel, inputs: Vec<Cell>, outputs: usize) -> Made<Vec<Cell>> {
        self.add(Work::Whole(kernel, Vec::new()), inputs, outputs)
    }

    pub fn sign(&mut self, x: &[Cell]) -> Made<Vec<Cell>> {
        let zeros = vec![Cell::Constant(0.0); x.len()];
        let (above, below) = (self.each(Exceeds, &[x, &zeros])?, self.each(Exceeds, &[&zeros, x])?);
        let signs = self.subtract(&above, &below)?;
        self.wholes.extend(signs.iter().map(|cell| cell.key()));
        Ok(signs)
    }

    pub fn clip(&mut self, x: &[Cell], low: Option<f64>, high: Option<f64>) -> Made<Vec<Cell>> {
        let mut x = x.to_vec();
        if let Some(low) = low {
            x = self.at_least(&x, low)?;
        }
        let Some(high) = high else { return Ok(x) };
        let negated = self.negate(&x)?;
        self.at_least(&negated, -high).and_then(|it| self.negate(&it))
    }

    fn at_least(&mut self, x: &[Cell], low: f64) -> Made<Vec<Cell>> {
        if low == 0.0 { self.each(Relu, &[x]) } else { self.with(Greatest, x, low) }
    }

    fn least(&mut self, rows: &[&[Cell]]) -> Made<Vec<Cell>> {
        let negated = self.negate(&rows.concat())?;
        self.each(Greatest, &negated.chunks(rows[0].len()).collect::<Vec<_>>()).and_then(|it| self.negate(&it))
    }

    pub fn power(&mut self, base: &[Cell], power: &[Cell]) -> Made<Vec<Cell>> {
        let same = power[0].constant().filter(|_| power.iter().all(|it| *it == power[0]));
        match (constants(base), same) {
            (_, Some(0.5)) => self.each(Sqrt, &[base]),
            (_, Some(2.0)) => self.each(Square, &[base]),
            (_, Some(count @ 1.0..=16.0)) if count.fract() == 0.0 => self.each(Multiply, &vec![base; count as usize]),
            (Some(bases), _) if bases.iter().all(|&base| base > 0.0) => {
                let logarithms = self.each(Ln, &[base])?;
                self.each(Multiply, &[power, &logarithms]).and_then(|it| self.each(Exp, &[&it]))
            }
            _ => Err("its power is not a half or from 1 to 16, and its base is not a positive constant".into()),
        }
    }
}
