//! Severities that are never raised, or never released.

use adp_embedded::monitor::{Level, Wait};
use adp_embedded::{NodeId, Op};
use adp_lang::{Code, Diagnostic};
use adp_runtime::report::counted;

use super::Case;
use crate::cone::{Cone, Part};
use crate::logic::{Id, Logic};
use crate::search::duration;
use crate::timed::{Model, Proof};

const EFFORT: usize = 2_000_000;

pub(super) fn wait_text(wait: Wait) -> String {
    match wait {
        Wait::Time(time) => duration(time),
        Wait::Samples { count, .. } => counted(count.into(), "sample"),
    }
}

impl Case<'_> {
    pub(super) fn reach(&mut self) {
        let (judged, before) = (self.judged.clone(), self.findings.offered);
        for (index, (line, &[test, _])) in self.monitor.lines.iter().zip(&judged.tests).enumerate() {
            // A constant is a setting, which another spacecraft may have otherwise; and a block that never applies has its own warning.
            let (applies, others) = (judged.blocks[usize::from(line.block)], judged.lines.len() > 1);
            let is_setting = self.logic.as_constant(test).is_some() && others;
            if !is_setting && self.is_impossible([applies, test]) && !self.is_impossible([applies]) {
                let finding = self.never(index, test);
                self.report(finding);
            }
        }
        for level in self.monitor.levels.iter().filter(|_| self.findings.offered == before).collect::<Vec<_>>() {
            let (name, span) = (level.severity.name(), self.line_of(level.severity));
            let [first, raised] = [false, true]
                .map(|is_raised| self.logic.reached(&judged, level.severity, |own| is_raised && own == level.severity));
            let [is_nominal, clears, is_free] = [first, raised, judged.inhibited].map(|term| self.logic.not(term));
            if self.findings.offered > before {
                break;
            } else if self.is_impossible([is_nominal]) {
                let ends = self.channels(&[first]).into_iter().find_map(|(channel, _)| self.extent(channel));
                let ends = ends.map(|ends| format!("; {ends}")).unwrap_or_default();
                let message = format!("`{}` is {name} whenever it has data{ends}", self.source.name);
                self.report(
                    Diagnostic::new(Code::AlwaysReached, span, message)
                        .help("no value is good: check the direction of each comparison, and `and` against `or`"),
                );
            } else if !level.latch && self.is_impossible([clears]) {
                let message = format!(
                    "once `{}` is {name}, no value releases it: its hysteresis covers the whole good range",
                    self.source.name
                );
                self.report(
                    Diagnostic::new(Code::NeverClears, span, message)
                        .help("make the hysteresis less than half of that range, or say `latch` if this is meant"),
                );
            } else if self.is_impossible([first, is_free])
                && !self.is_impossible([first])
                && self.logic.as_constant(is_free).is_none()
            {
                let message =
                    format!("`{}` can never be {name}: it is inhibited whenever this holds", self.source.name);
                self.report(Diagnostic::new(Code::NeverReached, span, message));
            }
        }
    }

    /// Why a line never holds.
    fn never(&mut self, line: usize, test: Id) -> Diagnostic {
        let (source, is_guards_fault) = (&self.source.conditions[line], !self.is_impossible([test]));
        let limits = self.channels(&[test]).into_iter().filter_map(|(channel, _)| self.extent(channel));
        let limits: Vec<_> = limits.take(2).collect();
        let why = match source.bound {
            _ if is_guards_fault => "it contradicts the `when` that it stands in".into(),
            _ if self.monitor.subject.is_some() && !limits.is_empty() => limits.join(", and "),
            Some(_) => "no value of the subject meets it".into(),
            None if limits.is_empty() => "its conditions contradict each other".into(),
            None => format!("its conditions contradict each other, or that {}", limits.join(", and that ")),
        };
        let message = format!("this can never make `{}` {}: {why}", self.source.name, source.line.severity.name());
        Diagnostic::new(Code::NeverReached, source.span, message)
    }

    /// "`x` reads only from A to B", for a channel that has ends.
    fn extent(&mut self, channel: NodeId) -> Option<String> {
        let (own, [low, high]) = (&self.subject.program.channels[channel as usize], self.ends(channel)?);
        let (ty, enums) = (own.read_type(), &self.subject.program.enums);
        let step =
            self.step(channel).map(|step| format!(" in steps of {:.6}", ty.show(step, enums))).unwrap_or_default();
        Some(format!("`{}` reads only from {} to {}{step}", own.name, ty.show(low, enums), ty.show(high, enums)))
    }

    pub(super) fn persistence(&mut self) {
        let judged = self.judged.clone();
        for level in &self.monitor.levels {
            if !matches!(level.persist, Wait::Time(0) | Wait::Samples { count: 1, .. }) && self.is_too_brief(level) {
                return;
            }
            let reached = self.logic.reached(&judged, level.severity, |_| false);
            if let (Wait::Samples { of, .. }, None) = (level.persist, self.monitor.subject) {
                let counted = self.logic.value(of);
                let known = self.logic.known(counted);
                let is_unknown = self.logic.not(known);
                let names: Vec<_> = self
                    .channels(&[counted])
                    .iter()
                    .map(|(own, _)| &self.subject.program.channels[*own as usize].name)
                    .collect();
                if self.can_do_without(reached, of, is_unknown) {
                    let (name, severity) = (names.first().map_or("", |name| name.as_str()), level.severity.name());
                    let message = format!(
                        "this can hold while `{name}` has no valid samples, and then `{}` never becomes {severity}: it counts them",
                        self.source.name
                    );
                    let finding = Diagnostic::new(Code::CountsWrongChannel, self.line_of(level.severity), message);
                    return self
                        .report(finding.help("give `persist` a duration, or give each condition a rule of its own"));
                }
            }
        }
    }

    /// Whether a condition can hold while a node is unknown, by way of things that do not depend on that node.
    fn can_do_without(&mut self, reached: Id, node: NodeId, is_unknown: Id) -> bool {
        let counted = self.logic.value(node);
        let own: Vec<_> = self.channels(&[counted]).into_iter().map(|(_, term)| term).collect();
        let variables = self
            .logic
            .variables_under(&[reached], false)
            .into_iter()
            .filter(|(_, own)| !own.inputs.is_empty())
            .map(|(term, _)| term);
        let dependent: Vec<_> =
            variables.filter(|&term| self.logic.cone(&[term], true).iter().any(|it| own.contains(it))).collect();
        let mut goals = vec![reached, is_unknown];
        for term in dependent {
            goals.push(self.logic.is_not(term, true));
        }
        // Once the sample is missing too, a gate that rejects a value is not the cause.
        for term in own {
            let known = self.logic.known(term);
            goals.push(self.logic.not(known));
        }
        self.logic.solve(goals).values().is_some()
    }

    /// Reports a `persist` that its condition cannot outlast.
    fn is_too_brief(&mut self, level: &Level) -> bool {
        let (judged, wait) = (self.judged.clone(), wait_text(level.persist));
        let own: Vec<_> = judged
            .lines
            .iter()
            .enumerate()
            .filter(|(_, (severity, _))| *severity == level.severity)
            .map(|(index, (_, [term, _]))| (index, *term))
            .collect();
        for &(line, term) in &own {
            let instants = self.nodes(&[term], &[Op::Changed, Op::IntChanged]);
            let direct = self.logic.cone(&[term], false);
            let over: Vec<_> =
                instants.iter().filter(|(_, it)| direct.contains(it)).map(|(_, it)| self.logic.not(*it)).collect();
            if !over.is_empty() && self.is_impossible(over.into_iter().chain([term])) && !self.is_impossible([term]) {
                let message = format!("`changed` is true only for an instant, so this can never last {wait}");
                let finding = Diagnostic::new(Code::CannotPersist, self.source.conditions[line].span, message);
                self.report(
                    finding.help("leave out `persist`, or keep it true for a while with `once(changed(...), 10 s)`"),
                );
                return true;
            }
        }
        let reached = self.logic.reached(&judged, level.severity, |_| false);
        if reached == Logic::FALSE || self.nodes(&[reached], &[Op::Held, Op::Once]).is_empty() {
            return false;
        }
        let Some(cone) = Cone::without_rivals(&[Part::of(self.subject.program, &[self.index])]) else { return false };
        let index = cone.monitor(0, self.index);
        let is_brief =
            Model::new(&cone.program, None).find(EFFORT, |step| step.is_raised(index, level.severity)) == Proof::Never;
        if is_brief {
            let message = format!(
                "this condition can never last {wait}, so `{}` never becomes {}",
                self.source.name,
                level.severity.name()
            );
            self.report(
                Diagnostic::new(Code::CannotPersist, self.line_of(level.severity), message)
                    .help("make `persist` shorter than the condition can last"),
            );
        }
        is_brief
    }
}
