//! OpenC3 COSMOS: the telemetry items that its keywords define and change. `limits` turns them into checks.

mod limits;
mod lines;

use std::path::Path;

use adp_project::FileError;
use rustc_hash::FxHashMap;

use self::lines::Line;
use crate::Note;
use crate::model::{Database, Kind, Parameter};

/// Keywords that start something other than a telemetry packet.
const OTHER_SECTIONS: [&str; 5] = ["COMMAND", "SELECT_COMMAND", "LIMITS_GROUP", "TABLE", "TABLEFILE"];
/// Keywords that have no bearing on limits.
const UNRELATED: &str = "ACCESSOR ALLOW_SHORT CATCHALL CONVERTED_DATA FORMAT_STRING HIDDEN IGNORE_OVERLAP KEY META OBFUSCATE \
    OVERFLOW OVERLAP POLY_WRITE_CONVERSION PROCESSOR SEG_POLY_WRITE_CONVERSION SUBPACKET SUBPACKETIZER TEMPLATE \
    TEMPLATE_FILE VARIABLE_BIT_SIZE VIRTUAL WRITE_CONVERSION";

struct Item<'l> {
    parameter: Parameter,
    is_converted: bool,
    states: Vec<&'l Line>,
    limits: Vec<&'l Line>,
}

#[derive(Default)]
struct Reader<'l> {
    /// One that has been deleted or defined again is `None`.
    items: Vec<Option<Item<'l>>>,
    /// The items of each packet, by name.
    packets: FxHashMap<String, FxHashMap<String, usize>>,
    packet: Option<String>,
    item: Option<usize>,
    /// Whether the present section is no telemetry.
    is_elsewhere: bool,
    is_in_code: bool,
    notes: Vec<Note>,
}

pub fn read(path: &Path) -> Result<Database, FileError> {
    let (lines, mut reader) = (lines::read(path)?, Reader::default());
    for line in &lines {
        if let Err(why) = reader.line(line) {
            let words: Vec<_> = line.words.iter().take(2).map(String::as_str).collect();
            let about = format!("{} {}", line.keyword, words.join(" "));
            reader.notes.push(line.place.note(about.trim_end(), format_args!("this is left out: {why}")));
        }
    }
    if reader.packets.is_empty() {
        return Err(FileError::new(path, "no TELEMETRY packet is defined here"));
    }
    let mut database = Database::default();
    database.notes = reader.notes;
    limits::add(&mut database, reader.items.into_iter().flatten());
    Ok(database)
}

/// Whether a keyword is one for [`Item::modify`].
fn is_modifier(keyword: &str) -> bool {
    ["LIMITS", "STATE", "DESCRIPTION", "UNITS", "LIMITS_RESPONSE"].contains(&keyword)
        || keyword.contains("READ_CONVERSION")
}

impl Line {
    fn word(&self, index: usize) -> Result<&str, String> {
        self.words.get(index).map(String::as_str).ok_or_else(|| "it has too few words".into())
    }
}

impl<'l> Reader<'l> {
    fn line(&mut self, line: &'l Line) -> Result<(), String> {
        match line.keyword.as_str() {
            "GENERIC_READ_CONVERSION_END" | "GENERIC_WRITE_CONVERSION_END" => self.is_in_code = false,
            _ if self.is_in_code => {}
            "GENERIC_WRITE_CONVERSION_START" => self.is_in_code = true,
            "TELEMETRY" | "SELECT_TELEMETRY" => {
                (self.packet, self.item, self.is_elsewhere) = (None, None, false);
                let name = format!("{} {}", line.word(0)?, line.word(1)?).to_uppercase();
                if line.keyword == "TELEMETRY" {
                    let old = self.packets.insert(name.clone(), FxHashMap::default());
                    old.into_iter().flatten().for_each(|(_, index)| self.replace(index, line));
                } else if !self.packets.contains_key(&name) {
                    return Err("no such packet is defined before it".into());
                }
                self.packet = Some(name);
            }
            keyword if OTHER_SECTIONS.contains(&keyword) => {
                (self.packet, self.item, self.is_elsewhere) = (None, None, true);
                if keyword == "LIMITS_GROUP" {
                    return Err("monitors are enabled and disabled one by one".into());
                }
            }
            "ITEM" | "ID_ITEM" | "ARRAY_ITEM" | "APPEND_ITEM" | "APPEND_ID_ITEM" | "APPEND_ARRAY_ITEM" => {
                self.define(line)?
            }
            "SELECT_ITEM" | "DELETE_ITEM" => {
                self.item = None;
                let (name, items) = (line.word(0)?.to_uppercase(), self.packet.as_ref().map(|it| &self.packets[it]));
                let index = items.and_then(|items| items.get(&name)).filter(|index| self.items[**index].is_some());
                let index = *index.ok_or("no such item is defined before it")?;
                if line.keyword == "DELETE_ITEM" { self.items[index] = None } else { self.item = Some(index) }
            }
            "STRUCTURE" | "APPEND_STRUCTURE" if !self.is_elsewhere => {
                self.item = None;
                return Err("the items of another packet are not copied".into());
            }
            keyword if UNRELATED.split(' ').any(|it| it == keyword) => {}
            keyword if !self.is_elsewhere && !is_modifier(keyword) => {
                // If it was meant to start an item, what follows must not be given to the one before.
                if keyword.contains("ITEM") || line.words.len() > 2 {
                    self.item = None;
                }
                return Err("the keyword is unknown".into());
            }
            keyword => {
                self.is_in_code = keyword == "GENERIC_READ_CONVERSION_START";
                match self.item.and_then(|index| self.items[index].as_mut()) {
                    Some(item) => item.modify(line)?,
                    None if matches!(keyword, "LIMITS" | "STATE") && !self.is_elsewhere => {
                        return Err("it follows no telemetry item".into());
                    }
                    None => {}
                }
            }
        }
        Ok(())
    }

    fn replace(&mut self, index: usize, line: &Line) {
        if let Some(old) = self.items[index].take().filter(|old| !old.limits.is_empty() || !old.states.is_empty()) {
            self.notes.push(line.place.note(&old.parameter.path, "this replaces an earlier definition and its limits"));
        }
    }

    fn define(&mut self, line: &Line) -> Result<(), String> {
        self.item = None;
        let packet = self.packet.clone().ok_or("it stands in no telemetry packet")?;
        // An appended item has no offset before its size and type; an ID has its value after them, an array its size.
        let size = if line.keyword.starts_with("APPEND") { 1 } else { 2 };
        let description = size + 2 + usize::from(line.keyword.contains("ID_") || line.keyword.contains("ARRAY"));
        let (name, bits) = (line.word(0)?.to_uppercase(), line.word(size)?.parse().unwrap_or(64));
        let kind = match line.word(size + 1)?.to_uppercase().as_str() {
            _ if line.keyword.contains("ARRAY") => Kind::Other("an array"),
            word @ ("INT" | "UINT") => Kind::Integer { bits, signed: word == "INT" },
            "FLOAT" | "DERIVED" => Kind::Real,
            "BOOL" => Kind::Truth,
            "STRING" | "BLOCK" | "ARRAY" | "OBJECT" | "ANY" => Kind::Other("a string or a structure"),
            other => return Err(format!("`{other}` is no type")),
        };
        let parameter = Parameter {
            path: format!("{packet} {name}"),
            name: name.clone(),
            description: line.word(description).unwrap_or_default().into(),
            place: line.place.clone(),
            kind,
            ..Parameter::default()
        };
        if let Some(old) = self.packets.entry(packet).or_default().insert(name, self.items.len()) {
            self.replace(old, line);
        }
        self.item = Some(self.items.len());
        self.items.push(Some(Item { parameter, is_converted: false, states: Vec::new(), limits: Vec::new() }));
        Ok(())
    }
}

impl<'l> Item<'l> {
    fn modify(&mut self, line: &'l Line) -> Result<(), String> {
        match line.keyword.as_str() {
            "LIMITS" => self.limits.push(line),
            "STATE" => self.states.push(line),
            "DESCRIPTION" => self.parameter.description = line.word(0)?.into(),
            "UNITS" => (self.parameter.unit, self.parameter.unit_name) = (line.word(1)?.into(), line.word(0)?.into()),
            "LIMITS_RESPONSE" => return Err("code is not run; override the limit, and give it a response".into()),
            _ => self.is_converted = true,
        }
        Ok(())
    }
}
