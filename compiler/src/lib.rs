//! Lowers a checked policy to what the runtimes load: a ground program, and a board table.
//!
//! ```
//! use adp_compiler::{Target, compile};
//!
//! let sources = adp_lang::Sources::single("rail.adp", "channel v: V\nlimit rail on v { critical > 5 V }");
//! let build = compile(&sources, Target::Samd21, &Default::default()).build.unwrap();
//! assert!(build.board.as_ref().unwrap().cost.ram_bytes < 100);
//! assert!(build.artefact().starts_with(b"ADPT"));
//! ```

pub mod board;
pub mod findings;
mod ground;
mod story;

use adp_lang::index::Index;
use adp_lang::policy::Test;
use adp_lang::{Diagnostic, Options, Sources};
use adp_program::Program;
pub use board::{Board, Budget, table};
use rustc_hash::FxHashSet;

/// What to compile for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// The ground engine.
    Ground,
    /// The table interpreter, with as much memory as the table needs.
    Table,
    /// The table interpreter on the monitor board.
    Samd21,
    /// The table interpreter on some other board.
    Board(Budget),
}

impl Target {
    /// What a table has room for, if that is limited.
    pub fn budget(self) -> Option<Budget> {
        match self {
            Self::Ground | Self::Table => None,
            Self::Samd21 => Some(Budget::SAMD21),
            Self::Board(budget) => Some(budget),
        }
    }
}

/// A compiled policy.
#[derive(Debug)]
pub struct Build {
    /// The ground program.
    pub program: Program,
    /// The table, unless the target is the ground.
    pub board: Option<Board>,
    /// The policy's tests, which no artefact carries.
    pub tests: Vec<Test>,
    /// Its models, for fitting.
    pub models: Vec<adp_lang::model::Model>,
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
    /// The spacecraft that the policy has constants for.
    pub spacecraft: Vec<String>,
    /// What an editor needs, if it was asked for.
    pub index: Index,
}

/// Checks a policy and lowers it.
pub fn compile(sources: &Sources, target: Target, options: &Options) -> Compiled {
    let adp_lang::Checked { policy, mut diagnostics, spacecraft, index } = adp_lang::check(sources, options);
    let build = policy.and_then(|mut policy| {
        let lowered =
            ground::lower(&mut policy, sources).map_err(|error| vec![*error]).and_then(|(program, origins)| {
                let board = (target != Target::Ground)
                    .then(|| board::lower(&program, &origins, target.budget()))
                    .transpose()?;
                Ok(Build { program, board, tests: policy.tests, models: policy.models })
            });
        lowered.map_err(|errors| diagnostics.extend(errors)).ok()
    });
    Compiled { build, diagnostics, spacecraft, index }
}

/// Compiles a policy for each of its spacecraft, or once if it has none. A diagnostic is given only the first time.
pub fn compile_fleet(sources: &Sources, target: Target, index: bool) -> Vec<(Option<String>, Compiled)> {
    let usual = compile(sources, target, &Options { spacecraft: None, index });
    if usual.spacecraft.is_empty() {
        return vec![(None, usual)];
    }
    let mut seen = FxHashSet::default();
    let each = usual.spacecraft.into_iter().map(|name| {
        let mut compiled = compile(sources, target, &Options { spacecraft: Some(&name), index });
        compiled.diagnostics.retain(|it| seen.insert((it.span, it.code.id())));
        for diagnostic in
            compiled.diagnostics.iter_mut().filter(|it| !usual.diagnostics.iter().any(|other| other.span == it.span))
        {
            diagnostic.message += &format!(" (for `{name}`)");
        }
        (Some(name), compiled)
    });
    each.collect()
}
