//! Sliding windows over a ring of samples.
//!
//! The ring has two stretches. Each slot of the older one, the *front*, holds the statistic from that sample to the
//! front's end. The newer one, the *back*, holds raw samples and one running statistic. A window is its first slot
//! joined with that. When the front runs out, the whole ring becomes the front (a *flip*). Nothing is ever
//! subtracted, so a sample that has left leaves no trace, and the cost is constant on average.

use bytemuck::{Pod, Zeroable};

use super::fold::{self, Fold};
use super::{HOLD_WORDS, Outputs, view, words};
use crate::op::{Node, Op};
use crate::time::{NEVER, Time, pack, unpack};
use crate::value::{Value, key_real, real_key};

/// The fixed part of a window's state. The planes of its ring follow.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    /// The slot of the oldest sample.
    pub head: u32,
    /// How many samples are in the ring.
    pub len: u32,
    /// How many of them are in the front.
    pub front: u32,
    reserved: u32,
    /// Packed: a window of a duration is unknown before this time, because it is too young or too crowded.
    known_from: u64,
    /// Taken from the newest sample at the last flip, which is the last of the front to leave.
    pub shift: f64,
    /// The statistic of the back.
    pub back: [u64; 2],
}

impl Header {
    /// When a window of a duration becomes known; [`NEVER`] before its first sample.
    #[inline]
    pub fn known_from(&self) -> Time {
        unpack(self.known_from)
    }
}

/// Words a sample: those of the statistic, and its time if that is needed. Zero for no window.
#[inline]
pub fn planes(node: &Node) -> usize {
    let timed = usize::from(node.imm != 0);
    match node.op {
        Op::Sum | Op::Mean | Op::Min | Op::IntMin | Op::Max | Op::IntMax => 1 + timed,
        Op::Std | Op::IntSum | Op::Median => 2 + timed,
        Op::Slope => 5,
        Op::Count => 1,
        _ => 0,
    }
}

/// The words before the planes.
#[inline]
pub fn fixed_words(node: &Node) -> usize {
    words::<Header>() + if node.op == Op::Slope { words::<Line>() } else { 0 }
}

/// What a slope needs besides the header.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Line {
    /// The time that goes with [`Header::shift`], as the ring holds times.
    pivot: Time,
    back: fold::Regression,
}

/// Lets occurrences leave, and adds one if it `occurs`. Gives their number, and when that next changes by itself.
pub(super) fn count(node: &Node, state: &mut [u64], occurs: bool, now: Time) -> Option<(Option<i64>, Time)> {
    let mut ring = Ring::new(node, state)?;
    if ring.header.known_from == 0 {
        ring.header.known_from = pack(now);
    }
    ring.expire(now)?;
    if occurs {
        ring.admit(node, now)?;
    }
    Some(match unpack(ring.header.known_from) {
        later if later > now => (None, later),
        _ => (Some(ring.header.len.into()), ring.oldest_leaves().filter(|_| ring.header.len > 0).unwrap_or(NEVER)),
    })
}

/// A window's header and planes, from the whole state of its node.
#[inline]
pub fn parts<'a>(node: &Node, state: &'a mut [u64]) -> Option<(&'a mut Header, &'a mut [u64])> {
    let (header, rest) = view(state.get_mut(HOLD_WORDS..).filter(|_| planes(node) > 0)?)?;
    Some((header, rest.get_mut(fixed_words(node) - words::<Header>()..)?))
}

/// Copies a window into zeroed state with a larger ring. Its results do not depend on the ring's size.
pub fn relocate(node: &Node, old: &mut [u64], new: &mut [u64]) -> Option<()> {
    new.iter_mut().zip(old.iter()).take(super::state_words(node, 0)).for_each(|(to, from)| *to = *from);
    let (old, new) = (Ring::new(node, old.get_mut(HOLD_WORDS..)?)?, Ring::new(node, new.get_mut(HOLD_WORDS..)?)?);
    let head = core::mem::take(&mut new.header.head) as usize;
    let width = old.values.len().checked_div(old.capacity)?;
    let planes = [(old.values, new.values, head * width), (old.times, new.times, head), (old.sorted, new.sorted, 0)];
    for (from, to, start) in planes {
        let (wrapped, first) = from.split_at_checked(start).unwrap_or_default();
        to.iter_mut().zip(first.iter().chain(wrapped)).for_each(|(to, from)| *to = *from);
    }
    Some(())
}

#[inline]
pub(super) fn push(node: &Node, state: &mut [u64], sample: u64, now: Time) -> Option<Outputs> {
    let mut ring = Ring::new(node, state)?;
    let slot = ring.admit(node, now)?;
    let outputs = match node.op {
        Op::Slope => ring.slope(slot, sample),
        Op::Median => ring.median(slot, sample),
        // A board has one loop for all of them, and the ground one for each.
        op if cfg!(target_os = "none") => ring.fold(op, slot, sample),
        Op::Mean => ring.fold(Op::Mean, slot, sample),
        Op::Std => ring.fold(Op::Std, slot, sample),
        op => ring.fold(op, slot, sample),
    };
    outputs
        .filter(|_| if node.imm == 0 { ring.header.len == node.count } else { now >= unpack(ring.header.known_from) })
}

/// The raw sample in a slot of the back.
#[cfg_attr(not(target_os = "none"), inline(always))]
pub fn raw<P: Pod>(slot: &mut P) -> Option<&mut u64> {
    bytemuck::try_cast_slice_mut(core::slice::from_mut(slot)).ok()?.first_mut()
}

/// Turns samples into the front. `newest_first` must give every sample of the window, with its slot.
#[cfg_attr(not(target_os = "none"), inline(always))]
pub fn flip<'a, F: Fold>(newest_first: impl Iterator<Item = (u64, &'a mut F::Part)>, shift: f64) {
    newest_first.fold(F::EMPTY, |suffix, (sample, slot)| {
        *slot = F::join(F::lift(sample, shift), suffix);
        *slot
    });
}

/// A slot of the back, as [`flip`] takes it.
#[cfg_attr(not(target_os = "none"), inline(always))]
pub fn with_raw<P: Pod>(slot: &mut P) -> (u64, &mut P) {
    (raw(slot).map_or(0, |sample| *sample), slot)
}

struct Ring<'a> {
    header: &'a mut Header,
    capacity: usize,
    values: &'a mut [u64],
    /// Each sample's time plus the window's duration: when it leaves. Empty if no time is needed.
    times: &'a mut [u64],
    is_timed: bool,
    /// Empty unless this is a slope.
    line: &'a mut [u64],
    /// The samples' keys in rising order. Empty unless this is a median.
    sorted: &'a mut [u64],
}

impl<'a> Ring<'a> {
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn new(node: &Node, state: &'a mut [u64]) -> Option<Self> {
        let (header, rest) = view::<Header>(state)?;
        let (line, rest) = rest.split_at_mut_checked(fixed_words(node) - words::<Header>())?;
        // Spelt out because a division by a variable is slow, and on the board a library call.
        let capacity = match planes(node) {
            1 => rest.len(),
            2 => rest.len() / 2,
            3 => rest.len() / 3,
            _ => rest.len() / 5,
        };
        let (times, rest) =
            rest.split_at_mut_checked(if node.imm != 0 || node.op == Op::Slope { capacity } else { 0 })?;
        let (sorted, values) = rest.split_at_mut_checked(if node.op == Op::Median { capacity } else { 0 })?;
        let sound = (header.head as usize) < capacity && header.len as usize <= capacity;
        sound.then_some(Self { header, capacity, values, times, is_timed: node.imm != 0, line, sorted })
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn slot(&self, age: usize) -> usize {
        let slot = self.header.head as usize + age;
        if slot >= self.capacity { slot - self.capacity } else { slot }
    }

    /// Drops what has left the window by `now`, and gives the slot for the new sample.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn admit(&mut self, node: &Node, now: Time) -> Option<usize> {
        let leaves = now.saturating_add(node.imm);
        if node.imm != 0 && self.header.known_from == 0 {
            self.header.known_from = pack(leaves);
        }
        self.expire(now)?;
        if self.header.len as usize == self.capacity.min(node.count as usize) {
            if let Some(time) = self.oldest_leaves() {
                self.header.known_from = pack(time);
            }
            self.drop_oldest()?;
        }
        let slot = self.slot(self.header.len as usize);
        self.header.len += 1;
        if let Some(time) = self.times.get_mut(slot) {
            *time = leaves as u64;
        }
        Some(slot)
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn expire(&mut self, now: Time) -> Option<()> {
        while self.header.len > 0 && self.oldest_leaves().is_some_and(|time| time <= now) {
            self.drop_oldest()?;
        }
        Some(())
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn oldest_leaves(&self) -> Option<Time> {
        self.times.get(self.header.head as usize).filter(|_| self.is_timed).map(|&time| time as Time)
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn drop_oldest(&mut self) -> Option<()> {
        if let Some(sorted) = self.sorted.get_mut(..self.header.len as usize) {
            let oldest = *self.values.get(self.header.head as usize)? as i64;
            shift_down(sorted.get_mut(sorted.partition_point(|&key| (key as i64) < oldest)..)?);
        }
        self.header.head = self.slot(1) as u32;
        self.header.len = self.header.len.checked_sub(1)?;
        self.header.front = self.header.front.saturating_sub(1);
        Some(())
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn fold(&mut self, op: Op, slot: usize, sample: u64) -> Option<Outputs> {
        let (fold, Header { head, len, front, shift, back, .. }) = (fold::Any(op), &mut *self.header);
        let (width, head) = (fold.words(), *head as usize);
        let read =
            |values: &[u64], slot: usize| Some([*values.get(slot * width)?, *values.get(slot * width + width - 1)?]);
        *self.values.get_mut(slot * width)? = sample;
        if *front == 0 {
            (*front, *shift, *back) = (*len, fold::shift_for(sample), fold.empty());
            let (mut suffix, mut slot) = (*back, slot);
            for _ in 0..*len {
                suffix = fold.join(fold.lift(*self.values.get(slot * width)?, *shift), suffix);
                *self.values.get_mut(slot * width + width - 1)? = suffix[1];
                *self.values.get_mut(slot * width)? = suffix[0];
                slot = slot.checked_sub(1).unwrap_or(self.capacity - 1);
            }
        } else {
            *back = fold.join(*back, fold.lift(sample, *shift));
        }
        Some(fold.finish(fold.join(read(self.values, head)?, *back), *shift, f64::from(*len)))
    }

    /// As [`Self::fold`], with each sample's time beside it.
    fn slope(&mut self, slot: usize, sample: u64) -> Option<Outputs> {
        let (len, capacity, head) = (self.header.len as usize, self.capacity, self.header.head as usize);
        let (line, slots) =
            (view::<Line>(self.line)?.0, bytemuck::try_cast_slice_mut::<_, fold::Regression>(self.values).ok()?);
        let time = |slot: usize| self.times.get(slot).map(|&time| time as Time);
        *raw(slots.get_mut(slot)?)? = sample;
        if self.header.front == 0 {
            (self.header.front, self.header.shift) = (len as u32, fold::shift_for(sample));
            *line = Line { pivot: time(slot)?, back: Zeroable::zeroed() };
            let mut suffix = line.back;
            for slot in (head..head + len).rev().map(|slot| if slot >= capacity { slot - capacity } else { slot }) {
                let (sample, own) = with_raw(slots.get_mut(slot)?);
                suffix = suffix.with(time(slot)?.saturating_sub(line.pivot), sample, self.header.shift);
                *own = suffix;
            }
        } else {
            line.back = line.back.with(time(slot)?.saturating_sub(line.pivot), sample, self.header.shift);
        }
        Some([Value::real(slots.get(head)?.slope(line.back, len as f64)), Value::UNKNOWN])
    }

    fn median(&mut self, slot: usize, sample: u64) -> Option<Outputs> {
        let key = real_key(f64::from_bits(sample));
        *self.values.get_mut(slot)? = key as u64;
        let len = self.header.len as usize;
        let sorted = self.sorted.get_mut(..len)?;
        let place = sorted.split_last()?.1.partition_point(|&other| (other as i64) < key);
        shift_up(sorted.get_mut(place..)?);
        *sorted.get_mut(place)? = key as u64;
        let median = middle(len, |index| sorted.get(index).map(|&key| key_real(key as i64)))?;
        Some([Value::real(median), Value::UNKNOWN])
    }
}

/// The median of `len` samples, which `sorted` gives in rising order.
#[inline(always)]
pub fn middle(len: usize, sorted: impl Fn(usize) -> Option<f64>) -> Option<f64> {
    Some(if len % 2 == 1 { sorted(len / 2)? } else { sorted(len / 2 - 1)?.midpoint(sorted(len / 2)?) })
}

#[inline]
fn shift_down(words: &mut [u64]) {
    match words.len() {
        // `memmove` takes over a kilobyte of a board's flash.
        _ if cfg!(target_os = "none") => _ = words.iter_mut().rfold(0, |later, word| core::mem::replace(word, later)),
        0 => {}
        _ => words.copy_within(1.., 0),
    }
}

#[inline]
fn shift_up(words: &mut [u64]) {
    match words.len() {
        _ if cfg!(target_os = "none") => {
            _ = words.iter_mut().fold(0, |earlier, word| core::mem::replace(word, earlier))
        }
        0 => {}
        length => words.copy_within(..length - 1, 1),
    }
}
