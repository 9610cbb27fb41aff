//! What a monitor board samples, as JSON Lines.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use adp_board::Notice;
use adp_board::link::{Report, Request, Status};
use adp_link::{Client, Key, LinkError, Stream};
use adp_program::Program;
use adp_runtime::Artefact;
use adp_runtime::telemetry::{Seconds, counted};
use serde_json::{Map, Value as Json};

use crate::address::Board;
use crate::outlet::{ARRIVAL_BYTES, Outlet, Running, WAKE, lock};
use crate::policies::Policies;
use crate::{News, Setup, Source};

/// How long without a frame until the board is asked again, in case it was reset unnoticed.
const SILENCE: Duration = Duration::from_secs(3);
/// How long frames that follow at once are gathered.
const GATHER: Duration = Duration::from_millis(5);

struct Watching {
    policies: Arc<Mutex<Policies>>,
    _running: Running,
}

impl Source for Watching {
    fn learn(&self, program: &Arc<Program>) {
        lock(&self.policies).add(program);
    }
}

pub fn start(board: &Board, setup: &Setup, outlet: Outlet, running: Running) -> Result<Box<dyn Source>, String> {
    let key = board.key.as_deref().map(Key::read).transpose()?;
    let table = board.table.as_deref().map(|path| table(path).map_err(|cause| format!("{}: {cause}", path.display())));
    let (table, board) = (table.transpose()?, board.clone());
    let policies = Arc::new(Mutex::new(Policies::new(&setup.program)));
    let known = policies.clone();
    outlet.spawn(move |outlet| {
        outlet.keep_trying(|| {
            let stream = adp_link::open(&board.port, board.baud).map_err(|error| format!("cannot open it: {error}"))?;
            let mut client = Client::new(stream);
            let status = client.connect(key.map(|key| key.board.command_key)).map_err(explained)?;
            let policy = status.active.ok_or("the board runs no table; `adpc board upload` gives it one")?.policy;
            let program = lock(&known).newest_first().chain(&table).find(|it| it.hash() == policy).cloned();
            let program = program.ok_or(format!(
                "the board runs the policy {policy:016x}, which numbers its channels in its own way; \
                 name its artefact with ?table=FILE"
            ))?;
            let (frame, lines) = Default::default();
            let mut watch = Watch { client, program, outlet, since: status.time, frame, lines };
            let ended = watch.run();
            watch.give(false);
            ended
        });
    })?;
    Ok(Box::new(Watching { policies, _running: running }))
}

fn table(path: &Path) -> Result<Arc<Program>, String> {
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    Ok(Artefact::from_bytes(&bytes).map_err(|error| error.to_string())?.program().clone().into())
}

fn explained(error: LinkError) -> String {
    format!("{error}{}", if matches!(error, LinkError::NeedsKey) { "; name it with ?key=FILE" } else { "" })
}

struct Watch<'a> {
    client: Client<Box<dyn Stream>>,
    program: Arc<Program>,
    outlet: &'a Outlet,
    /// A port can hold what the board said before this time, perhaps under another table.
    since: i64,
    /// The frame that is arriving in parts.
    frame: (i64, Map<String, Json>),
    lines: Vec<u8>,
}

impl Watch<'_> {
    fn run(&mut self) -> Result<(), String> {
        self.ask()?;
        self.outlet.up();
        let (mut last_frame, mut given) = (Instant::now(), Instant::now());
        (self.client.lost, self.client.damaged) = (0, 0);
        while self.outlet.is_open() {
            let heard =
                self.client.listen(if self.lines.is_empty() { WAKE } else { GATHER / 50 }).map_err(explained)?;
            let (lost, damaged) = (std::mem::take(&mut self.client.lost), std::mem::take(&mut self.client.damaged));
            if lost + damaged > 0 {
                let (lost, damaged) = (counted(lost, "report"), counted(damaged, "damaged frame"));
                self.outlet.fault(format!("the link lost {lost} and had {damaged}, so samples may be missing"));
            }
            // What was lost may have been the notice of another table.
            if lost > 0 || last_frame.elapsed() > SILENCE {
                self.ask()?;
                last_frame = Instant::now();
            }
            let mut is_partial = false;
            match heard.as_ref().map(|heard| heard.message().report) {
                Some(Report::Frame { time, samples, more }) if time >= self.since => {
                    // The rest of the frame before was lost.
                    if time != self.frame.0 {
                        self.end_frame();
                    }
                    let cells = adp_link::cells::cells(&self.program, samples);
                    self.frame.1.extend(cells.map(|(name, cell)| (name, value(cell))));
                    (self.frame.0, self.since, last_frame, is_partial) = (time, i64::MIN, Instant::now(), more);
                    if !more {
                        self.end_frame();
                    }
                }
                Some(Report::Notice { time, notice }) => {
                    self.give(false);
                    let what = format!("at the board's {}", adp_link::notice(time, notice, None));
                    if matches!(notice, Notice::Boot(_) | Notice::Started { .. } | Notice::Unprotected) {
                        // A noisy link's faults must not crowd these out.
                        self.outlet.say(News::Fault(what));
                        self.ask()?;
                    } else {
                        self.outlet.fault(what);
                    }
                }
                Some(Report::Status(heartbeat)) if heartbeat.time >= self.since => self.check(&heartbeat)?,
                _ => {}
            }
            if !is_partial && (heard.is_none() || given.elapsed() >= GATHER || self.lines.len() >= ARRIVAL_BYTES) {
                self.give(self.lines.len() >= ARRIVAL_BYTES);
                given = Instant::now();
            }
        }
        self.client.call(&Request::Watch(false)).map_err(explained)
    }

    /// Asks for frames, which a board forgets when it is reset.
    fn ask(&mut self) -> Result<(), String> {
        let status = self.client.status().map_err(explained)?;
        self.check(&status)?;
        self.client.call(&Request::Watch(true)).map_err(explained)
    }

    fn check(&self, status: &Status) -> Result<(), String> {
        let is_same = status.active.is_some_and(|active| active.policy == self.program.hash());
        if is_same { Ok(()) } else { Err("the board's table has changed".into()) }
    }

    fn end_frame(&mut self) {
        let mut row = std::mem::take(&mut self.frame.1);
        if !row.is_empty() {
            row.insert("time (s)".into(), Seconds(self.frame.0).to_string().into());
            self.lines.extend(format!("{}\n", Json::from(row)).as_bytes());
        }
    }

    fn give(&mut self, has_more: bool) {
        if !self.lines.is_empty() {
            self.outlet.live(std::mem::take(&mut self.lines), has_more);
        }
    }
}

/// A whole number as a number, since text would be read in its channel's radix. Any other reads back exactly as text.
fn value(cell: String) -> Json {
    cell.parse::<i64>().ok().filter(|_| cell != "-0").map_or_else(|| cell.into(), Json::from)
}
