//! The jobs that the command line and Python both offer: loading a policy, fitting its models, and scoring it.

mod compile;
mod eval;
mod failure;
mod fit;
mod fleet;
mod named;

use std::path::{Path, PathBuf};

use adp_lang::{Diagnostic, Sources};
use adp_runtime::telemetry::{Input, Label, Labels};

pub use self::compile::{built, check_spacecraft, compile};
pub use self::eval::{Eval, Scores};
pub use self::failure::Failure;
pub use self::fit::{Fit, Fitted};
pub use self::fleet::{Loaded, Policies, in_order};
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

/// Refuses a job with the first of some mistakes that it has, so that no setting is ignored.
fn refuse<const N: usize>(mistakes: [(bool, &str); N]) -> Result<(), Failure> {
    mistakes.into_iter().find(|&(is_made, _)| is_made).map_or(Ok(()), |(_, cause)| Err(Failure::Input(cause.into())))
}

/// Each recording's rows in a file of labels: those with one of the `tags`, if any is given.
fn labels_of(file: &Input, tags: &[String], data: &[Input]) -> Result<Vec<Vec<Label>>, Failure> {
    let labels = Labels::read(file)?.tagged(tags).map_err(|cause| Failure::at(file.name(), cause))?;
    let names: Vec<PathBuf> = data.iter().map(|input| input.name().into()).collect();
    let each = labels.of(&names, file.name()).map_err(|error| Failure::at(file.name(), error))?;
    Ok(each.into_iter().map(|rows| rows.into_iter().cloned().collect()).collect())
}
