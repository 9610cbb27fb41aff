//! The tables `[action.NAME]` and `[endpoint.NAME]`, as they are written.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;

/// What an action does, and on what terms. It has exactly one of `webhook`, `program`, `message` and `script`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Binding {
    /// The URL that the job is posted to.
    pub webhook: Option<Setting>,
    /// A program and its arguments.
    pub program: Option<Vec<String>>,
    /// The URL that the job is published to.
    pub message: Option<Setting>,
    /// A Rhai script.
    pub script: Option<PathBuf>,
    /// A webhook's headers.
    pub headers: BTreeMap<String, Setting>,
    /// The certificates that a webhook or a NATS server is checked against.
    pub ca: Option<PathBuf>,
    /// A program's environment.
    pub env: BTreeMap<String, Setting>,
    /// Whether the target is given the current values. By default only a script that reads them is.
    pub values: Option<bool>,
    /// An operator must approve it first.
    pub approval: bool,
    /// It waits until the spacecraft is in contact.
    pub wait_for_contact: bool,
    /// The most attempts.
    pub attempts: Option<u32>,
    /// How long it may still be sent.
    #[serde(with = "humantime_serde")]
    pub expiry: Option<Duration>,
    /// The longest that one attempt may take.
    #[serde(with = "humantime_serde")]
    pub timeout: Option<Duration>,
}

/// A place that scripts may reach.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Endpoint {
    /// An HTTP URL for `get` and `post`, or a NATS or UDP one for `message`.
    pub url: Setting,
    /// The headers of each request.
    #[serde(default)]
    pub headers: BTreeMap<String, Setting>,
    /// The certificates that its server is checked against.
    pub ca: Option<PathBuf>,
}

/// Text that is written out, or a secret that is kept elsewhere.
#[derive(Clone, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = r#"expected a string, { env = "NAME" } or { file = "PATH" }; the tables may have a `prefix`"#)]
#[allow(missing_docs)]
pub enum Setting {
    Plain(String),
    Env {
        env: String,
        #[serde(default)]
        prefix: String,
    },
    File {
        file: PathBuf,
        #[serde(default)]
        prefix: String,
    },
}

impl fmt::Debug for Setting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            // A secret may have been written out by mistake.
            Self::Plain(_) => f.write_str("Plain(..)"),
            Self::Env { env, .. } => write!(f, "Env({env})"),
            Self::File { file, .. } => write!(f, "File({})", file.display()),
        }
    }
}
