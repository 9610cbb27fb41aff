//! Space packets as a source: a row for each packet that has any of the policy's channels.

mod binding;

use std::io::Read;
use std::sync::Arc;

use adp_packets::xtce::Database;
use adp_packets::{Account, Capture, Catalogue, Chunk, Columns, Decoder, Origin, Timing};
use adp_program::Program;

use self::binding::Bindings;
use crate::block::Block;
use crate::quality::Quality;
use crate::source::{Source, Take};
use crate::{Clock, Epoch, Input, Options, ReadError};

/// How to read files that are captures of packets.
#[derive(Clone, Debug)]
pub struct Packets {
    /// What describes them.
    pub database: Arc<Database>,
    /// What a user has said about them. The options for the time of any file fill in its timing.
    pub options: adp_packets::Options,
}

impl Packets {
    /// The fields that the packets have.
    pub fn catalogue(&self, general: &Options) -> Result<Catalogue, ReadError> {
        let origin = match general.epoch {
            None => None,
            Some(Epoch::None) => Some(Origin::Relative),
            Some(Epoch::Unix) => Some(Origin::At(0)),
            Some(Epoch::At(start)) => Some(Origin::At(start.into())),
            Some(Epoch::Excel) => {
                return Err(ReadError::Other("packets do not count time as a spreadsheet does".into()));
            }
        };
        let place = self.options.timing.place.clone().or(general.time_column.clone());
        let place = place.or(general.row_index.then(|| "index".into()));
        let timing = Timing { place, unit: general.time_unit.map(|unit| unit.0), origin };
        Ok(Catalogue::new(self.database.clone(), adp_packets::Options { timing, ..self.options.clone() })?)
    }
}

/// Packets to rows.
pub(crate) struct Reader<'p> {
    catalogue: Catalogue,
    decoder: Decoder,
    bindings: Bindings<'p>,
    columns: Columns,
    pub block: Block,
    pub account: Account,
    pub quality: Quality,
    /// The packets that have wanted fields and no time.
    untimed: u64,
}

impl<'p> Reader<'p> {
    pub fn new(program: &'p Program, packets: &Packets, options: &Options) -> Result<Self, ReadError> {
        let catalogue = packets.catalogue(options)?;
        let bindings = Bindings::new(&catalogue, program)?;
        let decoder = catalogue.decoder(bindings.requests.iter().map(|request| request.field.parameter))?;
        if !decoder.has_times() {
            return Err(ReadError::Other(decoder.time_advice()));
        }
        let (columns, block) = (Columns::new(&decoder, &bindings.requests), Block::new(program));
        let (account, quality) = (Account::default(), Quality { place: Some("byte"), ..Quality::default() });
        Ok(Self { catalogue, decoder, bindings, columns, block, account, quality, untimed: 0 })
    }

    pub fn clock(&self) -> Clock {
        if self.decoder.has_dates() { Clock::Dates } else { Clock::Relative }
    }

    pub fn missing(&self) -> &[(u32, String)] {
        &self.bindings.missing
    }

    /// What a user should know of how the packets are read.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.decoder.time_note().map(str::to_owned).into_iter().chain(self.bindings.notes.iter().cloned())
    }

    pub fn capture<R: Read>(&self, source: R) -> Capture<R> {
        self.catalogue.capture(source, &self.decoder)
    }

    /// Replaces the block's rows with those of a chunk. The rows are sound even after an error.
    pub fn fill(&mut self, chunk: Chunk) -> Result<(), ReadError> {
        let Self { decoder, bindings, columns, block, account, quality, .. } = self;
        block.clear();
        let (mut rest, mut pushed) = (chunk.packets, Ok(()));
        while let (Some((place, later)), Ok(())) = (rest.split_first(), &pushed) {
            let (from_here, offset) = (Chunk { packets: rest, ..chunk }, chunk.offset + place.start as u64);
            rest = later;
            let packet = decoder.decode(&chunk.bytes[place.clone()], offset, account);
            let Some(packet) = packet.filter(|packet| packet.is_wanted()) else { continue };
            let Some(time) = packet.time else {
                self.untimed += 1;
                packet.lacks_time(offset, account);
                continue;
            };
            pushed = columns.push(&packet, place.start, block.start_row(time, offset) as u32);
            if let count @ 1.. = columns.repeat(decoder, from_here, account, &mut block.times) {
                block.lines.extend(later[..count].iter().map(|place| chunk.offset + place.start as u64));
                rest = &later[count..];
            }
        }
        columns.drain(decoder, chunk.bytes, |column, rows, cells| bindings.put(column, rows, cells, block, quality));
        quality.rows += block.times.len() as u64;
        pushed.map_err(adp_packets::Error::from)?;
        Ok(account.check()?)
    }
}

pub(crate) struct Stream<'p>(pub Input, pub Reader<'p>);

impl Source for Stream<'_> {
    fn clock(&self) -> Clock {
        self.1.clock()
    }

    fn missing(&self) -> &[(u32, String)] {
        self.1.missing()
    }

    fn read(self: Box<Self>, take: Take) -> Result<Quality, ReadError> {
        let Self(input, mut reader) = *self;
        let mut capture = reader.capture(input.stream()?);
        while let Some(chunk) = capture.chunk(&mut reader.account)? {
            reader.fill(chunk)?;
            take(&mut reader.block)?;
        }
        let Reader { decoder, bindings, account, mut quality, untimed, .. } = reader;
        if untimed > quality.rows {
            return Err(ReadError::Other(decoder.time_advice()));
        }
        account.verdict()?;
        quality.notes.extend(decoder.time_note().map(str::to_owned));
        quality.notes.extend(account.sentences());
        bindings.finish(&mut quality);
        Ok(quality)
    }
}
