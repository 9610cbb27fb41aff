//! Follows a path, while its file grows, and is cut, renamed or replaced.
//!
//! It looks again and again instead of asking to be told, which does not work on network file systems.

mod position;
mod reader;
mod text;

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use adp_runtime::telemetry::now;
use position::Position;
use reader::{Look, Next, Reader, open};

use crate::divide::overlong;
use crate::outlet::Outlet;
use crate::{Arrival, News, Setup};

/// The wait between two looks, just after a change and long after.
const POLL: (Duration, Duration) = (Duration::from_millis(2), Duration::from_millis(40));
/// A file that has become shorter may be being copied over. It has this long between two writes, and this long in all.
const COPYING: (Duration, Duration) = (Duration::from_millis(500), Duration::from_secs(5));
/// How long the end may be half written before that is said.
const UNFINISHED: Duration = Duration::from_secs(5);

pub fn start(path: &Path, setup: &Setup, outlet: Outlet) -> Result<(), String> {
    let checked = open(path).and_then(|file| reader::check_format(&position::read_at(&file, 0, 8)?));
    if let Some(error) = checked.err().filter(|error| error.kind() == ErrorKind::Unsupported) {
        return Err(error.to_string());
    }
    let position = setup.position.as_deref().map(Position::parse);
    let reader =
        Reader { framing: setup.framing, position: position.flatten().unwrap_or_default(), is_skipping: false };
    let renamed = renamed(path, &reader.position);
    let looks = [Some(path), renamed.as_deref()].into_iter().filter_map(|path| path?.metadata().ok());
    let mut follower = Follower {
        path: path.into(),
        file: renamed.as_deref().and_then(|path| open(path).ok()),
        reader,
        stored: looks.map(Look::from).collect(),
        seen: None,
        changed: Instant::now(),
        short_since: None,
        unfinished: None,
        left_over: None,
    };
    outlet.spawn(move |outlet| {
        if position == Some(None) {
            outlet.say(News::Fault("the saved position is not in a file, so this one is read from its start".into()));
            outlet.say(News::Anew);
        }
        if let Some(renamed) = renamed {
            outlet.say(News::Fault(format!(
                "the file was renamed to {}, which is finished first; any that was rotated after it is not read",
                renamed.display()
            )));
        }
        follower.run(outlet);
    })
}

/// Where the file of a position is now, if it was renamed within its folder.
fn renamed(path: &Path, position: &Position) -> Option<PathBuf> {
    let is_it = |path: &Path| path.metadata().is_ok_and(|it| position::identity(&it) == position.identity);
    if position.offset == 0 || is_it(path) {
        return None;
    }
    let fits = |path: &Path| open(path).and_then(|file| position.marks(&file)).is_ok_and(|it| position.fits(&it));
    let folder = std::path::absolute(path).ok()?.parent()?.read_dir().ok()?;
    folder.flatten().map(|entry| entry.path()).find(|path| is_it(path) && fits(path))
}

struct Follower {
    path: PathBuf,
    file: Option<File>,
    reader: Reader,
    /// The files that were there at the start, until they have been read.
    stored: Vec<Look>,
    /// The file when it last had nothing more to give.
    seen: Option<Look>,
    changed: Instant,
    short_since: Option<Instant>,
    /// Since when the file has ended in part of a line or a packet, unless that has been said.
    unfinished: Option<Instant>,
    /// How much of the file before was not whole, until this one proves to be a copy of it or not.
    left_over: Option<u64>,
}

impl Follower {
    fn run(&mut self, outlet: &Outlet) {
        let mut wait = Duration::ZERO;
        while outlet.pause(wait) {
            wait = match self.step(outlet) {
                Ok(true) => Duration::ZERO,
                Ok(false) => (self.changed.elapsed() / 8).clamp(POLL.0, POLL.1),
                Err(error) => {
                    let is_absent = error.kind() == ErrorKind::NotFound;
                    outlet.down(if is_absent { "there is no such file yet".into() } else { error.to_string() });
                    if is_absent { POLL.1 } else { COPYING.0 }
                }
            };
        }
    }

    /// Does what there is to do, and gives whether there is more.
    fn step(&mut self, outlet: &Outlet) -> io::Result<bool> {
        // Once a successor has bytes, the writer has left the old file. So that is looked for first.
        let named = self.path.metadata().map(Look::from).ok();
        let file = self.file.take().map_or_else(|| open(&self.path), Ok)?;
        let look = Look::from(file.metadata()?);
        let is_left = named.is_some_and(|named| named.identity != look.identity && named.length > 0);
        let has_more = if self.seen == Some(look) { Ok(false) } else { self.read(&file, look, is_left, outlet) };
        if is_left && !matches!(has_more, Ok(true)) {
            self.left_over = Some(look.length.saturating_sub(self.reader.position.offset));
            (self.seen, self.unfinished) = (None, None);
            return Ok(true);
        }
        self.file = Some(file);
        if has_more? {
            return Ok(true);
        }
        if self.unfinished.take_if(|since| since.elapsed() >= UNFINISHED).is_some() {
            let offset = self.reader.position.offset;
            outlet.fault(format!("the line, quoted cell or packet from byte {offset} on is unfinished, and waits"));
        }
        outlet.up();
        Ok(false)
    }

    fn read(&mut self, file: &File, look: Look, is_left: bool, outlet: &Outlet) -> io::Result<bool> {
        let (offset, stored) =
            (self.reader.position.offset, self.stored.iter().find(|it| it.identity == look.identity));
        let (end, at) = stored.map_or((look.length, now()), |it| (it.length, it.modified));
        self.reader.position.identity = look.identity;
        match self.reader.next(file, end)? {
            Next::Other { may_come_to_fit } => return Ok(self.start_again(look, may_come_to_fit, outlet)),
            Next::Overlong => outlet.fault(format!("at byte {offset}, {}", overlong())),
            Next::Whole(bytes, has_more) => {
                self.unfinished = None;
                if !bytes.is_empty() {
                    let has_more = has_more || is_left || end < look.length;
                    outlet.data(Arrival { bytes, at, position: Some(self.reader.position.to_string()), has_more });
                }
            }
            Next::Nothing if stored.is_some() => self.stored.retain(|it| it.identity != look.identity),
            Next::Nothing => {
                self.seen = Some(look);
                self.unfinished = (look.length > offset).then(|| self.unfinished.unwrap_or_else(Instant::now));
            }
        }
        (self.changed, self.short_since, self.left_over) = (Instant::now(), None, None);
        Ok(self.seen != Some(look))
    }

    /// Goes to the start of a file that is not the one that was being read, unless it is too soon to tell.
    fn start_again(&mut self, look: Look, may_come_to_fit: bool, outlet: &Outlet) -> bool {
        self.unfinished = None;
        if look.length == 0 {
            self.stored.retain(|it| it.identity != look.identity);
            return false;
        }
        let waited = self.short_since.get_or_insert_with(Instant::now).elapsed();
        let is_still = waited >= COPYING.0 && now() - look.modified >= COPYING.0.as_nanos() as i64;
        if may_come_to_fit && !is_still && waited < COPYING.1 {
            return false;
        }
        if let Some(bytes) = self.left_over.take().filter(|&bytes| bytes > 0) {
            outlet.fault(format!("the last {bytes} bytes of the file before were not whole, and were dropped"));
        }
        (self.reader.position, self.reader.is_skipping, self.seen) = (Position::default(), false, None);
        self.short_since = None;
        outlet.say(News::Anew);
        true
    }
}
