//! A survey of the fleet as Prometheus metrics.

use std::fmt;
use std::sync::Arc;

use adp_serve::api::{ActionState, Contact, LATENCY_BOUNDS, SourceState, Status};
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, NoLabelSet};
use prometheus_client::metrics::MetricType;
use prometheus_client::registry::Registry;

use crate::fleet::{SEVERITIES, Survey, count_actions, is_standby, reasons};

pub const TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// A name, its help, and how to read it.
type Metric<S> = (&'static str, &'static str, fn(&S) -> u64);

const HEALTH: &[Metric<Result<Status, String>>] = &[
    ("up", "Whether the spacecraft's thread answers.", |it| it.is_ok().into()),
    ("healthy", "Whether /health finds nothing wrong with it.", |it| reasons(it).is_empty().into()),
];
const GAUGES: &[Metric<Status>] = &[
    ("contact", "Whether live telemetry is coming.", |it| (it.contact == Contact::Yes).into()),
    ("standby", "Whether another instance serves it.", |it| is_standby(it).into()),
    ("sources_down", "Sources that are down.", |it| count(&it.sources, |it| it.state == SourceState::Down)),
    ("monitors", "Monitors in the policy.", |it| it.monitors as u64),
    ("monitors_blind", "Monitors that cannot tell.", |it| it.blind_count as u64),
    ("monitors_disabled", "Monitors that are switched off.", |it| it.disabled.len() as u64),
    ("monitors_shelved", "Monitors that are shelved.", |it| it.shelves.len() as u64),
    ("alarms_past", "Alarms from stored or late data.", |it| count(&it.alarms, |it| it.past)),
    ("alarms_unacknowledged", "Alarms, live or past, that are neither acknowledged nor shelved.", |it| {
        count(&it.alarms, |it| it.acknowledged_by.is_none() && !it.shelved)
    }),
    ("actions_held", "Actions that wait for an operator.", |it| count_actions(it, ActionState::Held) as u64),
    ("actions_waiting", "Actions that wait to be sent.", |it| count_actions(it, ActionState::Waiting) as u64),
    ("problems", "Problems of the service.", |it| it.problems.len() as u64),
    ("candidate_differences", "Events that have differed in shadow.", |it| it.differences),
];
const COUNTERS: &[Metric<Status>] = &[
    ("samples", "Samples that were decoded.", |it| it.counters.samples),
    ("live_rows", "Rows that went to the live engine.", |it| it.counters.live_rows),
    ("past_rows", "Rows that went to the engine for the past.", |it| it.counters.past_rows),
    ("wild_rows", "Rows that were dropped for a wild time.", |it| it.counters.wild_rows),
    ("bad_input", "Lines, cells and packets that could not be used.", |it| it.counters.bad_input),
    ("events", "Events, live and past.", |it| it.counters.events),
    ("actions_done", "Actions that their targets took.", |it| it.counters.actions_done),
    ("actions_failed", "Actions that failed or expired.", |it| it.counters.actions_failed),
    ("actions_withheld", "Actions that were withheld.", |it| it.counters.actions_withheld),
    ("journal_failures", "Commits that failed.", |it| it.counters.journal_failures),
];

fn count<T>(all: &[T], is_counted: impl Fn(&T) -> bool) -> u64 {
    all.iter().filter(|it| is_counted(it)).count() as u64
}

pub fn text(survey: Arc<Survey>) -> Result<String, fmt::Error> {
    let (mut registry, mut text) = (Registry::with_prefix("adp"), String::new());
    registry.register_collector(Box::new(Scrape(survey)));
    prometheus_client::encoding::text::encode(&mut text, &registry).map(|()| text)
}

#[derive(Debug)]
struct Scrape(Arc<Survey>);

impl Collector for Scrape {
    fn encode(&self, mut out: DescriptorEncoder) -> fmt::Result {
        let all = || self.0.iter().map(|(name, answer)| ([("spacecraft", name.as_str())], answer));
        // One that does not answer has no other metric, since a zero would be good news.
        let known = || all().filter_map(|(labels, answer)| Some((labels, answer.as_ref().ok()?)));
        for (name, help, read) in HEALTH {
            let mut metric = out.encode_descriptor(name, help, None, MetricType::Gauge)?;
            all().try_for_each(|(labels, it)| metric.encode_family(&labels)?.encode_gauge(&read(it)))?;
        }
        for (name, help, read) in GAUGES {
            let mut metric = out.encode_descriptor(name, help, None, MetricType::Gauge)?;
            known().try_for_each(|(labels, it)| metric.encode_family(&labels)?.encode_gauge(&read(it)))?;
        }
        for (name, help, read) in COUNTERS {
            let mut metric = out.encode_descriptor(name, help, None, MetricType::Counter)?;
            for (labels, status) in known() {
                metric.encode_family(&labels)?.encode_counter::<NoLabelSet, _, f64>(&read(status), None)?;
            }
        }
        let help = "Live alarms that stand, shelved or not.";
        let mut metric = out.encode_descriptor("alarms", help, None, MetricType::Gauge)?;
        for ([spacecraft], status) in known() {
            for severity in SEVERITIES {
                let standing = count(&status.alarms, |alarm| !alarm.past && alarm.state == severity);
                metric.encode_family(&[spacecraft, ("severity", severity)])?.encode_gauge(&standing)?;
            }
        }
        let help = "The time since live telemetry last came.";
        let mut metric = out.encode_descriptor("silence_seconds", help, None, MetricType::Gauge)?;
        for (labels, seconds) in known().filter_map(|(labels, status)| Some((labels, status.silent_for?))) {
            metric.encode_family(&labels)?.encode_gauge(&seconds)?;
        }
        let help = "The time from a live alarm's leaving the reorder window to its being journalled.";
        let mut metric = out.encode_descriptor("alarm_latency_seconds", help, None, MetricType::Histogram)?;
        for (labels, Status { counters, .. }) in known() {
            let buckets: Vec<_> = LATENCY_BOUNDS.into_iter().zip(counters.latency).collect();
            let (sum, count) = (counters.latency_sum, counters.latency.iter().sum());
            metric.encode_family(&labels)?.encode_histogram::<NoLabelSet>(sum, count, &buckets, None)?;
        }
        Ok(())
    }
}
