//! Finding and compiling the policies that a command is about.

use std::path::{Path, PathBuf};

use adp_analysis::Proofs;
use adp_compiler::{Build, Compiled};
pub use adp_jobs::check_spacecraft;
use adp_lang::{Diagnostic, Options, Sources};
use adp_project::{Denied, Entry, MANIFEST, Project, Target};
use adp_wiring::Board;

use crate::args::{Deny, Models};
use crate::input::named;
use crate::{Failure, Stderr, complain, say};

pub const DENIED: &str = "warnings are denied: mend each, or `allow` it with a reason";

pub fn project() -> Result<Project, Failure> {
    let missing = || {
        Failure::Input(format!(
            "name a policy, or run this in a project: there is no {MANIFEST} here or above (`adpc init` starts one)"
        ))
    };
    Project::find(Path::new(""))?.ok_or_else(missing)
}

/// The policies as [`policies`] gives them, but for this `board` if there is one.
pub fn policies_on(named: &[PathBuf], target: Option<Target>, board: Option<&Path>) -> Result<Vec<Entry>, Failure> {
    let Some(board) = board else { return policies(named, target) };
    if target == Some(Target::Ground) {
        return Err(Failure::Input("--board cannot go with --target ground".into()));
    }
    let entries = policies(named, Some(Target::Samd21))?;
    Ok(entries.into_iter().map(|entry| Entry { board: Some(board.into()), ..entry }).collect())
}

/// The board that a policy is compiled for with a target, unless that is the ground.
pub fn board(entry: &Entry, target: Target) -> Result<Option<Board>, Failure> {
    Ok((target != Target::Ground).then(|| adp_project::board(entry.board.as_deref())).transpose()?)
}

/// Whether warnings fail the policies that are `named`, or else the project's.
pub fn denies_warnings(deny: &Deny, named: &[PathBuf]) -> Result<bool, Failure> {
    Ok(deny.what.is_some() || named.is_empty() && project()?.deny == Some(Denied::Warnings))
}

/// A policy compiled and reviewed for each of its spacecraft, for a board or else the ground.
pub fn fleet(
    sources: &Sources,
    board: Option<&Board>,
    denies_warnings: bool,
) -> (Vec<(Option<String>, Compiled)>, Proofs) {
    let mut fleet = match board {
        Some(board) => adp_wiring::compile_fleet(sources, board, false),
        None => adp_compiler::compile_fleet(sources, adp_compiler::Target::Ground, false),
    };
    let proofs = adp_analysis::gate(&mut fleet, denies_warnings);
    (fleet, proofs)
}

/// The policies that are named, or else the project's. `target` replaces the project's targets.
pub fn policies(named: &[PathBuf], target: Option<Target>) -> Result<Vec<Entry>, Failure> {
    let entries = match named {
        [] => project()?.policies,
        _ => {
            named.iter().map(|path| Entry { path: path.clone(), targets: vec![Target::Ground], board: None }).collect()
        }
    };
    Ok(entries
        .into_iter()
        .map(|entry| Entry { targets: target.map_or(entry.targets, |target| vec![target]), ..entry })
        .collect())
}

pub fn sources(path: &Path, models: &Models) -> Result<Sources, Failure> {
    named(path, None, models).sources()
}

pub fn sources_of(path: &Path, bytes: &[u8], models: &Models) -> Result<Sources, Failure> {
    named(path, None, models).sources_of(bytes)
}

pub fn show(sources: &Sources, diagnostics: &[Diagnostic]) {
    diagnostics.iter().for_each(|diagnostic| say(diagnostic.render(sources, true) + "\n\n"));
}

/// The result of compiling, with its diagnostics on standard error.
pub fn built(sources: &Sources, compiled: Compiled) -> Result<Build, Failure> {
    let is_denied = !compiled.diagnostics.is_empty() && !compiled.diagnostics.iter().any(Diagnostic::is_error);
    adp_jobs::built(sources, compiled, &Stderr).inspect_err(|_| _ = is_denied.then(|| complain(DENIED)))
}

/// Compiles a policy that is to be deployed on one spacecraft, and so must pass its review.
pub fn compile_reviewed(
    sources: &Sources,
    target: adp_compiler::Target,
    spacecraft: Option<&str>,
) -> Result<Build, Failure> {
    reviewed(sources, adp_compiler::compile(sources, target, &Options { spacecraft, index: false }), spacecraft, false)
}

/// The same for a board, or else the ground.
pub fn compile_on(
    sources: &Sources,
    board: Option<&Board>,
    spacecraft: Option<&str>,
    denies_warnings: bool,
) -> Result<Build, Failure> {
    let options = Options { spacecraft, index: false };
    let compiled = match board {
        Some(board) => adp_wiring::compile(sources, board, &options),
        None => adp_compiler::compile(sources, adp_compiler::Target::Ground, &options),
    };
    reviewed(sources, compiled, spacecraft, denies_warnings)
}

fn reviewed(
    sources: &Sources,
    compiled: Compiled,
    spacecraft: Option<&str>,
    denies_warnings: bool,
) -> Result<Build, Failure> {
    if compiled.build.is_some() {
        check_spacecraft(sources, &compiled.spacecraft, spacecraft)?;
    }
    let mut fleet = [(spacecraft.map(str::to_owned), compiled)];
    adp_analysis::gate(&mut fleet, denies_warnings);
    let [(_, compiled)] = fleet;
    built(sources, compiled)
}
