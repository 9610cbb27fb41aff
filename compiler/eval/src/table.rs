//! The results for people.

use std::fmt::Write;

use adp_runtime::report::counted;

use crate::Evaluation;
use crate::baseline::DRAWS;
use crate::counts::{Counts, ratio};
use crate::stretches::{Nanos, seconds};

impl Evaluation<'_> {
    /// The policy beside the baselines, then each tag, each recording and the score.
    pub fn table(&self) -> String {
        let length = self.total(|it| it.length);
        let mut out = format!(
            "{} in {} of {} in all\n\n",
            counted(self.total(|it| it.events.len() as u64), "labelled event"),
            counted(self.recordings.len() as u64, "recording"),
            duration(Some(seconds(length))),
        );
        out += &self.detectors();
        let share = |part: Nanos| {
            format!("{} ({})", duration(Some(seconds(part))), percent(ratio(seconds(part), seconds(length))))
        };
        let (blind, partly) = (self.total(|it| it.blind), self.total(|it| it.partly_blind));
        _ = writeln!(out, "\nblind for {}, and partly blind for {}", share(blind), share(partly));

        let tags = self.tags();
        if !tags.is_empty() {
            let rows = tags.into_iter().map(|(tag, it)| {
                [tag.escape_debug().to_string(), it.hits.to_string(), it.misses.to_string(), duration(it.mean_delay())]
            });
            _ = write!(out, "\n{}", columns(["tag", "hits", "misses", "mean delay"], rows));
        }
        if self.recordings.len() > 1 {
            let rows = self.recordings.iter().map(|it| {
                let [hits, misses, false_alarms] =
                    [it.policy.hits, it.policy.misses, it.policy.false_alarms].map(|count| count.to_string());
                let blind = percent(ratio(seconds(it.blind), seconds(it.length)));
                [it.name.clone(), hits, misses, false_alarms, percent(it.policy.share_in_alarm()), blind]
            });
            let names = ["recording", "hits", "misses", "false alarms", "nominal time in alarm", "blind"];
            _ = write!(out, "\n{}", columns(names, rows));
        }
        if let Some(signal) = &self.settings.score {
            let areas = self.ranking.areas();
            let rows = [
                ["ROC area".into(), figure(areas.roc), figure(areas.roc.map(|_| 0.5))],
                ["precision-recall area".into(), figure(areas.precision_recall), figure(areas.chance)],
            ];
            _ = writeln!(
                out,
                "\n{}over {} ({} unknown) and {} ({} unknown)",
                columns(["", signal, "chance"], rows),
                counted(areas.labelled, "labelled sample"),
                areas.unknown_labelled,
                counted(areas.nominal, "nominal sample"),
                areas.unknown_nominal,
            );
        }
        out
    }

    fn detectors(&self) -> String {
        let all = [self.total(|it| it.policy), self.total(|it| it.always_on), self.total(|it| it.random)];
        let count = |name: &str, part: fn(&Counts) -> u64| {
            let [policy, always_on, random] = all.each_ref().map(part);
            [name.into(), policy.to_string(), always_on.to_string(), format!("{:.1}", random as f64 / DRAWS as f64)]
        };
        let row = |name: &str, cell: fn(&Counts) -> String| [name.into(), cell(&all[0]), cell(&all[1]), cell(&all[2])];
        let rows = [
            count("hits", |it| it.hits),
            count("misses", |it| it.misses),
            count("false alarms", |it| it.false_alarms),
            row("precision", |it| figure(it.precision())),
            row("recall", |it| figure(it.recall())),
            row("F1", |it| figure(it.f(1.0))),
            row("F0.5", |it| figure(it.f(0.5))),
            row("corrected F0.5", |it| figure(it.corrected_f05())),
            row("nominal time in alarm", |it| percent(it.share_in_alarm())),
            row("false alarms a day", |it| figure(it.false_alarms_a_day())),
            row("mean delay", |it| duration(it.mean_delay())),
            row("worst delay", |it| duration(it.worst_delay.map(seconds))),
        ];
        columns(["", "policy", "always on", "random"], rows)
    }
}

/// The first column to the left, and the others to the right.
pub(crate) fn columns<const N: usize>(names: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    aligned(&[names.map(String::from)].into_iter().chain(rows).map(Vec::from).collect::<Vec<_>>())
}

/// The same, of rows that are all as long as the first.
pub(crate) fn aligned(rows: &[Vec<String>]) -> String {
    // The formatter refuses a width beyond 16 bits, and a cell can be any text.
    let widths: Vec<_> = (0..rows[0].len())
        .map(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0).min(200))
        .collect();
    let mut out = String::new();
    for row in rows {
        _ = write!(out, "{:1$}", row[0], widths[0]);
        row.iter().zip(&widths).skip(1).for_each(|(cell, width)| _ = write!(out, "  {cell:>width$}"));
        out.push('\n');
    }
    out
}

pub(crate) fn figure(value: Option<f64>) -> String {
    value.map_or("-".into(), |value| format!("{value:.3}"))
}

fn percent(share: Option<f64>) -> String {
    share.map_or("-".into(), |share| format!("{:.2} %", 100.0 * share))
}

fn duration(seconds: Option<f64>) -> String {
    let Some(seconds) = seconds else { return "-".into() };
    let (size, unit) = match seconds {
        172_800.0.. => (86_400.0, "d"),
        7200.0.. => (3600.0, "h"),
        600.0.. => (60.0, "min"),
        1.0.. | 0.0 => (1.0, "s"),
        _ => (1e-3, "ms"),
    };
    format!("{} {unit}", (seconds / size * 100.0).round() / 100.0)
}
