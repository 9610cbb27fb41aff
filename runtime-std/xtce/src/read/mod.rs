//! XML to the model: first every name, then what refers to them.

mod alarm;
mod container;
mod criteria;
mod element;
mod encoding;
mod names;
mod parameter;
mod text;
mod types;

use element::Element;
use names::Names;

use crate::{Database, Part, Problem};

/// The largest file.
pub const MAX_BYTES: usize = 256 << 20;
/// How deep elements, base types, base containers and members may nest.
pub const MAX_DEPTH: usize = 64;
/// The most parameters, counting the members of aggregates.
pub const MAX_PARAMETERS: usize = 1_000_000;
const MAX_NODES: u32 = 16_000_000;
/// The longest path of a space system, which each of its definitions repeats.
const MAX_SYSTEM_BYTES: usize = 1_000;

struct Reader<'a> {
    types: Names<'a>,
    parameters: Names<'a>,
    containers: Names<'a>,
    skipped: Vec<Problem>,
}

impl Database {
    /// Reads the bytes of an XML file. Fails only if it is not XTCE at all, or is past a limit.
    pub fn parse(bytes: &[u8]) -> Part<Self> {
        if bytes.len() > MAX_BYTES {
            return Err(Problem::new(1, format!("the database is larger than {} MiB", MAX_BYTES >> 20)));
        }
        let text = text::decode(bytes)?;
        text::check_depth(&text)?;
        text::check_prefixes(&text)?;
        let options = roxmltree::ParsingOptions { nodes_limit: MAX_NODES, ..Default::default() };
        let document = roxmltree::Document::parse_with_options(&text, options)
            .map_err(|error| Problem::new(error.pos().row, format!("cannot read this as XML: {error}")))?;
        let breaks: Vec<_> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        let root = Element { node: document.root_element(), breaks: &breaks };
        if root.tag() != "SpaceSystem" {
            return Err(root.problem(format!("this is not XTCE: the root is `{}`, not `SpaceSystem`", root.tag())));
        }

        let mut reader = Reader {
            types: Names::new("type"),
            parameters: Names::new("parameter"),
            containers: Names::new("container"),
            skipped: Vec::new(),
        };
        let mut declared = Vec::new();
        reader.collect(root, &mut declared)?;
        let parameters = reader.parameters(&declared)?;
        let types = reader.types.elements.iter().map(|&element| reader.parameter_type(element)).collect();
        let containers = reader.containers.elements.iter().map(|&element| reader.container(element)).collect();
        Ok(Self { name: root.name().to_owned(), parameters, types, containers, skipped: reader.skipped })
    }
}

impl<'a> Reader<'a> {
    fn collect(&mut self, parent: Element<'a>, parameters: &mut Vec<Element<'a>>) -> Part<()> {
        if parent.tag() == "SpaceSystem" && names::systems(parent).join("/").len() > MAX_SYSTEM_BYTES {
            return Err(parent.problem(format!("the path of this system is longer than {MAX_SYSTEM_BYTES} bytes")));
        }
        for child in parent.children() {
            match (parent.tag(), child.tag()) {
                (_, "include") | ("AlgorithmSet", _) => self.skipped.push(child.unsupported()),
                ("ParameterTypeSet", _) => _ = self.types.define(names::path(child), child, &mut self.skipped),
                ("ParameterSet", "Parameter") => parameters.push(child),
                ("ContainerSet", "SequenceContainer") => {
                    self.containers.define(names::path(child), child, &mut self.skipped);
                }
                ("SpaceSystem", "SpaceSystem" | "TelemetryMetaData" | "CommandMetaData")
                | (_, "ParameterTypeSet" | "ParameterSet" | "ContainerSet" | "AlgorithmSet") => {
                    self.collect(child, parameters)?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}
