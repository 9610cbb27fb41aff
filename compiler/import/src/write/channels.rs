//! Parameters as channels: their types, and the enums and units that those need.

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::{distinct, identifier};
use super::units::Units;
use crate::model::{Kind, Operand, Parameter, States};
use crate::number::Key;

/// A label for more raw values than this gets a variant for the first of them only.
const WIDEST_LABEL: i128 = 16;
/// Past this many labels with the same letters, a count tells them apart.
const MOST_ALIKE: usize = 8;
const MOST_STATES: usize = 4_096;
/// No unit has a longer name, and failing to parse one is slow.
const LONGEST_UNIT: usize = 10;

pub struct Variant {
    pub name: String,
    pub label: String,
    pub number: Option<i128>,
}

pub struct Enum {
    pub name: String,
    pub variants: Vec<Variant>,
    pub remarks: Vec<String>,
}

#[derive(Clone)]
pub enum Type {
    /// With its unit, or an empty one.
    Real(String),
    Int,
    Bool,
    Enum(usize),
}

/// The types of the parameters that have been asked about.
#[derive(Default)]
pub struct Types {
    pub units: Units,
    pub enums: Vec<Enum>,
    known: FxHashMap<States, usize>,
}

impl Types {
    /// A parameter's type, and what is lost by it.
    pub fn of(&mut self, parameter: &Parameter) -> Result<(Type, Vec<String>), String> {
        let mut remarks = parameter.caveats.clone();
        let ty = match &parameter.kind {
            Kind::Other(what) => return Err(format!("`{}` is {what}, which no channel can hold", parameter.name)),
            Kind::States(states) if states.states.is_empty() => {
                return Err(format!("`{}` has no states", parameter.name));
            }
            Kind::States(states) if states.states.len() > MOST_STATES => {
                return Err(format!("`{}` has more than {MOST_STATES} states", parameter.name));
            }
            Kind::Truth => Type::Bool,
            Kind::States(states) => {
                let index = *self.known.entry(states.clone()).or_insert(self.enums.len());
                if index == self.enums.len() {
                    self.enums.push(enumeration(states));
                }
                Type::Enum(index)
            }
            &Kind::Integer { bits, signed } if bits > f64::MANTISSA_DIGITS => {
                if !parameter.unit.is_empty() {
                    remarks.push(format!("it is an `int` to stay exact, so it lacks its unit `{}`", parameter.unit));
                }
                if bits >= 64 && !signed {
                    remarks.push("a sample of 2^63 or more is invalid".into());
                }
                Type::Int
            }
            kind => {
                let (unit, remark) = self.units.translate(&parameter.unit, &parameter.unit_name);
                remarks.extend(remark);
                if unit.is_empty() && matches!(kind, Kind::Integer { .. }) { Type::Int } else { Type::Real(unit) }
            }
        };
        Ok((ty, remarks))
    }

    /// Gives the enums names that no other enum, unit or type has.
    pub fn name_enums(&mut self) {
        let text = |own: &Enum| {
            let name = identifier(&own.name);
            let is_taken = ["int", "bool", "number"].contains(&name.as_str())
                || name.len() <= LONGEST_UNIT && adp_units::Unit::parse(&name).is_ok()
                || self.units.own.contains(&name);
            let labels: String = own.variants.iter().map(|it| format!("{} {:?},", it.label, it.number)).collect();
            (if is_taken { name + "_State" } else { own.name.clone() }, labels)
        };
        let names = distinct(&self.enums.iter().map(text).collect::<Vec<_>>());
        self.enums.iter_mut().zip(names).for_each(|(own, name)| own.name = name);
    }

    /// For a truth or an enum, how many values it has. Their keys count from 0.
    pub fn size(&self, ty: &Type) -> Option<usize> {
        match ty {
            Type::Bool => Some(2),
            Type::Enum(index) => Some(self.enums[*index].variants.len()),
            _ => None,
        }
    }

    /// The raw number of one of those values.
    pub fn number(&self, ty: &Type, key: usize) -> Option<Key> {
        if let Type::Enum(index) = ty { self.enums[*index].variants[key].number } else { Some(key as Key) }
    }

    /// Whether an operand stands for one of those values.
    pub fn is(&self, ty: &Type, key: usize, operand: &Operand) -> bool {
        match (operand, ty) {
            (Operand::Label(label), Type::Enum(index)) => self.enums[*index].variants[key].label == *label,
            (Operand::Label(_), _) => false,
            (Operand::Number(number), _) => number.as_whole().is_some_and(|it| Some(it) == self.number(ty, key)),
        }
    }
}

fn enumeration(States { name, states }: &States) -> Enum {
    let (mut variants, mut remarks) = (Vec::new(), Vec::new());
    let (mut labels, mut numbers) = (FxHashSet::default(), FxHashSet::default());
    for state in states {
        let values = state.values.clone().filter(|it| !it.is_empty()).map(|values| {
            let (first, last) = values.into_inner();
            if last - first < WIDEST_LABEL {
                return first..=last;
            }
            remarks.push(format!("of the raw values {first} to {last}, only the first is read as `{}`", state.label));
            first..=first
        });
        let fits = |number: &i128| (i32::MIN.into()..=u32::MAX.into()).contains(number) && numbers.insert(*number);
        let mut own: Vec<_> = values.into_iter().flatten().filter(fits).map(Some).collect();
        if own.is_empty() && !labels.contains(&state.label) {
            if states.iter().any(|state| state.values.is_some()) {
                remarks.push(format!("`{}` has no number of its own, so it is read only by its name", state.label));
            }
            own.push(None);
        }
        for number in own {
            let is_first = labels.insert(&state.label);
            let name = if is_first {
                state.label.clone()
            } else {
                format!("{}_{}", state.label, number.unwrap_or(0).to_string().replace('-', "minus_"))
            };
            variants.push(Variant { name, label: state.label.clone(), number });
        }
    }
    let is_exact = |variant: &Variant| variant.name == variant.label && identifier(&variant.label) == variant.label;
    let mut taken: FxHashSet<_> = variants.iter().filter(|it| is_exact(it)).map(|it| it.name.clone()).collect();
    let mut renamed = Vec::new();
    for variant in variants.iter_mut().filter(|it| !is_exact(it)) {
        // Only underscores tell apart labels such as `+X` and `-X`, so that telemetry cannot take one for the other.
        let base = identifier(&variant.name);
        let mut names = (0..MOST_ALIKE).map(|count| base.clone() + &"_".repeat(count));
        let name = names.find(|name| !taken.contains(name)).unwrap_or_else(|| format!("{base}_{}", taken.len()));
        if variant.name == variant.label {
            renamed.push(format!("`{}` as {name}", variant.label));
        }
        taken.insert(name.clone());
        variant.name = name;
    }
    if !renamed.is_empty() {
        remarks.push(format!("labels that are no names are written otherwise: {}", renamed.join(", ")));
    }
    Enum { name: name.clone(), variants, remarks }
}

impl Enum {
    /// A channel of this enum cannot be compared if a variant has its name.
    pub fn make_way_for(&mut self, channel: &str) {
        let Some(clash) = self.variants.iter().position(|variant| variant.name == channel) else { return };
        let mut name = format!("{channel}_");
        while self.variants.iter().any(|variant| variant.name == name) {
            name.push('_');
        }
        self.variants[clash].name = name;
    }

    pub fn declaration(&self) -> String {
        let is_numbered = self.variants.iter().any(|variant| variant.number.is_some());
        // Far from any number that telemetry would give for another state.
        let mut spare = i128::from(i32::MIN)..;
        let variant = |variant: &Variant| match variant.number.or_else(|| spare.next()).filter(|_| is_numbered) {
            Some(number) => format!("{} = {number}", variant.name),
            None => variant.name.clone(),
        };
        let variants: Vec<_> = self.variants.iter().map(variant).collect();
        match format!("enum {} {{ {} }}\n", self.name, variants.join(", ")) {
            line if line.len() <= super::WIDTH => line,
            _ => format!("enum {} {{\n{},\n}}\n", self.name, variants.join(",\n")),
        }
    }
}

impl Type {
    /// What follows a number of this type.
    pub fn after_number(&self) -> String {
        match self {
            Self::Real(unit) if !unit.is_empty() => format!(" {unit}"),
            _ => String::new(),
        }
    }
}
