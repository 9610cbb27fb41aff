//! `adpc run`

use adp_qemu::{Emulator, EmulatorEngine};
use adp_runtime::report::{self, Format, Jsonl, Summary, Timeline};
use adp_runtime::telemetry::{Clock, Orders, Telemetry};
use adp_runtime::{Artefact, Batch, Events, Runner};

use crate::args::{Engine, EventsFormat, Run};
use crate::input::load;
use crate::spool::Spool;
use crate::{Failure, complain, data, prints_colour, say, warn};

/// Takes batches to the engine, and keeps the text of its events.
struct Replay<'p> {
    runner: Box<dyn Runner + 'p>,
    format: Box<dyn Format + 'p>,
    summary: Summary<'p>,
    clock: Clock,
    orders: Orders,
    events: Events,
    text: String,
    spool: Spool,
}

impl Replay<'_> {
    fn deliver(&mut self, batch: &Batch) -> Result<(), Failure> {
        self.events.clear();
        self.orders.run(&mut *self.runner, batch, &mut self.events)?;
        for event in self.events.iter() {
            self.summary.add(&event);
            self.format.write(&mut self.text, self.clock, &event);
        }
        self.spool.take(&mut self.text)
    }
}

pub fn format<'p>(format: EventsFormat, program: &'p adp_runtime::Program) -> Box<dyn Format + 'p> {
    match format {
        EventsFormat::Table => Box::new(Timeline::new(program, prints_colour())),
        EventsFormat::Jsonl => Box::new(Jsonl::new(program)),
        EventsFormat::Csv => Box::new(report::EventsCsv::new(program)),
    }
}

fn runner<'p>(args: &Run, artefact: &'p Artefact) -> Result<Box<dyn Runner + 'p>, Failure> {
    if let (Some(Engine::Emulator), Some(table)) = (args.engine, artefact.table()) {
        let engine = Emulator::find(args.qemu.clone(), args.firmware.clone())
            .and_then(|emulator| EmulatorEngine::start(&emulator, artefact.program(), table.words()));
        return Ok(Box::new(engine.map_err(|error| Failure::Input(error.to_string()))?));
    }
    if args.qemu.is_some() || args.firmware.is_some() {
        return Err(Failure::Input("--qemu and --firmware are for --engine emulator".into()));
    }
    Ok(match artefact.table_engine().filter(|_| args.engine != Some(Engine::Jit)) {
        Some(table) => match &args.checkpoint {
            Some(path) => Box::new(adp_operate::log::resume(artefact, path)?),
            None => Box::new(table),
        },
        None => {
            Box::new(artefact.jit().map_err(|error| Failure::Input(format!("{error}; try --engine table")))?.start())
        }
    })
}

pub fn run(args: &Run) -> Result<(), Failure> {
    let engine = args.engine.or(args.checkpoint.is_some().then_some(Engine::Table));
    let artefact = load(&args.policy, engine, args.spacecraft.as_deref(), &args.models)?;
    let (program, commands) = (artefact.program(), args.commands.as_deref().map(data::open).transpose()?);
    let start = |clock| {
        let (runner, format) = (runner(args, &artefact)?, format(args.format, program));
        let orders =
            commands.as_ref().map(|input| Orders::read(input, program, clock)).transpose()?.unwrap_or_default();
        let (summary, text) = (Summary::new(program), format.heading().into());
        Ok(Replay { runner, format, summary, clock, orders, events: Events::default(), text, spool: Spool::default() })
    };
    let telemetry = Telemetry { inputs: &data::open_all(&args.data)?, options: &args.reading.options()? };
    let (replay, recording) = telemetry.replay(program, start, Replay::deliver, |warning| warn(warning))?;
    let written = replay.spool.release(&mut std::io::stdout().lock());
    // With --fail-on, the exit status is a result even if nobody reads the events.
    if args.fail_on.is_some() { written.or_else(Failure::unless_closed) } else { written }?;
    if replay.orders.left() > 0 {
        warn(format_args!(
            "{} came after the last frame, and had no effect",
            report::counted(replay.orders.left() as u64, "command")
        ));
    }
    let statuses = replay.runner.statuses();
    say(format_args!("\n{}", replay.summary.render(&statuses, &recording)));

    let unseen = program.monitors.iter().zip(&statuses).find(|(_, status)| !status.has_seen);
    match (args.fail_on, replay.summary.worst(), unseen) {
        (Some(limit), Some(worst), _) if worst >= limit => complain(&format!("a monitor reached {}", worst.name())),
        (Some(_), _, Some((monitor, _))) => complain(&format!("`{}` never had the data to judge", monitor.name)),
        _ => return Ok(()),
    }
    Err(Failure::Check)
}
