//! Alarms, back to Yamcs as its events.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

use adp_runtime::telemetry::counted;
use serde_json::{Value as Json, json};

use super::http::Http;
use crate::outlet::Outlet;

const MAX_WAITING: usize = 1000;
const RETRY: Duration = Duration::from_secs(2);

pub struct Events {
    spacecraft: String,
    queue: SyncSender<Json>,
    dropped: Arc<AtomicU64>,
}

impl Events {
    pub fn start(http: Http, instance: &str, spacecraft: &str, outlet: &Outlet) -> Result<Self, String> {
        let ((queue, waiting), dropped) = (sync_channel(MAX_WAITING), Arc::<AtomicU64>::default());
        let (path, count) = (format!("archive/{instance}/events"), dropped.clone());
        outlet.spawn(move |outlet| post_all(&http, &path, &waiting, &count, outlet))?;
        Ok(Self { spacecraft: spacecraft.into(), queue, dropped })
    }

    pub fn tell(&self, event: &str) {
        let event = serde_json::from_str(event).ok().and_then(|event| translated(&event, &self.spacecraft));
        if event.is_some_and(|event| self.queue.try_send(event).is_err()) {
            self.dropped.fetch_add(1, Ordering::Relaxed);
        }
    }
}

/// Yamcs's severities have the same names as a policy's.
fn translated(event: &Json, spacecraft: &str) -> Option<Json> {
    let monitor = event["monitor"].as_str().filter(|_| event["shadow"] != true)?;
    let (state, severity) = match (event["kind"].as_str()?, event["to"].as_str()) {
        (_, Some("nominal")) => ("nominal", "info"),
        (_, Some(severity)) => (severity, severity),
        ("blind", _) => ("blind", "watch"),
        ("sighted", _) => ("sighted", "info"),
        _ => return None,
    };
    let why = event["why"].as_str().map_or(String::new(), |why| format!(": {why}"));
    let mut body = json!({
        "source": "ADP",
        "type": monitor,
        "severity": severity,
        "message": format!("{monitor} is {state}{why}"),
        "extra": {"spacecraft": spacecraft},
    });
    if event["time"].is_string() {
        body["time"] = event["time"].clone();
    }
    Some(body)
}

fn post_all(http: &Http, path: &str, waiting: &Receiver<Json>, dropped: &AtomicU64, outlet: &Outlet) {
    let (mut event, mut is_failing, mut number) =
        (None, false, (adp_runtime::telemetry::now() / 1_000_000) as i32 & i32::MAX);
    while outlet.is_open() {
        if let count @ 1.. = dropped.swap(0, Ordering::Relaxed) {
            outlet
                .fault(format!("Yamcs was not told of {}, since {MAX_WAITING} were waiting", counted(count, "event")));
        }
        let Some(body) = &event else {
            match waiting.recv_timeout(RETRY) {
                Ok(mut body) => {
                    // Yamcs keeps one event for a time, a source and a number, so a second try makes no second event.
                    number = number.wrapping_add(1) & i32::MAX;
                    body["sequenceNumber"] = number.into();
                    event = Some(body);
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            continue;
        };
        match http.request(path, Some(body)) {
            Ok(_) => (event, is_failing) = (None, false),
            Err(failure) if failure.is_final => {
                outlet.fault(format!("an event was refused: {}", failure.cause));
                event = None;
            }
            Err(failure) => {
                if !std::mem::replace(&mut is_failing, true) {
                    outlet.fault(format!("events wait to be posted: {}", failure.cause));
                }
                outlet.pause(RETRY);
            }
        }
    }
}
