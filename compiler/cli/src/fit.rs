//! `adpc fit`

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use adp_compiler::Target;
use adp_lang::model::{Fitted, Model};
use adp_models::{Checksum, Pinned};
use adp_project::ModelFolder;
use adp_runtime::telemetry::{Clock, Csv, Options, ReadError, Recording};
use adp_runtime::{Artefact, Batch, Engine, Events, Rows, Runner, Time, report};

use crate::args::Fit;
use crate::{Failure, files, print_part, say, warn};

/// The most values that are kept for one round of fitting: 2 GiB.
const MAX_VALUES: usize = 1 << 28;

pub fn run(args: &Fit) -> Result<(), Failure> {
    let folder = ModelFolder::of(&args.policy, args.models.folder.as_deref());
    folder.lock()?;
    let mut sources = files::sources(&args.policy, &args.models)?;
    (sources.models_mut().is_fitting, sources.models_mut().fitted) = (true, Default::default());
    let (mut done, mut limits) = (Vec::new(), String::new());
    // A model that reads another waits for the round after that one's.
    loop {
        let build = files::compile(&sources, Target::Ground, args.spacecraft.as_deref())?;
        let due: Vec<_> = build
            .models
            .iter()
            .filter_map(|model| Some((model, build.program.nodes[model.probe? as usize].imm as usize)))
            .collect();
        if due.is_empty() {
            break;
        }
        let (rows, data) = replay(
            args,
            Artefact::new(build.program, None).map_err(|error| Failure::at(&args.policy, error))?,
            done.is_empty(),
        )?;
        for (model, network) in due {
            let name = args.spacecraft.iter().chain([&model.name]).cloned().collect::<Vec<_>>().join(".");
            if sources.models().fitted.contains_key(&name) {
                return Err(Failure::at(
                    &args.policy,
                    format_args!("what `{name}` reads changes as the models are fitted"),
                ));
            }
            let (pinned, fitted) = fit(args, model, &rows[network], &data)?;
            limits.extend(adp_fit::limit_text(model, &fitted).filter(|_| args.limits).map(|text| text + "\n"));
            sources.models_mut().fitted.insert(name.clone(), Ok(fitted.clone()));
            done.push((name, pinned, fitted));
        }
    }
    if done.is_empty() || args.limits && limits.is_empty() {
        return Err(Failure::at(
            &args.policy,
            if args.limits { "it has no `range` model to make a limit of" } else { "it declares no model" },
        ));
    }
    folder.save(done)?;
    say(format_args!("wrote {}\n", folder.path.join(adp_models::LOCK).display()));
    print_part(limits.strip_suffix('\n').unwrap_or_default())
}

fn fit(args: &Fit, model: &Model, rows: &Rows, data: &[adp_models::Recording]) -> Result<(Pinned, Fitted), Failure> {
    let (is_watched, mut shown) = (io::stderr().is_terminal(), 0);
    let mut progress = |share: f64| {
        if is_watched && std::mem::replace(&mut shown, (100.0 * share) as u32) != shown {
            say(format_args!("{}: {shown} %\r", model.name));
        }
    };
    let adp_fit::Outcome { fitted, fitted_on, held_out, notes } =
        adp_fit::fit(model, rows, args.seed, &mut progress)
            .map_err(|cause| Failure::Input(format!("`{}` cannot be fitted: {cause}", model.name)))?;
    let constants: Vec<_> = fitted.constants.iter().map(|(name, value)| format!("{name} {}", *value as f32)).collect();
    let source = if held_out > 0 { format!("windows, and {held_out} held out") } else { "samples".into() };
    say(format_args!("{}: {} from {fitted_on} {source}\n", model.name, constants.join(", ")));
    notes.iter().for_each(|note| say(format_args!("  {note}\n")));

    let ranges: Vec<_> = args.between.chunks(2).map(|range| range.join(" to ")).collect();
    let pinned = Pinned {
        about: model.text.clone(),
        declaration: format!("{:016x}", model.declaration),
        sha256: None,
        seed: args.seed,
        chosen: Some(ranges.join(", ")).filter(|text| !text.is_empty()),
        fitted_on,
        held_out,
        constants: fitted.constants.clone(),
        data: data.to_vec(),
    };
    Ok((pinned, fitted))
}

/// The samples that each network takes from the chosen parts of the files, each of which is a recording of its own.
fn replay(args: &Fit, artefact: Artefact, warns: bool) -> Result<(Vec<Rows>, Vec<adp_models::Recording>), Failure> {
    let jit = artefact.jit().map_err(|error| Failure::Input(error.to_string()))?;
    let (mut rows, mut data) = (vec![Rows::default(); artefact.program().networks.len()], Vec::new());
    for path in &args.data {
        let mut file = Hashed(File::open(path).map_err(|error| Failure::at(path, error))?, Checksum::default());
        let warnings = read(args, &mut file, jit.start(), &mut rows).map_err(|error| Failure::at(path, error))?;
        warnings.iter().filter(|_| warns).for_each(|warning| warn(format_args!("{}: {warning}", path.display())));
        let name = path.file_name().map_or(path.as_path(), Path::new).display().to_string();
        data.push(adp_models::Recording { file: name, sha256: file.1.text() });
    }
    Ok((rows, data))
}

/// Adds one recording's samples, and gives its warnings.
fn read(args: &Fit, file: &mut Hashed, mut engine: Engine, rows: &mut [Rows]) -> Result<Vec<String>, ReadError> {
    let program = engine.program().clone();
    let mut recording = Recording::new(&program);
    let csv = Csv::open(file, &recording, &Options { time_column: args.time_column.clone() })?;
    let ranges = chosen(args, csv.clock()).map_err(io::Error::other)?;
    let (mut events, mut follows) = (Events::default(), vec![false; rows.len()]);
    engine.take_rows();
    let mut deliver = |batch: &Batch| {
        events.clear();
        engine.batch(batch, &mut events).map_err(io::Error::other)?;
        for ((all, taken), follows) in rows.iter_mut().zip(engine.take_rows()).zip(&mut follows) {
            all.append(&taken, follows, |time| {
                ranges.is_empty() || ranges.iter().any(|[start, end]| (start..=end).contains(&&time))
            });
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

fn chosen(args: &Fit, clock: Clock) -> Result<Vec<[Time; 2]>, String> {
    let time = |text: &String| {
        clock.read(text).ok_or_else(|| format!("`{text}`, after --between, is not a time such as this file has"))
    };
    args.between.chunks(2).map(|range| Ok([time(&range[0])?, time(&range[1])?])).collect()
}

/// A file, and the checksum of what has been read.
struct Hashed(File, Checksum);

impl Read for Hashed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&length| self.1.add(&buffer[..length]))
    }
}
