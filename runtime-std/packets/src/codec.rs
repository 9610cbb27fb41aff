//! What it takes to read one parameter and to give it its meaning.

use std::sync::Arc;

use adp_xtce::{
    Database, Encoding, Form, Format, Kind, Number, ParameterId, Part, Problem, Reference, Type, ValidRange,
};

use crate::Value;
use crate::bits::{self, Numeric};
use crate::calibrate::Curve;
use crate::condition::Condition;
use crate::text::Characters;
use crate::tick::{Tick, epoch};

#[derive(Clone, Debug)]
pub struct Codec {
    pub wire: Wire,
    /// Raw values do not need this, so a problem in it waits until it is used.
    pub meaning: Part<Meaning>,
    /// Each calibrator with its context, and last the default.
    pub curves: Vec<(Option<Condition>, Part<Curve>)>,
    pub valid: Option<Part<ValidRange>>,
    pub valid_when: Option<Condition>,
}

#[derive(Clone, Debug)]
pub enum Wire {
    Number(Numeric),
    Text(Characters),
    Binary,
}

#[derive(Clone, Debug)]
pub enum Meaning {
    /// The raw value itself.
    Raw,
    Number,
    /// By rising first value: the first and last values, and the label.
    Labels(Vec<(i128, i128, Arc<str>)>),
    Boolean([Arc<str>; 2]),
    Time {
        tick: Tick,
        zero: i128,
        dated: bool,
        after: Option<Reference>,
    },
}

/// The type of a parameter, or of the elements of an array.
pub fn element_type(database: &Database, parameter: ParameterId) -> Part<&Type> {
    let mut ty = database.type_of(parameter)?;
    for _ in 0..adp_xtce::MAX_DEPTH {
        let Ok(Kind::Array(element, _)) = ty.kind else { return Ok(ty) };
        ty = &database[element];
    }
    Err(Problem::new(ty.line, format!("the array type `{}` contains itself", ty.name)))
}

pub fn encoding(ty: &Type) -> Part<&Encoding> {
    let missing = || Problem::new(ty.line, format!("the type `{}` has no data encoding", ty.name));
    ty.encoding.as_ref().ok_or_else(|| ty.kind.clone().err().unwrap_or_else(missing))?.as_ref().map_err(Clone::clone)
}

impl Codec {
    pub fn new(database: &Database, parameter: ParameterId) -> Part<Self> {
        let ty = element_type(database, parameter)?;
        let encoding = encoding(ty)?;
        let wire = match &encoding.form {
            Form::Number(bits, format) => Wire::Number(Numeric::new(*bits, format.clone()?, encoding)?),
            Form::Text(text) => Wire::Text(Characters::new(text, encoding)?),
            Form::Binary(_) => Wire::Binary,
        };
        let contexts = encoding.context_calibrators.iter().map(|context| match context {
            Ok((when, calibrator)) => (Some(Condition::new(database, when)), Curve::new(calibrator, encoding.line)),
            Err(problem) => (Some(Condition::Broken(problem.clone())), Err(problem.clone())),
        });
        let default = encoding.calibrator.clone().map(|it| (None, it.and_then(|it| Curve::new(&it, encoding.line))));
        let mut owners = std::iter::successors(Some(parameter), |&member| database[member].parent);
        let valid_when = owners.find_map(|owner| database[owner].valid_when.as_ref());
        Ok(Self {
            wire,
            meaning: meaning(ty),
            curves: contexts.chain(default).collect(),
            valid: ty.valid.clone(),
            valid_when: valid_when.map(|criteria| Condition::of_part(database, criteria)),
        })
    }

    /// The parameters that its meaning or its validity depends on.
    pub fn reads(&self, into: &mut Vec<ParameterId>) {
        let contexts = self.curves.iter().filter_map(|curve| curve.0.as_ref());
        contexts.chain(&self.valid_when).for_each(|condition| condition.reads(into));
        let curves = self.curves.iter().filter_map(|curve| curve.1.as_ref().ok());
        into.extend(curves.flat_map(Curve::reads).map(|other| other.parameter));
        if let Ok(Meaning::Time { after: Some(other), .. }) = self.meaning {
            into.push(other.parameter);
        }
    }

    /// How it is laid out, if its raw value is just its bits.
    #[inline]
    pub fn unsigned(&self) -> Option<&Numeric> {
        if let Wire::Number(it @ Numeric { format: Format::Unsigned, .. }) = &self.wire { Some(it) } else { None }
    }

    #[inline]
    pub fn raw(&self, packet: &[u8], start: usize, size: usize) -> Value {
        match &self.wire {
            Wire::Number(numeric) => numeric.read(packet, start).map_or(Value::Invalid, Value::Number),
            Wire::Text(characters) => characters.read(packet, start, size),
            Wire::Binary => Value::Bytes(bits::bytes(packet, start, size)),
        }
    }
}

fn meaning(ty: &Type) -> Part<Meaning> {
    Ok(match ty.kind.as_ref().map_err(Clone::clone)? {
        Kind::Integer | Kind::Float => Meaning::Number,
        Kind::Enumerated(all) => {
            let mut labels: Vec<_> = all.iter().map(|it| (it.value, it.max, it.label.as_str().into())).collect();
            labels.sort_by_key(|label| label.0);
            Meaning::Labels(labels)
        }
        Kind::Boolean(labels) => Meaning::Boolean(labels.each_ref().map(|label| label.as_str().into())),
        Kind::AbsoluteTime(time) | Kind::RelativeTime(time) => {
            let unknown = |text| Problem::new(ty.line, format!("the epoch `{text}` is not supported"));
            let start = time.epoch.as_deref().map_or(Ok(0), |text| epoch(text).ok_or_else(|| unknown(text)))?;
            let offset = Tick::new(time.unit).nanoseconds(Number::Float(time.offset)).unwrap_or(0);
            Meaning::Time {
                tick: Tick::new(time.unit * time.scale),
                zero: start + offset,
                dated: time.epoch.is_some(),
                after: time.after,
            }
        }
        Kind::String | Kind::Binary | Kind::Aggregate(_) | Kind::Array(..) => Meaning::Raw,
    })
}
