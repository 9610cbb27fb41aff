//! `adpc run`

use adp_qemu::{Emulator, EmulatorEngine};
use adp_report::{Data, Report};
use adp_runtime::report::{self, Format, Jsonl, Standing, Summary, Timeline};
use adp_runtime::telemetry::{Clock, Orders, Part, Playback, Telemetry};
use adp_runtime::{Artefact, Batch, Events, Runner};

use crate::args::{Engine, EventsFormat, Run};
use crate::input::load_with_sources;
use crate::report::{Page, policy};
use crate::spool::Spool;
use crate::{Failure, complain, data, prints_colour, say, warn};

/// Takes batches to the engine, and keeps the text of its events.
struct Replay<'p> {
    runner: Box<dyn Runner + 'p>,
    format: Box<dyn Format + 'p>,
    summary: Summary<'p>,
    clock: Clock,
    playback: Playback,
    standing: Standing<'p>,
    events: Events,
    text: String,
    spool: Spool,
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
            Some(path) => Box::new(adp_operate::log::resume(artefact, path).map_err(crate::board::failed)?),
            None => Box::new(table),
        },
        None => {
            Box::new(artefact.jit().map_err(|error| Failure::Input(format!("{error}; try --engine table")))?.start())
        }
    })
}

pub fn run(args: &Run) -> Result<(), Failure> {
    let engine = args.engine.or(args.checkpoint.is_some().then_some(Engine::Table));
    let inputs = args.data.iter().chain(&args.commands).chain(&args.firmware).chain(args.reading.database());
    let page = Page::new(args.report.as_deref(), inputs.chain([&args.policy]))?;
    let (artefact, sources) = load_with_sources(&args.policy, engine, args.spacecraft.as_deref(), &args.models)?;
    let (program, commands) = (artefact.program(), args.commands.as_deref().map(data::open).transpose()?);
    let start = |clock| {
        let (runner, format) = (runner(args, &artefact)?, format(args.format, program));
        let playback = Playback::new(clock, args.period.get(), Orders::read_if(commands.as_ref(), program, clock)?)?;
        let (summary, text) = (Summary::new(program), format.heading().into());
        let (standing, events, spool) = (Standing::new(program), Events::default(), Spool::default());
        Ok(Replay { runner, format, summary, clock, playback, standing, events, text, spool })
    };
    let telemetry = Telemetry { inputs: &data::open_all(&args.data)?, options: &args.reading.options()? };
    let (mut replay, recording) = telemetry.replay(program, start, Replay::deliver, |warning| warn(warning))?;
    let (start, _) = replay.playback.end(&recording)?;
    if let Some(statuses) = replay.playback.standing() {
        say(replay.standing.render(replay.clock, start, statuses));
        replay.standing.alarms().for_each(|alarm| replay.summary.inherit(&alarm));
    }
    let written = replay.spool.release(&mut std::io::stdout().lock());
    // The exit status of --fail-on and a report are results even if nobody reads the events.
    if args.fail_on.is_some() || page.is_some() { written.or_else(Failure::unless_closed) } else { written }?;
    if replay.playback.orders_left() > 0 {
        warn(format_args!(
            "{} came after the last frame, and had no effect",
            report::counted(replay.playback.orders_left() as u64, "command")
        ));
    }
    let statuses = replay.runner.statuses();
    say(format_args!("\n{}", replay.summary.render(&statuses, &recording, &replay.playback)));
    if let Some(page) = page {
        let name = args.policy.display().to_string();
        let mut report = Report::new(&format!("Replay of {name}"), 1);
        let data = Data { commands: commands.as_ref(), period: args.period.get(), ..Data::new(telemetry) };
        report.replay(&[policy(&name, &artefact, sources.as_ref())], &data)?;
        page.write(report)?;
    }

    let unseen = program.monitors.iter().zip(&statuses).find(|(_, status)| !status.has_seen);
    match (args.fail_on, replay.summary.worst(), unseen) {
        (Some(limit), Some(worst), _) if worst >= limit => complain(&format!("a monitor reached {}", worst.name())),
        (Some(_), _, Some((monitor, _))) => complain(&format!("`{}` never had the data to judge", monitor.name)),
        _ => return Ok(()),
    }
    Err(Failure::Check)
}
