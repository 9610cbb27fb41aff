//! `adpc check`

use adp_analysis::Proofs;
use adp_compiler::findings::{self, Finding};
use adp_project::Target;

use crate::args::{Check, FindingsFormat};
use crate::{Failure, complain, each, files, print, prints_colour, say};

pub fn run(args: &Check) -> Result<(), Failure> {
    let (mut checked, mut needs) = (Vec::new(), String::new());
    let (denies, mut proofs) = (files::denies_warnings(&args.deny, &args.policies)?, Vec::new());
    let read = each(files::policies_on(&args.policies, args.target, args.board.as_deref())?, |entry| {
        // What a board can run, the ground can.
        let target = if entry.targets.contains(&Target::Samd21) { Target::Samd21 } else { Target::Ground };
        let sources = files::sources(&entry.path, &args.models)?;
        let mut diagnostics = Vec::new();
        let (fleet, own) = files::fleet(&sources, files::board(&entry, target)?.as_ref(), false);
        proofs.push(own);
        for (spacecraft, compiled) in fleet {
            diagnostics.extend(compiled.diagnostics);
            if let Some(board) = compiled.build.and_then(|build| build.board) {
                let whose = spacecraft.map(|name| format!(" for {name}")).unwrap_or_default();
                needs += &format!(
                    "{}{whose}, on the board:\n{}{}\n",
                    entry.path.display(),
                    board.by_monitor(),
                    board.totals()
                );
            }
        }
        checked.push((diagnostics, sources));
        Ok(())
    });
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
