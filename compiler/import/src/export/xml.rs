//! XML elements as indented text.

use std::fmt::Display;

/// Text that stays text in an element or an attribute.
pub fn escape(text: &str) -> String {
    let text = crate::one_line(text).replace(['\u{fffe}', '\u{ffff}'], "");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// An attribute, with the space before it.
pub fn attribute(name: &str, value: impl Display) -> String {
    format!(" {name}=\"{}\"", escape(&value.to_string()))
}

/// `children` are whole lines.
pub fn element(tag: &str, attributes: &str, children: &str) -> String {
    if children.is_empty() {
        return format!("<{tag}{attributes}/>\n");
    }
    let children: String = children.lines().flat_map(|line| ["  ", line, "\n"]).collect();
    format!("<{tag}{attributes}>\n{children}</{tag}>\n")
}

/// An element that the schema does not allow to be empty.
pub fn list(tag: &str, children: &str) -> String {
    if children.is_empty() { String::new() } else { element(tag, "", children) }
}
