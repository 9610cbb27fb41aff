//! Runs a policy's `test` blocks on both engines, and says what they do not reach.

mod coverage;
mod judge;
mod junit;
mod replay;

use std::io;
use std::time::{Duration, Instant};

use adp_compiler::Build;
use adp_lang::{Sources, Span};
use adp_runtime::Artefact;
use adp_runtime::report::{Format, Timeline};
pub use coverage::{Coverage, Gap};
pub use junit::{JUNIT_START, junit};

/// Opens the recording that a test names.
pub type Open<'a> = &'a dyn Fn(&str) -> io::Result<adp_runtime::telemetry::Input>;

/// The most events shown for a test that fails.
const MAX_SHOWN: usize = 40;

/// How one test ended.
#[derive(Debug)]
pub struct Outcome {
    /// The policy's file.
    pub file: String,
    /// The test's title, with the spacecraft if there is one.
    pub name: String,
    /// What went wrong, each as `file:line: what`. It passed if there is nothing.
    pub failures: Vec<String>,
    /// What was wrong with its recording.
    pub warnings: Vec<String>,
    /// If it failed, what did happen.
    pub timeline: String,
    /// How long it took.
    pub took: Duration,
}

/// The tests of one build.
#[derive(Debug)]
pub struct Report {
    /// Each test's.
    pub outcomes: Vec<Outcome>,
    /// Why they ran on the JIT alone, if they did.
    pub no_table: Option<String>,
}

/// Runs the tests whose titles contain `filter`, and adds what they reach to `coverage`.
pub fn run(
    sources: &Sources,
    build: Build,
    spacecraft: Option<&str>,
    filter: &str,
    open: Open,
    coverage: &mut Coverage,
) -> Result<Report, String> {
    let (table, no_table) =
        adp_compiler::table(&build.program).map_or_else(|why| (None, Some(why)), |board| (Some(board.table), None));
    let artefact = Artefact::new(build.program, table).map_err(|error| error.to_string())?;
    let (program, jit) = (artefact.program(), artefact.jit().map_err(|error| error.to_string())?);
    let at = |span: Span, what: String| format!("{}:{}: {what}", sources.name(span.file), sources.line(span));
    coverage.expect(program);

    let outcomes = build.tests.iter().filter(|test| test.name.contains(filter)).map(|test| {
        let (start, name) =
            (Instant::now(), spacecraft.map_or(test.name.clone(), |own| format!("{} [{own}]", test.name)));
        let mut outcome = Outcome {
            file: sources.name(test.span.file).into(),
            name,
            failures: Vec::new(),
            warnings: Vec::new(),
            timeline: String::new(),
            took: Duration::ZERO,
        };
        let on = |start: replay::Start| replay::run(test, program, start, open);
        match on(&|| Box::new(jit.start())) {
            Err(what) => outcome.failures.push(at(test.replay.as_ref().map_or(test.span, |(_, span)| *span), what)),
            Ok(run) => {
                if artefact
                    .table_engine()
                    .is_some_and(|table| !on(&|| Box::new(table.clone())).is_ok_and(|other| other.events == run.events))
                {
                    outcome.failures.push(at(
                        test.span,
                        "the JIT and the table give different events, which is a fault in adpc".into(),
                    ));
                }
                outcome.failures.extend(
                    judge::failures(test, sources, program, &run, &run.statuses)
                        .into_iter()
                        .map(|(span, what)| at(span, what)),
                );
                if outcome.failures.is_empty() {
                    run.events.iter().for_each(|event| coverage.add(program, &event));
                } else {
                    let mut timeline = Timeline::new(program, false);
                    run.events
                        .iter()
                        .take(MAX_SHOWN)
                        .for_each(|event| timeline.write(&mut outcome.timeline, run.clock, &event));
                    outcome.timeline += &match run.events.len() {
                        0 => "nothing happened\n".into(),
                        count if count > MAX_SHOWN => format!("and {} more events\n", count - MAX_SHOWN),
                        _ => String::new(),
                    };
                }
                outcome.warnings = run.warnings;
            }
        }
        Outcome { took: start.elapsed(), ..outcome }
    });
    Ok(Report { outcomes: outcomes.collect(), no_table })
}
