//! Runs a program, without a shell.

use std::collections::BTreeMap;
use std::io::{self, PipeReader, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};

use crate::account::with_words;
use crate::setup::Setup;
use crate::template::Template;
use crate::{Job, Outcome, Setting};

const PATH: &str = "/usr/local/bin:/usr/bin:/bin";
/// How much is kept of each end of the output.
const KEPT_BYTES: usize = 32 << 10;
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 5_000_000 };
/// How long a killed program may take to die.
const GRACE: Duration = Duration::from_secs(1);
/// `EX_USAGE` and `EX_TEMPFAIL` of sysexits.h. No interpreter gives them for a crash.
const REFUSED: i32 = 64;
const NOT_SENT: i32 = 75;

pub(crate) struct Executable {
    name: String,
    path: PathBuf,
    pub arguments: Vec<Template>,
    env: BTreeMap<String, String>,
    folder: PathBuf,
}

impl Executable {
    pub fn new(words: &[String], written: &BTreeMap<String, Setting>, setup: &mut Setup) -> Result<Self, String> {
        let (name, arguments) = words.split_first().filter(|(name, _)| !name.is_empty()).ok_or("`program` is empty")?;
        if name.contains(['{', '}']) {
            return Err("a program's path cannot have placeholders".into());
        }
        let mut env = BTreeMap::from([("PATH".to_owned(), PATH.to_owned()), ("LANG".into(), "C.UTF-8".into())]);
        for (name, setting) in written {
            if name.is_empty() || name.contains('=') || name.starts_with("ADP_") {
                return Err(format!("`{name}` cannot be set in `env`"));
            }
            env.insert(name.clone(), setup.named(name, setting)?);
        }
        if words.iter().chain(env.keys()).chain(env.values()).any(|text| text.contains('\0')) {
            return Err("`program` and `env` cannot hold a NUL character".into());
        }
        let arguments = (1..).zip(arguments).map(|(number, argument)| {
            Template::parse(argument).map_err(|why| format!("in the program's argument {number}, {why}"))
        });
        let arguments = arguments.collect::<Result<_, _>>()?;
        let folder = setup.path(Path::new("."))?;
        let path = if setup.is_review { name.into() } else { find(name, &folder, &env["PATH"])? };
        Ok(Self { name: name.clone(), path, arguments, env, folder })
    }

    pub fn run(&self, job: &Job, json: &[u8], timeout: Duration) -> Outcome {
        let (name, deadline) = (&self.name, Instant::now() + timeout);
        let arguments = self.arguments.iter().map(|argument| argument.fill(job, |value| Ok(value.to_owned())));
        let arguments = match arguments.collect::<Result<Vec<_>, _>>() {
            Ok(arguments) => arguments,
            Err(why) => return Outcome::Refused(why),
        };
        let mut running = match self.spawn(job, json, &arguments) {
            Ok(running) => running,
            Err(error) => return Outcome::NotSent(format!("cannot start {name}: {error}")),
        };
        let status = running.wait(deadline);
        if status.is_none() {
            running.kill();
        }
        let account = |what: String| with_words(what, &String::from_utf8_lossy(&running.output));
        let Some(status) = status else {
            return Outcome::Unknown(account(format!("{name} was killed after {timeout:?}")));
        };
        let account = account(format!("{name} ended with {status}"));
        match status.code() {
            Some(0) => Outcome::Done(account),
            Some(NOT_SENT) => Outcome::NotSent(account),
            Some(REFUSED) => Outcome::Refused(account),
            _ => Outcome::Unknown(account),
        }
    }

    fn spawn(&self, job: &Job, json: &[u8], arguments: &[String]) -> io::Result<Running> {
        let (pipe, writer) = io::pipe()?;
        let child = Command::new(&self.path)
            .args(arguments)
            .current_dir(&self.folder)
            .env_clear()
            .envs(&self.env)
            .envs([("ADP_KEY", &job.key), ("ADP_SPACECRAFT", &job.spacecraft), ("ADP_ACTION", &job.action)])
            .env("ADP_ATTEMPT", job.attempt.to_string())
            .stdin(input(json)?)
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .process_group(0)
            .spawn()?;
        Ok(Running { child, pipe, output: Vec::new() })
    }
}

/// The job in a file without a name. Unlike a pipe, it is whole even if the service dies, and need not be read.
fn input(json: &[u8]) -> io::Result<std::fs::File> {
    // In memory, so that a full disk stops no action.
    #[cfg(target_os = "linux")]
    let mut file = std::fs::File::from(rustix::fs::memfd_create("job", rustix::fs::MemfdFlags::CLOEXEC)?);
    #[cfg(not(target_os = "linux"))]
    let mut file = tempfile::tempfile()?;
    file.write_all(json)?;
    file.write_all(b"\n")?;
    file.rewind()?;
    Ok(file)
}

fn find(name: &str, folder: &Path, search: &str) -> Result<PathBuf, String> {
    let can_run = |path: &PathBuf| path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok();
    if name.contains('/') {
        return Some(folder.join(name)).filter(can_run).ok_or_else(|| format!("{name} is not an executable file"));
    }
    let found = std::env::split_paths(search).map(|place| folder.join(place).join(name)).find(can_run);
    found.ok_or_else(|| format!("there is no `{name}` on the program's PATH; one beside this file is `./{name}`"))
}

struct Running {
    child: Child,
    pipe: PipeReader,
    output: Vec<u8>,
}

impl Running {
    /// Waits for the program and not for the end of its output, which a child of it may hold open.
    fn wait(&mut self, deadline: Instant) -> Option<ExitStatus> {
        loop {
            let status = self.child.try_wait().ok()?;
            self.read();
            if status.is_some() || Instant::now() >= deadline {
                return status;
            }
        }
    }

    /// Takes what is in the pipe, or waits for a tick.
    fn read(&mut self) {
        if poll(&mut [PollFd::new(&self.pipe, PollFlags::IN)], Some(&TICK)) == Ok(0) {
            return;
        }
        let mut buffer = [0; 2 * KEPT_BYTES];
        match self.pipe.read(&mut buffer) {
            Ok(length @ 1..) => self.output.extend(&buffer[..length]),
            _ => thread::sleep(Duration::from_millis(1)),
        }
        if self.output.len() > 2 * KEPT_BYTES {
            self.output.drain(KEPT_BYTES..self.output.len() - KEPT_BYTES);
        }
    }

    /// The program has not been reaped, so the number of its group is still its own.
    fn kill(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        let _ = self.child.kill();
        self.wait(Instant::now() + GRACE);
    }
}
