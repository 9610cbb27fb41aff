//! `adpc trace`

use adp_runtime::report::TraceWriter;
use adp_runtime::telemetry::{Orders, Telemetry};
use adp_runtime::{Batch, Engine, Events, Runner};

use crate::args::{Trace, TraceFormat};
use crate::spool::Spool;
use crate::traced::traced;
use crate::{Failure, data, warn};

/// Takes batches to the engine, and keeps the text of its traces.
struct Tracing<'p> {
    engine: Engine,
    writer: TraceWriter<'p>,
    orders: Orders,
    text: String,
    spool: Spool,
}

impl Tracing<'_> {
    fn deliver(&mut self, batch: &Batch) -> Result<(), Failure> {
        self.orders.run(&mut self.engine, batch, &mut Events::default())?;
        if let Some(traces) = self.engine.traces() {
            self.writer.write(&mut self.text, traces);
            traces.clear();
        }
        self.spool.take(&mut self.text)
    }
}

pub fn run(args: &Trace) -> Result<(), Failure> {
    let artefact = traced(&args.policy, "--signal", &args.signals, args.spacecraft.as_deref(), &args.models)?;
    let (program, jit) = (artefact.program(), artefact.jit().map_err(|error| Failure::at(&args.policy, error))?);
    let commands = args.commands.as_deref().map(data::open).transpose()?;
    let start = |clock| {
        let writer = match args.format {
            TraceFormat::Csv => TraceWriter::csv(program, clock),
            TraceFormat::Jsonl => TraceWriter::jsonl(program, clock),
        };
        let orders =
            commands.as_ref().map(|input| Orders::read(input, program, clock)).transpose()?.unwrap_or_default();
        Ok(Tracing { engine: jit.start(), text: writer.heading(), writer, orders, spool: Spool::default() })
    };
    let telemetry = Telemetry { inputs: &data::open_all(&args.data)?, options: &args.reading.options()? };
    let (tracing, _) = telemetry.replay(program, start, Tracing::deliver, |warning| warn(warning))?;
    tracing.spool.release(&mut std::io::stdout().lock())
}
