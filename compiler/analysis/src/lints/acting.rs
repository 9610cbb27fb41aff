//! Actions that are taken on too little evidence, or too often.

use adp_embedded::monitor::{Severity, Trigger};
use adp_embedded::{NodeId, Op, Value};
use adp_lang::{Code, Diagnostic};
use adp_program::Type;

use super::{Case, Findings};
use crate::Subject;
use crate::logic::{Id, Logic, Origin, Term};
use crate::search::{Rig, Values};

const EFFORT: usize = 60_000;

/// One warning for each action.
pub(super) fn repeats(Subject { program, policy, .. }: &Subject, findings: &mut Findings) {
    let mut is_reported = vec![false; program.actions.len()];
    for (monitor, source) in program.monitors.iter().zip(&policy.monitors).filter(|(own, _)| !own.controls.shadow) {
        for (call, own) in monitor.calls.iter().zip(&source.calls) {
            let safeguards = call.command.map(|command| program.commands[command as usize].safeguards);
            let latches = |least: Option<Severity>| {
                monitor.levels.iter().any(|level| level.latch && least.is_none_or(|it| level.severity == it))
            };
            let is_latched = match call.response.on {
                Trigger::Nominal => monitor.levels.iter().all(|level| level.latch),
                Trigger::Blind => false,
                on => latches(on.severity()),
            };
            if !is_latched
                && safeguards.is_none_or(|it| it.budget == 0 && it.cooldown == 0)
                && !is_reported[call.action as usize]
            {
                let action = &policy.actions[call.action as usize];
                let message = format!(
                    "`{}` is taken again each time that `{}` comes and goes, with no bound",
                    action.name, source.name
                );
                let finding = Diagnostic::new(Code::UnboundedRepeats, own.span, message)
                    .label(action.span, "this has no cooldown and no budget");
                is_reported[call.action as usize] = findings
                    .add(finding.help("give the action a `cooldown` or an `at most N in D`, or `latch` the monitor"));
            }
        }
    }
}

impl Case<'_> {
    pub(super) fn responses(&mut self) {
        for (nth, severity) in self.acting() {
            let command = self.monitor.calls[nth].command.map(|command| command as usize);
            let requires = command
                .and_then(|own| self.subject.program.commands[own].safeguards.requires)
                .map_or(Logic::TRUE, |node| self.logic.value(node));
            let (judged, is_irreversible) =
                (self.judged.clone(), command.is_some_and(|own| self.subject.policy.commands[own].irreversible));
            let (reached, is_free) =
                (self.logic.reached(&judged, severity, |_| false), self.logic.not(judged.inhibited));
            if is_irreversible {
                let fires = self.logic.all([reached, requires, is_free]);
                self.on_score(nth, fires);
                self.on_saturation(nth, fires);
            }
            self.on_one_sample(nth, severity, is_irreversible);
            self.early_latch(nth, severity, reached, requires);
        }
    }

    fn is_measured(&self, channel: NodeId) -> bool {
        let own = &self.subject.program.channels[channel as usize];
        matches!(own.read_type(), Type::Real(_) | Type::Int)
    }

    /// Whether a formula holds with these values and whatever the other measurements are. Modes and flags are chosen.
    fn holds_regardless(&mut self, formula: Id, is_chosen: impl Fn(&Self, Id, Origin) -> bool, given: &[Id]) -> bool {
        let Some(values) = self.logic.solve(given.iter().copied().chain([formula])).values() else { return false };
        let all: Vec<_> =
            self.logic.variables_under(&[formula], false).into_iter().map(|(term, own)| (term, own.origin)).collect();
        let (mut fixed, mut attempts) = (values, 0..16);
        let mut tried = given.to_vec();
        loop {
            let mut same = Vec::new();
            for &(term, origin) in &all {
                let Term::Free(index) = self.logic.terms[term] else { continue };
                let is_discrete = match origin {
                    Origin::Sample(channel) => !self.is_measured(channel),
                    Origin::Stale(_) => true,
                    Origin::Node(node) => {
                        self.subject.program.nodes[node as usize].op.info().result == adp_embedded::value::Kind::Truth
                    }
                };
                match fixed[index].filter(|_| is_discrete || is_chosen(self, term, origin)) {
                    Some(value) => same.push(self.logic.equals(term, value)),
                    None => same.push(self.logic.known(term)),
                }
            }
            let (same, fails) = (self.logic.all(same), self.logic.is_not(formula, true));
            if self.is_impossible([same, fails]) {
                return true;
            }
            tried.push(self.logic.not(same));
            match attempts.next().and_then(|_| self.logic.solve(tried.iter().copied().chain([formula])).values()) {
                Some(values) => fixed = values,
                None => return false,
            }
        }
    }

    fn on_score(&mut self, nth: usize, fires: Id) {
        let models: Vec<_> = self.nodes(&[fires], &[Op::Model]).into_iter().map(|(_, term)| term).collect();
        let is_score = |case: &Self, term: Id, _| case.logic.cone(&[term], true).iter().any(|it| models.contains(it));
        for &model in &models {
            let given = [self.logic.known(model)];
            let (is_unknown, fails) = (self.logic.not(given[0]), self.logic.is_not(fires, true));
            if self.holds_regardless(fires, is_score, &given) && !self.is_impossible([is_unknown, fails]) {
                let message = format!("{} cannot be undone, and a model's score alone can take it", self.command(nth));
                let finding = Diagnostic::new(Code::IrreversibleOnScore, self.source.calls[nth].span, message);
                return self.report(finding.help(
                    "a model errs in ways that nobody has seen: have a measurement agree, with `and` or `requires`",
                ));
            }
        }
    }

    fn on_saturation(&mut self, nth: usize, fires: Id) {
        let program = self.subject.program;
        for (channel, sample) in
            self.channels(&[fires]).into_iter().filter(|(channel, _)| self.is_measured(*channel)).collect::<Vec<_>>()
        {
            let (own, Some(ends)) = (&program.channels[channel as usize], self.ends(channel)) else { continue };
            let Some(reading) = &own.reading else { continue };
            let value = self.logic.value(reading.node);
            let is_own = |case: &Self, term: Id, _| case.channels(&[term]).iter().all(|(_, it)| *it == sample);
            for end in ends {
                let given = [self.logic.equals(value, end)];
                if self.holds_regardless(fires, is_own, &given) && self.rests_on(fires, value, end) {
                    let shown = reading.ty.show(end, &program.enums);
                    let message = format!(
                        "{} cannot be undone, and is taken if `{}` saturates at {shown}",
                        self.command(nth),
                        own.name
                    );
                    let finding = Diagnostic::new(Code::IrreversibleOnSaturation, self.source.calls[nth].span, message);
                    return self.report(finding.help("a sensor at its end says little: leave the end out with `valid when`, or have a second sensor agree"));
                }
            }
        }
    }

    /// Whether a formula is not always true with a reading away from its end.
    fn rests_on(&mut self, formula: Id, reading: Id, end: Value) -> bool {
        let is_at_end = self.logic.equals(reading, end);
        let goals = [self.logic.not(is_at_end), self.logic.is_not(formula, true)];
        !self.is_impossible(goals)
    }

    /// A latch, here or in a monitor that is read, that can set while the rest of what the action needs is false.
    fn early_latch(&mut self, nth: usize, severity: Severity, reached: Id, requires: Id) {
        let program = self.subject.program;
        let latch = |monitor: usize, only: Option<Severity>| {
            let mut levels = program.monitors[monitor]
                .levels
                .iter()
                .filter(|level| level.latch && only.is_none_or(|it| level.severity == it));
            levels.next().map(|level| (monitor, level.severity))
        };
        let read = self
            .nodes(&[reached, requires], &[Op::State])
            .into_iter()
            .filter_map(|(node, _)| latch(program.nodes[node as usize].imm as usize, None));
        let latches: Vec<_> =
            latch(self.index, Some(severity)).filter(|_| requires != Logic::TRUE).into_iter().chain(read).collect();
        for (monitor, severity) in latches {
            let Some(test) = self.witness(|rig| {
                let (own, latched) = (rig.cone.monitor(0, self.index), rig.cone.monitor(0, monitor));
                let frames = stale_latch(rig, &Values::new(&rig.cone.program), (latched, severity), (own, nth))?;
                let title = format!("a latched transient takes {} in {}", self.command(nth), self.source.name);
                Some(self.subject.scribe.test(&title, rig, 0, &frames))
            }) else {
                continue;
            };
            let source = &self.subject.policy.monitors[monitor];
            let message = format!(
                "`{}` can latch on a transient before this is armed, and {} is then taken for it later",
                source.name,
                self.command(nth)
            );
            let finding = Diagnostic::new(Code::LatchBeforeGuard, self.source.calls[nth].span, message)
                .label(source.span, "this latches without the guard");
            return self.report(Diagnostic {
                witness: Some(test),
                ..finding.help("put the guard in the latching monitor too, with `when`, `and` or `inhibited when`")
            });
        }
    }
}

/// Telemetry in which a latch sets, its cause goes and all is quiet, and only then something else lets the action through.
fn stale_latch(
    rig: &Rig,
    values: &Values,
    (latched, severity): (usize, Severity),
    (acting, nth): (usize, usize),
) -> Option<Vec<crate::search::Frame>> {
    let rows: Vec<_> =
        values.rows().into_iter().filter(|row| row.iter().all(|it| it.is_some_and(Value::is_known))).take(24).collect();
    let mut effort = EFFORT;
    // Gives the frames of a steady stretch, whether the action was taken in it, and whether the latch stands after it.
    let mut hold = |memory: &mut Vec<u64>, stretch: usize, row: &Vec<Option<Value>>| {
        effort = effort.checked_sub(rig.horizon.min(EFFORT / 40))?;
        let frames: Vec<_> =
            (0..rig.horizon).map(|nth| ((stretch * rig.horizon + nth) as i64 * rig.period, row.clone())).collect();
        let acts = frames.iter().fold(false, |acts, (time, row)| {
            rig.frame(memory, *time, row).iter().any(|step| step.takes(acting, nth)) | acts
        });
        Some((frames, acts, rig.statuses(memory)[latched].state >= Some(severity)))
    };
    let fresh: Vec<_> = rows
        .iter()
        .map(|row| {
            let mut memory = rig.start();
            hold(&mut memory, 0, row).map(|outcome| (memory, outcome))
        })
        .collect::<Option<_>>()?;
    for (memory, (first, ..)) in fresh.iter().filter(|(_, (_, acts, is_set))| *is_set && !acts) {
        let calm =
            || rows.iter().zip(&fresh).filter(|(_, (_, (_, acts, is_set)))| !is_set && !acts).map(|(row, _)| row);
        for quiet in calm() {
            let mut memory = memory.clone();
            let (second, false, _) = hold(&mut memory, 1, quiet)? else { continue };
            for armed in calm() {
                if let (third, true, _) = hold(&mut memory.clone(), 2, armed)? {
                    let frames = [&first[..], &second, &third].concat();
                    let (last, _) = rig.meets(&frames, &|step, _| step.takes(acting, nth))?;
                    return Some(frames[..=last].to_vec());
                }
            }
        }
    }
    None
}
