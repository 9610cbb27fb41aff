//! Decides whether to obey a command, and carries it out.

use super::base::count;
use super::{App, Outcome};
use crate::keys::Credentials;
use crate::link::{self, Command, Counters, Proof, Refusal, Report, Request, SAMPLES_BYTES, Status};
use crate::{Port, ina260};

impl<P: Port> App<'_, P> {
    /// Takes a frame's payload, or `None` for a damaged frame.
    #[inline(never)]
    pub(super) fn take(&mut self, payload: Option<&[u8]>) {
        let Some((command, proof)) = payload.and_then(Command::decode) else {
            return count(&mut self.base.counters.damaged_frames);
        };
        let counter = command.counter;
        let outcome = match self.admit(&command, &proof) {
            Ok(()) => self.obey(command),
            Err(refusal) => {
                if refusal != Refusal::Hardware {
                    count(&mut self.base.counters.denied_commands);
                }
                Some(Err(refusal))
            }
        };
        outcome.into_iter().for_each(|outcome| self.base.answer(counter, outcome));
    }

    #[inline(never)]
    fn admit(&mut self, Command { counter, request }: &Command, proof: &Proof) -> Outcome {
        let description = self.base.description;
        let Some(keys) = description.access.keys().filter(|_| !request.is_query()) else { return Ok(()) };
        if !proof.holds(&Credentials { board: description.identity, key: keys.command }) {
            return Err(Refusal::Forged);
        }
        // Samples are too many to save a counter for. They name their boot instead.
        if let Request::Samples { boot, .. } = request {
            let is_new = *boot == self.base.saved().boot && *counter > self.samples_counter;
            return is_new.then(|| self.samples_counter = *counter).ok_or(Refusal::Replayed);
        }
        if *counter <= self.base.saved().counter {
            return Err(Refusal::Replayed);
        }
        self.base.journal.edit(|saved| saved.counter = *counter);
        // A chunk's counter is saved with the chunk, which does no harm if it comes twice.
        if matches!(request, Request::Chunk { .. }) { Ok(()) } else { self.base.save() }
    }

    /// Gives `None` if the answer comes later.
    fn obey(&mut self, Command { counter, request }: Command) -> Option<Outcome> {
        let mut outcome = Ok(());
        match request {
            Request::Status => self.send_status(),
            Request::Monitors { first } => outcome = self.send_monitors(first),
            Request::Progress => {
                let upload = self.base.saved().upload;
                self.base.send(Report::Progress(upload.progress()));
            }
            Request::ReadLog { first, count } => {
                let (oldest, next) = self.base.ring.range();
                let blocks = first.max(oldest)..first.saturating_add(count).min(next);
                // The request that this one replaces is answered now.
                let (_, old) = self.dump.replace((blocks, counter))?;
                self.base.answer(old, Err(Refusal::Busy));
                return None;
            }
            Request::Samples { policy, samples, .. } => outcome = self.feed(policy, samples),
            Request::Watch(is_watched) => self.is_watched = is_watched,
            Request::SetTime(date) => {
                self.base.port.set_date(date);
                self.base.set_clock(date);
            }
            Request::Order { policy, monitor, order } => outcome = self.order(policy, monitor, order),
            Request::SetOutput { output, level } if self.base.description.may_drive(output) => {
                self.base.ask(output, level, 0);
                outcome = self.base.commit();
            }
            Request::SetOutput { .. } => outcome = Err(Refusal::Invalid),
            Request::ClearAlert { sensor } => outcome = self.clear_alert(sensor),
            Request::Begin { image, length } => return self.begin(counter, image, length),
            Request::Chunk { image, index, bytes } => outcome = self.chunk(image, index, bytes),
            Request::Commit { image } => return self.commit(counter, image),
            Request::Rollback { image } => outcome = self.roll_back(image),
            #[cfg(feature = "lab")]
            Request::Replay(replay) if self.base.description.access.keys().is_none() => outcome = self.replay(replay),
            Request::Replay(_) => outcome = Err(Refusal::Unsupported),
        }
        Some(outcome)
    }

    fn clear_alert(&mut self, sensor: u8) -> Outcome {
        let sensor = self.base.description.sensors.get(usize::from(sensor)).ok_or(Refusal::Invalid)?;
        sensor.read(self.base.port.bus(), ina260::MASK).map(drop).ok_or(Refusal::Hardware)
    }

    pub(super) fn send_status(&mut self) {
        let (mut monitors, mut worst, mut blind) = (0, None, 0);
        for status in self.engine.run().iter().flat_map(|run| run.interpreter.statuses()) {
            (monitors, worst, blind) = (monitors + 1, worst.max(status.state), blind + u16::from(status.blind));
        }
        let (time, mode, base) = (self.base.now(), self.mode(), &self.base);
        let [active, spare] = [false, true].map(|spare| base.saved().slot(base.saved().side(spare)).stored());
        let storage_faults = base.counters.storage_faults.saturating_add(base.ring.faults);
        self.base.send(Report::Status(Status {
            version: link::VERSION,
            board: base.description.identity,
            keyed: base.description.access.keys().is_some(),
            mode,
            boot: base.saved().boot,
            time,
            clock: base.clock,
            counter: base.saved().counter,
            active: active.filter(|_| self.engine.is_loaded()),
            spare,
            monitors,
            worst,
            blind,
            outputs: base.outputs.driven,
            silent_sensors: self.sampler.silent as u16,
            log: base.ring.range(),
            counters: Counters { storage_faults, ..base.counters },
        }));
    }

    #[inline(never)]
    fn send_monitors(&mut self, first: u16) -> Outcome {
        let run = self.engine.run().ok_or(Refusal::NoTable)?;
        let statuses = run.interpreter.statuses().skip(first.into()).take(SAMPLES_BYTES);
        let states: heapless::Vec<u8, SAMPLES_BYTES> = statuses.map(link::monitor_byte).collect();
        self.base.send(Report::Monitors { first, states: &states });
        Ok(())
    }

    /// Sends the next block of the log when the link is idle. Gives whether it did anything.
    #[inline(never)]
    pub(super) fn advance_dump(&mut self) -> bool {
        let (base, Some((blocks, counter))) = (&mut self.base, &mut self.dump) else { return false };
        if !base.outbox.is_empty() {
            return false;
        }
        if let Some(number) = blocks.next() {
            let mut bytes = [0; _];
            base.ring
                .read(base.port.log_flash(), number, &mut bytes)
                .into_iter()
                .for_each(|it| base.send(Report::Log(it)));
        } else {
            base.answer(*counter, Ok(()));
            self.dump = None;
        }
        true
    }
}
