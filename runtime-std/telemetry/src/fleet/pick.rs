//! Keeps a recording to one spacecraft: the one that was chosen, or else the only one that there is.

use std::collections::BTreeSet;

use adp_program::Program;

use super::owners::{Guard, Owners, gather};
use super::{BLOCK_WORDS, MAX_LISTED, absent};
use crate::archive::{SPACECRAFT, partition};
use crate::block::Block;
use crate::error::quoted;
use crate::quality::Quality;
use crate::source::{Source, Take};
use crate::{Input, Options, ReadError};

fn partition_of(input: &Input, by: &str) -> Result<Option<String>, ReadError> {
    partition(&input.name().to_string_lossy(), by).map_err(ReadError::Other)
}

/// Refuses files that are in the partitions of several spacecraft.
pub fn check_partitions(inputs: &[Input]) -> Result<(), ReadError> {
    let mut guard = Guard::default();
    inputs.iter().try_for_each(|input| guard.admit(&partition_of(input, SPACECRAFT)?.unwrap_or_default()))
}

pub fn unnumbered() -> ReadError {
    ReadError::Other("its rows have no times, so they cannot be shared out among spacecraft".into())
}

/// What the files of one recording have named so far.
pub struct Picker<'o> {
    options: &'o Options,
    guard: Guard,
    has_chosen: bool,
    /// The first few other names.
    others: BTreeSet<String>,
}

impl<'o> Picker<'o> {
    /// Also gives the files that are in no other spacecraft's partition.
    pub fn new(inputs: &[Input], options: &'o Options) -> Result<(Self, Vec<Input>), ReadError> {
        let mut picker = Self { options, guard: Guard::default(), has_chosen: false, others: BTreeSet::new() };
        if let (Some(by), None) = (&options.by, &options.spacecraft) {
            return Err(ReadError::Other(format!("say which {} to read", quoted(by))));
        }
        let mut own = Vec::new();
        for input in inputs {
            let name = partition_of(input, options.by.as_deref().unwrap_or(SPACECRAFT))?;
            if name.is_none_or(|name| picker.wants(&name)) {
                own.push(input.clone());
            }
        }
        if own.is_empty() {
            picker.finish()?;
        }
        check_partitions(&own).map(|()| (picker, own))
    }

    fn wants(&mut self, name: &str) -> bool {
        let Some(chosen) = self.options.spacecraft.as_ref().filter(|_| !name.is_empty()) else { return true };
        if name == chosen {
            self.has_chosen = true;
        } else if self.others.len() <= MAX_LISTED {
            self.others.insert(name.into());
        }
        name == chosen
    }

    /// Gives those of a file's rows that belong to the recording.
    pub fn read(&mut self, source: Box<dyn Source + '_>, program: &Program, take: Take) -> Result<Quality, ReadError> {
        let options = self.options;
        let take: Take = &mut |rows| {
            options.count(rows.times.len())?;
            take(rows)
        };
        if !source.naming().is_any() {
            return source.read(take);
        }
        let (picks, is_numbered, mut held) = (source.naming().by.is_some(), source.is_numbered(), Block::new(program));
        let quality = source.read(&mut |rows| {
            let is_foreign = Owners::keys(rows, |name, guard| match self.wants(name) {
                true => self.guard.admit(guard).map(|()| 0),
                false if is_numbered => Err(unnumbered()),
                false => Ok(1),
            })?;
            if !picks {
                return take(rows);
            }
            if is_foreign.contains(&0) {
                let (_, own) = gather(rows, &is_foreign).swap_remove(0);
                held.append(rows, own);
            }
            if held.words() >= BLOCK_WORDS {
                take(&mut held)?;
                held.clear();
            }
            Ok(())
        })?;
        take(&mut held).map(|()| quality)
    }

    /// After the last file: the one that was chosen must have been among any that were named.
    pub fn finish(&self) -> Result<(), ReadError> {
        match &self.options.spacecraft {
            Some(chosen) if !self.has_chosen && !self.others.is_empty() => Err(absent(chosen, self.others.iter())),
            Some(chosen) if !self.has_chosen && self.options.must_name_spacecraft => Err(ReadError::Other(format!(
                "the policy declares no spacecraft and the data names none, so {} cannot be chosen",
                quoted(chosen)
            ))),
            _ => Ok(()),
        }
    }
}
