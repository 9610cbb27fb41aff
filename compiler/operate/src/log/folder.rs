//! A log's files.

use std::fs;
use std::path::{Path, PathBuf};

use adp_runtime::Program;
use adp_runtime::report::{Format, Jsonl, counted};
use adp_runtime::telemetry::{Clock, Seconds};

use super::{Stretch, checkpoint};
use crate::{Downlink, Error, at};

/// A folder that holds one log and nothing else.
#[derive(Debug)]
pub struct Folder(PathBuf);

impl Folder {
    /// Makes it, unless there is one with something in it.
    pub fn create(path: &Path) -> Result<Self, Error> {
        match fs::create_dir_all(path).and_then(|()| fs::read_dir(path)).map_err(|error| at(path, error))?.next() {
            None => Ok(Self(path.into())),
            Some(_) => Err(at(path, "this folder is not empty; name a new one")),
        }
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<String, Error> {
        let path = self.0.join(name);
        adp_project::replace(&path, bytes.as_ref())?;
        Ok(path.display().to_string())
    }

    /// Keeps the blocks as they came, to be decoded again with another policy.
    pub fn keep(&self, downlink: &Downlink) -> Result<String, Error> {
        self.write("log.bin", downlink.blocks().flat_map(|block| block.bytes).copied().collect::<Vec<_>>())
    }

    /// Writes a stretch's files, and says how to replay them with the `policy` at this path.
    pub fn add(&self, number: usize, stretch: &Stretch, program: &Program, policy: &Path) -> Result<String, Error> {
        let (mut events, mut format) = (String::new(), Jsonl::new(program));
        stretch.events().iter().for_each(|event| format.write(&mut events, Clock::Relative, &event));
        self.write(&format!("{number}.events.jsonl"), events)?;
        let telemetry = self.write(&format!("{number}.csv"), &stretch.telemetry)?;
        let mut replay = format!("adpc run {} {telemetry}", policy.display());
        if !stretch.commands.is_empty() {
            let text = format!("time,command,monitor\n{}", stretch.commands);
            replay += &format!(" --commands {}", self.write(&format!("{number}.commands.csv"), text)?);
        }
        match &stretch.checkpoint {
            Some(words) => {
                let path = self.write(&format!("{number}.checkpoint"), checkpoint::encode(program.hash(), words))?;
                replay += &format!(" --checkpoint {path}");
            }
            None if stretch.events().is_empty() => replay = telemetry,
            None => replay = format!("{telemetry} has no checkpoint, so a replay need not give these events"),
        }
        let (first, last) = stretch.span.unwrap_or_default();
        let date = stretch.clock.map(|it| format!(" ({})", Clock::Dates.show(first.saturating_add(it))));
        let (frames, events) = (counted(stretch.frames, "frame"), counted(stretch.events().len() as u64, "event"));
        let (first, last, date) = (Seconds(first), Seconds(last), date.unwrap_or_default());
        Ok(format!("stretch {number}: {frames} and {events} from {first} s{date} to {last} s\n  {replay}"))
    }
}
