//! What is to be done: in this step, and at later times.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use adp_embedded::{NEVER, Time};

/// A set of numbers that gives them back in rising order, at a cost that hardly depends on how many there could be.
#[derive(Clone, Debug)]
pub(crate) struct Woken {
    bits: Vec<u64>,
    /// A bit for each word of `bits` that is not zero.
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
        let word = id as usize / 64;
        self.bits[word] |= 1 << (id % 64);
        self.summary[word / 64] |= 1 << (word % 64);
        self.first = self.first.min(word / 64);
    }

    #[inline]
    pub fn pop(&mut self) -> Option<u32> {
        while *self.summary.get(self.first)? == 0 {
            self.first += 1;
        }
        let summary = &mut self.summary[self.first];
        let word = self.first * 64 + summary.trailing_zeros() as usize;
        let bits = &mut self.bits[word];
        let id = word as u32 * 64 + bits.trailing_zeros();
        *bits &= *bits - 1;
        *summary &= *summary - u64::from(*bits == 0);
        Some(id)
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
