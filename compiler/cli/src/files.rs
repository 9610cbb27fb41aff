//! Finding and compiling the policies that a command is about.

use std::path::{Path, PathBuf};

use adp_analysis::Proofs;
use adp_compiler::{Build, Compiled};
use adp_lang::{Diagnostic, Options, Sources};
use adp_project::{Denied, Entry, MANIFEST, Project, Target};
use adp_runtime::Artefact;
use adp_wiring::Board;

use crate::args::{Deny, Models};
use crate::{Failure, complain, say};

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
    sources_of(path, &adp_project::read(path)?, models)
}

pub fn sources_of(path: &Path, bytes: &[u8], models: &Models) -> Result<Sources, Failure> {
    if Artefact::is_meant(bytes) {
        return Err(Failure::at(path, "it is not a policy's text; an artefact can only be run"));
    }
    Ok(adp_project::load(path, adp_project::read_text(path, bytes)?, models.folder.as_deref(), |_| None))
}

pub fn show(sources: &Sources, diagnostics: &[Diagnostic]) {
    diagnostics.iter().for_each(|diagnostic| say(diagnostic.render(sources, true) + "\n\n"));
}

/// The result of compiling, with its diagnostics on standard error.
pub fn built(sources: &Sources, compiled: Compiled) -> Result<Build, Failure> {
    show(sources, &compiled.diagnostics);
    // A mistake in an expression on the command line is bad usage, and not the policy's.
    let has_error = |file: &_| compiled.diagnostics.iter().any(|it| it.is_error() && it.span.file == *file);
    if let Some(file) = sources.traced().find(has_error) {
        return Err(Failure::Input(format!(
            "{} `{}`: this cannot be computed",
            sources.name(file),
            sources.text(file)
        )));
    }
    if compiled.build.is_none()
        && !compiled.diagnostics.is_empty()
        && !compiled.diagnostics.iter().any(Diagnostic::is_error)
    {
        complain(DENIED);
    }
    compiled.build.ok_or(Failure::Check)
}

/// Compiles a policy for one spacecraft, which must be named if the policy has any.
pub fn compile(sources: &Sources, target: adp_compiler::Target, spacecraft: Option<&str>) -> Result<Build, Failure> {
    chosen(sources, adp_compiler::compile(sources, target, &Options { spacecraft, index: false }), spacecraft)
}

/// The same for a policy that is to be deployed, which must also pass its review.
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

fn chosen(sources: &Sources, compiled: Compiled, spacecraft: Option<&str>) -> Result<Build, Failure> {
    let names = compiled.spacecraft.clone();
    let build = built(sources, compiled)?;
    check_spacecraft(sources, &names, spacecraft).map(|()| build)
}

/// The one that is `chosen` must be among the `names` that the policy declares, and none only if there are none.
pub fn check_spacecraft(sources: &Sources, names: &[String], chosen: Option<&str>) -> Result<(), Failure> {
    let name = sources.name(adp_lang::FileId::ROOT);
    match chosen {
        Some(_) if names.is_empty() => Err(Failure::Input(format!("{name} declares no spacecraft"))),
        own if own.map_or(names.is_empty(), |own| names.iter().any(|name| name == own)) => Ok(()),
        _ => {
            Err(Failure::Input(format!("{name}: say with --spacecraft which of these it is for: {}", names.join(", "))))
        }
    }
}
