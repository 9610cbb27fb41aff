//! Has the chunks of a text parsed on all cores, and gives their rows in the file's order.

use std::sync::{Mutex, mpsc};

use super::MAX_ROW_BYTES;
use super::chunks::Chunks;
use crate::ReadError;
use crate::quality::Quality;
use crate::source::Take;
use crate::table::{Layout, Rows};

/// More parsers than this would only wait for the one reader.
pub(super) fn workers(threads: Option<usize>) -> usize {
    threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from)).clamp(1, 8)
}

pub(super) fn too_long(line: u64) -> ReadError {
    ReadError::Line { line, what: format!("this row is longer than {} MiB", MAX_ROW_BYTES >> 20) }
}

/// `parse` adds the rows of a chunk, and counts lines from its start. It keeps an `S` for whatever it likes.
/// The text starts after `lines` lines.
pub(super) fn read<S: Default + Send>(
    chunks: Chunks,
    mut lines: u64,
    mut quality: Quality,
    layout: &Layout,
    parse: impl Fn(&[u8], &mut Rows, &mut S) + Sync,
    take: Take,
) -> Result<Quality, ReadError> {
    let spare = Mutex::new(Vec::new());
    let parse = |text: &[u8]| {
        let (mut rows, mut own) =
            spare.lock().ok().and_then(|mut spare| spare.pop()).unwrap_or_else(|| (Rows::new(layout), S::default()));
        parse(text, &mut rows, &mut own);
        (rows, own, memchr::memchr_iter(b'\n', text).count() as u64)
    };
    in_order(chunks, layout.threads, parse, |outcome| {
        let (mut rows, own, line_ends) = outcome?.ok_or_else(|| too_long(lines + 1))?;
        rows.hand_over(layout, lines, &mut quality, take)?;
        lines += line_ends;
        spare.lock().map(|mut spare| spare.push((rows, own))).ok();
        Ok(())
    })?;
    Ok(quality)
}

/// An outcome is `None` if a row is too long.
fn in_order<T: Send>(
    mut chunks: Chunks,
    threads: Option<usize>,
    parse: impl Fn(&[u8]) -> T + Sync,
    mut take: impl FnMut(std::io::Result<Option<T>>) -> Result<(), ReadError>,
) -> Result<(), ReadError> {
    let workers = if chunks.ended { 1 } else { workers(threads) };
    if workers == 1 {
        let mut text = Vec::new();
        while chunks.has_more() {
            take(chunks.next(&mut text).map(|fits| fits.then(|| parse(&text))))?;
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
                while let Some(mut chunks) = chunks.lock().ok().filter(|chunks| chunks.has_more()) {
                    let (outcome, place) = mpsc::sync_channel(1);
                    if queue.send(place).is_err() {
                        break;
                    }
                    let fits = chunks.next(&mut text);
                    drop(chunks);
                    _ = outcome.send(fits.map(|fits| fits.then(|| parse(&text))));
                }
            });
        }
        places
            .into_iter()
            .try_for_each(|place| take(place.recv().unwrap_or_else(|stopped| Err(std::io::Error::other(stopped)))))
    })
}
