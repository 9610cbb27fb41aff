//! The jobs that the command line and Python both offer: loading a policy, fitting its models, and scoring it.

mod compile;
mod eval;
mod failure;
mod fit;
mod fleet;
mod kinds;
mod labels;
mod named;

use std::path::{Path, PathBuf};

use adp_lang::{Diagnostic, Sources};
use adp_runtime::telemetry::{Files, Input, Options, archive};

pub use self::compile::{built, check_spacecraft, compile};
pub use self::eval::{Eval, Scores};
pub use self::failure::Failure;
pub use self::fit::{Fit, Fitted};
pub use self::fleet::{Loaded, Policies, in_order};
pub use self::kinds::{expect_policy, is_telemetry, may_be_input, read_policy};
use self::labels::labels_of;
pub use self::named::Named;

/// Where a job's messages go.
pub trait Voice: Sync {
    /// What compiling found, which may be nothing.
    fn diagnostics(&self, sources: &Sources, diagnostics: &[Diagnostic]);

    /// Something that bears on the result, with no line end.
    fn warn(&self, text: &str);

    /// Whole lines, such as those on a model that has been fitted.
    fn say(&self, text: &str);

    /// How much of a long task is done, from 0 to 1. It is told once for each per cent.
    fn progress(&self, _what: &str, _share: f64) {}

    /// Is asked often in a long task, which ends with any failure that it gives.
    fn look_up(&self) -> Result<(), Failure> {
        Ok(())
    }
}

/// A file, or standard input for `-`.
pub fn open(path: &Path) -> Result<Input, Failure> {
    Input::open(path).map_err(|error| Failure::at(path, error))
}

/// The files that some paths stand for, each a recording of its own. A folder may have their `labels` in it too.
pub fn recordings<'a>(
    paths: &[PathBuf],
    labels: impl IntoIterator<Item = &'a PathBuf>,
    options: &Options,
    voice: &dyn Voice,
) -> Result<Vec<Input>, Failure> {
    let labels: Vec<_> = labels.into_iter().filter_map(|path| path.canonicalize().ok()).collect();
    let is_labels = |path: &Path| path.canonicalize().is_ok_and(|place| labels.contains(&place));
    let mut inputs = Files::list(paths, options, |it| voice.warn(it))?.open(|it| voice.warn(it))?;
    inputs.retain(|input| !is_labels(input.name()) || paths.iter().any(|named| named == input.name()));
    let is_foreign = |input: &Input| {
        let name = archive::partition(&input.name().to_string_lossy(), archive::SPACECRAFT).unwrap_or_default();
        name.zip(options.spacecraft.as_ref()).is_some_and(|(name, chosen)| name != *chosen)
    };
    // If all are another spacecraft's, reading one says so.
    if !inputs.iter().all(is_foreign) {
        inputs.retain(|input| !is_foreign(input));
    }
    Ok(inputs)
}

/// Refuses a job with the first of some mistakes that it has, so that no setting is ignored.
fn refuse<const N: usize>(mistakes: [(bool, &str); N]) -> Result<(), Failure> {
    mistakes.into_iter().find(|&(is_made, _)| is_made).map_or(Ok(()), |(_, cause)| Err(Failure::Input(cause.into())))
}
