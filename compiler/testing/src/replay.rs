//! Gives an engine a test's telemetry and orders.

use adp_lang::policy::Test;
use adp_runtime::program::Type;
use adp_runtime::telemetry::{Clock, Csv, Options, Orders, ReadError, Recording};
use adp_runtime::{Batch, Events, Program, Runner, Sample, Time, report};

use crate::Open;

pub(crate) struct Run {
    pub events: Events,
    pub clock: Clock,
    /// What the test's times count from: zero, or the first frame of a recording with dates.
    pub origin: Time,
    /// The first and the last frame's time.
    pub span: (Time, Time),
    pub warnings: Vec<String>,
}

pub(crate) fn run(test: &Test, program: &Program, runner: &mut dyn Runner, open: Open) -> Result<Run, String> {
    let span = test.frames.first().zip(test.frames.last()).map_or((0, 0), |(first, last)| (first.0, last.0));
    let mut run = Run { events: Events::default(), clock: Clock::Relative, origin: 0, span, warnings: Vec::new() };
    if let Some((path, _)) = &test.replay {
        return recording(test, program, runner, open(path).map_err(ReadError::Io), &mut run)
            .map(|()| run)
            .map_err(|error| format!("{path}: {error}"));
    }
    let mut orders: Orders = test.orders.iter().copied().collect();
    for (time, samples) in &test.frames {
        orders.give(runner, *time, &mut run.events).map_err(|error| error.to_string())?;
        let samples = samples.iter().map(|&(channel, value)| match value.as_int() {
            Some(whole) if program.channels[channel as usize].ty == Type::Int => (channel, Sample::Int(whole)),
            _ => (channel, Sample::Real(value.as_real())),
        });
        runner.frame(*time, &samples.collect::<Vec<_>>(), &mut run.events).map_err(|error| error.to_string())?;
    }
    Ok(run)
}

fn recording(
    test: &Test,
    program: &Program,
    runner: &mut dyn Runner,
    input: Result<impl std::io::Read + Send, ReadError>,
    run: &mut Run,
) -> Result<(), ReadError> {
    let mut recording = Recording::new(program);
    let csv = Csv::open(input?, &recording, &Options::default())?;
    let mut orders: Option<Orders> = None;
    run.clock = csv.clock();
    let mut deliver = |batch: &Batch| {
        let orders = orders.get_or_insert_with(|| {
            run.origin = if run.clock == Clock::Dates { batch.times[0] } else { 0 };
            test.orders
                .iter()
                .map(|&(time, monitor, order)| (time.saturating_add(run.origin), monitor, order))
                .collect()
        });
        orders.run(runner, batch, &mut run.events).map_err(|error| ReadError::Io(std::io::Error::other(error)))
    };
    let quality = csv.read(&mut recording, &mut deliver)?;
    recording.finish(&mut deliver)?;
    run.warnings = [report::data_warnings(program, &quality), report::cadence_warnings(program, &recording)].concat();
    run.span = recording.span().unwrap_or_default();
    quality.verdict()
}
