//! The `.adp` language: text in, a checked [`Policy`] and [`Diagnostic`]s out. No I/O.
//!
//! ```
//! let sources = adp_lang::Sources::single("rail.adp", "channel v: V every 1 s\nlimit rail on v { critical > 5 }");
//! let checked = adp_lang::check(&sources, &Default::default());
//! assert!(checked.policy.is_none());
//! assert_eq!(checked.diagnostics[0].fix.as_ref().unwrap().text, "5 V");
//! ```

mod check;
pub mod diagnostic;
pub mod index;
pub mod limits;
pub mod model;
pub mod onnx;
pub mod policy;
mod source;
mod syntax;

pub use check::builtins;
pub use diagnostic::{Code, Diagnostic};
pub use policy::Policy;
pub use source::{FileId, Loaded, Place, STD, Sources, Span};
pub use syntax::format::format;
pub use syntax::{KEYWORDS, is_name};

/// The outcome of checking.
#[derive(Debug)]
pub struct Checked {
    /// The policy, unless there is an error.
    pub policy: Option<Policy>,
    /// Errors and warnings, in the order of the source.
    pub diagnostics: Vec<Diagnostic>,
    /// The names in the policy's `spacecraft` declarations.
    pub spacecraft: Vec<String>,
    /// What an editor needs; empty unless it was asked for.
    pub index: index::Index,
}

/// How to check a policy.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// Whose constants to use, in place of the policy's own.
    pub spacecraft: Option<&'a str>,
    /// Whether to fill [`Checked::index`].
    pub index: bool,
}

/// The imported files that have tests, each of which is a policy of its own.
pub fn imports_with_tests(sources: &Sources) -> impl Iterator<Item = FileId> {
    sources.files().skip(1).filter(|&file| {
        let declarations = syntax::parse(sources, file, &mut Vec::new());
        declarations.iter().any(|it| matches!(it.kind, syntax::ast::DeclarationKind::Test { .. }))
    })
}

/// Parses a policy and checks its names, types and units. It goes on after an error, to find the others.
pub fn check(sources: &Sources, options: &Options) -> Checked {
    let mut diagnostics = Vec::new();
    let files: Vec<_> = sources.files().map(|file| syntax::parse(sources, file, &mut diagnostics)).collect();
    let traced: Vec<_> = sources.traced().map(|file| (file, syntax::parse_expression(sources, file))).collect();
    let mut checked = check::policy(sources, &files, &traced, options, diagnostics);
    checked.diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    checked.policy.take_if(|_| checked.diagnostics.iter().any(Diagnostic::is_error));
    checked
}
