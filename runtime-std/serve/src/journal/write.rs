//! Writing a journal. What a commit fails to write is kept for the next.

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use adp_runtime::{Program, Time};
use rusqlite::{OpenFlags, params};

use super::sweeper::Sweeper;
use super::{APPLICATION, Reader, Record, VERSION};
use crate::api::Kind;
use crate::machine::{Input, Machine};
use crate::{policy, wall};

/// The inputs between checkpoints are this long, or four times the last checkpoint, or an hour's.
const CHECKPOINT_BYTES: usize = 1 << 20;
const CHECKPOINT_PERIOD: Duration = Duration::from_secs(3600);
/// The most that waits in memory for a disk that is full.
const MAX_INPUT_BYTES: usize = 32 << 20;
const MAX_ENTRIES: usize = 200_000;

/// How much of the recording is kept.
#[derive(Clone, Copy, Debug)]
pub struct Retention {
    pub age: Time,
    pub bytes: i64,
}

/// Where an entry will stand.
pub struct Place {
    index: usize,
    id: i64,
    wall: Time,
}

pub struct Writer {
    pub reader: Reader,
    retention: Retention,
    sweeper: Sweeper,
    _lock: File,
    /// What is still to be committed.
    pub entries: Vec<Record>,
    kept: BTreeMap<String, Option<Vec<u8>>>,
    programs: Vec<Arc<Program>>,
    inputs: Vec<u8>,
    /// Inputs have been dropped, so only a checkpoint can say where the engines stand.
    is_broken: bool,
    /// How many entries have been dropped.
    lost: u64,
    next_entry: i64,
    next_inputs: i64,
    recorded: i64,
    /// The last checkpoint: when, how much had been recorded with it, and its size.
    checkpoint: Option<(Instant, i64, usize)>,
}

/// A process that has just been killed may hold its lock for a moment more.
fn lock(folder: &Path) -> std::io::Result<File> {
    std::fs::create_dir_all(folder)?;
    let (file, start) = (File::create(folder.join("lock"))?, Instant::now());
    while let Err(error) = file.try_lock() {
        match error {
            TryLockError::WouldBlock if start.elapsed().as_secs() < 2 => std::thread::sleep(Duration::from_millis(10)),
            TryLockError::WouldBlock => return Err(std::io::Error::other("another adpc serve is using it")),
            TryLockError::Error(error) => return Err(error),
        }
    }
    Ok(file)
}

impl Writer {
    pub fn open(folder: &Path, retention: Retention) -> Result<Self, String> {
        let lock = lock(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE;
        let (db, path, has_tables) = super::open(folder, flags)?;
        let (reader, schema) = (Reader { db, path }, include_str!("schema.sql"));
        let mut start =
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 16777216; \
             PRAGMA wal_autocheckpoint = 16384;"
                .to_owned();
        if !has_tables {
            start += &format!(
                "BEGIN; {schema} PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {VERSION}; COMMIT;"
            );
        }
        // Detection must not wait for somebody who holds the database. The commit fails, and is tried again.
        let started = reader.db.execute_batch(&start).and_then(|()| reader.db.busy_timeout(Duration::from_millis(20)));
        started.map_err(|error| reader.failure(error))?;

        let number = |sql: &str| reader.one::<i64>(sql, []).map(Option::unwrap_or_default);
        let last = reader.checkpoints()?.pop();
        let since =
            reader.one("SELECT total(length(bytes)) FROM inputs WHERE id > ?", [last.map_or(0, |it| it.after)])?;
        let before = last.map_or(0, |it| it.recorded);
        Ok(Self {
            next_entry: number("SELECT coalesce(max(id), 0) + 1 FROM entries")?,
            next_inputs: number("SELECT coalesce(max(id), 0) + 1 FROM inputs")?.max(last.map_or(0, |it| it.after + 1)),
            recorded: before + since.map_or(0, |bytes: f64| bytes as i64),
            checkpoint: last.map(|_| (Instant::now(), before, 0)),
            sweeper: Sweeper::new(&reader.path),
            reader,
            retention,
            _lock: lock,
            entries: Vec::new(),
            kept: BTreeMap::new(),
            programs: Vec::new(),
            inputs: Vec::new(),
            is_broken: false,
            lost: 0,
        })
    }

    /// Gives a record its id.
    pub fn add(&mut self, record: Record) -> i64 {
        let id = self.next_entry;
        self.next_entry += 1;
        self.entries.push(Record { id, ..record });
        id
    }

    /// Adds an entry that is no event.
    pub fn say(&mut self, kind: Kind, monitor: Option<&str>, text: String, detail: serde_json::Value) {
        let place = self.reserve();
        self.fill(place, kind, monitor, text, detail);
    }

    /// Keeps the next id for an entry that is worded only after those that it causes. It must not outlast a commit.
    pub fn reserve(&mut self) -> Place {
        self.next_entry += 1;
        Place { index: self.entries.len(), id: self.next_entry - 1, wall: wall::now() }
    }

    /// Adds that entry.
    pub fn fill(
        &mut self,
        Place { index, id, wall }: Place,
        kind: Kind,
        monitor: Option<&str>,
        text: String,
        detail: serde_json::Value,
    ) {
        let (monitor, detail) = (monitor.map(str::to_owned), detail.to_string());
        self.entries.insert(index, Record { id, wall, kind, folded: false, time: None, monitor, text, detail });
    }

    /// Frees its id, and drops what has been added since.
    pub fn give_up(&mut self, place: Place) {
        self.entries.truncate(place.index);
        self.next_entry = place.id;
    }

    /// Keeps a value, or forgets one.
    pub fn keep(&mut self, key: String, value: Option<Vec<u8>>) {
        self.kept.insert(key, value);
    }

    /// The same, as JSON.
    pub fn keep_value(&mut self, key: String, value: Option<&impl serde::Serialize>) {
        self.keep(key, value.map(|value| serde_json::to_vec(value).expect("it is plain data")));
    }

    pub fn store(&mut self, program: &Arc<Program>) {
        self.programs.push(program.clone());
    }

    #[inline]
    pub fn record(&mut self, input: &Input) {
        self.inputs = postcard::to_extend(input, std::mem::take(&mut self.inputs)).expect("it is plain data");
    }

    /// Whether something waits that people should see at once, or enough for a commit.
    pub fn is_urgent(&self) -> bool {
        !self.entries.is_empty() || self.inputs.len() >= CHECKPOINT_BYTES
    }

    pub fn is_clean(&self) -> bool {
        self.entries.is_empty() && self.inputs.is_empty() && self.kept.is_empty() && !self.is_broken
    }

    /// Keeps memory bounded while commits fail. If it drops entries, it gives how many it has dropped in all.
    pub fn shed(&mut self) -> u64 {
        let excess = self.entries.len().saturating_sub(MAX_ENTRIES) as u64;
        if self.inputs.len() > MAX_INPUT_BYTES || excess > 0 {
            (self.inputs, self.is_broken) = (Vec::new(), true);
        }
        self.entries.truncate(MAX_ENTRIES);
        self.lost += excess;
        if excess > 0 { self.lost } else { 0 }
    }

    /// Writes all that waits, or nothing. If `is_durable`, it also survives a loss of power.
    pub fn commit(&mut self, machine: &Machine, is_durable: bool) -> Result<(), String> {
        let recorded = self.recorded + self.inputs.len() as i64;
        let is_due = self.checkpoint.is_none_or(|(when, before, size)| {
            let since = (recorded - before) as usize;
            since >= CHECKPOINT_BYTES.max(4 * size) || since > 0 && when.elapsed() >= CHECKPOINT_PERIOD
        });
        let state = (is_due || self.is_broken).then(|| machine.save());
        let recorded = recorded + state.as_ref().map_or(0, |state| state.len() as i64);
        let sync =
            |level: &str| if is_durable { self.reader.db.pragma_update(None, "synchronous", level) } else { Ok(()) };
        let written = sync("FULL").and_then(|()| self.write(state.as_deref(), recorded));
        _ = sync("NORMAL");
        if let Err(error) = written {
            // The log can then start again in the space that it has.
            _ = self.reader.db.execute_batch("PRAGMA wal_checkpoint(PASSIVE)");
            return Err(self.reader.failure(error));
        }

        // Each commit also rewrites a few pages, and each entry has its text twice.
        self.sweeper.wrote((recorded - self.recorded) as usize + 4 * 4096 + 512 * self.entries.len());
        self.next_inputs += i64::from(state.is_some() || !self.inputs.is_empty());
        self.checkpoint = state.map(|state| (Instant::now(), recorded, state.len())).or(self.checkpoint);
        (self.recorded, self.is_broken) = (recorded, false);
        self.inputs.clear();
        self.inputs.shrink_to(CHECKPOINT_BYTES / 4);
        self.kept.clear();
        self.programs.clear();
        Ok(())
    }

    fn write(&self, state: Option<&[u8]>, recorded: i64) -> rusqlite::Result<()> {
        let db = self.reader.db.unchecked_transaction()?;
        let run = |sql: &str, params: &[&dyn rusqlite::ToSql]| db.prepare_cached(sql)?.execute(params);
        for Record { id, wall, kind, folded, time, monitor, text, detail } in &self.entries {
            let sql = "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
            run(sql, params![id, wall, kind.name(), folded, time, monitor, text, detail])?;
        }
        for (key, value) in &self.kept {
            match value {
                Some(value) => {
                    run("INSERT INTO kept VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2", params![key, value])
                }
                None => run("DELETE FROM kept WHERE key = ?", params![key]),
            }?;
        }
        for program in &self.programs {
            run(
                "INSERT OR IGNORE INTO policies VALUES (?, ?)",
                params![policy::name(program.hash()), program.to_bytes()],
            )?;
        }
        if state.is_some() || !self.inputs.is_empty() {
            let inputs = if self.is_broken { &[][..] } else { &self.inputs };
            run("INSERT INTO inputs VALUES (?, ?)", params![self.next_inputs, inputs])?;
        }
        if let Some(state) = state {
            let (wall, Retention { age, bytes }) = (wall::now(), self.retention);
            let sql = "INSERT INTO checkpoints VALUES (?, ?, ?, ?, ?, ?)";
            run(sql, params![self.next_inputs, wall, recorded, self.next_entry, self.is_broken, state])?;
            // A few stretches at a time, so that a lowered limit stalls nothing.
            let oldest = "SELECT coalesce(max(after), 0) FROM (SELECT after, wall, recorded FROM checkpoints ORDER BY after LIMIT 4) \
                          WHERE wall < ? OR recorded <= ?";
            let bounds = [wall.saturating_sub(age), recorded - bytes + CHECKPOINT_BYTES as i64];
            let first: i64 = db.prepare_cached(oldest)?.query_row(bounds, |row| row.get(0))?;
            run("DELETE FROM checkpoints WHERE after < ?", params![first])?;
            run("DELETE FROM inputs WHERE id <= ?", params![first])?;
        }
        db.commit()
    }
}
