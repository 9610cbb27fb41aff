//! Channels in a table: taking their samples, and letting them go stale.
//!
//! A *narrow* channel has raw integers of up to 16 bits, and keeps the time of its last valid sample in the rest of its
//! value's word. While it is *calm*, its limit is nominal, and a sample inside its band is only stored.

use super::record::long;
use super::view::{CALM, KNOWN, LAPSED, NARROW, SAMPLED, SIGNED, STALE, View};
use crate::time::{NEVER, Time};
use crate::value::Value;

/// A narrow channel must go stale sooner than this, or never, since it keeps 48 bits of a time.
pub const NARROW_TIMEOUT: Time = 1 << 47;

/// For a narrow channel, the bits that leave its limit nominal. For another that goes stale, `low` is the index of
/// the word with the time of its last valid sample.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Band {
    /// The first.
    pub low: u16,
    /// How many follow it, wrapping.
    pub width: u16,
}

impl Band {
    /// For a channel that is not narrow and never goes stale.
    pub const UNTIMED: Self = Self { low: u16::MAX, width: 0 };
}

/// Whether a channel is narrow, whether it is signed, and above those the index of its timeout.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Kind(u16);

impl Kind {
    /// The index of a timeout that never comes, and the most timeouts in a table.
    pub const NEVER: u16 = u16::MAX >> 2;

    /// `timeout` is an index, or [`Self::NEVER`].
    pub fn new(is_narrow: bool, is_signed: bool, timeout: u16) -> Self {
        Self(timeout << 2 | u16::from(is_signed) << 1 | u16::from(is_narrow))
    }

    /// As the flags of its node.
    #[inline(always)]
    pub(super) fn flags(self) -> u8 {
        (self.0 as u8 & 3) * NARROW
    }

    #[inline(always)]
    pub(super) fn timeout(self) -> usize {
        usize::from(self.0 >> 2)
    }
}

#[inline(always)]
pub(super) fn widened(bits: u16, is_signed: bool) -> i32 {
    if is_signed { (bits as i16).into() } else { bits.into() }
}

/// The channels' part of a table and of its memory.
pub(super) struct Channels<'a> {
    pub bands: &'a [Band],
    pub kinds: &'a [Kind],
    pub timeouts: &'a [[u32; 2]],
    /// The time of the last valid sample of each that is not narrow.
    pub lasts: &'a mut [u64],
    /// How many of those and of the narrow ones have had no valid sample in this step.
    pub unrenewed: usize,
    /// How many have had a sample in this step, and are still calm.
    pub calmed: usize,
    /// None goes stale before this.
    pub expiry: Time,
}

impl Channels<'_> {
    /// Takes raw samples, each a channel and its bits. Gives a channel that there is not.
    #[inline(never)]
    pub fn counts(&mut self, view: &mut View, counts: &[[u16; 2]], now: Time) -> Option<u32> {
        let (mut rest, mut unknown) = (counts, None);
        loop {
            let calm = keep_calm(view, self.bands, rest, (now as u64) << 16);
            (self.unrenewed, self.calmed) = (self.unrenewed.wrapping_sub(calm), self.calmed + calm);
            rest = rest.get(calm..)?;
            let Some(&[channel, bits]) = rest.split_off_first() else { return unknown };
            let value = Value::int(widened(bits, view.flags(channel.into()) & SIGNED != 0).into());
            unknown = unknown.or(self.stir(view, channel.into(), value, now).is_none().then_some(channel.into()));
        }
    }

    /// Takes any samples.
    #[inline(always)]
    pub fn samples(&mut self, view: &mut View, mut samples: impl Iterator<Item = (u32, Value)>, now: Time) {
        if cfg!(target_os = "none") {
            return samples.for_each(|(channel, value)| self.sample(view, channel, value, now));
        }
        while let Some((channel, value)) = self.until_narrow(view, &mut samples, now) {
            self.sample(view, channel, value, now);
        }
    }

    /// Takes samples up to a narrow channel's, which it gives. A loop without calls keeps its slices in registers.
    #[inline(never)]
    fn until_narrow(
        &mut self,
        view: &mut View,
        samples: &mut impl Iterator<Item = (u32, Value)>,
        now: Time,
    ) -> Option<(u32, Value)> {
        let count = self.bands.len();
        let view = &mut View { values: view.values.get_mut(..count)?, flags: view.flags.get_mut(..count)? };
        let mut own = Channels { lasts: self.lasts, ..*self };
        let mut narrow = None;
        for (channel, value) in samples {
            if view.flags(channel) & NARROW != 0 {
                narrow = Some((channel, value));
                break;
            }
            own.stir(view, channel, value, now);
        }
        (self.unrenewed, self.calmed, self.expiry) = (own.unrenewed, own.calmed, own.expiry);
        narrow
    }

    #[inline]
    fn sample(&mut self, view: &mut View, channel: u32, value: Value, now: Time) {
        let flags = view.flags(channel);
        match value.as_int() {
            _ if flags & NARROW == 0 => _ = self.stir(view, channel, value, now),
            Some(whole) if i64::from(widened(whole as u16, flags & SIGNED != 0)) == whole => {
                self.counts(view, &[[channel as u16, whole as u16]], now);
            }
            _ => _ = self.stir(view, channel, Value::UNKNOWN, now),
        }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn stir(&mut self, view: &mut View, channel: u32, value: Value, now: Time) -> Option<()> {
        let index = channel as usize;
        let (band, flags, word) = (self.bands.get(index)?, view.flags.get_mut(index)?, view.values.get_mut(index)?);
        let before = *flags;
        self.calmed = if before & CALM == 0 { self.calmed } else { 0 };
        *flags = before & (NARROW | SIGNED | STALE) | SAMPLED;
        let Some(bits) = value.0 else { return Some(()) };
        *flags = *flags & !STALE | KNOWN;
        *word = if before & NARROW != 0 { (now as u64) << 16 | bits & 0xffff } else { bits };
        if before & NARROW != 0 || self.lasts.get_mut(usize::from(band.low)).map(|last| *last = now as u64).is_some() {
            self.unrenewed = self.unrenewed.wrapping_sub(usize::from(before & SAMPLED == 0));
        }
        if before & STALE != 0 {
            self.expiry = now;
        }
        Some(())
    }

    /// Starts every channel's time to go stale, before the first samples.
    pub fn start(&mut self, view: &mut View, now: Time) {
        self.lasts.fill(now as u64);
        for ((kind, flags), word) in
            self.kinds.iter().take(self.bands.len()).zip(&mut *view.flags).zip(&mut *view.values)
        {
            (*flags, *word) = (kind.flags(), (now as u64) << 16);
        }
        self.expiry = now;
    }

    /// After the samples of a step: lets the overdue channels go stale. Tells whether any did.
    #[inline]
    pub fn age(&mut self, view: &mut View, now: Time) -> bool {
        if self.unrenewed == 0 {
            self.expiry = self.timeouts.first().map_or(NEVER, |shortest| now.saturating_add(long(*shortest)));
        }
        if now < self.expiry {
            return false;
        }
        let (mut soonest, mut lapsed) = (NEVER, false);
        for (index, (kind, flags)) in self.kinds.iter().zip(&mut *view.flags).enumerate() {
            let Some(timeout) = self.timeouts.get(kind.timeout()).filter(|_| *flags & STALE == 0) else { continue };
            let age = match *flags & NARROW {
                0 => self
                    .bands
                    .get(index)
                    .and_then(|band| self.lasts.get(usize::from(band.low)))
                    .map(|last| (now as u64).wrapping_sub(*last)),
                _ => view.values.get(index).map(|word| ((now as u64) << 16 | 0xffff).wrapping_sub(*word) >> 16),
            };
            match (long(*timeout) as u64).saturating_sub(age.unwrap_or(u64::MAX)) {
                0 => (*flags, lapsed) = (*flags & (NARROW | SIGNED | SAMPLED) | STALE | LAPSED, true),
                left => soonest = soonest.min(left as Time),
            }
        }
        self.expiry = if soonest == NEVER { NEVER } else { now.saturating_add(soonest) };
        lapsed
    }
}

/// Stores samples for as long as they leave their channels calm, and tells how many did. This is a nominal limit check.
#[inline(never)]
fn keep_calm(view: &mut View, bands: &[Band], counts: &[[u16; 2]], stamp: u64) -> usize {
    let (Some(flags), Some(values)) = (view.flags.get_mut(..bands.len()), view.values.get_mut(..bands.len())) else {
        return 0;
    };
    let mut rest = counts;
    while let [[channel, bits], others @ ..] = rest
        && let index = usize::from(*channel)
        && let (Some(band), Some(flags), Some(word)) = (bands.get(index), flags.get_mut(index), values.get_mut(index))
        && *flags & (CALM | SAMPLED) == CALM
        && bits.wrapping_sub(band.low) <= band.width
    {
        (*flags, *word, rest) = (*flags | SAMPLED, stamp | u64::from(*bits), others);
    }
    counts.len() - rest.len()
}
