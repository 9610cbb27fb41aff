//! What an operator does with a monitor board: keys and images, commands by name, telecommands, recordings and logs.

mod downlink;
mod image;
mod keys;
pub mod log;
mod names;
mod record;
mod sheet;
mod status;
mod tags;
pub mod telecommands;

use std::fmt::Display;

pub use adp_board::link::{Request, Status};
pub use adp_link::{Key, LinkError, Upload, Uploaded, notice};
pub use downlink::Downlink;
pub use image::{image, read_image};
pub use keys::keygen;
pub use names::{clear_alert, order, samples, send, set_output};
pub use record::{Recorder, Shown};
pub use status::{describe, describe_monitors};

/// A client of a board on a serial port or a socket.
pub type Client = adp_link::Client<Box<dyn adp_link::Stream>>;

/// Why something was not done.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// What was given cannot be used, or the board cannot be reached.
    #[error("{0}")]
    Input(String),
    /// The board refused, or would.
    #[error("{0}")]
    Refused(String),
}

fn input(cause: impl Display) -> Error {
    Error::Input(cause.to_string())
}

fn at(path: &std::path::Path, cause: impl Display) -> Error {
    adp_project::FileError::new(path, cause).into()
}

impl From<adp_project::FileError> for Error {
    fn from(error: adp_project::FileError) -> Self {
        input(error)
    }
}

impl From<LinkError> for Error {
    fn from(error: LinkError) -> Self {
        match error {
            LinkError::NeedsKey => Self::Refused(format!("{error}; name it with --key")),
            LinkError::Refused(_) | LinkError::Unfit(_) | LinkError::NoSpare | LinkError::NotRunning => {
                Self::Refused(error.to_string())
            }
            _ => input(error),
        }
    }
}

/// Opens a port, and asks the board there how it stands.
pub fn connect(port: &str, baud: u32, key: Option<&Key>) -> Result<(Client, Status), Error> {
    let mut client = Client::new(adp_link::open(port, baud).map_err(|error| input(format_args!("{port}: {error}")))?);
    let status = client.connect(key.map(|key| key.board.command_key));
    Ok((client, status.map_err(|error| input(format_args!("{port}: {error}")))?))
}

/// Checks that a board's firmware was made from this file, whose names would otherwise mean other pins.
pub fn is_board(status: &Status, file: &adp_board_file::BoardFile) -> Result<(), Error> {
    let message =
        || format!("this board's firmware was not made from the file of `{}`; name its own with --board", file.name);
    if status.board == file.identity() { Ok(()) } else { Err(Error::Refused(message())) }
}

/// Checks that a board runs this policy, whose names would otherwise mean other channels and monitors.
pub fn runs(status: &Status, program: &adp_runtime::Program) -> Result<(), Error> {
    match status.active {
        Some(active) if active.policy == program.hash() => Ok(()),
        Some(active) => Err(Error::Refused(format!(
            "the board runs the policy {:016x}, and this one is {:016x}",
            active.policy,
            program.hash()
        ))),
        None => Err(Error::Refused("the board runs no table; `adpc board upload` gives it one".into())),
    }
}
