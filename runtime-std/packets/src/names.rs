//! Finding parameters and containers by the names that people give.

use adp_xtce::{ContainerId, Database, Kind, ParameterId};
use rustc_hash::FxHashMap;

use crate::Error;
use crate::survey::Survey;

/// A parameter, or one element of it if it is an array or is repeated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// The parameter.
    pub parameter: ParameterId,
    /// Which of its values in a packet, from 0.
    pub element: Option<u32>,
}

impl Field {
    /// Its name, such as `Voltage`, `Samples[3]` or `Wheels[1].Speed`.
    pub fn name(self, database: &Database) -> String {
        let label = database[self.parameter].label();
        let Some(element) = self.element else { return label.to_owned() };
        let owners = std::iter::successors(Some(self.parameter), |&member| database[member].parent);
        let array = owners.filter(|&owner| is_array(database, owner)).last().unwrap_or(self.parameter);
        let members = database[self.parameter].name.len() - database[array].name.len();
        let (head, tail) = label.split_at(label.len() - members);
        format!("{head}[{element}]{tail}")
    }
}

pub fn is_array(database: &Database, parameter: ParameterId) -> bool {
    database.type_of(parameter).is_ok_and(|ty| matches!(ty.kind, Ok(Kind::Array(..))))
}

/// The first few of some names, for a message.
pub fn some<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let shown = names.take(7).enumerate().map(|(n, name)| if n < 6 { format!("`{name}`") } else { "and more".into() });
    shown.collect::<Vec<_>>().join(", ")
}

pub fn container(database: &Database, name: &str) -> Result<ContainerId, Error> {
    let all = database.containers.iter();
    let found: Vec<_> = all.clone().enumerate().filter(|(_, it)| it.name == name || it.path == name).collect();
    Err(Error::Usage(match found[..] {
        [(id, _)] => return Ok(ContainerId(id)),
        [] => format!("the database has no container `{name}`; it has {}", some(all.map(|it| &*it.name))),
        _ => format!("`{name}` could be any of {}", some(found.iter().map(|it| &*it.1.path))),
    }))
}

/// The parameters of a database by name.
#[derive(Clone, Debug)]
pub struct Index {
    /// By the name in lower case: the parameter, and the rank of that kind of name.
    all: FxHashMap<String, Vec<(ParameterId, String, u8)>>,
}

impl Index {
    pub fn new(database: &Database) -> Self {
        let mut all = FxHashMap::<_, Vec<_>>::default();
        for (id, parameter) in database.parameters.iter().enumerate() {
            let aliases = parameter.aliases.iter().map(|alias| (&alias.name, 1));
            for (name, rank) in [(&parameter.name, 0), (&parameter.path, 0)].into_iter().chain(aliases) {
                all.entry(name.to_lowercase()).or_default().push((ParameterId(id), name.clone(), rank));
            }
        }
        Self { all }
    }

    /// The parameters that a name fits best: a name before an alias, and the same case before another.
    pub fn find(&self, name: &str) -> Vec<ParameterId> {
        let found = self.all.get(&name.to_lowercase()).map_or(&[][..], Vec::as_slice);
        let rank = |it: &(ParameterId, String, u8)| (it.1 != name, it.2);
        let best = found.iter().map(rank).min();
        let mut found: Vec<_> = found.iter().filter(|it| Some(rank(it)) == best).map(|it| it.0).collect();
        found.dedup();
        found
    }

    /// The field with this name, if the database has one.
    pub fn field(&self, database: &Database, survey: &Survey, name: &str) -> Result<Option<Field>, Error> {
        let indexed = name.split_once('[').filter(|_| self.find(name).is_empty()).and_then(|(head, rest)| {
            let (element, tail) = rest.split_once(']')?;
            Some((format!("{head}{tail}"), Some(element.parse().ok()?)))
        });
        let (bare, element) = indexed.unwrap_or((name.to_owned(), None));
        let found = self.find(&bare);
        let [parameter] = found[..] else {
            let paths = some(found.iter().map(|&it| &*database[it].path));
            let message = format!("`{name}` could be any of {paths}; give the whole path");
            return if found.is_empty() { Ok(None) } else { Err(Error::Usage(message)) };
        };
        database.type_of(parameter)?;
        let (field, carried) = (Field { parameter, element }, survey.carried[parameter.0]);
        let members = &database[parameter].members;
        Err(Error::Usage(match element {
            _ if !members.is_empty() => {
                format!(
                    "`{name}` is an aggregate; name one of {}",
                    some(members.iter().map(|&it| database[it].label()))
                )
            }
            None if carried.repeated && !carried.once => {
                let first = Field { element: Some(0), ..field }.name(database);
                format!("`{name}` has several values in a packet; name one, such as `{first}`")
            }
            Some(_) if carried.once && !carried.repeated => format!("`{bare}` is not an array, and is not repeated"),
            _ => return Ok(Some(field)),
        }))
    }
}
