//! `adpc trace`

use std::path::PathBuf;

use adp_runtime::report::TraceWriter;
use adp_runtime::telemetry::{Part, Playback, Telemetry};
use adp_runtime::{Batch, Engine, Events};
use clap::{Args, ValueEnum};

use crate::data::Between;
use crate::input::Choice;
use crate::spool::Spool;
use crate::{Failure, Stderr, data, say, warn};

#[derive(Debug, Args)]
pub struct Trace {
    /// The .adp file
    policy: PathBuf,
    /// The files of one recording, merged by time; `-` is standard input
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// An expression, an array, a model or a use of a template; may be repeated [default: every signal and score]
    #[arg(long = "signal", value_name = "EXPR", allow_hyphen_values = true)]
    signals: Vec<String>,
    /// How to write the values
    #[arg(long, value_enum, default_value_t = TraceFormat::Csv)]
    format: TraceFormat,
    #[command(flatten)]
    period: Between,
    /// A CSV file of operators' commands, with the columns time, command and monitor
    #[arg(long, value_name = "FILE")]
    commands: Option<PathBuf>,
    #[command(flatten)]
    choice: Choice,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum TraceFormat {
    /// A column for each expression, with its unit
    Csv,
    /// One JSON object a line
    Jsonl,
}

/// Takes batches to the engine, and keeps the text of its traces.
struct Tracing<'p> {
    engine: Engine,
    writer: TraceWriter<'p>,
    playback: Playback,
    text: String,
    spool: Spool,
}

impl Tracing<'_> {
    fn deliver(&mut self, batch: &Batch) -> Result<(), Failure> {
        self.playback.run(&mut self.engine, batch, &mut Events::default(), |part, runner, _| {
            if let Some(traces) = runner.traces() {
                match part {
                    Part::Before => self.writer.pass_over(traces),
                    Part::Within => self.writer.write(&mut self.text, traces),
                }
                traces.clear();
            }
            Ok::<_, Failure>(())
        })?;
        self.spool.take(&mut self.text)
    }
}

pub fn run(args: &Trace) -> Result<(), Failure> {
    let (policy, options) = args.choice.of(&args.policy)?;
    let (artefact, _) = policy.load_traced("--signal", &args.signals, &Stderr)?;
    let (program, jit) = (artefact.program(), artefact.jit().map_err(|error| Failure::at(&args.policy, error))?);
    let commands = data::commands(args.commands.as_deref(), &options)?;
    let start = |clock| {
        let writer = match args.format {
            TraceFormat::Csv => TraceWriter::csv(program, clock),
            TraceFormat::Jsonl => TraceWriter::jsonl(program, clock),
        };
        let playback = Playback::new(program, clock, args.period.get(), commands.as_ref(), options.date_order)?;
        Ok(Tracing { engine: jit.start(), text: writer.heading(), writer, playback, spool: Spool::default() })
    };
    let telemetry = Telemetry { inputs: &data::recording(&args.data, &options)?, options: &options };
    let (tracing, recording) = telemetry.replay(program, start, Tracing::deliver, |warning| warn(warning))?;
    let (start, _) = tracing.playback.end(&recording)?;
    if tracing.playback.standing().is_some() {
        say(tracing.writer.standing(start));
    }
    tracing.spool.release()
}
