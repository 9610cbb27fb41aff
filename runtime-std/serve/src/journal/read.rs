//! Reading a journal, also while it is being written.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use adp_runtime::Time;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Params, Row, params};

use super::{KINDS, Record};
use crate::api::{Kind, Query};
use crate::policy::{self, Policies, Policy};

const COLUMNS: &str = "SELECT id, wall, kind, folded, time, monitor, text, detail FROM entries";
const MAX_ENTRIES: u32 = 10_000;

/// A journal.
#[derive(Debug)]
pub struct Reader {
    pub(super) db: Connection,
    pub(super) path: PathBuf,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Checkpoint {
    /// The last of the inputs that are in it.
    pub after: i64,
    pub recorded: i64,
    pub next_entry: i64,
    pub is_break: bool,
}

fn record(row: &Row) -> rusqlite::Result<Record> {
    let (id, wall, kind, folded, time, monitor, text, detail): (_, _, String, _, _, _, _, _) = row.try_into()?;
    let kind = KINDS.iter().find(|(_, name)| *name == kind).map_or(Kind::Note, |(kind, _)| *kind);
    Ok(Record { id, wall, kind, folded, time, monitor, text, detail })
}

impl Reader {
    /// The journal in a spacecraft's folder, as it stands now: what is committed later is not seen.
    pub fn open(folder: &Path) -> Result<Self, String> {
        let (db, path, has_tables) = super::open(folder, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        // A service that was killed as it first started has left none.
        let db = if has_tables { Ok(db) } else { Connection::open_in_memory() };
        let this = Self { db: db.map_err(|error| error.to_string())?, path };
        let start = if has_tables { "BEGIN" } else { include_str!("schema.sql") };
        this.db.execute_batch(start).map_err(|error| this.failure(error))?;
        Ok(this)
    }

    pub(crate) fn failure(&self, cause: impl std::fmt::Display) -> String {
        format!("{}: {cause}", self.path.display())
    }

    pub(super) fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, String> {
        let rows = self.db.prepare_cached(sql).and_then(|mut query| query.query_map(params, read)?.collect());
        rows.map_err(|error| self.failure(error))
    }

    pub(super) fn one<T: rusqlite::types::FromSql>(&self, sql: &str, params: impl Params) -> Result<Option<T>, String> {
        let row = self.db.prepare_cached(sql).and_then(|mut query| query.query_row(params, |row| row.get(0)));
        row.optional().map_err(|error| self.failure(error))
    }

    /// Some entries, oldest first.
    pub fn entries(&self, query: &Query) -> Result<Vec<Record>, String> {
        let (order, monitor) = (
            if query.after.is_some() { "ASC" } else { "DESC" },
            if query.monitor.is_some() { "monitor = ?4" } else { "?4 IS NULL" },
        );
        let sql = format!(
            "{COLUMNS} WHERE id > ?1 AND id < ?2 AND (?3 IS NULL OR kind = ?3) AND {monitor} AND folded <= ?5 \
             ORDER BY id {order} LIMIT ?6"
        );
        let (after, before) = (query.after.unwrap_or(0), query.before.unwrap_or(i64::MAX));
        let limit = query.limit.unwrap_or(100).min(MAX_ENTRIES);
        let params = params![after, before, query.kind.map(Kind::name), query.monitor, query.folded, limit];
        let mut records = self.all(&sql, params, record)?;
        records.sort_by_key(|record| record.id);
        Ok(records)
    }

    /// Every entry after an id, folded or not, in bounded memory.
    pub fn after(&self, id: i64, kind: Option<Kind>) -> impl Iterator<Item = Result<Record, String>> {
        let mut query = Query { after: Some(id), kind, folded: true, limit: Some(MAX_ENTRIES), ..Query::default() };
        let pages = std::iter::from_fn(move || {
            let page = query.after.map(|_| self.entries(&query))?;
            query.after = page.as_ref().ok().and_then(|page| Some(page.last()?.id));
            Some(page.map_or_else(|error| vec![Err(error)], |page| page.into_iter().map(Ok).collect()))
        });
        pages.flatten()
    }

    /// A monitor's events at one time, live and past.
    pub(crate) fn events_at(&self, monitor: &str, time: Time) -> Result<Vec<Record>, String> {
        let sql = format!("{COLUMNS} WHERE monitor = ? AND time = ? AND kind IN ('event', 'past')");
        self.all(&sql, params![monitor, time], record)
    }

    pub(crate) fn kept(&self, key: &str) -> Result<Option<Vec<u8>>, String> {
        self.one("SELECT value FROM kept WHERE key = ?", [key])
    }

    /// What is kept as JSON under the keys that start so.
    pub(crate) fn values<T: serde::de::DeserializeOwned>(&self, prefix: &str) -> Result<Vec<T>, String> {
        let rows = self.all("SELECT key, value FROM kept WHERE instr(key, ?) = 1", [prefix], |row| row.try_into())?;
        let read = |(key, value): (String, Vec<u8>)| {
            serde_json::from_slice(&value).map_err(|error| self.failure(format_args!("{key} is damaged: {error}")))
        };
        rows.into_iter().map(read).collect()
    }

    pub(crate) fn policy(&self, hash: u64, policies: &Policies) -> Result<Arc<Policy>, String> {
        policies.find(hash).map_or_else(|| policies.load(&self.artefact(hash)?).map_err(|it| self.failure(it)), Ok)
    }

    pub(crate) fn artefact(&self, hash: u64) -> Result<Vec<u8>, String> {
        let name = policy::name(hash);
        let bytes = self.one("SELECT artefact FROM policies WHERE hash = ?", [&name])?;
        bytes.ok_or_else(|| self.failure(format_args!("the policy {name} is missing")))
    }

    /// All of them, oldest first.
    pub(crate) fn checkpoints(&self) -> Result<Vec<Checkpoint>, String> {
        self.all("SELECT after, recorded, next_entry, is_break FROM checkpoints ORDER BY after", [], |row| {
            let (after, recorded, next_entry, is_break) = row.try_into()?;
            Ok(Checkpoint { after, recorded, next_entry, is_break })
        })
    }

    pub(crate) fn state(&self, checkpoint: Checkpoint) -> Result<Vec<u8>, String> {
        Ok(self.one("SELECT state FROM checkpoints WHERE after = ?", [checkpoint.after])?.unwrap_or_default())
    }

    /// The inputs of one commit, unless it is still to come.
    pub(crate) fn inputs(&self, id: i64) -> Result<Option<Vec<u8>>, String> {
        self.one("SELECT bytes FROM inputs WHERE id = ?", [id])
    }
}
