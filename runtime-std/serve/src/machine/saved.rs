//! A machine as a checkpoint.

use std::borrow::Cow;
use std::collections::VecDeque;

use adp_runtime::telemetry::{Clock, Row};
use adp_runtime::{State, Time};
use serde::{Deserialize, Serialize};

use super::{Candidate, Library, Machine, Past, size};

#[derive(Serialize, Deserialize)]
struct Saved<'a> {
    live: (u64, State),
    candidate: Option<(u64, State)>,
    clock: Clock,
    shift: Time,
    held: Cow<'a, VecDeque<Row>>,
    last_row: Option<(Time, bool)>,
    past: Cow<'a, Past>,
}

impl Machine {
    pub fn save(&self) -> Vec<u8> {
        let saved = Saved {
            live: (self.policy.hash(), self.live.save()),
            candidate: self.candidate.as_ref().map(|it| (it.policy.hash(), it.engine.save())),
            clock: self.clock,
            shift: self.shift,
            held: Cow::Borrowed(&self.held),
            last_row: self.last_row,
            past: Cow::Borrowed(&self.past),
        };
        postcard::to_stdvec(&saved).expect("it is plain data")
    }

    pub fn restore(bytes: &[u8], library: Library) -> Result<Self, String> {
        let Saved { live: (hash, state), candidate, clock, shift, held, last_row, past } =
            postcard::from_bytes(bytes).map_err(|_| "a checkpoint is damaged")?;
        let policy = library(hash)?;
        let candidate = candidate.map(|(hash, state)| Candidate::new(library(hash)?, state, &policy.program));
        Ok(Self {
            live: policy.jit.resume(state).map_err(|error| error.to_string())?,
            candidate: candidate.transpose()?,
            clock,
            shift,
            held_size: held.iter().map(size).sum(),
            held: held.into_owned(),
            last_row,
            past: past.into_owned(),
            ..Self::new(policy)
        })
    }
}
