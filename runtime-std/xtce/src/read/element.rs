//! Elements by their local names, whatever the namespace, with their lines.

use roxmltree::Node;

use crate::{Number, Part, Problem};

#[derive(Clone, Copy)]
pub struct Element<'a> {
    pub node: Node<'a, 'a>,
    /// The offset of each line feed in the file.
    pub breaks: &'a [usize],
}

impl<'a> Element<'a> {
    pub fn tag(self) -> &'a str {
        self.node.tag_name().name()
    }

    pub fn line(self) -> u32 {
        self.breaks.partition_point(|&at| at < self.node.range().start) as u32 + 1
    }

    pub fn problem(self, message: impl Into<String>) -> Problem {
        Problem::new(self.line(), message)
    }

    pub fn unsupported(self) -> Problem {
        self.problem(format!("`{}` is not supported", self.tag()))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.node.children().filter(Node::is_element).map(move |node| Self { node, ..self })
    }

    pub fn all(self, tag: &str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.tag() == tag)
    }

    pub fn child(self, tag: &str) -> Option<Self> {
        self.all(tag).next()
    }

    /// The children of the child called `tag`.
    pub fn list(self, tag: &str) -> impl Iterator<Item = Self> {
        self.all(tag).flat_map(Self::children)
    }

    pub fn need_child(self, tag: &str) -> Part<Self> {
        self.child(tag).ok_or_else(|| self.lacks(tag))
    }

    pub fn lacks(self, what: &str) -> Problem {
        self.problem(format!("`{}` has no `{what}`", self.tag()))
    }

    pub fn text(self) -> &'a str {
        let texts = self.node.children().filter(Node::is_text).filter_map(|node| node.text());
        texts.map(str::trim).find(|text| !text.is_empty()).unwrap_or("")
    }

    pub fn get(self, attribute: &str) -> Option<&'a str> {
        self.node.attribute(attribute)
    }

    pub fn need(self, attribute: &str) -> Part<&'a str> {
        self.get(attribute).ok_or_else(|| self.lacks(attribute))
    }

    pub fn name(self) -> &'a str {
        self.get("name").unwrap_or("")
    }

    pub fn description(self) -> Option<String> {
        let children = ["ShortDescription", "LongDescription"].map(|tag| self.child(tag).map(Self::text));
        let text = self.get("shortDescription").into_iter().chain(children.into_iter().flatten());
        text.map(|text| text.split_whitespace().collect::<Vec<_>>().join(" ")).find(|text| !text.is_empty())
    }

    fn parsed<T>(self, attribute: &str, what: &str, parse: impl Fn(&str) -> Option<T>) -> Part<Option<T>> {
        let wrong = |text| self.problem(format!("`{attribute}` is `{text}`, which is not {what}"));
        self.get(attribute).map(|text| parse(text.trim()).ok_or_else(|| wrong(text))).transpose()
    }

    pub fn number(self, attribute: &str) -> Part<Option<Number>> {
        self.parsed(attribute, "a number", |text| Number::parse(text).filter(|number| !number.to_f64().is_nan()))
    }

    pub fn float(self, attribute: &str) -> Part<Option<f64>> {
        Ok(self.number(attribute)?.map(Number::to_f64))
    }

    pub fn need_float(self, attribute: &str) -> Part<f64> {
        self.float(attribute)?.ok_or_else(|| self.lacks(attribute))
    }

    pub fn whole<T: TryFrom<i128>>(self, attribute: &str) -> Part<Option<T>> {
        self.parsed(attribute, "a whole number in range", whole)
    }

    pub fn flag(self, attribute: &str) -> Part<Option<bool>> {
        self.choice(attribute, &[("true", true), ("false", false), ("1", true), ("0", false)])
    }

    pub fn choice<T: Copy>(self, attribute: &str, choices: &[(&str, T)]) -> Part<Option<T>> {
        self.parsed(attribute, "supported", |text| {
            choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|&(_, value)| value)
        })
    }
}

pub fn whole<T: TryFrom<i128>>(text: &str) -> Option<T> {
    Number::parse(text)?.whole()?.try_into().ok()
}
