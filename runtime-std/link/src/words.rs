//! A board's notices in words.

use adp_board::{Notice, ResetCause};
use adp_board_file::BoardFile;
use adp_telemetry::{Clock, Seconds};

/// An output's name in the board's file, or else its number.
pub fn output_name(board: Option<&BoardFile>, index: usize) -> String {
    board.and_then(|it| it.outputs.get(index)).map_or_else(|| format!("output {index}"), |it| it.name.clone())
}

/// The same for a sensor.
pub fn sensor_name(board: Option<&BoardFile>, index: usize) -> String {
    board.and_then(|it| it.sensors.get(index)).map_or_else(|| format!("sensor {index}"), |it| it.name.clone())
}

/// That of a pin.
pub fn level(is_high: bool) -> &'static str {
    if is_high { "high" } else { "low" }
}

/// A notice, with the names in the board's file if there is one.
pub fn notice(time: i64, notice: Notice, board: Option<&BoardFile>) -> String {
    let what = match notice {
        Notice::Boot(ResetCause::Power) => "the board started, as power came".into(),
        Notice::Boot(ResetCause::Watchdog) => "the board started, after its watchdog ran out".into(),
        Notice::Boot(ResetCause::Other) => "the board started, after a reset".into(),
        Notice::Started { policy, image, .. } => {
            format!("the policy {policy:016x} started, from the image {image:08x}")
        }
        Notice::Unprotected => "no table runs, so nothing is protected".into(),
        Notice::TableCorrupt => "the table in RAM was corrupt".into(),
        Notice::StateCorrupt => "the table's state was corrupt".into(),
        Notice::SavedCorrupt => "the copy in RAM of what survives a reset was corrupt".into(),
        Notice::SlotFailed(slot) => format!("the image in slot {slot} failed"),
        Notice::Sensor { sensor, answers } => {
            format!(
                "{} {}",
                sensor_name(board, sensor.into()),
                if answers { "answers again" } else { "does not answer" }
            )
        }
        Notice::Output { output, level: high } => format!("{} went {}", output_name(board, output.into()), level(high)),
        Notice::Clock { offset } => format!("the date was set to {}", Clock::Dates.show(time.saturating_add(offset))),
        Notice::NotSaved => "what must survive a reset could not be written".into(),
    };
    format!("{} s: {what}", Seconds(time))
}
