//! A SCOS-2000 database: its parameters here, and their checks in `checks`.

mod checks;
mod table;

use std::path::Path;

use adp_lang::policy::Comparison;
use adp_project::FileError;
use rustc_hash::FxHashMap;

use self::table::{Folder, Row, grouped};
use crate::model::{Condition, Database, Kind, Operand, Parameter, State, States};
use crate::number::Number;

/// The fields of `pcf.dat`.
mod pcf {
    pub const NAME: usize = 0;
    pub const DESCR: usize = 1;
    pub const UNIT: usize = 3;
    pub const PTC: usize = 4;
    pub const PFC: usize = 5;
    pub const VALID: usize = 7;
    pub const RELATED: usize = 8;
    pub const CATEG: usize = 9;
    pub const CURTX: usize = 11;
    pub const VALPAR: usize = 17;
    pub const DESCR2: usize = 23;
}

struct Reader<'t> {
    database: Database,
    by_name: FxHashMap<&'t str, usize>,
}

pub fn read(path: &Path) -> Result<Database, FileError> {
    let folder = Folder::open(path)?;
    let (parameters, texts, choices) = (folder.rows("pcf.dat")?, folder.rows("txp.dat")?, folder.rows("cur.dat")?);
    if parameters.is_empty() {
        return Err(folder.error("there is no pcf.dat with parameters here; name the folder that has the .dat files"));
    }
    let (all, texts, choices) = (grouped(&parameters), grouped(&texts), grouped(&choices));
    let (mut reader, mut defined) =
        (Reader { database: Database::default(), by_name: FxHashMap::default() }, Vec::new());
    for row in &parameters {
        let name = row.field(pcf::NAME);
        if reader.by_name.contains_key(name) {
            reader.database.notes.push(row.place.note(name, "a second definition is left out"));
            continue;
        }
        // A saved synthetic parameter has the type of the one that it saves.
        let saved = all.get(row.field(pcf::RELATED)).filter(|_| row.field(pcf::PTC) == "13");
        let raw = raw_kind(saved.map_or(row, |rows| rows[0]));
        let parameter = parameter(row, raw, texts.get(row.field(pcf::CURTX)), choices.contains_key(name));
        reader.by_name.insert(name, reader.database.add(parameter));
        defined.push(row);
    }
    for (index, row) in defined.into_iter().enumerate() {
        match reader.raw_equals(row.field(pcf::VALID), row.field(pcf::VALPAR)) {
            Ok(valid) => reader.database.parameters[index].valid = valid,
            Err(why) => reader.database.note(&row.place, index, format_args!("its validity is left out: {why}")),
        }
    }
    reader.checks(&folder.rows("ocf.dat")?, &folder.rows("ocp.dat")?);
    Ok(reader.database)
}

/// By the type and format codes of the packet utilisation standard.
fn raw_kind(row: &Row) -> Kind {
    let format: u32 = row.field(pcf::PFC).parse().unwrap_or(0);
    let bits = match format {
        0..=12 => format + 4,
        13 => 24,
        14 => 32,
        15 => 48,
        _ => 64,
    };
    match row.field(pcf::PTC).parse() {
        Ok(1) => Kind::Integer { bits: 1, signed: false },
        Ok(2 | 6) => Kind::Integer { bits: format, signed: false },
        Ok(code @ (3 | 4)) => Kind::Integer { bits, signed: code == 4 },
        Ok(5) => Kind::Real,
        Ok(7 | 8) => Kind::Other("a string"),
        Ok(9 | 10) => Kind::Other("a time"),
        _ => Kind::Other("of a deduced or unknown type"),
    }
}

/// `texts` are the rows of `txp.dat` for its calibration. With `has_choice`, `cur.dat` chooses among several.
fn parameter(row: &Row, raw: Kind, texts: Option<&Vec<&Row>>, has_choice: bool) -> Parameter {
    let (name, calibration) = (row.field(pcf::NAME), row.field(pcf::CURTX));
    let mut parameter = Parameter {
        name: name.into(),
        path: name.into(),
        description: [row.field(pcf::DESCR), row.field(pcf::DESCR2)].join(" "),
        place: row.place.clone(),
        unit: row.field(pcf::UNIT).into(),
        kind: raw.clone(),
        ..Parameter::default()
    };
    let is_status = row.field(pcf::CATEG).eq_ignore_ascii_case("S");
    match texts {
        _ if matches!(raw, Kind::Other(_)) => {}
        Some(texts) if is_status && !has_choice => {
            let state = |text: &&Row| {
                let [first, last] = [1, 2].map(|field| Number::parse(text.field(field)).ok()?.as_whole());
                State { label: text.field(3).into(), values: first.zip(last).map(|(first, last)| first..=last) }
            };
            let states = States { name: format!("Text_{calibration}"), states: texts.iter().map(state).collect() };
            (parameter.kind, parameter.raw) = (Kind::States(states), Some(raw));
        }
        _ if is_status => {
            let why = if has_choice { "its texts depend on other parameters" } else { "txp.dat has no texts for it" };
            parameter.caveats.push(format!("{why}, so the channel takes its raw number"));
            parameter.unit.clear();
        }
        _ if has_choice || !calibration.is_empty() => (parameter.kind, parameter.raw) = (Kind::Real, Some(raw)),
        _ => {}
    }
    parameter
}

impl Reader<'_> {
    /// That a parameter has a raw value, which is 1 unless it is given. Without a name there is no condition.
    fn raw_equals(&mut self, name: &str, value: &str) -> Result<Option<Condition>, String> {
        if name.is_empty() {
            return Ok(None);
        }
        let index = *self.by_name.get(name).ok_or_else(|| format!("pcf.dat does not define `{name}`"))?;
        let value = Number::parse(if value.is_empty() { "1" } else { value })?;
        let raw = self.database.raw_of(index, &[&value]);
        Ok(Some(Condition::Compare(raw, Comparison::Equal, Operand::Number(value))))
    }
}
