//! Bytes that came down from a board, with holes, repeats and damage.

use std::collections::BTreeMap;

use adp_board::link::{Deframer, Report, Status};
use adp_board::log::Block;
use adp_link::{Heard, refusal_cause};

/// What can be read in a downlink: frames of the link, blocks of the log end to end, or both.
#[derive(Debug, Default)]
pub struct Downlink {
    heard: Vec<Heard>,
    blocks: BTreeMap<u32, Vec<u8>>,
}

impl Downlink {
    /// Adds whatever has a right checksum, wherever it starts.
    pub fn add(&mut self, bytes: &[u8]) {
        let mut deframer = Deframer::default();
        let heard: Vec<_> = bytes.iter().filter_map(|&byte| Heard::new(deframer.push(byte)?.ok()?)).collect();
        for heard in heard {
            match heard.message().report {
                Report::Log(block) => self.add_blocks(block),
                _ => self.heard.push(heard),
            }
        }
        self.add_blocks(bytes);
    }

    fn add_blocks(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let block = Block::decode(bytes);
            self.blocks.extend(block.map(|block| (block.number, block.bytes.into())));
            bytes = &bytes[block.map_or(1, |block| block.bytes.len())..];
        }
    }

    /// The log's blocks, each once and in order.
    pub fn blocks(&self) -> impl Iterator<Item = Block<'_>> {
        self.blocks.values().filter_map(|bytes| Block::decode(bytes))
    }

    fn reports(&self) -> impl DoubleEndedIterator<Item = Report<'_>> {
        self.heard.iter().map(|heard| heard.message().report)
    }

    /// The last status.
    pub fn status(&self) -> Option<Status> {
        self.reports().rev().find_map(|report| if let Report::Status(status) = report { Some(status) } else { None })
    }

    /// A line for each refusal, and one for what the last upload lacks.
    pub fn remarks(&self) -> Vec<String> {
        let refusals = self.reports().filter_map(|report| match report {
            Report::Answer { counter, outcome: Err(refusal) } => {
                Some(format!("command {counter} was refused: {}", refusal_cause(refusal)))
            }
            _ => None,
        });
        let progress = self.reports().rev().find_map(|it| if let Report::Progress(it) = it { Some(it) } else { None });
        let lacks = progress.and_then(|progress| {
            let missing: Vec<_> = progress.missing().map(|index| index.to_string()).collect();
            (!missing.is_empty())
                .then(|| format!("the upload of {:08x} lacks --chunks {}", progress.image, missing.join(",")))
        });
        refusals.chain(lacks).collect()
    }
}
