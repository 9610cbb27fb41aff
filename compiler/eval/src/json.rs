//! The results for machines.

use adp_runtime::Time;
use adp_runtime::telemetry::Clock;
use serde_json::{Map, Value, json};

use crate::Evaluation;
use crate::baseline::DRAWS;
use crate::counts::Counts;
use crate::evaluate::Scored;
use crate::stretches::{Nanos, seconds};

impl Evaluation<'_> {
    /// One JSON object. It has the counts behind the event-wise figures, so that several runs can be pooled.
    pub fn json(&self) -> String {
        let settings = &self.settings;
        let tag = |it: Counts| json!({ "hits": it.hits, "misses": it.misses, "mean_delay_s": it.mean_delay() });
        let score = settings.score.as_ref().map(|signal| {
            let areas = self.ranking.areas();
            json!({
                "signal": signal,
                "roc_area": areas.roc,
                "precision_recall_area": areas.precision_recall,
                "chance_precision_recall_area": areas.chance,
                "labelled_samples": areas.labelled,
                "nominal_samples": areas.nominal,
                "unknown_labelled_samples": areas.unknown_labelled,
                "unknown_nominal_samples": areas.unknown_nominal,
            })
        });
        let all = json!({
            "settings": {
                "severity": settings.severity.name(),
                "monitors": settings.monitors,
                "grace_s": seconds(settings.grace.into()),
                "seed": settings.seed,
                "random_draws": DRAWS,
            },
            "policy": detector(&self.total(|it| it.policy)),
            "always_on": detector(&self.total(|it| it.always_on)),
            "random": detector(&self.total(|it| it.random)),
            "recorded_s": seconds(self.total(|it| it.length)),
            "blind_s": seconds(self.total(|it| it.blind)),
            "partly_blind_s": seconds(self.total(|it| it.partly_blind)),
            "tags": self.tags().into_iter().map(|(name, counts)| (name.into(), tag(counts))).collect::<Map<_, _>>(),
            "score": score,
            "recordings": self.recordings.iter().map(recording).collect::<Vec<_>>(),
        });
        format!("{all:#}\n")
    }
}

fn detector(counts: &Counts) -> Value {
    json!({
        "hits": counts.hits,
        "misses": counts.misses,
        "false_alarms": counts.false_alarms,
        "nominal_s": seconds(counts.nominal),
        "nominal_in_alarm_s": seconds(counts.nominal_in_alarm),
        "nominal_blind_s": seconds(counts.nominal_blind),
        "total_delay_s": seconds(counts.total_delay),
        "precision": counts.precision(),
        "recall": counts.recall(),
        "f1": counts.f(1.0),
        "f05": counts.f(0.5),
        "corrected_f05": counts.corrected_f05(),
        "nominal_share_in_alarm": counts.share_in_alarm(),
        "false_alarms_a_day": counts.false_alarms_a_day(),
        "mean_delay_s": counts.mean_delay(),
        "worst_delay_s": counts.worst_delay.map(seconds),
    })
}

fn recording(scored: &Scored) -> Value {
    let time = |time: Nanos| match (scored.clock, Time::try_from(time)) {
        (Clock::Dates, Ok(time)) => json!(Clock::Dates.show(time).to_string()),
        _ => json!(seconds(time)),
    };
    let events = scored.events.iter().map(|(label, delay)| {
        json!({
            "start": time(label.start.into()),
            "end": time(label.end.into()),
            "tag": Some(&label.tag).filter(|tag| !tag.is_empty()),
            "delay_s": delay.map(seconds),
        })
    });
    let false_alarms = scored.false_alarms.iter().map(|it| json!({ "start": time(it.start), "end": time(it.end) }));
    json!({
        "file": scored.name,
        "policy": detector(&scored.policy),
        "recorded_s": seconds(scored.length),
        "blind_s": seconds(scored.blind),
        "partly_blind_s": seconds(scored.partly_blind),
        "labels_outside": scored.labels_outside,
        "events": events.collect::<Vec<_>>(),
        "false_alarms": false_alarms.collect::<Vec<_>>(),
    })
}
