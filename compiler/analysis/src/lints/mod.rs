//! The mistakes that a review looks for. An error needs a proof or a witness, so a doubt is never reported.

mod acting;
mod bounds;
mod channels;
mod conflicts;
mod findings;
mod glitch;
mod reach;
mod shape;

use adp_embedded::monitor::{Severity, Trigger};
use adp_embedded::{NodeId, Op};
use adp_lang::{Diagnostic, Span, policy};
use adp_program::Monitor;
use rustc_hash::FxHashSet;

use self::findings::Findings;
use crate::Subject;
use crate::cone::{Cone, Part};
use crate::logic::{Answer, Id, Judged, Logic, Origin, Valuation};
use crate::search::Rig;

/// So many monitors are one thread's work at a time. It does not depend on the machine, so neither do the findings.
const SHARE: usize = 6000;

/// One monitor under review.
struct Case<'a> {
    subject: &'a Subject<'a>,
    index: usize,
    monitor: &'a Monitor,
    source: &'a policy::Monitor,
    logic: Logic<'a>,
    judged: Judged,
    findings: &'a mut Findings,
}

pub(crate) fn all(subject: &Subject) -> Vec<Diagnostic> {
    let share = |first: usize| {
        let (mut findings, mut sound) = (Findings::new(subject), FxHashSet::default());
        for (index, monitor) in subject.program.monitors.iter().enumerate().skip(first).take(SHARE) {
            let (source, shape) = (&subject.policy.monitors[index], shape::of(subject, index));
            if shape.as_ref().is_some_and(|shape| sound.contains(shape)) {
                continue;
            }
            let (mut logic, before) = (Logic::new(subject.program), findings.offered);
            Case { subject, index, monitor, source, judged: logic.judge(index), logic, findings: &mut findings }
                .review();
            sound.extend(shape.filter(|_| findings.offered == before));
        }
        findings.all
    };
    let mut findings = Findings::new(subject);
    std::thread::scope(|scope| {
        let others: Vec<_> = (SHARE..subject.program.monitors.len())
            .step_by(SHARE)
            .map(|first| scope.spawn(move || share(first)))
            .collect();
        channels::review(subject, &mut findings);
        conflicts::review(subject, &mut findings);
        acting::repeats(subject, &mut findings);
        let others =
            others.into_iter().flat_map(|other| other.join().unwrap_or_else(|cause| std::panic::resume_unwind(cause)));
        share(0).into_iter().chain(others).for_each(|finding| _ = findings.add(finding));
    });
    findings.all
}

impl<'a> Case<'a> {
    /// What follows from a mistake is not reported with it, unless it is allowed.
    fn review(&mut self) {
        let (tests, own) =
            (Vec::from_iter(self.judged.tests.iter().map(|[test, _]| *test)), &self.subject.policy.channels);
        if self.channels(&tests).iter().any(|(it, _)| channels::inverted_range(&own[*it as usize]).is_some()) {
            return;
        }
        let steps: [fn(&mut Self); 3] = [Self::inverted_ranges, Self::reach, Self::persistence];
        let before = self.findings.standing;
        for step in steps {
            step(self);
            if self.findings.standing > before {
                return;
            }
        }
        self.blocks();
        self.hidden_severities();
        self.resolution();
        self.responses();
    }

    fn report(&mut self, finding: Diagnostic) {
        self.findings.add(finding);
    }

    fn is_impossible(&mut self, goals: impl IntoIterator<Item = Id>) -> bool {
        self.logic.solve(goals) == Answer::Never
    }

    /// What a search of this monitor's cone finds. It gives `Some(None)` for what the whole policy does not confirm.
    fn witness<T>(&self, search: impl Fn(&Rig) -> Option<Option<T>>) -> Option<T> {
        let monitors = [self.index];
        Cone::in_turn(Part::of(self.subject.program, &monitors))
            .map_while(|cone| search(&Rig::new(&cone)?))
            .flatten()
            .next()
    }

    /// The first line of a severity, or else of the nearest above.
    fn line_of(&self, severity: Severity) -> Span {
        let lines = self.source.conditions.iter().filter(|it| it.line.severity >= severity);
        lines.min_by_key(|it| it.line.severity).map_or(self.source.span, |it| it.span)
    }

    /// The responses that act when a severity is raised.
    fn acting(&self) -> impl Iterator<Item = (usize, Severity)> + use<'a> {
        let monitor = self.monitor;
        let calls = monitor.calls.iter().enumerate().filter(|_| !monitor.controls.shadow);
        calls.filter_map(
            |(nth, call)| if let Trigger::Raised(severity) = call.response.on { Some((nth, severity)) } else { None },
        )
    }

    fn command(&self, nth: usize) -> String {
        format!("`{}`", self.subject.program.call_text(&self.monitor.calls[nth]))
    }

    /// The channels that some terms depend on, each with the term of its samples.
    fn channels(&self, roots: &[Id]) -> Vec<(NodeId, Id)> {
        let variables = self.logic.variables_under(roots, true).into_iter();
        variables
            .filter_map(
                |(term, own)| if let Origin::Sample(channel) = own.origin { Some((channel, term)) } else { None },
            )
            .collect()
    }

    /// The variables under some terms that stand for nodes with some operators.
    fn nodes(&self, roots: &[Id], ops: &[Op]) -> Vec<(NodeId, Id)> {
        let (variables, nodes) = (self.logic.variables_under(roots, true).into_iter(), &self.subject.program.nodes);
        let node = |origin| {
            if let Origin::Node(id) = origin {
                Some(id).filter(|&id| ops.contains(&nodes[id as usize].op))
            } else {
                None
            }
        };
        variables.filter_map(|(term, own)| Some((node(own.origin)?, term))).collect()
    }

    /// The channels' part of some values, in words.
    fn example(&self, valuation: &Valuation) -> String {
        let given = self.logic.variables.iter().zip(valuation).filter_map(|(own, value)| match (own.origin, *value) {
            (Origin::Sample(channel), Some(value)) => {
                Some(self.subject.scribe.sample(channel, value).replace("= invalid", "is unknown"))
            }
            _ => None,
        });
        given.take(4).collect::<Vec<_>>().join(" and ")
    }
}
