//! A replay over the link.

use std::ops::Range;
use std::time::Duration;

use adp_board::image::{Feed, ImageError, Parts, Source};
use adp_board::link::{Refusal, Replay, Request, SAMPLES_BYTES, Wanted};
use adp_board::{Packer, Samples};
use adp_embedded::Time;
use adp_embedded::monitor::{Order, Status};
use adp_engine::{Batch, Events, InputError, Runner, Sample};
use adp_link::{Client, EventReader, LinkError, Patience, Upload};
use adp_program::{Program, Type};

use crate::pipe::{self, Pipe, Process};
use crate::{Emulator, EmulatorError};

/// Nothing is lost on a pipe, but a busy computer can keep QEMU waiting.
const PATIENCE: Patience = Patience { answer: Duration::from_secs(30), work: Duration::from_secs(60), attempts: 1 };

/// Runs a table in the firmware, on an emulated Cortex-M0.
pub struct EmulatorEngine<'p> {
    program: &'p Program,
    process: Process,
    client: Client<Pipe>,
    reader: EventReader<'p>,
    is_int: Vec<bool>,
    now: Option<Time>,
    statuses: Vec<Status>,
}

/// The table with every channel fed by the link, and no pin driven.
fn image(board: u64, table: &[u32], is_int: &[bool]) -> Result<Upload, LinkError> {
    let feed = |(channel, &int)| Feed { channel, source: Source::Link { int }, period_us: 0 };
    let feeds: Vec<_> = (0..=u16::MAX).zip(is_int).map(feed).collect();
    let bytes = Parts { board, table, feeds: &feeds, ..Parts::default() }.encode().flat_map(u32::to_le_bytes).collect();
    Upload::new(bytes).map_err(LinkError::Unfit)
}

impl<'p> EmulatorEngine<'p> {
    /// Starts QEMU, and uploads `table`, which was made from `program`.
    pub fn start(emulator: &Emulator, program: &'p Program, table: &[u32]) -> Result<Self, EmulatorError> {
        let (process, pipe) = pipe::start(emulator)?;
        let (client, reader) = (Client::new(pipe), EventReader::new(program));
        let is_int = program.channels.iter().map(|it| it.ty == Type::Int).collect();
        let mut engine = Self { program, process, client, reader, is_int, now: None, statuses: Vec::new() };
        engine.client.patience = PATIENCE;
        engine.load(table).map_err(|error| engine.failure(error))?;
        Ok(engine)
    }

    fn load(&mut self, table: &[u32]) -> Result<(), LinkError> {
        let board = self.client.connect(None)?.board;
        self.client.upload(&image(board, table, &self.is_int)?, |_| {})?;
        self.client.call(&Request::Replay(Replay::Start(Wanted::Kept)))?;
        self.ask_statuses()
    }

    fn failure(&mut self, error: LinkError) -> EmulatorError {
        match error {
            LinkError::Unfit(ImageError::Memory) | LinkError::Refused(Refusal::Image(ImageError::Memory)) => {
                EmulatorError::TooLarge
            }
            LinkError::NeedsKey | LinkError::Unfit(ImageError::Signature) => EmulatorError::Keyed,
            error => EmulatorError::Link { error, said: self.process.last_words() },
        }
    }

    fn ask_statuses(&mut self) -> Result<(), LinkError> {
        self.statuses = self.client.monitors(self.program.monitors.len() as u16)?;
        Ok(())
    }

    /// Also asks for the statuses, since [`Runner::statuses`] cannot fail.
    fn work(&mut self, work: impl FnOnce(&mut Self) -> Result<(), LinkError>) -> Result<(), InputError> {
        let outcome = work(self).and_then(|()| self.ask_statuses());
        outcome.map_err(|error| InputError::Engine(self.failure(error).to_string()))
    }

    fn ask(&mut self, replay: Replay, events: &mut Events) -> Result<(), LinkError> {
        let lost = self.client.lost + self.client.damaged;
        self.client.call_for(&Request::Replay(replay), |report| {
            self.reader.take(report, events);
            true
        })?;
        self.reader.finish(events);
        if self.client.lost + self.client.damaged == lost {
            return Ok(());
        }
        Err(std::io::Error::other("reports were lost").into())
    }

    fn step(&mut self, time: Time, samples: &[(u32, Sample)], events: &mut Events) -> Result<(), LinkError> {
        self.now = Some(time);
        let samples = samples.iter().map(|(channel, sample)| adp_board::Sample::value(*channel as u16, sample.value()));
        let mut outcome = Ok(());
        Packer::<SAMPLES_BYTES>::split(samples, |samples: Samples, more| {
            if outcome.is_ok() {
                outcome = self.ask(Replay::Frame { time, samples, more }, events);
            }
        });
        outcome
    }
}

impl Runner for EmulatorEngine<'_> {
    fn program(&self) -> &Program {
        self.program
    }

    fn frame(&mut self, time: Time, samples: &[(u32, Sample)], events: &mut Events) -> Result<(), InputError> {
        adp_engine::check_frame(self.program, &self.is_int, self.now, time, samples)?;
        self.work(|engine| engine.step(time, samples, events))
    }

    fn part_of(&mut self, batch: &Batch, frames: Range<usize>, events: &mut Events) -> Result<(), InputError> {
        batch.check(self.program, frames.clone(), self.now)?;
        let mut frames = batch.frames(frames);
        self.work(|engine| {
            while let Some((time, samples)) = frames.take() {
                engine.step(time, samples, events)?;
            }
            Ok(())
        })
    }

    fn order(&mut self, time: Time, monitor: u32, order: Order, events: &mut Events) -> Result<(), InputError> {
        adp_engine::check_order(self.program, self.now, time, monitor)?;
        self.now = Some(time);
        self.work(|engine| engine.ask(Replay::Order { time, monitor: monitor as u16, order }, events))
    }

    fn statuses(&self) -> Vec<Status> {
        self.statuses.clone()
    }
}
