//! Why a monitor fired, or did not.
//!
//! The engine replays the recording and traces all that the monitor reads. The one state machine is then taken through
//! those steps again, where its runs can be watched.

mod clauses;
mod follow;
mod probe;
mod runs;
mod tell;

use adp_runtime::program::ProgramError;
use adp_runtime::telemetry::{Input, Moment, Period, Playback, ReadError, Telemetry};
use adp_runtime::{Artefact, Batch, Engine, Events, InputError, JitError, LoadError, Program, report};
pub use clauses::{Clause, Verdict, clauses, clauses_in};
pub use probe::{Probe, channels_under, reading};

use self::follow::{Follower, Slots};

/// Why a recording cannot be looked into.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("there is no monitor `{0}`; {1}")]
    NoSuchMonitor(String, String),
    #[error("the policy is too large to trace: {0}")]
    Program(#[from] ProgramError),
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Jit(#[from] JitError),
    #[error(transparent)]
    Data(#[from] ReadError),
    #[error(transparent)]
    Frames(#[from] InputError),
}

/// Where a monitor stands once all up to and at a time has happened, and why, for people.
pub fn why(
    artefact: &Artefact,
    (telemetry, commands): (Telemetry, Option<&Input>),
    name: &str,
    at: Moment,
    warn: impl FnMut(&str),
) -> Result<String, Error> {
    let index = find(artefact.program(), name)?;
    let (slots, traced) = Slots::new(artefact.program(), index)?;
    let (program, jit) = (traced.program(), traced.jit()?);
    let start = |clock| {
        let playback = Playback::new(
            program,
            clock,
            Period { from: Some(at), to: Some(at) },
            commands,
            telemetry.options.date_order,
        )?;
        Ok::<_, Error>((playback, jit.start(), Follower::new(program, index, &slots)))
    };
    let deliver = |(playback, engine, follower): &mut (Playback, Engine, Follower), batch: &Batch| {
        playback.run(engine, batch, &mut Events::default(), |_, runner, events| {
            if let Some(traces) = runner.traces() {
                follower.take(traces, events);
                traces.clear();
            }
            Ok(())
        })
    };
    let ((playback, _, mut follower), recording) = telemetry.replay(program, start, deliver, warn)?;
    follower.end(playback.end(&recording)?.1);
    Ok(tell::tell(&follower, recording.clock()))
}

fn find(program: &Program, name: &str) -> Result<usize, Error> {
    program.monitor(name).map(|index| index as usize).ok_or_else(|| {
        let mut names: Vec<_> = program.monitors.iter().map(|it| it.name.as_str()).collect();
        names.sort_by_key(|own| !own.contains(name));
        let listed: String = names.iter().take(10).map(|own| format!("\n  - {own}")).collect();
        Error::NoSuchMonitor(
            name.into(),
            format!("the policy has {}{listed}", report::counted(names.len() as u64, "monitor")),
        )
    })
}
