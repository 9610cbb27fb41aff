//! One action's queue and threads. Each action has its own, so a target that hangs delays no other.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crate::{Job, Outcome};

/// The most attempts at one action that wait for a thread.
const MAX_WAITING: usize = 1024;

pub(crate) type Done = Box<dyn FnOnce(Outcome) + Send>;

pub(crate) struct Lane {
    attempt: Box<dyn Fn(&Job) -> Outcome + Send + Sync>,
    max_threads: usize,
    /// How long a job may wait for a thread.
    patience: Duration,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<(Job, Done, Instant)>,
    threads: usize,
}

impl Lane {
    pub fn new(
        max_threads: usize,
        patience: Duration,
        attempt: impl Fn(&Job) -> Outcome + Send + Sync + 'static,
    ) -> Arc<Self> {
        Arc::new(Self { attempt: Box::new(attempt), max_threads, patience, state: Mutex::default() })
    }

    pub fn start(self: &Arc<Self>, job: Job, done: Done) {
        match self.make_room() {
            Ok(mut state) => state.waiting.push_back((job, done, Instant::now())),
            Err(why) => done(Outcome::NotSent(why)),
        }
    }

    /// Sees to it that a thread will take one more job.
    fn make_room(self: &Arc<Self>) -> Result<MutexGuard<'_, State>, String> {
        let mut state = self.state();
        if state.waiting.len() >= MAX_WAITING {
            return Err(format!("{MAX_WAITING} attempts at this action are waiting already"));
        }
        if state.threads < self.max_threads {
            let lane = Arc::clone(self);
            match thread::Builder::new().name("adp-respond".into()).spawn(move || lane.work()) {
                Ok(_) => state.threads += 1,
                Err(error) if state.threads == 0 => return Err(format!("cannot start a thread: {error}")),
                Err(_) => {}
            }
        }
        Ok(state)
    }

    fn work(&self) {
        while let Some((job, done, since)) = self.next() {
            let outcome = if since.elapsed() > self.patience {
                Outcome::NotSent("its target was busy with earlier attempts for the whole timeout".into())
            } else {
                catch_unwind(AssertUnwindSafe(|| (self.attempt)(&job)))
                    .unwrap_or_else(|_| Outcome::Unknown("the attempt ended in an internal error".into()))
            };
            // The thread is counted, so it must outlive a caller's panic.
            let _ = catch_unwind(AssertUnwindSafe(|| done(outcome)));
        }
    }

    fn next(&self) -> Option<(Job, Done, Instant)> {
        let mut state = self.state();
        let next = state.waiting.pop_front();
        state.threads -= usize::from(next.is_none());
        next
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
