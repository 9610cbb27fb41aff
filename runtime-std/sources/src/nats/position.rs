//! A place in a stream, and whether the stream is still the one that it was in.

use std::fmt;

use async_nats::datetime::{DateTime, from_nanos};
use async_nats::jetstream::consumer::DeliverPolicy;
use async_nats::jetstream::stream::{RawMessageErrorKind, Stream};

pub fn nanoseconds(date: DateTime) -> i64 {
    date.unix_timestamp_nanos() as i64
}

/// The last message that was read.
#[derive(Clone, Copy)]
pub struct Position {
    /// When its stream was made.
    pub created: i64,
    pub sequence: u64,
    /// When it was stored.
    pub at: i64,
}

/// What has become of a position's stream.
#[derive(PartialEq)]
pub enum Fate {
    Same,
    Recreated,
    /// It has lost its last messages, as by a crash or a restore, and their numbers are used again.
    Rewound,
}

impl Position {
    pub fn parse(text: &str) -> Option<Self> {
        let [created, sequence, at] = text.strip_prefix("jetstream ")?.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let sequence = sequence.parse::<i64>().ok()?.try_into().ok()?;
        Some(Self { created: created.parse().ok()?, sequence, at: at.parse().ok()? })
    }

    pub async fn fate(&self, stream: &Stream) -> Result<Fate, String> {
        let info = stream.cached_info();
        // A server that restarts can give a stream a new date, but not older messages.
        let has_older = info.state.messages > 0 && nanoseconds(info.state.first_timestamp) <= self.at;
        let created = nanoseconds(info.created);
        if created != self.created && created > self.at && !has_older {
            return Ok(Fate::Recreated);
        }
        let is_same = match stream.get_raw_message(self.sequence).await {
            Ok(message) => nanoseconds(message.time) == self.at,
            Err(error) if error.kind() == RawMessageErrorKind::NoMessageFound => {
                self.sequence <= info.state.last_sequence
            }
            Err(error) => return Err(format!("cannot read the stream: {error}")),
        };
        Ok(if is_same { Fate::Same } else { Fate::Rewound })
    }

    /// What is after it.
    pub fn onwards(&self, fate: &Fate) -> DeliverPolicy {
        match (fate, from_nanos(i128::from(self.at) + 1)) {
            (Fate::Same, _) => DeliverPolicy::ByStartSequence { start_sequence: self.sequence + 1 },
            (Fate::Rewound, Ok(start_time)) => DeliverPolicy::ByStartTime { start_time },
            _ => DeliverPolicy::All,
        }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "jetstream {} {} {}", self.created, self.sequence, self.at)
    }
}
