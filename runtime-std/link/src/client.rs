//! Requests and their answers, among whatever else a board says.

use std::collections::VecDeque;
use std::io::{ErrorKind, Read, Write};
use std::time::{Duration, Instant};

use adp_board::keys::Credentials;
use adp_board::link::{self, Command, Deframer, Message, Refusal, Report, Request, Status};
use adp_embedded::monitor;

use crate::LinkError;

/// The most reports that wait for [`Client::listen`].
const MAX_WAITING: usize = 1 << 16;
const BUSY_PAUSE: Duration = Duration::from_millis(100);

/// How long a board may take.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    /// For an answer, or for the next part of a long one.
    pub answer: Duration,
    /// For erasing a slot, checking a signature, or being busy.
    pub work: Duration,
    /// How often a request is sent before the board counts as silent.
    pub attempts: u32,
}

impl Default for Patience {
    fn default() -> Self {
        Self { answer: Duration::from_secs(1), work: Duration::from_secs(10), attempts: 5 }
    }
}

/// A message that a board sent.
#[derive(Clone, Debug)]
pub struct Heard(Vec<u8>);

impl Heard {
    /// The message in a frame's payload, if there is one.
    pub fn new(payload: &[u8]) -> Option<Self> {
        Message::decode(payload).map(|_| Self(payload.into()))
    }

    /// What it says.
    pub fn message(&self) -> Message<'_> {
        Message::decode(&self.0).expect("it was decoded when it was heard")
    }
}

/// A counter above any that was made earlier, here or on another computer: the microseconds since 1970.
pub fn fresh_counter() -> u64 {
    adp_telemetry::now() as u64 / 1000
}

/// Talks to one board. Reads from the stream must time out, or not block at all.
pub struct Client<S> {
    stream: S,
    /// How long the board may take.
    pub patience: Patience,
    /// Frames that arrived damaged.
    pub damaged: u64,
    /// Reports that were lost, by the gaps in their numbers.
    pub lost: u64,
    credentials: Option<Credentials>,
    needs_key: bool,
    counter: u64,
    deframer: Deframer,
    sequence: Option<u16>,
    arrived: VecDeque<Heard>,
    waiting: VecDeque<Heard>,
}

impl<S: Read + Write> Client<S> {
    /// A client that has said nothing yet.
    pub fn new(stream: S) -> Self {
        Self {
            stream,
            patience: Patience::default(),
            damaged: 0,
            lost: 0,
            credentials: None,
            needs_key: false,
            counter: fresh_counter(),
            deframer: Deframer::default(),
            sequence: None,
            arrived: VecDeque::new(),
            waiting: VecDeque::new(),
        }
    }

    /// Asks who the board is, and authenticates all later commands with `command_key` if it has keys.
    pub fn connect(&mut self, command_key: Option<[u8; 32]>) -> Result<Status, LinkError> {
        let status = self.status()?;
        if status.version != link::VERSION {
            return Err(LinkError::Version(status.version));
        }
        self.credentials = command_key.filter(|_| status.keyed).map(|key| Credentials { board: status.board, key });
        (self.needs_key, self.counter) = (status.keyed && command_key.is_none(), self.counter.max(status.counter));
        Ok(status)
    }

    /// How the board stands.
    pub fn status(&mut self) -> Result<Status, LinkError> {
        self.query(&Request::Status, |report| if let Report::Status(status) = report { Some(*status) } else { None })
    }

    /// How each of the table's `count` monitors stands.
    pub fn monitors(&mut self, count: u16) -> Result<Vec<monitor::Status>, LinkError> {
        let mut all = Vec::new();
        while let Some(next) = u16::try_from(all.len()).ok().filter(|&next| next < count) {
            let states = self.query(&Request::Monitors { first: next }, |report| match *report {
                Report::Monitors { first, states } if first == next && !states.is_empty() => Some(states.to_vec()),
                _ => None,
            })?;
            all.extend(states.into_iter().map(link::monitor_status));
        }
        Ok(all)
    }

    /// The last report that `pick` takes before the answer. The report can be lost although the answer is not.
    pub(crate) fn query<T>(&mut self, request: &Request, pick: impl Fn(&Report) -> Option<T>) -> Result<T, LinkError> {
        for _ in 0..self.patience.attempts {
            let mut found = None;
            self.call_for(request, |report| pick(report).map(|it| found = Some(it)).is_some())?;
            if let Some(found) = found {
                return Ok(found);
            }
        }
        Err(LinkError::Silent { damaged: self.damaged })
    }

    /// Has the board do something. What it says meanwhile waits for [`Self::listen`].
    pub fn call(&mut self, request: &Request) -> Result<(), LinkError> {
        self.call_for(request, |_| false)
    }

    /// The same, but a report for which `claim` gives true does not wait.
    ///
    /// A request is sent again if no answer comes, except in a replay, where a frame would then be run twice.
    pub fn call_for(&mut self, request: &Request, mut claim: impl FnMut(&Report) -> bool) -> Result<(), LinkError> {
        if self.needs_key && !request.is_query() {
            return Err(LinkError::NeedsKey);
        }
        let Patience { answer, work, attempts } = self.patience;
        let (mut left, wait) = match request {
            Request::Replay(_) => (1, work),
            Request::Begin { .. } | Request::Commit { .. } | Request::Rollback { .. } => (attempts, work),
            _ => (attempts, answer),
        };
        // Samples keep their counter, by which a board with keys knows that it has taken them.
        let (is_samples, mut is_repeat) = (matches!(request, Request::Samples { .. }), false);
        let (first, start) = (self.counter.saturating_add(1), Instant::now());
        while left > 0 {
            if !(is_samples && is_repeat) {
                self.counter = self.counter.saturating_add(1);
            }
            self.send(request)?;
            match self.answer(first, wait, &mut claim)? {
                None => (left, is_repeat) = (left - 1, true),
                Some(Err(Refusal::Busy)) if start.elapsed() < work && !matches!(request, Request::Replay(_)) => {
                    is_repeat = false;
                    std::thread::sleep(BUSY_PAUSE);
                }
                Some(Err(Refusal::Replayed)) if is_samples && is_repeat => return Ok(()),
                Some(outcome) => return outcome.map_err(LinkError::Refused),
            }
        }
        Err(LinkError::Silent { damaged: self.damaged })
    }

    /// Sends a frame that was made earlier, once, and waits for its answer.
    pub fn forward(&mut self, frame: &[u8], counter: u64) -> Result<(), LinkError> {
        self.write(frame)?;
        let own = std::mem::replace(&mut self.counter, counter);
        let answer = self.answer(counter, self.patience.work, &mut |_| false);
        self.counter = own.max(counter);
        answer?.ok_or(LinkError::Silent { damaged: self.damaged })?.map_err(LinkError::Refused)
    }

    /// The next thing that the board has said unasked, if it comes in time.
    pub fn listen(&mut self, wait: Duration) -> Result<Option<Heard>, LinkError> {
        match self.waiting.pop_front() {
            None => self.receive(Instant::now() + wait),
            heard => Ok(heard),
        }
    }

    fn send(&mut self, request: &Request) -> Result<(), LinkError> {
        let credentials = self.credentials.as_ref().filter(|_| !request.is_query());
        let frame = Command { counter: self.counter, request: request.clone() }.encode(credentials);
        self.write(&frame.ok_or(LinkError::TooLong)?)
    }

    fn write(&mut self, frame: &[u8]) -> Result<(), LinkError> {
        match self.stream.write_all(frame).and_then(|()| self.stream.flush()) {
            // A frame that is cut short is one that noise has damaged.
            Err(error) if !is_quiet(&error) => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// The answer to any attempt from the counter `first` on.
    fn answer(
        &mut self,
        first: u64,
        wait: Duration,
        claim: &mut dyn FnMut(&Report) -> bool,
    ) -> Result<Option<Result<(), Refusal>>, LinkError> {
        let mut deadline = Instant::now() + wait;
        while let Some(heard) = self.receive(deadline)? {
            match heard.message().report {
                // An attempt that a later one has replaced.
                Report::Answer { counter, outcome: Err(Refusal::Busy) } if counter != self.counter => {}
                Report::Answer { counter, outcome } if (first..=self.counter).contains(&counter) => {
                    return Ok(Some(outcome));
                }
                Report::Answer { .. } => {}
                // A heartbeat is no sign that the request arrived.
                report @ Report::Status(_) if claim(&report) => {}
                report if claim(&report) => deadline = Instant::now() + wait,
                _ => {
                    self.lost += u64::from(self.waiting.len() == MAX_WAITING && self.waiting.pop_front().is_some());
                    self.waiting.push_back(heard);
                }
            }
        }
        Ok(None)
    }

    fn receive(&mut self, deadline: Instant) -> Result<Option<Heard>, LinkError> {
        let mut bytes = [0; 4096];
        while self.arrived.is_empty() && Instant::now() < deadline {
            match self.stream.read(&mut bytes) {
                Ok(0) => return Err(LinkError::Closed),
                Ok(count) => bytes[..count].iter().for_each(|&byte| self.take(byte)),
                Err(error) if is_quiet(&error) => std::thread::sleep(Duration::from_micros(200)),
                Err(error) => return Err(error.into()),
            }
        }
        Ok(self.arrived.pop_front())
    }

    fn take(&mut self, byte: u8) {
        let Some(payload) = self.deframer.push(byte) else { return };
        let Some(heard) = payload.ok().and_then(Heard::new) else { return self.damaged += 1 };
        let sequence = heard.message().sequence;
        // The numbers start again with each boot.
        if let Some(before) = self.sequence.replace(sequence).filter(|_| sequence != 0) {
            self.lost += u64::from(sequence.wrapping_sub(before).wrapping_sub(1));
        }
        self.arrived.push_back(heard);
    }
}

/// Whether a read or a write only found nothing to do in time, and may be tried again.
pub fn is_quiet(error: &std::io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted)
}
