//! What every kind of database is read into. It knows neither a source's syntax nor a policy's.

use std::fmt::Display;
use std::ops::{Bound, RangeInclusive};

use adp_embedded::monitor::Severity;
use adp_lang::policy::Comparison;
use rustc_hash::FxHashMap;

use crate::number::Number;
use crate::{Note, Place};

#[derive(Default)]
pub struct Database {
    pub parameters: Vec<Parameter>,
    pub checks: Vec<Check>,
    pub notes: Vec<Note>,
    /// For a calibrated parameter, the one that stands for its raw values.
    twins: FxHashMap<usize, usize>,
}

#[derive(Clone, Default)]
pub struct Parameter {
    pub name: String,
    /// Its name with all that it stands in, which no other parameter has.
    pub path: String,
    pub description: String,
    pub place: Place,
    pub kind: Kind,
    pub unit: String,
    /// The unit in words, if the source has that too.
    pub unit_name: String,
    /// The kind of its raw values, if a calibration makes them differ from its own.
    pub raw: Option<Kind>,
    pub valid: Option<Condition>,
    /// It is no telemetry but a setting, which has this state.
    pub setting: Option<String>,
    /// What to tell whoever reads its channel.
    pub caveats: Vec<String>,
}

#[derive(Clone, Default)]
pub enum Kind {
    #[default]
    Real,
    Integer {
        bits: u32,
        signed: bool,
    },
    Truth,
    States(States),
    /// No channel can hold it. This says what it is, such as "text".
    Other(&'static str),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct States {
    pub name: String,
    /// A label may come more than once.
    pub states: Vec<State>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct State {
    pub label: String,
    /// Its raw values, if those are whole numbers.
    pub values: Option<RangeInclusive<i128>>,
}

#[derive(Clone, PartialEq)]
pub enum Condition {
    Compare(usize, Comparison, Operand),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

#[derive(Clone, PartialEq)]
pub enum Operand {
    /// Against states, this is a raw value; against a truth, 0 or 1.
    Number(Number),
    Label(String),
}

/// What becomes one monitor.
pub struct Check {
    /// The parameter that it is named after, and what follows that name.
    pub owner: usize,
    pub suffix: &'static str,
    /// The parameter that it reads: the owner, or its raw twin.
    pub subject: usize,
    pub measure: Measure,
    /// The first whose guard holds applies.
    pub cases: Vec<Case>,
    /// Samples to raise, and to release.
    pub persist: u32,
    pub clear: u32,
    pub disabled: bool,
    pub place: Place,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Value,
    /// The size of the change from one sample to the next.
    Change {
        per_second: bool,
        in_percent: bool,
    },
    /// No one value: each alarm has a condition of its own.
    Conditions,
}

pub struct Case {
    pub guard: Option<Condition>,
    pub alarms: Vec<Alarm>,
    pub place: Place,
}

#[derive(Clone)]
pub struct Alarm {
    pub severity: Severity,
    pub region: Region,
    pub place: Place,
}

/// The values that alarm.
#[derive(Clone)]
pub enum Region {
    /// All but this good range.
    Outside(Bound<Number>, Bound<Number>),
    Inside(Bound<Number>, Bound<Number>),
    Among(Vec<Operand>),
    NotAmong(Vec<Operand>),
    /// Only for [`Measure::Conditions`].
    When(Condition),
}

impl Check {
    /// A check of a parameter's value that raises and releases at once.
    pub fn new(owner: usize, cases: Vec<Case>, place: Place) -> Self {
        let measure = Measure::Value;
        Self { owner, suffix: "", subject: owner, measure, cases, persist: 1, clear: 1, disabled: false, place }
    }
}

impl Database {
    pub fn add(&mut self, parameter: Parameter) -> usize {
        self.parameters.push(parameter);
        self.parameters.len() - 1
    }

    /// Notes something about a parameter.
    pub fn note(&mut self, place: &Place, parameter: usize, text: impl Display) {
        self.notes.push(place.note(&self.parameters[parameter].name, text));
    }

    /// The parameter to read for comparing another's raw values with some numbers. States will do as they are if each
    /// of the numbers has a label to itself.
    pub fn raw_of(&mut self, index: usize, numbers: &[&Number]) -> usize {
        let parameter = &self.parameters[index];
        let Some(kind) = parameter.raw.clone() else { return index };
        if let Kind::States(States { states, .. }) = &parameter.kind {
            let is_alone = |state: &State| states.iter().filter(|other| other.label == state.label).count() == 1;
            let has_label = |whole| states.iter().find(|it| it.values == Some(whole..=whole)).is_some_and(is_alone);
            if !numbers.is_empty() && numbers.iter().all(|number| number.as_whole().is_some_and(has_label)) {
                return index;
            }
        }
        if let Some(&twin) = self.twins.get(&index) {
            return twin;
        }
        let twin = Parameter {
            name: format!("{} (raw)", parameter.name),
            path: format!("{} (raw)", parameter.path),
            description: format!("The raw value of {}.", parameter.name),
            place: parameter.place.clone(),
            kind,
            ..Parameter::default()
        };
        let twin = self.add(twin);
        self.twins.insert(index, twin);
        twin
    }

    /// The parameter whose raw values another stands for, by the index of that other.
    pub fn originals(&self) -> FxHashMap<usize, usize> {
        self.twins.iter().map(|(original, twin)| (*twin, *original)).collect()
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Label(label) => label.fmt(f),
        }
    }
}

impl Condition {
    /// Adds the parameters that it reads.
    pub fn reads(&self, parameters: &mut Vec<usize>) {
        match self {
            Self::Compare(parameter, ..) => parameters.push(*parameter),
            Self::All(parts) | Self::Any(parts) => parts.iter().for_each(|part| part.reads(parameters)),
        }
    }
}
