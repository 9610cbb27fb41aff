//! Compares what happened with what a test expects.

use adp_lang::policy::{Expectation, Pattern, Test};
use adp_lang::{Sources, Span};
use adp_runtime::telemetry::Seconds;
use adp_runtime::{Change, Event, Program, Status, Value, report};

use crate::replay::Run;

/// The most unexpected actions, or times, that are named.
const MAX_NAMED: usize = 8;

fn matches(pattern: &Pattern, program: &Program, event: &Event) -> bool {
    let is_call = |response: u16, action: usize, args: &[Value]| {
        let call = &program.monitors[event.monitor].calls[usize::from(response)];
        (call.action as usize, call.args.as_slice()) == (action, args)
    };
    match (pattern, event.change) {
        (Pattern::State(monitor, state), Change::Alarm { to, .. }) => (*monitor, *state) == (event.monitor, to),
        (Pattern::Kind(monitor, kind), change) => *monitor == event.monitor && kind == change.kind(),
        (Pattern::Taken(action, args), Change::Action { response }) => is_call(response, *action, args),
        (Pattern::Withheld(action, args, wanted), Change::Withheld { response, reason }) => {
            is_call(response, *action, args) && wanted.is_none_or(|it| it == reason)
        }
        _ => false,
    }
}

/// Each failure, with its place.
pub(crate) fn failures(
    test: &Test,
    sources: &Sources,
    program: &Program,
    run: &Run,
    statuses: &[Status],
) -> Vec<(Span, String)> {
    let events: Vec<_> =
        run.events.iter().map(|event| Event { time: event.time.saturating_sub(run.origin), ..event }).collect();
    let (mut claimed, mut counted, mut failures) = (vec![false; events.len()], vec![false; events.len()], Vec::new());
    // A line without a count claims one event. Those that end first choose first, so that a wide one takes nothing
    // that a narrow one needs.
    let mut expectations: Vec<&Expectation> = test.expectations.iter().collect();
    expectations.sort_by_key(|it| *it.times.end());
    for Expectation { pattern, times, count, span } in expectations {
        let alike: Vec<_> = (0..events.len()).filter(|&index| matches(pattern, program, &events[index])).collect();
        let in_time: Vec<_> = alike.iter().copied().filter(|&index| times.contains(&events[index].time)).collect();
        let is_taken = count.is_none() && !in_time.is_empty();
        let chosen: Vec<_> = if count.is_some() {
            in_time
        } else {
            in_time.into_iter().filter(|&index| !claimed[index]).take(1).collect()
        };
        let marks = if count.is_some() { &mut counted } else { &mut claimed };
        chosen.iter().for_each(|&index| marks[index] = true);

        let (first, last) = (run.span.0.saturating_sub(run.origin), run.span.1.saturating_sub(run.origin));
        let when: Vec<_> =
            alike.iter().take(MAX_NAMED).map(|&index| format!("{} s", Seconds(events[index].time))).collect();
        let why = match when.len() {
            _ if *times.start() > last || *times.end() < first => {
                format!("the test runs only from {} s to {} s", Seconds(first), Seconds(last))
            }
            _ if *count == Some(0) && matches!(pattern, Pattern::State(monitor, _) if !statuses[*monitor].has_seen) => {
                "the monitor never had the data to judge".into()
            }
            _ if chosen.len() == count.unwrap_or(1) => continue,
            0 => "it never happened".into(),
            _ if is_taken => "it happened, but fewer times than there are lines that expect it".into(),
            named => format!("it happened at {}{}", when.join(", "), if alike.len() > named { ", ..." } else { "" }),
        };
        failures.push((
            *span,
            format!("`{}` failed: {why}", sources.snippet(*span).split_whitespace().collect::<Vec<_>>().join(" ")),
        ));
    }
    failures.sort();

    let unexpected = events
        .iter()
        .enumerate()
        .filter(|&(index, event)| !claimed[index] && !counted[index] && matches!(event.change, Change::Action { .. }));
    failures.extend(unexpected.take(MAX_NAMED).map(|(_, event)| {
        let (action, monitor) = (report::explain(program, event), &program.monitors[event.monitor].name);
        (test.span, format!("{action} was taken at {} s, by `{monitor}`, but was not expected", Seconds(event.time)))
    }));
    failures
}
