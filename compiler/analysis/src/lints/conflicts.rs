//! Conflicting actions between which only the order of the source decides.

use adp_lang::{Code, Diagnostic};
use adp_runtime::report;

use super::Findings;
use crate::Subject;
use crate::cone::Cone;
use crate::search::{Found, Rig, Seen, Values};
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
        let Some(cone) = searches.next().and_then(|_| Cone::of(program, &pair.map(|(monitor, _)| monitor))) else {
            return;
        };
        let own = pair.map(|(monitor, nth)| (cone.monitor(0, monitor), nth));
        if Model::new(&cone.program, None).find(PROOF_EFFORT, |step| own.iter().all(|it| step.asked.contains(it)))
            == Proof::Never
        {
            continue;
        }
        let loses = |step: &Seen, (monitor, nth): (usize, usize)| {
            step.events.contains(&(
                monitor,
                adp_runtime::Change::Withheld { response: nth as u16, reason: adp_runtime::Reason::Conflict },
            ))
        };
        let goal =
            |step: &Seen, _: &[_]| [own, [own[1], own[0]]].iter().any(|&[a, b]| step.takes(a.0, a.1) && loses(step, b));
        let Some(rig) = Rig::new(&cone) else { continue };
        let Found::Witness(frames) = rig.find(&Values::new(&cone.program), SEARCH_EFFORT, &goal) else { continue };
        let [a, b] = pair.map(|(monitor, nth)| report::command(program, &program.monitors[monitor].calls[nth]));
        let Some(test) = subject.scribe.test(&format!("{a} and {b} are asked for together"), &rig, 0, &frames) else {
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
