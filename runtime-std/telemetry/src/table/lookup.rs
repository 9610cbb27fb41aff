//! Finds channels by names that come row by row, as in a long table or in JSON Lines.

use std::sync::{Mutex, PoisonError};

use adp_program::Program;
use rustc_hash::{FxHashMap, FxHashSet};

use super::binding::Wanted;
use super::{Column, Headers, names};
use crate::error::quoted;

/// The most names that are kept for suggestions.
const MAX_STRANGERS: usize = 20_000;
const LONGEST_STRANGER: usize = 256;

/// Shared by the threads that read one file.
pub struct Lookup {
    /// Channels by their plain names.
    index: FxHashMap<String, Vec<u32>>,
    seen: Mutex<Seen>,
}

struct Seen {
    /// The name under which each channel has come.
    names: Vec<Option<String>>,
    strangers: FxHashSet<String>,
}

impl Lookup {
    pub fn new(program: &Program) -> Self {
        let mut index = FxHashMap::<_, Vec<_>>::default();
        for (channel, own) in (0..).zip(&program.channels) {
            index.entry(names::plain(names::wanted(own))).or_default().push(channel);
        }
        Self {
            index,
            seen: Mutex::new(Seen { names: vec![None; program.channels.len()], strangers: FxHashSet::default() }),
        }
    }

    /// A column, made like `model`, for each channel that a name means. `unit` is what the row says besides.
    pub fn find(
        &self,
        all: &Wanted,
        name: &str,
        unit: &str,
        model: &dyn Fn(usize) -> (Column, bool),
    ) -> Result<Vec<Column>, String> {
        let (own, mut columns) = ([name.to_owned()], Vec::new());
        let headers = Headers::new(&own);
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        for &channel in names::keys(name).iter().filter_map(|key| self.index.get(key)).flatten() {
            let index = channel as usize;
            if headers.channel(all, index)?.is_none() {
                continue;
            }
            let first = seen.names[index].get_or_insert_with(|| name.into());
            if first != name {
                let ([a, b], own) = (
                    [quoted(first.as_str().min(name)), quoted(first.as_str().max(name))],
                    &all.program.channels[index].name,
                );
                return Err(format!(
                    "{a} and {b} could both be the channel `{own}`; give it one of them after `from`, and the other a channel of its own"
                ));
            }
            let (column, has_unit) = model(index);
            let conversion =
                all.conversion(index, if has_unit { name } else { "" }, if has_unit { unit } else { "" })?;
            columns.push(Column { channel, conversion, ..column });
        }
        if columns.is_empty() && seen.strangers.len() < MAX_STRANGERS && name.len() <= LONGEST_STRANGER {
            seen.strangers.insert(name.into());
        }
        Ok(columns)
    }

    /// Each channel that has not been named, with a sentence that says so.
    pub fn unnamed(&self, program: &Program) -> Vec<(u32, String)> {
        let seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let mut strangers: Vec<_> = seen.strangers.iter().map(String::as_str).collect();
        strangers.sort_unstable();
        let unnamed = (0..).zip(&program.channels).filter(|(index, _)| seen.names[*index as usize].is_none());
        let sentence = |(nth, (index, channel))| {
            let name = names::wanted(channel);
            let nearest = if nth < 20 { names::nearest(name, strangers.iter().copied()) } else { String::new() };
            (index, format!("no row names {}{nearest}", quoted(name)))
        };
        unnamed.enumerate().map(sentence).collect()
    }
}
