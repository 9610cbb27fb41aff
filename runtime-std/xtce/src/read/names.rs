//! Qualified names, and references to them.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::element::Element;
use crate::{Part, Problem};

/// The definitions of one kind.
pub struct Names<'a> {
    what: &'static str,
    /// By qualified name: the definition, or the line of a second one that differs.
    places: FxHashMap<String, Result<usize, u32>>,
    pub elements: Vec<Element<'a>>,
}

impl<'a> Names<'a> {
    pub fn new(what: &'static str) -> Self {
        Self { what, places: FxHashMap::default(), elements: Vec::new() }
    }

    /// Adds a definition. Returns false if the name was taken.
    pub fn define(&mut self, path: String, element: Element<'a>, skipped: &mut Vec<Problem>) -> bool {
        match self.places.entry(path) {
            Entry::Vacant(place) => {
                place.insert(Ok(self.elements.len()));
                self.elements.push(element);
                true
            }
            Entry::Occupied(mut place) => {
                let words = |of: Element<'a>| of.node.document().input_text()[of.node.range()].split_whitespace();
                if place.get().is_ok_and(|first| !words(self.elements[first]).eq(words(element))) {
                    skipped.push(element.problem(format!("the {} `{}` is defined again", self.what, place.key())));
                    *place.get_mut() = Err(element.line());
                }
                false
            }
        }
    }

    /// Gives the latest definition another name.
    pub fn also(&mut self, path: String) {
        self.places.entry(path).or_insert(Ok(self.elements.len() - 1));
    }

    /// Follows a reference. A relative one is tried in the space system of `from`, and then in each one around it.
    pub fn find(&self, from: Element, attribute: &str) -> Part<usize> {
        let reference = from.need(attribute)?.trim();
        let system = if reference.starts_with('/') { Vec::new() } else { systems(from) };
        let found = (0..=system.len()).rev().find_map(|depth| {
            let mut path = system[..depth].to_vec();
            for step in reference.split('/') {
                match step {
                    "" | "." => {}
                    ".." => _ = path.pop()?,
                    name => path.push(name),
                }
            }
            self.places.get(&format!("/{}", path.join("/")))
        });
        let what = self.what;
        let found = found.ok_or_else(|| from.problem(format!("the {what} `{reference}` is not defined")))?;
        found.map_err(|line| from.problem(format!("the {what} `{reference}` has a second definition, at line {line}")))
    }
}

/// The names of the space systems from the root down to an element.
pub fn systems(element: Element<'_>) -> Vec<&str> {
    let around = element.node.ancestors().filter(|node| node.tag_name().name() == "SpaceSystem");
    let mut names: Vec<_> = around.map(|node| node.attribute("name").unwrap_or("")).collect();
    names.reverse();
    names
}

/// The qualified name of a definition.
pub fn path(element: Element) -> String {
    format!("/{}/{}", systems(element).join("/"), element.name())
}
