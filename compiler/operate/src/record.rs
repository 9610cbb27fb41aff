//! Recording what a board samples, with an engineer's tags.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use adp_board::link::{Report, Request, Status};
use adp_board::{Notice, Sample};
use adp_link::EventReader;
use adp_runtime::report::counted;
use adp_runtime::telemetry::Seconds;
use adp_runtime::{Events, Program, Time, Value};

use crate::sheet::{Frame, Sheet};
use crate::tags::Tags;
use crate::{Client, Error, at, names, runs};

/// How often the live values are shown.
const REFRESH: Duration = Duration::from_secs(1);
/// How long without a frame until the board is asked again, in case it was reset unnoticed.
const SILENCE: Duration = Duration::from_secs(3);

/// What a recorder has to show.
pub enum Shown<'a> {
    /// The latest values, or something that happened to the board.
    Line(String),
    /// Something that needs attention.
    Warning(String),
    /// Events of the policy.
    Events(&'a Events),
}

/// A recording in progress. Each frame goes to the operating system as it arrives.
pub struct Recorder<'p> {
    program: &'p Program,
    sheet: Sheet<'p>,
    paths: [PathBuf; 2],
    file: File,
    tags: Tags,
    /// The frame that is arriving in parts.
    partial: (Time, Frame),
    latest: Vec<Value>,
    /// What the engineer has sent, for when the board asks again.
    sent: BTreeMap<u16, Sample>,
    span: Option<(Time, Time)>,
    frames: u64,
}

impl<'p> Recorder<'p> {
    /// Creates the recording and, beside it, its tags. It replaces nothing.
    pub fn create(program: &'p Program, path: &Path) -> Result<Self, Error> {
        let (sheet, tags_path) = (Sheet::new(program), path.with_extension("tags.csv"));
        let mut file = File::create_new(path).map_err(|error| at(path, error))?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let tags = File::create_new(&tags_path).and_then(|file| Tags::new(file, &name));
        let tags = tags.map_err(|error| at(&tags_path, error)).inspect_err(|_| _ = fs::remove_file(path))?;
        file.write_all(sheet.heading().as_bytes()).map_err(|error| at(path, error))?;
        let (paths, latest) = ([path.into(), tags_path], vec![Value::UNKNOWN; program.channels.len()]);
        let (partial, sent) = Default::default();
        Ok(Self { program, sheet, paths, file, tags, partial, latest, sent, span: None, frames: 0 })
    }

    /// Records until `length` of the board's time has passed, or `quit` is typed.
    ///
    /// Of the other lines that are `typed`, `CHANNEL=VALUE` sends a sample, and the rest are tags.
    pub fn run(
        &mut self,
        client: &mut Client,
        length: Option<Time>,
        typed: &Receiver<String>,
        mut show: impl FnMut(Shown),
    ) -> Result<(), Error> {
        let mut status = self.watch(client)?;
        let start = status.time;
        let (mut reader, mut events) = (EventReader::new(self.program), Events::default());
        let (mut shown, mut last_frame, mut lost) = (Instant::now(), Instant::now(), client.lost);
        while self.span.zip(length).is_none_or(|((first, last), length)| last.saturating_sub(first) < length) {
            match typed.try_recv().as_deref().map(str::trim) {
                Ok("quit") => break,
                Ok(line) if line.contains('=') => {
                    self.send(client, &status, line).unwrap_or_else(|error| show(Shown::Warning(error.to_string())));
                }
                Ok(tag) => self.tags.start(tag),
                Err(_) => {}
            }
            let heard = client.listen(Duration::from_millis(50))?;
            // A port can hold what the board said to an earlier recording.
            let is_old = |report: &Report| match *report {
                Report::Frame { time, .. } | Report::Event { time, .. } | Report::Status(Status { time, .. }) => {
                    self.frames == 0 && time < start
                }
                _ => false,
            };
            let report = heard.as_ref().map(|heard| heard.message().report).filter(|report| !is_old(report));
            match &report {
                Some(report) => reader.take(report, &mut events),
                None => reader.finish(&mut events),
            }
            let mut may_have_restarted = last_frame.elapsed() > SILENCE;
            match report {
                Some(Report::Frame { time, samples, more }) => {
                    (last_frame, may_have_restarted) = (Instant::now(), false);
                    self.take(time, adp_link::cells::unpack(self.program, samples), more)?;
                }
                Some(Report::Notice { time, notice }) => {
                    show(Shown::Line(adp_link::notice(time, notice, None)));
                    may_have_restarted |= matches!(notice, Notice::Boot(_) | Notice::Started { .. });
                }
                Some(Report::Status(heartbeat)) => runs(&heartbeat, self.program)?,
                Some(Report::Resend { boot, policy }) if policy == self.program.hash() && !self.sent.is_empty() => {
                    status.boot = boot;
                    names::send(client, &status, self.program, &self.sent.values().copied().collect::<Vec<_>>())?;
                }
                _ => {}
            }
            if may_have_restarted {
                (status, last_frame) = (self.watch(client)?, Instant::now());
            }
            show(Shown::Events(&events));
            events.clear();
            if shown.elapsed() >= REFRESH {
                shown = Instant::now();
                show(Shown::Line(self.live()));
                show_losses(client.lost - std::mem::replace(&mut lost, client.lost), &mut show);
                self.file.sync_data().map_err(|error| at(&self.paths[0], error))?;
            }
        }
        reader.finish(&mut events);
        show(Shown::Events(&events));
        show_losses(client.lost - lost, &mut show);
        Ok(client.call(&Request::Watch(false))?)
    }

    fn watch(&self, client: &mut Client) -> Result<Status, Error> {
        let status = client.status()?;
        runs(&status, self.program)?;
        client.call(&Request::Watch(true))?;
        Ok(status)
    }

    fn send(&mut self, client: &mut Client, status: &Status, line: &str) -> Result<(), Error> {
        let samples = names::samples(self.program, &[line])?;
        names::send(client, status, self.program, &samples)?;
        self.sent.extend(samples.into_iter().map(|sample| (sample.channel, sample)));
        Ok(())
    }

    fn take(&mut self, time: Time, samples: impl Iterator<Item = (u32, Value)>, more: bool) -> Result<(), Error> {
        // The rest of the frame before was lost.
        if self.partial.0 != time && !self.partial.1.is_empty() {
            self.write()?;
        }
        self.partial.0 = time;
        self.partial.1.extend(samples);
        if more { Ok(()) } else { self.write() }
    }

    fn write(&mut self) -> Result<(), Error> {
        let (time, frame) = std::mem::take(&mut self.partial);
        frame.iter().for_each(|&(channel, value)| self.latest[channel as usize] = value);
        (self.span, self.frames) = (Some((self.span.map_or(time, |(first, _)| first), time)), self.frames + 1);
        self.file.write_all(self.sheet.row(time, &frame).as_bytes()).map_err(|error| at(&self.paths[0], error))?;
        self.tags.reach(time).map_err(|error| at(&self.paths[1], error))
    }

    fn live(&self) -> String {
        let Some((_, time)) = self.span else { return "no frame yet".into() };
        let tag = self.tags.current().map(|tag| format!(" [{tag}]")).unwrap_or_default();
        let values = (0..).zip(&self.program.channels).zip(&self.latest).map(|((index, channel), &sample)| {
            let (ty, value) = match &channel.reading {
                Some(term) => (&term.ty, adp_wiring::reading(self.program, index, term.node, sample)),
                None => (&channel.ty, sample),
            };
            format!("  {} = {:.5}", channel.name, ty.show(value, &self.program.enums))
        });
        format!("{:.1} s{tag}{}", time as f64 / 1e9, values.collect::<String>())
    }

    /// What has been written.
    pub fn summary(&self) -> String {
        let length = Seconds(self.span.map_or(0, |(first, last)| last.saturating_sub(first)));
        let [recording, tags] = self.paths.each_ref().map(|path| path.display());
        format!("{recording} has {} over {length} s, and {tags} its tags", counted(self.frames, "frame"))
    }

    /// Removes the files if nothing was recorded, so that the next try can have their names.
    pub fn discard_if_empty(&self) -> bool {
        self.frames == 0 && self.paths.iter().all(|path| fs::remove_file(path).is_ok())
    }
}

fn show_losses(count: u64, show: &mut impl FnMut(Shown)) {
    if count > 0 {
        show(Shown::Warning(format!("the link lost {}, so the recording may have gaps", counted(count, "report"))));
    }
}
