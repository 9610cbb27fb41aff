//! The review as the commands give it: for each spacecraft, with unused declarations, and without what is allowed.

use adp_compiler::{Build, Compiled};
use adp_lang::{Code, Diagnostic, FileId, Span};
use adp_runtime::report::counted;
use rustc_hash::{FxHashMap, FxHashSet};

/// How many assertions there are, and how many of them hold for every spacecraft.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Proofs {
    pub proved: usize,
    pub asserted: usize,
}

impl Proofs {
    /// As in "2 of 3 assertions proved", if there are any.
    pub fn summary(self) -> Option<String> {
        let share = if self.proved == self.asserted { String::new() } else { format!("{} of ", self.proved) };
        (self.asserted > 0).then(|| format!("{share}{} proved", counted(self.asserted as u64, "assertion")))
    }
}

impl std::iter::Sum for Proofs {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, it| Self {
            proved: sum.proved + it.proved,
            asserted: sum.asserted + it.asserted,
        })
    }
}

/// Reviews what has compiled, and adds the findings to its diagnostics, each only the first time. With an error or,
/// if they are denied, a warning, a spacecraft loses its build.
pub fn gate(fleet: &mut [(Option<String>, Compiled)], denies_warnings: bool) -> Proofs {
    let (mut proofs, mut spacecraft_with) = (Vec::new(), FxHashMap::<(Span, Code), usize>::default());
    let mut each = Vec::new();
    for (_, compiled) in fleet.iter() {
        let review = compiled.build.as_ref().map(findings).unwrap_or_default();
        proofs.extend(
            compiled.build.as_ref().map(|it| Proofs { proved: review.proved, asserted: it.policy.assertions.len() }),
        );
        review.diagnostics.iter().for_each(|it| *spacecraft_with.entry((it.span, it.code)).or_default() += 1);
        each.push(review.diagnostics);
    }

    let mut said = FxHashSet::default();
    for ((name, compiled), mut found) in fleet.iter_mut().zip(each) {
        let is_common = |it: &Diagnostic| spacecraft_with[&(it.span, it.code)] >= compiled.spacecraft.len();
        // What one spacecraft has no need of, another may.
        found.retain(|it| is_common(it) || !matches!(it.code, Code::Unused | Code::NeedlessAllow));
        compiled
            .build
            .take_if(|_| found.iter().chain(&compiled.diagnostics).any(|it| denies_warnings || it.is_error()));
        found.retain(|it| said.insert((it.span, it.code)));
        for finding in &mut found {
            let Some(name) = name.as_ref().filter(|_| !is_common(finding) || finding.witness.is_some()) else {
                continue;
            };
            finding.message += &format!(" (for `{name}`)");
            finding.witness =
                finding.witness.take().map(|test| test.replacen("\" {\n", &format!("\" for {name} {{\n"), 1));
        }
        compiled.diagnostics.append(&mut found);
        compiled.diagnostics.sort_by_key(|it| it.span);
    }
    proofs.into_iter().max_by_key(|it| (it.asserted - it.proved, it.asserted)).unwrap_or_default()
}

/// One spacecraft's findings, one of a kind for each place.
fn findings(build: &Build) -> crate::Review {
    let (mut review, allowances) = (crate::review(build), &build.policy.allowances);
    let (found, mut is_needed) = (&mut review.diagnostics, vec![false; allowances.len()]);
    found.extend(build.policy.unused.iter().cloned());
    let mut is_allowed = |finding: &Diagnostic| {
        let covering = allowances.iter().zip(&mut is_needed).filter(|(it, _)| it.covers(finding));
        covering.map(|(_, is_needed)| *is_needed = true).count() > 0
    };
    found.retain(|it| !is_allowed(it));

    // Other policies may need an `allow` in a file that they import too.
    let needless =
        allowances.iter().zip(is_needed).filter(|(it, is_needed)| !is_needed && it.span.file == FileId::ROOT);
    let needless = needless.map(|(it, _)| {
        Diagnostic::new(Code::NeedlessAllow, it.span, format!("there is no {} here to allow", it.code.id()))
            .help("remove it, so that it cannot hide a later mistake")
    });
    found.extend(needless.filter(|finding| !allowances.iter().any(|it| it.covers(finding))));
    let mut places = FxHashSet::default();
    found.retain(|it| places.insert((it.span, it.code)));
    review
}
