//! Formulas: the stretches of arithmetic and logic that a backend compiles, and the traits through which it is called.

use std::fmt::Debug;

use adp_embedded::value::Kind;
use adp_embedded::{NodeId, Op, Value};

/// A node's value on the ground.
///
/// Every value has a real, which is NaN when it is unknown; so one kind of scan serves all. An integer also has its
/// exact value, and its real is the nearest.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Slot {
    pub real: f64,
    pub int: i64,
}

/// The largest integer up to which no two share a real.
pub(crate) const EXACT: f64 = ((1u64 << 53) - 1) as f64;

impl Slot {
    /// No value.
    pub const UNKNOWN: Self = Self { real: f64::NAN, int: 0 };

    /// The slot for a value that is an integer, or is not.
    #[inline]
    pub fn new(value: Value, int: bool) -> Self {
        match value.as_int() {
            Some(n) if int => Self { real: n as f64, int: n },
            _ => Self { real: value.as_real(), int: 0 },
        }
    }

    /// The reverse of [`Self::new`].
    #[inline]
    pub fn value(self, int: bool) -> Value {
        Value((!self.real.is_nan()).then_some(if int { self.int as u64 } else { self.real.to_bits() }))
    }

    #[inline]
    pub(crate) fn is_same(self, other: Self) -> bool {
        (self.real.to_bits(), self.int) == (other.real.to_bits(), other.int)
            || self.real.is_nan() && other.real.is_nan()
    }
}

/// The [`Slot`]s of one node over many rows. `int` is empty unless the node is an integer.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs)]
pub struct Column<'a> {
    pub real: &'a [f64],
    pub int: &'a [i64],
}

impl Column<'_> {
    #[inline]
    pub(crate) fn slot(&self, row: usize) -> Slot {
        Slot { real: self.real[row], int: self.int.get(row).copied().unwrap_or(0) }
    }
}

/// A [`Column`] to be filled.
#[derive(Debug, Default)]
#[allow(missing_docs)]
pub struct ColumnMut<'a> {
    pub real: &'a mut [f64],
    pub int: &'a mut [i64],
}

impl<'a> ColumnMut<'a> {
    /// Sets a row, if the column has it.
    #[inline]
    pub(crate) fn set(&mut self, row: usize, value: Value) {
        let slot = Slot::new(value, !self.int.is_empty());
        if let Some(real) = self.real.get_mut(row) {
            *real = slot.real;
        }
        if let Some(int) = self.int.get_mut(row) {
            *int = slot.int;
        }
    }

    pub(crate) fn finish(self) -> Column<'a> {
        Column { real: self.real, int: self.int }
    }
}

/// One instruction of a formula. Its result can be used by those after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Instruction {
    /// Reads one of [`Formula::inputs`]: its exact integer for [`Kind::Int`], and otherwise its real.
    Input(usize, Kind),
    /// Reads one of [`Formula::constants`].
    Constant(usize, Kind),
    /// Applies a pure operator to the results of earlier instructions.
    Apply(Op, [usize; 3]),
}

/// A pure function of some nodes. Formulas that differ only in inputs and constants have equal code.
#[derive(Clone, Debug, Default)]
pub struct Formula {
    /// The last instruction gives the result.
    pub code: Vec<Instruction>,
    /// The nodes that it reads.
    pub inputs: Vec<NodeId>,
    /// The bits of its constants.
    pub constants: Vec<u64>,
    /// The node that it computes.
    pub output: NodeId,
}

/// Compiled formulas. Each must give exactly what [`Op::apply`] would.
pub trait Kernels: Debug + Send + Sync {
    /// Computes a formula once, from and into the slots of all nodes.
    fn point(&self, formula: usize, slots: &mut [Slot]);

    /// Computes a formula for every row of `output`, from a column for each input.
    fn map(&self, formula: usize, inputs: &[Column], output: &mut ColumnMut);
}
