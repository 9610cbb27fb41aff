//! Binds a compiled policy to a board: each channel to what feeds it, and each response to the pins that it drives.

mod actions;
mod alert;
mod channels;
mod image;
mod misfit;
mod transfer;

use std::fmt::Write;

use adp_board_file::{BoardFile, Effect};
use adp_compiler::{Budget, Target};
use adp_program::Program;
pub use alert::Alert;
pub use channels::{Feed, Scale};
pub use image::described;
pub use misfit::{Misfit, compile, compile_fleet};
pub use transfer::reading;

/// A board, and how closely a policy must keep to its file.
#[derive(Clone, Debug)]
pub struct Board {
    /// Its file.
    pub file: BoardFile,
    /// Whether the file must name every channel and action. If not, the others use the link.
    pub strict: bool,
}

impl Board {
    /// The built-in `samd21`, on which any channel and any action may be used.
    pub fn usual() -> Self {
        let file = adp_board_file::built_in("samd21").and_then(|text| BoardFile::parse(text).ok());
        Self { file: file.expect("the built-in boards are tested"), strict: false }
    }

    /// What a table for it may take.
    pub fn target(&self) -> Target {
        let BoardFile { flash_bytes, ram_bytes, models, networks, transcendental, .. } = self.file;
        let step_instructions = self.file.step_instructions();
        let together_bytes = flash_bytes + ram_bytes;
        let budget =
            Budget { flash_bytes, ram_bytes, together_bytes, step_instructions, models, networks, transcendental };
        if self.strict { Target::Board(budget) } else { Target::Samd21 }
    }
}

/// How a policy meets a board.
#[derive(Clone, Debug, PartialEq)]
pub struct Wiring {
    /// What feeds each channel.
    pub feeds: Vec<Feed>,
    /// By monitor and response, what it does to the outputs.
    pub effects: Vec<Vec<Vec<Effect>>>,
    /// For each sensor, the limit on its ALERT pin.
    pub alerts: Vec<Option<Alert>>,
}

impl Wiring {
    /// Binds a policy, or gives all that stands in the way.
    pub fn new(program: &Program, board: &Board) -> Result<Self, Vec<Misfit>> {
        let mut misfits = Vec::new();
        let feeds = channels::bind(program, board, &mut misfits);
        let effects = actions::bind(program, board, &mut misfits);
        if !misfits.is_empty() {
            return Err(misfits);
        }
        let mut wiring = Self { feeds, effects, alerts: Vec::new() };
        wiring.alerts =
            (0..board.file.sensors.len()).map(|it| alert::choose(program, &board.file, &wiring, it)).collect();
        Ok(wiring)
    }

    /// A line for each channel, response and wired ALERT pin, for review.
    pub fn describe(&self, program: &Program, board: &BoardFile) -> String {
        let mut text = String::new();
        let effect = |it: &Effect| {
            let pulse =
                if it.pulse_us == 0 { String::new() } else { format!(" for {} ms", f64::from(it.pulse_us) / 1e3) };
            format!("{} {}{pulse}", board.outputs[it.output].name, it.level.name())
        };
        for (channel, feed) in program.channels.iter().zip(&self.feeds) {
            let source = match *feed {
                Feed::Register { sensor, register, .. } => {
                    format!("the {} of {}", register.name(), board.sensors[sensor].name)
                }
                Feed::Input(input) => format!("pin {}", board.inputs[input].pin),
                Feed::Link => "the link".into(),
            };
            _ = writeln!(text, "  {} is from {source}", channel.name);
        }
        let mut said = std::collections::HashSet::new();
        let calls = program.monitors.iter().flat_map(|monitor| &monitor.calls).zip(self.effects.iter().flatten());
        for (call, effects) in calls.map(|(call, effects)| (program.call_text(call), effects)) {
            if said.insert(call.clone()) {
                _ = match effects.iter().map(effect).collect::<Vec<_>>().join(", ") {
                    pins if pins.is_empty() => writeln!(text, "  {call} is only reported"),
                    pins => writeln!(text, "  {call} drives {pins}"),
                };
            }
        }
        for (sensor, alert) in board.sensors.iter().zip(&self.alerts).filter(|(sensor, _)| sensor.alert.is_some()) {
            _ = match alert {
                Some(Alert { monitor, register, over, counts }) => {
                    let (name, sign) = (&program.monitors[*monitor].name, if *over { '>' } else { '<' });
                    writeln!(text, "  ALERT of {} has {name}: {} {sign} {counts} counts", sensor.name, register.name())
                }
                None => writeln!(text, "  ALERT of {} is off: no limit would keep its meaning there", sensor.name),
            };
        }
        text
    }
}
