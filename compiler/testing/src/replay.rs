//! Gives an engine a test's telemetry and orders.

use adp_lang::policy::Test;
use adp_runtime::program::Type;
use adp_runtime::telemetry::{Clock, Input, Options, Orders, ReadError, Telemetry};
use adp_runtime::{Batch, Events, Program, Runner, Sample, Status, Time};

use crate::Open;

#[derive(Default)]
pub(crate) struct Run {
    pub events: Events,
    pub clock: Clock,
    /// What the test's times count from: zero, or the first frame of a recording with dates.
    pub origin: Time,
    /// The first and the last frame's time.
    pub span: (Time, Time),
    pub warnings: Vec<String>,
    /// Where each monitor stands at the end.
    pub statuses: Vec<Status>,
}

/// Makes an engine that has seen nothing.
pub(crate) type Start<'a> = &'a dyn Fn() -> Box<dyn Runner>;

pub(crate) fn run(test: &Test, program: &Program, start: Start, open: Open) -> Result<Run, String> {
    if let Some((path, _)) = &test.replay {
        let input = open(path).map_err(|error| format!("{path}: {error}"))?;
        return recording(test, program, start, input).map_err(|error| error.to_string());
    }
    let span = test.frames.first().zip(test.frames.last()).map_or((0, 0), |(first, last)| (first.0, last.0));
    let (mut run, mut runner) = (Run { span, ..Run::default() }, start());
    let mut orders: Orders = test.orders.iter().copied().collect();
    for (time, samples) in &test.frames {
        orders.give(&mut *runner, *time, &mut run.events).map_err(|error| error.to_string())?;
        let samples = samples.iter().map(|&(channel, value)| match value.as_int() {
            Some(whole) if program.channels[channel as usize].ty == Type::Int => (channel, Sample::Int(whole)),
            _ => (channel, Sample::Real(value.as_real())),
        });
        runner.frame(*time, &samples.collect::<Vec<_>>(), &mut run.events).map_err(|error| error.to_string())?;
    }
    Ok(Run { statuses: runner.statuses(), ..run })
}

fn recording(test: &Test, program: &Program, start: Start, input: Input) -> Result<Run, ReadError> {
    let deliver = |(run, runner, orders): &mut (Run, Box<dyn Runner>, Option<Orders>), batch: &Batch| {
        let orders = orders.get_or_insert_with(|| {
            run.origin = if run.clock == Clock::Dates { batch.times[0] } else { 0 };
            test.orders
                .iter()
                .map(|&(time, monitor, order)| (time.saturating_add(run.origin), monitor, order))
                .collect()
        });
        orders.run(&mut **runner, batch, &mut run.events).map_err(|error| ReadError::Other(error.to_string()))
    };
    let (telemetry, mut warnings) = (Telemetry { inputs: &[input], options: &Options::default() }, Vec::new());
    let start = |clock| Ok((Run { clock, ..Run::default() }, start(), None));
    let ((run, runner, _), recording) = telemetry.replay(program, start, deliver, |it| warnings.push(it.into()))?;
    Ok(Run { span: recording.span().unwrap_or_default(), warnings, statuses: runner.statuses(), ..run })
}
