//! What is due at each frame of a segment.

const NONE: u32 = u32::MAX;

/// A list of entries for each frame. An entry is a number, which is in one list at most.
#[derive(Debug, Default)]
pub(super) struct Queue {
    heads: Vec<u32>,
    links: Vec<u32>,
    queued: Vec<bool>,
    /// No frame before this has an entry.
    first: usize,
}

impl Queue {
    /// Readies an empty queue for a new segment.
    pub fn reset(&mut self, frames: usize, entries: usize) {
        self.heads.resize(frames, NONE);
        self.links.resize(entries, NONE);
        self.queued.resize(entries, false);
        self.first = frames;
    }

    /// Adds an entry, unless it is already waiting.
    #[inline]
    pub fn push(&mut self, frame: usize, entry: u32) {
        if !std::mem::replace(&mut self.queued[entry as usize], true) {
            self.links[entry as usize] = std::mem::replace(&mut self.heads[frame], entry);
            self.first = self.first.min(frame);
        }
    }

    /// The first frame with an entry, or the number of frames.
    #[inline]
    pub fn next(&mut self) -> usize {
        self.first += self.heads[self.first..].iter().take_while(|&&head| head == NONE).count();
        self.first
    }

    #[inline]
    pub fn pop(&mut self, frame: usize) -> Option<u32> {
        let entry = Some(self.heads[frame]).filter(|&head| head != NONE)?;
        self.heads[frame] = self.links[entry as usize];
        self.queued[entry as usize] = false;
        Some(entry)
    }
}
