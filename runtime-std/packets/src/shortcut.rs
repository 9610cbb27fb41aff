//! Walks that need not be taken again.
//!
//! A walk depends only on its packet's length and on the values that it looks at. A later packet that agrees in those
//! has its fields in the same places, or fails in the same way.

use std::ops::Range;

use adp_xtce::ParameterId;
use rustc_hash::FxHashMap;

use crate::decoder::Course;
use crate::memory::{Change, Memory, Slot};
use crate::time::Timer;
use crate::{Account, Chunk, bits};

/// The most values that a walk may look at, or keep, and still be remembered.
const MAX_VALUES: usize = 64;
/// The most shortcuts for one APID and length, since they are tried in turn.
const MAX_ALIKE: usize = 16;
/// The most runs and values in all shortcuts together. Past this they are forgotten, and learnt afresh.
const MAX_SIZE: usize = 1 << 18;

/// What a walk has looked at.
#[derive(Clone, Debug, Default)]
pub struct Looks {
    /// Fields of its own packet, by their first bit and their size.
    own: Vec<(usize, u32)>,
    /// Values from before its packet.
    earlier: Vec<(ParameterId, Slot)>,
    /// It looked at more than is listed.
    pub is_partial: bool,
}

impl Looks {
    #[cold]
    pub fn note(&mut self, parameter: ParameterId, memory: &Memory) {
        self.is_partial |= memory.journal.len().max(self.own.len() + self.earlier.len()) > MAX_VALUES;
        if self.is_partial {
            return;
        }
        match memory.journal.iter().rfind(|change| change.parameter == parameter) {
            Some(Change { bits: Some(bits), .. }) if (1..=64).contains(&bits.len()) => {
                let field = (bits.start, bits.len() as u32);
                self.own.extend((!self.own.contains(&field)).then_some(field));
            }
            Some(_) => self.is_partial = true,
            None if self.earlier.iter().any(|it| it.0 == parameter) => {}
            None => self.earlier.push((parameter, memory.slots[parameter.0].clone())),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Shortcut {
    /// The first bit, the size and the bits of each field that a packet must have.
    own: Vec<(usize, u32, u64)>,
    earlier: Vec<(ParameterId, Slot)>,
    /// What such a packet leaves in the memory.
    kept: Vec<(ParameterId, Range<usize>)>,
    pub course: Course,
    /// What reads its time without the memory, if that can be done.
    pub timer: Option<Timer>,
    /// Whether it suits such a packet again after one.
    is_steady: bool,
}

impl Shortcut {
    /// For the packet that has just been walked.
    pub fn new(packet: &[u8], looks: Looks, course: &Course, memory: &Memory, timer: &Timer) -> Option<Self> {
        if looks.is_partial || memory.journal.len() > MAX_VALUES {
            return None;
        }
        let timer = timer.in_place(memory);
        let kept = memory.journal.iter().filter(|change| timer.is_none() || memory.is_context[change.parameter.0]);
        let is_changed = |parameter| memory.journal.iter().any(|change| change.parameter == parameter);
        Some(Self {
            is_steady: !looks.earlier.iter().any(|it| is_changed(it.0)),
            own: looks.own.iter().map(|&(start, size)| (start, size, bits::read(packet, start, size))).collect(),
            earlier: looks.earlier,
            kept: kept.map(|change| Some((change.parameter, change.bits.clone()?))).collect::<Option<_>>()?,
            course: course.clone(),
            timer,
        })
    }

    #[inline(always)]
    fn has_fields(&self, packet: &[u8]) -> bool {
        self.own.iter().all(|&(start, size, word)| bits::read(packet, start, size) == word)
    }

    #[inline]
    fn suits(&self, packet: &[u8], memory: &Memory) -> bool {
        self.has_fields(packet) && self.earlier.iter().all(|(parameter, slot)| memory.slots[parameter.0] == *slot)
    }

    /// Leaves the memory as a walk would.
    #[inline]
    fn keep(&self, packet: &[u8], memory: &mut Memory) {
        for (parameter, bits) in &self.kept {
            match self.timer {
                Some(_) => memory.renew(*parameter, packet, bits),
                None => memory.keep(*parameter, packet, bits.clone()),
            }
        }
    }

    /// The first packet of the chunk has just taken it, and needed no remark. Decodes those after it for as long as they
    /// are like it and have times, and appends those.
    pub fn repeat(
        &self,
        chunk: Chunk,
        has_headers: bool,
        memory: &mut Memory,
        account: &mut Account,
        times: &mut Vec<i64>,
    ) {
        let (Some(timer), true, [first, later @ ..]) = (&self.timer, self.is_steady, chunk.packets) else { return };
        let (mut last, id) = (&chunk.bytes[first.clone()], bits::read(chunk.bytes, 8 * first.start, 16) as u16);
        for place in later {
            let packet = &chunk.bytes[place.clone()];
            let header = bits::read(packet, 0, 32);
            if packet.len() != last.len() || has_headers && (header >> 16) as u16 != id || !self.has_fields(packet) {
                break;
            }
            let Ok(Some(time)) = timer.time(packet, account.packets, memory) else { break };
            if has_headers {
                account.follow(id, header as u16, chunk.offset + place.start as u64);
            }
            (account.packets, account.decoded, last) = (account.packets + 1, account.decoded + 1, packet);
            times.push(time);
        }
        self.keep(last, memory);
    }
}

/// A packet's APID and length.
pub type Key = (u16, u32);

#[derive(Clone, Debug, Default)]
pub struct Shortcuts {
    pub all: Vec<Shortcut>,
    /// The shortcuts for each key, and whether it is to have no more.
    by_key: FxHashMap<Key, (Vec<usize>, bool)>,
    size: usize,
}

impl Shortcuts {
    /// Takes a packet's shortcut, and says which that is. Or else tells whether to learn one.
    #[inline]
    pub fn take(&self, key: Key, packet: &[u8], memory: &mut Memory) -> Result<usize, bool> {
        let (alike, is_closed) = self.by_key.get(&key).ok_or(true)?;
        let &index = alike.iter().find(|&&index| self.all[index].suits(packet, memory)).ok_or(!is_closed)?;
        self.all[index].keep(packet, memory);
        Ok(index)
    }

    /// `None` says that packets with this key are not worth the attempt.
    pub fn add(&mut self, key: Key, shortcut: Option<Shortcut>) {
        if self.size > MAX_SIZE {
            *self = Self::default();
        }
        let (alike, is_closed) = self.by_key.entry(key).or_default();
        *is_closed = shortcut.is_none() || alike.len() + 1 == MAX_ALIKE;
        self.size += MAX_VALUES + shortcut.as_ref().map_or(0, |it| it.course.hits.len());
        alike.extend(shortcut.is_some().then_some(self.all.len()));
        self.all.extend(shortcut);
    }
}
