//! Errors and warnings: what they carry, their codes, and how they look.

mod code;
mod render;

pub use code::Code;

use crate::Span;

/// An error or a warning about a place in a policy.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    /// Its stable code, which also says whether it is an error.
    pub code: Code,
    /// What is wrong.
    pub message: String,
    /// Where.
    pub span: Span,
    /// Remarks on that place and on others.
    pub labels: Vec<(Span, String)>,
    /// What to do about it.
    pub help: Option<String>,
    /// An edit that does it.
    pub fix: Option<Fix>,
    /// A `test` block that shows it.
    pub witness: Option<String>,
}

/// A replacement for some source text.
#[derive(Clone, Debug)]
pub struct Fix {
    /// What to replace.
    pub span: Span,
    /// With what.
    pub text: String,
}

impl Diagnostic {
    /// A diagnostic with only a message.
    pub fn new(code: Code, span: Span, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), span, labels: Vec::new(), help: None, fix: None, witness: None }
    }

    /// Adds a remark on a place.
    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push((span, text.into()));
        self
    }

    /// Says what to do.
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Says what to do, and gives the edit.
    pub fn fix(self, help: impl Into<String>, span: Span, text: impl Into<String>) -> Self {
        Self { fix: Some(Fix { span, text: text.into() }), ..self.help(help) }
    }

    /// Adds a `test` block that shows it.
    pub fn witness(self, test: impl Into<String>) -> Self {
        Self { witness: Some(test.into()), ..self }
    }

    /// Offers the candidate nearest to the misspelt `word` at `span`, if one is near.
    pub(crate) fn suggest<'a>(self, span: Span, word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        let lower = word.to_lowercase();
        let slack = word.len().div_ceil(3).min(word.len().saturating_sub(1));
        let nearest = candidates
            .into_iter()
            .filter(|candidate| *candidate != word && candidate.len().abs_diff(word.len()) <= slack)
            .map(|candidate| (strsim::osa_distance(&candidate.to_lowercase(), &lower), candidate))
            .filter(|(distance, _)| *distance <= slack)
            .min();
        match nearest {
            Some((_, nearest)) => self.fix(format!("did you mean `{nearest}`?"), span, nearest),
            None => self,
        }
    }

    /// The message, the help and the witness, for where there is room for one text only.
    pub fn full_text(&self) -> String {
        self.with_witness(self.help.iter().fold(self.message.clone(), |text, help| format!("{text}\nhelp: {help}")))
    }

    /// Nothing stands before the witness's lines, so that they can be pasted.
    fn with_witness(&self, text: String) -> String {
        self.witness.iter().fold(text, |text, test| format!("{text}\n\n{}", test.trim_end()))
    }

    /// Whether it stops the policy from being used.
    pub fn is_error(&self) -> bool {
        self.code.is_error()
    }
}

/// Adds a diagnostic, unless there are already as many as one run gives. Tells whether there is room for more.
pub(crate) fn report(diagnostics: &mut Vec<Diagnostic>, diagnostic: Diagnostic) -> bool {
    let limit = crate::limits::DIAGNOSTICS;
    match diagnostics.len() {
        count if count < limit => diagnostics.push(diagnostic),
        count if count == limit && diagnostic.is_error() => {
            let message = format!("checking stopped here, after {limit} problems");
            diagnostics.push(Diagnostic::new(Code::TooLarge, diagnostic.span, message));
        }
        _ => {}
    }
    diagnostics.len() <= limit
}
