//! Sorts rows by time in bounded memory: sorted runs go to a temporary file as pages, which are then merged.

mod spill;

use adp_program::Program;

use self::spill::Spill;
use crate::ReadError;
use crate::block::Block;
use crate::frames::check_crowding;
use crate::source::Take;

/// The words in a run, which is sorted in memory.
pub(crate) const RUN_WORDS: usize = 1 << 22;
/// The least words in a page. Merging holds about one page of each run.
const PAGE_WORDS: usize = 1 << 15;
/// A row's line and its file share a key.
const LINE_BITS: u32 = 44;

pub(crate) struct Sorter {
    /// The rows that have not been spilled. Their `lines` are keys, which order rows with equal times.
    run: Block,
    page: Block,
    spill: Option<Spill>,
}

impl Sorter {
    pub fn new(program: &Program) -> Self {
        Self { run: Block::new(program), page: Block::new(program), spill: None }
    }

    /// Takes rows of a file. If that is newest first, so are its rows with equal times.
    pub fn push(&mut self, rows: &mut Block, file: usize, is_newest_first: bool) -> Result<(), ReadError> {
        let flip = if is_newest_first { (1 << LINE_BITS) - 1 } else { 0 };
        rows.lines.iter_mut().for_each(|line| *line = (file as u64) << LINE_BITS | *line ^ flip);
        self.run.append(rows, 0..rows.times.len());
        if self.run.words() > RUN_WORDS { self.spill_run() } else { Ok(()) }
    }

    fn spill_run(&mut self) -> Result<(), ReadError> {
        let mut spill = self.spill.take().map_or_else(Spill::new, Ok).map_err(no_room)?;
        self.each_page(&mut |page| spill.write(page).map_err(no_room))?;
        self.spill = Some(spill);
        Ok(())
    }

    /// Sorts the run, and empties it page by page.
    fn each_page(&mut self, take: Take) -> Result<(), ReadError> {
        let Self { run, page, .. } = self;
        run.sort();
        let rows = run.times.len();
        let step = (rows * PAGE_WORDS.max(16 * run.series.len())).div_ceil(run.words().max(1)).max(1);
        for first in (0..rows).step_by(step) {
            page.clear();
            page.append(run, first..rows.min(first + step));
            take(page)?;
        }
        run.clear();
        Ok(())
    }

    /// Gives all the rows, in order.
    pub fn finish(mut self, take: Take) -> Result<(), ReadError> {
        if self.spill.is_some() {
            self.spill_run()?;
        }
        let Some(spill) = self.spill.take() else { return self.each_page(take) };
        let (mut pages, Self { run: mut held, mut page, .. }) = (spill.by_first_time().map_err(no_room)?, self);
        while pages.next_time().is_some() {
            // Taking in as much as is held keeps the work of sorting in proportion to the rows.
            let enough = 2 * held.words() + PAGE_WORDS;
            while held.words() < enough && pages.read(&mut page).map_err(no_room)? {
                held.append(&page, 0..page.times.len());
            }
            held.sort();
            let ready = held.times.partition_point(|&time| pages.next_time().is_none_or(|next| time < next));
            page.clear();
            page.append(&held, ready..held.times.len());
            held.truncate(ready);
            take(&mut held)?;
            std::mem::swap(&mut held, &mut page);
            if held.times.first() == held.times.last() {
                check_crowding(&held)?;
            }
        }
        Ok(())
    }
}

pub(crate) fn no_room(error: std::io::Error) -> ReadError {
    let folder = std::env::temp_dir();
    ReadError::Other(format!("cannot sort the rows in {}: {error}; TMPDIR chooses another folder", folder.display()))
}
