//! A policy's plain limits as XTCE 1.2: parameters and conditions here, and alarms in `alarms`.

mod alarms;
mod xml;

use adp_embedded::{NodeId, Op, Value};
use adp_lang::policy::{Channel, Comparison, Monitor, Type};
use adp_lang::{Policy, Sources, Span};
use rustc_hash::FxHashMap;

use self::xml::{attribute, element, escape, list};
use crate::write::names::distinct;
use crate::{Converted, Note, Place};

const NAMESPACE: &str = "http://www.omg.org/spec/XTCE/20180204";

struct Exporter<'p> {
    policy: &'p Policy,
    sources: &'p Sources,
    /// Each channel's name as a parameter.
    names: Vec<String>,
    /// The channel whose value a node is.
    channels: FxHashMap<NodeId, usize>,
    notes: Vec<Note>,
}

/// The type of the values that limits judge.
fn value_type(channel: &Channel) -> &Type {
    channel.reading.as_ref().map_or(&channel.ty, |reading| &reading.ty)
}

/// A space system called `name`, with a parameter for each channel and an alarm for each limit that XTCE can state.
pub fn export_xtce(policy: &Policy, sources: &Sources, name: &str) -> Converted {
    let (mut exporter, mut alarms) =
        (Exporter::new(policy, sources), FxHashMap::<usize, (&Monitor, String)>::default());
    for monitor in &policy.monitors {
        let channel = monitor.subject.as_ref().and_then(|subject| exporter.channels.get(&subject.node).copied());
        let written = match channel {
            None if monitor.subject.is_none() => Err("it is a rule".into()),
            None => Err("its subject is not one channel".into()),
            Some(channel) if let Some((first, _)) = alarms.get(&channel) => {
                Err(format!("a parameter has one alarm, and `{}` is that", first.name))
            }
            Some(channel) => exporter.alarms(monitor, channel).map(|text| alarms.insert(channel, (monitor, text))),
        };
        if let Err(why) = written {
            exporter.note(monitor.span, &monitor.name, format!("it is left out: {why}"));
        }
    }
    let each = (0..policy.channels.len()).map(|index| exporter.parameter(index, alarms.get(&index)));
    let (types, parameters): (String, String) = each.unzip();
    let telemetry = list("TelemetryMetaData", &(list("ParameterTypeSet", &types) + &list("ParameterSet", &parameters)));
    let attributes = attribute("xmlns", NAMESPACE) + &attribute("name", crate::write::names::identifier(name));
    let text =
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}", element("SpaceSystem", &attributes, &telemetry));
    exporter.notes.sort();
    Converted { text, monitors: alarms.len(), notes: exporter.notes }
}

impl<'p> Exporter<'p> {
    fn new(policy: &'p Policy, sources: &'p Sources) -> Self {
        let mut channels = FxHashMap::default();
        for (index, channel) in policy.channels.iter().enumerate() {
            channels.extend(channel.reading.as_ref().map(|reading| (reading.node, index)));
            if channel.raw.is_none() {
                channels.insert(channel.node, index);
            }
        }
        let text = |channel: &Channel| {
            let column = channel.from.as_ref().filter(|column| adp_lang::is_name(column));
            (column.unwrap_or(&channel.name).clone(), channel.name.clone())
        };
        let names = distinct(&policy.channels.iter().map(text).collect::<Vec<_>>());
        Self { policy, sources, names, channels, notes: Vec::new() }
    }

    fn note(&mut self, span: Span, about: &str, text: String) {
        let place = Place { file: self.sources.name(span.file).into(), line: self.sources.line(span) };
        self.notes.push(place.note(about, text));
    }

    /// A channel's type and its parameter.
    fn parameter(&mut self, index: usize, alarm: Option<&(&Monitor, String)>) -> (String, String) {
        let (channel, name) = (&self.policy.channels[index], self.names[index].clone());
        let (tag, size, inside) = match value_type(channel) {
            Type::Bool => ("BooleanParameterType", "", String::new()),
            Type::Int => ("IntegerParameterType", " sizeInBits=\"64\"", String::new()),
            Type::Real(unit) => {
                let unit =
                    if unit.is_one() { String::new() } else { format!("<Unit>{}</Unit>\n", escape(&unit.to_string())) };
                ("FloatParameterType", " sizeInBits=\"64\"", list("UnitSet", &unit))
            }
            Type::Enum(owner) => {
                let variant = |(label, value): &(String, i64)| {
                    element("Enumeration", &(attribute("value", value) + &attribute("label", label)), "")
                };
                let variants: String = self.policy.enums[*owner].variants.iter().map(variant).collect();
                ("EnumeratedParameterType", "", list("EnumerationList", &variants))
            }
        };
        let (ty, alarms) = (format!("{name}_Type"), alarm.map_or("", |(_, text)| text));
        let mut attributes = attribute("name", &name) + &attribute("parameterTypeRef", &ty);
        attributes.extend(alarm.filter(|it| !it.0.doc.is_empty()).map(|it| attribute("shortDescription", &it.0.doc)));

        let column = channel.from.as_ref().unwrap_or(&channel.name);
        let alias = element("Alias", &(attribute("nameSpace", "ADP") + &attribute("alias", column)), "");
        let mut children = if *column == name { String::new() } else { list("AliasSet", &alias) };
        let gate = channel.reading.as_ref().map(|reading| self.policy.nodes[reading.node as usize]);
        if channel.raw.is_some() {
            self.note(channel.span, &channel.name, "its raw type, calibration and validity are left out".into());
        } else if let Some(gate) = gate {
            match self.criteria(gate.args[2]) {
                Some(valid) => children += &list("ParameterProperties", &list("ValidityCondition", &valid)),
                None => self.note(channel.span, &channel.name, format!("its validity is left out: {NO_COMPARISONS}")),
            }
        }
        (
            element(tag, &(attribute("name", &ty) + size), &(inside + alarms)),
            element("Parameter", &attributes, &children),
        )
    }

    /// A channel's value as XTCE writes it.
    fn value(&self, channel: usize, value: Value) -> String {
        match value_type(&self.policy.channels[channel]) {
            Type::Bool => if value == Value::truth(true) { "True" } else { "False" }.into(),
            Type::Int => value.as_int().unwrap_or_default().to_string(),
            Type::Real(_) => format!("{:?}", value.as_real()),
            Type::Enum(owner) => {
                let variant = self.policy.enums[*owner].variants.iter().find(|it| it.1 as f64 == value.as_real());
                variant.map(|(name, _)| name.clone()).unwrap_or_default()
            }
        }
    }

    fn comparison(&self, channel: usize, comparison: Comparison, value: Value) -> String {
        let attributes = attribute("parameterRef", &self.names[channel])
            + &attribute("comparisonOperator", comparison.symbol())
            + &attribute("value", self.value(channel, value));
        element("Comparison", &attributes, "")
    }

    /// Whether a comparison, or its opposite, is of this node.
    fn reads(&self, comparison: NodeId, node: NodeId) -> bool {
        let own = self.policy.nodes[comparison as usize];
        comparison == node
            || if own.op == Op::Not { self.reads(own.args[0], node) } else { own.args[..2].contains(&node) }
    }

    /// A condition, if it is comparisons of channels with constants that must all hold.
    fn criteria(&self, condition: NodeId) -> Option<String> {
        let (mut waiting, mut comparisons) = (vec![(condition, true)], String::new());
        while let Some((id, holds)) = waiting.pop() {
            let node = self.policy.nodes[id as usize];
            let [left, right, _] = node.args;
            let comparison = match node.op {
                _ if comparisons.len() > 1 << 16 => return None,
                _ if let Some(&channel) = self.channels.get(&id) => {
                    comparisons += &self.comparison(channel, Comparison::Equal, Value::truth(holds));
                    continue;
                }
                Op::And | Op::Or if holds == (node.op == Op::And) => {
                    waiting.extend([(right, holds), (left, holds)]);
                    continue;
                }
                // In XTCE, a parameter without a value matches nothing anyway.
                Op::Known if holds && waiting.last().is_some_and(|&(next, _)| self.reads(next, left)) => continue,
                Op::Not => {
                    waiting.push((left, !holds));
                    continue;
                }
                Op::Lt | Op::IntLt => Comparison::Less,
                Op::Le | Op::IntLe => Comparison::AtMost,
                Op::Eq | Op::IntEq => Comparison::Equal,
                _ => return None,
            };
            let comparison = if holds { comparison } else { comparison.negated() };
            let (channel, comparison, constant) = match self.channels.get(&left) {
                Some(channel) => (channel, comparison, right),
                None => (self.channels.get(&right)?, comparison.mirrored(), left),
            };
            let constant = self.policy.nodes[constant as usize];
            matches!(constant.op, Op::Const | Op::IntConst | Op::TruthConst).then_some(())?;
            comparisons += &self.comparison(*channel, comparison, Value::int(constant.imm));
        }
        Some(list("ComparisonList", &comparisons))
    }
}

const NO_COMPARISONS: &str = "the condition is not comparisons of channels with constants, joined by `and`";
