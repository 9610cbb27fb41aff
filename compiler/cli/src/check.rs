//! `adpc check`

use adp_compiler::findings::{self, Finding};

use crate::args::{Check, FindingsFormat};
use crate::{Failure, complain, files, print, prints_colour, say};

pub fn run(args: &Check) -> Result<(), Failure> {
    let (mut checked, mut unreadable) = (Vec::new(), Vec::new());
    for path in &args.policies {
        match files::read(path).and_then(|bytes| files::sources(path, &bytes)) {
            Ok(sources) => checked.push((adp_compiler::compile(&sources, args.target.into()).diagnostics, sources)),
            Err(failure) => unreadable.push(failure),
        }
    }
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
    if let Some(last) = unreadable.pop() {
        unreadable.iter().for_each(|failure| {
            if let Failure::Input(message) = failure {
                complain(message)
            }
        });
        return Err(last);
    }
    if errors > 0 { Err(Failure::Check) } else { printed }
}
