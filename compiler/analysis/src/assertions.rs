//! Proves an assertion, refutes it, or says how far it has looked.

use adp_embedded::monitor::{Change, Severity};
use adp_embedded::{Node, NodeId, Op};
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
    let (mut depth, mut is_too_large, mut left) = (None::<usize>, false, 8);
    for case in cases.iter().filter(|case| !is_guarded(subject, case, condition)) {
        let monitors: Vec<_> = case.iter().map(|(monitor, _)| *monitor).collect();
        let cone = Cone::new(&[Part { program, monitors: &monitors, condition }]).filter(|_| left > 0);
        let Some((cone, rig)) = cone.as_ref().and_then(|cone| Some((cone, Rig::new(cone)?))) else {
            (depth, is_too_large) = (Some(0), true);
            continue;
        };
        let case: Responses = case.iter().map(|&(monitor, nth)| (cone.monitor(0, monitor), nth)).collect();
        let is_broken = |holds: Option<bool>| if case.is_empty() { holds == Some(true) } else { holds != Some(false) };
        let model = Model::new(&cone.program, cone.conditions[0]);
        let proof = model
            .find(PROOF_EFFORT, |step| case.iter().all(|own| step.taken.contains(own)) && is_broken(step.condition()));
        if proof == Proof::Never {
            continue;
        }
        let keeper = (cone.monitors.len(), Change::Alarm { from: None, to: Some(Severity::Watch), line: Some(0) });
        let goal = |step: &Seen, _: &[_]| match case.is_empty() {
            true => step.events.contains(&keeper),
            false => case.iter().all(|&(monitor, nth)| step.takes(monitor, nth)) && is_broken(step.conditions[0]),
        };
        let reached = match rig.find(&Values::new(&cone.program), SEARCH_EFFORT, &goal) {
            Found::Witness(frames) => {
                match subject.scribe.test(&format!("against: {}", assertion.title), &rig, 0, &frames) {
                    Some(test) => return Some(refuted(subject, assertion, &rig, &frames, test, &monitors)),
                    None => 0,
                }
            }
            Found::Nothing { depth } => depth,
        };
        (depth, is_too_large, left) =
            (Some(depth.map_or(reached, |own| own.min(reached))), is_too_large || proof == Proof::TooLarge, left - 1);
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
