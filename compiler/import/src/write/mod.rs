//! A database as a policy.

mod bounds;
mod channels;
pub mod draft;
mod guard;
mod limit;
pub mod names;
mod page;
mod review;
mod units;

use adp_lang::{Code, Sources};
use rustc_hash::{FxHashMap, FxHashSet};

use self::channels::{Type, Types};
use self::page::Part;
use crate::model::{Condition, Database, Region};
use crate::{Converted, Options, Review};

/// Columns in a line.
const WIDTH: usize = 120;
/// How often to leave out what the checker refuses, and try again.
const ROUNDS: usize = 10;

struct Writer<'d> {
    database: &'d Database,
    options: Options,
    /// Each parameter's name in telemetry, and in the policy.
    columns: Vec<String>,
    names: Vec<String>,
    /// What a bare variant would be taken for.
    taken: FxHashSet<String>,
    originals: FxHashMap<usize, usize>,
    types: Types,
    /// For each parameter that may be needed, its type and what that loses; or why it has none.
    typed: FxHashMap<usize, Result<(Type, Vec<String>), String>>,
    /// What the checker has objected to, and why.
    refused: FxHashMap<Part, String>,
    /// What a review finds in the limits as the database has them.
    allowed: review::Allowed,
}

/// The result has been checked: a limit or a validity that the checker objects to is left out and listed.
pub fn policy(database: Database, origin: &str, options: Options, review: Review) -> Result<Converted, String> {
    let mut writer = Writer::new(&database, options);
    for _ in 0..ROUNDS {
        let page = writer.page(origin);
        let sources = Sources::single("", page.converted.text.as_str());
        let mut objections = adp_lang::check(&sources, &Default::default()).diagnostics;
        objections.retain(|it| it.code != Code::NoMonitors);
        if objections.is_empty() {
            writer.allowed = review::Allowed::of(&sources, &page, review);
            let page = if writer.allowed.is_empty() { page } else { writer.page(origin) };
            let sources = Sources::single("", page.converted.text.as_str());
            let text = adp_lang::format(&sources).map_err(|_| "the policy for it cannot be formatted")?;
            return Ok(Converted { text, ..page.converted });
        }
        for objection in objections {
            let Some(part) = page.part_at(objection.span.start as usize) else {
                return Err(format!("it does not fit in a policy: {}", objection.message));
            };
            writer.refused.entry(part).or_insert(objection.message);
        }
    }
    let example = writer.refused.values().min().cloned().unwrap_or_default();
    Err(format!("too many of its limits do not fit in a policy, for example: {example}"))
}

impl<'d> Writer<'d> {
    fn new(database: &'d Database, options: Options) -> Self {
        let originals = database.originals();
        let columns = names::columns(&database.parameters, &originals, options.full_names);
        let texts = columns.iter().zip(&database.parameters).map(|(column, it)| (column.clone(), it.path.clone()));
        let names = names::distinct(&texts.collect::<Vec<_>>());
        let taken = names.iter().cloned().chain(adp_lang::KEYWORDS.split(' ').map(str::to_owned)).collect();
        let (types, typed, refused, allowed) = Default::default();
        let mut writer = Self { database, options, columns, names, taken, originals, types, typed, refused, allowed };

        // Those under limits come first, since only so many units can be declared.
        let mut read = Vec::new();
        for check in &database.checks {
            read.push(check.subject);
            check.cases.iter().flat_map(|case| &case.guard).for_each(|guard| guard.reads(&mut read));
            for alarm in check.cases.iter().flat_map(|case| &case.alarms) {
                if let Region::When(condition) = &alarm.region {
                    condition.reads(&mut read);
                }
            }
        }
        let others = 0..if options.all_channels { database.parameters.len() } else { 0 };
        for index in writer.with_validities(read, |_| true).into_iter().chain(others) {
            writer.typed.entry(index).or_insert_with(|| writer.types.of(&database.parameters[index]));
        }
        for (index, typed) in &writer.typed {
            if let Ok((Type::Enum(own), _)) = typed {
                writer.types.enums[*own].make_way_for(&writer.names[*index]);
            }
        }
        writer.types.name_enums();
        writer
    }

    /// A raw value is valid when the calibrated one is.
    fn validity(&self, index: usize) -> Option<&'d Condition> {
        self.database.parameters[*self.originals.get(&index).unwrap_or(&index)].valid.as_ref()
    }

    /// Some parameters, and all that the validity of those that are `kept` depends on, in order.
    fn with_validities(&self, mut waiting: Vec<usize>, kept: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut found = std::collections::BTreeSet::new();
        while let Some(index) = waiting.pop() {
            if found.insert(index) && kept(index) {
                self.validity(index).into_iter().for_each(|condition| condition.reads(&mut waiting));
            }
        }
        found.into_iter().collect()
    }

    fn ty(&self, parameter: usize) -> Result<&Type, String> {
        self.typed[&parameter].as_ref().map(|(ty, _)| ty).map_err(String::clone)
    }

    /// The text of a value of an enum or a truth.
    fn value(&self, ty: &Type, key: usize) -> String {
        let Type::Enum(index) = ty else { return (key == 1).to_string() };
        let (owner, name) = (&self.types.enums[*index].name, &self.types.enums[*index].variants[key].name);
        if self.taken.contains(name) { format!("{owner}.{name}") } else { name.clone() }
    }
}
