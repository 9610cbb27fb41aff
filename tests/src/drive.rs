//! Compiles policies and feeds engines, within the process.

use adp_compiler::Target;
use adp_lang::Sources;
use adp_runtime::telemetry::Orders;
use adp_runtime::{Artefact, Batch, Change, Events, Group, Program, Runner, Sample, Samples, Severity, Time};

/// A time, and samples by channel.
pub type Frame = (Time, Vec<(u32, Sample)>);

/// The bytes of a policy's artefact. It must compile.
pub fn artefact_bytes(policy: &str, target: Target) -> Vec<u8> {
    built(policy, target, &[])
}

/// A policy for the ground that also traces some expressions.
pub fn traced(policy: &str, expressions: &[&str]) -> Artefact {
    Artefact::from_bytes(&built(policy, Target::Ground, expressions)).unwrap()
}

fn built(policy: &str, target: Target, traced: &[&str]) -> Vec<u8> {
    let mut sources = Sources::single("policy.adp", policy);
    traced.iter().for_each(|expression| sources.trace("trace", expression));
    let compiled = adp_compiler::compile(&sources, target, &Default::default());
    let errors = || compiled.diagnostics.iter().map(|it| it.render(&sources, false)).collect::<Vec<_>>().join("\n");
    compiled.build.as_ref().unwrap_or_else(|| panic!("{policy}\n{}", errors())).artefact()
}

/// A policy compiled, written out and loaded again.
pub fn artefact(policy: &str, target: Target) -> Artefact {
    Artefact::from_bytes(&artefact_bytes(policy, target)).unwrap()
}

/// Gives a runner the frames one at a time.
pub fn each_frame(runner: &mut dyn Runner, frames: &[Frame], orders: &mut Orders, events: &mut Events) {
    for (time, samples) in frames {
        orders.give(runner, *time, events).unwrap();
        runner.frame(*time, samples, events).unwrap();
    }
}

/// Gives a runner the frames as one batch, with channels grouped where their frames are the same.
pub fn one_batch(runner: &mut dyn Runner, frames: &[Frame], orders: &mut Orders, events: &mut Events) {
    #[derive(Clone, Default)]
    struct Column {
        frames: Vec<u32>,
        reals: Vec<f64>,
        ints: Vec<i64>,
        valid: Vec<bool>,
    }
    let channels = &runner.program().channels;
    let mut columns = vec![Column::default(); channels.len()];
    for (frame, (_, samples)) in (0..).zip(frames) {
        for (channel, sample) in samples {
            let (column, value) = (&mut columns[*channel as usize], sample.value());
            column.frames.push(frame);
            column.reals.push(value.as_real());
            column.ints.push(value.as_int().unwrap_or(7));
            column.valid.push(value.is_known());
        }
    }
    let mut groups: Vec<Group> = Vec::new();
    for ((index, column), channel) in
        (0..).zip(&columns).zip(channels).filter(|((_, column), _)| !column.frames.is_empty())
    {
        let own = Some(&column.frames[..]).filter(|own| own.len() < frames.len());
        let samples = match channel.ty {
            adp_runtime::program::Type::Int => {
                Samples::Int { values: &column.ints, valid: Some(&column.valid[..]).filter(|it| it.contains(&false)) }
            }
            _ => Samples::Real(&column.reals),
        };
        match groups.iter_mut().find(|group| group.frames == own) {
            Some(group) => group.columns.push((index, samples)),
            None => groups.push(Group { frames: own, columns: vec![(index, samples)] }),
        }
    }
    let times: Vec<_> = frames.iter().map(|(time, _)| *time).collect();
    orders.run(runner, &Batch { times: &times, groups }, events).unwrap();
}

/// Events as `nanoseconds monitor kind detail`.
pub fn lines(program: &Program, events: &Events) -> Vec<String> {
    let line = |event: adp_runtime::Event| {
        let what = match event.change {
            Change::Alarm { from, to, .. } => {
                format!("alarm {} -> {}", Severity::state_name(from), Severity::state_name(to))
            }
            Change::Action { .. } => format!("action {}", adp_runtime::report::explain(program, &event)),
            Change::Withheld { response, reason } => {
                format!(
                    "withheld {} {}",
                    program.call_text(&program.monitors[event.monitor].calls[usize::from(response)]),
                    reason.name()
                )
            }
            other => other.kind().into(),
        };
        format!("{} {} {what}", event.time, program.monitors[event.monitor].name)
    };
    events.iter().map(line).collect()
}
