//! `adpc run`

mod args;
mod fleet;
mod replay;

use adp_jobs::{Loaded, Named, Policies};
use adp_report::{Data, Report};
use adp_runtime::Program;
use adp_runtime::report::{EventsCsv, Format, Jsonl, Timeline};
use adp_runtime::telemetry::archive::SPACECRAFT;
use adp_runtime::telemetry::{Files, Fleet, Options, Telemetry};

use self::args::Engine;
pub use self::args::Run;
use self::fleet::Heard;
use crate::args::EventsFormat;
use crate::report::{Page, policy};
use crate::{Failure, Stderr, complain, data, prints_colour, say, warn};

pub fn format<'p>(format: EventsFormat, program: &'p Program) -> Box<dyn Format + 'p> {
    match format {
        EventsFormat::Table => Box::new(Timeline::new(program, prints_colour())),
        EventsFormat::Jsonl => Box::new(Jsonl::new(program)),
        EventsFormat::Csv => Box::new(EventsCsv::new(program)),
    }
}

fn needs_table(args: &Run) -> bool {
    matches!(args.engine, Some(Engine::Table | Engine::Emulator)) || args.checkpoint.is_some()
}

pub fn run(args: &Run) -> Result<(), Failure> {
    if args.engine != Some(Engine::Emulator) && (args.qemu.is_some() || args.firmware.is_some()) {
        return Err(Failure::Input("--qemu and --firmware are for --engine emulator".into()));
    }
    let (named, options) = args.choice.of(&args.policy)?;
    let options = Options { threads: args.jobs.map(usize::from), ..options };
    let warn = |warning: &str| warn(warning);
    if args.each {
        let policies = Policies::one(named, needs_table(args), &Stderr)?;
        return fleet::run(args, "recording", &Fleet::each(&args.data, &options), &policies);
    }
    let files = Files::list(&args.data, &options, warn)?;
    let (fleet, policies) = match (files.partitioned(args.by.as_deref())?, &args.by) {
        (None, None) => return alone(args, &named, &files, &options),
        (Some(_), _) if args.report.is_some() || args.checkpoint.is_some() => {
            return Err(Failure::Input(
                "--report and --checkpoint are for one spacecraft; give only its folders".into(),
            ));
        }
        (Some(fleet), _) => (fleet, Policies::new(named, needs_table(args), &Stderr)?),
        (None, Some(by)) => {
            let (policies, heard) = (Policies::new(named, needs_table(args), &Stderr)?, Heard::default());
            // If it compiles, each spacecraft will say what there is to say of it.
            let any = policies.any(&heard).inspect_err(|_| heard.tell("", &mut Default::default()))?;
            (files.by(by, any.artefact.shared(), warn)?, policies)
        }
    };
    fleet::run(args, SPACECRAFT, &fleet, &policies)
}

/// All the files as one recording.
fn alone(args: &Run, named: &Named, files: &Files, options: &Options) -> Result<(), Failure> {
    let warn = |warning: &str| warn(warning);
    let inputs = files.paths().chain(&args.commands).chain(&args.firmware).chain(args.choice.reading.database());
    let page = Page::new(args.report.as_deref(), inputs.chain([&args.policy]))?;
    let (artefact, sources) = named.load(needs_table(args), &Stderr)?;
    let (loaded, commands) = (Loaded::new(artefact), data::commands(args.commands.as_deref(), options)?);
    let telemetry = Telemetry { inputs: &files.open(warn)?, options };
    let format = || format(args.format, loaded.artefact.program());
    let (replay, recording, standing) = replay::replay(args, &loaded, (telemetry, commands.as_ref()), format, warn)?;
    say(standing.unwrap_or_default());
    let written = replay.spool.release();
    // The exit status of --fail-on and a report are results even if nobody reads the events.
    if args.fail_on.is_some() || page.is_some() { written.or_else(Failure::unless_closed) } else { written }?;
    let statuses = replay.runner.statuses();
    say(format_args!("\n{}", replay.summary.render(&statuses, &recording, &replay.playback)));
    if let Some(page) = page {
        let name = args.policy.display().to_string();
        let mut report = Report::new(&format!("Replay of {name}"), 1);
        let data = Data { commands: commands.as_ref(), period: args.period.get(), ..Data::new(telemetry) };
        report.replay(&[policy(&name, &loaded.artefact, sources.as_ref())], &data)?;
        page.write(report)?;
    }
    let Some(breach) = args.fail_on.and_then(|limit| replay.summary.breach(limit, &statuses)) else { return Ok(()) };
    complain(&breach);
    Err(Failure::Check)
}
