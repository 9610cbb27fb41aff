//! Space packets as a source: a row for each packet that has any of the policy's channels.

mod binding;

use std::sync::Arc;

use adp_packets::xtce::Database;
use adp_packets::{Account, Catalogue, Columns, Decoder, Origin, Timing};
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

pub(crate) struct Stream<'p> {
    input: Input,
    program: &'p Program,
    catalogue: Catalogue,
    decoder: Decoder,
    bindings: Bindings<'p>,
}

impl<'p> Stream<'p> {
    pub fn open(input: &Input, program: &'p Program, packets: &Packets, options: &Options) -> Result<Self, ReadError> {
        let catalogue = packets.catalogue(options)?;
        let bindings = Bindings::new(&catalogue, program)?;
        let decoder = catalogue.decoder(bindings.requests.iter().map(|request| request.field.parameter))?;
        if !decoder.has_times() {
            return Err(ReadError::Other(decoder.time_advice()));
        }
        Ok(Self { input: input.clone(), program, catalogue, decoder, bindings })
    }
}

impl Source for Stream<'_> {
    fn clock(&self) -> Clock {
        if self.decoder.has_dates() { Clock::Dates } else { Clock::Relative }
    }

    fn missing(&self) -> &[(u32, String)] {
        &self.bindings.missing
    }

    fn read(self: Box<Self>, take: Take) -> Result<Quality, ReadError> {
        let Self { input, program, catalogue, mut decoder, mut bindings } = *self;
        let mut capture = catalogue.capture(input.stream()?, &decoder);
        let (mut columns, mut block) = (Columns::new(&decoder, &bindings.requests), Block::new(program));
        let (mut account, mut quality) = (Account::default(), Quality { place: Some("byte"), ..Quality::default() });
        let mut untimed = 0;
        while let Some(chunk) = capture.chunk(&mut account)? {
            block.clear();
            for place in chunk.packets {
                let offset = chunk.offset + place.start as u64;
                let packet = decoder.decode(&chunk.bytes[place.clone()], offset, &mut account);
                let Some(packet) = packet.filter(|packet| packet.is_wanted()) else { continue };
                if let Some(time) = packet.time {
                    let row = block.start_row(time, offset) as u32;
                    columns.push(&packet, place.start, row).map_err(adp_packets::Error::from)?;
                } else {
                    untimed += 1;
                    packet.lacks_time(offset, &mut account);
                }
            }
            account.check()?;
            columns
                .drain(chunk.bytes, |column, rows, cells| bindings.put(column, rows, cells, &mut block, &mut quality));
            quality.rows += block.times.len() as u64;
            take(&mut block)?;
        }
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
