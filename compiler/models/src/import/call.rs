//! One node, with its inputs and attributes.

use std::rc::Rc;

use super::Made;
use super::steps::{Steps, constants};
use super::tensor::Tensor;
use crate::onnx::proto::Node;

pub const NO_KERNEL: &str = "no shared kernel does this";

pub struct Call<'a> {
    pub node: &'a Node,
    pub opset: i64,
    pub inputs: Vec<Option<Rc<Tensor>>>,
    pub steps: &'a mut Steps,
}

impl<'a> Call<'a> {
    pub fn has(&self, nth: usize) -> bool {
        self.inputs.get(nth).is_some_and(Option::is_some)
    }

    /// It has at least one value.
    pub fn input(&self, nth: usize) -> Made<Rc<Tensor>> {
        let found = self.inputs.get(nth).cloned().flatten().filter(|it| !it.cells.is_empty());
        found.ok_or_else(|| format!("its input {} is missing or empty", nth + 1))
    }

    /// At least one.
    pub fn all(&self) -> Made<Vec<Rc<Tensor>>> {
        (0..self.inputs.len().max(1)).map(|nth| self.input(nth)).collect()
    }

    /// The values of an input that must be constant; none if it is left out.
    pub fn fixed(&self, nth: usize) -> Made<Vec<f64>> {
        let cells = self.inputs.get(nth).and_then(Option::as_ref).map_or(&[][..], |it| &it.cells);
        constants(cells).ok_or_else(|| format!("its input {} depends on the window, and must be constant", nth + 1))
    }

    /// A list that was an attribute in early opsets, and is an input in later ones.
    pub fn list(&self, name: &str, nth: usize) -> Made<Vec<i64>> {
        Ok(self.fixed(nth)?.into_iter().map(|it| it as i64).chain(self.node.wholes(name).iter().copied()).collect())
    }

    pub fn whole(&self, name: &str, usual: i64) -> i64 {
        self.node.get(name).map_or(usual, |it| it.i.unwrap_or(0))
    }

    pub fn real(&self, name: &str, usual: f32) -> f64 {
        self.node.get(name).map_or(usual, |it| it.f.unwrap_or(0.0)).into()
    }

    pub fn text(&self, name: &str, usual: &'a str) -> &'a str {
        self.node.get(name).map_or(usual, |it| str::from_utf8(it.s.as_deref().unwrap_or_default()).unwrap_or("?"))
    }

    /// The refusal of an attribute's value.
    pub fn refuse<T>(&self, name: &str) -> Made<T> {
        Err(format!("no shared kernel does this with its `{name}`"))
    }
}
