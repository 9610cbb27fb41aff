//! Which column is whose.

use adp_program::{Channel, Program, Type};
use adp_units::Unit;
use rustc_hash::{FxHashMap, FxHashSet};

use super::clues::is_time_name;
use super::convert::Conversion;
use super::names::{self, plain, split, stated_unit, unit_text, wanted};
use crate::Options;
use crate::error::quoted;

/// Names for the columns of a long table, best first, as [`plain`] leaves them.
const PARAMETER_NAMES: &[&str] = &[
    "parameter",
    "parametername",
    "param",
    "mnemonic",
    "channel",
    "channelname",
    "name",
    "item",
    "signal",
    "variable",
    "metric",
    "sensor",
    "field",
    "key",
    "tag",
    "point",
    "id",
];
const VALUE_NAMES: &[&str] =
    &["engvalue", "engineeringvalue", "calibratedvalue", "convertedvalue", "value", "val", "eng", "eu", "reading"];
const RAW_NAMES: &[&str] = &["rawvalue", "raw", "dn"];
const UNIT_NAMES: &[&str] = &["unit", "units"];

/// The columns of a table with a sample a row.
#[derive(Clone, Copy, Debug)]
pub struct Long {
    pub parameter: usize,
    pub value: usize,
    pub raw: Option<usize>,
    pub unit: Option<usize>,
}

/// What a table is opened for, by which its row of names is told from titles, and its sheet from others.
pub struct Search<'a> {
    pub(super) needed: Vec<String>,
    pub options: &'a Options,
    /// About how many cells of the first rows to look at.
    pub cells: usize,
}

impl<'a> Search<'a> {
    pub fn new(needed: &[&str], options: &'a Options) -> Self {
        let mut needed: Vec<_> = needed.iter().map(|name| plain(name)).collect();
        needed.sort_unstable();
        Self { needed, options, cells: 1 << 14 }
    }

    /// How many of the columns that are needed are among some names.
    pub fn likeness(&self, names: &[String]) -> usize {
        let headers = Headers::new(names);
        let has = |name: &String| headers.index.contains_key(name);
        let channels = match headers.long() {
            Some(_) => self.needed.len(),
            None => self.needed.iter().filter(|name| has(name)).count().max(usize::from(headers.value().is_some())),
        };
        let has_time = match &self.options.time_column {
            Some(name) => has(&plain(name)),
            None => self.options.row_index || names.iter().any(|name| is_time_name(name)),
        };
        channels + usize::from(has_time)
    }

    /// Whether the first cells of a typed column can tell anything. Those of a channel's do not.
    pub fn needs_cells(&self, name: &str) -> bool {
        is_time_name(name)
            || !names::keys(name).iter().any(|key| self.needed.binary_search(key).is_ok())
            || self.options.time_column.is_some()
    }

    /// Whether no other names could be more alike.
    pub fn is_met(&self, likeness: usize) -> bool {
        !self.needed.is_empty() && likeness > self.needed.len()
    }
}

/// The channels of a program, ready to be looked for.
pub struct Wanted<'p> {
    pub(crate) program: &'p Program,
    pub(crate) units: Vec<Unit>,
    names: FxHashSet<&'p str>,
}

impl<'p> Wanted<'p> {
    /// Reads their units.
    pub fn new(program: &'p Program) -> Self {
        let mut parsed = FxHashMap::default();
        let unit = |channel| {
            let text = unit_text(channel);
            // A unit of the policy's own converts to nothing, and is known by its spelling.
            let own = || Unit::of_own_kind(text, 0).filter(|_| !text.is_empty()).unwrap_or_else(Unit::one);
            parsed.entry(text).or_insert_with(|| Unit::parse(text).unwrap_or_else(|_| own())).clone()
        };
        Self {
            program,
            units: program.channels.iter().map(unit).collect(),
            names: program.channels.iter().map(wanted).collect(),
        }
    }

    /// From the unit that a column has in its `header`, or else in a `note` elsewhere, to a channel's.
    pub fn conversion(&self, channel: usize, header: &str, note: &str) -> Result<Option<Conversion>, String> {
        let (unit, channel) = (&self.units[channel], &self.program.channels[channel]);
        let (own, name) = (unit_text(channel), &channel.name);
        let read = |note: &str| if note == own { Some(unit.clone()) } else { stated_unit(note, unit) };
        let note = note.trim_matches(['(', ')', '[', ']', ' ']);
        let is_index = |note: &str| note.parse::<u32>().is_ok();
        let in_header = split(header).filter(|(_, note)| !names::is_no_unit(note) && !is_index(note));
        let in_header = in_header.and_then(|(_, note)| read(note)).or_else(|| names::suffixed_unit(header, unit));

        let (header, is_quantity) = (quoted(header), channel.raw.is_none() && !own.is_empty());
        let stated = match (in_header, Some(note).filter(|note| !names::is_no_unit(note)).map(read)) {
            (Some(first), Some(Some(second))) if !first.agrees_with(&second) => {
                return Err(format!("{header} is said to be both in {first} and in {second}"));
            }
            (None, Some(None)) if is_quantity => {
                return Err(format!(
                    "{header} is in {}, which is no known unit, and the channel `{name}` is in {own}",
                    quoted(note)
                ));
            }
            (Some(stated), _) | (_, Some(Some(stated))) => stated,
            _ => return Ok(None),
        };
        let counts = own.is_empty() && Unit::parse("counts").is_ok_and(|counts| stated.agrees_with(&counts));
        match &channel.ty {
            _ if stated.agrees_with(unit) || counts => Ok(None),
            _ if stated.to_string() == "MW" => {
                Err(format!("in {header}, MW may have been mW; declare the channel `{name}` in the one that is meant"))
            }
            Type::Real(_) if is_quantity && stated.converts_to(unit) => Ok(Some(Conversion::new(&stated, unit))),
            _ if own.is_empty() => Err(format!("{header} is in {stated}, but the channel `{name}` has no unit")),
            _ => Err(format!("{header} is in {stated}, but the channel `{name}` is in {own}")),
        }
    }
}

/// A row of names, indexed.
pub struct Headers<'a> {
    pub names: &'a [String],
    /// Columns by each of their [`names::keys`].
    index: FxHashMap<String, Vec<usize>>,
}

impl<'a> Headers<'a> {
    pub fn new(names: &'a [String]) -> Self {
        let mut index = FxHashMap::<_, Vec<_>>::default();
        for (column, name) in names.iter().enumerate() {
            names::keys(name).into_iter().for_each(|key| index.entry(key).or_default().push(column));
        }
        Self { names, index }
    }

    /// The columns with a [`plain`] name, with or without a note in brackets.
    pub fn called(&self, name: &str) -> impl Iterator<Item = usize> {
        self.index.get(name).into_iter().flatten().copied().filter(move |&column| {
            let header = &self.names[column];
            plain(header) == name || split(header).is_some_and(|(own, _)| plain(own) == name)
        })
    }

    fn first_of(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.called(name).next())
    }

    /// The column of values that does not say whose they are.
    pub fn value(&self) -> Option<usize> {
        self.first_of(VALUE_NAMES)
    }

    pub fn long(&self) -> Option<Long> {
        let (parameter, value) = (self.first_of(PARAMETER_NAMES)?, self.value()?);
        Some(Long { parameter, value, raw: self.first_of(RAW_NAMES), unit: self.first_of(UNIT_NAMES) })
    }

    /// A column that gives each row's unit.
    pub fn units(&self) -> Option<usize> {
        self.first_of(UNIT_NAMES)
    }

    /// The columns with this name: spelt exactly if any is, then with a unit after it, then in any case.
    fn named(&self, name: &str, unit: &Unit, spelt: &str) -> Vec<usize> {
        let key = plain(name);
        let alike = self.index.get(&key).map_or(&[][..], Vec::as_slice);
        let is_unit = |note: &str| names::is_no_unit(note) || note == spelt || stated_unit(note, unit).is_some();
        let rank = |column: usize| match (self.names[column].as_str(), split(&self.names[column])) {
            (whole, _) if whole == name => Some(0),
            (whole, _) if plain(whole) == key => Some(2),
            (_, Some((own, note))) if plain(own) == key && is_unit(note) => Some(if own == name { 1 } else { 3 }),
            (whole, _) if names::before_dash(whole).is_some_and(|own| plain(own) == key) => Some(5),
            (whole, None) => names::suffixed_unit(whole, unit).map(|_| 4),
            _ => None,
        };
        let best = alike.iter().filter_map(|&column| rank(column)).min();
        alike.iter().copied().filter(|&column| best.is_some() && rank(column) == best).collect()
    }

    /// The column with a name, whatever its unit.
    pub fn column(&self, name: &str) -> Result<usize, String> {
        match self.named(name, &Unit::one(), "")[..] {
            [column] => Ok(column),
            [] => Err(format!("there is no column {}{}", quoted(name), self.nearest(name))),
            [first, second, ..] => Err(self.both(first, second, &quoted(name))),
        }
    }

    /// A channel's column, if it has one.
    pub fn channel(&self, all: &Wanted, index: usize) -> Result<Option<usize>, String> {
        let (channel, unit) = (&all.program.channels[index], &all.units[index]);
        let name = wanted(channel);
        let mut columns = self.named(name, unit, unit_text(channel));
        // `Temp` is not `temp`'s column if the policy has a channel for each.
        columns.retain(|&column| {
            let own = [self.names[column].as_str(), split(&self.names[column]).map_or("", |(own, _)| own)];
            own.contains(&name) || !own.iter().any(|own| all.names.contains(own))
        });
        let stated = |column: &usize| split(&self.names[*column]).and_then(|(_, note)| stated_unit(note, unit));
        for suits in [Unit::agrees_with, Unit::converts_to] {
            let suits = |column: &usize| stated(column).is_some_and(|it| suits(&it, unit));
            if columns.len() > 1 && columns.iter().any(suits) {
                columns.retain(suits);
            }
        }
        match columns[..] {
            [first, second, ..] => Err(self.both(first, second, &format!("the channel `{}`", channel.name))),
            _ => Ok(columns.first().copied()),
        }
    }

    /// That a channel has no column.
    pub fn lacks(&self, channel: &Channel, suggest: bool) -> String {
        let of = channel.from.as_ref().map(|_| format!(" for the channel `{}`", channel.name)).unwrap_or_default();
        let is_garbled = suggest && self.names.iter().any(|name| name.contains(char::REPLACEMENT_CHARACTER));
        format!(
            "there is no column {}{of}{}{}",
            quoted(wanted(channel)),
            if suggest { self.nearest(wanted(channel)) } else { String::new() },
            if is_garbled { "; some names are not UTF-8: save the file as UTF-8" } else { "" }
        )
    }

    pub fn both(&self, first: usize, second: usize, what: &str) -> String {
        let [a, b] = [first, second].map(|column| format!("{} ({})", column + 1, quoted(&self.names[column])));
        format!("columns {a} and {b} could both be {what}")
    }

    pub fn nearest(&self, name: &str) -> String {
        names::nearest(name, self.names.iter().map(String::as_str))
    }
}
