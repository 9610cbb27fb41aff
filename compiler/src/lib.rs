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

use adp_embedded::NodeId;
use adp_lang::index::Index;
use adp_lang::policy::Test;
use adp_lang::{Diagnostic, Options, Policy, Sources};
use adp_program::Program;
pub use board::{Board, Budget, table};
pub use ground::ty;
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
    /// What was checked, without its tests and models. Its nodes are numbered in their own way; its monitors, lines,
    /// calls, channels and commands are numbered as the program's.
    pub policy: Policy,
    asserted: Option<(Program, Vec<Option<NodeId>>)>,
}

impl Build {
    fn new(mut policy: Policy, sources: &Sources, target: Target) -> Result<Self, Vec<Diagnostic>> {
        let lower = |asserting| ground::lower(&policy, sources, asserting).map_err(|error| vec![*error]);
        let ground::Lowered { program, origins, ids } = lower(false)?;
        let board = (target != Target::Ground)
            .then(|| board::lower(&program, &origins, sources, target.budget()))
            .transpose()?;
        let asserted = (!policy.assertions.is_empty()).then(|| lower(true)).transpose()?.map(|lowered| {
            let conditions = policy.assertions.iter().map(|it| it.condition.as_ref());
            (lowered.program, conditions.map(|term| Some(lowered.ids[term?.node as usize])).collect())
        });
        let (tests, mut models) = (std::mem::take(&mut policy.tests), std::mem::take(&mut policy.models));
        models.iter_mut().flat_map(|model| &mut model.probe).for_each(|probe| *probe = ids[*probe as usize]);
        Ok(Self { program, board, tests, models, policy, asserted })
    }

    /// If there are assertions, the program with their conditions as its last traces, and the node of each one's.
    pub fn asserted(&self) -> Option<(Program, Vec<Option<NodeId>>)> {
        self.asserted.clone()
    }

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
    let build =
        policy.and_then(|policy| Build::new(policy, sources, target).map_err(|errors| diagnostics.extend(errors)).ok());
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
