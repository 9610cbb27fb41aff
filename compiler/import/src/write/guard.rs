//! Conditions: their text, and which of a limit's blocks can ever apply.

use std::collections::{BTreeMap, BTreeSet};

use adp_lang::policy::Comparison;

use super::Writer;
use super::channels::Type;
use crate::model::{Condition, Operand};
use crate::number::Key;

/// Past this many combinations of values, every block is taken to be able to apply.
const MOST_TRIALS: usize = 4_096;

/// A condition on keys.
pub enum Test {
    /// With the keys on either side of the number, which are one if it is a value of the type.
    Compare(usize, Comparison, (Key, Key)),
    /// For each value of an enum or a truth, whether it holds.
    Table(usize, Vec<bool>),
    All(Vec<Test>),
    Any(Vec<Test>),
}

fn compare(key: Key, comparison: Comparison, (below, above): (Key, Key)) -> bool {
    match comparison {
        Comparison::Less => key < above,
        Comparison::AtMost => key <= below,
        Comparison::Greater => key > below,
        Comparison::AtLeast => key >= above,
        Comparison::Equal => key == below && key == above,
        Comparison::Unequal => key != below || key != above,
    }
}

impl Test {
    fn holds(&self, values: &BTreeMap<usize, Key>) -> bool {
        match self {
            Self::Compare(parameter, comparison, keys) => compare(values[parameter], *comparison, *keys),
            Self::Table(parameter, table) => table[values[parameter] as usize],
            Self::All(tests) => tests.iter().all(|test| test.holds(values)),
            Self::Any(tests) => tests.iter().any(|test| test.holds(values)),
        }
    }

    /// Adds a value from each stretch of a parameter's values that it tells apart.
    fn telling_values(&self, values: &mut BTreeMap<usize, BTreeSet<Key>>) {
        match self {
            Self::Compare(parameter, _, (below, _)) => {
                values.entry(*parameter).or_default().extend(below - 1..=below + 1)
            }
            Self::Table(parameter, table) => values.entry(*parameter).or_default().extend(0..table.len() as Key),
            Self::All(tests) | Self::Any(tests) => tests.iter().for_each(|test| test.telling_values(values)),
        }
    }
}

/// For each guard, whether it can be the first that holds. `None` is the default, for which values may be missing.
pub fn can_apply(guards: &[Option<&Test>]) -> Vec<bool> {
    let mut telling = BTreeMap::new();
    guards.iter().flatten().for_each(|test| test.telling_values(&mut telling));
    let telling: Vec<(usize, Vec<Key>)> = telling.into_iter().map(|(it, keys)| (it, Vec::from_iter(keys))).collect();
    let trials = telling.iter().fold(1, |product: usize, (_, keys)| product.saturating_mul(keys.len()));
    if trials > MOST_TRIALS {
        return vec![true; guards.len()];
    }
    let mut applies = guards.iter().map(Option::is_none).collect::<Vec<_>>();
    for mut trial in 0..trials {
        let pick = |(parameter, keys): &(usize, Vec<Key>)| {
            let key = keys[trial % keys.len()];
            trial /= keys.len();
            (*parameter, key)
        };
        let values = telling.iter().map(pick).collect();
        if let Some(first) = guards.iter().position(|guard| guard.is_none_or(|test| test.holds(&values))) {
            applies[first] = true;
        }
    }
    applies
}

impl Writer<'_> {
    /// A condition's text and meaning; or why it has none.
    pub(super) fn condition(&self, condition: &Condition) -> Result<(String, Test), String> {
        self.guard(condition, false)
    }

    /// The same for a context. If there is a default to fall back on, a parameter without a value matches nothing, as in
    /// the source. If there is none, it leaves the monitor blind, which is better than nominal.
    pub(super) fn guard(&self, condition: &Condition, has_default: bool) -> Result<(String, Test), String> {
        let (parts, word) = match condition {
            Condition::Compare(parameter, comparison, operand) => {
                let (text, test) = self.comparison(*parameter, *comparison, operand)?;
                let must_be_known = has_default && self.database.parameters[*parameter].setting.is_none();
                return Ok((
                    if must_be_known { format!("known({}) and {text}", self.names[*parameter]) } else { text },
                    test,
                ));
            }
            Condition::All(parts) | Condition::Any(parts) if parts.len() == 1 => {
                return self.guard(&parts[0], has_default);
            }
            Condition::All(parts) => (parts, " and "),
            Condition::Any(parts) => (parts, " or "),
        };
        let part = |part| {
            self.guard(part, has_default).map(|(text, test)| match test {
                Test::All(_) | Test::Any(_) => (format!("({text})"), test),
                _ => (text, test),
            })
        };
        let (texts, tests): (Vec<_>, Vec<_>) = parts.iter().map(part).collect::<Result<_, _>>()?;
        match condition {
            _ if tests.is_empty() => Err("the condition is empty".into()),
            Condition::All(_) => Ok((texts.join(word), Test::All(tests))),
            _ => Ok((texts.join(word), Test::Any(tests))),
        }
    }

    fn comparison(
        &self,
        parameter: usize,
        comparison: Comparison,
        operand: &Operand,
    ) -> Result<(String, Test), String> {
        let (ty, name) = (self.ty(parameter)?, &self.names[parameter]);
        let Some(size) = self.types.size(ty) else {
            let number = match operand {
                Operand::Number(number) if number.as_real().is_finite() => number,
                _ => return Err(format!("`{name}` cannot be compared with `{operand}`")),
            };
            let test = Test::Compare(parameter, comparison, number.keys(matches!(ty, Type::Int)));
            return Ok((format!("{name} {} {number}{}", comparison.symbol(), ty.after_number()), test));
        };
        let named = (0..size).find(|&key| self.types.is(ty, key, operand));
        let edge = match (operand, named) {
            (Operand::Number(number), _) => Some(number.keys(true)),
            (_, Some(key)) => self.types.number(ty, key).map(|number| (number, number)),
            (_, None) => return Err(format!("`{name}` has no state `{operand}`")),
        };
        let holds = |key| match comparison.is_ordering() {
            true => self.types.number(ty, key).zip(edge).is_some_and(|(own, edge)| compare(own, comparison, edge)),
            false => self.types.is(ty, key, operand) == (comparison == Comparison::Equal),
        };
        let table: Vec<_> = (0..size).map(holds).collect();
        let [held, others] = [true, false].map(|wanted| {
            (0..size).filter(|&key| table[key] == wanted).map(|key| self.value(ty, key)).collect::<Vec<_>>()
        });
        let text = match (&held[..], &others[..]) {
            ([], _) => "false".into(),
            ([only], _) => format!("{name} == {only}"),
            (_, [only]) => format!("{name} != {only}"),
            _ => format!("{name} in [{}]", held.join(", ")),
        };
        Ok((text, Test::Table(parameter, table)))
    }
}
