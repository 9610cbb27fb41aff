//! A stream of NATS JetStream, from a position that the journal keeps.
//!
//! The consumer is an ordered one, but it is made again here and not by the library, which would not notice that its
//! stream had become another.

mod connection;
mod lease;
mod position;
mod reading;

use std::sync::Arc;
use std::time::Duration;

use async_nats::jetstream::consumer::{DeliverPolicy, pull};
use async_nats::jetstream::stream::{RetentionPolicy, Stream};
use connection::Connection;
use lease::Lease;
use position::{Fate, Position, nanoseconds};

use crate::outlet::Outlet;
use crate::server::Server;
use crate::{Framing, News, Setup};

const LOOK_AT_LEASE: Duration = Duration::from_millis(20);

pub fn start(server: &Server, stream: &str, subject: Option<&str>, setup: Setup, outlet: Outlet) -> Result<(), String> {
    server.check()?;
    let (runtime, connection) = (connection::runtime()?, Connection::to(server));
    let (stream, subject) = (stream.to_owned(), subject.map(str::to_owned));
    // The sink may wait, so it is called on this spacecraft's own thread, and never on the connection's.
    outlet.spawn(move |outlet| {
        let _within = runtime.enter();
        let position = setup.position.as_deref().map(Position::parse);
        if let Some(None) = position {
            outlet.say(News::Fault("the saved position is not in a stream, so this one is read from its start".into()));
        }
        let lease = setup.is_shared.then(|| Lease::seek(connection.clone(), &stream, &setup.spacecraft, setup.journal));
        let (framing, position) = (setup.framing, position.flatten());
        let mut follower = Follower { connection, stream, subject, framing, lease, position, missed: 0, outlet };
        outlet.keep_trying(|| {
            while !follower.may_serve() {
                if !outlet.pause(LOOK_AT_LEASE) {
                    return Ok(());
                }
            }
            runtime.block_on(follower.follow()).or_else(|cause| if follower.may_serve() { Err(cause) } else { Ok(()) })
        });
    })
}

struct Follower<'a> {
    connection: Arc<Connection>,
    stream: String,
    subject: Option<String>,
    framing: Framing,
    lease: Option<Lease>,
    position: Option<Position>,
    /// The last message that has been said to be lost.
    missed: u64,
    outlet: &'a Outlet,
}

impl Follower<'_> {
    fn may_serve(&self) -> bool {
        let held = self.lease.as_ref().map_or(Ok(()), Lease::check);
        held.map_err(|cause| cause.map(|cause| self.outlet.standby(cause))).is_ok()
    }

    /// Reads by one consumer, for as long as that works.
    async fn follow(&mut self) -> Result<(), String> {
        let client = self.connection.client().await?;
        let stream = connection::context(&client).get_stream(&self.stream).await;
        let stream = stream.map_err(|error| format!("cannot find the stream: {error}"))?;
        if stream.cached_info().config.retention != RetentionPolicy::Limits {
            return Err(
                "the stream deletes what is read, so a crash would lose it; give it the retention `limits`".into()
            );
        }
        let (deliver_policy, is_numbered) = self.onwards(&stream).await?;
        let filter_subject = self.subject.clone().unwrap_or_default();
        let config = pull::Config::from(pull::OrderedConfig { deliver_policy, filter_subject, ..Default::default() });
        let consumer = stream.create_consumer(config).await;
        let consumer = consumer.map_err(|error| format!("cannot read the stream: {error}"))?;
        let ended = self.read(&client, &stream, &consumer, is_numbered).await;
        // The server would also drop it by itself, a while later.
        if connection::is_connected(&client) {
            tokio::spawn(async move { stream.delete_consumer(&consumer.cached_info().name).await });
        }
        ended
    }

    /// Where to start, and whether the position's number still counts.
    async fn onwards(&mut self, stream: &Stream) -> Result<(DeliverPolicy, bool), String> {
        let Some(position) = self.position else { return Ok((DeliverPolicy::All, false)) };
        let (fate, info) = (position.fate(stream).await?, stream.cached_info());
        match fate {
            Fate::Same => self.miss(position.sequence, info.state.first_sequence),
            Fate::Recreated => {
                (self.position, self.missed) = (None, 0);
                self.outlet.say(News::Fault(format!(
                    "the stream was made anew, and is read from its start; whatever the old one had after message {} is lost",
                    position.sequence
                )));
            }
            Fate::Rewound => {
                self.missed = 0;
                self.outlet.say(News::Fault(format!(
                    "the stream has lost message {} and numbers others in its place; it is read on by time",
                    position.sequence
                )));
            }
        }
        self.position = self.position.map(|it| Position { created: nanoseconds(info.created), ..it });
        Ok((position.onwards(&fate), fate == Fate::Same))
    }

    /// Says, once, that the messages between two are gone.
    fn miss(&mut self, after: u64, before: u64) {
        let (first, last) = (after.max(self.missed) + 1, before.saturating_sub(1));
        if first <= last {
            self.missed = last;
            let whose = if self.subject.is_some() { ", and some may have been this subject's" } else { "" };
            self.outlet.fault(format!("the stream dropped messages {first} to {last} before they were read{whose}"));
        }
    }
}
