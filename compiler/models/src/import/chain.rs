//! The steps that one result needs, as a chain of layers. What the next layer does not use up is held aside.

use std::collections::{BTreeMap, BTreeSet};

use adp_embedded::model::convolution::Convolution;
use adp_embedded::model::kernel::{Kernel, Layer};
use adp_embedded::model::network::{MAX_HELD, MAX_WIDTH, put_layer};
use adp_lang::onnx::Request;

use super::Made;
use super::steps::{Cell, Step, Steps, Work};
use crate::forest::{self, Node, Tree};

/// A step, with only the outputs that are needed.
struct Part<'a> {
    step: &'a Step,
    inputs: Vec<Cell>,
    outputs: Vec<usize>,
}

struct Owned {
    kernel: Kernel,
    inputs: usize,
    outputs: usize,
    data: Vec<u32>,
}

#[derive(Default)]
struct Chain {
    layers: Vec<Owned>,
    /// The step that the last layer gives the outputs of.
    last: usize,
    /// By step: which of its outputs are computed, and where they are held.
    given: BTreeMap<usize, Vec<usize>>,
    held: BTreeMap<usize, usize>,
    most_held: usize,
}

/// The words of a result's layers. Their number, and the work of making them, are taken from `room`.
pub fn layers(steps: &Steps, result: Cell, request: &Request, room: &mut usize) -> Made<Vec<u32>> {
    let mut spend = |words: usize| {
        room.checked_sub(words)
            .map(|left| *room = left)
            .ok_or("with a network for each of its results, it is too large")
    };
    let (mut wanted, mut parts) = (BTreeMap::from([(result.key().0, BTreeSet::from([result.key().1]))]), Vec::new());
    let mut last_use = BTreeMap::new();
    while let Some((id, outputs)) = wanted.pop_last()
        && let Some(step) = steps.get(id)
    {
        let part = Part::new(step, outputs.into_iter().collect());
        spend(8 + part.inputs.len() + part.outputs.len())?;
        for (source, place) in part.inputs.iter().map(|cell| cell.key()) {
            wanted.entry(source).or_default().insert(place);
            last_use.entry(source).or_insert(id);
        }
        parts.push((id, part));
    }

    let values = request.samples() * request.inputs;
    let mut chain = Chain { given: [(0, (0..values).collect())].into(), most_held: request.inputs, ..Chain::default() };
    chain.push(Kernel::Graph, values, values, vec![0]);
    for (id, part) in parts.into_iter().rev() {
        if last_use.get(&chain.last).is_some_and(|&user| user > id) {
            chain.hold()?;
        }
        let (places, outputs) = (chain.fetch(&part.inputs)?, part.outputs.len());
        chain.held.retain(|source, _| last_use[source] > id);
        let (kernel, data) = part.data(&places)?;
        spend(data.len() + if let Work::Forest(trees) = &part.step.work { trees.len() } else { 0 })?;
        let inputs = if kernel == Kernel::Forest { chain.width() } else { chain.pick(&places) };
        chain.push(kernel, inputs, outputs, data);
        chain.given.insert(id, part.outputs);
        chain.last = id;
    }
    if chain.width() > 1 {
        let places = chain.fetch(&[result])?;
        chain.push(Kernel::Pick, chain.width(), 1, vec![places[0] as u32]);
    }
    chain.layers[0].data = vec![chain.most_held as u32];
    let mut words = Vec::new();
    for &Owned { kernel, inputs, outputs, ref data } in &chain.layers {
        put_layer(&mut words, &Layer { kernel, inputs, outputs, data });
    }
    Ok(words)
}

fn columns<T: Copy>(rows: &[T], width: usize, places: &[usize]) -> Vec<T> {
    rows.chunks(width).flat_map(|row| places.iter().map(|&place| row[place])).collect()
}

impl<'a> Part<'a> {
    fn new(step: &'a Step, outputs: Vec<usize>) -> Self {
        match step.work {
            Work::Each(..) => Self { step, inputs: columns(&step.inputs, step.outputs, &outputs), outputs },
            Work::Columns(..) | Work::Forest(_) => Self { step, inputs: step.inputs.clone(), outputs },
            Work::Whole(..) => Self { step, inputs: step.inputs.clone(), outputs: (0..step.outputs).collect() },
        }
    }

    /// A forest reads its inputs where they are.
    fn data(&self, places: &[usize]) -> Made<(Kernel, Vec<u32>)> {
        let narrowed = |tree: &Tree| {
            let count =
                tree.nodes.iter().find_map(|it| if let Node::Leaf(values) = it { Some(values.len()) } else { None });
            let [first, end] =
                [0, count.unwrap_or(0)].map(|more| self.outputs.partition_point(|&it| it < tree.first + more));
            let nodes = tree.nodes.iter().map(|node| match *node {
                Node::Branch { input, threshold, left, right } => {
                    Node::Branch { input: places[input], threshold, left, right }
                }
                Node::Leaf(ref values) => {
                    Node::Leaf(self.outputs[first..end].iter().map(|it| values[it - tree.first]).collect())
                }
            });
            (first < end).then(|| Tree { first, nodes: nodes.collect() })
        };
        Ok(match &self.step.work {
            Work::Each(kernel, data) | Work::Columns(kernel, data) => {
                (*kernel, columns(data, self.step.outputs, &self.outputs).into_iter().map(f32::to_bits).collect())
            }
            Work::Forest(trees) => {
                (Kernel::Forest, forest::words(&trees.iter().filter_map(narrowed).collect::<Vec<_>>())?)
            }
            Work::Whole(kernel, data) => (*kernel, data.clone()),
        })
    }
}

impl Chain {
    fn width(&self) -> usize {
        self.layers.last().map_or(0, |layer| layer.outputs)
    }

    fn push(&mut self, kernel: Kernel, inputs: usize, outputs: usize, data: Vec<u32>) {
        let layer = Owned { kernel, inputs, outputs, data };
        if self.layers.last_mut().and_then(|last| last.absorb(&layer)).is_none() {
            self.layers.push(layer);
        }
    }

    /// Holds the last step's outputs in the first gap that is wide enough.
    fn hold(&mut self) -> Made<()> {
        let (width, taken) = (self.width(), self.held.iter().map(|(step, &at)| (at, at + self.given[step].len())));
        let gap = |free: usize, (start, end): (usize, usize)| if free + width <= start { free } else { end };
        let place = taken.collect::<BTreeSet<_>>().into_iter().fold(0, gap);
        self.most_held = self.most_held.max(place + width);
        if self.most_held > MAX_HELD || self.held.len() >= 256 {
            return Err(format!("it needs more than {MAX_HELD} values, or 256 tensors, at once"));
        }
        self.held.insert(self.last, place);
        self.push(Kernel::Hold, width, width, vec![place as u32]);
        Ok(())
    }

    /// Brings some cells into the vector, and gives their places there.
    fn fetch(&mut self, cells: &[Cell]) -> Made<Vec<usize>> {
        let own = |(step, place): (usize, usize)| (step, self.given[&step].partition_point(|&other| other < place));
        let cells: Vec<_> = cells.iter().map(|cell| own(cell.key())).collect();
        let mut spans = BTreeMap::new();
        for &(step, place) in cells.iter().filter(|(step, _)| *step != self.last) {
            let (low, high) = spans.entry(step).or_insert((place, place));
            (*low, *high) = (place.min(*low), place.max(*high));
        }
        let mut starts = BTreeMap::from([(self.last, (0, 0))]);
        for (step, (low, high)) in spans {
            let (inputs, outputs) = (self.width(), self.width() + high + 1 - low);
            if outputs > MAX_WIDTH {
                return Err(format!("it needs a layer of more than {MAX_WIDTH} values"));
            }
            self.push(Kernel::Recall, inputs, outputs, vec![(self.held[&step] + low) as u32]);
            starts.insert(step, (inputs, low));
        }
        Ok(cells.iter().map(|(step, place)| starts[step].0 + place - starts[step].1).collect())
    }

    /// Puts the values at some places first, and gives their number.
    fn pick(&mut self, places: &[usize]) -> usize {
        if !places.iter().copied().eq(0..places.len()) {
            self.push(Kernel::Pick, self.width(), places.len(), places.iter().map(|&place| place as u32).collect());
        }
        places.len()
    }
}

impl Owned {
    /// Takes in an affine layer that follows, if it can. Without a sum before them, two must round as they did.
    fn absorb(&mut self, next: &Self) -> Option<()> {
        if next.kernel != Kernel::Affine || next.inputs != self.outputs {
            return None;
        }
        let (factors, offsets) = next.data.split_at(next.outputs);
        let are = |words: &[u32], value: f32| words.iter().all(|&word| f32::from_bits(word) == value);
        let (start, width) = match self.kernel {
            Kernel::Affine if are(&self.data[self.outputs..], 0.0) && are(factors, 1.0) => {
                self.data[self.outputs..].copy_from_slice(offsets);
                return Some(());
            }
            Kernel::Dense => (0, self.outputs),
            Kernel::Convolution => (Convolution::WORDS, Convolution::new(&self.data)?.filters as usize),
            _ => return None,
        };
        if ![factors, offsets].iter().all(|all| all.chunks(width).all(|row| *row == all[..width])) {
            return None;
        }
        for (index, word) in self.data[start..].iter_mut().enumerate() {
            let offset = if index < width { f32::from_bits(offsets[index]) } else { 0.0 };
            *word = (f32::from_bits(*word) * f32::from_bits(factors[index % width]) + offset).to_bits();
        }
        Some(())
    }
}
