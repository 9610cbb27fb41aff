//! The samples that a policy's models take from the chosen parts of some files.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use adp_eval::Labels;
use adp_models::Checksum;
use adp_runtime::telemetry::{Clock, Csv, Options, ReadError, Recording};
use adp_runtime::{Artefact, Batch, Engine, Events, Rows, Runner, Time, report};

use crate::args::Fit;
use crate::{Failure, warn};

/// The most values that are kept for one round of fitting: 2 GiB.
const MAX_VALUES: usize = 1 << 28;

/// The first and the last time of a part of a recording.
type Part = [(Clock, Time); 2];

/// The samples of each network, and where they come from. Each file is a recording of its own.
pub fn replay(args: &Fit, artefact: Artefact, warns: bool) -> Result<(Vec<Rows>, Vec<adp_models::Recording>), Failure> {
    let jit = artefact.jit().map_err(|error| Failure::Input(error.to_string()))?;
    let (mut rows, mut data) = (vec![Rows::default(); artefact.program().networks.len()], Vec::new());
    let warn = |path: &Path, warning: &str| warns.then(|| warn(format_args!("{}: {warning}", path.display())));
    for (path, parts) in args.data.iter().zip(chosen(args)?) {
        if parts.is_empty() && args.tags.is_some() {
            warn(path, "no chosen range is in this file, so it is not used");
            continue;
        }
        let mut file = Hashed(File::open(path).map_err(|error| Failure::at(path, error))?, Checksum::default());
        let warnings =
            read(args, &mut file, &parts, jit.start(), &mut rows).map_err(|error| Failure::at(path, error))?;
        warnings.iter().for_each(|warning| _ = warn(path, warning));
        data.push(adp_models::Recording {
            file: path.file_name().map_or(path.as_path(), Path::new).display().to_string(),
            sha256: file.1.text(),
            only: parts
                .iter()
                .map(|part| part.map(|(clock, time)| clock.show(time).to_string()).join(" to "))
                .collect(),
        });
    }
    Ok((rows, data))
}

/// The chosen parts of each file.
fn chosen(args: &Fit) -> Result<Vec<Vec<Part>>, Failure> {
    let Some(path) = &args.tags else {
        let part = |ends: &[String]| match [0, 1].map(|end| Clock::recognise(ends[end].as_bytes())) {
            [Some(start), Some(end)] if start.1 <= end.1 => Ok([start, end]),
            _ => Err(Failure::Input(format!(
                "--between {}: give two times, as seconds or dates, the earlier first",
                ends.join(" ")
            ))),
        };
        return Ok(vec![args.between.chunks(2).map(part).collect::<Result<_, _>>()?; args.data.len()]);
    };
    let labels = Labels::read(crate::input::open(path)?).map_err(|error| Failure::at(path, error))?;
    if let Some(tag) = args.tag.iter().find(|tag| labels.rows.iter().all(|row| row.tag != **tag)) {
        return Err(Failure::at(path, format_args!("no row has the tag `{tag}`")));
    }
    let each = labels.of(&args.data, path).map_err(|error| Failure::at(path, error))?.into_iter().map(|rows| {
        let tagged = rows.into_iter().filter(|row| args.tag.is_empty() || args.tag.contains(&row.tag));
        tagged.map(|row| [(row.clock, row.start), (row.clock, row.end)]).collect()
    });
    Ok(each.collect())
}

/// Adds the samples of some parts of a recording, or of all of it if there are none. Gives its warnings.
fn read(
    args: &Fit,
    file: &mut Hashed,
    parts: &[Part],
    mut engine: Engine,
    rows: &mut [Rows],
) -> Result<Vec<String>, ReadError> {
    let program = engine.program().clone();
    let mut recording = Recording::new(&program);
    let csv = Csv::open(file, &recording, &Options { time_column: args.time_column.clone() })?;
    if parts.as_flattened().iter().any(|(clock, _)| *clock != csv.clock()) {
        return Err(io::Error::other("its times and the chosen ones must both be seconds, or both dates").into());
    }
    let is_chosen = |time| parts.is_empty() || parts.iter().any(|[start, end]| (start.1..=end.1).contains(&time));
    let (mut events, mut follows) = (Events::default(), vec![false; rows.len()]);
    engine.take_rows();
    let mut deliver = |batch: &Batch| {
        events.clear();
        engine.batch(batch, &mut events).map_err(io::Error::other)?;
        for ((all, taken), follows) in rows.iter_mut().zip(engine.take_rows()).zip(&mut follows) {
            all.append(&taken, follows, is_chosen);
        }
        if rows.iter().map(|rows| rows.values.len() + rows.times.len()).sum::<usize>() > MAX_VALUES {
            return Err(
                io::Error::other("the models' samples take more than 2 GiB; choose a part with --between").into()
            );
        }
        Ok::<_, ReadError>(())
    };
    let quality = csv.read(&mut recording, &mut deliver)?;
    recording.finish(&mut deliver)?;
    quality.verdict()?;
    Ok([report::data_warnings(&program, &quality), report::cadence_warnings(&program, &recording)].concat())
}

/// A file, and the checksum of what has been read.
struct Hashed(File, Checksum);

impl Read for Hashed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&length| self.1.add(&buffer[..length]))
    }
}
