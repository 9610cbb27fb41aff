//! An import says what its database says, mistakes included. What a review finds is listed, and allowed in the text.

use std::collections::{BTreeMap, BTreeSet};

use adp_compiler::Target;
use adp_lang::{Code, Sources};

use super::page::{Page, Part};
use crate::Review;

/// A review stops looking for a kind of warning when it has many, so past this a kind is allowed in the whole file.
const MOST_OF_A_KIND: usize = 50;

#[derive(Default)]
pub struct Allowed {
    /// By check, each code with its messages.
    limits: BTreeMap<usize, BTreeMap<&'static str, Vec<String>>>,
    file: BTreeSet<&'static str>,
}

impl Allowed {
    pub fn of(sources: &Sources, page: &Page, review: Review) -> Self {
        let (mut fleet, mut allowed) = (adp_compiler::compile_fleet(sources, Target::Ground, false), Self::default());
        review(&mut fleet);
        let mut counts = BTreeMap::<_, usize>::new();
        for finding in fleet.into_iter().flat_map(|(_, it)| it.diagnostics).filter(|it| it.code.is_review()) {
            let (code, count) = (finding.code.id(), counts.entry(finding.code.id()).or_default());
            *count += 1;
            match page.part_at(finding.span.start as usize) {
                Some(Part::Limit(check)) => {
                    allowed.limits.entry(check).or_default().entry(code).or_default().push(finding.message);
                    allowed.file.extend((*count > MOST_OF_A_KIND).then_some(code));
                }
                _ => _ = allowed.file.insert(code),
            }
        }
        allowed
    }

    pub fn is_empty(&self) -> bool {
        self.limits.is_empty() && self.file.is_empty()
    }

    pub fn in_file(&self) -> String {
        self.file.iter().copied().map(line).collect()
    }

    pub fn in_limit(&self, check: usize) -> String {
        let codes = self.limits.get(&check).into_iter().flat_map(BTreeMap::keys);
        codes.filter(|code| !self.file.contains(*code)).copied().map(line).collect()
    }

    pub fn messages(&self, check: usize) -> impl Iterator<Item = &String> {
        self.limits.get(&check).into_iter().flat_map(BTreeMap::values).flatten()
    }
}

fn line(code: &str) -> String {
    let reason = if code == Code::Unused.id() { "declared for other files to use" } else { "as in the database" };
    format!("allow {code} \"{reason}\"\n")
}
