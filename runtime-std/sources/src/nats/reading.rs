//! A consumer's messages, gathered into arrivals.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use async_nats::Client;
use async_nats::jetstream::consumer::PullConsumer;
use async_nats::jetstream::stream::Stream;
use futures_util::{FutureExt, StreamExt};
use tokio::task::coop::unconstrained;

use super::Follower;
use super::connection::is_connected;
use super::position::{Position, nanoseconds};
use crate::Arrival;
use crate::divide::append_message;
use crate::outlet::ARRIVAL_BYTES;
use crate::tcp::PATIENCE;

/// The most messages that wait here for one spacecraft.
const WINDOW: usize = 256;
/// An arrival has one date, so its messages were stored within so many nanoseconds.
const TOGETHER: u64 = 50_000_000;
const HEARTBEAT: Duration = Duration::from_secs(2);
const WAKE: Duration = Duration::from_millis(250);
/// How often a reader that is behind looks whether the stream has dropped what it needs.
const LOOK_BEHIND: Duration = Duration::from_secs(1);

/// Messages that have not been given yet.
#[derive(Default)]
struct Gathered {
    bytes: Vec<u8>,
    /// When the first was stored.
    first: Option<i64>,
    last: Option<Position>,
}

impl Follower<'_> {
    /// Gives messages until the consumer fails. That is no error if it had been working: another is made.
    pub(super) async fn read(
        &mut self,
        client: &Client,
        stream: &Stream,
        consumer: &PullConsumer,
        mut is_numbered: bool,
    ) -> Result<(), String> {
        let connects = || client.statistics().connects.load(Ordering::Relaxed);
        let (connected, created) = (connects(), nanoseconds(stream.cached_info().created));
        // There must be room for the longest message, with its subjects.
        let pull = consumer.stream().max_bytes_per_batch(client.server_info().max_payload + (64 << 10));
        let pull = pull.max_messages_per_batch(WINDOW).heartbeat(HEARTBEAT).expires(5 * HEARTBEAT);
        let mut messages = pull.messages().await.map_err(|error| format!("cannot read the stream: {error}"))?;
        let (mut pending, mut count, mut gathered) = (consumer.cached_info().num_pending, 0, Gathered::default());
        let (started, mut heard, mut level) = (Instant::now(), Instant::now(), Instant::now());
        let cause = loop {
            let next = match unconstrained(messages.next()).now_or_never() {
                Some(next) if gathered.bytes.len() < ARRIVAL_BYTES => Some(next),
                ready => {
                    if !self.give(&mut gathered, pending > 0 || ready.is_some()) {
                        return Ok(());
                    }
                    if level.elapsed() >= LOOK_BEHIND && is_numbered {
                        self.look_behind(stream).await;
                        level = Instant::now();
                    }
                    match ready {
                        None if !is_connected(client) || connects() != connected => {
                            break "the connection was lost".into();
                        }
                        None => {
                            // The count can include messages that expire before they are sent.
                            if pending == 0 || heard.elapsed() > PATIENCE {
                                self.outlet.up();
                                level = Instant::now();
                            }
                            tokio::time::timeout(WAKE, messages.next()).await.ok()
                        }
                        ready => ready,
                    }
                }
            };
            let message = match next {
                Some(Some(Ok(message))) => message,
                Some(Some(Err(error))) => break error.to_string(),
                Some(None) => break "the consumer has ended".into(),
                None => continue,
            };
            let Some(info) = message.info().ok().filter(|info| info.consumer_sequence == count + 1) else {
                break "a message was lost on the way".into();
            };
            let (sequence, at) = (info.stream_sequence, nanoseconds(info.published));
            let is_apart = gathered.first.is_some_and(|first| first.abs_diff(at) > TOGETHER);
            if is_apart && !self.give(&mut gathered, true) {
                return Ok(());
            }
            // Other subjects have numbers in between. Then only fewer left than were counted show a loss.
            let is_gap = self.subject.is_none() || info.pending + 1 < pending;
            if let Some(before) = gathered.last.or(self.position).filter(|_| is_numbered && is_gap) {
                self.miss(before.sequence, sequence);
            }
            if let Err(cause) = append_message(&message.payload, self.framing, &mut gathered.bytes) {
                self.outlet.fault(format!("message {sequence} was dropped: {cause}"));
            }
            gathered.first.get_or_insert(at);
            gathered.last = Some(Position { created, sequence, at });
            (pending, count, heard, is_numbered) = (info.pending, count + 1, Instant::now(), true);
        };
        self.give(&mut gathered, true);
        if count > 0 || started.elapsed() > 2 * PATIENCE {
            Ok(())
        } else {
            Err(format!("cannot read the stream: {cause}"))
        }
    }

    /// Gives what has been gathered, and says whether to go on.
    fn give(&mut self, gathered: &mut Gathered, has_more: bool) -> bool {
        let Gathered { bytes, last, .. } = std::mem::take(gathered);
        if !self.may_serve() || !self.outlet.is_open() {
            return false;
        }
        if let Some(position) = last.filter(|_| !bytes.is_empty()) {
            self.outlet.data(Arrival { bytes, at: position.at, position: Some(position.to_string()), has_more });
        }
        self.position = last.or(self.position);
        true
    }

    /// With a subject, the numbers alone do not show what has expired.
    async fn look_behind(&mut self, stream: &Stream) {
        if let Some(position) = self.position.filter(|_| self.subject.is_some())
            && let Ok(info) = stream.get_info().await
        {
            self.miss(position.sequence, info.state.first_sequence);
        }
    }
}
