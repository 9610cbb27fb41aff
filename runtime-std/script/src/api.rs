//! The names that a script is given.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rhai::{Dynamic, Engine, EvalAltResult, Map, Position};
use serde_json::Value;

use crate::{Call, End, Failure, Host, Reply, Request};

/// The constants, which are the fields of a job.
pub(crate) const INPUTS: [&str; 7] = ["key", "spacecraft", "action", "args", "event", "values", "attempt"];
const MAX_CALLS: usize = 32;
const MAX_LOG_LINES: usize = 32;

pub(crate) type Thrown = Box<EvalAltResult>;

/// What a run has done so far.
#[derive(Default)]
pub(crate) struct Session(Mutex<Tally>);

#[derive(Default)]
struct Tally {
    log: Vec<String>,
    unlogged: usize,
    calls: usize,
    end: Option<End>,
}

impl Session {
    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Ends the run in a way that no `catch` can undo.
    pub fn stop(&self, end: End) -> Thrown {
        self.tally().end.get_or_insert(end);
        EvalAltResult::ErrorTerminated(Dynamic::UNIT, Position::NONE).into()
    }

    pub fn is_stopped(&self) -> bool {
        self.tally().end.is_some()
    }

    /// The log, and why it was stopped if it was.
    pub fn finish(&self) -> (Vec<String>, Option<End>) {
        let Tally { mut log, unlogged, end, .. } = std::mem::take(&mut *self.tally());
        if unlogged > 0 {
            log.push(format!("and {unlogged} more lines"));
        }
        (log, end)
    }

    fn log(&self, text: String) {
        let mut tally = self.tally();
        if tally.log.len() < MAX_LOG_LINES { tally.log.push(text) } else { tally.unlogged += 1 }
    }

    fn call(&self, host: &dyn Host, endpoint: &str, request: Request) -> Result<Dynamic, Thrown> {
        self.tally().calls += 1;
        if self.tally().calls > MAX_CALLS {
            return Err(self.stop(End::Failed(format!("it made more than {MAX_CALLS} calls to endpoints"))));
        }
        match host.call(Call { endpoint: endpoint.to_owned(), request }) {
            Ok(Reply { status, text }) => {
                let json: Value = serde_json::from_str(&text).unwrap_or_default();
                rhai::serde::to_dynamic(serde_json::json!({ "status": status, "text": text, "json": json }))
            }
            Err(Failure { status, message, may_pass }) => {
                let failure = serde_json::json!({ "status": status, "message": message, "may_pass": may_pass });
                Err(EvalAltResult::ErrorRuntime(rhai::serde::to_dynamic(failure)?, Position::NONE).into())
            }
        }
    }
}

/// The message and `may_pass` of a call's failure that was thrown.
pub(crate) fn failure(thrown: &Dynamic) -> Option<(String, bool)> {
    let map = thrown.as_map_ref().ok()?;
    Some((map.get("message")?.to_string(), map.get("may_pass")?.as_bool().ok()?))
}

pub(crate) fn register(engine: &mut Engine, session: &Arc<Session>, host: Arc<dyn Host>) {
    let own = Arc::clone(session);
    engine.register_fn("log", move |text: Dynamic| own.log(text.to_string()));
    for (name, end) in [("fail", End::Failed as fn(String) -> End), ("retry", End::Retry)] {
        let own = Arc::clone(session);
        engine.register_fn(name, move |why: Dynamic| -> Result<(), Thrown> { Err(own.stop(end(why.to_string()))) });
    }

    let own = Arc::clone(session);
    let call = move |endpoint: &str, request| own.call(&*host, endpoint, request);
    let message = call.clone();
    engine.register_fn("message", move |endpoint: &str, body: Dynamic| {
        message(endpoint, Request::Message(rhai::serde::from_dynamic(&body)?)).map(drop)
    });
    let http = move |endpoint: &str, path: &str, query: Map, body: Option<Dynamic>| {
        let query = rhai::serde::from_dynamic(&query.into())?;
        let body = body.as_ref().map(rhai::serde::from_dynamic).transpose()?;
        call(endpoint, Request::Http { path: path.to_owned(), query, body })
    };
    let [get, get_with, post, post_with] = [http.clone(), http.clone(), http.clone(), http];
    engine
        .register_fn("get", move |endpoint: &str, path: &str| get(endpoint, path, Map::new(), None))
        .register_fn("get", move |endpoint: &str, path: &str, query: Map| get_with(endpoint, path, query, None))
        .register_fn("post", move |endpoint: &str, path: &str, body: Dynamic| {
            post(endpoint, path, Map::new(), Some(body))
        })
        .register_fn("post", move |endpoint: &str, path: &str, body: Dynamic, query: Map| {
            post_with(endpoint, path, query, Some(body))
        });
    // Rhai's `log` of a float is a logarithm, and would take the call.
    let own = Arc::clone(session);
    engine.register_fn("log", move |number: f64| own.log(number.to_string()));
}
