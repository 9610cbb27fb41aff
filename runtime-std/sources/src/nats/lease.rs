//! The right to serve a spacecraft, which one journal holds at a time.
//!
//! It is a key that the server lets expire. Its holder trusts it for half as long, so no two clocks need agree.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use async_nats::jetstream::kv::{Operation, Store};
use async_nats::jetstream::stream;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::task::JoinHandle;

use super::connection::{Connection, context};
use crate::outlet::lock;

const BUCKET: &str = "adp-leases";
/// How long a lease lasts, unless the bucket was made beforehand.
const TERM: Duration = Duration::from_secs(20);
const RETRY: Duration = Duration::from_millis(500);
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

#[derive(Default)]
struct State {
    trusted_until: Option<Instant>,
    /// Why the last try failed.
    refusal: Option<String>,
}

/// Renewed by a task of its own, so that it outlasts a full sink.
pub struct Lease {
    state: Arc<Mutex<State>>,
    task: JoinHandle<()>,
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Lease {
    pub fn seek(connection: Arc<Connection>, stream: &str, spacecraft: &str, journal: String) -> Self {
        let escaped = |name| utf8_percent_encode(name, ESCAPED).to_string().replace('%', "=");
        let (key, state) = (format!("{}.{}", escaped(stream), escaped(spacecraft)), Arc::<Mutex<State>>::default());
        let shared = state.clone();
        let task = tokio::spawn(async move {
            loop {
                let (asked, mut wait) = (Instant::now(), RETRY);
                let taken = take(&connection, &key, &journal).await;
                match taken {
                    Ok(Ok(term)) => {
                        (*lock(&shared), wait) =
                            (State { trusted_until: Some(asked + term / 2), refusal: None }, term / 8);
                    }
                    Ok(Err((holder, term))) => {
                        let refusal = Some(format!("the journal {holder} holds its lease"));
                        (*lock(&shared), wait) = (State { trusted_until: None, refusal }, term / 8);
                    }
                    Err(cause) => lock(&shared).refusal = Some(format!("its lease cannot be had: {cause}")),
                }
                tokio::time::sleep(wait).await;
            }
        });
        Self { state, task }
    }

    /// Whether it is held. If not, why, unless the answer is still to come.
    pub fn check(&self) -> Result<(), Option<String>> {
        let state = lock(&self.state);
        match state.trusted_until {
            Some(until) if Instant::now() < until => Ok(()),
            Some(_) => Err(state.refusal.clone().or(Some("its lease has run out".into()))),
            None => Err(state.refusal.clone()),
        }
    }
}

/// Takes or renews it for a term, or gives who holds it.
async fn take(
    connection: &Connection,
    key: &str,
    journal: &str,
) -> Result<Result<Duration, (String, Duration)>, String> {
    let (bucket, term) = bucket(connection).await?;
    let revision = match bucket.entry(key).await.map_err(|error| error.to_string())? {
        Some(entry) if entry.operation == Operation::Put && entry.value != journal => {
            return Ok(Err((entry.value[..entry.value.len().min(80)].escape_ascii().to_string(), term)));
        }
        entry => entry.map_or(0, |entry| entry.revision),
    };
    // This fails if another has written since.
    bucket.update(key, journal.to_owned().into(), revision).await.map_err(|error| error.to_string())?;
    Ok(Ok(term))
}

async fn bucket(connection: &Connection) -> Result<(Store, Duration), String> {
    let context = context(&connection.client().await?);
    let bucket = match context.get_key_value(BUCKET).await {
        Ok(bucket) => bucket,
        Err(_) => {
            // The library's own way first asks for the account, whose answer it cannot read from a server of 2.9.
            let config = stream::Config {
                name: format!("KV_{BUCKET}"),
                subjects: vec![format!("$KV.{BUCKET}.>")],
                max_messages_per_subject: 1,
                max_age: TERM,
                allow_rollup: true,
                ..Default::default()
            };
            context.create_stream(config).await.map_err(|error| format!("cannot make `{BUCKET}`: {error}"))?;
            context.get_key_value(BUCKET).await.map_err(|error| error.to_string())?
        }
    };
    match bucket.stream.cached_info().config.max_age {
        term if term < Duration::from_secs(1) => Err(format!("the bucket `{BUCKET}` needs a TTL of 1 s or more")),
        term => Ok((bucket, term)),
    }
}
