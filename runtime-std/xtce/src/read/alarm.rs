//! Alarms.

use super::Reader;
use super::element::Element;
use super::types::range;
use crate::{Alarm, Change, Check, ContextAlarm, Level, Part, Test};

impl Reader<'_> {
    pub(super) fn context_alarm(&self, element: Element) -> ContextAlarm {
        let context = element.need_child("ContextMatch").and_then(|context| self.criteria(context));
        ContextAlarm { context, alarm: self.alarm(element), line: element.line() }
    }

    pub(super) fn alarm(&self, element: Element) -> Part<Alarm> {
        let mut checks = Vec::new();
        for group in element.children() {
            match group.tag() {
                "ContextMatch" | "AncillaryDataSet" => {}
                "CustomAlarm" => checks.push(Err(group.unsupported())),
                _ => {
                    let items = group.children().filter(|item| item.tag() != "AncillaryDataSet");
                    checks.extend(items.map(|item| self.check(group, item)));
                }
            }
        }
        Ok(Alarm {
            checks,
            min_violations: element.whole("minViolations")?.unwrap_or(1),
            min_conformance: element.whole("minConformance")?,
            default_level: level(element, "defaultAlarmLevel")?.unwrap_or(Level::Normal),
            disabled: element.flag("disabled")?.unwrap_or(false),
            line: element.line(),
        })
    }

    fn check(&self, group: Element, item: Element) -> Part<Check> {
        let by_tag = |suffix| {
            let name = item.tag().strip_suffix(suffix).unwrap_or("");
            Level::ALL.into_iter().find(|it| it.name().eq_ignore_ascii_case(name)).ok_or_else(|| item.unsupported())
        };
        let by_attribute = |name| level(item, name)?.ok_or_else(|| item.lacks(name));
        let (level, test) = match group.tag() {
            "StaticAlarmRanges" => (by_tag("Range")?, Test::Range { range: range(item)?, inside: inside(group)? }),
            "AlarmMultiRanges" => (by_attribute("level")?, Test::Range { range: range(item)?, inside: inside(item)? }),
            "ChangeAlarmRanges" | "ChangePerSecondAlarmRanges" => {
                (by_tag("Range")?, Test::Change { range: range(item)?, inside: inside(group)?, change: change(group)? })
            }
            "AlarmConditions" => (by_tag("Alarm")?, Test::Condition(self.criteria(item)?)),
            "EnumerationAlarmList" => {
                let label = item.get("enumerationValue").map_or_else(|| item.need("enumerationLabel"), Ok)?;
                (by_attribute("alarmLevel")?, Test::Label(label.to_owned()))
            }
            "StringAlarmList" => (by_attribute("alarmLevel")?, Test::Pattern(item.need("matchPattern")?.to_owned())),
            _ => return Err(group.unsupported()),
        };
        Ok(Check { level, test, line: item.line() })
    }
}

fn level(element: Element, attribute: &str) -> Part<Option<Level>> {
    element.choice(attribute, &Level::ALL.map(|level| (level.name(), level)))
}

fn inside(element: Element) -> Part<bool> {
    Ok(element.choice("rangeForm", &[("outside", false), ("inside", true)])?.unwrap_or(false))
}

fn change(element: Element) -> Part<Change> {
    let bases = [("absoluteChange", false), ("percentageChange", true)];
    Ok(Change {
        per_second: element
            .choice("changeType", &[("changePerSecond", true), ("changePerSample", false)])?
            .unwrap_or(true),
        percentage: element.choice("changeBasis", &bases)?.unwrap_or(false),
        span_samples: element.whole("spanOfInterestInSamples")?.unwrap_or(1),
        span_seconds: element.float("spanOfInterestInSeconds")?.unwrap_or(0.0),
    })
}
