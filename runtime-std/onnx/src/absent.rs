//! A build without tract, which runs only the graphs that fit the shared kernels.

use std::sync::Arc;

use crate::{Checked, File, NOT_ON_THE_GROUND, Settings};

const ABSENT: &str = "this build lacks the feature `tract` of `adp-runtime`";

impl File {
    /// Fails.
    pub fn check(&self, _: &Settings) -> Result<Checked, String> {
        Err(format!("{ABSENT}, so {NOT_ON_THE_GROUND}"))
    }
}

/// Fails.
pub fn prepare(_: &adp_program::Graph, _: [usize; 2]) -> Result<Arc<dyn adp_engine::Graph>, String> {
    Err(ABSENT.into())
}
