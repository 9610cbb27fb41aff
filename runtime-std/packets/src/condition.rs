//! Match criteria and dynamic numbers, with their constants read once.

use adp_xtce::{
    Comparison, Criteria, Database, Integer, Kind, Number, Operand, Operator, ParameterId, Part, Problem, Reference,
};

use crate::Value;

#[derive(Clone, Debug)]
pub enum Condition {
    Constant(Reference, Operator, Value),
    Pair(Reference, Operator, Reference),
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Broken(Problem),
}

impl Condition {
    pub fn new(database: &Database, criteria: &Criteria) -> Self {
        let each = |all: &[Criteria]| all.iter().map(|criteria| Self::new(database, criteria)).collect();
        match criteria {
            Criteria::Compare(comparison) => Self::compare(database, comparison).unwrap_or_else(Self::Broken),
            Criteria::All(all) => Self::All(each(all)),
            Criteria::Any(any) => Self::Any(each(any)),
        }
    }

    pub fn of_part(database: &Database, criteria: &Part<Criteria>) -> Self {
        criteria.as_ref().map_or_else(|problem| Self::Broken(problem.clone()), |it| Self::new(database, it))
    }

    fn compare(database: &Database, &Comparison { left, operator, ref right, line }: &Comparison) -> Part<Self> {
        let left = simplified(database, left, line)?;
        Ok(match right {
            Operand::Parameter(right) => Self::Pair(left, operator, simplified(database, *right, line)?),
            Operand::Value(text) => {
                let value = constant(database, left.parameter, text).map_err(|cause| Problem::new(line, cause))?;
                Self::Constant(left, operator, value)
            }
        })
    }

    pub fn reads(&self, into: &mut Vec<ParameterId>) {
        match self {
            Self::Constant(left, ..) => into.push(left.parameter),
            Self::Pair(left, _, right) => into.extend([left.parameter, right.parameter]),
            Self::All(all) | Self::Any(all) => all.iter().for_each(|condition| condition.reads(into)),
            Self::Broken(_) => {}
        }
    }

    pub fn reads_only(&self, allowed: &impl Fn(ParameterId) -> bool) -> bool {
        match self {
            Self::Constant(left, ..) => allowed(left.parameter),
            Self::Pair(left, _, right) => allowed(left.parameter) && allowed(right.parameter),
            Self::All(all) | Self::Any(all) => all.iter().all(|condition| condition.reads_only(allowed)),
            Self::Broken(_) => false,
        }
    }

    /// The raw values that it demands.
    pub fn demands(&self) -> Vec<(ParameterId, i128)> {
        match self {
            Self::Constant(left, Operator::Eq, Value::Number(Number::Int(value))) if !left.calibrated => {
                vec![(left.parameter, *value)]
            }
            Self::All(all) => all.iter().flat_map(Self::demands).collect(),
            _ => Vec::new(),
        }
    }
}

/// Refers to the raw value wherever calibration changes nothing.
fn simplified(database: &Database, reference: Reference, line: u32) -> Part<Reference> {
    if reference.instance != 0 {
        return Err(Problem::new(line, "an `instance` other than 0 is not supported"));
    }
    let ty = database.type_of(reference.parameter)?;
    let plain = matches!((&ty.kind, &ty.encoding), (Ok(Kind::Integer), Some(Ok(it))) if !it.is_calibrated());
    Ok(Reference { calibrated: reference.calibrated && !plain, ..reference })
}

/// Reads `text` as a value of a parameter.
pub fn constant(database: &Database, parameter: ParameterId, text: &str) -> Result<Value, String> {
    let kind = database.type_of(parameter).and_then(|ty| ty.kind.as_ref().map_err(Clone::clone));
    let label = |number| Value::Label(text.into(), Number::Int(number));
    let value = match kind.map_err(|problem| problem.message)? {
        Kind::String => Some(Value::Text(text.to_owned())),
        Kind::Enumerated(all) => all.iter().find(|it| it.label == text).map(|it| label(it.value)),
        Kind::Boolean(labels) => {
            let named = |labels: [&str; 2]| labels.iter().position(|it| it.eq_ignore_ascii_case(text));
            named([&labels[0], &labels[1]])
                .or(named(["false", "true"]))
                .map(|number| Value::Label(labels[number].as_str().into(), Number::Int(number as i128)))
        }
        Kind::Binary => {
            i128::from_str_radix(text.trim_start_matches("0x"), 16).ok().map(|it| Value::Number(Number::Int(it)))
        }
        _ => None,
    };
    let value = value.or_else(|| Number::parse(text).map(Value::Number));
    value.ok_or_else(|| format!("`{text}` is not a value of `{}`", database[parameter].label()))
}

/// A size, a count or a position.
#[derive(Clone, Debug)]
pub enum Count {
    Fixed(i64),
    Linear(Reference, f64, f64),
    Lookup(Vec<(Condition, i64)>, Option<i64>),
}

impl Count {
    pub fn new(database: &Database, integer: &Integer, line: u32) -> Part<Self> {
        Ok(match integer {
            Integer::Fixed(value) => Self::Fixed(*value),
            Integer::Dynamic { of, slope, intercept } => {
                Self::Linear(simplified(database, *of, line)?, *slope, *intercept)
            }
            Integer::Lookup(cases, default) => Self::Lookup(
                cases.iter().map(|(when, value)| (Condition::new(database, when), *value)).collect(),
                *default,
            ),
        })
    }

    pub fn reads(&self, into: &mut Vec<ParameterId>) {
        match self {
            Self::Fixed(_) => {}
            Self::Linear(of, ..) => into.push(of.parameter),
            Self::Lookup(cases, _) => cases.iter().for_each(|case| case.0.reads(into)),
        }
    }
}
