//! A stream that is still arriving, to rows. Nothing in it ends the reading: what cannot be used is told and counted.

use adp_embedded::Time;
use adp_engine::Sample;
use adp_program::Program;
use serde::{Deserialize, Serialize};

use crate::block::Block;
use crate::formats::Text;
use crate::packets::Reader;
use crate::quality::Quality;
use crate::{Clock, Options, Packets, ReadError, warnings};

/// A time, and samples by rising channel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Row {
    pub time: Time,
    pub samples: Vec<(u32, Sample)>,
}

impl Row {
    /// The frames of rows that share a time: each channel's k-th distinct sample is in the k-th.
    pub fn merged(rows: impl Iterator<Item = Self>) -> Vec<Vec<(u32, Sample)>> {
        let mut samples: Vec<_> = rows.flat_map(|row| row.samples).collect();
        samples.sort_by_key(|(channel, _)| *channel);
        samples.dedup_by(|(channel, sample), (other, before)| channel == other && sample.repeats(*before));
        let mut frames = vec![Vec::new()];
        for own in samples.chunk_by(|a, b| a.0 == b.0) {
            frames.resize(frames.len().max(own.len()), Vec::new());
            frames.iter_mut().zip(own).for_each(|(frame, sample)| frame.push(*sample));
        }
        frames
    }
}

/// What was not used as it stood.
#[derive(Debug, Default)]
pub struct Faults {
    /// How many lines, cells or packets.
    pub count: u64,
    /// A sentence for each kind.
    pub sentences: Vec<String>,
    /// Why a channel's values cannot be read, now or later.
    pub refusal: Option<String>,
}

enum Form<'p> {
    Text(Box<Text<'p>>),
    Packets(Box<Reader<'p>>),
}

/// Reads one stream for one program.
pub struct Decoder<'p> {
    program: &'p Program,
    form: Form<'p>,
}

impl<'p> Decoder<'p> {
    /// For the text that starts with these lines: JSON Lines, or also CSV in a file, whose `stem` is then given. Also
    /// gives the length of what is before its first row. [`ReadError::NoRows`] and [`ReadError::Empty`] ask for more.
    pub fn of_text(
        start: &[u8],
        stem: Option<&str>,
        program: &'p Program,
        options: &Options,
    ) -> Result<(Self, usize), ReadError> {
        let (text, header) = Text::new(start, stem, program, options)?;
        Ok((Self { program, form: Form::Text(text.into()) }, header))
    }

    /// For space packets.
    pub fn of_packets(program: &'p Program, packets: &Packets, options: &Options) -> Result<Self, ReadError> {
        if options.row_index || packets.options.timing.place.as_deref() == Some("index") {
            return Err(ReadError::Other("live packets need a time, and cannot be numbered".into()));
        }
        Ok(Self { program, form: Form::Packets(Reader::new(program, packets, options)?.into()) })
    }

    /// What its times count from.
    pub fn clock(&self) -> Clock {
        match &self.form {
            Form::Text(text) => text.layout.time.form.clock(),
            Form::Packets(reader) => reader.clock(),
        }
    }

    /// An error that names the channels which the stream is known not to have, if there are any.
    pub fn missing(&self) -> Option<ReadError> {
        let missing = match &self.form {
            Form::Text(text) => &text.layout.missing,
            Form::Packets(reader) => reader.missing(),
        };
        (!missing.is_empty()).then(|| ReadError::Missing(missing.iter().map(|(_, it)| it.clone()).collect(), 1))
    }

    /// What a user should know of how it is read.
    pub fn notes(&self) -> Vec<String> {
        match &self.form {
            Form::Text(text) => text.layout.notes.clone(),
            Form::Packets(reader) => reader.notes().collect(),
        }
    }

    /// Appends the rows of some whole lines or packets. `place` counts the lines or the bytes before them.
    pub fn decode(&mut self, bytes: &[u8], place: &mut u64, rows: &mut Vec<Row>) -> Faults {
        let (mut faults, mut quality) = (Faults::default(), Quality::default());
        match &mut self.form {
            Form::Text(text) => {
                text.fill(bytes);
                take_rows(&mut text.rows.block, rows);
                faults.refusal = text.rows.refusal.take().map(|(line, what)| format!("line {}: {what}", *place + line));
                quality.append(std::mem::take(&mut text.rows.quality), *place);
                *place += memchr::memchr_iter(b'\n', bytes).count() as u64;
            }
            Form::Packets(reader) => {
                let mut capture = reader.capture(bytes);
                while let Some(chunk) = capture.chunk(&mut reader.account).transpose() {
                    let chunk = match chunk {
                        Ok(chunk) => adp_packets::Chunk { offset: *place + chunk.offset, ..chunk },
                        Err(_) => {
                            faults.count += 1;
                            faults.sentences.push(format!("bytes after byte {place} are no packet, and were not used"));
                            break;
                        }
                    };
                    faults.refusal = reader.fill(chunk).err().map(|error| error.to_string()).or(faults.refusal);
                    take_rows(&mut reader.block, rows);
                }
                let (unused, sentences) = reader.account.take_news();
                faults.count += unused;
                faults.sentences.extend(sentences);
                quality = Quality {
                    place: reader.quality.place,
                    faults: std::mem::take(&mut reader.quality.faults),
                    ..quality
                };
                *place += bytes.len() as u64;
            }
        }
        if !quality.faults.is_empty() {
            faults.count += quality.faults.values().map(|tally| tally.count).sum::<u64>();
            faults.sentences.extend(warnings::of_file(self.program, &quality, &[]));
        }
        faults.count += u64::from(faults.refusal.is_some());
        faults
    }
}

fn take_rows(block: &mut Block, rows: &mut Vec<Row>) {
    let (first, usual) = (rows.len(), block.samples().div_ceil(block.times.len().max(1)));
    rows.extend(block.times.iter().map(|&time| Row { time, samples: Vec::with_capacity(usual) }));
    for (channel, series) in (0..).zip(&block.series) {
        (0..series.len())
            .for_each(|index| rows[first + series.row(index)].samples.push((channel, series.sample(index))));
    }
    block.clear();
}
