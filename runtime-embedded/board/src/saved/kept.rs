//! Latches, operators' orders and the states of commands, by identity, so that they outlast a table.

use adp_embedded::monitor::Order;
use adp_embedded::table::Interpreter;
use bytemuck::{Pod, Zeroable};

use crate::image::{Image, KEPT_WORDS, KeptCommand};

/// The words beyond those that an image may claim hold orders.
const CAPACITY: usize = KEPT_WORDS + 3;

/// Starts an entry. A monitor's has no more words; a command's has its state.
#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
struct Head {
    identity: u32,
    words: u16,
    latches: u8,
    /// The last of [`ORDERS`] that it was given, counting from 1.
    order: u8,
}

const ORDERS: [Order; 2] = [Order::Enable, Order::Disable];

/// Entries end to end. What is all zeros has none.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Kept {
    used: u64,
    /// In rows only because `Pod` knows few lengths of array.
    words: [[u64; 5]; CAPACITY / 5],
}

fn state<'a>(commands: &'a mut [u64], kept: &KeptCommand) -> &'a mut [u64] {
    commands.get_mut(kept.place.into()..usize::from(kept.place) + usize::from(kept.words)).unwrap_or_default()
}

impl Kept {
    pub(super) fn room(&self) -> usize {
        CAPACITY - self.used.min(CAPACITY as u64) as usize
    }

    fn entries(&self) -> impl Iterator<Item = (usize, Head, &[u64])> {
        let (mut rest, mut next) = (self.words.as_flattened().get(..CAPACITY - self.room()).unwrap_or_default(), 0);
        core::iter::from_fn(move || {
            let head: Head = bytemuck::cast(*rest.split_off_first()?);
            let (at, words) = (next, rest.split_off(..head.words.into())?);
            next += 1 + words.len();
            Some((at, head, words))
        })
    }

    fn monitor(&self, identity: u32) -> Head {
        let found = self.entries().find(|(_, head, _)| head.identity == identity && head.words == 0);
        found.map_or(Head { identity, ..Head::default() }, |(_, head, _)| head)
    }

    /// Removes the first such entry, and gives whether there was one.
    fn remove(&mut self, which: impl Fn(Head) -> bool) -> bool {
        let Some((at, head, _)) = self.entries().find(|&(_, head, _)| which(head)) else { return false };
        let (length, used) = (1 + usize::from(head.words), CAPACITY - self.room());
        self.words.as_flattened_mut().copy_within(at + length..used, at);
        self.used = (used - length) as u64;
        true
    }

    /// Replaces an entry. Gives whether it found room without displacing an order.
    fn put(&mut self, image: &Image, head: Head, words: &[u64]) -> bool {
        self.remove(|old| old.identity == head.identity && (old.words == 0) == (head.words == 0));
        let is_vital = head.latches != 0 || words.iter().any(|&word| word != 0);
        if !is_vital && head.order == 0 {
            return true;
        }
        let mut is_whole = true;
        while self.room() <= words.len() {
            let is_bound = |old: Head| image.commands().any(|it| (it.identity, it.words) == (old.identity, old.words));
            if !self.remove(|old| old.words != 0 && !is_bound(old)) {
                is_whole = false;
                if !is_vital || !self.remove(|old| old.words == 0 && old.latches == 0) {
                    return false;
                }
            }
        }
        let used = CAPACITY - self.room();
        let entry = [bytemuck::cast(head)].into_iter().chain(words.iter().copied());
        self.words.as_flattened_mut().iter_mut().skip(used).zip(entry).for_each(|(place, word)| *place = word);
        self.used += 1 + words.len() as u64;
        is_whole
    }

    /// Notes an `enable` or a `disable`. Gives whether there was room.
    pub fn order(&mut self, image: &Image, monitor: u16, order: Order) -> bool {
        let kept = image.monitors().find(|kept| kept.monitor == monitor);
        kept.zip(ORDERS.iter().position(|&it| it == order)).is_none_or(|(kept, index)| {
            self.put(image, Head { order: index as u8 + 1, ..self.monitor(kept.identity) }, &[])
        })
    }

    /// Notes the latches and the commands' states. Gives whether there was room.
    pub fn gather(&mut self, image: &Image, interpreter: &mut Interpreter<impl AsRef<[u32]>, &mut [u64]>) -> bool {
        let mut is_whole = true;
        for kept in image.monitors() {
            let (old, latches) = (self.monitor(kept.identity), interpreter.latches(kept.monitor.into()));
            is_whole &= latches == old.latches || self.put(image, Head { latches, ..old }, &[]);
        }
        for kept in image.commands().filter(|kept| kept.words != 0) {
            let head = Head { identity: kept.identity, words: kept.words, ..Head::default() };
            let words = state(interpreter.commands_mut(), &kept);
            is_whole &= words.iter().all(|&word| word == 0) || self.put(image, head, words);
        }
        is_whole
    }

    /// Gives a new interpreter what is kept for it. Budgets that it lacks stay for a later table. Monitors that it lacks
    /// are forgotten: a latch that came back later would keep its monitor from acting. Gives whether any was.
    pub fn restore(
        &mut self,
        image: &Image,
        interpreter: &mut Interpreter<impl AsRef<[u32]>, &mut [u64]>,
        now: i64,
    ) -> bool {
        let before = self.used;
        while self.remove(|old| old.words == 0 && image.monitors().all(|kept| kept.identity != old.identity)) {}
        for kept in image.monitors() {
            let head = self.monitor(kept.identity);
            if head.latches != 0 {
                interpreter.restore_latches(kept.monitor.into(), head.latches);
            }
            if let Some(&order) = ORDERS.get(usize::from(head.order).wrapping_sub(1)) {
                interpreter.order(now, kept.monitor.into(), order, |_, _| ()).ok();
            }
        }
        for kept in image.commands() {
            let found = self.entries().find(|(_, head, _)| (head.identity, head.words) == (kept.identity, kept.words));
            let words = found.into_iter().flat_map(|(.., words)| words);
            state(interpreter.commands_mut(), &kept).iter_mut().zip(words).for_each(|(place, &word)| *place = word);
        }
        let is_changed = self.used != before
            || image.monitors().any(|it| self.monitor(it.identity).latches != interpreter.latches(it.monitor.into()));
        if is_changed {
            self.gather(image, interpreter);
        }
        is_changed
    }
}
