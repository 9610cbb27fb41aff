//! The files that `adpc build` writes.

use std::sync::Arc;

use adp_embedded::table::{self, Header, Table, TableError};
use adp_engine::{Engine, Plan, State, StateError};
use adp_jit::JitError;
use adp_program::{Program, ProgramError};

use crate::TableEngine;

/// Why an artefact was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum LoadError {
    #[error(transparent)]
    Program(#[from] ProgramError),
    #[error(transparent)]
    Table(#[from] TableError),
    #[error("its table and its names are from different policies")]
    Mismatch,
}

/// A verified ground program, and the board's table if it was built for a board.
#[derive(Clone, Debug)]
pub struct Artefact {
    program: Arc<Program>,
    table: Option<Table<Arc<[u32]>>>,
}

impl Artefact {
    /// Whether some bytes are meant as an artefact, even a damaged one, and not as a policy's text.
    pub fn is_meant(bytes: &[u8]) -> bool {
        // Both formats start with `ADP`, a letter, and a small number in four bytes.
        let agreeing = b"ADP".iter().zip(bytes).filter(|(a, b)| a == b).count();
        bytes.starts_with(b"ADP") || !bytes.is_empty() && agreeing == bytes.len() || bytes.get(5..8) == Some(&[0; 3])
    }

    /// Checks the version, the checksums and the whole structure.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        if !bytes.starts_with(&table::MAGIC.to_le_bytes()) {
            return Self::new(Program::from_bytes(bytes)?, None);
        }
        let words = |count: usize| {
            bytes.as_chunks().0.iter().take(count).map(|word| u32::from_le_bytes(*word)).collect::<Vec<_>>()
        };
        let table = words(Header::decode(&words(Header::WORDS))?.words as usize);
        Table::verify(&table)?;
        Self::new(Program::from_bytes(&bytes[4 * table.len()..])?, Some(table))
    }

    /// From the compiler's results, without a file in between.
    pub fn new(program: Program, table: Option<Vec<u32>>) -> Result<Self, LoadError> {
        let table = table.map(|words| Table::verify(Arc::from(words))).transpose()?;
        let matches = |table: &Table<_>| {
            let header = table.header();
            let kept = program.nodes.iter().filter(|node| node.op.class().is_kept()).count();
            (header.policy, table.kept_nodes().count(), header.monitors.into())
                == (program.hash(), kept, program.monitors.len())
                && table.channels() == program.channels.len()
        };
        if table.iter().all(matches) {
            Ok(Self { program: Arc::new(program), table })
        } else {
            Err(LoadError::Mismatch)
        }
    }

    /// The ground program, which also has the names of channels, monitors and actions.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The same, to keep.
    pub fn shared(&self) -> Arc<Program> {
        self.program.clone()
    }

    /// The board's table, if it was built for a board.
    pub fn table(&self) -> Option<&Table<Arc<[u32]>>> {
        self.table.as_ref()
    }

    /// Compiles it to native code.
    pub fn jit(&self) -> Result<Jit, JitError> {
        let graphs = self.program.runners().map(|(graph, shape)| adp_onnx::prepare(graph, shape));
        let graphs = graphs.collect::<Result<_, _>>().map_err(JitError::Graph)?;
        Plan::new(self.program.clone(), graphs, adp_jit::compile).map(|plan| Jit(Arc::new(plan)))
    }

    /// The board's interpreter, running here, if there is a table.
    pub fn table_engine(&self) -> Option<TableEngine> {
        TableEngine::new(self.program.clone(), self.table.clone()?).ok()
    }
}

/// A policy as native code. It is cheap to clone, and any number of engines on any threads can share it.
#[derive(Clone, Debug)]
pub struct Jit(Arc<Plan>);

impl Jit {
    /// An engine that has seen nothing.
    pub fn start(&self) -> Engine {
        Engine::new(self.0.clone())
    }

    /// An engine that goes on from [`Engine::save`].
    pub fn resume(&self, state: State) -> Result<Engine, StateError> {
        Engine::restore(self.0.clone(), state)
    }
}
