//! `adpc run`

use std::path::Path;

use adp_runtime::report::{self, Format, Jsonl, Summary, Timeline};
use adp_runtime::telemetry::{Clock, Csv, Options, Orders, ReadError, Recording};
use adp_runtime::{Batch, Events, Runner};

use crate::args::{Engine, EventsFormat, Run};
use crate::input::{load, open};
use crate::{Failure, complain, print, print_part, prints_colour, say, warn};

/// Why reading a file stopped early.
enum Stop {
    Data(ReadError),
    Other(Failure),
}

impl From<ReadError> for Stop {
    fn from(error: ReadError) -> Self {
        Self::Data(error)
    }
}

impl Stop {
    fn in_file(self, path: &Path) -> Failure {
        match self {
            Self::Data(error) => Failure::at(path, error),
            Self::Other(failure) => failure,
        }
    }
}

/// Takes batches to the engine, and its events to standard output.
struct Replay<'p> {
    runner: Box<dyn Runner>,
    format: Box<dyn Format + 'p>,
    summary: Summary<'p>,
    clock: Clock,
    orders: Orders,
    events: Events,
    text: String,
    /// The exit status depends on the whole recording, so the replay goes on even if nobody reads the events.
    must_finish: bool,
}

impl Replay<'_> {
    fn deliver(&mut self, batch: &Batch) -> Result<(), Stop> {
        self.events.clear();
        self.text.clear();
        self.orders
            .run(&mut *self.runner, batch, &mut self.events)
            .map_err(|error| Stop::Other(Failure::Input(error.to_string())))?;
        for event in self.events.iter() {
            self.summary.add(&event);
            self.format.write(&mut self.text, self.clock, &event);
        }
        (if self.must_finish { print_part } else { print })(&self.text).map_err(Stop::Other)
    }
}

pub fn run(args: &Run) -> Result<(), Failure> {
    let artefact = load(&args.policy, args.engine, args.spacecraft.as_deref(), &args.models)?;
    let program = artefact.program();
    let runner: Box<dyn Runner> = match artefact.table_engine().filter(|_| args.engine != Some(Engine::Jit)) {
        Some(table) => Box::new(table),
        None => {
            Box::new(artefact.jit().map_err(|error| Failure::Input(format!("{error}; try --engine table")))?.start())
        }
    };
    let format: Box<dyn Format> = match args.format {
        EventsFormat::Table => Box::new(Timeline::new(program, prints_colour())),
        EventsFormat::Jsonl => Box::new(Jsonl::new(program)),
        EventsFormat::Csv => Box::new(report::EventsCsv::new(program)),
    };
    print_part(format.heading())?;
    let (summary, must_finish) = (Summary::new(program), args.fail_on.is_some());
    let mut replay = Replay {
        runner,
        format,
        summary,
        clock: Clock::Relative,
        orders: Orders::default(),
        events: Events::default(),
        text: String::new(),
        must_finish,
    };

    let (mut recording, options) = (Recording::new(program), Options { time_column: args.time_column.clone() });
    for (index, path) in args.data.iter().enumerate() {
        let csv = Csv::open(open(path)?, &recording, &options).map_err(|error| Failure::at(path, error))?;
        replay.clock = recording.clock().unwrap_or(csv.clock());
        if let Some(path) = args.commands.as_ref().filter(|_| index == 0) {
            replay.orders =
                Orders::read(open(path)?, program, replay.clock).map_err(|error| Failure::at(path, error))?;
        }
        let quality =
            csv.read(&mut recording, &mut |batch| replay.deliver(batch)).map_err(|stop| stop.in_file(path))?;
        if index + 1 == args.data.len() {
            recording.finish(&mut |batch| replay.deliver(batch)).map_err(|stop| stop.in_file(path))?;
        }
        report::data_warnings(program, &quality)
            .iter()
            .for_each(|warning| warn(format_args!("{}: {warning}", path.display())));
        quality.verdict().map_err(|error| Failure::at(path, error))?;
    }
    if replay.orders.left() > 0 {
        warn(format_args!(
            "{} came after the last frame, and had no effect",
            report::counted(replay.orders.left() as u64, "command")
        ));
    }
    report::cadence_warnings(program, &recording).iter().for_each(warn);
    let statuses = replay.runner.statuses();
    say(format_args!("\n{}", replay.summary.render(&statuses, &recording, replay.clock)));

    let unseen = program.monitors.iter().zip(&statuses).find(|(_, status)| !status.has_seen);
    match (args.fail_on, replay.summary.worst(), unseen) {
        (Some(limit), Some(worst), _) if worst >= limit => complain(&format!("a monitor reached {}", worst.name())),
        (Some(_), _, Some((monitor, _))) => complain(&format!("`{}` never had the data to judge", monitor.name)),
        _ => return Ok(()),
    }
    Err(Failure::Check)
}
