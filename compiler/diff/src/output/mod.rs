//! A diff for people, for a pull request and for programs.

mod json;
mod markdown;
mod text;

use adp_runtime::Time;
use adp_runtime::report::counted;
use adp_runtime::telemetry::Clock;

use crate::{Backtest, Diff, Entry, Kind, Shift, Verdict};

/// The most rows of a back-test that people are shown.
const MAX_SHIFTS: usize = 100;

impl Entry {
    /// Whether people need to be told of it.
    fn is_news(&self) -> bool {
        self.verdict != Verdict::Unchanged || self.was.is_some() || self.note.is_some() || !self.changes.is_empty()
    }

    fn title(&self) -> String {
        let kind = if self.kind == Kind::Monitor { String::new() } else { format!("{} ", self.kind.name()) };
        let was = self.was.as_ref().map(|was| format!(" (renamed from {was})")).unwrap_or_default();
        format!("{kind}{}{was}", self.name)
    }
}

impl Diff {
    /// One line on the whole.
    pub fn summary(&self) -> String {
        let monitors = || self.entries.iter().filter(|entry| entry.kind == Kind::Monitor);
        let count = |verdict: Verdict| {
            let count = monitors().filter(|entry| entry.verdict == verdict).count();
            (count > 0).then(|| format!("{count} {}", verdict.name()))
        };
        let counts: Vec<_> = Verdict::ALL.into_iter().filter_map(count).collect();
        let others = [Kind::Action, Kind::Assertion].map(|kind| {
            let count = self.entries.iter().filter(|entry| entry.kind == kind && entry.matters).count();
            if count > 0 { format!("; {} changed", counted(count as u64, kind.name())) } else { String::new() }
        });
        let verdict = if self.differs() { "The meaning differs" } else { "No change in meaning" };
        let counts = if counts.is_empty() { "none".into() } else { counts.join(", ") };
        format!("{verdict}. Monitors: {counts}{}.", others.concat())
    }
}

impl Backtest {
    /// How many alarms or actions have an outcome.
    fn count(&self, is_action: bool, outcome: &str) -> usize {
        self.shifts.iter().filter(|it| it.is_action == is_action && it.outcome() == outcome).count()
    }

    fn lines(&self) -> Vec<String> {
        let totals = [("alarms", false), ("actions", true)].map(|(name, is_action)| {
            let [gained, lost, moved] = ["gained", "lost", "moved"].map(|outcome| self.count(is_action, outcome));
            format!(
                "{name}: {gained} gained, {lost} lost, {moved} moved, {} the same",
                self.same[usize::from(is_action)]
            )
        });
        totals
            .into_iter()
            .chain(self.blinded.iter().map(|name| format!("{name} no longer has the data to judge")))
            .collect()
    }

    fn table(&self) -> (adp_doc::Table, Option<String>) {
        let row = |shift: &Shift| {
            let [old, new] =
                shift.times.map(|times| times.map(|it| stretch(self.clock, shift, it)).unwrap_or_default());
            vec![shift.outcome().into(), shift.monitor.clone(), shift.what.clone(), old, new]
        };
        let rows = self.shifts.iter().take(MAX_SHIFTS).map(row).collect();
        let more = self.shifts.len().saturating_sub(MAX_SHIFTS);
        let table =
            adp_doc::Table { title: "Back-test", columns: &["Outcome", "Monitor", "Event", "Old", "New"], rows };
        (table, (more > 0).then(|| format!("and {more} more, which --format json lists")))
    }
}

fn stretch(clock: Clock, shift: &Shift, (start, end): (Time, Option<Time>)) -> String {
    let show = |time| format!("{}{}", clock.show(time), if clock == Clock::Dates { "" } else { " s" });
    match end {
        _ if shift.is_action => show(start),
        Some(end) => format!("{} to {}", show(start), show(end)),
        None => format!("{} to the end", show(start)),
    }
}
