//! A board's log as telemetry and events that `adpc run` reproduces.

mod checkpoint;
mod folder;
mod stretch;

use adp_board::log::{Block, Record};
use adp_board::{Notice, Reading};
use adp_board_file::BoardFile;
use adp_runtime::{Artefact, Time};
pub use checkpoint::resume;
pub use folder::Folder;
pub use stretch::Stretch;

/// What a log holds.
#[derive(Default)]
pub struct Log<'p> {
    /// The stretches of the policy.
    pub stretches: Vec<Stretch<'p>>,
    /// What happened to the board itself, in order of time.
    pub notices: Vec<String>,
    /// What is missing, or could not be decoded.
    pub warnings: Vec<String>,
}

struct Decoder<'p> {
    artefact: Option<&'p Artefact>,
    log: Log<'p>,
    /// Whose frames these are, and the date.
    context: Option<(u64, Option<i64>)>,
    stretch: Option<Stretch<'p>>,
    /// The checkpoint that is arriving.
    words: Option<Vec<u64>>,
    /// How many frames and events could not be named, by their policy.
    skipped: std::collections::BTreeMap<Option<u64>, u64>,
}

impl<'p> Log<'p> {
    /// Decodes blocks that are in order. Only the artefact's policy has names, so the frames of others are counted.
    pub fn decode<'b>(
        blocks: impl Iterator<Item = Block<'b>>,
        artefact: Option<&'p Artefact>,
        board: Option<&BoardFile>,
    ) -> Self {
        let (log, skipped) = Default::default();
        let mut decoder = Decoder { artefact, log, context: None, stretch: None, words: None, skipped };
        let (blocks, mut notices): (Vec<_>, _) = (blocks.collect(), Vec::new());
        decoder.context = next_context(&blocks);
        for (index, block) in blocks.iter().enumerate() {
            if let Some(before) = blocks[..index].last() {
                decoder.cross(before, block, &blocks[index..]);
            }
            for (time, record) in block.records() {
                match record {
                    Record::Notice(notice) => notices.push(((block.boot, time), adp_link::notice(time, notice, board))),
                    _ => decoder.take(time, record),
                }
            }
        }
        decoder.close();
        notices.sort_by_key(|(when, _)| *when);
        let mut log = Self { notices: notices.into_iter().map(|(_, text)| text).collect(), ..decoder.log };
        log.warnings.extend(decoder.skipped.into_iter().map(|(policy, count)| match policy {
            Some(policy) => {
                format!("{count} records are of the policy {policy:016x}; name that with --policy to see them")
            }
            None => format!("{count} records are left out, since the block that names their policy is missing"),
        }));
        log
    }
}

/// The policy and the date that some blocks name first, unless a table starts before that.
fn next_context(blocks: &[Block]) -> Option<(u64, Option<i64>)> {
    blocks.iter().flat_map(Block::records).find_map(|(_, record)| match record {
        Record::Capture { policy, clock } | Record::Checkpoint { policy, clock, .. } => Some(Some((policy, clock))),
        Record::Notice(Notice::Started { .. }) => Some(None),
        _ => None,
    })?
}

impl<'p> Decoder<'p> {
    /// Ends the stretch if something lies between two blocks.
    fn cross(&mut self, before: &Block, block: &Block, rest: &[Block]) {
        let (first, last) = (before.number.wrapping_add(1), block.number.wrapping_sub(1));
        if first != block.number {
            let which =
                if first == last { format!("block {first} is") } else { format!("blocks {first} to {last} are") };
            self.log.warnings.push(format!("{which} missing"));
        }
        if first != block.number || before.boot != block.boot {
            self.close();
            // The hole may hide an upload, unless the same policy runs on both sides of it.
            self.context = match (self.context, next_context(rest)) {
                (Some((before, _)), Some((after, _))) if before != after => None,
                (before, after) => after.or(before),
            };
            self.words = None;
        }
    }

    fn close(&mut self) {
        self.log.stretches.extend(self.stretch.take().filter(|it| it.span.is_some()));
    }

    fn own(&self) -> Option<(&'p Artefact, Option<i64>)> {
        let (artefact, (policy, clock)) = self.artefact.zip(self.context)?;
        (artefact.program().hash() == policy).then_some((artefact, clock))
    }

    fn take(&mut self, time: Time, record: Record) {
        match record {
            Record::Capture { policy, clock } => {
                self.close();
                (self.context, self.words) = (Some((policy, clock)), None);
            }
            Record::Checkpoint { policy, clock, words } => {
                if self.context.replace((policy, clock)).is_some_and(|(before, _)| before != policy) {
                    self.close();
                }
                let size = self.own().and_then(|(artefact, _)| Some(artefact.table()?.memory_words()));
                self.words = size.filter(|&size| size == words as usize).map(|size| vec![0; size]);
            }
            Record::State { first, words, more } => {
                let Some(memory) = &mut self.words else { return };
                for word in words.iter() {
                    let place = memory.get_mut((first as usize).saturating_add(word.channel.into()));
                    if let (Some(place), Reading::Value(value)) = (place, word.reading) {
                        *place = value.0.unwrap_or_default();
                    }
                }
                if let Some(memory) = self.words.take_if(|_| !more) {
                    self.checkpoint(memory);
                }
            }
            _ => {
                let Some((artefact, clock)) = self.own() else {
                    return *self.skipped.entry(self.context.map(|(policy, _)| policy)).or_default() += 1;
                };
                let stretch = self.stretch.get_or_insert_with(|| Stretch::new(artefact, clock, None));
                match record {
                    Record::Frame { samples, more } => stretch.frame(time, samples, more),
                    Record::Order { monitor, order } => stretch.order(time, monitor, order),
                    Record::Event(event) => stretch.event(time, event),
                    _ => {}
                }
            }
        }
    }

    /// Starts a stretch, unless the replay has come to this very state.
    fn checkpoint(&mut self, memory: Vec<u64>) {
        if self.stretch.as_ref().and_then(|it| it.engine.as_ref()).is_none_or(|engine| engine.memory() != memory) {
            self.close();
            self.stretch = self.own().map(|(artefact, clock)| Stretch::new(artefact, clock, Some(memory)));
        }
    }
}
