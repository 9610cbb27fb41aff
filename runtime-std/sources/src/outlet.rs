//! A source's end of its sink: what it has said already, how often it may complain, and when it must stop.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use adp_runtime::telemetry::now;

use crate::{Arrival, News, Sink};

/// An arrival takes no more once it is this long.
pub const ARRIVAL_BYTES: usize = 256 << 10;
/// How long a read waits before it looks whether the source has been stopped.
pub const WAKE: Duration = Duration::from_millis(100);
/// So many faults are said in each period, and the rest are counted.
const FAULTS: (u64, Duration) = (5, Duration::from_secs(10));
/// The shortest and the longest wait before another try.
const BACKOFF: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(5));

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Default)]
struct Stop(Mutex<bool>, Condvar);

impl Stop {
    fn set(&self) {
        *lock(&self.0) = true;
        self.1.notify_all();
    }
}

/// Stops a source's threads when it is dropped, and waits for none of them.
pub struct Running(Arc<Stop>);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.set();
    }
}

#[derive(Clone, Default, PartialEq)]
enum Standing {
    #[default]
    Busy,
    Up,
    Down(String),
    Standby(String),
}

#[derive(Default)]
struct Said {
    standing: Standing,
    /// When this period's first fault was, how many it has had, and the last.
    faults: Option<(Instant, u64, String)>,
}

#[derive(Clone)]
pub struct Outlet {
    sink: Sink,
    stop: Arc<Stop>,
    said: Arc<Mutex<Said>>,
}

impl Outlet {
    pub fn new(sink: Sink) -> (Self, Running) {
        let stop = Arc::<Stop>::default();
        (Self { sink, stop: stop.clone(), said: Arc::default() }, Running(stop))
    }

    /// Runs some of the source's work on a thread of its own.
    pub fn spawn(&self, work: impl FnOnce(&Self) + Send + 'static) -> Result<(), String> {
        let (outlet, thread) = (self.clone(), std::thread::Builder::new().name("source".into()));
        thread.spawn(move || work(&outlet)).map(drop).map_err(|error| format!("no thread can be started: {error}"))
    }

    /// Whether to go on. Every loop asks, so this is also when the faults that were only counted are said.
    pub fn is_open(&self) -> bool {
        let ended = lock(&self.said).faults.take_if(|(since, ..)| since.elapsed() >= FAULTS.1);
        if let Some((_, count, last)) = ended.filter(|(_, count, _)| *count > FAULTS.0) {
            self.say(News::Fault(format!(
                "{} more in {} s, of which the last: {last}",
                count - FAULTS.0,
                FAULTS.1.as_secs()
            )));
        }
        !*lock(&self.stop.0)
    }

    /// Waits, and gives whether to go on.
    pub fn pause(&self, time: Duration) -> bool {
        drop(self.stop.1.wait_timeout_while(lock(&self.stop.0), time, |is_stopped| !*is_stopped));
        self.is_open()
    }

    /// Says something, however much has been said.
    pub fn say(&self, news: News) {
        let is_stopped = *lock(&self.stop.0);
        if !is_stopped && !(self.sink)(news) {
            self.stop.set();
        }
    }

    pub fn data(&self, arrival: Arrival) {
        lock(&self.said).standing = if arrival.has_more { Standing::Busy } else { Standing::Up };
        self.say(News::Data(arrival));
    }

    /// Gives what has just come by a way that cannot be read again, if there is anything.
    pub fn live(&self, bytes: Vec<u8>, has_more: bool) {
        match bytes.is_empty() {
            false => self.data(Arrival { bytes, at: now(), position: None, has_more }),
            true if !has_more => self.up(),
            true => {}
        }
    }

    fn stand(&self, standing: Standing, news: News) {
        let before = std::mem::replace(&mut lock(&self.said).standing, standing.clone());
        if before != standing {
            self.say(news);
        }
    }

    pub fn up(&self) {
        self.stand(Standing::Up, News::Up);
    }

    pub fn down(&self, cause: String) {
        self.stand(Standing::Down(cause.clone()), News::Down(cause));
    }

    pub fn standby(&self, cause: String) {
        self.stand(Standing::Standby(cause.clone()), News::Standby(cause));
    }

    /// Says a fault that could come thousands of times, or only counts it.
    pub fn fault(&self, what: String) {
        let mut said = lock(&self.said);
        let (_, count, last) = said.faults.get_or_insert_with(|| (Instant::now(), 0, String::new()));
        *count += 1;
        if *count > FAULTS.0 {
            *last = what;
        } else {
            drop(said);
            self.say(News::Fault(what));
        }
    }

    /// Runs one connection after another, says why each ended, and waits longer after each that was short.
    pub fn keep_trying(&self, mut connection: impl FnMut() -> Result<(), String>) {
        let mut wait = BACKOFF.0;
        while self.is_open() {
            let start = Instant::now();
            connection().unwrap_or_else(|cause| self.down(cause));
            wait = if start.elapsed() > 2 * BACKOFF.1 { BACKOFF.0 } else { wait };
            self.pause(wait);
            wait = BACKOFF.1.min(2 * wait);
        }
    }
}
