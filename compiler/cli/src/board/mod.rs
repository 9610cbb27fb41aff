//! `adpc board`

mod args;
mod log;
mod record;
mod route;

use std::io::{self, IsTerminal};

use adp_operate::{Downlink, Error, Key, Request, Upload, Uploaded, telecommands};
use adp_runtime::report::counted;
use adp_runtime::{Artefact, Order};
use adp_wiring::Board;
pub use args::Command;

use self::args::{Image, Policy};
use self::route::{Port, key};
use crate::output::spare_other_kinds;
use crate::{Failure, complain, files, input, print, print_part, say, warn};

/// A board's refusal is a check that failed.
pub fn failed(error: impl Into<Error>) -> Failure {
    match error.into() {
        Error::Input(message) => Failure::Input(message),
        Error::Refused(message) => {
            complain(&message);
            Failure::Check
        }
    }
}

pub fn run(command: &Command) -> Result<(), Failure> {
    let order = |args: &args::Order, order| {
        let artefact = args.policy.required()?;
        let request = adp_operate::order(artefact.program(), &args.monitor, order).map_err(failed)?;
        args.route.send(&request, Some(artefact.program()), false)
    };
    match command {
        Command::File { name } => print(adp_board_file::built_in(name).unwrap_or_default()),
        Command::Keygen { file } => {
            let (firmware, line) = adp_operate::keygen(file).map_err(failed)?;
            say(format_args!(
                "{} signs tables, and {} goes into the firmware. Keep both secret.\n",
                file.display(),
                firmware.display()
            ));
            say("Put this line at the top of the board's file:\n");
            print(&(line + "\n"))
        }
        Command::Sign(args) => sign(args),
        Command::Status(args) => status(args),
        Command::Upload(args) => upload(args),
        Command::Rollback(args) => rollback(args),
        Command::Log(args) => log::run(args),
        Command::Record(args) => record::run(args),
        Command::Enable(args) => order(args, Order::Enable),
        Command::Disable(args) => order(args, Order::Disable),
        Command::Reset(args) => order(args, Order::Reset),
        Command::Time { date, route } => route.set_time(*date),
        Command::Output { output, level, route } => route.send(
            &adp_operate::set_output(&route.board()?.file, output, level == "high").map_err(failed)?,
            None,
            true,
        ),
        Command::ClearAlert { sensor, route } => {
            route.send(&adp_operate::clear_alert(&route.board()?.file, sensor).map_err(failed)?, None, true)
        }
        Command::Send { samples, policy, port, key: path } => {
            let artefact = policy.required()?;
            let samples = adp_operate::samples(artefact.program(), samples).map_err(failed)?;
            let (mut client, status) = port.connect(key(path)?.as_ref())?;
            adp_operate::runs(&status, artefact.program()).map_err(failed)?;
            adp_operate::send(&mut client, &status, artefact.program(), &samples).map_err(failed)
        }
        Command::Uplink { file, port } => {
            let all = telecommands::read(file).map_err(failed)?;
            telecommands::send(&mut port.connect(None)?.0, &all).map_err(failed)?;
            print(&format!("the board took {}\n", counted(all.len() as u64, "telecommand")))
        }
    }
}

impl Policy {
    fn load(&self) -> Result<Option<Artefact>, Failure> {
        let load = |path| input::load(path, true, self.spacecraft.as_deref(), &self.models);
        self.policy.as_deref().map(load).transpose()
    }

    fn required(&self) -> Result<Artefact, Failure> {
        self.load()?.ok_or_else(|| Failure::Input("name the policy that the board runs with --policy".into()))
    }
}

impl Image {
    fn make(&self, board: &Board, key: Option<&Key>) -> Result<Upload, Failure> {
        let (bytes, spacecraft) = (adp_jobs::read_policy(&self.policy)?, self.spacecraft.as_deref());
        let artefact = if bytes.is_empty() || Artefact::is_meant(&bytes) {
            input::load(&self.policy, true, spacecraft, &self.models)?
        } else {
            let build = files::compile_on(
                &files::sources_of(&self.policy, &bytes, &self.models)?,
                Some(board),
                spacecraft,
                false,
            )?;
            Artefact::new(build.program, build.board.map(|it| it.table))
                .map_err(|error| Failure::at(&self.policy, error))?
        };
        let (upload, wiring) = adp_operate::image(&artefact, board, key).map_err(failed)?;
        say(format_args!("{} on the board `{}`:\n{wiring}", self.policy.display(), board.file.name));
        if !board.strict {
            warn(
                "without --board, a channel that no sensor feeds waits for the link, and an unknown action drives no pin",
            );
        }
        Ok(upload)
    }
}

fn named(upload: &Upload) -> String {
    format!("image {:08x}, policy {:016x}", upload.stored.image, upload.stored.policy)
}

fn sign(args: &args::Sign) -> Result<(), Failure> {
    let upload = args
        .image
        .make(&adp_project::board(args.board.as_deref())?, Some(&Key::read(&args.key).map_err(Failure::Input)?))?;
    spare_other_kinds(&args.output, "an image", &["ADPI"])?;
    adp_project::replace(&args.output, &upload.bytes)?;
    print_part(&format!("{}: {}, {} bytes\n", args.output.display(), named(&upload), upload.bytes.len()))
}

fn upload(args: &args::Upload) -> Result<(), Failure> {
    let key = key(&args.route.key)?;
    let upload = match adp_operate::read_image(&args.image.policy, key.as_ref()).map_err(failed)? {
        Some(upload) => upload,
        None => args.image.make(&args.route.board()?, key.as_ref())?,
    };
    if args.route.telecommands.is_some() {
        let requests = telecommands::of_upload(&upload, &args.chunks).map_err(failed)?;
        return args.route.write(&requests, upload.board, upload.has_signature());
    }
    let (all, is_watched) = (upload.chunks().len(), io::stderr().is_terminal());
    let progress = |left| {
        if is_watched {
            say(format_args!("chunk {} of {all}\r", all.saturating_sub(left)));
        }
    };
    let how = match args.route.port.connect(key.as_ref())?.0.upload(&upload, progress).map_err(failed)? {
        Uploaded::Already => "it did already".into(),
        Uploaded::Sent(sent) if sent < all => format!("resumed, with {sent} of {all} chunks to send"),
        Uploaded::Sent(_) => format!("sent {}", counted(all as u64, "chunk")),
    };
    print_part(&format!("the board runs {}; {how}\n", named(&upload)))
}

fn rollback(args: &args::Rollback) -> Result<(), Failure> {
    if let Some(image) = args.to {
        return args.route.send(&Request::Rollback { image }, None, false);
    } else if args.route.telecommands.is_some() {
        return Err(Failure::Input("say with --to which image the status gives as the spare".into()));
    }
    let stored = args.route.port.connect(key(&args.route.key)?.as_ref())?.0.rollback().map_err(failed)?;
    print_part(&format!("the board runs image {:08x}, policy {:016x}\n", stored.image, stored.policy))
}

fn downlink(paths: &[std::path::PathBuf]) -> Result<Downlink, Failure> {
    let mut downlink = Downlink::default();
    for path in paths {
        downlink.add(&adp_project::read(path)?);
    }
    Ok(downlink)
}

fn status(args: &args::Status) -> Result<(), Failure> {
    let (board, artefact) = (adp_project::board(args.board.as_deref())?, args.policy.load()?);
    let status = if let Some(path) = args.from.first() {
        let downlink = downlink(&args.from)?;
        downlink.remarks().into_iter().for_each(warn);
        let status = downlink.status().ok_or_else(|| Failure::at(path, "there is no status in it"))?;
        print_part(&adp_operate::describe(&status, &board.file)).map(|()| status)?
    } else {
        let (mut client, status) = Port::connect(&args.port, None)?;
        print_part(&adp_operate::describe(&status, &board.file))?;
        if let Some(program) = artefact.as_ref().map(Artefact::program) {
            adp_operate::runs(&status, program).map_err(failed)?;
            print_part(&adp_operate::describe_monitors(&client.monitors(status.monitors).map_err(failed)?, program))?;
        }
        status
    };
    if board.strict {
        adp_operate::is_board(&status, &board.file).map_err(failed)?;
    }
    Ok(())
}
