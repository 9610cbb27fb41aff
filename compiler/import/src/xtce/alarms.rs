//! The alarms of an XTCE type, as a check for each thing that they measure.

use std::ops::Bound::{self, Excluded, Included, Unbounded};

use adp_embedded::monitor::Severity;
use adp_lang::policy::Comparison;
use adp_xtce::{self as xtce, Part, Problem, Test};

use super::{Reader, number};
use crate::Place;
use crate::model::{Alarm, Case, Check, Condition, Kind, Measure, Operand, Region};
use crate::number::Number;

const MEASURES: [(Measure, &str); 6] = [
    (Measure::Value, ""),
    (Measure::Change { per_second: false, in_percent: false }, "_delta"),
    (Measure::Change { per_second: true, in_percent: false }, "_rate"),
    (Measure::Change { per_second: false, in_percent: true }, "_delta_percent"),
    (Measure::Change { per_second: true, in_percent: true }, "_rate_percent"),
    (Measure::Conditions, "_condition"),
];

/// A context alarm, or the default one.
struct Context<'x> {
    guard: Option<Condition>,
    /// `None` if it cannot be read.
    source: Option<&'x xtce::Alarm>,
    alarms: Vec<(Measure, Alarm)>,
    place: Place,
}

fn region(range: &xtce::Range, inside: bool) -> Region {
    let end = |end: Option<xtce::Bound>| -> Bound<Number> {
        end.map_or(
            Unbounded,
            |end| if end.inclusive { Included(number(end.value)) } else { Excluded(number(end.value)) },
        )
    };
    if inside {
        Region::Inside(end(range.min), end(range.max))
    } else {
        Region::Outside(end(range.min), end(range.max))
    }
}

impl<'x> Reader<'x> {
    pub(super) fn alarms(&mut self, index: usize, ty: &'x xtce::Type) {
        if let Ok(xtce::Kind::Array(element, _)) = &ty.kind
            && (self.source[*element].default_alarm.is_some() || !self.source[*element].context_alarms.is_empty())
        {
            self.database.note(&self.place(ty.line), index, "the alarms on the elements of an array are left out");
        }
        let mut contexts = Vec::new();
        for own in &ty.context_alarms {
            let guard = own.context.as_ref().map_err(Problem::clone).and_then(|it| self.condition(it));
            if let Some(guard) = self.keep(index, "a context alarm", guard) {
                contexts.push(self.context(index, Some(guard), &own.alarm, own.line));
            }
        }
        if let Some(default) = &ty.default_alarm {
            contexts.push(self.context(index, None, default, default.as_ref().map_or(ty.line, |it| it.line)));
        }
        for (measure, suffix) in MEASURES {
            self.check(index, &contexts, measure, suffix);
        }
    }

    fn check(&mut self, index: usize, contexts: &[Context], measure: Measure, suffix: &'static str) {
        let has_own = |context: &&Context| context.alarms.iter().any(|(own, _)| *own == measure);
        let sources: Vec<_> = contexts.iter().filter(has_own).filter_map(|context| context.source).collect();
        let Some(first) = sources.first() else { return };
        let (place, disabled) = (self.place(first.line), sources.iter().all(|source| source.disabled));
        let (used, unused): (Vec<_>, Vec<_>) = sources.into_iter().partition(|source| source.disabled == disabled);
        for source in unused {
            self.database.note(&self.place(source.line), index, "a disabled alarm among enabled ones is left out");
        }
        let counts = |it: &&xtce::Alarm| (it.min_violations, it.min_conformance.unwrap_or(it.min_violations));
        let (persist, clear) = used.iter().map(counts).min().unwrap_or_default();
        for source in used.iter().filter(|source| counts(source) != (persist, clear)) {
            let text = format!("a monitor has one persistence, so this takes {persist} to raise and {clear} to clear");
            self.database.note(&self.place(source.line), index, text);
        }
        let case = |context: &Context| {
            let is_used = context.source.is_some_and(|source| source.disabled == disabled);
            let alarms = context.alarms.iter().filter(|(own, _)| is_used && *own == measure);
            Case {
                guard: context.guard.clone(),
                alarms: alarms.map(|it| it.1.clone()).collect(),
                place: context.place.clone(),
            }
        };
        let check = Check::new(index, contexts.iter().map(case).collect(), place);
        self.database.checks.push(Check { suffix, measure, persist, clear, disabled, ..check });
    }

    fn context(
        &mut self,
        index: usize,
        guard: Option<Condition>,
        source: &'x Part<xtce::Alarm>,
        line: u32,
    ) -> Context<'x> {
        let (source, place) = (self.keep(index, "an alarm", source.as_ref()), self.place(line));
        let (mut alarms, mut named) = (Vec::new(), Vec::new());
        for check in source.iter().flat_map(|source| &source.checks) {
            let Some(check) = self.keep(index, "an alarm", check.as_ref()) else { continue };
            if let Test::Label(label) = &check.test {
                named.push(self.operand(index, label));
            }
            let Some(severity) = Severity::named(check.level.name()) else { continue };
            let regions = self.regions(index, check);
            for (measure, region) in self.keep(index, "an alarm", regions).into_iter().flatten() {
                alarms.push((measure, Alarm { severity, region, place: self.place(check.line) }));
            }
        }
        if let Some(severity) = source.and_then(|source| Severity::named(source.default_level.name())) {
            alarms.push((Measure::Value, Alarm { severity, region: Region::NotAmong(named), place: place.clone() }));
        }
        Context { guard, source, alarms, place }
    }

    fn regions(&mut self, index: usize, check: &xtce::Check) -> Part<Vec<(Measure, Region)>> {
        Ok(match &check.test {
            Test::Range { range, inside } => vec![(Measure::Value, region(range, *inside))],
            Test::Change { change, .. } if !change.per_second && change.span_samples > 1 => {
                return Err(Problem::new(check.line, "its change is over several samples"));
            }
            Test::Change { range, inside, change } => {
                if change.per_second && (change.span_seconds > 0.0 || change.span_samples > 1) {
                    let text = "its rate is taken from one sample to the next, not over its span of interest";
                    self.database.note(&self.place(check.line), index, text);
                }
                vec![(
                    Measure::Change { per_second: change.per_second, in_percent: change.percentage },
                    region(range, *inside),
                )]
            }
            Test::Label(label) => vec![(Measure::Value, Region::Among(vec![self.operand(index, label)]))],
            Test::Pattern(_) => return Err(Problem::new(check.line, "no channel can hold text")),
            Test::Condition(criteria) => {
                let condition = self.condition(criteria)?;
                match self.bounds(index, &condition) {
                    Some(regions) => regions.into_iter().map(|region| (Measure::Value, region)).collect(),
                    None => vec![(Measure::Conditions, Region::When(condition))],
                }
            }
        })
    }

    /// A condition as bounds on a parameter, if it is no more than that.
    fn bounds(&self, index: usize, condition: &Condition) -> Option<Vec<Region>> {
        let (comparison, operand) = match condition {
            Condition::Compare(own, comparison, operand) if *own == index => (comparison, operand.clone()),
            Condition::All(parts) if parts.len() == 1 => return self.bounds(index, &parts[0]),
            Condition::Any(parts) => {
                return parts
                    .iter()
                    .map(|part| self.bounds(index, part))
                    .collect::<Option<Vec<_>>>()
                    .map(|it| it.concat());
            }
            _ => return None,
        };
        let is_numeric = matches!(self.database.parameters[index].kind, Kind::Real | Kind::Integer { .. });
        Some(vec![match (comparison, operand) {
            (Comparison::Unequal, operand) => Region::NotAmong(vec![operand]),
            (_, Operand::Number(edge)) if is_numeric => match comparison {
                Comparison::Less => Region::Inside(Unbounded, Excluded(edge)),
                Comparison::AtMost => Region::Inside(Unbounded, Included(edge)),
                Comparison::Greater => Region::Inside(Excluded(edge), Unbounded),
                Comparison::AtLeast => Region::Inside(Included(edge), Unbounded),
                _ => Region::Inside(Included(edge.clone()), Included(edge)),
            },
            (Comparison::Equal, operand) => Region::Among(vec![operand]),
            _ => return None,
        }])
    }
}
