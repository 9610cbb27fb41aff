//! `adpc eval`

use adp_compiler::Target;
use adp_eval::{EvalError, Evaluation, Labels, Settings};
use adp_lang::FileId;
use adp_runtime::Artefact;
use adp_runtime::telemetry::Options;

use crate::args::{Eval, ScoresFormat};
use crate::input::{load, open};
use crate::{Failure, files, print, warn};

pub fn run(args: &Eval) -> Result<(), Failure> {
    let artefact = match &args.score {
        Some(expression) => probed(args, expression)?,
        None => load(&args.policy, None, args.spacecraft.as_deref(), &args.models)?,
    };
    let settings = Settings {
        severity: args.severity,
        monitors: args.monitors.clone(),
        grace: args.grace,
        score: args.score.clone(),
        seed: args.seed,
        csv: Options { time_column: args.time_column.clone() },
    };
    let mut evaluation = Evaluation::new(&artefact, settings).map_err(|error| Failure::at(&args.policy, error))?;

    let labels = Labels::read(open(&args.labels)?).map_err(|error| Failure::at(&args.labels, error))?;
    let labels = labels.of(&args.data, &args.labels).map_err(|error| Failure::at(&args.labels, error))?;
    for (path, labels) in args.data.iter().zip(&labels) {
        let name = path.display().to_string();
        evaluation
            .add(&name, open(path)?, labels, |warning| warn(format_args!("{name}: {warning}")))
            .map_err(|error| Failure::at(if let EvalError::Label(_) = error { &args.labels } else { path }, error))?;
    }
    if labels.iter().all(Vec::is_empty) {
        warn(format_args!("{}: no row names any of these files, so they are taken as nominal", args.labels.display()));
    }
    print(&match args.format {
        ScoresFormat::Table => evaluation.table(),
        ScoresFormat::Json => evaluation.json(),
    })
}

/// The policy, made to compute an expression as well.
fn probed(args: &Eval, expression: &str) -> Result<Artefact, Failure> {
    let (path, spacecraft) = (&args.policy, args.spacecraft.as_deref());
    let bytes = adp_project::read(path)?;
    if Artefact::is_meant(&bytes) {
        return Err(Failure::at(path, "--score needs the policy's text, since an artefact has no names for signals"));
    }
    // The policy goes first and alone, so that any later error is the expression's.
    let sources = files::sources_of(path, &bytes, &args.models)?;
    files::compile(&sources, Target::Ground, spacecraft)?;
    let text = adp_eval::with_probe(sources.text(FileId::ROOT), expression);
    let sources = files::sources_of(path, text.as_bytes(), &args.models)?;
    let compiled = adp_compiler::compile(&sources, Target::Ground, &adp_lang::Options { spacecraft, index: false });
    let Some(build) = compiled.build else {
        let cause = compiled.diagnostics.iter().find(|it| it.is_error()).map(|it| it.full_text());
        return Err(Failure::Input(format!("--score `{expression}`: {}", cause.unwrap_or_default())));
    };
    Artefact::new(build.program, None).map_err(|error| Failure::at(path, error))
}
