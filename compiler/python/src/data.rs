//! Telemetry as `adp/_data.py` hands it over.

use std::io;
use std::path::PathBuf;

use adp_jobs::{Failure, Voice};
use adp_runtime::telemetry::{Files, Input, Moment, Options, Period, Seen, Telemetry};
use pyo3::prelude::*;

use crate::arrow;
use crate::voice::goes_on;

/// A file, or a table with its name and what starts a reading of it.
#[derive(FromPyObject)]
pub enum Source {
    Table(String, Py<PyAny>),
    File(PathBuf),
}

impl Source {
    pub fn open(self) -> Result<Input, Failure> {
        match self {
            Self::File(path) => adp_jobs::open(&path),
            Self::Table(name, start) => Ok(Input::table(&name, move || {
                Python::attach(|py| {
                    arrow::import(
                        &start.bind(py).call0().map_err(|error| io::Error::other(error.value(py).to_string()))?,
                    )
                    .map_err(io::Error::other)
                })
            })),
        }
    }
}

pub fn open_if(source: Option<Source>) -> Result<Option<Input>, Failure> {
    source.map(Source::open).transpose()
}

/// Some tables or files, and what has been said about them.
#[derive(FromPyObject)]
pub struct Data {
    sources: Vec<Source>,
    /// Options of the command line, such as `--time-unit=ms`.
    reading: Vec<String>,
    commands: Option<Source>,
    start: Option<String>,
    end: Option<String>,
}

pub struct Opened {
    pub inputs: Vec<Input>,
    pub options: Options,
    pub commands: Option<Input>,
    pub period: Period,
}

impl Opened {
    pub fn telemetry(&self) -> Telemetry<'_> {
        Telemetry { inputs: &self.inputs, options: &self.options }
    }
}

impl Data {
    /// One recording, which may have folders among its parts. `chosen` says whose rows are read.
    pub fn recording(mut self, chosen: &Options, voice: &dyn Voice) -> Result<Opened, Failure> {
        let sources = std::mem::take(&mut self.sources);
        let (mut opened, mut seen) = (self.recordings(chosen)?, Seen::default());
        for source in sources {
            opened.inputs.extend(match source {
                Source::File(path) => Files::list(&[path], &opened.options, |it| voice.warn(it))?
                    .open_after(&mut seen, |it| voice.warn(it))?,
                table => vec![table.open()?],
            });
        }
        Ok(opened)
    }

    /// A recording for each part.
    pub fn recordings(self, chosen: &Options) -> Result<Opened, Failure> {
        let moment = |name: &str, text: Option<String>| {
            let read = |text: String| text.parse::<Moment>().map_err(|cause| format!("{name}={text:?}: {cause}"));
            text.map(read).transpose().map_err(Failure::Input)
        };
        let said = if self.reading.is_empty() { Ok(Options::default()) } else { adpc::reading(&self.reading) };
        let Options { spacecraft, must_name_spacecraft, .. } = chosen.clone();
        Ok(Opened {
            inputs: self.sources.into_iter().map(Source::open).collect::<Result<_, _>>()?,
            commands: open_if(self.commands)?.map(|commands| commands.of(spacecraft.as_deref())),
            options: Options {
                spacecraft,
                must_name_spacecraft,
                tick: Some(|_| goes_on()),
                ..said.map_err(Failure::Input)?
            },
            period: Period { from: moment("start", self.start)?, to: moment("end", self.end)? },
        })
    }
}
