//! The whole text of a policy: what was left out, and then units, enums, channels and limits.

use std::collections::BTreeSet;
use std::ops::Range;

use adp_lang::limits::BLOCKS;

use super::channels::Type;
use super::names::{distinct, identifier};
use super::{WIDTH, Writer};
use crate::model::Measure;
use crate::{Converted, Note, one_line};

/// Something that a policy can do without.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    /// The limit for the check with this index.
    Limit(usize),
    /// The `valid when` of the parameter with this index.
    Validity(usize),
}

pub struct Page {
    pub converted: Converted,
    /// In order, each with its bytes.
    parts: Vec<(Range<usize>, Part)>,
}

impl Page {
    pub fn part_at(&self, byte: usize) -> Option<Part> {
        let (bytes, part) = self.parts.get(self.parts.partition_point(|(bytes, _)| bytes.end <= byte))?;
        bytes.contains(&byte).then_some(*part)
    }
}

/// Text in lines that start with `first`, and after that with `rest`.
fn comment(first: &str, rest: &str, text: &str) -> String {
    let mut lines = Vec::<String>::new();
    for word in one_line(text).split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.chars().count() < WIDTH => line.extend([" ", word]),
            Some(_) => lines.push(format!("{rest} {word}")),
            None => lines.push(format!("{first} {word}")),
        }
    }
    lines.iter().flat_map(|line| [line, "\n"]).collect()
}

impl Writer<'_> {
    pub(super) fn page(&self, origin: &str) -> Page {
        let mut notes = self.database.notes.clone();
        let (limits, mut read) = self.limits(&mut notes);
        if self.options.all_channels {
            read.extend(0..self.names.len());
        }
        let (mut channels, mut enums, mut units) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
        for index in self.with_validities(read, |index| self.valid_when(index).is_ok()) {
            let (place, column) = (&self.database.parameters[index].place, &self.columns[index]);
            match &self.typed[&index] {
                Ok((ty, remarks)) => {
                    notes.extend(remarks.iter().map(|remark| place.note(column, remark)));
                    match ty {
                        Type::Enum(own) if enums.insert(*own) => {
                            notes.extend(self.types.enums[*own].remarks.iter().map(|remark| place.note(column, remark)))
                        }
                        Type::Real(unit) if self.types.units.own.contains(unit) => _ = units.insert(unit),
                        _ => {}
                    }
                    channels.push((self.channel(index, ty, &mut notes), Part::Validity(index)));
                }
                Err(why) => notes.push(place.note(column, format_args!("it is left out: {why}"))),
            }
        }
        notes.sort();
        notes.dedup();

        let advice = "To change it, import it from a file of your own and use `override` there.";
        let mut text = comment("//", "//", &format!("Imported from {origin}.")) + &comment("//", "//", advice);
        text += "// A NaN, or a number that is no state, makes a monitor blind: it neither alarms nor passes for nominal.\n";
        if !notes.is_empty() {
            text += "//\n// Not carried over as it is:\n";
            text.extend(notes.iter().map(|note| comment("// -", "//  ", &note.to_string())));
        }
        text += &format!("\n{}\n", self.allowed.in_file());
        text.extend(units.into_iter().map(|unit| format!("unit {unit}\n")));
        text += "\n";
        text.extend(enums.into_iter().map(|index| self.types.enums[index].declaration()));
        text += "\n";
        let (monitors, mut parts) = (limits.len(), Vec::new());
        for (own, part) in channels.into_iter().chain(limits) {
            parts.push((text.len()..text.len() + own.len(), part));
            text += &own;
        }
        Page { converted: Converted { text, monitors, notes }, parts }
    }

    /// The limits, and the parameters that they read.
    fn limits(&self, notes: &mut Vec<Note>) -> (Vec<(String, Part)>, Vec<usize>) {
        let (checks, parameters) = (&self.database.checks, &self.database.parameters);
        let texts = checks.iter().map(|check| {
            let name = [&self.names[check.owner], check.suffix].concat();
            // The space lets a parameter's own name win over one with a suffix.
            let text = if check.suffix.is_empty() { name } else { name + " " };
            (text, [&parameters[check.owner].path, check.suffix].concat())
        });
        let (mut limits, mut read) = (Vec::new(), Vec::new());
        for (index, (check, name)) in checks.iter().zip(distinct(&texts.collect::<Vec<_>>())).enumerate() {
            let part = Part::Limit(index);
            let (keyword, monitor) = match check.measure {
                _ if let Some(why) = self.refused.get(&part) => ("", Err(why.clone())),
                _ if check.cases.len() > BLOCKS => ("", Err(format!("it has more than {BLOCKS} contexts"))),
                Measure::Conditions => ("rule", self.rule(check)),
                _ => ("limit", self.limit(check, notes)),
            };
            match monitor {
                Ok(Some(limit)) => {
                    let doc = comment("///", "///", &parameters[check.owner].description);
                    let (body, allows) =
                        (limit.text.strip_suffix("}\n").unwrap_or(&limit.text), self.allowed.in_limit(index));
                    let findings = self.allowed.messages(index).map(|it| format!("kept as it is, although {it}"));
                    notes.extend(findings.map(|why| check.place.note(&self.columns[check.owner], why)));
                    limits.push((format!("\n{doc}{keyword} {name} {body}{allows}}}\n"), part));
                    read.extend(limit.reads);
                }
                Ok(None) => {
                    notes.push(check.place.note(&self.columns[check.owner], "a check is left out that cannot alarm"))
                }
                Err(why) => notes
                    .push(check.place.note(&self.columns[check.owner], format_args!("its limits are left out: {why}"))),
            }
        }
        (limits, read)
    }

    fn valid_when(&self, index: usize) -> Result<String, String> {
        match (self.refused.get(&Part::Validity(index)), self.validity(index)) {
            (Some(why), _) => Err(why.clone()),
            (None, Some(condition)) => self.condition(condition).map(|(text, _)| format!(" valid when {text}")),
            (None, None) => Ok(String::new()),
        }
    }

    fn channel(&self, index: usize, ty: &Type, notes: &mut Vec<Note>) -> String {
        let (parameter, name, column) = (&self.database.parameters[index], &self.names[index], &self.columns[index]);
        let doc = comment("///", "///", &parameter.description);
        let ty = match ty {
            Type::Real(unit) if unit.is_empty() => "number",
            Type::Real(unit) => unit,
            Type::Int => "int",
            Type::Bool => "bool",
            Type::Enum(own) => &self.types.enums[*own].name,
        };
        if let Some(state) = &parameter.setting {
            return format!("{doc}signal {name} = {ty}.{}\n", identifier(state));
        }
        let mut note = |text: String| {
            notes.push(parameter.place.note(column, text));
            String::new()
        };
        let from = match column {
            _ if column == name => String::new(),
            _ if column.contains("{}") || column.contains(char::is_control) => {
                note(format!("`from` cannot spell its name, so telemetry must call it {name}"))
            }
            _ => format!(" from \"{}\"", column.replace('\\', "\\\\").replace('"', "\\\"")),
        };
        let valid = self.valid_when(index).unwrap_or_else(|why| note(format!("its validity is left out: {why}")));
        format!("{doc}channel {name}: {ty}{from}{valid}\n")
    }
}
