//! `adpc board log`

use adp_operate::log::{Folder, Log};
use adp_operate::{Downlink, telecommands};
use adp_runtime::report::counted;
use adp_runtime::telemetry::Clock;

use super::{args, failed};
use crate::{Failure, complain, print_part, say, warn};

pub fn run(args: &args::Log) -> Result<(), Failure> {
    if let Some(path) = &args.telecommands {
        return super::route::save(path, &telecommands::of_log(args.since).map_err(failed)?);
    }
    let (artefact, board) =
        (args.policy.load()?, args.board.as_deref().map(|it| adp_project::board(Some(it))).transpose()?);
    let folder = args.output.as_deref().map(Folder::create).transpose().map_err(failed)?;
    let (mut downlink, mut fetched) = (super::downlink(&args.from)?, Ok(()));
    match args.from.first() {
        Some(path) if downlink.blocks().next().is_none() => return Err(Failure::at(path, "there is no log in it")),
        Some(_) => {}
        None => {
            let (mut client, status) = args.port.connect(None)?;
            // What came before a link failed is still worth having.
            fetched = client.read_log(status.log.0.max(args.since)..status.log.1, |block| downlink.add(block));
        }
    }
    let log = Log::decode(downlink.blocks(), artefact.as_ref(), board.as_ref().map(|it| &it.file));
    say(format_args!("{}\n", heading(&downlink, folder.as_ref())?));
    log.notices.iter().for_each(|notice| say(format_args!("  {notice}\n")));
    log.warnings.iter().for_each(warn);
    if let Some((program, policy)) = artefact.as_ref().map(|it| it.program()).zip(args.policy.policy.as_ref()) {
        let mut format = crate::run::format(args.format, program);
        let mut text = format.heading().to_owned();
        for (number, stretch) in (1..).zip(&log.stretches) {
            stretch.events().iter().for_each(|event| format.write(&mut text, Clock::Relative, &event));
            if let Some(folder) = &folder {
                say(folder.add(number, stretch, program, policy).map_err(failed)? + "\n");
            }
        }
        print_part(&text)?;
    }
    fetched.map_err(failed)?;
    let Some(index) = log.stretches.iter().position(|it| it.is_reproduced() == Some(false)) else { return Ok(()) };
    complain(&format!("a replay of stretch {} does not give the events that the board logged", index + 1));
    Err(Failure::Check)
}

fn heading(downlink: &Downlink, folder: Option<&Folder>) -> Result<String, Failure> {
    let last = downlink.blocks().last().map(|block| format!(", up to number {}", block.number));
    let kept =
        folder.map(|folder| folder.keep(downlink)).transpose().map_err(failed)?.map(|path| format!(", in {path}"));
    Ok([Some(counted(downlink.blocks().count() as u64, "block")), last, kept].into_iter().flatten().collect())
}
