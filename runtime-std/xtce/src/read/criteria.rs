//! Match criteria, references to values, and whole numbers that depend on them.

use super::Reader;
use super::element::{Element, whole};
use crate::{Comparison, Criteria, Integer, Operand, Operator, ParameterId, Part, Reference};

impl Reader<'_> {
    /// The criteria inside `parent`.
    pub(super) fn criteria(&self, parent: Element) -> Part<Criteria> {
        let mut all = self.conditions(parent)?;
        Ok(if all.len() == 1 { all.remove(0) } else { Criteria::All(all) })
    }

    fn conditions(&self, parent: Element) -> Part<Vec<Criteria>> {
        let all = parent.children().map(|element| match element.tag() {
            "Comparison" => {
                let right = Operand::Value(element.need("value")?.to_owned());
                compare(element, self.reference(element)?, element.get("comparisonOperator").unwrap_or("=="), right)
            }
            "Condition" => {
                let mut sides = element.all("ParameterInstanceRef").map(|side| self.reference(side));
                let left = sides.next().ok_or_else(|| element.lacks("ParameterInstanceRef"))??;
                let right = match sides.next() {
                    Some(other) => Operand::Parameter(other?),
                    None => Operand::Value(element.need_child("Value")?.text().to_owned()),
                };
                compare(element, left, element.need_child("ComparisonOperator")?.text(), right)
            }
            "ComparisonList" | "BooleanExpression" | "ANDedConditions" => self.criteria(element),
            "ORedConditions" => self.conditions(element).map(Criteria::Any),
            _ => Err(element.unsupported()),
        });
        all.collect()
    }

    pub(super) fn reference(&self, element: Element) -> Part<Reference> {
        Ok(Reference {
            parameter: ParameterId(self.parameters.find(element, "parameterRef")?),
            calibrated: element.flag("useCalibratedValue")?.unwrap_or(true),
            instance: element.whole("instance")?.unwrap_or(0),
        })
    }

    /// The whole number inside `parent`.
    pub(super) fn integer(&self, parent: Element) -> Part<Integer> {
        let fixed = |element: Element| {
            let wrong = || element.problem(format!("`{}` is not a whole number", element.text()));
            whole(element.text()).map(Integer::Fixed).ok_or_else(wrong)
        };
        if let Some(dynamic) = parent.child("DynamicValue") {
            let adjustment = |name| dynamic.child("LinearAdjustment").map_or(Ok(None), |it| it.float(name));
            Ok(Integer::Dynamic {
                of: self.reference(dynamic.need_child("ParameterInstanceRef")?)?,
                slope: adjustment("slope")?.unwrap_or(1.0),
                intercept: adjustment("intercept")?.unwrap_or(0.0),
            })
        } else if let Some(list) = parent.child("DiscreteLookupList") {
            let case = |it: Element| Ok((self.criteria(it)?, it.whole("value")?.ok_or_else(|| it.lacks("value"))?));
            Ok(Integer::Lookup(list.children().map(case).collect::<Part<_>>()?, list.whole("defaultValue")?))
        } else {
            fixed(parent.child("FixedValue").unwrap_or(parent))
        }
    }

    /// The length of each dimension in the `DimensionList` of `parent`.
    pub(super) fn dimensions(&self, parent: Element) -> Part<Vec<Integer>> {
        let length = |dimension: Element| {
            if dimension.tag() == "Size" {
                return self.integer(dimension);
            }
            let Integer::Fixed(first) = self.integer(dimension.need_child("StartingIndex")?)? else {
                return Err(dimension.problem("a `StartingIndex` that varies is not supported"));
            };
            let count = |last: i64| last.saturating_sub(first).saturating_add(1);
            Ok(match self.integer(dimension.need_child("EndingIndex")?)? {
                Integer::Fixed(last) => Integer::Fixed(count(last)),
                Integer::Dynamic { of, slope, intercept } => {
                    Integer::Dynamic { of, slope, intercept: intercept + count(0) as f64 }
                }
                Integer::Lookup(cases, default) => Integer::Lookup(
                    cases.into_iter().map(|(when, last)| (when, count(last))).collect(),
                    default.map(count),
                ),
            })
        };
        parent.list("DimensionList").map(length).collect()
    }
}

fn compare(element: Element, left: Reference, symbol: &str, right: Operand) -> Part<Criteria> {
    let operator = Operator::ALL.into_iter().find(|operator| operator.symbol() == symbol);
    let operator = operator.ok_or_else(|| element.problem(format!("`{symbol}` is not a comparison operator")))?;
    Ok(Criteria::Compare(Comparison { left, operator, right, line: element.line() }))
}
