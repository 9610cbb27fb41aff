//! Reviews a policy: finds the mistakes that its types cannot, and proves or refutes its assertions.
//!
//! Two kinds of reasoning are kept apart. [`logic`] and [`timed`] allow more than can happen, so they only ever prove
//! that something cannot. [`search`] runs the real interpreter, so it only ever shows that something can.

mod assertions;
pub mod cone;
mod fleet;
mod lints;
pub mod logic;
pub mod search;
pub mod timed;

use adp_compiler::Build;
use adp_lang::{Diagnostic, Policy};
use adp_program::Program;

pub use self::fleet::{Proofs, gate};
use self::search::Scribe;

/// What a review found.
#[derive(Debug, Default)]
pub struct Review {
    /// Errors and warnings, in the order of the source.
    pub diagnostics: Vec<Diagnostic>,
    /// How many assertions hold for any telemetry.
    pub proved: usize,
}

/// The policy under review.
struct Subject<'a> {
    program: &'a Program,
    policy: &'a Policy,
    scribe: Scribe<'a>,
}

/// Reviews a compiled policy.
pub fn review(build: &Build) -> Review {
    let subject =
        Subject { program: &build.program, policy: &build.policy, scribe: Scribe::new(&build.program, &build.policy) };
    let mut review = Review { diagnostics: lints::all(&subject), proved: 0 };
    if let Some((program, conditions)) = build.asserted() {
        for (assertion, condition) in build.policy.assertions.iter().zip(conditions) {
            match assertions::decide(
                &Subject { program: &program, scribe: Scribe::new(&program, &build.policy), ..subject },
                assertion,
                condition,
            ) {
                Some(finding) => review.diagnostics.push(finding),
                None => review.proved += 1,
            }
        }
    }
    review.diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    review
}
