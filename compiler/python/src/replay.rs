//! A recording to a table of events, or of traces.

use std::sync::Arc;

use adp_jobs::{Failure, Voice};
use adp_runtime::report::{EventsArrow, counted, traces_arrow};
use adp_runtime::telemetry::{Clock, Orders, Part, Playback, Telemetry};
use adp_runtime::{Batch, Engine, Event, Events, Program, Runner, Time, Traces};
use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use arrow_schema::{DataType, Field, Schema};
use pyo3::prelude::*;

use crate::arrow::Stream;
use crate::data::{Data, Opened};
use crate::policy::Policy;
use crate::voice::{Listener, job};

/// Events are handed over in batches of about this size.
const BATCH_BYTES: usize = 8 << 20;

/// Events on their way to a table.
pub struct Tabulator<'p> {
    events: EventsArrow<'p>,
    /// Their times in nanoseconds, if those are to be a further column.
    times: Option<Vec<Time>>,
    full: Vec<RecordBatch>,
}

impl<'p> Tabulator<'p> {
    pub fn new(program: &'p Program, clock: Clock, has_exact_times: bool) -> Self {
        Self { events: EventsArrow::new(program, clock), times: has_exact_times.then(Vec::new), full: Vec::new() }
    }

    pub fn add(&mut self, event: &Event) {
        self.events.add(event);
        self.times.iter_mut().for_each(|times| times.push(event.time));
        if self.events.bytes() > BATCH_BYTES {
            let batch = self.batch();
            self.full.push(batch);
        }
    }

    fn batch(&mut self) -> RecordBatch {
        let batch = self.events.take();
        let Some(times) = self.times.as_mut().map(std::mem::take) else { return batch };
        let (schema, mut columns, _) = batch.into_parts();
        columns.push(Arc::new(Int64Array::from(times)) as ArrayRef);
        let fields = schema.fields().iter().cloned().chain([Field::new("time_ns", DataType::Int64, true).into()]);
        RecordBatch::try_new(Schema::new(fields.collect::<Vec<_>>()).into(), columns).expect("a time for each event")
    }

    /// All that it holds.
    pub fn take(&mut self) -> Stream {
        let last = self.batch();
        let (schema, mut batches) = (last.schema(), std::mem::take(&mut self.full));
        batches.extend((last.num_rows() > 0).then_some(last));
        Stream { schema, batches }
    }
}

fn playback(opened: &Opened, program: &Program, clock: Clock) -> Result<Playback, Failure> {
    Ok(Playback::new(clock, opened.period, Orders::read_if(opened.commands.as_ref(), program, clock)?)?)
}

fn telemetry(opened: &Opened) -> Telemetry<'_> {
    Telemetry { inputs: &opened.inputs, options: &opened.options }
}

struct Run<'p> {
    engine: Engine,
    playback: Playback,
    table: Tabulator<'p>,
    sink: Py<PyAny>,
}

impl Run<'_> {
    fn hand_over(&mut self, voice: &Listener) -> Result<(), Failure> {
        voice.call(|py| self.sink.call1(py, (self.table.take(),)).map(drop))
    }
}

/// Gives the frames, the warnings, and the monitors that never had the data to judge. With `only_valid`, it fails at
/// the first invalid sample.
#[pyfunction]
pub fn replay(
    py: Python,
    policy: &Policy,
    data: Data,
    open_sink: Py<PyAny>,
    exact_times: bool,
    only_valid: bool,
) -> PyResult<(u64, Vec<String>, Vec<String>)> {
    job(py, |voice| {
        let (program, opened, mut events) =
            (policy.program(), data.recording(&policy.chosen, voice)?, Events::default());
        let start = |clock| {
            let (mut table, playback) =
                (Tabulator::new(program, clock, exact_times), playback(&opened, program, clock)?);
            let sink = voice.call(|py| open_sink.call1(py, (table.take(),)))?;
            Ok(Run { engine: policy.jit.start(), playback, table, sink })
        };
        let deliver = |run: &mut Run, batch: &Batch| {
            run.playback.run(&mut run.engine, batch, &mut events, |part, _, events| {
                events.iter().filter(|_| part == Part::Within).for_each(|event| run.table.add(&event));
                Ok::<_, Failure>(())
            })?;
            if only_valid && run.engine.has_had_invalid() {
                return Err(Failure::Input("a sample is invalid".into()));
            }
            if run.table.full.is_empty() { voice.look_up() } else { run.hand_over(voice) }
        };
        let outcome = telemetry(&opened).replay(program, start, deliver, |it| voice.warn(it));
        let (mut run, recording) = outcome.inspect_err(|_| _ = only_valid.then(|| voice.take_warnings()))?;
        run.playback.end(&recording)?;
        run.hand_over(voice)?;
        if let left @ 1.. = run.playback.orders_left() {
            voice.warn(&format!("{} came after the last frame, and had no effect", counted(left as u64, "command")));
        }
        let monitors = program.monitors.iter().zip(run.engine.statuses());
        let unseen = monitors.filter(|(_, status)| !status.has_seen).map(|(monitor, _)| monitor.name.clone());
        Ok((run.playback.frames(), voice.take_warnings(), unseen.collect()))
    })
}

/// No events, but with the columns that they would have.
#[pyfunction]
pub fn schema(py: Python, policy: &Policy, data: Data, exact_times: bool) -> PyResult<Stream> {
    job(py, |voice| {
        let clock = telemetry(&data.recording(&policy.chosen, voice)?).clock(policy.program())?;
        Ok(Tabulator::new(policy.program(), clock, exact_times).take())
    })
}

#[pyfunction]
pub fn trace(py: Python, policy: &Policy, data: Data, signals: Vec<String>) -> PyResult<Stream> {
    job(py, |voice| {
        let (artefact, opened) = (policy.traced("signal", &signals, voice)?, data.recording(&policy.chosen, voice)?);
        let (program, jit) = (artefact.program(), artefact.jit().map_err(|it| Failure::at(&policy.named.path, it))?);
        let start = |clock| {
            let mut engine = jit.start();
            let empty = traces_arrow(program, clock, engine.traces().unwrap_or(&mut Traces::default()));
            Ok((engine, playback(&opened, program, clock)?, clock, Stream::from(empty)))
        };
        let deliver = |(engine, playback, clock, out): &mut (Engine, Playback, Clock, Stream), batch: &Batch| {
            playback.run(engine, batch, &mut Events::default(), |part, runner, _| {
                if let Some(traces) = runner.traces() {
                    out.batches.extend((part == Part::Within).then(|| traces_arrow(program, *clock, traces)));
                    traces.clear();
                }
                voice.look_up()
            })
        };
        let ((_, playback, _, out), recording) =
            telemetry(&opened).replay(program, start, deliver, |it| voice.warn(it))?;
        playback.end(&recording)?;
        Ok(out)
    })
}
