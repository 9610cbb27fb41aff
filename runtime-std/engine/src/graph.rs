//! What the engine asks of whatever runs imported graphs.

/// A graph that is ready to run.
///
/// A *row* is a model's samples, normalised and oldest first, and then the values that it carries. A model's rows are
/// numbered in *turns*. A row's results may depend on its turn, but not on the rows that are run with it.
pub trait Graph: std::fmt::Debug + Send + Sync {
    /// Runs rows of consecutive turns. For each it appends its results, and then the values to carry; NaN if it fails.
    fn run(&self, first_turn: u64, rows: &[f32], out: &mut Vec<f64>);
}
