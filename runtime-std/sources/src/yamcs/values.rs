//! Yamcs's values, as a policy's channels read them.

use std::collections::HashMap;
use std::time::Duration;

use adp_program::{Enum, Program, Type};
use adp_runtime::telemetry::{Wanted, variant};
use jiff::Timestamp;
use serde_json::Value as Json;

use crate::policies::Policies;

/// The channels that have each name in the telemetry, in the newest policy that has any.
pub struct Channels<'p> {
    policies: Vec<(&'p Program, Wanted<'p>)>,
    named: HashMap<&'p str, (usize, Vec<usize>)>,
}

/// How one parameter is written under one name.
pub struct Column {
    pub name: String,
    /// The name, with a unit if the value has one.
    pub key: String,
    is_raw: bool,
    /// The labels that the policy reads as labels. Others are read by their numbers.
    labels: Vec<String>,
}

impl<'p> Channels<'p> {
    pub fn new(policies: &'p Policies) -> Self {
        let policies: Vec<_> = policies.newest_first().map(|program| (&**program, Wanted::new(program))).collect();
        let mut named = HashMap::<_, (_, Vec<_>)>::new();
        for (policy, (program, _)) in policies.iter().enumerate() {
            for (index, channel) in program.channels.iter().enumerate() {
                let (newest, channels) = named.entry(channel.column().trim()).or_insert((policy, Vec::new()));
                channels.extend((*newest == policy).then_some(index));
            }
        }
        Self { policies, named }
    }

    /// For a name and what Yamcs says of its parameter, or why its values would be misread.
    pub fn column(&self, name: &str, info: &Json) -> Result<Column, String> {
        let (policy, indices) = self.named.get(name.trim()).ok_or("no policy that the source knows of reads it")?;
        let ((program, wanted), unit) = (&self.policies[*policy], info["units"].as_str().unwrap_or_default());
        let is_raw = program.channels[indices[0]].raw.is_some();
        let mut column = Column { name: name.into(), key: name.into(), is_raw, labels: Vec::new() };
        for (&index, channel) in indices.iter().map(|index| (index, &program.channels[*index])) {
            match &channel.ty {
                _ if channel.raw.is_some() != is_raw => return Err("it is read both raw and calibrated".into()),
                Type::Real(_) | Type::Int if !is_raw && wanted.conversion(index, name, unit)?.is_some() => {
                    column.key =
                        if unit.contains('(') { format!("{name} [{unit}]") } else { format!("{name} ({unit})") };
                }
                Type::Enum(of) => column.labels = labels(info, &program.enums[*of as usize]),
                _ => {}
            }
        }
        Ok(column)
    }
}

/// A label is kept if it names a variant, or if its number is that of a variant which another label names.
fn labels(info: &Json, of: &Enum) -> Vec<String> {
    let states = info["enumValues"].as_array().into_iter().flatten();
    let states = states.filter_map(|state| Some((state["label"].as_str()?, whole(&state["value"])?.as_i64()?)));
    let named: Vec<_> = states.clone().filter_map(|(label, _)| variant(label.as_bytes(), of)).collect();
    let is_kept = |(label, number): &(&str, i64)| variant(label.as_bytes(), of).is_some() || named.contains(number);
    states.filter(is_kept).map(|(label, _)| label.into()).collect()
}

/// Integers of 64 bits come as text.
fn whole(json: &Json) -> Option<Json> {
    json.as_str().map_or(json.as_number().cloned(), |text| text.parse().ok()).map(Json::Number)
}

/// When a value holds from. One that has expired comes with the time that it had before.
pub fn time(value: &Json) -> Option<Timestamp> {
    let generated: Timestamp = value["generationTime"].as_str()?.parse().ok()?;
    let life = whole(&value["expireMillis"]).filter(|_| value["acquisitionStatus"] == "EXPIRED");
    generated.checked_add(Duration::from_millis(life.and_then(|life| life.as_u64()).unwrap_or(0))).ok()
}

impl Column {
    pub fn cell(&self, value: &Json) -> Result<Json, String> {
        if value["acquisitionStatus"].as_str().is_some_and(|status| status != "ACQUIRED") {
            return Ok("NaN".into());
        }
        let value = &value[if self.is_raw { "rawValue" } else { "engValue" }];
        let cell = match value["type"].as_str() {
            Some("FLOAT") => Some(value["floatValue"].clone()),
            Some("DOUBLE") => Some(value["doubleValue"].clone()),
            Some("UINT32") => whole(&value["uint32Value"]),
            Some("SINT32") => whole(&value["sint32Value"]),
            Some("UINT64") => whole(&value["uint64Value"]),
            Some("ENUMERATED") if self.labels.iter().any(|label| value["stringValue"] == **label) => {
                Some(value["stringValue"].clone())
            }
            Some("SINT64" | "ENUMERATED") => whole(&value["sint64Value"]),
            Some("BOOLEAN") => Some(value["booleanValue"].clone()),
            Some("STRING") => Some(value["stringValue"].clone()),
            Some("TIMESTAMP") => {
                let date = value["stringValue"].as_str().and_then(|text| text.parse::<Timestamp>().ok());
                date.map(|date| (date.as_millisecond() as f64 / 1e3).into())
            }
            Some("AGGREGATE") => return Err("it is an aggregate; name a member, as in `NAME.member`".into()),
            Some("ARRAY") => return Err("it is an array; name an element, as in `NAME[0]`".into()),
            None if self.is_raw => return Err("Yamcs has no raw value for it".into()),
            _ => None,
        };
        cell.filter(|cell| !cell.is_null()).ok_or("its value is not a number, a truth or a label".into())
    }
}
