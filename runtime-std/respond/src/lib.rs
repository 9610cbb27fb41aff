//! One attempt at an action. Whether and when to try, and to try again, is the service's to decide.

mod account;
mod config;
mod endpoint;
mod fault;
mod http;
mod lane;
mod message;
mod nats;
mod program;
mod responder;
mod script;
mod setup;
mod target;
mod template;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use config::{Binding, Endpoint, Setting};
pub use fault::{Fault, Place};
pub use responder::{Responder, Review};
pub use script::check_script;

/// How the service is to deliver an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Terms {
    /// An operator must approve it first.
    pub approval: bool,
    /// It waits until the spacecraft is in contact.
    pub wait_for_contact: bool,
    /// The most attempts.
    pub attempts: u32,
    /// How long after it was asked for, or approved, it may still be sent.
    pub expiry: Duration,
    /// Its target is given the current values.
    pub wants_values: bool,
}

/// An action to perform.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// The same for every attempt at this action, also after a restart, and for no other.
    pub key: String,
    /// The spacecraft's name.
    pub spacecraft: String,
    /// The action's name.
    pub action: String,
    /// Its arguments.
    pub args: Vec<Value>,
    /// Its event, as `adpc run` writes it, with the `why`, `severity` and `values` of the alarm behind it.
    pub event: Value,
    /// Each channel's value now, or null, if [`Terms::wants_values`].
    pub values: Map<String, Value>,
    /// Which attempt this is, from 1.
    pub attempt: u32,
}

/// How an attempt ended, with a short account for the operator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The target took it.
    Done(String),
    /// It certainly had no effect, and may pass next time.
    NotSent(String),
    /// It failed, and would again.
    Refused(String),
    /// It may or may not have had its effect.
    Unknown(String),
}
