//! Proves an assertion, refutes it, or says how far it has looked.

use adp_embedded::monitor::Change;
use adp_embedded::{Node, NodeId, Op, Time};
use adp_lang::policy::Assertion;
use adp_lang::{Code, Diagnostic};
use adp_runtime::report::counted;
use rustc_hash::FxHashSet;

use crate::Subject;
use crate::cone::{Cone, Part};
use crate::logic::{Answer, Logic};
use crate::search::{Found, Rig, Seen, Values, duration};
use crate::timed::{Model, Proof};

/// In terms evaluated, and in frames run. Each is some tenths of a second.
const PROOF_EFFORT: usize = 60_000_000;
const SEARCH_EFFORT: usize = 400_000;

/// Monitors and their responses.
type Responses = Vec<(usize, usize)>;

/// What comes of one case.
enum Outcome {
    Proved,
    Refuted(Box<Diagnostic>),
    Open { depth: usize, is_too_large: bool },
}

/// `None` if it is proved.
pub(crate) fn decide(subject: &Subject, assertion: &Assertion, condition: Option<NodeId>) -> Option<Diagnostic> {
    let program = subject.program;
    let responses = |(action, args): &(usize, Option<Vec<_>>)| -> Responses {
        let acting = program.monitors.iter().enumerate().filter(|(_, monitor)| !monitor.controls.shadow);
        let calls = acting
            .flat_map(|(index, monitor)| monitor.calls.iter().enumerate().map(move |(nth, call)| (index, nth, call)));
        let is_same = |own: &[adp_embedded::Value], theirs: &Vec<adp_embedded::Value>| {
            let types = &program.actions[*action].parameters;
            own.iter()
                .zip(theirs)
                .zip(types)
                .all(|((a, b), ty)| a.key(*ty == adp_program::Type::Int) == b.key(*ty == adp_program::Type::Int))
        };
        calls
            .filter(|(.., call)| call.action as usize == *action && args.iter().all(|it| is_same(&call.args, it)))
            .map(|(index, nth, _)| (index, nth))
            .collect()
    };
    let each: Vec<_> = assertion.actions.iter().map(responses).collect();
    // Responses are taken one or two at a time, so that a cone has only the monitors that it must.
    let cases: Vec<Responses> = match &each[..] {
        [] => vec![Vec::new()],
        [only] => only.iter().map(|&own| vec![own]).collect(),
        [first, second, ..] => {
            first.iter().flat_map(|&a| second.iter().filter(move |&&b| a != b).map(move |&b| vec![a, b])).collect()
        }
    };
    let (mut depth, mut is_too_large, mut left) = (None::<usize>, false, 8usize);
    for case in cases.iter().filter(|case| !is_guarded(subject, case, condition)) {
        let monitors: Vec<_> = case.iter().map(|(monitor, _)| *monitor).collect();
        let mut outcome = Outcome::Open { depth: 0, is_too_large: true };
        for cone in Cone::in_turn(Part { program, monitors: &monitors, condition }).take(if left > 0 { 2 } else { 0 }) {
            outcome = examine(subject, assertion, case, &cone);
            if !matches!(outcome, Outcome::Open { .. }) {
                break;
            }
        }
        match outcome {
            Outcome::Proved => {}
            Outcome::Refuted(finding) => return Some(*finding),
            Outcome::Open { depth: reached, is_too_large: is_cut } => {
                (depth, is_too_large) = (Some(depth.map_or(reached, |own| own.min(reached))), is_too_large || is_cut);
                left = left.saturating_sub(1);
            }
        }
    }
    let why = match is_too_large {
        true => "too many monitors and channels bear on it",
        false => {
            "it may rest on arithmetic, a window or a cooldown, which proofs do not follow, or on a reset or a coincidence, which the search does not try"
        }
    };
    let message = format!(
        "this could not be decided: no telemetry that was tried breaks it, of up to {} or in longer steady stretches",
        counted(depth? as u64, "frame")
    );
    Some(
        Diagnostic::new(Code::Undecided, assertion.span, message)
            .help(format!("{why}; a `requires` on the action is always followed")),
    )
}

fn examine(subject: &Subject, assertion: &Assertion, case: &Responses, cone: &Cone) -> Outcome {
    let (program, monitors) = (&cone.program, Vec::from_iter(case.iter().map(|(monitor, _)| *monitor)));
    let case: Responses = case.iter().map(|&(monitor, nth)| (cone.monitor(0, monitor), nth)).collect();
    let is_broken = |holds: Option<bool>| if case.is_empty() { holds == Some(true) } else { holds != Some(false) };
    // What wins a conflict here may lose one to a rival that is left out, so without those only the requests count.
    let proof = Model::new(program, cone.conditions[0]).find(PROOF_EFFORT, |step| {
        case.iter().all(|own| step.taken.contains(own) || !cone.is_whole && step.asked.contains(own))
            && is_broken(step.condition())
    });
    if proof == Proof::Never {
        return Outcome::Proved;
    }
    let open = |depth| Outcome::Open { depth, is_too_large: proof == Proof::TooLarge || !cone.is_whole };
    let Some(rig) = Rig::new(cone) else { return Outcome::Open { depth: 0, is_too_large: true } };
    let is_kept = |&(monitor, change): &(usize, Change)| {
        monitor == cone.monitors.len() && matches!(change, Change::Alarm { to: Some(_), .. })
    };
    let goal = |step: &Seen, _: &[_]| match case.is_empty() {
        true => step.events.iter().any(is_kept),
        false => case.iter().all(|&(monitor, nth)| step.takes(monitor, nth)) && is_broken(step.conditions[0]),
    };
    match rig.find(&Values::new(program), SEARCH_EFFORT, &goal) {
        Found::Witness(frames) => {
            // The engine confirms the monitors' events, but not the condition.
            let is_sure = cone.conditions[0].is_none() || frames.len() <= rig.faithful;
            match subject.scribe.test(&format!("against: {}", assertion.title), &rig, 0, &frames).filter(|_| is_sure) {
                Some(test) => Outcome::Refuted(refuted(subject, assertion, &rig, &frames, test, &monitors).into()),
                None => open(0),
            }
        }
        Found::Nothing { depth } => open(depth),
    }
}

/// Whether what the actions require, or their conflicts, already rule a case out.
fn is_guarded(Subject { program, .. }: &Subject, case: &Responses, condition: Option<NodeId>) -> bool {
    let commands: Vec<_> =
        case.iter().filter_map(|&(monitor, nth)| program.monitors[monitor].calls[nth].command).collect();
    let requires = commands.iter().filter_map(|&own| program.commands[own as usize].safeguards.requires);
    if requires.clone().any(|node| condition.is_some_and(|condition| denies(&program.nodes, node, condition))) {
        return true;
    }
    let mut logic = Logic::new(program);
    let mut goals: Vec<_> = requires.map(|node| logic.value(node)).collect();
    if let Some(condition) = condition.map(|node| logic.value(node)) {
        goals.push(if case.is_empty() { condition } else { logic.is_not(condition, false) });
    }
    let conflicts = |a: u32, b: u32| program.commands[a as usize].conflicts.contains(&b);
    matches!(commands[..], [a, b] if conflicts(a, b) && conflicts(b, a)) || logic.solve(goals) == Answer::Never
}

/// Whether a guard says `not CONDITION` in so many words, which needs no search however large the condition is.
fn denies(nodes: &[Node], guard: NodeId, condition: NodeId) -> bool {
    let (mut waiting, mut seen) = (vec![guard], FxHashSet::default());
    while let Some(node) = waiting.pop().map(|id| &nodes[id as usize]) {
        match node.op {
            Op::Not if node.args[0] == condition => return true,
            Op::And => waiting.extend(node.operands().iter().filter(|&&operand| seen.insert(operand))),
            _ => {}
        }
    }
    false
}

fn refuted(
    subject: &Subject,
    assertion: &Assertion,
    rig: &Rig,
    frames: &[crate::search::Frame],
    test: String,
    monitors: &[usize],
) -> Diagnostic {
    let (mut memory, end) = (rig.start(), frames.last().map_or(0, |(time, _)| *time));
    let steps: Vec<_> = frames.iter().flat_map(|(time, samples)| rig.frame(&mut memory, *time, samples)).collect();
    let is_unknown = !monitors.is_empty()
        && assertion.condition.is_some()
        && steps.last().is_some_and(|step| step.conditions[0].is_none());
    let test = match steps.iter().find(|step| step.conditions[0] == Some(true)).filter(|_| monitors.is_empty()) {
        Some(step) => with_condition(subject, assertion, &test, step.time),
        None => test,
    };
    let message = format!("this does not hold: the telemetry below breaks it at {}", duration(end));
    let mut finding = Diagnostic { witness: Some(test), ..Diagnostic::new(Code::Refuted, assertion.span, message) };
    for &monitor in monitors {
        finding = finding.label(
            subject.policy.monitors[monitor].span,
            format!("`{}` takes the action", subject.policy.monitors[monitor].name),
        );
    }
    match assertion.condition.as_ref().filter(|_| is_unknown) {
        Some(term) => finding.help(format!(
            "`{}` is unknown then, which is no good news; `requires` holds an action back until it is known",
            term.text
        )),
        None => finding,
    }
}

/// A test can only expect events, so the witness of a condition brings a rule that makes one of it.
fn with_condition(Subject { policy, .. }: &Subject, assertion: &Assertion, test: &str, time: Time) -> String {
    let (body, time) = (test.strip_suffix("}\n").unwrap_or(test), duration(time));
    let Some(source) = &assertion.source else {
        return format!(
            "{body}    // The condition is true at {time}. To expect that, put a rule beside the assertion.\n}}\n"
        );
    };
    let nth = policy.assertions.iter().take_while(|own| own.span != assertion.span).count();
    let mut name = format!("against_{}", nth + 1);
    while policy.monitors.iter().any(|own| own.name == name) {
        name.push('_');
    }
    format!("{body}    expect {name} watch at {time}\n}}\nrule {name} {{ watch when {source} }}\n")
}
