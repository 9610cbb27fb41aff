//! Which column of a table is the time, and which is each channel's.

use adp_program::{Channel, Program, Type};
use adp_units::{Unit, UnitError};
use rustc_hash::FxHashMap;

use crate::clock::SECOND;
use crate::error::quoted;

/// Names for a time column, best first, as [`plain`] leaves them.
const TIME_NAMES: &[&str] = &[
    "time",
    "timestamp",
    "datetime",
    "timeutc",
    "utctime",
    "utc",
    "unixtime",
    "epoch",
    "elapsedtime",
    "elapsed",
    "seconds",
    "date",
    "t",
];

const TIME_SUFFIXES: [&str; 6] = ["", "_s", "_sec", "_ms", "_us", "_ns"];
/// Notes after the name of a time column that change nothing.
const PLAIN_TIME_NOTES: &[&str] = &["", "-", "utc", "gmt", "z", "unix", "epoch", "iso", "iso8601"];

#[derive(Clone, Debug)]
pub(crate) struct Binding {
    pub time: usize,
    /// Nanoseconds in one unit of a relative time.
    pub time_unit: u64,
    /// Each channel's column.
    pub channels: Vec<usize>,
}

/// `Vbat (mV)` or `Vbat [mV]` as its name and what is in the brackets.
fn split(header: &str) -> Option<(&str, &str)> {
    let inside = |open, close| header.strip_suffix(close)?.rsplit_once(open);
    inside('(', ')')
        .or_else(|| inside('[', ']'))
        .or_else(|| inside('（', '）'))
        .map(|(name, note)| (name.trim_end(), note.trim()))
}

/// A name without its case, spaces and underscores, and the brackets of an index: `Rail_3` is `rail[3]`.
fn plain(name: &str) -> String {
    let is_element = split(name).is_some_and(|(_, index)| index.parse::<u32>().is_ok());
    name.chars()
        .filter(|c| !c.is_whitespace() && *c != '_' && !(is_element && matches!(c, '[' | ']')))
        .flat_map(char::to_lowercase)
        .collect()
}

/// The unit that a note in a header states, if it is one. It is read in the light of the unit that is `expected`.
fn stated_unit(note: &str, expected: &Unit) -> Option<Unit> {
    let note = note.replace(' ', "");
    let like_expected = |text: &str| Unit::parse(text).ok().filter(|unit| unit.converts_to(expected));
    match Unit::parse(&note) {
        // Over a temperature, `C` is no coulomb.
        Ok(unit) => Some(like_expected(&format!("deg{note}")).unwrap_or(unit)),
        Err(UnitError::Unknown { place, nearest: Some(nearest) }) => {
            like_expected(&[&note[..place.start], &nearest, &note[place.end..]].concat())
        }
        Err(_) => None,
    }
}

/// A row of names, indexed.
pub(crate) struct Headers<'a> {
    names: &'a [String],
    /// Columns by their [`plain`] name, both with and without a note in brackets.
    index: FxHashMap<String, Vec<usize>>,
}

impl<'a> Headers<'a> {
    pub fn new(names: &'a [String]) -> Self {
        let mut index = FxHashMap::<_, Vec<_>>::default();
        for (column, name) in names.iter().enumerate() {
            for name in [name.as_str()].into_iter().chain(split(name).map(|(name, _)| name)) {
                index.entry(plain(name)).or_default().push(column);
            }
        }
        Self { names, index }
    }

    /// How many of the columns that are needed are named here.
    pub fn likeness(&self, needed: &[&str]) -> usize {
        let channels = needed.iter().filter(|name| self.index.contains_key(&plain(name))).count();
        channels + usize::from(TIME_NAMES.iter().any(|name| self.index.contains_key(*name)))
    }

    pub fn bind(&self, program: &Program, time_column: Option<&str>) -> Result<Binding, Vec<String>> {
        let (mut channels, mut problems, mut units) = (Vec::new(), Vec::new(), FxHashMap::default());
        for channel in &program.channels {
            let text = unit_text(channel);
            let unit = units.entry(text).or_insert_with(|| Unit::parse(text).unwrap_or_else(|_| Unit::one()));
            match self.channel(program, channel, unit, problems.len() < 20) {
                Ok(column) => channels.push(column),
                Err(problem) => problems.push(problem),
            }
        }
        match self.time(time_column, &channels) {
            Ok((time, time_unit)) if problems.is_empty() => return Ok(Binding { time, time_unit, channels }),
            Ok(_) => {}
            Err(problem) => problems.insert(0, problem),
        }
        if self.names.iter().any(|name| name.contains(char::REPLACEMENT_CHARACTER)) {
            problems.push("some names are not UTF-8: save the file as UTF-8".into());
        }
        Err(problems)
    }

    /// Binds different columns by their names alone.
    pub fn bind_named(&self, names: &[&str], time_column: Option<&str>) -> Result<Binding, Vec<String>> {
        let mut channels = Vec::new();
        for name in names {
            let problem = match self.named(name, &Unit::one(), "")[..] {
                [column] if !channels.contains(&column) => {
                    channels.push(column);
                    continue;
                }
                [column] => format!("the column {} is chosen twice", quoted(&self.names[column])),
                [] => format!("there is no column {}{}", quoted(name), self.nearest(name)),
                [first, second, ..] => self.both(first, second, &quoted(name)),
            };
            return Err(vec![problem]);
        }
        let (time, time_unit) = self.time(time_column, &[]).map_err(|problem| vec![problem])?;
        if channels.contains(&time) {
            return Err(vec![format!("the column {} is the time", quoted(&self.names[time]))]);
        }
        Ok(Binding { time, time_unit, channels })
    }

    /// The columns with this name: spelt exactly if any is, then with a unit after it, then in any case.
    fn named(&self, name: &str, unit: &Unit, spelt: &str) -> Vec<usize> {
        let alike = self.index.get(&plain(name)).map_or(&[][..], Vec::as_slice);
        let rank = |column: usize| match (self.names[column].as_str(), split(&self.names[column])) {
            (whole, _) if whole == name => Some(0),
            (whole, _) if plain(whole) == plain(name) => Some(2),
            (_, Some((own, note))) if ["", "-", spelt].contains(&note) || stated_unit(note, unit).is_some() => {
                Some(if own == name { 1 } else { 3 })
            }
            _ => None,
        };
        let best = alike.iter().filter_map(|&column| rank(column)).min();
        alike.iter().copied().filter(|&column| best.is_some() && rank(column) == best).collect()
    }

    fn channel(&self, program: &Program, channel: &Channel, unit: &Unit, suggest: bool) -> Result<usize, String> {
        let name = wanted(channel);
        let mut columns = self.named(name, unit, unit_text(channel));
        // `Temp` is not `temp`'s column if the policy has a channel for each.
        columns.retain(|&column| {
            let own = [self.names[column].as_str(), split(&self.names[column]).map_or("", |(own, _)| own)];
            own.contains(&name) || !program.channels.iter().any(|other| own.contains(&wanted(other)))
        });
        let agrees = |column: &usize| {
            split(&self.names[*column])
                .and_then(|(_, note)| stated_unit(note, unit))
                .is_some_and(|it| it.agrees_with(unit))
        };
        if columns.iter().any(agrees) {
            columns.retain(agrees);
        }
        let column = match columns[..] {
            [column] => column,
            [] => {
                let of =
                    channel.from.as_ref().map(|_| format!(" for the channel `{}`", channel.name)).unwrap_or_default();
                return Err(format!(
                    "there is no column {}{of}{}",
                    quoted(name),
                    if suggest { self.nearest(name) } else { String::new() }
                ));
            }
            [first, second, ..] => return Err(self.both(first, second, &format!("the channel `{}`", channel.name))),
        };
        match split(&self.names[column]).and_then(|(_, note)| stated_unit(note, unit)) {
            Some(stated) if !stated.agrees_with(unit) => {
                let (header, name) = (quoted(&self.names[column]), &channel.name);
                let own = if unit_text(channel).is_empty() {
                    "has no unit".into()
                } else {
                    format!("is in {}", unit_text(channel))
                };
                let fix = stated.converts_to(unit).then(|| format!("; declare it as `channel {name}: {stated}`"));
                Err(format!(
                    "the column {header} is in {stated}, but the channel `{name}` {own}{}",
                    fix.unwrap_or_default()
                ))
            }
            _ => Ok(column),
        }
    }

    fn time(&self, chosen: Option<&str>, taken: &[usize]) -> Result<(usize, u64), String> {
        let second = Unit::second();
        let suffixed = TIME_NAMES.iter().flat_map(|name| TIME_SUFFIXES.map(|suffix| format!("{name}{suffix}")));
        let candidates: Vec<String> = chosen.map_or_else(|| suffixed.collect(), |name| vec![name.to_owned()]);
        let found = candidates.iter().find_map(|name| {
            let mut columns = self.index.get(&plain(name))?.clone();
            // `T` is more often a temperature, so only a first column named `t` or `t (ms)` is the time.
            let is_weak = |column: usize| name == "t" && (column > 0 || !self.names[column].starts_with('t'));
            columns
                .retain(|&column| chosen.is_some() || !is_weak(column) && (name == "time" || !taken.contains(&column)));
            Some((name, columns)).filter(|(_, columns)| !columns.is_empty())
        });
        let (name, column) = match (found, chosen) {
            (Some((name, columns)), _) => {
                match (columns.iter().find(|&&column| Some(self.names[column].as_str()) == chosen), &columns[..]) {
                    (Some(&column), _) | (None, &[column]) => (name, column),
                    _ => return Err(self.both(columns[0], columns[1], "the time") + "; choose with --time-column"),
                }
            }
            (None, Some(name)) => {
                return Err(format!("there is no column {} for the time{}", quoted(name), self.nearest(name)));
            }
            (None, None) => {
                return Err(format!(
                    "no column is named `time` or `timestamp`{}; choose one with --time-column",
                    self.nearest("time")
                ));
            }
        };
        let header = &self.names[column];
        let note = split(header).map(|(_, note)| note).or(name
            .rsplit_once('_')
            .map(|(_, suffix)| suffix)
            .filter(|suffix| TIME_SUFFIXES.contains(&format!("_{suffix}").as_str())));
        let Some(unit) = note.and_then(|note| stated_unit(note, &second)).filter(|unit| unit.converts_to(&second))
        else {
            let is_harmless =
                note.is_none_or(|note| PLAIN_TIME_NOTES.contains(&plain(note).as_str())) || chosen == Some(header);
            let doubt = || {
                format!(
                    "the time column {} is not in a known unit or in UTC; if it holds seconds or ISO 8601, say so with --time-column",
                    quoted(header)
                )
            };
            return is_harmless.then_some((column, SECOND)).ok_or_else(doubt);
        };
        let nanoseconds = Unit::parse("ns").map(|ns| unit.size_in(&ns).to_string().parse());
        match nanoseconds {
            Ok(Ok(nanoseconds)) => Ok((column, nanoseconds)),
            _ => Err(format!("the time in {} is not in a whole number of nanoseconds", quoted(header))),
        }
    }

    fn both(&self, first: usize, second: usize, what: &str) -> String {
        let [a, b] = [first, second].map(|column| format!("{} ({})", column + 1, quoted(&self.names[column])));
        format!("columns {a} and {b} could both be {what}")
    }

    fn nearest(&self, name: &str) -> String {
        let name = plain(name);
        let distance = |header: &str| strsim::osa_distance(&plain(&header[..header.floor_char_boundary(100)]), &name);
        let named = self.names.iter().filter(|header| !header.is_empty());
        let mut ranked: Vec<_> = named
            .map(|header| (distance(header).min(split(header).map_or(usize::MAX, |(own, _)| distance(own))), header))
            .collect();
        ranked.sort_by_key(|(distance, _)| *distance);
        let names: Vec<_> = ranked.iter().take(3).map(|(_, header)| quoted(header)).collect();
        format!(" (the nearest: {})", names.join(", "))
    }
}

fn unit_text(channel: &Channel) -> &str {
    match &channel.ty {
        Type::Int if channel.raw.is_some() => "counts",
        Type::Real(unit) => unit,
        _ => "",
    }
}

pub(crate) fn wanted(channel: &Channel) -> &str {
    channel.from.as_deref().unwrap_or(&channel.name).trim()
}
