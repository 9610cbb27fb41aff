//! Sharing out a file of labels among recordings.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use adp_runtime::telemetry::{Input, Label, Labels, Options, counted};

use crate::Failure;

/// The most names in a warning.
const MAX_LISTED: usize = 5;

/// Each recording's rows in a file of labels: those with one of the `tags`, if any is given.
/// If any are used, `warn` is told of the rest, since a misspelt name makes its fault pass for nominal.
pub fn labels_of(
    file: &Input,
    tags: &[String],
    (data, options): (&[Input], &Options),
    warn: impl Fn(&str),
) -> Result<Vec<Vec<Label>>, Failure> {
    let labels = Labels::read(file, options.date_order)?;
    let labels = labels.tagged(tags).map_err(|cause| Failure::at(file.name(), cause))?;
    let names: Vec<PathBuf> = data.iter().map(|input| input.name().into()).collect();
    let each = labels.of(&names, file.name()).map_err(|error| Failure::at(file.name(), error))?;

    let used: HashSet<_> = each.iter().flatten().map(|row| row.line).collect();
    let unused: Vec<_> = labels.rows.iter().filter(|row| !used.contains(&row.line)).collect();
    if !used.is_empty() && !unused.is_empty() {
        let others: BTreeSet<_> = unused.iter().map(|row| &row.file).collect();
        let listed: Vec<_> = others.iter().take(MAX_LISTED).map(|name| format!("{name:?}")).collect();
        let more = if others.len() > MAX_LISTED { " and more" } else { "" };
        let (name, rows) = (file.name().display(), counted(unused.len() as u64, "row"));
        warn(&format!("{name}: passed over {rows} for files that were not given: {}{more}", listed.join(", ")));
    }
    Ok(each.into_iter().map(|rows| rows.into_iter().cloned().collect()).collect())
}
