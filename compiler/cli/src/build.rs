//! `adpc build`

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use adp_project::Target;
use adp_runtime::Artefact;
use adp_runtime::report::counted;
use adp_wiring::{Board, Wiring};
use clap::Args;

use crate::args::{Deny, Models, target};
use crate::output::spare_other_kinds;
use crate::{Failure, each, files, print_part, warn};

#[derive(Debug, Args)]
pub struct Build {
    /// The .adp file [default: all of the project's, into its build folder]
    #[arg(requires = "output")]
    policy: Option<PathBuf>,
    /// Where the policy is to run [default: ground, or as adp.toml says]
    #[arg(long, value_parser = target())]
    target: Option<Target>,
    /// The board's file, or `samd21` or `emulator`: its sensors, pins and actions are all that may be used
    #[arg(long, value_name = "FILE")]
    board: Option<PathBuf>,
    /// The artefact to write
    #[arg(short, long, value_name = "FILE", requires = "policy")]
    output: Option<PathBuf>,
    /// Whose constants to use, if the policy declares spacecraft
    #[arg(long, value_name = "NAME")]
    spacecraft: Option<String>,
    #[command(flatten)]
    deny: Deny,
    #[command(flatten)]
    models: Models,
}

pub fn run(args: &Build) -> Result<(), Failure> {
    let Some((policy, output)) = args.policy.as_ref().zip(args.output.as_ref()) else { return project(args) };
    let sources = files::sources(policy, &args.models)?;
    // A damaged artefact may have lost its start, and building again must mend it.
    let is_input = |place: PathBuf| adp_jobs::may_be_input(&place) || policy.canonicalize().is_ok_and(|it| it == place);
    if output.canonicalize().is_ok_and(is_input) {
        spare_other_kinds(output, "an artefact", &["ADPG", "ADPT"])?;
    }
    let entry = &files::policies_on(std::slice::from_ref(policy), args.target, args.board.as_deref())?[0];
    let board = files::board(entry, entry.targets[0])?;
    let denies = files::denies_warnings(&args.deny, std::slice::from_ref(policy))?;
    write(output, &files::compile_on(&sources, board.as_ref(), args.spacecraft.as_deref(), denies)?, board.as_ref())
}

/// Every policy for each of its targets and spacecraft, as `build/POLICY[.SPACECRAFT].TARGET`.
fn project(args: &Build) -> Result<(), Failure> {
    let (folder, mut written) = (files::project()?.folder.join("build"), BTreeSet::new());
    let denies = files::denies_warnings(&args.deny, &[])?;
    fs::create_dir_all(&folder).map_err(|error| Failure::at(&folder, error))?;
    each(files::policies_on(&[], args.target, args.board.as_deref())?, |entry| {
        let (sources, stem) =
            (files::sources(&entry.path, &args.models)?, entry.path.file_stem().unwrap_or_default().display());
        for target in &entry.targets {
            let board = files::board(&entry, *target)?;
            let builds = match &args.spacecraft {
                Some(name) => {
                    vec![(Some(name.clone()), files::compile_on(&sources, board.as_ref(), Some(name), denies))]
                }
                None => files::fleet(&sources, board.as_ref(), denies)
                    .0
                    .into_iter()
                    .map(|(name, it)| (name, files::built(&sources, it)))
                    .collect(),
            };
            for (spacecraft, build) in builds {
                let path = folder.join(format!(
                    "{stem}{}.{}",
                    spacecraft.map(|name| format!(".{name}")).unwrap_or_default(),
                    target.name()
                ));
                if !written.insert(path.clone()) {
                    return Err(Failure::at(
                        &path,
                        "two of the project's policies would both be built to this; rename one",
                    ));
                }
                write(&path, &build?, board.as_ref())?;
            }
        }
        Ok(())
    })
}

fn write(output: &Path, build: &adp_compiler::Build, on: Option<&Board>) -> Result<(), Failure> {
    let bytes = build.artefact();
    adp_project::replace(output, &bytes)?;
    let program = &build.program;
    let [monitors, channels] = [(program.monitors.len(), "monitor"), (program.channels.len(), "channel")]
        .map(|(count, noun)| counted(count as u64, noun));
    let mut text = format!(
        "{}: {monitors} on {channels}, {} bytes, policy {:016x}\n",
        output.display(),
        bytes.len(),
        program.hash()
    );
    text.extend(build.board.as_ref().map(adp_compiler::Board::totals));
    if let Some(on) = on.filter(|on| on.strict)
        && let Ok(wiring) = Wiring::new(program, on)
    {
        text += &wiring.describe(program, &on.file);
    }
    // A board's file may divide the memory otherwise, and have other sensors, so this is no error.
    if let Some(on) = on.filter(|on| !on.strict)
        && let Ok(artefact) = Artefact::from_bytes(&bytes)
        && let Err(cause) = adp_operate::image(&artefact, on, None)
    {
        warn(format_args!(
            "{}: the built-in board would refuse it, so it needs --board with a file that suits it: {cause}",
            output.display()
        ));
    }
    print_part(&text)
}
