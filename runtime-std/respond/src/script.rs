//! Runs a script: carries out its calls, and keeps track of whether any can have had an effect.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use adp_script::{Call, End, Endpoints, Failure, Host, MAX_SOURCE_BYTES, Reply, Request, Run, Script};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::account::with_words;
use crate::endpoint::{Reach, below};
use crate::message::Bus;
use crate::setup::read;
use crate::{Fault, Job, Outcome, Place};

/// The endpoints that are sound.
pub(crate) type Reaches = Arc<BTreeMap<String, Reach>>;

pub(crate) struct Scripted {
    pub name: PathBuf,
    pub script: Script,
    pub reaches: Reaches,
}

/// The mistakes in a script on its own, which leaves out the names of its endpoints.
pub fn check_script(file: &Path) -> Result<Vec<Fault>, String> {
    Ok(compile(file, None)?.err().unwrap_or_default())
}

/// The outer error is that the file cannot be read.
pub(crate) fn compile(file: &Path, endpoints: Option<&Endpoints>) -> Result<Result<Script, Vec<Fault>>, String> {
    let fault = |adp_script::Error { line, column, message }| Fault {
        place: Place::Script { file: file.to_owned(), line, column },
        message,
    };
    let text = read(file, MAX_SOURCE_BYTES as u64)?;
    Ok(Script::compile(&text, endpoints).map_err(|errors| errors.into_iter().map(fault).collect()))
}

impl Scripted {
    pub fn run(&self, job: &Job, timeout: Duration) -> Outcome {
        let deadline = Instant::now() + timeout;
        let calls = Arc::new(Calls {
            job: job.clone(),
            reaches: Arc::clone(&self.reaches),
            deadline,
            counts: Mutex::default(),
            may_have_acted: AtomicBool::new(false),
        });
        let Run { end, log } = self.script.run(&json!(job), calls.clone(), deadline);
        let name = self.name.display();
        let account = |what: String| with_words(what, &log.join("; "));
        let failed = |what: String| if log.is_empty() { what } else { account(format!("{what}; it logged")) };
        match end {
            End::Finished => Outcome::Done(account(format!("{name} finished"))),
            End::Retry(why) | End::Failed(why) if calls.may_have_acted.load(Ordering::Relaxed) => {
                Outcome::Unknown(failed(format!("{name} stopped, and may have acted: {why}")))
            }
            End::Retry(why) => Outcome::NotSent(failed(format!("{name} stopped: {why}"))),
            End::Failed(why) => Outcome::Refused(failed(format!("{name} failed: {why}"))),
        }
    }
}

/// The calls of one run.
struct Calls {
    job: Job,
    reaches: Reaches,
    deadline: Instant,
    /// How often each place has been called.
    counts: Mutex<BTreeMap<String, u32>>,
    may_have_acted: AtomicBool,
}

impl Host for Calls {
    fn call(&self, Call { endpoint, request }: Call) -> Result<Reply, Failure> {
        let timeout = self.deadline.saturating_duration_since(Instant::now());
        let refuse = |message| Failure { status: None, message, may_pass: false };
        let mut reply = Reply::default();
        let (outcome, acts) = match (self.reaches.get(&endpoint), request) {
            (None, _) => return Err(refuse(format!("there is no endpoint `{endpoint}`"))),
            (Some(Reach::Http(http, base)), Request::Http { path, query, body }) => {
                let target = below(base, &self.job, &path, &query).map_err(refuse)?;
                let key = self.key(json!([endpoint, body.is_some(), path, query]));
                let body = body.map(|body| body.to_string().into_bytes());
                let outcome = match http.request(&target, &key, body.as_deref(), timeout) {
                    Ok(answer) => {
                        reply.status = answer.status.as_u16();
                        match http.outcome(&answer) {
                            Outcome::Done(_) if body.is_none() && !answer.is_whole => {
                                Outcome::Unknown("the reply broke off, or is larger than 64 KiB".into())
                            }
                            outcome => {
                                reply.text = answer.body;
                                outcome
                            }
                        }
                    }
                    Err(outcome) => outcome,
                };
                (outcome, body.is_some())
            }
            (Some(Reach::Bus(bus)), Request::Message(body)) => {
                let key = self.key(json!([endpoint]));
                // A datagram has no header for the key.
                let body = if matches!(bus, Bus::Udp(_)) { json!({ "key": key, "body": body }) } else { body };
                (bus.publish(&self.job, &key, body.to_string().into_bytes(), timeout), true)
            }
            _ => return Err(refuse(format!("the URL of `{endpoint}` is not one for this call"))),
        };
        if acts && matches!(outcome, Outcome::Done(_) | Outcome::Unknown(_)) {
            self.may_have_acted.store(true, Ordering::Relaxed);
        }
        let may_pass = !matches!(outcome, Outcome::Refused(_));
        match outcome {
            Outcome::Done(_) => Ok(reply),
            Outcome::NotSent(why) | Outcome::Refused(why) | Outcome::Unknown(why) => {
                let status = Some(reply.status).filter(|status| *status != 0);
                Err(Failure { status, message: format!("{endpoint}: {why}"), may_pass })
            }
        }
    }
}

impl Calls {
    /// The key of the next call to a place. It does not depend on the body or on calls to other places, since a later
    /// attempt may see other values and take another branch.
    fn key(&self, place: Value) -> String {
        let place = place.to_string();
        let hash = hex::encode(&Sha256::digest(&place)[..6]);
        let mut counts = self.counts.lock().unwrap_or_else(PoisonError::into_inner);
        let count = counts.entry(place).or_default();
        *count += 1;
        format!("{}-{hash}-{count}", self.job.key)
    }
}
