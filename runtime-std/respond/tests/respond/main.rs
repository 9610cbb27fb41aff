//! One attempt at each kind of target, against mocks on loopback.

mod configuration;
mod http;
mod message;
mod program;
mod script;
#[path = "../../../../tests/src/webhook.rs"]
mod webhook;

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use adp_respond::{Binding, Endpoint, Job, Outcome, Responder};
use serde::Deserialize;
use serde_json::json;
use tempfile::TempDir;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Tables {
    action: BTreeMap<String, Binding>,
    endpoint: BTreeMap<String, Endpoint>,
}

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    folder
}

/// A responder, and the folder of its files.
struct Rig {
    responder: Responder,
    folder: TempDir,
}

impl Rig {
    /// `toml` goes on from `[action.cut]`.
    fn try_new(toml: &str, files: &[(&str, &str)]) -> Result<Self, Vec<String>> {
        let (tables, folder) = (tables(toml), folder(files));
        Ok(Self { responder: Responder::new(&tables.action, &tables.endpoint, folder.path())?, folder })
    }

    fn new(toml: &str, files: &[(&str, &str)]) -> Self {
        Self::try_new(toml, files).unwrap()
    }

    fn start(&self, job: Job) -> Receiver<Outcome> {
        let (sender, outcome) = mpsc::channel();
        self.responder.start(job, Box::new(move |outcome| drop(sender.send(outcome))));
        outcome
    }

    fn attempt(&self, job: Job) -> String {
        shown(&self.start(job))
    }
}

fn tables(toml: &str) -> Tables {
    toml::from_str(&format!("[action.cut]\n{toml}")).unwrap()
}

/// An outcome as `Kind: account`.
fn shown(outcome: &Receiver<Outcome>) -> String {
    match outcome.recv_timeout(Duration::from_secs(60)).unwrap() {
        Outcome::Done(text) => format!("Done: {text}"),
        Outcome::NotSent(text) => format!("NotSent: {text}"),
        Outcome::Refused(text) => format!("Refused: {text}"),
        Outcome::Unknown(text) => format!("Unknown: {text}"),
    }
}

fn attempt(toml: &str) -> String {
    Rig::new(toml, &[]).attempt(job())
}

fn job() -> Job {
    Job {
        key: "k-17".into(),
        spacecraft: "sat-1".into(),
        action: "cut".into(),
        args: vec![json!(3), json!("MAIN")],
        event: json!({ "monitor": "latch_up", "severity": "critical" }),
        values: json!({ "voltage": 3.5, "mode": "OFF", "current": null }).as_object().unwrap().clone(),
        attempt: 1,
    }
}

#[track_caller]
fn assert_outcome(outcome: &str, kind: &str, words: &str) {
    assert!(outcome.starts_with(kind) && outcome.contains(words), "wanted {kind} with `{words}`, got {outcome}");
}
