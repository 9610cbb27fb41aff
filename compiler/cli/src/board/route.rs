//! How a command gets to a board: over a port, or as a file of telecommands.

use std::path::{Path, PathBuf};

use adp_operate::{Client, Key, Request, Status, telecommands};
use adp_runtime::report::counted;
use adp_runtime::{Program, Time};
use adp_wiring::Board;
use clap::Args;

use super::failed;
use crate::output::spare_other_kinds;
use crate::{Failure, print_part};

#[derive(Debug, Args)]
pub struct Port {
    /// The board's serial port, such as /dev/ttyACM0 or COM3, or tcp:HOST:PORT
    #[arg(long)]
    port: Option<String>,
    /// The speed of a serial port
    #[arg(long, default_value_t = 115_200, value_parser = clap::value_parser!(u32).range(1..))]
    baud: u32,
}

impl Port {
    pub fn connect(&self, key: Option<&Key>) -> Result<(Client, Status), Failure> {
        let port = self.port.as_ref().ok_or_else(|| Failure::Input("say where the board is with --port".into()))?;
        adp_operate::connect(port, self.baud, key).map_err(failed)
    }
}

pub fn key(path: &Option<PathBuf>) -> Result<Option<Key>, Failure> {
    path.as_deref().map(Key::read).transpose().map_err(Failure::Input)
}

#[derive(Debug, Args)]
pub struct Route {
    #[command(flatten)]
    pub port: Port,
    /// Write the frames to this file, and send nothing
    #[arg(long, value_name = "FILE", conflicts_with = "port")]
    pub telecommands: Option<PathBuf>,
    /// Number them from after this counter, which the status gives [default: the time, in microseconds]
    #[arg(long, value_name = "N", requires = "telecommands", conflicts_with = "port")]
    counter: Option<u64>,
    /// The board's file [default: the built-in samd21]
    #[arg(long, value_name = "FILE")]
    board: Option<PathBuf>,
    /// The board's key, if it has one
    #[arg(long, value_name = "FILE")]
    pub key: Option<PathBuf>,
}

impl Route {
    pub fn board(&self) -> Result<Board, Failure> {
        Ok(adp_project::board(self.board.as_deref())?)
    }

    /// Sends or writes one request, whose numbers may be those of a `program`, or of the board's file.
    pub fn send(&self, request: &Request, program: Option<&Program>, is_of_file: bool) -> Result<(), Failure> {
        let board = self.board()?;
        if self.telecommands.is_some() {
            if !board.strict {
                return Err(Failure::Input("a telecommand is for one board; name its file with --board".into()));
            }
            return self.write(std::slice::from_ref(request), board.file.identity(), board.file.public_key.is_some());
        }
        let (mut client, status) = self.port.connect(key(&self.key)?.as_ref())?;
        if is_of_file || board.strict {
            adp_operate::is_board(&status, &board.file).map_err(failed)?;
        }
        program.into_iter().try_for_each(|program| adp_operate::runs(&status, program)).map_err(failed)?;
        client.call(request).map_err(failed)
    }

    pub fn set_time(&self, date: Option<Time>) -> Result<(), Failure> {
        if date.is_none() && self.telecommands.is_some() {
            return Err(Failure::Input("give the date at which the telecommand will reach the board".into()));
        }
        self.send(&Request::SetTime(date.unwrap_or_else(adp_runtime::telemetry::now)), None, false)
    }

    pub fn write(&self, requests: &[Request], board: u64, needs_key: bool) -> Result<(), Failure> {
        let Some(path) = &self.telecommands else { return Ok(()) };
        if needs_key && self.key.is_none() {
            return Err(Failure::Input("the board has a key; name it with --key".into()));
        }
        let text = telecommands::write(requests, board, key(&self.key)?.as_ref(), self.counter).map_err(failed)?;
        save(path, &text)?;
        print_part(&format!("{}: {}\n", path.display(), counted(requests.len() as u64, "telecommand")))
    }
}

/// Writes a file of telecommands.
pub fn save(path: &Path, text: &str) -> Result<(), Failure> {
    spare_other_kinds(path, "a list of telecommands", &[telecommands::START])?;
    Ok(adp_project::replace(path, text.as_bytes())?)
}
