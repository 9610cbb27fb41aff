//! `adpc board`

use clap::Subcommand;
use clap::builder::PossibleValuesParser;

use crate::{Failure, print};

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Print a built-in board's file, to start your own from
    File {
        /// Which
        #[arg(default_value = "samd21", value_parser = PossibleValuesParser::new(adp_board_file::BUILT_IN.map(|it| it.0)))]
        name: String,
    },
}

pub fn run(command: &Command) -> Result<(), Failure> {
    match command {
        Command::File { name } => print(adp_board_file::built_in(name).unwrap_or_default()),
    }
}
