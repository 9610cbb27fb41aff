//! A limit as the alarms of a parameter type.

use adp_embedded::monitor::{Level, Severity, Test, Wait};
use adp_embedded::value::real_key;
use adp_embedded::{Node, Op, Value};
use adp_lang::policy::{Bound, Comparison, Condition, Monitor, Type};

use super::xml::{attribute, element, list};
use super::{Exporter, NO_COMPARISONS, value_type};

/// A severity as it starts the name of an element.
fn tag(severity: Severity, rest: &str) -> String {
    let (first, others) = severity.name().split_at(1);
    [&first.to_uppercase(), others, rest].concat()
}

/// The bound that a line shows is a real, which cannot hold every integer. The keys that it tests can.
fn exact_bound(condition: &Condition, is_int: bool) -> Option<Bound> {
    let (true, Test::Bound { inside, normal, .. }) = (is_int, condition.line.test) else { return condition.bound };
    Some(match (inside, normal.low, normal.high) {
        (true, i64::MIN, high) => Bound::Compare(Comparison::AtMost, Value::int(high)),
        (true, low, i64::MAX) => Bound::Compare(Comparison::AtLeast, Value::int(low)),
        (true, low, high) => Bound::Inside(Value::int(low), Value::int(high)),
        (false, low, high) => Bound::Outside(Value::int(low), Value::int(high)),
    })
}

/// The highest severity that a state reaches.
fn level(bounds: &[(Severity, Bound)], state: Value) -> Option<Severity> {
    let holds = |bound: &Bound| matches!(*bound, Bound::Compare(comparison, own) if (own == state) == (comparison == Comparison::Equal));
    bounds.iter().filter(|(_, bound)| holds(bound)).map(|(severity, _)| *severity).max()
}

/// The samples that every severity waits for; `None` if they differ or wait for a time.
fn samples(levels: &[Level], wait: fn(&Level) -> Wait) -> Option<u32> {
    let count = |level| match wait(level) {
        Wait::Samples { count, .. } => Some(count),
        Wait::Time(time) => (time == 0).then_some(1),
    };
    levels.iter().map(count).reduce(|all, next| all.filter(|_| all == next)).flatten()
}

impl Exporter<'_> {
    /// The default alarm and the context alarms; or why the bounds cannot be written.
    pub(super) fn alarms(&mut self, monitor: &Monitor, channel: usize) -> Result<String, String> {
        if monitor.controls.shadow || monitor.controls.starts_disabled {
            return Err("XTCE 1.2 has no alarm that is disabled or in shadow".into());
        }
        let [persist, clear] = [samples(&monitor.levels, |it| it.persist), samples(&monitor.levels, |it| it.clear)];
        let attributes =
            attribute("minViolations", persist.unwrap_or(1)) + &attribute("minConformance", clear.unwrap_or(1));
        let is_int = matches!(value_type(&self.policy.channels[channel]), Type::Int);
        let block = |number: usize| {
            let lines = monitor.conditions.iter().filter(|it| [0, number].contains(&it.line.block.into()));
            let bounds = lines.map(|it| Some((it.line.severity, exact_bound(it, is_int)?))).collect::<Option<Vec<_>>>();
            self.checks(channel, &bounds.ok_or("a bound is not constant")?)
        };
        let (mut contexts, mut default) = (String::new(), monitor.guards.len() + 1);
        for (guard, number) in monitor.guards.iter().zip(1..) {
            match self.policy.nodes[guard.node as usize] {
                Node { op: Op::TruthConst, imm: 0, .. } => continue,
                Node { op: Op::TruthConst, .. } => {
                    default = number;
                    break;
                }
                _ => {}
            }
            let context = list("ContextMatch", &self.criteria(guard.node).ok_or(NO_COMPARISONS)?);
            contexts += &element("ContextAlarm", &attributes, &(block(number)? + &context));
        }
        let default = block(default)?;
        let default = if default.is_empty() { default } else { element("DefaultAlarm", &attributes, &default) };

        let has_hysteresis = |test| matches!(test, Test::Bound { normal, raised, .. } if normal != raised);
        let losses = [
            (persist.is_none(), "`persist`, which is not one count of samples,"),
            (clear.is_none(), "`clear after`, which is not one count of samples,"),
            (monitor.conditions.iter().any(|it| has_hysteresis(it.line.test)), "hysteresis"),
            (monitor.levels.iter().any(|level| level.latch), "latch"),
            (monitor.controls.inhibit.is_some(), "inhibition"),
            (!monitor.calls.is_empty(), "response"),
            (!monitor.triage.advice.is_empty(), "advice"),
            (monitor.triage.library.is_some(), "`compare with`"),
        ];
        for (_, what) in losses.into_iter().filter(|(is_lost, _)| *is_lost) {
            self.note(monitor.span, &monitor.name, format!("its {what} is left out"));
        }
        Ok(default + &list("ContextAlarmList", &contexts))
    }

    fn checks(&self, channel: usize, bounds: &[(Severity, Bound)]) -> Result<String, &'static str> {
        Ok(match value_type(&self.policy.channels[channel]) {
            Type::Enum(owner) => {
                let alarm = |(label, number): &(String, i64)| {
                    let level = attribute("alarmLevel", level(bounds, Value::real(*number as f64))?.name());
                    Some(element("EnumerationAlarm", &(level + &attribute("enumerationLabel", label)), ""))
                };
                list(
                    "EnumerationAlarmList",
                    &self.policy.enums[*owner].variants.iter().filter_map(alarm).collect::<String>(),
                )
            }
            Type::Bool => {
                let states = [false, true].map(Value::truth).map(|state| (level(bounds, state), state));
                let mut alarms: Vec<_> =
                    states.into_iter().filter_map(|(level, state)| Some((level?, state))).collect();
                alarms.sort_by_key(|(severity, _)| *severity);
                if matches!(alarms[..], [(first, _), (second, _)] if first == second) {
                    return Err("it alarms whether its subject is true or false");
                }
                let alarm = |(severity, state)| {
                    list(&tag(severity, "Alarm"), &self.comparison(channel, Comparison::Equal, state))
                };
                list("AlarmConditions", &alarms.into_iter().map(alarm).collect::<String>())
            }
            _ => {
                let ranges = Severity::ALL.into_iter().map(|severity| self.good_range(channel, severity, bounds));
                list("StaticAlarmRanges", &ranges.collect::<Result<String, _>>()?)
            }
        })
    }

    /// XTCE states the values that do not reach a severity.
    fn good_range(
        &self,
        channel: usize,
        severity: Severity,
        bounds: &[(Severity, Bound)],
    ) -> Result<String, &'static str> {
        // Each end, and whether it is excluded.
        let (mut lows, mut highs) = (Vec::new(), Vec::new());
        for (_, bound) in bounds.iter().filter(|(own, _)| *own == severity) {
            let (low, high) = match *bound {
                Bound::Outside(low, high) => (Some((low, false)), Some((high, false))),
                Bound::Compare(Comparison::Unequal, edge) => (Some((edge, false)), Some((edge, false))),
                Bound::Compare(Comparison::Less, edge) => (Some((edge, false)), None),
                Bound::Compare(Comparison::AtMost, edge) => (Some((edge, true)), None),
                Bound::Compare(Comparison::Greater, edge) => (None, Some((edge, false))),
                Bound::Compare(Comparison::AtLeast, edge) => (None, Some((edge, true))),
                Bound::Compare(Comparison::Equal, _) | Bound::Inside(..) => {
                    return Err("its good values are not one range");
                }
            };
            lows.extend(low);
            highs.extend(high);
        }
        let key = |value: Value| match value_type(&self.policy.channels[channel]) {
            Type::Int => value.as_int(),
            _ => Some(real_key(value.as_real())),
        };
        let low = lows.into_iter().max_by_key(|&(value, excluded)| (key(value), excluded));
        let high = highs.into_iter().min_by_key(|&(value, excluded)| (key(value), !excluded));
        let end = |(side, end): (&str, Option<(Value, bool)>)| {
            let (value, excluded) = end?;
            Some(attribute(
                &[side, if excluded { "Exclusive" } else { "Inclusive" }].concat(),
                self.value(channel, value),
            ))
        };
        let ends: String = [("min", low), ("max", high)].into_iter().filter_map(end).collect();
        Ok(if ends.is_empty() { ends } else { element(&tag(severity, "Range"), &ends, "") })
    }
}
