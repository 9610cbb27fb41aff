//! What is said of one thing in a policy.

/// What has become of something. The order is that in which a reviewer should look.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// Nothing was proved, and no telemetry was found on which the two differ.
    Undecided,
    /// Only the old policy has it.
    Removed,
    /// Proved: its state is never higher than before.
    Looser,
    /// It behaves otherwise, and is proved neither stricter nor looser.
    Different,
    /// Proved: its state is never lower than before.
    Stricter,
    /// Only the new policy has it.
    Added,
    /// Proved: it means the same.
    Unchanged,
}

impl Verdict {
    /// All of them.
    pub const ALL: [Self; 7] =
        [Self::Undecided, Self::Removed, Self::Looser, Self::Different, Self::Stricter, Self::Added, Self::Unchanged];

    /// The word for it.
    pub fn name(self) -> &'static str {
        ["undecided", "removed", "looser", "different", "stricter", "added", "unchanged"][self as usize]
    }
}

/// What an entry is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Kind {
    Monitor,
    Action,
    Channel,
    Model,
    Cases,
    Assertion,
}

impl Kind {
    /// All of them.
    pub const ALL: [Self; 6] = [Self::Monitor, Self::Action, Self::Channel, Self::Model, Self::Cases, Self::Assertion];

    /// The word for it.
    pub fn name(self) -> &'static str {
        ["monitor", "action", "channel", "model", "cases", "assertion"][self as usize]
    }
}

/// Telemetry on which the two policies differ.
#[derive(Clone, Debug)]
pub struct Witness {
    /// In a sentence.
    pub summary: String,
    /// As a `test` block that passes on the new policy.
    pub test: String,
}

/// One monitor, or one other thing that has changed.
#[derive(Clone, Debug)]
pub struct Entry {
    /// What it is.
    pub kind: Kind,
    /// Its name, in the new policy if that has it.
    pub name: String,
    /// Its old name, if that is another.
    pub was: Option<String>,
    /// What has become of it.
    pub verdict: Verdict,
    /// Whether it makes the policy's meaning differ. A channel or a model does so only through what reads it.
    pub matters: bool,
    /// What has been changed; or what it says, if it was added or removed.
    pub changes: Vec<String>,
    /// What else a reviewer should know.
    pub note: Option<String>,
    /// What shows the change.
    pub witnesses: Vec<Witness>,
}

impl Entry {
    pub(crate) fn new(kind: Kind, name: &str, verdict: Verdict) -> Self {
        let (was, changes, note, witnesses) = Default::default();
        let matters = !matches!(kind, Kind::Channel | Kind::Model | Kind::Cases);
        Self { kind, name: name.into(), was, verdict, matters, changes, note, witnesses }
    }

    /// Takes what a search has found, if there was one.
    pub(crate) fn show(&mut self, found: Option<Vec<Witness>>) {
        let lack = match (&found, self.verdict) {
            (Some(witnesses), _) if !witnesses.is_empty() => None,
            (Some(_), Verdict::Undecided) => Some("nothing could be proved, and no witness was found"),
            (None, Verdict::Undecided) => Some("nothing could be proved, and no witness was looked for"),
            (Some(_), _) => Some("no witness was found"),
            (None, _) => None,
        };
        if lack.is_none() && self.verdict == Verdict::Undecided {
            self.verdict = Verdict::Different;
        }
        self.note = self.note.take().into_iter().chain(lack.map(str::to_owned)).reduce(|all, next| all + "; " + &next);
        self.witnesses = found.unwrap_or_default();
    }
}
