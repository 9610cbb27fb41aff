//! The libraries of past cases, from their files and the recordings that those name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use adp_compiler::Build;
use adp_eval::Labels;
use adp_fit::cases::{self, Course, Latest, MAX_CASES, Nominal};
use adp_models::{Checksum, PinnedCases, Recording};
use adp_runtime::program::{Case, Enum, Parts, Term, Type};
use adp_runtime::report::{counted, instant};
use adp_runtime::telemetry::{Clock, Label, Telemetry};
use adp_runtime::{Artefact, Batch, Engine, Events, Program, Runner, Time};

use super::Fitting;
use super::hashed::Hashed;
use super::samples::{self, Part};
use super::truth::{self, Truth};
use crate::{Failure, open};

const MAX_TEXT_CHARS: usize = 2_000;

/// Each library's name in the lock file, its entry there, and its built file. The models must be fitted.
pub fn build(fitting: &Fitting, build: &Build) -> Result<Vec<(String, PinnedCases, Vec<u8>)>, Failure> {
    let Fitting { job, voice, .. } = fitting;
    let each = build.policy.libraries.iter().zip(&build.program.libraries).map(|(library, lowered)| {
        let trace = |&node| Term { node, ty: Type::Real(String::new()), text: String::new() };
        let parts = Parts { traces: lowered.features.iter().map(trace).collect(), ..Parts::clone(&build.program) };
        let traced = Program::new(parts).map_err(Into::into).and_then(|program| Artefact::new(program, None));
        let reader = Reader { fitting, traced: traced.map_err(|error| job.policy.failure(error))? };

        let path = job.policy.path.with_file_name("").join(&library.file);
        let file_sha256 = PinnedCases::checksum(&adp_project::read_cases(&path)?);
        let labels = Labels::read(&open(&path)?, job.reading.date_order)?.rows;
        let cases = cases_of(&labels).map_err(|cause| Failure::at(&path, cause))?;
        let (courses, recordings) = reader.courses(&path, &labels)?;
        let (nominal, data) = reader.nominal(build.models.iter().find_map(truth::classes).as_ref())?;
        let (built, notes) = cases::build(&nominal, cases.into_iter().zip(courses).collect(), library.is_embedding)
            .map_err(|cause| Failure::Input(format!("`{}` cannot be built: {cause}", library.name)))?;

        let (kept, features) = (built.cases.len(), counted(library.features.len() as u64, "feature"));
        voice.say(&format!("{}: {kept} of {}, by {features}\n", library.name, counted(labels.len() as u64, "case")));
        notes.iter().for_each(|note| voice.say(&format!("  {note}\n")));
        let bytes = built.to_bytes();
        let pinned = PinnedCases {
            about: library.text.clone(),
            declaration: format!("{:016x}", library.declaration),
            file: library.file.clone(),
            file_sha256,
            sha256: Checksum::of(&bytes),
            cases: kept,
            data,
            recordings,
        };
        let name = job.policy.pinned_name(&library.name);
        Ok((name, pinned, bytes))
    });
    each.collect()
}

/// The words of each row, on one line.
fn cases_of(labels: &[Label]) -> Result<Vec<Case>, String> {
    if labels.len() > MAX_CASES {
        return Err(format!("a library may have {MAX_CASES} cases"));
    }
    let mut names = BTreeSet::new();
    let each = labels.iter().map(|row| {
        let [start, end] = [row.start, row.end].map(|time| instant(row.clock, time));
        let source = format!("{} from {start} to {end}", row.file.display());
        let name = if row.name.is_empty() { &source } else { &row.name };
        let texts = [name, &row.tag, &row.done, &source].map(|text| text.replace(char::is_control, " "));
        if texts.iter().any(|text| text.chars().count() > MAX_TEXT_CHARS) {
            return Err(format!("line {}: a cell may have {MAX_TEXT_CHARS} characters", row.line));
        }
        if texts.iter().any(|text| text.contains(char::REPLACEMENT_CHARACTER)) {
            return Err(format!("line {}: this is not UTF-8; save the file as UTF-8", row.line));
        }
        let [name, tag, done, source] = texts;
        if !names.insert(name.clone()) {
            return Err(format!("line {}: there is already a case `{name}`", row.line));
        }
        Ok(Case { name, tag, done, source, moments: Vec::new() })
    });
    each.collect()
}

/// Replays recordings under a program that traces one library's features.
struct Reader<'a> {
    fitting: &'a Fitting<'a>,
    traced: Artefact,
}

impl Reader<'_> {
    /// Gives `take` the features at each sample. The replay may start again, and so `start` gives the state.
    fn replay<T>(
        &self,
        (file, parts): (&Hashed, &[Part]),
        start: impl Fn(Telemetry, Clock) -> Result<T, Failure>,
        take: impl Fn(&mut T, Time, &[f64]),
    ) -> Result<(T, Recording), Failure> {
        let jit = self.traced.jit().map_err(|error| Failure::Input(error.to_string()))?;
        let telemetry = Telemetry { inputs: std::slice::from_ref(file.input), options: &self.fitting.job.reading };
        let start = |clock: Clock| {
            samples::admit(clock, parts).map_err(|cause| Failure::at(file.input.name(), cause))?;
            Ok::<_, Failure>((jit.start(), Latest::default(), start(telemetry, clock)?))
        };
        let deliver = |(engine, latest, state): &mut (Engine, Latest, T), batch: &Batch| {
            engine.batch(batch, &mut Events::default())?;
            if let Some(traces) = engine.traces() {
                latest.take(traces, |time, values| take(state, time, values));
                traces.clear();
            }
            Ok(())
        };
        let warn = |warning: &str| self.fitting.voice.warn(warning);
        let ((.., state), _) = telemetry.replay(self.traced.program(), start, deliver, warn)?;
        Ok((state, file.recording(parts)?))
    }

    fn nominal(&self, classes: Option<&Enum>) -> Result<(Nominal, Vec<Recording>), Failure> {
        let (mut nominal, mut data) = (Nominal::default(), Vec::new());
        let (job, program) = (self.fitting.job, self.traced.program());
        let warn = |warning: &str| self.fitting.voice.warn(warning);
        for ((file, parts), labels) in
            self.fitting.data.iter().zip(samples::chosen(job, warn)?).zip(truth::labels(job, warn)?)
        {
            if samples::is_used(job, file.input.name(), &parts, warn)? {
                let start = |telemetry: Telemetry, clock| {
                    let truth = Truth::read(job, (telemetry, clock), program, classes, &labels, warn)?;
                    Ok((nominal.clone(), truth))
                };
                let take = |(all, truth): &mut (Nominal, Truth), time, values: &[f64]| {
                    if samples::is_chosen(&parts, time) && truth.class(time) == Some(0) {
                        all.add(values);
                    }
                };
                let ((all, _), recording) = self.replay((file, &parts), start, take)?;
                nominal = all;
                data.push(recording);
            }
        }
        Ok((nominal, data))
    }

    /// The course of each row of the file at `own`.
    fn courses(&self, own: &Path, labels: &[Label]) -> Result<(Vec<Course>, Vec<Recording>), Failure> {
        let (mut courses, mut recordings) = (vec![Course::default(); labels.len()], Vec::new());
        let mut files = BTreeMap::<PathBuf, Vec<usize>>::new();
        labels.iter().enumerate().for_each(|(at, row)| files.entry(row.file.clone()).or_default().push(at));
        for (file, rows) in files {
            let refused =
                |at: usize, cause: String| Failure::at(own, format_args!("line {}: {cause}", labels[at].line));
            let path = own.with_file_name("").join(&file);
            if !path.is_file() {
                return Err(refused(rows[0], format!("there is no recording {}", path.display())));
            }
            let ends = |row: &Label| [(row.clock, row.start), (row.clock, row.end)];
            let parts: Vec<_> = rows.iter().map(|&at| ends(&labels[at])).collect();
            let take = |courses: &mut Vec<Course>, time, values: &[f64]| {
                let during = courses.iter_mut().zip(&parts).filter(|(_, part)| samples::is_chosen(&[**part], time));
                during.for_each(|(course, _)| course.add(values));
            };
            let (taken, recording) = self.replay(
                (&Hashed::new(&open(&path)?), &parts),
                |_, _| Ok(vec![Course::default(); rows.len()]),
                take,
            )?;
            recordings.push(recording);
            for (at, course) in rows.into_iter().zip(taken) {
                if !course.has_samples {
                    return Err(refused(at, format!("{} has no sample of the signals at that time", file.display())));
                }
                courses[at] = course;
            }
        }
        Ok((courses, recordings))
    }
}
