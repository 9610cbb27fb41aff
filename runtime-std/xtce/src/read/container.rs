//! Sequence containers.

use super::element::Element;
use super::{MAX_DEPTH, Reader, names};
use crate::{Anchor, Container, ContainerId, Entry, Integer, Item, ParameterId, Part, Rate};

impl Reader<'_> {
    pub(super) fn container(&self, element: Element) -> Container {
        let base = element.child("BaseContainer");
        let size = element.child("BinaryEncoding").and_then(|encoding| encoding.child("SizeInBits"));
        Container {
            name: element.name().to_owned(),
            path: names::path(element),
            is_abstract: element.flag("abstract") == Ok(Some(true)),
            base: base.map(|base| self.base(base)),
            restriction: base.and_then(|base| base.child("RestrictionCriteria")).map(|it| self.criteria(it)),
            entries: element.list("EntryList").map(|entry| self.entry(entry)).collect(),
            bits: size.map(|size| self.integer(size)),
            rates: element.all("DefaultRateInStream").chain(element.list("RateInStreamSet")).map(rate).collect(),
            line: element.line(),
        }
    }

    fn base(&self, reference: Element) -> Part<ContainerId> {
        let base = self.containers.find(reference, "containerRef")?;
        let next = |&at: &usize| {
            self.containers.find(self.containers.elements[at].child("BaseContainer")?, "containerRef").ok()
        };
        match std::iter::successors(Some(base), next).nth(MAX_DEPTH) {
            Some(_) => Err(reference.problem("the base containers form a cycle, or nest too deep")),
            None => Ok(ContainerId(base)),
        }
    }

    fn entry(&self, element: Element) -> Part<Entry> {
        let item = match element.tag() {
            "ParameterRefEntry" | "ArrayParameterRefEntry" => {
                Item::Parameter(ParameterId(self.parameters.find(element, "parameterRef")?), self.dimensions(element)?)
            }
            "ContainerRefEntry" => Item::Container(ContainerId(self.containers.find(element, "containerRef")?)),
            _ => return Err(element.unsupported()),
        };
        let anchors =
            [("previousEntry", Anchor::Previous), ("containerStart", Anchor::Start), ("containerEnd", Anchor::End)];
        let location = |it: Element| {
            Ok((it.choice("referenceLocation", &anchors)?.unwrap_or(Anchor::Previous), self.integer(it)?))
        };
        let repeat = |it: Element| {
            let gap = it.child("Offset").map_or(Ok(Integer::Fixed(0)), |gap| self.integer(gap))?;
            Ok((self.integer(it.need_child("Count")?)?, gap))
        };
        Ok(Entry {
            item,
            location: element.child("LocationInContainerInBits").map(location).transpose()?,
            repeat: element.child("RepeatEntry").map(repeat).transpose()?,
            condition: element.child("IncludeCondition").map(|it| self.criteria(it)).transpose()?,
            line: element.line(),
        })
    }
}

fn rate(element: Element) -> Part<Rate> {
    Ok(Rate {
        stream: element.get("streamRef").map(str::to_owned),
        per_second: element.choice("basis", &[("perSecond", true), ("perContainerUpdate", false)])?.unwrap_or(true),
        min: element.float("minimumValue")?,
        max: element.float("maximumValue")?,
    })
}
