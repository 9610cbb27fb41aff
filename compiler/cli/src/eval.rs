//! `adpc eval`

use adp_eval::{EvalError, Evaluation, Labels, Settings};

use crate::args::{Eval, ScoresFormat};
use crate::data::open;
use crate::input::load;
use crate::traced::traced;
use crate::{Failure, print, warn};

pub fn run(args: &Eval) -> Result<(), Failure> {
    let artefact = match &args.score {
        Some(expression) => {
            traced(&args.policy, "--score", std::slice::from_ref(expression), args.spacecraft.as_deref(), &args.models)?
        }
        None => load(&args.policy, None, args.spacecraft.as_deref(), &args.models)?,
    };
    let settings = Settings {
        severity: args.severity,
        monitors: args.monitors.clone(),
        grace: args.grace,
        score: args.score.clone(),
        seed: args.seed,
        reading: args.reading.options()?,
    };
    let mut evaluation = Evaluation::new(&artefact, settings).map_err(|error| Failure::at(&args.policy, error))?;

    let labels =
        Labels::read(&open(&args.labels)?)?.tagged(&args.tag).map_err(|cause| Failure::at(&args.labels, cause))?;
    let labels = labels.of(&args.data, &args.labels).map_err(|error| Failure::at(&args.labels, error))?;
    for (path, labels) in args.data.iter().zip(&labels) {
        evaluation.add(&open(path)?, labels, |warning| warn(warning)).map_err(|error| match error {
            EvalError::Data(error) => error.into(),
            EvalError::Label(_) => Failure::at(&args.labels, error),
            _ => Failure::at(path, error),
        })?;
    }
    if labels.iter().all(Vec::is_empty) {
        warn(format_args!("{}: no row names any of these files, so they are taken as nominal", args.labels.display()));
    }
    print(&match args.format {
        ScoresFormat::Table => evaluation.table(),
        ScoresFormat::Json => evaluation.json(),
    })
}
