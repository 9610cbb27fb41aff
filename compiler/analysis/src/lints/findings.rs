//! What has been found. One place has one finding of a kind, however many monitors a loop makes of it.

use adp_lang::policy::Allowance;
use adp_lang::{Code, Diagnostic, FileId, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Subject;

/// The most warnings of one kind that are not allowed. Past them, it is no longer looked for.
const MAX_WARNINGS: usize = 100;

#[derive(Default)]
pub(super) struct Findings {
    pub all: Vec<Diagnostic>,
    /// How many have been offered, and how many of those are not allowed.
    pub offered: usize,
    pub standing: usize,
    allowances: Vec<Allowance>,
    places: FxHashSet<(Span, Code)>,
    counts: FxHashMap<Code, usize>,
    /// One finding shows that a whole file's `allow` is needed, and more would only take time.
    settled: FxHashSet<(FileId, Code)>,
}

impl Findings {
    pub fn new(subject: &Subject) -> Self {
        Self { allowances: subject.policy.allowances.clone(), ..Self::default() }
    }

    pub fn wants(&self, code: Code, span: Span) -> bool {
        !self.places.contains(&(span, code))
            && !self.settled.contains(&(span.file, code))
            && (code.is_error() || self.counts.get(&code).is_none_or(|&count| count < MAX_WARNINGS))
    }

    /// Tells whether the finding stands, which it does unless it is allowed.
    pub fn add(&mut self, finding: Diagnostic) -> bool {
        let (code, span) = (finding.code, finding.span);
        let is_file = self.allowances.iter().filter(|it| it.covers(&finding)).map(|it| it.is_file).max();
        let stands = is_file.is_none();
        self.offered += 1;
        self.standing += usize::from(stands);
        if self.wants(code, span) {
            self.places.insert((span, code));
            *self.counts.entry(code).or_default() += usize::from(stands);
            self.settled.extend((is_file == Some(true)).then_some((span.file, code)));
            self.all.push(finding);
        }
        stands
    }
}
