//! What is to be done: in this step, and at later times.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use adp_embedded::{NEVER, Time};

/// A set of numbers that gives them back in rising order, at a cost that hardly depends on how many there could be.
#[derive(Clone, Debug)]
pub(crate) struct Woken {
    bits: Vec<u64>,
    /// A bit for each word of `bits` that is not zero, unless it is being emptied.
    summary: Vec<u64>,
    /// No word of `summary` before this one has a bit.
    first: usize,
}

impl Woken {
    pub fn new(size: usize) -> Self {
        Self { bits: vec![0; size.div_ceil(64)], summary: vec![0; size.div_ceil(64 * 64)], first: usize::MAX }
    }

    #[inline]
    pub fn insert(&mut self, id: u32) {
        self.insert_word(id / 64, 1 << (id % 64));
    }

    /// Inserts any of the 64 numbers of a word.
    #[inline(always)]
    pub fn insert_word(&mut self, word: u32, bits: u64) {
        let own = &mut self.bits[word as usize];
        if std::mem::replace(own, *own | bits) == 0 && bits != 0 {
            self.note(word as usize);
        }
    }

    #[inline]
    fn note(&mut self, word: usize) {
        self.summary[word / 64] |= 1 << (word % 64);
        self.first = self.first.min(word / 64);
    }

    /// The first word that may have numbers, which must then be emptied with [`Self::pop`].
    #[inline]
    pub fn next_word(&mut self) -> Option<u32> {
        while *self.summary.get(self.first)? == 0 {
            self.first += 1;
        }
        let summary = &mut self.summary[self.first];
        let word = self.first as u32 * 64 + summary.trailing_zeros();
        *summary &= *summary - 1;
        Some(word)
    }

    /// Takes out the least number of a word.
    #[inline]
    pub fn pop(&mut self, word: u32) -> Option<u32> {
        let bits = Some(&mut self.bits[word as usize]).filter(|bits| **bits != 0)?;
        let id = word * 64 + bits.trailing_zeros();
        *bits &= *bits - 1;
        Some(id)
    }
}

/// A set of numbers.
#[derive(Clone, Debug)]
pub(crate) struct Bits(Vec<u64>);

impl Bits {
    pub fn new(size: usize) -> Self {
        Self(vec![0; size.div_ceil(64)])
    }

    /// Its 64 numbers from 64 times `index`.
    #[inline]
    pub fn word(&self, index: u32) -> u64 {
        self.0[index as usize]
    }

    #[inline]
    pub fn contains(&self, id: u32) -> bool {
        self.word(id / 64) >> (id % 64) & 1 != 0
    }

    #[inline]
    pub fn set(&mut self, id: u32, is_in: bool) {
        let word = &mut self.0[id as usize / 64];
        *word = *word & !(1 << (id % 64)) | u64::from(is_in) << (id % 64);
    }
}

/// One timer for each number. A timer may ring early, which costs a step that changes nothing, but never late.
#[derive(Clone, Debug)]
pub(crate) struct Timers {
    queue: BinaryHeap<Reverse<(Time, u32)>>,
    armed: Vec<Time>,
}

impl Timers {
    pub fn new(size: usize) -> Self {
        Self { queue: BinaryHeap::new(), armed: vec![NEVER; size] }
    }

    /// Makes sure that the timer rings by `time`.
    #[inline]
    pub fn arm(&mut self, id: u32, time: Time) {
        if time < self.armed[id as usize] {
            self.armed[id as usize] = time;
            self.queue.push(Reverse((time, id)));
            // A timer that is brought forward leaves its old entry behind.
            if self.queue.len() > 2 * self.armed.len() {
                self.queue =
                    self.armed.iter().copied().zip(0..).filter(|(time, _)| *time != NEVER).map(Reverse).collect();
            }
        }
    }

    pub fn is_armed(&self, id: u32) -> bool {
        self.armed[id as usize] != NEVER
    }

    #[inline]
    pub fn next(&self) -> Time {
        self.queue.peek().map_or(NEVER, |Reverse((time, _))| *time)
    }

    /// A timer that is due by `now`, which is then no longer armed.
    #[inline]
    pub fn pop(&mut self, now: Time) -> Option<u32> {
        while self.next() <= now {
            let Reverse((time, id)) = self.queue.pop()?;
            if self.armed[id as usize] == time {
                self.armed[id as usize] = NEVER;
                return Some(id);
            }
        }
        None
    }
}
