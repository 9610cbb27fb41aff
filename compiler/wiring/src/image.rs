//! The image that is uploaded: a table with its wiring.

use adp_board::image::{self, Drive, Image, ImageError, KeptCommand, KeptMonitor, Parts, Source};
use adp_board::ina260::{self, Function};
use adp_board::{Access, Description, LogSettings, Output, Region, Sensor};
use adp_board_file::{BoardFile, Level, Register};
use adp_embedded::table::Table;
use adp_program::{Call, Program, Type};

use crate::{Alert, Feed, Scale, Wiring};

/// Lends a board's description, with no keys and no flash.
pub fn described<T>(file: &BoardFile, with: impl FnOnce(Description) -> T) -> T {
    let sensors: Vec<_> =
        file.sensors.iter().map(|it| Sensor { address: it.address, configuration: it.configuration() }).collect();
    let outputs: Vec<_> =
        file.outputs.iter().map(|it| Output { boot: it.boot == Level::High, safe: it.safe == Level::High }).collect();
    let region = Region { start: 0, length: 0 };
    with(Description {
        identity: file.identity(),
        access: Access::Open,
        sensors: &sensors,
        inputs: file.inputs.len() as u8,
        outputs: &outputs,
        healthy: file.healthy.map(|output| output as u8),
        slots: [region; 2],
        journal: region,
        log: LogSettings { region, after_ms: file.log_after_ms, continuous: file.log_continuous },
        heartbeat_ms: file.heartbeat_ms,
    })
}

impl Wiring {
    /// The unsigned image of a program's table, checked as the board will check it.
    pub fn image(&self, program: &Program, table: &[u32], file: &BoardFile) -> Result<Vec<u8>, ImageError> {
        let (words, ram_bytes) = self.encode(program, table, file)?;
        let fits = 4 * words.len() <= file.flash_bytes.min(image::MAX_BYTES) && ram_bytes <= file.ram_bytes;
        fits.then(|| words.into_iter().flat_map(u32::to_le_bytes).collect()).ok_or(ImageError::Memory)
    }

    /// Why a table that fits a board by itself does not with its wiring.
    pub fn shortfall(&self, program: &Program, table: &[u32], file: &BoardFile) -> Option<String> {
        let (words, ram_bytes) = match self.encode(program, table, file) {
            Err(ImageError::Kept) => {
                let room = image::KEPT_WORDS;
                return Some(format!(
                    "its latches and safeguards need more than the {room} words that survive a reset"
                ));
            }
            encoded => encoded.ok()?,
        };
        let needs =
            [("flash", 4 * words.len(), file.flash_bytes.min(image::MAX_BYTES)), ("RAM", ram_bytes, file.ram_bytes)];
        let (what, bytes, room) = needs.into_iter().find(|(_, bytes, room)| bytes > room)?;
        Some(format!(
            "with its wiring, this policy needs {bytes} bytes of {what}, and the board `{}` has {room}",
            file.name
        ))
    }

    /// The image's words, and the bytes of RAM that it runs in.
    fn encode(&self, program: &Program, table: &[u32], file: &BoardFile) -> Result<(Vec<u32>, usize), ImageError> {
        let verified = Table::verify(table).map_err(|_| ImageError::Table)?;
        let period_us = (file.period / 1_000) as u32;
        let feeds = (0..=u16::MAX).zip(program.channels.iter().zip(&self.feeds));
        let feeds =
            feeds.map(|(channel, (it, feed))| image::Feed { channel, source: source(*feed, &it.ty, file), period_us });
        let alerts = (0..).zip(&self.alerts).filter_map(|(sensor, it)| Some(alert(sensor, (*it)?)));
        let monitors = (0..=u16::MAX).zip(&program.monitors).map(|(monitor, it)| KeptMonitor {
            identity: image::identity(it.name.as_bytes()),
            monitor,
            latches: it.levels.iter().any(|level| level.latch),
        });
        let parts = Parts {
            board: file.identity(),
            table,
            feeds: &feeds.collect::<Vec<_>>(),
            drives: &self.drives(program),
            alerts: &alerts.collect::<Vec<_>>(),
            monitors: &monitors.collect::<Vec<_>>(),
            commands: &commands(program).ok_or(ImageError::Kept)?,
        };
        let words: Vec<_> = parts.encode().collect();
        let image = Image::decode(&words)?;
        described(file, |description| image.fit(&description, &verified))?;
        let ram_bytes = 8 * image.work_words(&verified);
        Ok((words, ram_bytes))
    }

    fn drives(&self, program: &Program) -> Vec<Drive> {
        let mut drives = Vec::new();
        for (call, effects) in calls(program).zip(self.effects.iter().flatten()) {
            let (action, arguments) = (program.actions[call.action as usize].id, image::digest(arguments(call)));
            for effect in effects {
                let (output, level) = (effect.output as u8, effect.level == Level::High);
                let drive = Drive { action, arguments, output, level, pulse_us: effect.pulse_us };
                drives.extend(Some(drive).filter(|drive| !drives.contains(drive)));
            }
        }
        drives
    }
}

fn calls(program: &Program) -> impl Iterator<Item = &Call> {
    program.monitors.iter().flat_map(|monitor| &monitor.calls)
}

fn arguments(call: &Call) -> impl Iterator<Item = u64> {
    call.args.iter().map(|arg| arg.0.unwrap_or_default())
}

fn source(feed: Feed, ty: &Type, file: &BoardFile) -> Source {
    match feed {
        Feed::Register { sensor, register, scale } => {
            let (sensor, register) = (sensor as u8, ina260::Register::ALL[register as usize]);
            match scale {
                Scale::Counts => Source::Counts { sensor, register },
                Scale::Real { times, over } => Source::Scaled { sensor, register, times, over },
            }
        }
        Feed::Input(input) => Source::Input { input: input as u8, inverted: file.inputs[input].active == Level::Low },
        Feed::Link => Source::Link { int: *ty == Type::Int },
    }
}

/// It latches, as the level that the action drives stays.
fn alert(sensor: u8, Alert { register, over, counts, .. }: Alert) -> image::Alert {
    let function = match (register, over) {
        (Register::Current, true) => Function::OverCurrent,
        (Register::Current, false) => Function::UnderCurrent,
        (Register::Voltage, true) => Function::OverVoltage,
        (Register::Voltage, false) => Function::UnderVoltage,
        (Register::Power, _) => Function::OverPower,
    };
    image::Alert { sensor, function, limit: counts as u16, latch: true }
}

/// A command is known by its action's id and its arguments, whichever monitors ask for it and in whatever order.
fn commands(program: &Program) -> Option<Vec<KeptCommand>> {
    let (places, mut kept) = (program.command_places(), std::collections::BTreeMap::new());
    for call in calls(program) {
        let Some(number) = call.command.map(|it| it as usize).filter(|&it| places[it + 1] > places[it]) else {
            continue;
        };
        let id = program.actions[call.action as usize].id.to_le_bytes();
        let name: Vec<_> = id.into_iter().chain(arguments(call).flat_map(u64::to_le_bytes)).collect();
        let (place, words) = (places[number].try_into().ok()?, (places[number + 1] - places[number]).try_into().ok()?);
        kept.insert(number, KeptCommand { identity: image::identity(&name), place, words });
    }
    Some(kept.into_values().collect())
}
