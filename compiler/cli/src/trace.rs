//! `adpc trace`

use adp_runtime::report::TraceWriter;
use adp_runtime::telemetry::{Part, Playback, Telemetry};
use adp_runtime::{Batch, Engine, Events};

use crate::args::{Trace, TraceFormat};
use crate::input::chosen;
use crate::spool::Spool;
use crate::{Failure, Stderr, data, say, warn};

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
    let (policy, options) = chosen(&args.policy, args.spacecraft.as_deref(), &args.models, &args.reading)?;
    let (artefact, _) = policy.load_traced("--signal", &args.signals, &Stderr)?;
    let (program, jit) = (artefact.program(), artefact.jit().map_err(|error| Failure::at(&args.policy, error))?);
    let commands = data::commands(args.commands.as_deref(), &options)?;
    let start = |clock| {
        let writer = match args.format {
            TraceFormat::Csv => TraceWriter::csv(program, clock),
            TraceFormat::Jsonl => TraceWriter::jsonl(program, clock),
        };
        let playback = Playback::new(program, clock, args.period.get(), commands.as_ref())?;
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
