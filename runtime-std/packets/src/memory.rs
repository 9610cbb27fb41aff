//! The latest values of the parameters that others depend on, and all that is computed from them.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::Range;

use adp_xtce::{Number, Operator, ParameterId, Part, Problem, Reference};

use crate::Value;
use crate::codec::{Codec, Meaning};
use crate::condition::{Condition, Count};
use crate::shortcut::Looks;

/// How many calibrators deep one may depend on another.
const MAX_CHAIN: u8 = 4;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Slot {
    #[default]
    Empty,
    Raw(Value),
    /// No packet carries it, and this is its `initialValue`.
    Initial(Value),
    /// The user says what it is, until a packet does.
    Given(Value),
    /// It is in the packet, but could not be found or read.
    Lost(Problem),
}

#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// By parameter, for those that are wanted or depended on.
    pub codecs: Vec<Option<Box<Part<Codec>>>>,
    pub slots: Vec<Slot>,
    /// By parameter, whether it is kept for more than its own packet's time.
    pub is_context: Vec<bool>,
    /// What the packet in hand has replaced, so that a wrong turn leaves no trace.
    pub journal: Vec<Change>,
    /// There while a walk is being learnt.
    pub looks: Option<RefCell<Looks>>,
}

#[derive(Clone, Debug)]
pub struct Change {
    pub parameter: ParameterId,
    /// Where the new value is in the packet, unless it is lost.
    pub bits: Option<Range<usize>>,
    before: Slot,
}

/// Where an evaluation is: the raw value being calibrated, and how many calibrators wait for it.
#[derive(Clone, Copy, Default)]
pub struct Within<'a> {
    this: Option<(ParameterId, &'a Value)>,
    depth: u8,
}

impl Memory {
    #[inline]
    pub fn codec(&self, parameter: ParameterId) -> Part<&Codec> {
        let codec = self.codecs[parameter.0].as_deref().expect("whatever is read has been given a codec");
        codec.as_ref().map_err(Clone::clone)
    }

    /// Takes a parameter's value from some bits of the packet in hand.
    pub fn keep(&mut self, parameter: ParameterId, packet: &[u8], bits: Range<usize>) {
        let slot =
            self.codec(parameter).map_or_else(Slot::Lost, |it| Slot::Raw(it.raw(packet, bits.start, bits.len())));
        self.set(parameter, Some(bits), slot);
    }

    /// The same, where nothing will ask the journal about it.
    #[inline]
    pub fn renew(&mut self, parameter: ParameterId, packet: &[u8], bits: &Range<usize>) {
        let numeric = self.codecs[parameter.0].as_deref().and_then(|codec| codec.as_ref().ok()?.unsigned());
        match (numeric, &mut self.slots[parameter.0]) {
            (Some(numeric), Slot::Raw(Value::Number(Number::Int(old)))) => {
                *old = numeric.word(packet, bits.start).into()
            }
            _ => self.keep(parameter, packet, bits.clone()),
        }
    }

    #[inline]
    pub fn set(&mut self, parameter: ParameterId, bits: Option<Range<usize>>, slot: Slot) {
        self.journal.push(Change { parameter, bits, before: std::mem::replace(&mut self.slots[parameter.0], slot) });
    }

    pub fn undo(&mut self, length: usize) {
        while self.journal.len() > length
            && let Some(change) = self.journal.pop()
        {
            self.slots[change.parameter.0] = change.before;
        }
    }

    #[inline]
    pub fn value<'a>(&'a self, reference: Reference, within: Within<'a>) -> Part<Cow<'a, Value>> {
        if let Some((_, raw)) = within.this.filter(|this| this.0 == reference.parameter) {
            return Ok(Cow::Borrowed(raw));
        }
        if let Some(looks) = &self.looks {
            looks.borrow_mut().note(reference.parameter, self);
        }
        Ok(match &self.slots[reference.parameter.0] {
            Slot::Raw(raw) if reference.calibrated => {
                Cow::Owned(self.meant(reference.parameter, raw, within.depth + 1)?)
            }
            Slot::Raw(value) | Slot::Initial(value) | Slot::Given(value) => Cow::Borrowed(value),
            Slot::Empty => Cow::Owned(Value::Invalid),
            Slot::Lost(problem) => return Err(problem.clone()),
        })
    }

    /// Whether a condition holds, if that is known.
    pub fn holds(&self, condition: &Condition, within: Within) -> Part<Option<bool>> {
        Ok(match condition {
            Condition::Constant(left, operator, right) => compare(&*self.value(*left, within)?, *operator, right),
            Condition::Pair(left, operator, right) => {
                compare(&*self.value(*left, within)?, *operator, &*self.value(*right, within)?)
            }
            Condition::All(parts) | Condition::Any(parts) => {
                let decisive = matches!(condition, Condition::Any(_));
                let mut outcome = Ok(Some(!decisive));
                for part in parts {
                    match self.holds(part, within) {
                        Ok(Some(holds)) if holds == decisive => return Ok(Some(decisive)),
                        Ok(Some(_)) => {}
                        open => outcome = outcome.and(open),
                    }
                }
                outcome?
            }
            Condition::Broken(problem) => return Err(problem.clone()),
        })
    }

    pub fn count(&self, count: &Count) -> Part<Option<i64>> {
        Ok(match count {
            Count::Fixed(value) => Some(*value),
            Count::Linear(of, slope, intercept) => {
                let value = self.value(*of, Within::default())?.number().map(|it| it.to_f64() * slope + intercept);
                value.filter(|value| value.is_finite()).map(|value| value as i64)
            }
            Count::Lookup(cases, default) => {
                for (condition, value) in cases {
                    if self.holds(condition, Within::default())? == Some(true) {
                        return Ok(Some(*value));
                    }
                }
                *default
            }
        })
    }

    /// The calibrated value of a raw one.
    pub fn meant(&self, parameter: ParameterId, raw: &Value, depth: u8) -> Part<Value> {
        let (codec, within) = (self.codec(parameter)?, Within { this: Some((parameter, raw)), depth });
        let meaning = codec.meaning.as_ref().map_err(Clone::clone)?;
        if depth > MAX_CHAIN {
            return Ok(Value::Invalid);
        }
        Ok(match (meaning, raw.number()) {
            (Meaning::Raw, _) | (Meaning::Labels(_) | Meaning::Boolean(_), None) => raw.clone(),
            (_, None) => Value::Invalid,
            (Meaning::Number, Some(number)) => {
                self.calibrate(codec, number, within)?.map_or(Value::Invalid, Value::Number)
            }
            (Meaning::Labels(labels), Some(number)) => {
                let label = number.whole().and_then(|whole| {
                    labels[..labels.partition_point(|it| it.0 <= whole)].iter().rfind(|it| whole <= it.1)
                });
                label.map_or(Value::Number(number), |label| Value::Label(label.2.clone(), number))
            }
            (Meaning::Boolean(labels), Some(number)) => {
                let truth = number != Number::Int(0);
                Value::Label(labels[usize::from(truth)].clone(), Number::Int(truth.into()))
            }
            (Meaning::Time { tick, zero, dated, after }, Some(number)) => {
                let (start, dated) = match after.map(|other| self.value(other, within)).transpose()?.as_deref() {
                    Some(&Value::Time(start, dated)) => (start, dated),
                    Some(_) => return Ok(Value::Invalid),
                    None => (0, *dated),
                };
                let since = self.calibrate(codec, number, within)?.and_then(|count| tick.nanoseconds(count));
                since.map_or(Value::Invalid, |since| Value::Time(start + zero + since, dated))
            }
        })
    }

    /// A raw count never passes for a calibrated value: if no calibrator is known to apply, there is none.
    fn calibrate(&self, codec: &Codec, raw: Number, within: Within) -> Part<Option<Number>> {
        for (context, curve) in &codec.curves {
            match context.as_ref().map_or(Ok(Some(true)), |context| self.holds(context, within))? {
                Some(true) => {}
                Some(false) => continue,
                None => break,
            }
            let mut failure = Ok(());
            let value = curve.as_ref().map_err(Clone::clone)?.apply(raw.to_f64(), |other| {
                let value = self.value(other, within).map_err(|problem| failure = Err(problem));
                value.ok().and_then(|value| value.number()).map_or(f64::NAN, Number::to_f64)
            });
            return failure.map(|()| (!value.is_nan()).then_some(Number::Float(value)));
        }
        Ok(codec.curves.is_empty().then_some(raw))
    }

    /// Whether a raw value is in its valid range, and its validity condition is not known to fail.
    pub fn is_valid(&self, parameter: ParameterId, raw: &Value) -> Part<bool> {
        let codec = self.codec(parameter)?;
        if let Some(valid) = codec.valid.clone().transpose()? {
            let value = if valid.calibrated { self.meant(parameter, raw, 0)?.number() } else { raw.number() };
            if !value.is_some_and(|value| valid.range.contains(value)) {
                return Ok(false);
            }
        }
        codec.valid_when.as_ref().map_or(Ok(true), |when| Ok(self.holds(when, Within::default())? != Some(false)))
    }
}

#[inline]
fn compare(left: &Value, operator: Operator, right: &Value) -> Option<bool> {
    let order = match (left, right) {
        (Value::Label(a, _), Value::Label(b, _)) if matches!(operator, Operator::Eq | Operator::Ne) => a.cmp(b),
        (Value::Text(a), Value::Text(b)) => a.cmp(b),
        _ => left.number()?.partial_cmp(&right.number()?)?,
    };
    Some(operator.holds(order))
}
