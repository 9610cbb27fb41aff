//! Frames through the table, and its actions to the pins. No step is taken on a table or a state that is corrupt.

use adp_embedded::monitor::Order;
use adp_embedded::table::{self, View};
use adp_embedded::{Time, Value};

use super::base::{Base, count};
use super::engine::Run;
use super::frame::Frame;
use super::{App, Outcome, SCRUB_US};
use crate::image::{self, Source};
use crate::link::{Mode, Refusal, Report, SAMPLES_BYTES};
use crate::log::{Record, Recorder};
use crate::seal::Seal;
use crate::{Event, Notice, Packer, Port, Reading, Sample, Samples};

/// What was found corrupt.
type Checked<T = ()> = Result<T, Notice>;

/// The bit of [`App::awaited`] for the link's feed with this number.
pub fn awaited_bit(index: usize) -> u64 {
    1 << (index % 64)
}

/// What a step has for the log. It waits until the step's actions are done, since the log may have to wait for flash.
struct Diary {
    input: Option<(Time, Option<(u16, Order)>)>,
    events: heapless::Vec<(Time, Event), 12>,
}

impl Diary {
    fn write(&mut self, base: &mut Base<impl Port>, recorder: &mut Recorder, frame: &Frame) {
        if let Some((time, order)) = self.input.take() {
            if let Some((monitor, order)) = order {
                recorder.push(base, time, &Record::Order { monitor, order }, false);
            }
            recorder.frame(base, time, frame.samples());
        }
        for (time, event) in self.events.drain(..) {
            recorder.event(base, &base.description.log, time, event);
        }
    }
}

impl Run<'_, '_> {
    fn check(&self) -> Checked {
        if !self.sealed.is_intact() {
            return Err(Notice::TableCorrupt);
        }
        if Seal::of_state(self.interpreter.memory()) == self.marks.state { Ok(()) } else { Err(Notice::StateCorrupt) }
    }

    /// Notes the state as good. Gives whether a latch has changed, which it can without an event.
    pub fn seal(&mut self) -> bool {
        self.marks.state = Seal::of_state(self.interpreter.memory());
        let latching = self.image.monitors().filter(|kept| kept.latches);
        let latches =
            latching.fold(Seal::default(), |it, kept| it.and(self.interpreter.latches(kept.monitor.into()).into()));
        core::mem::replace(&mut self.marks.latches, latches) != latches
    }

    /// Runs the frame, with an order if there is one.
    fn step(&mut self, base: &mut Base<impl Port>, time: Time, order: Option<(u16, Order)>) -> Checked {
        self.check()?;
        let mut diary = Diary { input: Some((time, order)), events: heapless::Vec::new() };
        let Self { image, interpreter, frame, recorder, sealed, .. } = self;
        let (mut may_act, mut aside) = (None, 0u32);
        let start = base.port.cost_counter();
        let mut report = |event: table::Event, _: &View| {
            let entered = base.port.cost_counter();
            // The table may have been hit since the check.
            if event.command.is_some() && !*may_act.get_or_insert_with(|| sealed.is_intact()) {
                return;
            }
            if let Some(command) = event.command {
                let call = (command.id, image::digest(command.args()));
                let drives = image.drives().filter(|drive| (drive.action, drive.arguments) == call);
                drives.for_each(|drive| base.ask(drive.output, drive.level, drive.pulse_us));
            }
            announce(event, |report| base.send(report));
            if diary.events.is_full() {
                diary.write(base, recorder, frame);
            }
            diary.events.push((event.time, Event { monitor: event.monitor, change: event.change })).ok();
            aside = aside.wrapping_add(base.port.cost_counter().wrapping_sub(entered));
        };
        // Neither can be refused: time only goes forward, and the bindings were checked against the table.
        order.map(|(monitor, order)| interpreter.order(time, monitor.into(), order, &mut report));
        frame.run(interpreter, time, &mut report).ok();
        let cost = base.port.cost_counter().wrapping_sub(start).wrapping_sub(aside);
        if may_act == Some(false) {
            return Err(Notice::TableCorrupt);
        }
        base.counters.worst_cost = base.counters.worst_cost.max(cost);

        let is_latched = self.seal();
        if is_latched || may_act.is_some() || order.is_some() {
            self.keep(base, order);
        }
        diary.write(base, &mut self.recorder, &self.frame);
        self.recorder.settle(base, &base.description.log, time, self.interpreter.memory());
        Ok(())
    }

    fn keep(&mut self, base: &mut Base<impl Port>, order: Option<(u16, Order)>) {
        let is_whole = base.journal.edit(|saved| {
            saved.kept.gather(&self.image, &mut self.interpreter)
                & order.is_none_or(|(monitor, order)| saved.kept.order(&self.image, monitor, order))
        });
        // A failure has been reported, and there is nothing else to do about it.
        base.commit().ok();
        if !is_whole {
            count(&mut base.counters.storage_faults);
            base.notify(Notice::NotSaved);
        }
    }
}

/// The reports of an event.
pub fn announce(event: table::Event, mut send: impl FnMut(Report)) {
    send(Report::Event { time: event.time, event: Event { monitor: event.monitor, change: event.change } });
    if let Some(command) = event.command {
        let arguments = (0..=u16::MAX).zip(command.args()).map(|(index, bits)| Sample::value(index, Value(Some(bits))));
        Packer::<SAMPLES_BYTES>::split(arguments, |arguments, _| send(Report::Action { id: command.id, arguments }));
    }
}

impl<P: Port> App<'_, P> {
    /// Takes the frame or the deadline that is due, and checks what may have been upset.
    #[inline(never)]
    pub(super) fn protect(&mut self) {
        let is_scrub = self.scrub.is_due(self.base.port.micros(), SCRUB_US);
        if is_scrub {
            self.base.drive_all();
        }
        if self.mode() == Mode::Protecting {
            let outcome = self.sample(is_scrub);
            self.repair(outcome).ok();
        }
    }

    fn sample(&mut self, is_scrub: bool) -> Checked {
        let (base, mut run) = (&mut self.base, self.engine.run().ok_or(Notice::TableCorrupt)?);
        let (time, due) = (base.now(), self.sampler.due(base));
        if !due.is_empty() || run.interpreter.deadline() <= time {
            self.sampler.sample(base, &run.image, &due, &mut run.frame);
            run.step(base, time, None)?;
            self.sampler.report(base);
            if self.is_watched {
                watch(base, time, &run);
            }
        }
        if is_scrub {
            run.check()?;
            self.sampler.scrub(base, &run.image);
        }
        Ok(())
    }

    /// Starts again from flash if something is corrupt. What was asked is then refused, and can be asked again.
    fn repair(&mut self, outcome: Checked) -> Outcome {
        outcome.map_err(|notice| {
            self.base.found_corrupt(notice);
            self.reload();
            Refusal::Busy
        })
    }

    /// Whether a table with this hash is protecting, and is intact.
    fn expect(&mut self, policy: u64) -> Outcome {
        match self.mode() {
            Mode::Unprotected => return Err(Refusal::NoTable),
            Mode::Replaying => return Err(Refusal::Busy),
            Mode::Protecting if self.engine.policy() != Some(policy) => return Err(Refusal::Mismatch),
            Mode::Protecting => {}
        }
        let outcome = self.engine.run().map_or(Err(Notice::TableCorrupt), |run| run.check());
        self.repair(outcome)
    }

    pub(super) fn order(&mut self, policy: u64, monitor: u16, order: Order) -> Outcome {
        self.expect(policy)?;
        let mut run = self.engine.run().ok_or(Refusal::NoTable)?;
        if monitor >= run.interpreter.table().header().monitors {
            return Err(Refusal::Invalid);
        }
        let time = self.base.now();
        let outcome = run.step(&mut self.base, time, Some((monitor, order)));
        drop(run);
        self.repair(outcome)
    }

    /// A frame from the link, which may feed only its own channels.
    pub(super) fn feed(&mut self, policy: u64, samples: Samples) -> Outcome {
        self.expect(policy)?;
        samples.is_whole().then_some(()).ok_or(Refusal::Invalid)?;
        let (mut run, mut given) = (self.engine.run().ok_or(Refusal::NoTable)?, 0);
        for Sample { channel, reading } in samples.iter() {
            let mut feeds = run.image.feeds().filter(|feed| matches!(feed.source, Source::Link { .. })).enumerate();
            let (index, feed) = feeds.find(|(_, feed)| feed.channel == channel).ok_or(Refusal::Invalid)?;
            let reading = match (reading, feed.source) {
                (Reading::Count(_), _) => return Err(Refusal::Invalid),
                (Reading::Value(value), Source::Link { int: false }) => Reading::Value(Value::real(value.as_real())),
                _ => reading,
            };
            run.frame.push(Sample { channel, reading }).ok_or(Refusal::Invalid)?;
            given |= awaited_bit(index);
        }
        self.awaited &= !given;
        let time = self.base.now();
        let outcome = run.step(&mut self.base, time, None);
        if self.is_watched {
            watch(&mut self.base, time, &run);
        }
        drop(run);
        self.repair(outcome)
    }
}

fn watch(base: &mut Base<impl Port>, time: Time, run: &Run) {
    Packer::<SAMPLES_BYTES>::split(run.frame.samples(), |samples, more| {
        base.send(Report::Frame { time, samples, more })
    });
}
