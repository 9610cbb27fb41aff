//! The work that a graph does, as kernels on vectors of cells. What is constant is worked out here.

use std::collections::HashSet;

use adp_embedded::model::kernel::Kernel;
use adp_embedded::model::network::MAX_WIDTH;

use super::Made;
use crate::forest::{Node, Tree};

/// The most values that are handled on the way through a graph.
const MAX_CELLS: usize = 1 << 24;

/// One value of a tensor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    Constant(f64),
    /// An output of a step. Step 0 is the window.
    Of {
        step: u32,
        place: u32,
    },
}

impl Cell {
    pub fn window(place: usize) -> Self {
        Self::Of { step: 0, place: place as u32 }
    }

    pub fn constant(self) -> Option<f64> {
        if let Self::Constant(value) = self { Some(value) } else { None }
    }

    /// Its step and place, with constants last.
    pub fn key(self) -> (usize, usize) {
        if let Self::Of { step, place } = self { (step as usize, place as usize) } else { (usize::MAX, 0) }
    }
}

pub fn constants(cells: &[Cell]) -> Option<Vec<f64>> {
    cells.iter().map(|cell| cell.constant()).collect()
}

pub fn cells(values: impl IntoIterator<Item = f32>) -> Vec<Cell> {
    values.into_iter().map(|value| Cell::Constant(value.into())).collect()
}

pub enum Work {
    /// Each output comes from its own column of the rows of inputs and of data.
    Each(Kernel, Vec<f32>),
    /// Each comes from all the inputs, and from its own column of the data.
    Columns(Kernel, Vec<f32>),
    Forest(Vec<Tree>),
    /// No output can be had without the others.
    Whole(Kernel, Vec<u32>),
}

pub struct Step {
    pub work: Work,
    /// None is constant.
    pub inputs: Vec<Cell>,
    pub outputs: usize,
}

#[derive(Default)]
pub struct Steps {
    all: Vec<Step>,
    spent: usize,
    /// Reals that are known to have no fraction.
    pub wholes: HashSet<(usize, usize)>,
}

impl Steps {
    /// Nothing for the window.
    pub fn get(&self, step: usize) -> Option<&Step> {
        self.all.get(step.checked_sub(1)?)
    }

    /// What can still be spent.
    pub fn room(&self) -> usize {
        MAX_CELLS.saturating_sub(self.spent)
    }

    pub fn spend(&mut self, cells: usize) -> Made<()> {
        self.spent = self.spent.saturating_add(cells);
        if self.spent > MAX_CELLS { Err(format!("the graph handles more than {MAX_CELLS} values")) } else { Ok(()) }
    }

    /// A step's outputs.
    pub fn add(&mut self, work: Work, inputs: Vec<Cell>, outputs: usize) -> Made<Vec<Cell>> {
        if let Some(width) = [inputs.len().max(1), outputs].into_iter().find(|width| !(1..=MAX_WIDTH).contains(width)) {
            return Err(format!("it needs a layer of {width} values, and one has 1 to {MAX_WIDTH}"));
        }
        let data = match &work {
            Work::Each(_, data) | Work::Columns(_, data) => data.len(),
            Work::Forest(trees) => trees.iter().map(|tree| tree.nodes.len()).sum(),
            Work::Whole(_, data) => data.len(),
        };
        self.spend(8 + inputs.len() + outputs + data)?;
        let inputs = self.without_constants(inputs)?;
        self.all.push(Step { work, inputs, outputs });
        Ok((0..outputs as u32).map(|place| Cell::Of { step: self.all.len() as u32, place }).collect())
    }

    /// The constants among some cells come from a tree that is one leaf.
    pub fn without_constants(&mut self, mut cells: Vec<Cell>) -> Made<Vec<Cell>> {
        let mut values: Vec<_> = cells.iter().filter_map(|cell| Some((cell.constant()? as f32).to_bits())).collect();
        values.sort_unstable();
        values.dedup();
        if !values.is_empty() {
            let nodes = vec![Node::Leaf(values.iter().copied().map(f32::from_bits).collect())];
            let made = self.add(Work::Forest(vec![Tree { first: 0, nodes }]), Vec::new(), values.len())?;
            for cell in &mut cells {
                let place = cell.constant().and_then(|value| values.binary_search(&(value as f32).to_bits()).ok());
                *cell = place.map_or(*cell, |place| made[place]);
            }
        }
        Ok(cells)
    }

    /// A kernel on each column of some rows, which are equally long.
    pub fn each(&mut self, kernel: Kernel, rows: &[&[Cell]]) -> Made<Vec<Cell>> {
        let (width, fixed) = (rows[0].len(), rows.iter().map(|row| constants(row)).collect::<Vec<_>>());
        self.spend(width * rows.len())?;
        let Some(varying) = fixed.iter().position(Option::is_none) else {
            let column = |place| fixed.iter().flatten().map(|row| row[place]).collect::<Vec<_>>();
            return Ok((0..width).map(|place| Cell::Constant(evaluate(kernel, &column(place)))).collect());
        };
        if width == 1
            && let Some(made) = self.in_leaves(&rows.concat(), |values| evaluate(kernel, values))?
        {
            return Ok(made);
        }
        // In the order in which they are held, the inputs need no picking.
        let mut order: Vec<_> = (0..width).collect();
        order.sort_by_key(|&place| rows[varying][place].key());
        let sorted = |row: &[Cell]| order.iter().map(|&place| row[place]).collect::<Vec<_>>();
        let made = match (kernel, &fixed[..]) {
            (Kernel::Add | Kernel::Multiply, [None, Some(values)] | [Some(values), None]) => {
                let own = order.iter().map(|&place| values[place] as f32).collect();
                let data = if kernel == Kernel::Add { [vec![1.0; width], own] } else { [own, vec![0.0; width]] };
                self.add(Work::Each(Kernel::Affine, data.concat()), sorted(rows[varying]), width)?
            }
            _ => self.add(Work::Each(kernel, Vec::new()), rows.iter().flat_map(|row| sorted(row)).collect(), width)?,
        };
        let mut placed = made.clone();
        order.iter().zip(made).for_each(|(&place, cell)| placed[place] = cell);
        Ok(placed)
    }

    pub fn mean(&mut self, rows: &[&[Cell]]) -> Made<Vec<Cell>> {
        let sums = self.sum(rows)?;
        self.with(Kernel::Multiply, &sums, (rows.len() as f64).recip())
    }

    /// A kernel on a row, and on a row of one constant.
    pub fn with(&mut self, kernel: Kernel, row: &[Cell], constant: f64) -> Made<Vec<Cell>> {
        self.each(kernel, &[row, &vec![Cell::Constant(constant); row.len()]])
    }

    pub fn negate(&mut self, row: &[Cell]) -> Made<Vec<Cell>> {
        self.with(Kernel::Multiply, row, -1.0)
    }

    pub fn subtract(&mut self, a: &[Cell], b: &[Cell]) -> Made<Vec<Cell>> {
        let negated = self.negate(b)?;
        self.each(Kernel::Add, &[a, &negated])
    }

    /// `1 - x`
    pub fn complement(&mut self, row: &[Cell]) -> Made<Vec<Cell>> {
        self.subtract(&vec![Cell::Constant(1.0); row.len()], row)
    }

    /// `bias + x * weights`, with the weight of each input for each output.
    pub fn dense(&mut self, x: &[Cell], bias: &[f32], weight: impl Fn(usize, usize) -> f32) -> Made<Vec<Cell>> {
        self.spend(x.len() * bias.len())?;
        let mut order: Vec<_> = (0..x.len()).collect();
        order.sort_by_key(|&input| x[input].key());
        let mut data = bias.to_vec();
        order.iter().for_each(|&input| data.extend((0..bias.len()).map(|output| weight(input, output))));
        self.add(Work::Columns(Kernel::Dense, data), order.iter().map(|&input| x[input]).collect(), bias.len())
    }
}

/// A kernel on one column.
fn evaluate(kernel: Kernel, column: &[f64]) -> f64 {
    let (x, rest) = (column[0], column[1..].iter().copied());
    match kernel {
        Kernel::Add => rest.fold(x, |a, b| a + b),
        Kernel::Multiply => rest.fold(x, |a, b| a * b),
        Kernel::Divide => rest.fold(x, |a, b| a / b),
        Kernel::Greatest => rest.fold(x, f64::max),
        Kernel::Exceeds => rest.fold(x, |a, b| (a > b).into()),
        Kernel::Relu => x.max(0.0),
        Kernel::Abs => x.abs(),
        Kernel::Square => x * x,
        Kernel::Sqrt => x.sqrt(),
        // The same policy must give the same artefact on every machine.
        Kernel::Exp => libm::exp(x),
        Kernel::Ln => libm::log(x),
        Kernel::Sigmoid => 1.0 / (1.0 + libm::exp(-x)),
        Kernel::Tanh => libm::tanh(x),
        _ => f64::NAN,
    }
}
