//! One recording through one engine.

use adp_jobs::Loaded;
use adp_qemu::{Emulator, EmulatorEngine};
use adp_runtime::report::{Format, Standing, Summary};
use adp_runtime::telemetry::{Clock, Input, Part, Playback, Recording, Telemetry};
use adp_runtime::{Batch, Events, Runner};

use super::args::{Engine, Run};
use crate::Failure;
use crate::spool::Spool;

/// Takes batches to the engine, and keeps the text of its events.
pub struct Replay<'p> {
    pub runner: Box<dyn Runner + 'p>,
    format: Box<dyn Format + 'p>,
    pub summary: Summary<'p>,
    clock: Clock,
    pub playback: Playback,
    standing: Standing<'p>,
    events: Events,
    text: String,
    pub spool: Spool,
}

fn runner<'p>(args: &Run, policy: &'p Loaded) -> Result<Box<dyn Runner + 'p>, Failure> {
    let artefact = &policy.artefact;
    if let (Some(Engine::Emulator), Some(table)) = (args.engine, artefact.table()) {
        let engine = Emulator::find(args.qemu.clone(), args.firmware.clone())
            .and_then(|emulator| EmulatorEngine::start(&emulator, artefact.program(), table.words()));
        return Ok(Box::new(engine.map_err(|error| Failure::Input(error.to_string()))?));
    }
    Ok(match artefact.table_engine().filter(|_| args.engine != Some(Engine::Jit)) {
        Some(table) => match &args.checkpoint {
            Some(path) => Box::new(adp_operate::log::resume(artefact, path).map_err(crate::board::failed)?),
            None => Box::new(table),
        },
        None => Box::new(policy.jit().map_err(|error| Failure::Input(format!("{error}; try --engine table")))?.start()),
    })
}

/// Replays a recording to its end. Also tells what stood at the start of the period, if that is not the recording's.
pub fn replay<'p>(
    args: &Run,
    policy: &'p Loaded,
    (telemetry, commands): (Telemetry, Option<&Input>),
    format: impl Fn() -> Box<dyn Format + 'p>,
    mut warn: impl FnMut(&str),
) -> Result<(Replay<'p>, Recording<'p>, Option<String>), Failure> {
    let program = policy.artefact.program();
    let start = |clock| {
        let (runner, format) = (runner(args, policy)?, format());
        let playback = Playback::new(program, clock, args.period.get(), commands, telemetry.options.date_order)?;
        let (summary, text) = (Summary::new(program), format.heading().into());
        let (standing, events, spool) = (Standing::new(program), Events::default(), Spool::default());
        Ok(Replay { runner, format, summary, clock, playback, standing, events, text, spool })
    };
    let (mut replay, recording) = telemetry.replay(program, start, Replay::deliver, &mut warn)?;
    let (start, _) = replay.playback.end(&recording)?;
    let standing = replay.playback.standing().map(|statuses| {
        replay.standing.alarms().for_each(|alarm| replay.summary.inherit(&alarm));
        replay.standing.render(replay.clock, start, statuses)
    });
    replay.playback.late_commands().inspect(|it| warn(it));
    Ok((replay, recording, standing))
}

impl Replay<'_> {
    fn deliver(&mut self, batch: &Batch) -> Result<(), Failure> {
        self.playback.run(&mut *self.runner, batch, &mut self.events, |part, _, events| {
            for event in events.iter() {
                if part == Part::Before {
                    self.standing.add(&event);
                } else {
                    self.summary.add(&event);
                    self.format.write(&mut self.text, self.clock, &event);
                }
            }
            Ok::<_, Failure>(())
        })?;
        self.spool.take(&mut self.text)
    }
}
