//! `adpc fmt`

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use adp_lang::{STD, Sources};
use clap::Args;

use crate::{Failure, each, files, print, print_part};

#[derive(Debug, Args)]
pub struct Fmt {
    /// The .adp files; `-` is standard input [default: the project's policies and their imports]
    #[arg(value_name = "POLICY")]
    policies: Vec<PathBuf>,
    /// Change nothing, and fail if a file would change
    #[arg(long)]
    check: bool,
}

pub fn run(args: &Fmt) -> Result<(), Failure> {
    let mut paths: BTreeSet<PathBuf> = args.policies.iter().cloned().collect();
    if paths.is_empty() {
        for entry in files::project()?.policies {
            let sources = files::sources(&entry.path, &Default::default())?;
            paths.extend(
                sources.files().filter(|file| sources.import_path(*file) != STD).map(|file| sources.name(file).into()),
            );
        }
    }
    each(paths, |path| format(&path, args.check))
}

fn format(path: &Path, only_check: bool) -> Result<(), Failure> {
    let mut bytes = Vec::new();
    if path == "-" {
        std::io::stdin()
            .take(2 * adp_lang::limits::SOURCE_BYTES as u64)
            .read_to_end(&mut bytes)
            .map_err(|error| Failure::at(path, error))?;
    } else {
        bytes = adp_jobs::read_policy(path)?;
    }
    let text = adp_project::read_text(path, &bytes)?;
    let sources = Sources::single(path.display().to_string(), text.as_str());
    let formatted =
        adp_lang::format(&sources).map_err(|errors| files::show(&sources, &errors)).map_err(|()| Failure::Check)?;
    // A checkout on Windows has these, and must pass the check too.
    let formatted = if text.contains("\r\n") { formatted.replace('\n', "\r\n") } else { formatted };
    match (formatted == text, only_check) {
        (_, false) if path == "-" => print(&formatted),
        (true, _) => Ok(()),
        (false, false) => adp_project::replace(path, formatted.as_bytes())
            .map_err(Failure::from)
            .and_then(|()| print_part(&format!("formatted {}\n", path.display()))),
        (false, true) => {
            let line = text
                .split_inclusive('\n')
                .zip(formatted.split_inclusive('\n'))
                .take_while(|(old, new)| old == new)
                .count()
                + 1;
            print_part(&format!("{}:{line}: not formatted\n", path.display())).and(Err(Failure::Check))
        }
    }
}
