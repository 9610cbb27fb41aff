//! `adpc check`

mod service;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use adp_analysis::Proofs;
use adp_compiler::findings::{self, Finding};
use adp_lang::{Diagnostic, Sources};
use adp_project::{MANIFEST, Target};
use adp_runtime::Program;
use adp_wiring::Board;
use clap::{Args, ValueEnum};

use crate::args::{Deny, Models, target};
use crate::{Failure, complain, each, files, print, prints_colour, say};

#[derive(Debug, Args)]
pub struct Check {
    /// The .adp files; also a service's .toml file, or a .rhai script [default: those of the project's adp.toml]
    #[arg(value_name = "POLICY")]
    policies: Vec<PathBuf>,
    /// Where the policies are to run [default: ground, or as adp.toml says]
    #[arg(long, value_parser = target())]
    target: Option<Target>,
    /// The board's file, or `samd21` or `emulator`: its sensors, pins and actions are all that may be used
    #[arg(long, value_name = "FILE")]
    board: Option<PathBuf>,
    /// How to write the findings
    #[arg(long, value_enum, default_value_t = FindingsFormat::Human)]
    format: FindingsFormat,
    #[command(flatten)]
    deny: Deny,
    #[command(flatten)]
    models: Models,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum FindingsFormat {
    /// With the source, for people
    Human,
    /// One JSON array
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

/// A policy's program for each of its spacecraft, unless it has errors.
type Programs = Vec<(Option<String>, Option<Arc<Program>>)>;

/// The files that have been checked.
#[derive(Default)]
struct Checker {
    checked: Vec<(Vec<Diagnostic>, Sources)>,
    /// What the policies need of their boards.
    needs: String,
    proofs: Vec<Proofs>,
    programs: HashMap<(PathBuf, Option<PathBuf>), Programs>,
}

/// What is the same however a policy is reached.
fn identity(path: &Path, models: &Option<PathBuf>) -> (PathBuf, Option<PathBuf>) {
    (path.canonicalize().unwrap_or_else(|_| path.into()), models.clone())
}

impl Checker {
    fn policy(&mut self, path: &Path, board: Option<&Board>, models: &Models) -> Result<Programs, Failure> {
        let sources = files::sources(path, models)?;
        let (mut diagnostics, mut programs) = (Vec::new(), Programs::new());
        let (fleet, proofs) = files::fleet(&sources, board, false);
        self.proofs.push(proofs);
        for (spacecraft, compiled) in fleet {
            diagnostics.extend(compiled.diagnostics);
            if let Some(board) = compiled.build.as_ref().and_then(|build| build.board.as_ref()) {
                let whose = spacecraft.as_ref().map(|name| format!(" for {name}")).unwrap_or_default();
                self.needs +=
                    &format!("{}{whose}, on the board:\n{}{}\n", path.display(), board.by_monitor(), board.totals());
            }
            programs.push((spacecraft, compiled.build.map(|build| Arc::new(build.program))));
        }
        self.checked.push((diagnostics, sources));
        self.programs.insert(identity(path, &models.folder), programs.clone());
        Ok(programs)
    }
}

pub fn run(args: &Check) -> Result<(), Failure> {
    let denies = files::denies_warnings(&args.deny, &args.policies)?;
    let is = |path: &Path, kind: &str| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(kind));
    let mut entries = files::policies_on(&args.policies, args.target, args.board.as_deref())?;
    if args.policies.is_empty() {
        let services = files::project()?.serve;
        entries.extend(if services.is_empty() { Vec::new() } else { files::policies(&services, None)? });
    }
    // A service then finds its policies checked already.
    entries.sort_by_key(|entry| is(&entry.path, "toml"));
    let mut checker = Checker::default();
    let read = each(entries, |entry| match &entry.path {
        path if is(path, "toml") && !path.ends_with(MANIFEST) => checker.service(path),
        path if is(path, "rhai") => checker.script(path),
        path => {
            // What a board can run, the ground can.
            let target = if entry.targets.contains(&Target::Samd21) { Target::Samd21 } else { Target::Ground };
            checker.policy(path, files::board(&entry, target)?.as_ref(), &args.models).map(drop)
        }
    });
    let Checker { checked, needs, proofs, .. } = checker;
    let found: Vec<Finding> =
        checked.iter().flat_map(|(diagnostics, sources)| diagnostics.iter().map(move |it| (sources, it))).collect();
    let printed = print(&match args.format {
        FindingsFormat::Human => {
            let colour = prints_colour();
            found
                .iter()
                .map(|(sources, diagnostic)| diagnostic.render(sources, colour) + "\n\n")
                .chain([needs])
                .collect()
        }
        FindingsFormat::Json => findings::json(&found),
        FindingsFormat::Sarif => findings::sarif(&found),
        FindingsFormat::Github => findings::github(&found),
    });

    let errors = found.iter().filter(|(_, diagnostic)| diagnostic.is_error()).count();
    if !checked.is_empty() {
        let [files, errors, warnings] = [(checked.len(), "file"), (errors, "error"), (found.len() - errors, "warning")]
            .map(|(count, noun)| adp_runtime::report::counted(count as u64, noun));
        let proofs = proofs.into_iter().sum::<Proofs>().summary().map(|it| format!("; {it}")).unwrap_or_default();
        say(format_args!("checked {files}: {errors}, {warnings}{proofs}\n"));
    }
    let is_denied = denies && errors == 0 && !found.is_empty();
    if is_denied {
        complain(files::DENIED);
    }
    read?;
    if errors > 0 || is_denied { Err(Failure::Check) } else { printed }
}
