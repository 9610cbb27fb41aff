//! `adpc check`

use adp_compiler::findings::{self, Finding};
use adp_project::Target;

use crate::args::{Check, FindingsFormat};
use crate::{Failure, each, files, print, prints_colour, say};

pub fn run(args: &Check) -> Result<(), Failure> {
    let mut checked = Vec::new();
    let read = each(files::policies_on(&args.policies, args.target, args.board.as_deref())?, |entry| {
        // What a board can run, the ground can.
        let target = if entry.targets.contains(&Target::Samd21) { Target::Samd21 } else { Target::Ground };
        let sources = files::sources(&entry.path, &args.models)?;
        let diagnostics: Vec<_> = files::fleet(&sources, files::board(&entry, target)?.as_ref())
            .into_iter()
            .flat_map(|(_, it)| it.diagnostics)
            .collect();
        checked.push((diagnostics, sources));
        Ok(())
    });
    let found: Vec<Finding> =
        checked.iter().flat_map(|(diagnostics, sources)| diagnostics.iter().map(move |it| (sources, it))).collect();
    let printed = print(&match args.format {
        FindingsFormat::Human => {
            let colour = prints_colour();
            found.iter().map(|(sources, diagnostic)| diagnostic.render(sources, colour) + "\n\n").collect()
        }
        FindingsFormat::Json => findings::json(&found),
        FindingsFormat::Sarif => findings::sarif(&found),
        FindingsFormat::Github => findings::github(&found),
    });

    let errors = found.iter().filter(|(_, diagnostic)| diagnostic.is_error()).count();
    if !checked.is_empty() {
        let [files, errors, warnings] = [(checked.len(), "file"), (errors, "error"), (found.len() - errors, "warning")]
            .map(|(count, noun)| adp_runtime::report::counted(count as u64, noun));
        say(format_args!("checked {files}: {errors}, {warnings}\n"));
    }
    read?;
    if errors > 0 { Err(Failure::Check) } else { printed }
}
