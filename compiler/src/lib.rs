//! Lowers a checked policy to what the runtimes load: a ground program, and a board table.
//!
//! ```
//! use adp_compiler::{Target, compile};
//!
//! let sources = adp_lang::Sources::single("rail.adp", "channel v: V\nlimit rail on v { critical > 5 V }");
//! let build = compile(&sources, Target::Samd21).build.unwrap();
//! assert!(build.board.as_ref().unwrap().ram_bytes < 100);
//! assert!(build.artefact().starts_with(b"ADPT"));
//! ```

mod board;
pub mod findings;
mod ground;
mod story;

use adp_lang::{Diagnostic, Sources};
use adp_program::Program;
pub use board::{Board, SAMD21_FLASH_BYTES, SAMD21_RAM_BYTES, table};

/// What to compile for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// The ground engine.
    Ground,
    /// The table interpreter, with as much memory as the table needs.
    Table,
    /// The table interpreter on the monitor board.
    Samd21,
}

/// A compiled policy.
#[derive(Debug)]
pub struct Build {
    /// The ground program.
    pub program: Program,
    /// The table, unless the target is the ground.
    pub board: Option<Board>,
}

impl Build {
    /// The self-contained file. A table is followed by its program, in which the ground finds names and units; only
    /// the table goes to a board.
    pub fn artefact(&self) -> Vec<u8> {
        let table = self.board.iter().flat_map(|board| &board.table).flat_map(|word| word.to_le_bytes());
        table.chain(self.program.to_bytes()).collect()
    }
}

/// The outcome of compiling.
#[derive(Debug)]
pub struct Compiled {
    /// The result, unless there is an error.
    pub build: Option<Build>,
    /// Errors and warnings.
    pub diagnostics: Vec<Diagnostic>,
}

/// Checks a policy and lowers it.
pub fn compile(sources: &Sources, target: Target) -> Compiled {
    let adp_lang::Checked { policy, mut diagnostics } = adp_lang::check(sources);
    let build = policy.and_then(|policy| {
        let lowered = ground::lower(&policy, sources).map_err(|error| vec![*error]).and_then(|(program, origins)| {
            let board = (target != Target::Ground).then(|| board::lower(&program, &origins, target)).transpose()?;
            Ok(Build { program, board })
        });
        lowered.map_err(|errors| diagnostics.extend(errors)).ok()
    });
    Compiled { build, diagnostics }
}
