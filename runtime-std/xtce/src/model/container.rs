//! The layouts of packets.

use super::{ContainerId, Criteria, Integer, ParameterId};
use crate::Part;

/// A sequence container.
#[derive(Clone, Debug)]
pub struct Container {
    /// The short name.
    pub name: String,
    /// The qualified name.
    pub path: String,
    /// Whether it is only a base for others.
    pub is_abstract: bool,
    /// The container whose entries come first. No container is its own ancestor.
    pub base: Option<Part<ContainerId>>,
    /// When a packet of the base is one of these.
    pub restriction: Option<Part<Criteria>>,
    /// Its own entries. They may include the container itself, which whoever follows them must refuse.
    pub entries: Vec<Part<Entry>>,
    /// Its size in bits, if it states one.
    pub bits: Option<Part<Integer>>,
    /// How often it is sent: the default rate first, then those of named streams.
    pub rates: Vec<Part<Rate>>,
    /// Where it is defined.
    pub line: u32,
}

/// An entry of a container.
#[derive(Clone, Debug)]
pub struct Entry {
    /// What it holds.
    pub item: Item,
    /// Where it starts, in bits from the anchor.
    pub location: Option<(Anchor, Integer)>,
    /// How many times it comes, and the bits between one and the next.
    pub repeat: Option<(Integer, Integer)>,
    /// When it is present.
    pub condition: Option<Criteria>,
    /// Where it is written.
    pub line: u32,
}

/// What an entry holds.
#[derive(Clone, Debug)]
pub enum Item {
    /// A parameter, and the lengths of its dimensions if it is an array and the entry gives them.
    Parameter(ParameterId, Vec<Integer>),
    /// The entries of another container.
    Container(ContainerId),
}

/// What a location counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    /// The end of the entry before.
    Previous,
    /// The start of the container.
    Start,
    /// The end of the container, backwards.
    End,
}

/// A rate in a stream.
#[derive(Clone, Debug)]
pub struct Rate {
    /// The stream, unless this is the default.
    pub stream: Option<String>,
    /// Whether it is per second, or per update of the container that holds this one.
    pub per_second: bool,
    /// The least.
    pub min: Option<f64>,
    /// The most.
    pub max: Option<f64>,
}
