//! Which containers describe the packets, and which parameters they carry.

use adp_xtce::{Anchor, ContainerId, Database, Form, Integer, Item, Kind, MAX_DEPTH, ParameterId};

use crate::codec::encoding;
use crate::{Error, names};

/// How a parameter comes in packets.
#[derive(Clone, Copy, Debug, Default)]
pub struct Carried {
    /// Alone.
    pub once: bool,
    /// In an array or a repeated entry.
    pub repeated: bool,
    /// In a container that others inherit or include.
    pub shared: bool,
}

#[derive(Clone, Debug)]
pub struct Survey {
    pub roots: Vec<ContainerId>,
    /// Whether the roots are space packets, or records without a header.
    pub has_header: bool,
    /// By container, those that inherit from it.
    pub heirs: Vec<Vec<ContainerId>>,
    /// By parameter.
    pub carried: Vec<Carried>,
    /// The parameters that hold the APID.
    pub apids: Vec<ParameterId>,
}

/// A parameter near the start of a container, with its first bit and its size.
type Leading = (ParameterId, i64, u32);

impl Survey {
    pub fn new(database: &Database, named: Option<&str>) -> Result<Self, Error> {
        let count = database.containers.len();
        let (mut heirs, mut included) = (vec![Vec::new(); count], vec![false; count]);
        for (id, container) in database.containers.iter().enumerate() {
            if let Some(Ok(base)) = container.base {
                heirs[base.0].push(ContainerId(id));
            }
            for entry in container.entries.iter().flatten() {
                if let Item::Container(inner) = entry.item {
                    included[inner.0] = true;
                }
            }
        }
        let all = (0..count).map(ContainerId);
        let mut roots: Vec<_> = match named {
            Some(name) => vec![names::container(database, name)?],
            None => {
                all.filter(|&id| database[id].base.is_none() && !(included[id.0] && heirs[id.0].is_empty())).collect()
            }
        };
        if named.is_some() {
            // A container that inherits is reached through its bases, and through nothing else.
            while let Some(base) = database[roots[0]].base.clone().transpose()? {
                heirs[base.0] = vec![roots[0]];
                roots[0] = base;
            }
        }

        let header = |root| {
            let mut fields = Vec::new();
            leading(database, Item::Container(root), &mut 0, &mut fields, &mut 256, 0);
            fields
        };
        let is_apid = |field: &Leading| (field.1, field.2) == (5, 11);
        let likeness = |root| {
            let fields = header(root);
            let has_length = fields.iter().any(|it| (it.1, it.2) == (32, 16)) && fields.iter().any(|it| it.1 == 16);
            (fields.iter().any(is_apid), has_length)
        };
        let best = roots.iter().map(|&root| likeness(root)).max();
        let best =
            best.ok_or_else(|| Error::Usage("the database has no container that a packet could start with".into()))?;
        roots.retain(|&root| if best.0 { likeness(root).0 } else { likeness(root) == best });
        let has_header = best != (false, false);
        if !has_header && roots.len() > 1 {
            let list = names::some(roots.iter().map(|&root| &*database[root].name));
            return Err(Error::Usage(format!(
                "no container starts with a space packet's header; say with --container which to read: {list}"
            )));
        }
        let apids = roots.iter().flat_map(|&root| header(root)).filter(is_apid).map(|field| field.0).collect();
        let carried = vec![Carried::default(); database.parameters.len()];
        let mut survey = Self { roots, has_header: has_header || named.is_none(), heirs, carried, apids };
        survey.visit(database, &included);
        Ok(survey)
    }

    fn visit(&mut self, database: &Database, included: &[bool]) {
        let mut seen = vec![[false; 2]; database.containers.len()];
        let mut waiting: Vec<_> = self.roots.iter().map(|&root| (root, false)).collect();
        while let Some((id, repeated)) = waiting.pop() {
            if std::mem::replace(&mut seen[id.0][usize::from(repeated)], true) {
                continue;
            }
            waiting.extend(self.heirs[id.0].iter().map(|&heir| (heir, repeated)));
            waiting.extend(
                database[id].base.iter().flatten().filter(|base| seen[base.0] == [false; 2]).map(|&it| (it, repeated)),
            );
            let shared = included[id.0] || !self.heirs[id.0].is_empty();
            for entry in database[id].entries.iter().flatten() {
                let repeated = repeated || entry.repeat.is_some();
                match entry.item {
                    Item::Container(inner) => waiting.push((inner, repeated)),
                    Item::Parameter(parameter, _) => self.mark(database, parameter, repeated, shared),
                }
            }
        }
    }

    fn mark(&mut self, database: &Database, parameter: ParameterId, repeated: bool, shared: bool) {
        let repeated = repeated || names::is_array(database, parameter);
        database[parameter].members.iter().for_each(|&member| self.mark(database, member, repeated, shared));
        if database[parameter].members.is_empty() {
            let carried = &mut self.carried[parameter.0];
            *(if repeated { &mut carried.repeated } else { &mut carried.once }) = true;
            carried.shared |= shared;
        }
    }

    pub fn carries(&self, parameter: ParameterId) -> bool {
        self.carried[parameter.0].once || self.carried[parameter.0].repeated
    }
}

/// Lists the numbers in the first 48 bits, for as long as their places are fixed.
fn leading(
    database: &Database,
    item: Item,
    at: &mut i64,
    into: &mut Vec<Leading>,
    fuel: &mut u32,
    depth: usize,
) -> Option<()> {
    *fuel = fuel.checked_sub(1).filter(|_| depth < MAX_DEPTH && (0..48).contains(at))?;
    match item {
        Item::Container(id) => {
            for entry in &database[id].entries {
                let entry = entry.as_ref().ok()?;
                match entry.location {
                    Some((Anchor::Start, Integer::Fixed(place))) => *at = place,
                    Some((Anchor::Previous, Integer::Fixed(gap))) => *at = at.saturating_add(gap),
                    Some(_) => return None,
                    None => {}
                }
                leading(database, entry.item.clone(), at, into, fuel, depth + 1)?;
            }
        }
        Item::Parameter(id, _) => {
            let ty = database.type_of(id).ok()?;
            if let Ok(Kind::Aggregate(_)) = ty.kind {
                let mut members = database[id].members.iter().map(|&member| Item::Parameter(member, Vec::new()));
                return members.try_for_each(|member| leading(database, member, at, into, fuel, depth + 1));
            }
            let bits = match encoding(ty).ok()?.form {
                Form::Number(bits, _) => bits,
                Form::Binary(Integer::Fixed(bits)) => bits.try_into().ok()?,
                _ => return None,
            };
            into.push((id, *at, bits));
            *at += i64::from(bits);
        }
    }
    Some(())
}
