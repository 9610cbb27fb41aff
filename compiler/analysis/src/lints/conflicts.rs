//! Conflicting actions between which only the order of the source decides.

use adp_lang::{Code, Diagnostic};
use adp_runtime::{Change, Reason};

use super::Findings;
use crate::Subject;
use crate::cone::{Cone, Part};
use crate::search::{Found, Frame, Rig, Seen, Values};
use crate::timed::{Model, Proof};

const PROOF_EFFORT: usize = 1_000_000;
const SEARCH_EFFORT: usize = 40_000;
/// The most pairs of responses that are searched.
const MAX_SEARCHES: usize = 200;

pub(super) fn review(subject: &Subject, findings: &mut Findings) {
    let Subject { program, policy, .. } = subject;
    let mut claims = vec![Vec::new(); program.commands.len()];
    for (monitor, nth) in program.claims.iter().map(|&(monitor, nth)| (monitor as usize, usize::from(nth))) {
        let own = &program.monitors[monitor];
        own.calls[nth]
            .command
            .filter(|_| !own.controls.shadow)
            .into_iter()
            .for_each(|command| claims[command as usize].push((monitor, nth)));
    }
    let rivals = policy.commands.iter().enumerate().flat_map(|(a, own)| {
        own.conflicts
            .iter()
            .map(|&b| b as usize)
            .filter(move |&b| a < b && policy.commands[b].priority == own.priority)
            .map(move |b| (a, b))
    });
    let pairs = rivals.flat_map(|(a, b)| {
        let others = &claims[b];
        claims[a]
            .iter()
            .flat_map(move |&first| others.iter().map(move |&second| [first.min(second), first.max(second)]))
    });
    let mut searches = 0..MAX_SEARCHES;
    for pair in pairs {
        let [first, second] = pair.map(|(monitor, nth)| policy.monitors[monitor].calls[nth].span);
        if !findings.wants(Code::NoPriority, second) {
            continue;
        }
        if searches.next().is_none() {
            return;
        }
        let [a, b] = pair.map(|(monitor, nth)| program.call_text(&program.monitors[monitor].calls[nth]));
        let (monitors, title) = (pair.map(|(monitor, _)| monitor), format!("{a} and {b} are asked for together"));
        let search = |cone: Cone| {
            let rig = Rig::new(&cone)?;
            Some(subject.scribe.test(&title, &rig, 0, &clash(&rig, pair)?))
        };
        let Some(test) = Cone::in_turn(Part::of(program, &monitors)).map_while(search).flatten().next() else {
            continue;
        };
        let finding = Diagnostic::new(
            Code::NoPriority,
            second,
            format!("`{a}` and `{b}` conflict and can fire together, but neither has priority"),
        );
        let finding = finding
            .label(first, "this can fire in the same step")
            .help("give the one that must win a higher `priority`");
        findings.add(Diagnostic { witness: Some(test), ..finding });
    }
}

/// Telemetry in which one of two responses has its action taken, and the other loses to a conflict.
fn clash(rig: &Rig, pair: [(usize, usize); 2]) -> Option<Vec<Frame>> {
    let (program, own) = (&rig.cone.program, pair.map(|(monitor, nth)| (rig.cone.monitor(0, monitor), nth)));
    if Model::new(program, None).find(PROOF_EFFORT, |step| own.iter().all(|it| step.asked.contains(it))) == Proof::Never
    {
        return None;
    }
    let loses = |step: &Seen, (monitor, nth): (usize, usize)| {
        step.events.contains(&(monitor, Change::Withheld { response: nth as u16, reason: Reason::Conflict }))
    };
    let goal =
        |step: &Seen, _: &[_]| [own, [own[1], own[0]]].iter().any(|&[a, b]| step.takes(a.0, a.1) && loses(step, b));
    match rig.find(&Values::new(program), SEARCH_EFFORT, &goal) {
        Found::Witness(frames) => Some(frames),
        Found::Nothing { .. } => None,
    }
}
