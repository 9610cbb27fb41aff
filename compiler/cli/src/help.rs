//! `adpc init`, `explain` and `completions`.

use std::path::Path;

use adp_lang::Code;
use clap::CommandFactory;

use crate::args::Cli;
use crate::{Failure, print, say};

pub fn init(folder: &Path) -> Result<(), Failure> {
    print(&adp_project::init(folder)?.iter().map(|path| format!("wrote {}\n", path.display())).collect::<String>())?;
    say("next, in that folder: adpc test\n");
    Ok(())
}

pub fn explain(code: Option<&str>) -> Result<(), Failure> {
    let Some(wanted) = code else {
        return print(&Code::ALL.iter().map(|code| format!("{}  {}\n", code.id(), code.summary())).collect::<String>());
    };
    match Code::ALL.iter().find(|code| code.id().eq_ignore_ascii_case(wanted)) {
        Some(code) => print(&format!("{}: {}", code.id(), code.explanation())),
        None => Err(Failure::Input(format!("there is no code {wanted:?}; `adpc explain` lists them"))),
    }
}

pub fn completions(shell: clap_complete::Shell) -> Result<(), Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "adpc", &mut script);
    print(&String::from_utf8_lossy(&script))
}
