//! Moves SQLite's log into each database, on a thread of its own. That waits for the disk, which an alarm must not.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, OnceLock};

use rusqlite::{Connection, OpenFlags};

/// About how much is written between two sweeps.
const BYTES: usize = 4 << 20;
/// The log starts again only if a sweep ends with no commit behind it.
const TRIES: usize = 4;

/// One journal's place in the queue.
pub struct Sweeper {
    /// The queue has a copy while a sweep is due.
    path: Arc<PathBuf>,
    written: usize,
}

fn sweep(path: &Path) -> rusqlite::Result<()> {
    let db = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    let pages = || db.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |row| row.get::<_, i64>(1));
    let mut before = pages()?;
    for _ in 1..TRIES {
        if std::mem::replace(&mut before, pages()?) >= before {
            break;
        }
    }
    Ok(())
}

/// One thread serves every journal, so that they do not all write at once.
fn queue() -> &'static Sender<Arc<PathBuf>> {
    static QUEUE: OnceLock<Sender<Arc<PathBuf>>> = OnceLock::new();
    QUEUE.get_or_init(|| {
        let (queue, due) = mpsc::channel::<Arc<PathBuf>>();
        // If this fails, the log grows until the writer sweeps it, and that reports what is wrong.
        _ = std::thread::Builder::new()
            .name("sweeper".into())
            .spawn(|| due.into_iter().for_each(|path| _ = sweep(&path)));
        queue
    })
}

impl Sweeper {
    pub fn new(path: &Path) -> Self {
        Self { path: Arc::new(path.into()), written: 0 }
    }

    /// Notes a commit of about so many bytes.
    pub fn wrote(&mut self, bytes: usize) {
        self.written += bytes;
        if self.written >= BYTES && Arc::strong_count(&self.path) == 1 {
            self.written = 0;
            _ = queue().send(self.path.clone());
        }
    }
}
