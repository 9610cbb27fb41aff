//! One source's arrivals to rows. How its text is written is learnt from its start, which the journal keeps.

use adp_runtime::telemetry::{Decoder, Faults, Options, ReadError, Row};
use adp_runtime::{Program, Time};
use adp_sources::{Address, Arrival, Framing, Source};
use serde::{Deserialize, Serialize};

use crate::api::{SourceState, SourceStatus};
use crate::wall::SECOND;

/// The most of a file in which its header and first row are looked for.
const MAX_START: usize = 32 << 20;
const MAX_UNREADABLE: usize = 1 << 20;
/// The most lines of one arrival that are tried as the first of a stream.
const MAX_TRIED: usize = 64;
/// After so long without a good row, a stream may turn out to be written in another way.
const RELEARN: Time = 5 * SECOND;

/// Where a source stands.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Bookmark {
    /// The kind of source that it is for.
    kind: String,
    pub position: Option<String>,
    /// The lines, or the bytes of packets, before that.
    place: u64,
}

pub struct Intake {
    pub address: Address,
    pub source: Option<Box<dyn Source>>,
    pub status: SourceStatus,
    pub bookmark: Bookmark,
    options: Options,
    /// The text that its decoder is made from, and whether the journal has still to be given that.
    pub lesson: Vec<u8>,
    pub has_learnt: bool,
    /// The start of a file that cannot be read yet; or `None` once too much of that has come.
    start: Option<Vec<u8>>,
    /// When the first of the latest arrivals without a row came.
    barren_since: Option<Time>,
}

/// What came of an arrival.
#[derive(Default)]
pub struct Harvest {
    pub rows: Vec<Row>,
    pub faults: Faults,
    /// Why a file cannot be read at all.
    pub unreadable: Option<String>,
}

impl Intake {
    pub fn new(address: Address, options: &Options, kept: Option<Bookmark>, lesson: Vec<u8>) -> Self {
        let url = address.to_string();
        let options = if address.names_values() { Options::default() } else { options.clone() };
        let scheme = if address.is_file() { "file" } else { url.split([':', '+']).next().unwrap_or_default() };
        let kind = format!("{scheme} {}", if options.packets.is_some() { "packets" } else { "text" });
        let (bookmark, lesson) = match kept.filter(|kept| kept.kind == kind && address.is_replayable()) {
            Some(kept) => (kept, lesson),
            None => (Bookmark { kind, ..Bookmark::default() }, Vec::new()),
        };
        let (status, start) = (SourceStatus { url, ..SourceStatus::default() }, Some(Vec::new()));
        Self { address, source: None, status, bookmark, options, lesson, has_learnt: false, start, barren_since: None }
    }

    pub fn framing(&self) -> Framing {
        self.options.packets.as_ref().map_or(Framing::Lines, |it| Framing::Packets { prefix: it.options.prefix })
    }

    /// Whether all that has been sent has been read, as far as can be told.
    pub fn is_current(&self) -> bool {
        matches!(self.status.state, SourceState::Up | SourceState::Down)
    }

    /// Whether a user has said that channels may be missing.
    pub fn allows_missing(&self) -> bool {
        self.options.allow_missing
    }

    fn learn<'p>(&self, text: &[u8], feed: &'p Program) -> Result<(Decoder<'p>, usize), ReadError> {
        Decoder::of_text(text, self.address.is_file().then(|| self.address.stem()).as_deref(), feed, &self.options)
    }

    /// A decoder for some channels, if enough is known to make one.
    pub fn decoder<'p>(&self, feed: &'p Program) -> Result<Option<Decoder<'p>>, String> {
        let decoder = match &self.options.packets {
            Some(packets) => Decoder::of_packets(feed, packets, &self.options),
            None if self.lesson.is_empty() => return Ok(None),
            None => self.learn(&self.lesson, feed).map(|(decoder, _)| decoder),
        };
        decoder.map(Some).map_err(|error| format!("{}: {error}", self.status.url))
    }

    /// Forgets the text so far, since a new one starts.
    pub fn start_anew(&mut self, decoder: &mut Option<Decoder>) {
        if self.options.packets.is_none() {
            (*decoder, self.lesson, self.start) = (None, Vec::new(), Some(Vec::new()));
        }
        self.bookmark.place = 0;
    }

    pub fn read<'p>(&mut self, decoder: &mut Option<Decoder<'p>>, feed: &'p Program, arrival: Arrival) -> Harvest {
        let (mut out, Arrival { mut bytes, at, position, .. }) = (Harvest::default(), arrival);
        if decoder.is_none() && self.address.is_file() {
            // The position stays before a file that cannot be read, so a restart with the right options loses nothing.
            let Some(mut start) = self.start.take() else { return out };
            start.append(&mut bytes);
            match self.learn(&start, feed) {
                Ok((own, header)) => {
                    self.bookmark.place = start[..header].iter().filter(|&&byte| byte == b'\n').count() as u64;
                    (*decoder, bytes) = (Some(own), start[header..].to_vec());
                    (self.lesson, self.has_learnt) = (start, true);
                }
                Err(error) => {
                    let is_short =
                        matches!(error, ReadError::NoRows | ReadError::Empty) && start.len() < MAX_UNREADABLE;
                    out.unreadable = (!is_short).then(|| error.to_string());
                    self.start = Some(start).filter(|it| it.len() < if is_short { MAX_START } else { MAX_UNREADABLE });
                    return out;
                }
            }
        }

        let place = self.bookmark.place;
        if let Some(decoder) = decoder {
            out.faults = decoder.decode(&bytes, &mut self.bookmark.place, &mut out.rows);
        }
        self.barren_since = if out.rows.is_empty() { self.barren_since.or(Some(at)) } else { None };
        let is_lost = decoder.is_none() || self.barren_since.is_some_and(|since| at.saturating_sub(since) >= RELEARN);
        if is_lost && !self.address.is_file() && self.options.packets.is_none() {
            match self.learn_stream(&bytes, feed) {
                Ok(own) => {
                    self.bookmark.place = place;
                    out.faults = decoder.insert(own).decode(&bytes, &mut self.bookmark.place, &mut out.rows);
                }
                Err(why) if decoder.is_none() => {
                    let count = bytes.iter().filter(|&&byte| byte == b'\n').count() as u64;
                    out.faults = Faults { count, sentences: why.into_iter().collect(), refusal: None };
                    self.bookmark.place += count;
                }
                Err(_) => {}
            }
        }
        self.bookmark.position = position.or(self.bookmark.position.take());
        out
    }

    /// Learns from the first line that has a time and a sample, so that garbage teaches nothing.
    fn learn_stream<'p>(&mut self, bytes: &[u8], feed: &'p Program) -> Result<Decoder<'p>, Option<String>> {
        let (mut cause, lines) = (None, bytes.split_inclusive(|&byte| byte == b'\n'));
        // Only a line that has a time can teach, and it has that under a name.
        let likely = lines.clone().filter(|line| line.trim_ascii_start().starts_with(b"{"));
        for (nth, line) in likely.chain(lines.take(1)).enumerate() {
            if nth >= MAX_TRIED && !nth.is_multiple_of(MAX_TRIED) {
                continue;
            }
            let mut rows = Vec::new();
            let tried = self.learn(line, feed).map(|(mut own, _)| own.decode(line, &mut 0, &mut rows));
            if rows.iter().any(|row| !row.samples.is_empty()) {
                (self.lesson, self.has_learnt) = (line.to_vec(), true);
                return self.learn(line, feed).map(|(own, _)| own).map_err(|error| Some(error.to_string()));
            }
            cause = cause.or(match tried {
                Ok(mut faults) => faults
                    .refusal
                    .or(faults.sentences.pop())
                    .or(Some("no row so far names a channel of the policy".into())),
                Err(ReadError::NoRows) => None,
                Err(error) => Some(error.to_string()),
            });
        }
        Err(cause)
    }
}
