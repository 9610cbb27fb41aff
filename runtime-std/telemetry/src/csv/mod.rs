//! CSV files. Chunks are parsed on all cores and delivered in order, in bounded memory.

mod chunks;
mod header;
mod labels;
mod list;
mod orders;
mod parse;
mod sheet;

use std::io::Read;
use std::sync::{Mutex, mpsc};

use adp_engine::Batch;
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use self::chunks::Chunks;
use self::header::Layout;
pub use self::labels::{Label, Labels};
pub use self::orders::Orders;
use self::parse::Parsed;
pub use self::sheet::{Number, Sheet};
use crate::{Clock, Quality, ReadError, Recording};

/// The most columns in a file.
pub const MAX_COLUMNS: usize = 200_000;
/// The most bytes in a row.
pub const MAX_ROW_BYTES: usize = 16 << 20;
/// More parsers than this would only wait for the one reader.
const MAX_WORKERS: usize = 8;

/// How to read a file.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The name of the time column, if it is not one of the usual ones.
    pub time_column: Option<String>,
}

/// A CSV file whose columns have been bound to a program's channels.
pub struct Csv<R> {
    chunks: Chunks<DecodeReaderBytes<R, Vec<u8>>>,
    layout: Layout,
}

fn decoded<R: Read>(input: R) -> DecodeReaderBytes<R, Vec<u8>> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input)
}

/// A chunk's rows; `None` if one of them is too long.
type Outcome = std::io::Result<Option<Parsed>>;

impl<R: Read + Send> Csv<R> {
    /// Reads as far as the names of the columns.
    pub fn open(input: R, recording: &Recording, options: &Options) -> Result<Self, ReadError> {
        let mut chunks = Chunks::new(decoded(input))?;
        let layout = header::find(&chunks.ahead, recording.program, options)?;
        chunks.ahead.drain(..layout.bytes);
        chunks.separator = layout.separator;
        Ok(Self { chunks, layout })
    }

    /// What its times count from.
    pub fn clock(&self) -> Clock {
        self.layout.clock
    }

    /// Adds its rows to the recording, and delivers the frames that are complete.
    pub fn read<E: From<ReadError>>(
        self,
        recording: &mut Recording,
        deliver: &mut impl FnMut(&Batch) -> Result<(), E>,
    ) -> Result<Quality, E> {
        let (Self { chunks, layout }, program) = (self, recording.program);
        let mut quality = Quality { preamble: layout.preamble, ..Quality::default() };
        let (mut lines, mut is_start) = (layout.lines, true);
        let spare = Mutex::new(Vec::new());
        let parse = |text: &[u8], fits: bool| {
            fits.then(|| {
                let mut parsed =
                    spare.lock().ok().and_then(|mut spare| spare.pop()).unwrap_or_else(|| Parsed::new(program));
                parsed.fill(text, &layout, program);
                parsed
            })
        };
        let take = |outcome: Outcome| -> Result<(), E> {
            let too_long = ReadError::Line {
                line: lines + 1,
                what: format!("this row is longer than {} MiB", MAX_ROW_BYTES >> 20),
            };
            let mut parsed = outcome.map_err(ReadError::Io)?.ok_or(too_long)?;
            let line = |row: usize| lines + u64::from(parsed.lines[row]);
            if let Some(&first) = parsed.block.times.first()
                && std::mem::take(&mut is_start)
            {
                recording.continues(layout.clock, first).map_err(|what| ReadError::Line { line: line(0), what })?;
            }
            quality.append(std::mem::take(&mut parsed.quality), lines);
            recording.push(&mut parsed.block, line, &mut quality, deliver)?;
            lines += parsed.line_ends;
            spare.lock().map(|mut spare| spare.push(parsed)).ok();
            Ok(())
        };
        in_order(chunks, parse, take)?;
        Ok(quality)
    }
}

/// Has every chunk parsed, by as many threads as help, and gives the outcomes to `take` in the file's order.
fn in_order<E>(
    mut chunks: Chunks<impl Read + Send>,
    parse: impl Fn(&[u8], bool) -> Option<Parsed> + Sync,
    mut take: impl FnMut(Outcome) -> Result<(), E>,
) -> Result<(), E> {
    let workers = if chunks.ended {
        1
    } else {
        std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_WORKERS))
    };
    if workers == 1 {
        let mut text = Vec::new();
        while !chunks.ended || !chunks.ahead.is_empty() {
            take(chunks.next(&mut text).map(|fits| parse(&text, fits)))?;
        }
        return Ok(());
    }

    let chunks = Mutex::new(chunks);
    std::thread::scope(|scope| {
        // A worker queues the place of its outcome while it holds the file, so the queue is in the file's order.
        let (queue, places) = mpsc::sync_channel(2 * workers);
        for queue in vec![queue; workers] {
            let (chunks, parse) = (&chunks, &parse);
            scope.spawn(move || {
                let mut text = Vec::new();
                while let Some(mut chunks) =
                    chunks.lock().ok().filter(|chunks| !chunks.ended || !chunks.ahead.is_empty())
                {
                    let (outcome, place) = mpsc::sync_channel(1);
                    if queue.send(place).is_err() {
                        break;
                    }
                    let fits = chunks.next(&mut text);
                    drop(chunks);
                    _ = outcome.send(fits.map(|fits| parse(&text, fits)));
                }
            });
        }
        places
            .into_iter()
            .try_for_each(|place| take(place.recv().unwrap_or_else(|stopped| Err(std::io::Error::other(stopped)))))
    })
}
