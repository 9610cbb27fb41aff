//! Compiles a plan's formulas to native code with Cranelift.
//!
//! Inputs and constants are parameters, so formulas of one shape share their code: a mission's thousands of rules
//! compile as the few dozen functions that they really are.

mod emit;
mod function;
mod native;

use adp_engine::formula::{Formula, Kernels};

/// Why no native code could be made. The table engine does not need any.
#[derive(Debug)]
pub enum JitError {
    /// Cranelift's reason.
    Native(String),
    /// Why one of the program's graphs cannot be prepared.
    Graph(String),
}

impl std::fmt::Display for JitError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Native(cause) => write!(f, "cannot compile native code on this machine: {cause}"),
            Self::Graph(cause) => write!(f, "an ONNX graph cannot be run: {cause}"),
        }
    }
}

impl std::error::Error for JitError {}

/// The backend to give to [`adp_engine::Plan::new`]. The code is freed when the kernels are dropped.
pub fn compile(formulas: &[Formula]) -> Result<Box<dyn Kernels>, JitError> {
    Ok(Box::new(native::Native::compile(formulas).map_err(JitError::Native)?))
}
