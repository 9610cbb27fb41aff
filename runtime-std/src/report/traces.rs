//! Traces as text that reads back exactly.

use adp_program::{Program, Term, Type};
use serde_json::Value as Json;

use super::csv_cell;
use super::json::Scalar;
use super::jsonl::open_object;
use crate::telemetry::Clock;
use crate::{Traces, Value};

/// Writes a program's traces, a line for each row.
#[derive(Debug)]
pub struct TraceWriter<'p> {
    program: &'p Program,
    clock: Clock,
    /// For JSON Lines, what goes before each term's value.
    keys: Option<Vec<String>>,
    /// Each term's last value among the rows that were passed over.
    passed: Vec<Value>,
}

/// The brackets keep a signal named `time` apart from the times.
pub(super) fn name(term: &Term) -> &str {
    if term.text == "time" { "(time)" } else { &term.text }
}

impl<'p> TraceWriter<'p> {
    /// CSV, in which unknown is `NaN` and a term without a point has an empty cell.
    pub fn csv(program: &'p Program, clock: Clock) -> Self {
        Self { program, clock, keys: None, passed: vec![Value::UNKNOWN; program.traces.len()] }
    }

    /// JSON Lines, in which unknown is `null` and a term without a point has no key.
    pub fn jsonl(program: &'p Program, clock: Clock) -> Self {
        let keys = program.traces.iter().map(|term| format!(",{}:", Json::from(name(term))));
        Self { keys: Some(keys.collect()), ..Self::csv(program, clock) }
    }

    /// What goes first, even if there are no rows.
    pub fn heading(&self) -> String {
        if self.keys.is_some() {
            return String::new();
        }
        let mut out = String::from(if self.clock == Clock::Dates { "time" } else { "time (s)" });
        for term in &self.program.traces {
            let header = match &term.ty {
                Type::Real(unit) if !unit.is_empty() => format!("{} ({unit})", name(term)),
                _ => name(term).into(),
            };
            out.extend([",", &csv_cell(&header)]);
        }
        out + "\n"
    }

    /// Notes rows that are not to be written.
    pub fn pass_over(&mut self, traces: &Traces) {
        for (passed, column) in self.passed.iter_mut().zip(&traces.columns).filter(|(_, it)| !it.rows.is_empty()) {
            *passed = column.value(column.rows.len() - 1);
        }
    }

    /// The values that those rows leave standing at a time, for people.
    pub fn standing(&self, start: crate::Time) -> String {
        let terms = self.program.traces.iter().zip(&self.passed);
        let lines =
            terms.map(|(term, &value)| format!("  {} = {}\n", term.text, term.ty.show(value, &self.program.enums)));
        format!("already standing just before {}:\n{}", super::instant(self.clock, start), lines.collect::<String>())
    }

    /// Appends every row.
    pub fn write(&self, out: &mut String, traces: &Traces) {
        let mut points = vec![0; traces.columns.len()];
        for (row, &time) in (0..).zip(&traces.times) {
            match self.keys {
                None => _ = self.clock.write(out, time),
                Some(_) => open_object(out, self.clock, time),
            }
            for (index, (column, point)) in traces.columns.iter().zip(&mut points).enumerate() {
                let value = (column.rows.get(*point) == Some(&row)).then(|| column.value(*point));
                *point += usize::from(value.is_some());
                let ty = &self.program.traces[index].ty;
                match (&self.keys, value) {
                    (None, None) => out.push(','),
                    (None, Some(value)) => self.cell(out, ty, value),
                    (Some(_), None) => {}
                    (Some(keys), Some(value)) => {
                        out.push_str(&keys[index]);
                        Scalar::of(self.program, ty, value).push(out);
                    }
                }
            }
            out.push_str(if self.keys.is_some() { "}\n" } else { "\n" });
        }
    }

    fn cell(&self, out: &mut String, ty: &Type, value: Value) {
        out.push(',');
        match (ty, Scalar::of(self.program, ty, value)) {
            (_, Scalar::Null) => out.push_str("NaN"),
            (Type::Real(_), Scalar::Text(infinity)) => out.push_str(infinity),
            (Type::Enum(_), _) => out.push_str(&csv_cell(&ty.show(value, &self.program.enums).to_string())),
            (_, scalar) => scalar.push(out),
        }
    }
}
