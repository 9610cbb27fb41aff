//! An XTCE database: its parameters and conditions here, and their alarms in `alarms`.

mod alarms;

use std::path::Path;
use std::rc::Rc;

use adp_lang::policy::Comparison;
use adp_project::FileError;
use adp_xtce::{self as xtce, Criteria, Form, Format, ParameterId, Part, Problem};

use crate::model::{Condition, Database, Kind, Operand, Parameter, State, States};
use crate::number::Number;
use crate::{Place, files};

/// Parameters have the same indices in both databases.
struct Reader<'x> {
    source: &'x xtce::Database,
    file: Rc<str>,
    database: Database,
}

pub fn read(path: &Path) -> Result<Database, FileError> {
    let source = xtce::Database::parse(&adp_project::read(path)?).map_err(|problem| FileError::new(path, problem))?;
    let mut reader = Reader { source: &source, file: files::name(path).into(), database: Database::default() };
    for problem in &source.skipped {
        reader.database.notes.push(reader.place(problem.line).note("left out", &problem.message));
    }
    for parameter in &source.parameters {
        reader.database.add(reader.parameter(parameter));
    }
    for (index, parameter) in source.parameters.iter().enumerate() {
        let valid =
            parameter.valid_when.as_ref().map(|valid| reader.condition(valid.as_ref().map_err(Problem::clone)?));
        reader.database.parameters[index].valid = valid.and_then(|valid| reader.keep(index, "its validity", valid));
        if let Some(ty) = reader.keep(index, "any alarm that it has", source.type_of(ParameterId(index))) {
            reader.alarms(index, ty);
        }
    }
    Ok(reader.database)
}

/// Whether an alarm's range has an end among whole numbers that reals cannot tell apart.
fn has_huge_bound(ty: &xtce::Type) -> bool {
    let alarms = ty.default_alarm.iter().chain(ty.context_alarms.iter().map(|context| &context.alarm)).flatten();
    let is_huge = |end: xtce::Bound| end.value.whole().is_some_and(|it| it.unsigned_abs() >> f64::MANTISSA_DIGITS > 0);
    alarms.flat_map(|alarm| alarm.checks.iter().flatten()).any(|check| {
        matches!(check.test, xtce::Test::Range { range, .. } if range.min.into_iter().chain(range.max).any(is_huge))
    })
}

/// The kind of the numbers on the wire.
fn raw_kind(ty: &xtce::Type) -> Option<Kind> {
    match ty.encoding.as_ref()?.as_ref().ok()?.form {
        Form::Number(_, Ok(Format::Ieee | Format::Mil1750)) => Some(Kind::Real),
        Form::Number(bits, ref format) => Some(Kind::Integer { bits, signed: *format != Ok(Format::Unsigned) }),
        _ => Some(Kind::Other("not sent as a number")),
    }
}

fn kind(ty: &xtce::Type, is_calibrated: bool) -> Kind {
    let states = |states| Kind::States(States { name: ty.name.clone(), states });
    match &ty.kind {
        Ok(xtce::Kind::Integer) if !is_calibrated => match raw_kind(ty) {
            Some(kind @ Kind::Integer { .. }) => kind,
            _ => Kind::Integer { bits: if ty.units.is_empty() || has_huge_bound(ty) { 64 } else { 32 }, signed: true },
        },
        Ok(xtce::Kind::Integer | xtce::Kind::Float) => Kind::Real,
        Ok(xtce::Kind::Enumerated(labels)) => {
            states(labels.iter().map(|it| State { label: it.label.clone(), values: Some(it.value..=it.max) }).collect())
        }
        Ok(xtce::Kind::Boolean(labels)) if labels.iter().map(|it| truth(it)).eq([Some(0), Some(1)]) => Kind::Truth,
        Ok(xtce::Kind::Boolean(labels)) => {
            states(labels.iter().zip(0..).map(|(it, at)| State { label: it.clone(), values: Some(at..=at) }).collect())
        }
        Ok(xtce::Kind::String) => Kind::Other("text"),
        Ok(xtce::Kind::Binary) => Kind::Other("binary"),
        Ok(xtce::Kind::AbsoluteTime(_) | xtce::Kind::RelativeTime(_)) => Kind::Other("a time"),
        Ok(xtce::Kind::Aggregate(_)) => Kind::Other("an aggregate"),
        Ok(xtce::Kind::Array(..)) => Kind::Other("an array"),
        Err(_) => Kind::Other("of a type that cannot be read"),
    }
}

fn truth(word: &str) -> Option<i128> {
    ["false", "true"].into_iter().zip(0..).find(|(own, _)| own.eq_ignore_ascii_case(word)).map(|(_, value)| value)
}

impl Reader<'_> {
    fn place(&self, line: u32) -> Place {
        Place { file: self.file.clone(), line }
    }

    /// A part of a parameter, or else a note of why it is left out.
    fn keep<T>(&mut self, index: usize, what: &str, part: Result<T, impl std::borrow::Borrow<Problem>>) -> Option<T> {
        let note = |Problem { line, message }: &Problem| (self.place(*line), format!("{what} is left out: {message}"));
        part.map_err(|problem| note(problem.borrow()))
            .map_err(|(place, text)| self.database.note(&place, index, text))
            .ok()
    }

    fn parameter(&self, source: &xtce::Parameter) -> Parameter {
        let mut parameter = Parameter {
            name: source.name.clone(),
            path: source.path.clone(),
            place: self.place(source.line),
            kind: Kind::Other("of a type that does not exist"),
            ..Parameter::default()
        };
        let Ok(ty) = source.ty.as_ref().map(|&ty| &self.source[ty]) else { return parameter };
        let is_calibrated = matches!(&ty.encoding, Some(Ok(encoding)) if encoding.is_calibrated());
        let is_array =
            |id: ParameterId| matches!(self.source.type_of(id).map(|it| &it.kind), Ok(Ok(xtce::Kind::Array(..))));
        let is_element = std::iter::successors(source.parent, |&parent| self.source[parent].parent).any(is_array);
        parameter.kind = if is_element { Kind::Other("part of an array") } else { kind(ty, is_calibrated) };
        parameter.raw = raw_kind(ty).filter(|_| is_calibrated || matches!(parameter.kind, Kind::States(_)));
        parameter.description = source.description.clone().or(ty.description.clone()).unwrap_or_default();
        parameter.unit = ty.unit().unwrap_or_default();
        if ty.valid.is_some() {
            parameter
                .caveats
                .push("its ValidRange is left out, so that a value beyond it still raises its alarms".into());
        }
        parameter
    }

    /// A calibrated value of a parameter.
    fn operand(&self, index: usize, text: &str) -> Operand {
        let is_label = |States { states, .. }: &States| states.iter().any(|state| state.label == text);
        let number = xtce::Number::parse(text).filter(|it| !it.to_f64().is_nan()).map(number);
        let is_boolean =
            matches!(self.source.type_of(ParameterId(index)).map(|it| &it.kind), Ok(Ok(xtce::Kind::Boolean(_))));
        match (&self.database.parameters[index].kind, number.or(truth(text).filter(|_| is_boolean).map(Number::whole)))
        {
            (Kind::States(states), _) if is_label(states) => Operand::Label(text.into()),
            (_, number) => number.map_or_else(|| Operand::Label(text.into()), Operand::Number),
        }
    }

    fn condition(&mut self, criteria: &Criteria) -> Part<Condition> {
        let mut each = |parts: &[Criteria]| parts.iter().map(|part| self.condition(part)).collect::<Part<_>>();
        let xtce::Comparison { left, operator, right, line } = match criteria {
            Criteria::All(parts) => return each(parts).map(Condition::All),
            Criteria::Any(parts) => return each(parts).map(Condition::Any),
            Criteria::Compare(comparison) => comparison,
        };
        let (xtce::Operand::Value(text), 0) = (right, left.instance) else {
            return Err(Problem::new(*line, "it compares two parameters, or an earlier sample"));
        };
        let comparison = Comparison::ALL.into_iter().find(|it| it.symbol() == operator.symbol());
        let comparison = comparison.expect("both have the six comparisons");
        let index = left.parameter.0;
        Ok(match self.operand(index, text) {
            Operand::Number(value) if !left.calibrated => {
                Condition::Compare(self.database.raw_of(index, &[&value]), comparison, Operand::Number(value))
            }
            operand => Condition::Compare(index, comparison, operand),
        })
    }
}

fn number(number: xtce::Number) -> Number {
    match number {
        xtce::Number::Int(whole) if whole.unsigned_abs() <= u64::MAX.into() => Number::whole(whole),
        other => Number::real(other.to_f64()),
    }
}
