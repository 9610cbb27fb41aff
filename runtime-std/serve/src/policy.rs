//! Policies as native code, compiled once however many spacecraft run them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use adp_runtime::{Artefact, Jit, Program, Time};

/// A program that is ready to run.
#[derive(Debug)]
pub(crate) struct Policy {
    pub program: Arc<Program>,
    pub jit: Jit,
    /// The time in which its quickest channel goes stale. A longer silence is a loss of signal.
    pub quiet: Option<Time>,
}

impl Policy {
    pub fn new(program: Program) -> Result<Self, String> {
        let timeouts = program.nodes.iter().take(program.channels.len()).map(|node| node.imm);
        let quiet = timeouts.filter(|&timeout| timeout > 0).min();
        let artefact = Artefact::new(program, None).map_err(|error| error.to_string())?;
        Ok(Self { jit: artefact.jit().map_err(|error| error.to_string())?, program: artefact.shared(), quiet })
    }

    pub fn hash(&self) -> u64 {
        self.program.hash()
    }
}

/// How a policy is named to people.
pub(crate) fn name(hash: u64) -> String {
    format!("{hash:016x}")
}

/// The policies that are in use, by their hashes.
#[derive(Debug, Default)]
pub(crate) struct Policies(Mutex<HashMap<u64, Weak<Policy>>>);

impl Policies {
    pub fn find(&self, hash: u64) -> Option<Arc<Policy>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get(&hash)?.upgrade()
    }

    pub fn compile(&self, program: &Program) -> Result<Arc<Policy>, String> {
        if let Some(known) = self.find(program.hash()) {
            return Ok(known);
        }
        let policy = Arc::new(Policy::new(program.clone())?);
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.retain(|_, policy| policy.strong_count() > 0);
        known.insert(policy.hash(), Arc::downgrade(&policy));
        Ok(policy)
    }

    pub fn load(&self, artefact: &[u8]) -> Result<Arc<Policy>, String> {
        self.compile(
            Artefact::from_bytes(artefact).map_err(|error| format!("the artefact is refused: {error}"))?.program(),
        )
    }
}
