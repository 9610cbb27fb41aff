//! One spacecraft's journal, in SQLite. A commit has entries, the inputs that caused them, and the source's position.

mod read;
mod sweeper;
mod write;

use std::path::{Path, PathBuf};
use std::time::Duration;

use adp_runtime::Time;
use rusqlite::{Connection, OpenFlags};

pub(crate) use self::read::Checkpoint;
pub use self::read::Reader;
pub(crate) use self::write::{Retention, Writer};
use crate::api::{Entry, Kind};

const FILE: &str = "journal.sqlite";
/// `ADPJ`
const APPLICATION: i32 = 0x4144_504a;
const VERSION: i32 = 1;

/// An entry as it is stored.
#[derive(Clone, Debug)]
pub struct Record {
    /// See [`Entry`].
    pub id: i64,
    /// Nanoseconds from 1970.
    pub wall: Time,
    /// What it is.
    pub kind: Kind,
    /// Whether a note on loss of signal stands for it.
    pub folded: bool,
    /// An event's time, as the engine counts.
    pub time: Option<Time>,
    /// The monitor that it is about.
    pub monitor: Option<String>,
    /// For people.
    pub text: String,
    /// A JSON object.
    pub detail: String,
}

impl Record {
    /// As the API has it.
    pub fn entry(&self) -> Entry {
        let Self { id, kind, folded, .. } = *self;
        let detail = serde_json::from_str(&self.detail).unwrap_or_default();
        Entry { id, wall: crate::wall::show(self.wall), kind, folded, text: self.text.clone(), detail }
    }
}

const KINDS: [(Kind, &str); 6] = [
    (Kind::Event, "event"),
    (Kind::Past, "past"),
    (Kind::Difference, "difference"),
    (Kind::Action, "action"),
    (Kind::Command, "command"),
    (Kind::Note, "note"),
];

impl Kind {
    /// The word for it.
    pub fn name(self) -> &'static str {
        KINDS[self as usize].1
    }
}

/// The spacecraft that have a journal in a state folder, by name.
pub fn spacecraft_in(state: &Path) -> std::io::Result<Vec<String>> {
    let folders = std::fs::read_dir(state)?.collect::<Result<Vec<_>, _>>()?;
    let own = folders.iter().filter(|folder| folder.path().join(FILE).is_file());
    let mut names: Vec<_> = own.map(|folder| folder.file_name().to_string_lossy().into_owned()).collect();
    names.sort_unstable();
    Ok(names)
}

/// Opens the journal in a spacecraft's folder, and tells whether it has its tables yet.
fn open(folder: &Path, flags: OpenFlags) -> Result<(Connection, PathBuf, bool), String> {
    let path = folder.join(FILE);
    let opened = Connection::open_with_flags(&path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX).and_then(|db| {
        db.busy_timeout(Duration::from_secs(2))?;
        db.pragma_update(None, "cache_size", -512)?;
        let format = "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version";
        db.query_row(format, [], |row| <(i32, i32, i32)>::try_from(row)).map(|format| (db, format))
    });
    let cause = match opened {
        Ok((db, (0, 0, 0))) => return Ok((db, path, false)),
        Ok((db, (APPLICATION, VERSION, _))) => return Ok((db, path, true)),
        Ok((_, (APPLICATION, version, _))) => {
            format!("its format is version {version}, and this adpc reads {VERSION}; use a newer adpc")
        }
        Ok(_) => "it is a database, but not a journal".into(),
        Err(error) => error.to_string(),
    };
    Err(format!("{}: {cause}", path.display()))
}
