//! The image in RAM, the memory in which its table runs, and their seals.

use adp_embedded::table::{Interpreter, Table};
use embedded_storage::nor_flash::NorFlash;

use super::Memory;
use super::frame::{Fill, Frame};
use super::words::Words;
use crate::Description;
use crate::image::{Image, ImageError, TRAILER_WORDS};
use crate::log::{History, Recorder};
use crate::saved::Slot;
use crate::seal::Seal;

struct Loaded<'a> {
    image: Words<'a>,
    table: Table<Words<'a>>,
    seal: Seal,
}

/// The seals that say whether a running table's state has changed.
#[derive(Default)]
pub struct Marks {
    pub state: Seal,
    pub latches: Seal,
}

pub struct Engine<'a> {
    memory: Memory<'a>,
    loaded: Option<Loaded<'a>>,
    marks: Marks,
    history: History,
    /// The words at the end of the memory that the history has.
    history_words: usize,
}

/// The engine, cut into parts that can be used at once.
pub struct Run<'r, 'a> {
    pub image: Image<'r>,
    pub interpreter: Interpreter<Words<'a>, &'r mut [u64]>,
    pub frame: Frame<'r>,
    pub recorder: Recorder<'r>,
    pub marks: &'r mut Marks,
    pub sealed: Sealed<'r>,
}

/// An image, and the seal that it had.
#[derive(Clone, Copy)]
pub struct Sealed<'r>(&'r [u32], Seal);

impl Sealed<'_> {
    pub fn is_intact(self) -> bool {
        Seal::of(self.0) == self.1
    }
}

impl<'a> Engine<'a> {
    pub fn new(memory: Memory<'a>) -> Self {
        Self { memory, loaded: None, marks: Marks::default(), history: History::default(), history_words: 0 }
    }

    pub fn is_loaded(&self) -> bool {
        self.loaded.is_some()
    }

    pub fn policy(&self) -> Option<u64> {
        Some(self.loaded.as_ref()?.table.header().policy)
    }

    pub fn image_bytes(&self) -> usize {
        self.memory.image.try_borrow().map_or(0, |words| 4 * words.len())
    }

    pub fn unload(&mut self) {
        self.loaded = None;
    }

    /// Replaces the image with one from flash, and checks all but its signature. The state is not touched, so if this
    /// fails, the old image can be loaded again and go on.
    pub fn load(
        &mut self,
        flash: &mut impl NorFlash,
        at: u32,
        slot: Slot,
        board: &Description,
    ) -> Result<u64, ImageError> {
        self.unload();
        let (cell, length) = (self.memory.image, slot.length as usize / 4);
        let mut room = cell.try_borrow_mut().map_err(|_| ImageError::Memory)?;
        let words = room.get_mut(..length).ok_or(ImageError::Memory)?;
        let bytes = bytemuck::try_cast_slice_mut(words).unwrap_or_default();
        flash.read(at, bytes).map_err(|_| ImageError::Checksum)?;
        words.iter_mut().for_each(|word| *word = u32::from_le(*word));
        drop(room);

        let all = cell.try_borrow().map_err(|_| ImageError::Memory)?;
        let words = Words::new(all, length);
        // Sealed first, so that a flip during the checks is found by the one or the other.
        let (seal, image) = (Seal::of(words.as_ref()), Image::decode(words.as_ref())?);
        if image.id != slot.image {
            return Err(ImageError::Checksum);
        }
        let table = Table::verify(words.tail(image.table.len(), TRAILER_WORDS)).map_err(|_| ImageError::Table)?;
        image.fit(board, &table)?;
        if image.work_words(&table) > self.memory.work.len() {
            return Err(ImageError::Memory);
        }
        Ok(self.loaded.insert(Loaded { image: words, table, seal }).table.header().policy)
    }

    /// Clears the state and the history, and gives the history what is left over, up to `most_bytes`.
    pub fn clear(&mut self, most_bytes: usize) {
        self.history_words = 0;
        let Some(mut run) = self.run() else { return };
        run.interpreter.memory_mut().fill(0);
        let (spare, feeds) = (run.frame.words.len().saturating_sub(run.image.frame_words()), run.image.feeds().count());
        *run.recorder.history = History::new(run.interpreter.table().header().policy, feeds);
        self.history_words = spare.min(most_bytes / 8);
    }

    pub fn recorder(&mut self) -> Recorder<'_> {
        Recorder { history: &mut self.history, bytes: split(self.memory.work, self.history_words).1 }
    }

    pub fn run(&mut self) -> Option<Run<'_, 'a>> {
        let Loaded { image, table, seal } = self.loaded.as_ref()?;
        let (rest, bytes) = split(self.memory.work, self.history_words);
        let (state, words) = rest.split_at_mut_checked(table.memory_words())?;
        Some(Run {
            image: Image::split(image.as_ref())?,
            interpreter: Interpreter::resume(table.clone(), state).ok()?,
            frame: Frame { words, fill: Fill::default() },
            recorder: Recorder { history: &mut self.history, bytes },
            marks: &mut self.marks,
            sealed: Sealed(image.as_ref(), *seal),
        })
    }
}

#[cfg(feature = "sim")]
impl Engine<'_> {
    pub fn upset(&mut self, area: crate::sim::Area, bit: usize) -> Option<()> {
        use crate::sim::{Area, flip};
        let loaded = self.loaded.as_ref()?;
        let (state, rest) = self.memory.work.split_at_mut_checked(loaded.table.memory_words())?;
        match area {
            Area::Image => loaded.image.upset(bit),
            Area::State => flip(state, bit),
            _ => flip(rest, bit),
        }
    }
}

fn split(work: &mut [u64], history_words: usize) -> (&mut [u64], &mut [u8]) {
    let (rest, history) = work.split_at_mut_checked(work.len().saturating_sub(history_words)).unwrap_or_default();
    (rest, bytemuck::try_cast_slice_mut(history).unwrap_or_default())
}
