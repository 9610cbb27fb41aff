//! The policies that a source has been told of.

use std::sync::Arc;

use adp_program::Program;

/// Enough for the one that runs, a candidate, and those that a board may still have.
const KEPT: usize = 4;

#[derive(Clone)]
pub struct Policies(Vec<Arc<Program>>);

impl Policies {
    pub fn new(program: &Arc<Program>) -> Self {
        Self(vec![program.clone()])
    }

    pub fn add(&mut self, program: &Arc<Program>) {
        self.0.retain(|known| known.hash() != program.hash());
        self.0.insert(0, program.clone());
        self.0.truncate(KEPT);
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &Arc<Program>> {
        self.0.iter()
    }
}
