//! The checks in `ocf.dat` and `ocp.dat`.

use std::ops::Bound;

use adp_embedded::monitor::Severity;

use super::Reader;
use super::table::{Row, grouped};
use crate::model::{Alarm, Case, Check, Condition, Kind, Measure, Operand, Region};
use crate::number::Number;

/// The fields of `ocf.dat`.
mod ocf {
    pub const NBCHCK: usize = 1;
    pub const INTER: usize = 3;
}

/// The fields of `ocp.dat`.
mod ocp {
    pub const POS: usize = 1;
    pub const TYPE: usize = 2;
    pub const LVALU: usize = 3;
    pub const HVALU: usize = 4;
    pub const RLCHK: usize = 5;
    pub const VALPAR: usize = 6;
}

/// A row of `ocp.dat` that can be carried over.
struct Entry<'t> {
    row: &'t Row,
    /// That of the monitor which it goes into.
    suffix: &'static str,
    severity: Severity,
    guard: Option<Condition>,
}

impl Reader<'_> {
    pub(super) fn checks(&mut self, heads: &[Row], rows: &[Row]) {
        let mut groups = grouped(rows);
        for head in heads {
            let name = head.field(0);
            let why = match (self.by_name.get(name), groups.remove(name)) {
                (Some(&owner), Some(rows)) => match self.checks_of(owner, head, rows) {
                    Ok(()) => continue,
                    Err(why) => why,
                },
                (None, _) => "pcf.dat does not define it".into(),
                (_, None) => "ocp.dat has none for it, or ocf.dat names it twice".into(),
            };
            self.database.notes.push(head.place.note(name, format_args!("its checks are left out: {why}")));
        }
        for (name, rows) in groups {
            let why =
                if self.by_name.contains_key(name) { "ocf.dat does not name it" } else { "pcf.dat does not define it" };
            self.database.notes.push(rows[0].place.note(name, format_args!("its checks are left out: {why}")));
        }
    }

    fn checks_of(&mut self, owner: usize, head: &Row, mut rows: Vec<&Row>) -> Result<(), String> {
        let count = head.field(ocf::NBCHCK);
        let persist = count.parse().map_err(|_| format!("OCF_NBCHCK is `{count}`, not a number of samples"))?;
        let is_raw = match head.field(ocf::INTER) {
            "U" | "u" => true,
            "C" | "c" => false,
            other => return Err(format!("OCF_INTER is `{other}`, not U for raw or C for calibrated")),
        };
        if rows.len() > adp_lang::limits::BLOCKS {
            return Err(format!("there are more than {}", adp_lang::limits::BLOCKS));
        }
        rows.sort_by_key(|row| row.field(ocp::POS).parse::<u32>().ok());
        let mut entries = Vec::new();
        for row in rows {
            match self.entry(row) {
                Ok(entry) => entries.push(entry),
                Err(why) => self.database.note(&row.place, owner, format_args!("a check is left out: {why}")),
            }
        }
        for suffix in ["", "_delta", "_event"] {
            let entries: Vec<_> = entries.iter().filter(|entry| entry.suffix == suffix).collect();
            if entries.is_empty() {
                continue;
            }
            let is_delta = suffix == "_delta";
            let is_status = |entry: &&Entry| {
                let [low, high] = [ocp::LVALU, ocp::HVALU].map(|field| entry.row.field(field));
                high.is_empty() || high == low
            };
            let has_states = matches!(self.database.parameters[owner].kind, Kind::States(_));
            let expects = has_states && !is_delta && (!is_raw || entries.iter().all(is_status));
            let numbers: Vec<_> = entries.iter().flat_map(|it| Number::parse(it.row.field(ocp::LVALU))).collect();
            let expected: Vec<_> = numbers.iter().filter(|_| expects).collect();
            let subject = if is_raw { self.database.raw_of(owner, &expected) } else { owner };
            let cases = self.cases(owner, &entries, expects.then_some(is_raw));
            let measure =
                if is_delta { Measure::Change { per_second: false, in_percent: false } } else { Measure::Value };
            let check = Check { suffix, subject, measure, persist, ..Check::new(owner, cases, head.place.clone()) };
            self.database.checks.push(check);
        }
        Ok(())
    }

    fn entry<'t>(&mut self, row: &'t Row) -> Result<Entry<'t>, String> {
        let (suffix, severity) = match row.field(ocp::TYPE).to_ascii_uppercase().as_str() {
            "S" => ("", Severity::Warning),
            "H" => ("", Severity::Critical),
            "D" => ("_delta", Severity::Warning),
            "E" => ("_event", Severity::Watch),
            "C" => return Err("status consistency needs the history of commands".into()),
            other => return Err(format!("OCP_TYPE is `{other}`, not S, H, D, E or C")),
        };
        Ok(Entry { row, suffix, severity, guard: self.raw_equals(row.field(ocp::RLCHK), row.field(ocp::VALPAR))? })
    }

    /// Of each severity, the first check that is applicable applies. If states are `expected`, all with its condition
    /// do, and that says whether they are raw.
    fn cases(&mut self, owner: usize, entries: &[&Entry], expected: Option<bool>) -> Vec<Case> {
        let mut alarms = Vec::<(&Option<Condition>, Alarm)>::new();
        for Entry { row, severity, guard, .. } in entries {
            let earlier =
                alarms.iter_mut().find(|(own, it)| it.severity == *severity && (own.is_none() || *own == guard));
            let why = match (region(row, expected), earlier) {
                (Ok(region), None) => {
                    alarms.push((guard, Alarm { severity: *severity, region, place: row.place.clone() }));
                    continue;
                }
                (Ok(Region::NotAmong(more)), Some((own, Alarm { region: Region::NotAmong(states), .. })))
                    if *own == guard =>
                {
                    states.extend(more);
                    continue;
                }
                (Ok(_), Some(_)) => "an earlier one of its type always comes first".into(),
                (Err(why), _) => why,
            };
            self.database.note(&row.place, owner, format_args!("a check is left out: {why}"));
        }
        let mut cases = Vec::<Case>::new();
        let (always, guarded): (Vec<_>, Vec<_>) = alarms.into_iter().partition(|(guard, _)| guard.is_none());
        for (guard, alarm) in guarded.into_iter().chain(always.iter().cloned()) {
            match cases.iter_mut().find(|case| case.guard == *guard) {
                Some(case) => case.alarms.push(alarm),
                None => cases.push(Case { guard: guard.clone(), place: alarm.place.clone(), alarms: vec![alarm] }),
            }
        }
        for case in &mut cases {
            for (_, alarm) in &always {
                if case.alarms.iter().all(|own| own.severity != alarm.severity) {
                    case.alarms.push(alarm.clone());
                }
            }
        }
        cases
    }
}

/// A value on a limit is within it.
fn region(row: &Row, expected: Option<bool>) -> Result<Region, String> {
    let end = |field| match row.field(field) {
        "" => Ok(Bound::Unbounded),
        text => Number::parse(text).map(Bound::Included),
    };
    Ok(match (expected, row.field(ocp::LVALU)) {
        (Some(true), value) => Region::NotAmong(vec![Operand::Number(Number::parse(value)?)]),
        (Some(false), label) => Region::NotAmong(vec![Operand::Label(label.into())]),
        (None, _) => Region::Outside(end(ocp::LVALU)?, end(ocp::HVALU)?),
    })
}
