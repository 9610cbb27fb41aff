//! Parameter types.

use super::element::Element;
use super::{MAX_DEPTH, Reader};
use crate::{Bound, Enumeration, Kind, Member, Part, Range, Time, Type, TypeId, Unit, ValidRange};

impl<'a> Reader<'a> {
    pub(super) fn type_ref(&self, from: Element, attribute: &str) -> Part<TypeId> {
        self.types.find(from, attribute).map(TypeId)
    }

    /// A type and its base types, nearest first.
    pub(super) fn lineage(&self, element: Element<'a>) -> Part<Vec<Element<'a>>> {
        let (mut lineage, mut last) = (vec![element], element);
        while last.get("baseType").is_some() {
            if lineage.len() > MAX_DEPTH {
                return Err(element.problem(format!("the base types of `{}` form a cycle", element.name())));
            }
            last = self.types.elements[self.types.find(last, "baseType")?];
            lineage.push(last);
        }
        Ok(lineage)
    }

    pub(super) fn parameter_type(&self, element: Element<'a>) -> Type {
        let whole = self.lineage(element);
        let lineage = whole.as_deref().unwrap_or(std::slice::from_ref(&element));
        let child = |tag| lineage.iter().find_map(|it| it.child(tag));
        let units = lineage.iter().find(|it| it.list("UnitSet").next().is_some());
        let units = units.map_or(Ok(Vec::new()), |&it| self::units(it));
        let encoding = lineage.iter().find_map(|&it| {
            it.child("Encoding").unwrap_or(it).children().find(|child| child.tag().ends_with("DataEncoding"))
        });
        let contexts = child("ContextAlarmList").or_else(|| child("BinaryContextAlarmList"));
        Type {
            name: element.name().to_owned(),
            description: element.description(),
            kind: whole.clone().and(units.clone()).and_then(|_| self.kind(lineage)),
            units: units.unwrap_or_default(),
            encoding: encoding.map(|encoding| self.encoding(encoding)),
            valid: lineage.iter().find_map(|&it| valid_range(it)),
            default_alarm: child("DefaultAlarm").map(|alarm| self.alarm(alarm)),
            context_alarms: contexts.into_iter().flat_map(Element::children).map(|it| self.context_alarm(it)).collect(),
            line: element.line(),
        }
    }

    fn kind(&self, lineage: &[Element<'a>]) -> Part<Kind> {
        let element = lineage[0];
        let child = |tag| lineage.iter().find_map(|it| it.child(tag));
        let list = |tag| child(tag).into_iter().flat_map(Element::children);
        let label = |attribute, default| lineage.iter().find_map(|it| it.get(attribute)).unwrap_or(default).to_owned();
        let member = |member: Element| Member {
            name: member.name().to_owned(),
            description: member.description(),
            ty: self.type_ref(member, "typeRef"),
            line: member.line(),
        };
        Ok(match element.tag() {
            "IntegerParameterType" => Kind::Integer,
            "FloatParameterType" => Kind::Float,
            "StringParameterType" => Kind::String,
            "BinaryParameterType" => Kind::Binary,
            "BooleanParameterType" => {
                Kind::Boolean([label("zeroStringValue", "False"), label("oneStringValue", "True")])
            }
            "EnumeratedParameterType" => {
                Kind::Enumerated(list("EnumerationList").map(enumeration).collect::<Part<_>>()?)
            }
            "AbsoluteTimeParameterType" => Kind::AbsoluteTime(self.time(child("Encoding"), child("ReferenceTime"))?),
            "RelativeTimeParameterType" => Kind::RelativeTime(self.time(child("Encoding"), child("ReferenceTime"))?),
            "AggregateParameterType" => Kind::Aggregate(list("MemberList").map(member).collect()),
            "ArrayParameterType" => Kind::Array(self.type_ref(element, "arrayTypeRef")?, self.dimensions(element)?),
            _ => return Err(element.unsupported()),
        })
    }

    fn time(&self, encoding: Option<Element>, origin: Option<Element>) -> Part<Time> {
        const UNITS: [(&str, f64); 9] = [
            ("seconds", 1.0),
            ("s", 1.0),
            ("milliseconds", 1e-3),
            ("microseconds", 1e-6),
            ("nanoseconds", 1e-9),
            ("picoseconds", 1e-12),
            ("minutes", 60.0),
            ("hours", 3600.0),
            ("days", 86400.0),
        ];
        let float = |attribute| encoding.map_or(Ok(None), |it| it.float(attribute));
        Ok(Time {
            unit: encoding.map_or(Ok(None), |it| it.choice("units", &UNITS))?.unwrap_or(1.0),
            scale: float("scale")?.unwrap_or(1.0),
            offset: float("offset")?.unwrap_or(0.0),
            epoch: origin.and_then(|it| it.child("Epoch")).map(|epoch| epoch.text().to_owned()),
            after: origin.and_then(|it| it.child("OffsetFrom")).map(|it| self.reference(it)).transpose()?,
        })
    }
}

fn units(ty: Element) -> Part<Vec<Unit>> {
    let calibrated = |unit: &Element| !unit.text().is_empty() && unit.get("form").is_none_or(|it| it == "calibrated");
    let unit = |unit: Element| {
        let (power, factor) = (unit.float("power")?.unwrap_or(1.0), unit.float("factor")?.unwrap_or(1.0));
        Ok(Unit { name: unit.text().to_owned(), power, factor })
    };
    ty.list("UnitSet").filter(calibrated).map(unit).collect()
}

fn enumeration(element: Element) -> Part<Enumeration> {
    let value = element.whole("value")?.ok_or_else(|| element.lacks("value"))?;
    Ok(Enumeration {
        label: element.need("label")?.to_owned(),
        value,
        max: element.whole("maxValue")?.unwrap_or(value),
    })
}

fn valid_range(ty: Element) -> Option<Part<ValidRange>> {
    const CALIBRATED: &str = "validRangeAppliesToCalibrated";
    let element = ty.child("ValidRange")?;
    Some(range(element).and_then(|range| {
        // XTCE 1.1 has the attribute on the type.
        Ok(ValidRange { range, calibrated: element.flag(CALIBRATED)?.or(ty.flag(CALIBRATED)?).unwrap_or(true) })
    }))
}

pub fn range(element: Element) -> Part<Range> {
    let end = |inclusive, exclusive| match (element.number(inclusive)?, element.number(exclusive)?) {
        (Some(_), Some(_)) => Err(element.problem(format!("there is both a `{inclusive}` and a `{exclusive}`"))),
        (closed, open) => Ok(closed.or(open).map(|value| Bound { value, inclusive: closed.is_some() })),
    };
    Ok(Range { min: end("minInclusive", "minExclusive")?, max: end("maxInclusive", "maxExclusive")? })
}
