//! Shares the rows of files out by a column, in one pass and bounded memory: they go to a temporary file as pages.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use adp_program::{Channel, Program};

use super::owners::{Guard, Owners, gather};
use super::pick::{check_partitions, unnumbered};
use super::{BLOCK_WORDS, MAX_SPACECRAFT};
use crate::block::Block;
use crate::error::quoted;
use crate::quality::Quality;
use crate::sort::{RUN_WORDS, no_room};
use crate::source::{self, Source, Take};
use crate::{Clock, Input, Options, ReadError, warnings};

/// The index of a page's file, and its bytes.
type Page = (usize, Range<u64>);

/// What a replay needs to know of a file besides its rows.
struct Facts {
    clock: Clock,
    has_times_of_day: bool,
    missing: Vec<(u32, String)>,
    quality: Quality,
}

/// Files that have been read, with their rows by spacecraft.
pub struct Split {
    program: Arc<Program>,
    files: Vec<Facts>,
    store: Mutex<File>,
    /// Each one's index in `pages`.
    pub names: BTreeMap<String, u32>,
    pages: Vec<Vec<Page>>,
}

/// A split under way.
struct Dealer<'a> {
    only: Option<&'a str>,
    names: BTreeMap<String, u32>,
    /// By spacecraft. One that is not wanted has no guard.
    guards: Vec<Option<Guard>>,
    pages: Vec<Vec<Page>>,
    /// The rows that have not been written, and whose they are.
    run: Block,
    keys: Vec<u32>,
    page: Block,
    store: BufWriter<File>,
    written: u64,
}

impl Dealer<'_> {
    fn key(&mut self, name: &str, guard: &str) -> Result<u32, ReadError> {
        if !self.names.contains_key(name) {
            if self.names.len() == MAX_SPACECRAFT {
                let what = format!("more than {MAX_SPACECRAFT} spacecraft are named; is this the right column?");
                return Err(ReadError::Other(what));
            }
            self.names.insert(name.into(), self.pages.len() as u32);
            self.guards.push(self.only.is_none_or(|only| only == name).then(Guard::default));
            self.pages.push(Vec::new());
        }
        let key = self.names[name];
        self.guards[key as usize].as_mut().map_or(Ok(()), |own| own.admit(guard)).map(|()| key)
    }

    fn file(&mut self, file: usize, source: Box<dyn Source + '_>, options: &Options) -> Result<Quality, ReadError> {
        let is_numbered = source.is_numbered();
        let quality = source.read(&mut |rows| {
            let keys = Owners::keys(rows, |name, guard| self.key(name, guard))?;
            self.keys.extend(keys);
            if is_numbered && self.keys.iter().any(|key| *key != self.keys[0]) {
                return Err(unnumbered());
            }
            self.run.append(rows, 0..rows.times.len());
            options.count(rows.times.len())?;
            // A run that the cache holds is far quicker to share out, but each spacecraft should get a fair page of it.
            let most = RUN_WORDS.min(self.names.len() * (BLOCK_WORDS / 8).max(16 * self.run.series.len()));
            if self.run.words() > most { self.write(file).map_err(no_room) } else { Ok(()) }
        })?;
        self.write(file).map(|()| quality).map_err(no_room)
    }

    fn write(&mut self, file: usize) -> io::Result<()> {
        let words = BLOCK_WORDS.max(16 * self.run.series.len());
        let (step, mut bytes) = ((self.keys.len() * words).div_ceil(self.run.words().max(1)).max(1), Vec::new());
        for (key, rows) in gather(&mut self.run, &self.keys) {
            for first in rows.clone().step_by(step).filter(|_| self.guards[key as usize].is_some()) {
                self.page.clear();
                self.page.append(&self.run, first..rows.end.min(first + step));
                bytes.clear();
                self.page.encode(&mut bytes);
                self.store.write_all(&bytes)?;
                self.pages[key as usize].push((file, self.written..self.written + bytes.len() as u64));
                self.written += bytes.len() as u64;
            }
        }
        self.run.clear();
        self.keys.clear();
        Ok(())
    }
}

fn is_used(source: &dyn Source, program: &Program) -> bool {
    source.missing().is_empty() || source.missing().len() < program.channels.len()
}

/// Whether the first file that can be read and has anything for the policy has the column `options.by`.
pub fn has_column(inputs: &[Input], program: &Program, options: &Options) -> Result<bool, ReadError> {
    let mut outcome = Ok(false);
    for input in inputs {
        match source::open(input, program, options) {
            Ok(source) if is_used(&*source, program) => return Ok(source.naming().by.is_some()),
            Ok(source) => outcome = outcome.map(|has| has || source.naming().by.is_some()),
            Err(error) => outcome = outcome.and(Err(error.within(input))),
        }
    }
    outcome
}

/// Refuses files with a column that the first did not have, since their rows would not be told apart by it.
pub fn check_absent(by: &str, inputs: &[Input], program: &Program, options: &Options) -> Result<(), ReadError> {
    let options = Options { by: Some(by.into()), ..options.clone() };
    let has = |input: &&Input| has_column(std::slice::from_ref(input), program, &options).unwrap_or(false);
    inputs.iter().find(has).map_or(Ok(()), |input| {
        Err(ReadError::Other(format!("it has a column {}, though the first file has none", quoted(by))).within(input))
    })
}

impl Split {
    /// Reads the files, which must all have the column `options.by`.
    pub fn new(
        inputs: &[Input],
        program: Arc<Program>,
        options: &Options,
        warn: &mut dyn FnMut(&str),
    ) -> Result<Self, ReadError> {
        check_partitions(inputs)?;
        let (run, store) = (Block::new(&program), BufWriter::new(tempfile::tempfile().map_err(no_room)?));
        let (names, guards, pages, keys) = Default::default();
        let (only, page) = (options.spacecraft.as_deref(), run.clone());
        let (mut dealer, mut files) =
            (Dealer { only, names, guards, pages, run, keys, page, store, written: 0 }, Vec::new());
        for (index, input) in inputs.iter().enumerate() {
            let mut read = || {
                let source = source::open(input, &program, options)?;
                let (clock, has_times_of_day) = (source.clock(), source.has_times_of_day());
                let missing = source.missing().to_vec();
                let quality = match source.naming().by {
                    _ if !is_used(&*source, &program) => Quality::default(),
                    Some(_) => dealer.file(index, source, options)?,
                    None => {
                        let by = quoted(options.by.as_deref().unwrap_or_default());
                        return Err(ReadError::Other(format!("it has no column {by}, though other files have")));
                    }
                };
                let name = input.name().display();
                warnings::of_file(&program, &quality, &[]).iter().for_each(|it| warn(&format!("{name}: {it}")));
                quality.verdict()?;
                // Its faults have been told once, for all the spacecraft.
                let quality = Quality { notes: Vec::new(), faults: BTreeMap::new(), ..quality };
                Ok(Facts { clock, has_times_of_day, missing, quality })
            };
            files.push(read().map_err(|error| error.within(input))?);
        }
        let Dealer { names, pages, store, .. } = dealer;
        let store = Mutex::new(store.into_inner().map_err(|error| no_room(error.into_error()))?);
        Ok(Self { program, files, store, names, pages })
    }

    /// Whether the rows are as they would be if they had been read for this program.
    pub fn suits(&self, program: &Program) -> bool {
        let alike = |(a, b): (&Channel, &Channel)| {
            (a.column(), &a.ty, a.every, a.raw, a.radix) == (b.column(), &b.ty, b.every, b.raw, b.radix)
                && a.reading.as_ref().map(|it| &it.ty) == b.reading.as_ref().map(|it| &it.ty)
        };
        let (own, theirs) = (&self.program.channels, &program.channels);
        self.program.enums == program.enums && own.len() == theirs.len() && own.iter().zip(theirs).all(alike)
    }
}

/// One spacecraft's rows of one file.
#[derive(Clone)]
pub struct Share {
    pub split: Arc<Split>,
    pub spacecraft: u32,
    pub file: usize,
}

impl Source for Share {
    fn clock(&self) -> Clock {
        self.split.files[self.file].clock
    }

    fn has_times_of_day(&self) -> bool {
        self.split.files[self.file].has_times_of_day
    }

    fn missing(&self) -> &[(u32, String)] {
        &self.split.files[self.file].missing
    }

    fn read(self: Box<Self>, take: Take) -> Result<Quality, ReadError> {
        let Split { program, files, store, pages, .. } = &*self.split;
        let pages = &pages[self.spacecraft as usize];
        let pages = &pages[pages.partition_point(|(file, _)| *file < self.file)..];
        let (mut rows, mut page, mut bytes) = (Block::new(program), Block::new(program), Vec::new());
        for (_, place) in pages.iter().take_while(|(file, _)| *file == self.file) {
            bytes.resize((place.end - place.start) as usize, 0);
            let mut store = store.lock().unwrap_or_else(PoisonError::into_inner);
            store.seek(SeekFrom::Start(place.start)).and_then(|_| store.read_exact(&mut bytes))?;
            drop(store);
            page.decode(&mut &bytes[..])?;
            rows.append(&page, 0..page.times.len());
            if rows.words() >= BLOCK_WORDS {
                take(&mut rows)?;
                rows.clear();
            }
        }
        take(&mut rows).map(|()| files[self.file].quality.clone())
    }
}
