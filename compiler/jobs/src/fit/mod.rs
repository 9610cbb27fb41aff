//! Fitting a policy's models, and building its libraries of past cases.

mod cases;
mod hashed;
mod report;
mod samples;
mod truth;

use std::path::PathBuf;

use adp_eval::{Confusion, Filter};
use adp_lang::Sources;
use adp_lang::model::{self, Model};
use adp_models::Pinned;
use adp_project::ModelFolder;
use adp_report::Score;
use adp_runtime::Artefact;
use adp_runtime::telemetry::{Input, Options};

use self::hashed::Hashed;
use self::samples::replay;
use self::truth::Labelled;
use crate::{Failure, Named, Voice, refuse};

/// What to fit, and to what.
pub struct Fit {
    /// The policy, and where its models go.
    pub policy: Named,
    /// Each is a recording of its own.
    pub data: Vec<Input>,
    /// How to read them.
    pub reading: Options,
    /// The start and then the end of each part to use, in seconds or as dates.
    pub between: Vec<String>,
    /// Or else a file of the ranges to use.
    pub tags: Option<Input>,
    /// Of those, only the ones with these tags, if any is given.
    pub tag: Vec<String>,
    /// The ranges that are faults, tagged with their classes.
    pub labels: Option<Input>,
    /// Or else the column that has each row's class.
    pub label_column: Option<String>,
    /// Which rows to use.
    pub filters: Vec<Filter>,
    /// The seed of every random choice.
    pub seed: u32,
    /// Whether to write a limit for each `range` model.
    pub limits: bool,
    /// Whether to write each `tree` as rules.
    pub rules: bool,
}

/// A fit that has been saved.
pub struct Fitted {
    /// The lock file.
    pub lock: PathBuf,
    /// What was said of the models.
    pub said: String,
    /// The limits and the rules that were asked for.
    pub text: String,
    scores: Vec<Score>,
}

/// What every round of a fit shares.
struct Fitting<'a> {
    job: &'a Fit,
    voice: &'a dyn Voice,
    data: Vec<Hashed<'a>>,
    labels: Option<Hashed<'a>>,
}

/// Has a policy compiled as it is before any of its models is fitted.
pub(crate) fn forget_models(sources: &mut Sources) {
    (sources.models_mut().is_fitting, sources.models_mut().fitted) = (true, Default::default());
}

impl Fit {
    /// Fits every model and library. Nothing is saved unless all can be.
    pub fn run(&self, voice: &dyn Voice) -> Result<Fitted, Failure> {
        refuse([
            (self.data.is_empty(), "there is no data to fit to"),
            (self.tags.is_some() && !self.between.is_empty(), "--tags cannot go with --between"),
            (self.tags.is_none() && !self.tag.is_empty(), "--tag needs --tags"),
            (self.labels.is_some() && self.label_column.is_some(), "--labels cannot go with --label-column"),
        ])?;
        let (data, labels) = (self.data.iter().map(Hashed::new).collect(), self.labels.as_ref().map(Hashed::new));
        run(&Fitting { job: self, voice, data, labels })
    }
}

fn run(fitting: &Fitting) -> Result<Fitted, Failure> {
    let (job, policy) = (fitting.job, &fitting.job.policy);
    let folder = ModelFolder::of(&policy.path, policy.models.as_deref());
    folder.lock()?;
    let mut sources = policy.sources()?;
    forget_models(&mut sources);
    let (mut scores, mut said) = (Vec::new(), String::new());
    let (mut done, mut limits, mut rules) = (Vec::new(), String::new(), String::new());
    // A model that reads another waits for the round after that one's.
    let libraries = loop {
        let build = policy.compile(&sources, fitting.voice)?;
        let due: Vec<_> = build
            .models
            .iter()
            .filter_map(|model| Some((model, build.program.nodes[model.probe? as usize].imm as usize)))
            .collect();
        if due.is_empty() {
            break cases::build(fitting, &build)?;
        }
        let classes = build.models.iter().find_map(truth::classes);
        if let Some(classes) = classes.as_ref().filter(|_| job.labels.is_none() && job.label_column.is_none()) {
            let cause = format!("`{}` learns from labels; give --labels FILE or --label-column NAME", classes.name);
            return Err(policy.failure(cause));
        }
        let artefact = Artefact::new(build.program, None).map_err(|error| policy.failure(error))?;
        let (rows, data) = replay(fitting, &artefact, &due, classes.as_ref(), done.is_empty())?;
        for ((model, network), rows) in due.into_iter().zip(&rows) {
            let name = policy.pinned_name(&model.name);
            if sources.models().fitted.contains_key(&name) {
                return Err(policy.failure(format_args!("what `{name}` reads changes as the models are fitted")));
            }
            let (pinned, fitted) = fit(fitting, model, rows, &data, &mut said)?;
            scores.extend(Score::of(model, &fitted));
            limits.extend(adp_fit::limit_text(model, &fitted).filter(|_| job.limits).map(|text| text + "\n"));
            let inputs = &artefact.program().networks[network].inputs;
            if let Some(text) = adp_fit::rules_text(model, inputs, &fitted).filter(|_| job.rules) {
                rules += &(text.map_err(|cause| policy.failure(cause))? + "\n");
            }
            sources.models_mut().fitted.insert(name.clone(), Ok(fitted.clone()));
            done.push((name, pinned, fitted));
        }
    };
    if done.is_empty() && libraries.is_empty() || job.limits && limits.is_empty() {
        return Err(policy.failure(if job.limits {
            "it has no `range` model to make a limit of"
        } else {
            "it declares no model"
        }));
    }
    if job.rules && rules.is_empty() {
        return Err(policy.failure("it has no single `tree` to make rules of"));
    }
    fitting.voice.look_up()?;
    folder.save(done)?;
    folder.save_cases(libraries)?;
    let text = [limits, rules].concat().strip_suffix('\n').unwrap_or_default().into();
    Ok(Fitted { lock: folder.path.join(adp_models::LOCK), said, text, scores })
}

/// What it says of the model is also added to `said`.
fn fit(
    Fitting { job, voice, .. }: &Fitting,
    model: &Model,
    Labelled { rows, classes }: &Labelled,
    data: &[adp_models::Recording],
    said: &mut String,
) -> Result<(Pinned, model::Fitted), Failure> {
    let (mut shown, mut stop) = (0, None);
    let mut progress = |share: f64| {
        if std::mem::replace(&mut shown, (100.0 * share) as u32) != shown {
            voice.progress(&model.name, share);
        }
        stop = voice.look_up().err();
        stop.is_none()
    };
    let classifier = model.recipe.family.classifier();
    let outcome = match classifier {
        Some(_) => adp_fit::classify(model, rows, classes, job.seed, &mut progress),
        None => adp_fit::fit(model, rows, job.seed, &mut progress),
    };
    let adp_fit::Outcome { fitted, fitted_on, held_out, notes, confusion } = outcome.map_err(|cause| {
        stop.unwrap_or_else(|| Failure::Input(format!("`{}` cannot be fitted: {cause}", model.name)))
    })?;
    let mut text = if let Some(classifier) = classifier {
        let names = classifier.classes.iter().map(|(name, _)| name.clone()).collect();
        let table: String =
            Confusion { names, counts: confusion }.table().lines().map(|it| format!("  {it}\n")).collect();
        format!("{}: from {fitted_on} windows, after a trial with {held_out} held out\n{table}", model.name)
    } else {
        let constants: Vec<_> =
            fitted.constants.iter().map(|(name, value)| format!("{name} {}", *value as f32)).collect();
        let source = if held_out > 0 { format!("windows, and {held_out} held out") } else { "samples".into() };
        format!("{}: {} from {fitted_on} {source}\n", model.name, constants.join(", "))
    };
    text.extend(notes.iter().map(|note| format!("  {note}\n")));
    voice.say(&text);
    said.push_str(&text);

    let pinned = Pinned {
        about: model.text.clone(),
        declaration: format!("{:016x}", model.declaration),
        sha256: None,
        seed: job.seed,
        fitted_on,
        held_out,
        constants: fitted.constants.clone(),
        data: data.to_vec(),
    };
    Ok((pinned, fitted))
}
