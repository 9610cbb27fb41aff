//! A check as a `limit`, or as a `rule`.

use adp_units::Unit;

use super::Writer;
use super::bounds::Scale;
use super::channels::Type;
use super::guard::can_apply;
use crate::Note;
use crate::model::{Check, Measure, Region};

pub struct Limit {
    /// All that follows its name.
    pub text: String,
    /// The parameters under it.
    pub reads: Vec<usize>,
}

fn has_default(check: &Check) -> bool {
    check.cases.last().is_some_and(|case| case.guard.is_none() && !case.alarms.is_empty())
}

/// `of` says whose samples count.
fn settings(check: &Check, of: &str) -> String {
    let waits = [("persist", check.persist), ("clear after", check.clear)].into_iter().filter(|(_, count)| *count > 1);
    let waits = waits.map(|(setting, count)| format!("{setting} {count} samples{of}\n"));
    waits.chain(check.disabled.then(|| "disabled\n".into())).collect()
}

impl Writer<'_> {
    /// A rule has no blocks, so each line says that its context is the first to hold.
    pub(super) fn rule(&self, check: &Check) -> Result<Option<Limit>, String> {
        let (mut body, mut reads, mut earlier) = (String::new(), Vec::new(), String::new());
        for case in
            check.cases.iter().take(check.cases.iter().rposition(|it| !it.alarms.is_empty()).map_or(0, |it| it + 1))
        {
            let guard =
                case.guard.as_ref().map(|guard| self.guard(guard, has_default(check))).transpose()?.map(|it| it.0);
            let context = guard.iter().fold(earlier.clone(), |earlier, guard| format!("{earlier}({guard}) and "));
            for alarm in &case.alarms {
                let Region::When(condition) = &alarm.region else { continue };
                let text = self.condition(condition)?.0;
                let text = if context.is_empty() { text } else { format!("{context}({text})") };
                body += &format!("{} when {text}\n", alarm.severity.name());
                condition.reads(&mut reads);
            }
            case.guard.iter().for_each(|guard| guard.reads(&mut reads));
            earlier.extend(guard.map(|guard| format!("not ({guard}) and ")));
        }
        if check.persist.max(check.clear) > 1 {
            reads.push(self.ty(check.subject).map(|_| check.subject)?);
        }
        let settings = settings(check, &format!(" of {}", self.names[check.subject]));
        Ok((!body.is_empty()).then(|| Limit { text: format!("{{\n{body}{settings}}}\n"), reads }))
    }

    /// What a check judges, and the numbers that its bounds are.
    fn subject(&self, check: &Check, ty: &Type) -> Result<(String, Scale), String> {
        let (name, is_int) = (&self.names[check.subject], matches!(ty, Type::Int));
        let Measure::Change { per_second, in_percent } = check.measure else {
            return Ok((name.clone(), Scale { is_int, is_size: false, unit: ty.after_number() }));
        };
        if self.types.size(ty).is_some() {
            return Err("a state has no size of change".into());
        }
        let (function, unit) = (if per_second { "rate" } else { "delta" }, ty.after_number());
        let difference = Unit::parse(unit.trim()).map_or(unit.trim().into(), |unit| unit.of_differences().to_string());
        let (subject, unit) = match in_percent {
            // The share is of the number as the source has it, whatever the zero of its unit.
            true if !unit.is_empty() => (format!("abs({function}({name}) / (prev({name}) - 0{unit}))"), "%".into()),
            true => (format!("abs({function}({name}) / prev({name}))"), "%".into()),
            false => (format!("abs({function}({name}))"), difference),
        };
        let unit = match (unit.is_empty(), per_second) {
            (true, false) => String::new(),
            (true, true) => " Hz".into(),
            (false, false) => format!(" {unit}"),
            (false, true) => format!(" {unit}/s"),
        };
        Ok((subject, Scale { is_int: is_int && !per_second && !in_percent, is_size: true, unit }))
    }

    /// `Ok(None)` if nothing is left that could alarm.
    pub(super) fn limit(&self, check: &Check, notes: &mut Vec<Note>) -> Result<Option<Limit>, String> {
        let (ty, owner) = (self.ty(check.subject)?, &self.columns[check.owner]);
        let (subject, scale) = self.subject(check, ty)?;
        let mut cases = Vec::new();
        for case in &check.cases {
            match case.guard.as_ref().map(|guard| self.guard(guard, has_default(check))).transpose() {
                Ok(guard) => cases.push((case, guard)),
                Err(why) => notes.push(case.place.note(owner, format_args!("a context's limits are left out: {why}"))),
            }
        }
        let applies = can_apply(&cases.iter().map(|(_, guard)| guard.as_ref().map(|it| &it.1)).collect::<Vec<_>>());
        let mut blocks = Vec::new();
        for ((case, guard), applies) in cases.into_iter().zip(applies) {
            if !applies {
                let why = "limits are left out that never apply: their context cannot hold, or others come first";
                notes.extend(case.alarms.first().map(|_| case.place.note(owner, why)));
                continue;
            }
            let mut remarks = Vec::new();
            let lines = match self.types.size(ty) {
                Some(size) => self.state_lines(ty, size, &case.alarms, &mut remarks),
                None => scale.lines(&case.alarms, &mut remarks),
            };
            notes.extend(remarks.into_iter().map(|(alarm, remark)| alarm.place.note(owner, remark)));
            blocks.push((case, guard.map(|it| it.0), lines));
        }
        // An empty block matters only by keeping later ones from applying.
        while blocks.pop_if(|(.., lines)| lines.is_empty()).is_some() {}

        let (mut body, mut reads) = (String::new(), vec![check.subject]);
        for (case, guard, lines) in &blocks {
            let lines: String = lines.iter().flat_map(|line| [line, "\n"]).collect();
            case.guard.iter().for_each(|guard| guard.reads(&mut reads));
            body += &match guard {
                Some(guard) if lines.is_empty() => format!("when {guard} {{}}\n"),
                Some(guard) => format!("when {guard} {{\n{lines}}}\n"),
                None if blocks.len() > 1 => format!("otherwise {{\n{lines}}}\n"),
                None => lines,
            };
        }
        if blocks.last().is_some_and(|(_, guard, _)| guard.is_some()) {
            body += "otherwise {}\n";
        }
        body += &settings(check, "");
        Ok((!blocks.is_empty()).then(|| Limit { text: format!("on {subject} {{\n{body}}}\n"), reads }))
    }
}
