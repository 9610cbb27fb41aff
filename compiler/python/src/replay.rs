//! A recording to a table of events, or of traces.

use std::thread::Scope;

use adp_jobs::{Failure, Voice};
use adp_runtime::report::traces_arrow;
use adp_runtime::telemetry::{Clock, Part, Playback};
use adp_runtime::{Batch, Engine, Events, Program, Runner, Traces};
use pyo3::prelude::*;

use crate::arrow::Stream;
use crate::data::{Data, Opened};
use crate::policy::Policy;
use crate::tabulate::{Form, Tabulator};
use crate::voice::{Listener, call, job};

fn playback(opened: &Opened, program: &Program, clock: Clock) -> Result<Playback, Failure> {
    Ok(Playback::new(program, clock, opened.period, opened.commands.as_ref(), opened.options.date_order)?)
}

struct Run<'scope, 'p> {
    engine: Engine,
    playback: Playback,
    table: Tabulator<'scope, 'p>,
    sink: Py<PyAny>,
}

impl Run<'_, '_> {
    fn hand_over(&mut self) -> Result<(), Failure> {
        call(|py| self.sink.call1(py, (self.table.take(),)).map(drop))
    }
}

/// The frames, the warnings, and the monitors that never had the data to judge.
type Ended = (u64, Vec<String>, Vec<String>);

/// With `only_valid`, it fails at the first invalid sample.
#[pyfunction]
pub fn replay(
    py: Python,
    policy: &Policy,
    data: Data,
    open_sink: Py<PyAny>,
    exact_times: bool,
    only_valid: bool,
) -> PyResult<Ended> {
    job(py, |voice| {
        let opened = data.recording(&policy.chosen, voice)?;
        let wishes = Wishes { open_sink, exact_times, only_valid };
        let outcome = std::thread::scope(|scope| run(scope, policy, &opened, &wishes, voice));
        outcome.inspect_err(|_| _ = only_valid.then(|| voice.take_warnings()))
    })
}

struct Wishes {
    open_sink: Py<PyAny>,
    exact_times: bool,
    only_valid: bool,
}

fn run<'scope, 'p>(
    scope: &'scope Scope<'scope, 'p>,
    policy: &'p Policy,
    opened: &Opened,
    wishes: &Wishes,
    voice: &Listener,
) -> Result<Ended, Failure> {
    let (program, mut events) = (policy.program(), Events::default());
    let start = |clock| {
        let mut table = Tabulator::new(scope, Form { program, clock, has_exact_times: wishes.exact_times });
        let playback = playback(opened, program, clock)?;
        let sink = call(|py| wishes.open_sink.call1(py, (table.take(),)))?;
        Ok(Run { engine: policy.jit.start(), playback, table, sink })
    };
    let deliver = |run: &mut Run, batch: &Batch| {
        run.playback.run(&mut run.engine, batch, &mut events, |part, _, events| {
            if part == Part::Within {
                run.table.add(events);
            }
            Ok::<_, Failure>(())
        })?;
        if wishes.only_valid && run.engine.has_had_invalid() {
            return Err(Failure::Input("a sample is invalid".into()));
        }
        if run.table.is_full() { run.hand_over() } else { voice.look_up() }
    };
    let (mut run, recording) = opened.telemetry().replay(program, start, deliver, |it| voice.warn(it))?;
    run.playback.end(&recording)?;
    run.hand_over()?;
    run.playback.late_commands().inspect(|it| voice.warn(it));
    let monitors = program.monitors.iter().zip(run.engine.statuses());
    let unseen = monitors.filter(|(_, status)| !status.has_seen).map(|(monitor, _)| monitor.name.clone());
    Ok((run.playback.frames(), voice.take_warnings(), unseen.collect()))
}

/// No events, but with the columns that they would have.
#[pyfunction]
pub fn schema(py: Python, policy: &Policy, data: Data, exact_times: bool) -> PyResult<Stream> {
    job(py, |voice| {
        let clock = data.recording(&policy.chosen, voice)?.telemetry().clock(policy.program())?;
        Ok(Form { program: policy.program(), clock, has_exact_times: exact_times }.table(&Events::default()))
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
            opened.telemetry().replay(program, start, deliver, |it| voice.warn(it))?;
        playback.end(&recording)?;
        Ok(out)
    })
}
