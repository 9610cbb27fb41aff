//! The database and its parameters.

mod alarm;
mod container;
mod criteria;
mod encoding;
mod types;

use std::ops::Index;

pub use alarm::*;
pub use container::*;
pub use criteria::*;
pub use encoding::*;
pub use types::*;

use crate::{Part, Problem};

/// The telemetry side of a database. Each list is in the order of the file.
#[derive(Clone, Debug)]
pub struct Database {
    /// The name of the root space system.
    pub name: String,
    /// Every parameter. An aggregate is followed by its members, which are parameters too.
    pub parameters: Vec<Parameter>,
    /// Every parameter type.
    pub types: Vec<Type>,
    /// Every sequence container.
    pub containers: Vec<Container>,
    /// What was passed over and belongs to no one item: algorithms, included files, second definitions of a name.
    pub skipped: Vec<Problem>,
}

macro_rules! ids {
    ($($id:ident $list:ident $item:ident),*) => {$(
        #[doc = concat!("A place in [`Database::", stringify!($list), "`].")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(pub usize);

        impl Index<$id> for Database {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$list[id.0]
            }
        }
    )*};
}
ids!(ParameterId parameters Parameter, TypeId types Type, ContainerId containers Container);

impl Database {
    /// The type of a parameter.
    pub fn type_of(&self, parameter: ParameterId) -> Part<&Type> {
        self[parameter].ty.clone().map(|ty| &self[ty])
    }
}

/// A parameter, or a member of one.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// The short name: `Voltage`, or `Header.APID` for a member.
    pub name: String,
    /// The qualified name: `/Sat/Power/Voltage`.
    pub path: String,
    /// Whether no other parameter has the same short name.
    pub unique: bool,
    /// Its names in other systems.
    pub aliases: Vec<Alias>,
    /// The short description, or else the long one, on one line.
    pub description: Option<String>,
    /// Its type.
    pub ty: Part<TypeId>,
    /// The members, if it is an aggregate or an array of aggregates.
    pub members: Vec<ParameterId>,
    /// What it is a member of.
    pub parent: Option<ParameterId>,
    /// `dataSource`: `telemetered` unless it says `derived`, `constant`, `local` or `ground`.
    pub source: String,
    /// Its `initialValue`, or its type's.
    pub initial: Option<String>,
    /// The `ValidityCondition`.
    pub valid_when: Option<Part<Criteria>>,
    /// Where it is defined.
    pub line: u32,
}

impl Parameter {
    /// The name that identifies it: the short one if that is unique, or else the qualified one.
    pub fn label(&self) -> &str {
        if self.unique { &self.name } else { &self.path }
    }
}

/// A name in another system.
#[derive(Clone, Debug)]
pub struct Alias {
    /// The system.
    pub namespace: String,
    /// The name there.
    pub name: String,
}
