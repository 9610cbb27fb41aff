//! Runs a script once.

use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Instant;

use rhai::{Dynamic, EvalAltResult, Position, Scope};
use serde_json::Value;

use crate::api::{self, INPUTS, Session, Thrown};
use crate::limits::{self, MAX_CALL_DEPTH, MAX_OPERATIONS, Memory};
use crate::{End, Host, Run, Script};

/// Enough for the deepest expression in each of the deepest calls, also without optimisation.
const STACK_BYTES: usize = 64 << 20;

impl Script {
    /// Runs it on a job, whose fields become its constants. It returns soon after the deadline at the latest.
    pub fn run(&self, job: &Value, host: Arc<dyn Host>, deadline: Instant) -> Run {
        let session = Arc::<Session>::default();
        let end = thread::scope(|threads| {
            let builder = thread::Builder::new().name("adp-script".into()).stack_size(STACK_BYTES);
            let run =
                || self.evaluate(job, &session, host, deadline).map_or_else(|error| ending(&error), |()| End::Finished);
            match builder.spawn_scoped(threads, run) {
                Ok(thread) => thread.join().unwrap_or_else(|_| End::Failed("an internal error ended it".into())),
                Err(error) => End::Retry(format!("cannot start a thread: {error}")),
            }
        });
        let (log, stopped) = session.finish();
        Run { end: stopped.unwrap_or(end), log }
    }

    fn evaluate(
        &self,
        job: &Value,
        session: &Arc<Session>,
        host: Arc<dyn Host>,
        deadline: Instant,
    ) -> Result<(), Thrown> {
        let mut scope = Scope::new();
        for name in INPUTS {
            scope.push_constant_dynamic(name, rhai::serde::to_dynamic(&job[name])?);
        }
        let mut engine = limits::engine();
        api::register(&mut engine, session, host);

        let own = Arc::clone(session);
        engine.on_progress(move |_| {
            if Instant::now() >= deadline {
                drop(own.stop(End::Retry("its time ran out".into())));
            }
            own.is_stopped().then_some(Dynamic::UNIT)
        });

        let (own, inputs, memory) = (Arc::clone(session), scope.clone(), Mutex::new(Memory::default()));
        #[allow(deprecated, reason = "Rhai marks this as volatile, and is not removing it")]
        engine.on_var(move |name, _, context| {
            let (level, scope) = (context.call_level(), context.scope());
            let given = if level == 0 { INPUTS.len() } else { 0 };
            let measured = memory.lock().unwrap_or_else(PoisonError::into_inner).measure(level, scope, given);
            measured.map_err(|why| own.stop(End::Failed(why)))?;
            if scope.contains(name) {
                return Ok(None);
            }
            // A function has its own scope, and still sees the inputs. Any other name would be a function pointer.
            let input = inputs.get(name).cloned();
            input.map(Some).ok_or_else(|| EvalAltResult::ErrorVariableNotFound(name.into(), Position::NONE).into())
        });
        engine.run_ast_with_scope(&mut scope, &self.ast)
    }
}

fn ending(error: &EvalAltResult) -> End {
    let cause = error.unwrap_inner();
    let placed = |why: String| match cause.position().line() {
        Some(line) => format!("line {line}: {why}"),
        None => why,
    };
    match cause {
        EvalAltResult::ErrorRuntime(thrown, _) => match api::failure(thrown) {
            Some((why, true)) => End::Retry(placed(why)),
            Some((why, false)) => End::Failed(placed(why)),
            None => End::Failed(placed(thrown.to_string())),
        },
        EvalAltResult::ErrorTooManyOperations(_) => {
            End::Failed(placed(format!("it took more than {MAX_OPERATIONS} operations")))
        }
        EvalAltResult::ErrorStackOverflow(_) => {
            End::Failed(placed(format!("its calls are nested more than {MAX_CALL_DEPTH} deep")))
        }
        // Rhai's own words end with the line.
        _ => End::Failed(cause.to_string()),
    }
}
