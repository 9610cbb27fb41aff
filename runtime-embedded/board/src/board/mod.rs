//! The application. Each poll protects first, then takes one request, then does one piece of slow work.

mod base;
mod engine;
mod frame;
mod outbox;
mod outputs;
mod protect;
#[cfg(feature = "lab")]
mod replay;
mod requests;
mod sampler;
mod tables;
mod upload;
mod words;

use core::cell::RefCell;
use core::ops::Range;

use base::Base;
use embedded_io::{Read, ReadReady};
use engine::Engine;
use sampler::Sampler;
use upload::Job;

use crate::keys::{Check, Verdict};
use crate::link::{Deframer, MAX_FRAME, Mode, Refusal, Report};
use crate::{Description, Port};

/// The RAM in which tables run.
pub struct Memory<'a> {
    /// Holds the image, which can be no longer than this. Only the board may borrow it.
    pub image: &'a RefCell<[u32]>,
    /// Holds the table's state and the frame. What [`crate::image::Image::work_words`] leaves over holds the frames
    /// before an alarm.
    pub work: &'a mut [u64],
}

/// A monitor board.
///
/// A firmware calls [`Self::poll`] from a timer's interrupt, about once a millisecond. Its main loop takes each
/// [`Self::check`], runs it with that interrupt on, and gives the verdict to [`Self::checked`]. A board without keys
/// has no checks, and can be polled from the main loop.
pub struct Board<'a, P> {
    inbox: Deframer,
    app: App<'a, P>,
}

type Outcome = Result<(), Refusal>;

/// Comes due at a fixed period of uptime, in microseconds.
#[derive(Clone, Copy, Default)]
struct Timer(u64);

impl Timer {
    fn is_due(&mut self, now: u64, period: u64) -> bool {
        // Only an upset can have put it further off than its period.
        let is_due = now >= self.0 || self.0 - now > period;
        if is_due {
            self.0 = now.saturating_add(period);
        }
        is_due
    }
}

const SCRUB_US: u64 = 100_000;
const SECOND_US: u64 = 1_000_000;
const MINUTE_US: u64 = 60 * SECOND_US;

struct App<'a, P> {
    base: Base<'a, P>,
    engine: Engine<'a>,
    sampler: Sampler,
    job: Option<Job>,
    /// The blocks of the log that are to be sent, and the counter to answer then.
    dump: Option<(Range<u32>, u64)>,
    /// The counter of the last authenticated samples.
    samples_counter: u64,
    is_watched: bool,
    /// A bit for each of the link's feeds that has had no sample.
    awaited: u64,
    #[cfg(feature = "lab")]
    replay: Option<replay::Session>,
    scrub: Timer,
    heartbeat: Timer,
    resend: Timer,
    chores: Timer,
}

impl<'a, P: Port> Board<'a, P> {
    /// Gives the outputs their levels from before the reset, and starts the table.
    pub fn new(port: P, description: &'a Description<'a>, memory: Memory<'a>) -> Self {
        let mut board = Self::unstarted(port, description, memory);
        board.start();
        board
    }

    /// The first half of [`Self::new`]. With little stack, put the board in its place before [`Self::start`].
    pub fn unstarted(port: P, description: &'a Description<'a>, memory: Memory<'a>) -> Self {
        let app = App {
            base: Base::new(port, description),
            engine: Engine::new(memory),
            sampler: Sampler::default(),
            job: None,
            dump: None,
            samples_counter: 0,
            is_watched: false,
            awaited: 0,
            #[cfg(feature = "lab")]
            replay: None,
            scrub: Timer(0),
            heartbeat: Timer(0),
            resend: Timer(0),
            chores: Timer(MINUTE_US),
        };
        Self { inbox: Deframer::default(), app }
    }

    /// The second half, to be called once and before all else.
    #[inline(never)]
    pub fn start(&mut self) {
        self.app.boot();
    }

    /// Does what is due. Gives whether there is more to do at once.
    // Its parts are not inlined, so that each takes stack only while it runs.
    pub fn poll(&mut self) -> bool {
        self.app.base.check_saved();
        self.app.base.end_pulses();
        self.app.protect();
        let is_busy = self.receive() | self.app.work();
        self.app.announce();
        let is_sending = self.app.base.transmit();
        self.app.base.port.feed_watchdog();
        is_busy || is_sending
    }

    /// Reads up to the end of one frame, so that a flood cannot hold up the next sample.
    fn receive(&mut self) -> bool {
        for _ in 0..MAX_FRAME {
            let (link, mut byte) = (self.app.base.port.link(), [0]);
            if !(link.read_ready().unwrap_or(false) && link.read(&mut byte).is_ok_and(|length| length == 1)) {
                return false;
            }
            if let Some(payload) = self.inbox.push(u8::from_le_bytes(byte)) {
                self.app.take(payload.ok());
                break;
            }
        }
        true
    }

    /// The signature that an upload waits for, once.
    pub fn check(&mut self) -> Option<Check> {
        self.app.job.as_mut()?.check()
    }

    /// Takes the outcome of that check. The next poll acts on it.
    pub fn checked(&mut self, verdict: Verdict) {
        self.app.job.iter_mut().for_each(|job| job.checked(verdict));
    }

    /// Flips a bit of RAM, as a particle would. `bit` is taken modulo the area's size.
    #[cfg(feature = "sim")]
    pub fn upset(&mut self, area: crate::sim::Area, bit: usize) -> Option<()> {
        use crate::sim::Area;
        match area {
            Area::Saved => self.app.base.journal.upset(bit),
            Area::Clock => self.app.base.upset(bit),
            Area::Schedule => self.app.sampler.upset(bit),
            Area::Image | Area::State | Area::Buffers => self.app.engine.upset(area, bit),
        }
    }

    /// The hardware.
    pub fn port(&mut self) -> &mut P {
        &mut self.app.base.port
    }
}

impl<P: Port> App<'_, P> {
    fn mode(&self) -> Mode {
        #[cfg(feature = "lab")]
        if self.replay.is_some() {
            return Mode::Replaying;
        }
        if self.engine.is_loaded() { Mode::Protecting } else { Mode::Unprotected }
    }

    /// One piece of the work that waits for flash. Gives whether there was any.
    #[inline(never)]
    fn work(&mut self) -> bool {
        if self.chores.is_due(self.base.port.micros(), MINUTE_US) {
            self.do_chores();
            return true;
        }
        self.base.flush_log()
            || self.engine.recorder().drain(&mut self.base)
            || self.base.prepare_journal()
            || self.advance_upload() | self.advance_dump()
    }

    /// What nobody asked for waits for an idle link, so it never takes an event's room.
    fn announce(&mut self) {
        let (now, heartbeat_ms) = (self.base.port.micros(), self.base.description.heartbeat_ms);
        if !self.base.outbox.is_empty() || self.mode() == Mode::Replaying {
            return;
        }
        if heartbeat_ms != 0 && self.heartbeat.is_due(now, u64::from(heartbeat_ms) * 1000) {
            self.send_status();
        }
        if let Some(policy) = self.engine.policy().filter(|_| self.awaited != 0)
            && self.resend.is_due(now, SECOND_US)
        {
            self.base.send(Report::Resend { boot: self.base.saved().boot, policy });
        }
    }
}
