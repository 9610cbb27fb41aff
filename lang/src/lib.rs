//! The `.adp` language: text in, a checked [`Policy`] and [`Diagnostic`]s out. No I/O.
//!
//! ```
//! let sources = adp_lang::Sources::single("rail.adp", "channel v: V every 1 s\nlimit rail on v { critical > 5 }");
//! let checked = adp_lang::check(&sources);
//! assert!(checked.policy.is_none());
//! assert_eq!(checked.diagnostics[0].fix.as_ref().unwrap().text, "5 V");
//! ```

mod check;
pub mod diagnostic;
pub mod limits;
pub mod policy;
mod source;
mod syntax;

pub use diagnostic::{Code, Diagnostic};
pub use policy::Policy;
pub use source::{FileId, Place, Sources, Span};

/// The outcome of checking.
#[derive(Debug)]
pub struct Checked {
    /// The policy, unless there is an error.
    pub policy: Option<Policy>,
    /// Errors and warnings, in the order of the source.
    pub diagnostics: Vec<Diagnostic>,
}

/// Parses a policy and checks its names, types and units. It goes on after an error, to find the others.
pub fn check(sources: &Sources) -> Checked {
    let mut diagnostics = Vec::new();
    let declarations = syntax::parse(sources, FileId::ROOT, &mut diagnostics);
    let policy = check::policy(sources, &declarations, &mut diagnostics);
    diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    Checked { policy: (!diagnostics.iter().any(Diagnostic::is_error)).then_some(policy), diagnostics }
}
