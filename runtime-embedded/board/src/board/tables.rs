//! Which table runs: the boot, reloads, and switches between the slots.

use super::protect::awaited_bit;
use super::{App, Outcome, Timer};
use crate::image::{ImageError, Source};
use crate::link::{Mode, Refusal};
use crate::saved::Slot;
use crate::{Notice, Port, Region, ResetCause};

/// So many resets by the watchdog, with no whole minute between them, are blamed on the table.
const STRIKES: u32 = 3;
/// Board time is saved at least this often, so that resets cannot hold a budget back for ever.
const SAVE_NS: i64 = 600_000_000_000;

impl<P: Port> App<'_, P> {
    pub(super) fn region(&self, side: u8) -> Region {
        let [first, second] = self.base.description.slots;
        if side == 0 { first } else { second }
    }

    pub(super) fn boot(&mut self) {
        self.base.boot();
        let is_strike = self.base.port.reset_cause() == ResetCause::Watchdog;
        let failed = self.base.journal.edit(|saved| {
            saved.strikes = saved.strikes.saturating_add(is_strike.into());
            let (active, spare) = (saved.side(false), saved.side(true));
            (saved.strikes >= STRIKES && saved.slot(spare).stored().is_some()).then(|| {
                saved.activate(spare);
                active
            })
        });
        failed.into_iter().for_each(|side| self.base.notify(Notice::SlotFailed(side)));
        // Before the table is touched, in case it is what hangs.
        self.base.save().ok();
        self.reload();
        self.resume_upload();
    }

    pub(super) fn do_chores(&mut self) {
        let strikes = self.base.journal.edit(|saved| core::mem::take(&mut saved.strikes));
        if strikes != 0 || self.base.now().saturating_sub(self.base.saved().time) >= SAVE_NS {
            self.base.save().ok();
        }
        if self.mode() == Mode::Unprotected && (0..2).any(|side| self.base.saved().slot(side).stored().is_some()) {
            self.reload();
        }
    }

    fn load(&mut self, side: u8, slot: Slot) -> Result<u64, ImageError> {
        let at = self.region(side).start;
        self.base.port.feed_watchdog();
        self.engine.load(self.base.port.flash(), at, slot, self.base.description)
    }

    /// Starts the active image from flash, or else the spare one.
    pub(super) fn reload(&mut self) {
        for is_spare in [false, true] {
            let side = self.base.saved().side(is_spare);
            let slot = self.base.saved().slot(side);
            if slot.stored().is_none() {
                continue;
            }
            if self.load(side, slot).is_ok() {
                if is_spare {
                    self.base.journal.edit(|saved| saved.activate(side));
                    self.base.save().ok();
                }
                return self.start();
            }
            self.base.notify(Notice::SlotFailed(side));
        }
        self.engine.unload();
        self.end_replay();
        self.base.set_healthy(false);
        self.base.notify(Notice::Unprotected);
    }

    fn end_replay(&mut self) {
        #[cfg(feature = "lab")]
        self.replay.take();
    }

    /// Writes what the log is owed, and empties the state. The history gets at most `history_bytes`.
    pub(super) fn clear(&mut self, history_bytes: usize) {
        while self.engine.recorder().drain(&mut self.base) {}
        self.engine.clear(history_bytes);
    }

    /// Starts the loaded table with what is carried over.
    fn start(&mut self) {
        self.end_replay();
        // One capture must not push its own start out of the ring.
        self.clear((self.base.description.log.region.length as usize / 4).max(256));
        let (base, Some(mut run)) = (&mut self.base, self.engine.run()) else { return };
        let (time, side) = (base.now(), base.saved().side(false));
        let is_changed = base.journal.edit(|saved| saved.kept.restore(&run.image, &mut run.interpreter, time));
        if is_changed {
            base.save().ok();
        }
        run.seal();
        base.notify(Notice::Started {
            policy: run.interpreter.table().header().policy,
            image: run.image.id,
            slot: side,
        });
        run.recorder.settle(base, &base.description.log, time, run.interpreter.memory());
        self.sampler.start(base, &run.image);
        let feeds = run.image.feeds().filter(|feed| matches!(feed.source, Source::Link { .. }));
        self.awaited = feeds.enumerate().fold(0, |bits, (index, _)| bits | awaited_bit(index));
        self.resend = Timer::default();
        base.set_healthy(true);
    }

    /// Makes this image in the spare slot the active one, between two frames. If it is unfit, or the switch cannot be
    /// saved, the old table goes on with its state.
    pub(super) fn switch(&mut self, slot: Slot) -> Outcome {
        let (old, new, was_loaded) =
            (self.base.saved().side(false), self.base.saved().side(true), self.engine.is_loaded());
        let before = self.base.saved().slot(new);
        let outcome = self.load(new, slot).map_err(Refusal::Image).and_then(|policy| {
            self.base.journal.edit(|saved| {
                saved.set_slot(new, Slot { policy, ..slot });
                saved.activate(new);
                saved.upload.length = 0;
            });
            self.base.save()
        });
        if outcome.is_ok() {
            self.start();
            return outcome;
        }
        self.base.journal.edit(|saved| {
            saved.set_slot(new, before);
            saved.activate(old);
        });
        if !was_loaded {
            self.engine.unload();
        } else if self.load(old, self.base.saved().slot(old)).is_err() {
            self.reload();
        }
        outcome
    }

    pub(super) fn roll_back(&mut self, image: u32) -> Outcome {
        let [active, spare] = [false, true].map(|spare| self.base.saved().slot(self.base.saved().side(spare)));
        let is_it = |slot: Slot| slot.stored().is_some_and(|stored| stored.image == image);
        if self.engine.is_loaded() && is_it(active) {
            Ok(())
        } else if is_it(spare) {
            self.switch(spare)
        } else {
            Err(Refusal::Mismatch)
        }
    }
}
