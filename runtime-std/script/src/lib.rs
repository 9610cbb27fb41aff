//! An action's Rhai script. It does no I/O of its own: whatever leaves it goes through a [`Host`].

mod api;
mod compile;
mod limits;
mod run;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

pub use limits::MAX_SOURCE_BYTES;

/// A script that compiled.
pub struct Script {
    ast: rhai::AST,
    reads: Reads,
}

/// What a script's text shows that it reads.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reads {
    /// It names `values`.
    pub values: bool,
    /// The channels in `values.NAME` and `values["NAME"]`.
    pub channels: BTreeSet<String>,
    /// The highest N in `args[N]`.
    pub last_argument: Option<usize>,
}

/// The endpoints that are configured, and the kind of each where it is known.
pub type Endpoints = BTreeMap<String, Option<Kind>>;

/// What an endpoint takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `get` and `post`.
    Http,
    /// `message`.
    Message,
}

/// A mistake in a script's text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Error {
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    /// What is wrong.
    pub message: String,
}

/// Something that a script asks of an endpoint.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// The endpoint's name, which may not be a configured one.
    pub endpoint: String,
    /// What is asked.
    pub request: Request,
}

/// What a script asks. A path is as the script gave it, and is not checked.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Request {
    /// A POST if it has a body, and otherwise a GET.
    Http {
        path: String,
        query: Map<String, Value>,
        body: Option<Value>,
    },
    Message(Value),
}

/// What an endpoint answered, when a call went well.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    /// HTTP's status.
    pub status: u16,
    /// The body.
    pub text: String,
}

/// Why a call did not go well. It is thrown in the script.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// HTTP's status, if there was an answer.
    pub status: Option<u16>,
    /// For the operator.
    pub message: String,
    /// Another attempt may go well.
    pub may_pass: bool,
}

/// Carries out a script's calls.
pub trait Host: Send + Sync + 'static {
    /// It must return by the run's deadline.
    fn call(&self, call: Call) -> Result<Reply, Failure>;
}

/// How a run went.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    /// How it ended.
    pub end: End,
    /// What it logged.
    pub log: Vec<String>,
}

/// How a run ended. Whether it had an effect first is the host's to know.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    /// It came to its end.
    Finished,
    /// It called `retry`, ran out of time, or did not catch a failure that may pass.
    Retry(String),
    /// It called `fail`, broke a limit, or did not catch an error.
    Failed(String),
}
