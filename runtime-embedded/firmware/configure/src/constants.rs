//! A board as Rust.

use adp_board::{LogSettings, Output, Sensor};
use adp_board_file::{BoardFile, BoardKeys, Level};

use crate::Part;
use crate::layout::Layout;

fn pins<'a>(part: &Part, names: impl Iterator<Item = &'a String>) -> Result<Vec<u8>, String> {
    let wrong = |name| format!("this port cannot use the pin `{name}`; it has {}", part.pins);
    names.map(|name| (part.pin)(&name.to_uppercase()).ok_or_else(|| wrong(name))).collect()
}

/// The types are plain data, so what `Debug` prints of them is Rust.
pub fn write(part: &Part, board: &BoardFile, keys: Option<&BoardKeys>, layout: &Layout) -> Result<String, String> {
    let input_pins = pins(part, board.inputs.iter().map(|it| &it.pin))?;
    let output_pins = pins(part, board.outputs.iter().map(|it| &it.pin))?;
    let sensors: Vec<_> =
        board.sensors.iter().map(|it| Sensor { address: it.address, configuration: it.configuration() }).collect();
    let outputs: Vec<_> =
        board.outputs.iter().map(|it| Output { boot: it.boot == Level::High, safe: it.safe == Level::High }).collect();
    let access = keys.map_or("Open".into(), |keys| {
        format!("Keyed(keys::Keys {{ public: {:?}, command: {:?} }})", keys.public_key, keys.command_key)
    });
    let log = LogSettings { region: layout.log, after_ms: board.log_after_ms, continuous: board.log_continuous };
    let (Layout { storage, slots, journal, .. }, BoardFile { healthy, heartbeat_ms, .. }) = (layout, board);
    let (identity, inputs, output_count) = (board.identity(), input_pins.len(), output_pins.len());
    let (image_words, work_words) = (board.flash_bytes / 4, board.ram_bytes / 8);
    Ok(format!(
        "static BOARD: adp_board::Description = {{
            use adp_board::*;
            Description {{
                identity: {identity}, access: Access::{access}, sensors: &{sensors:?}, inputs: {inputs},
                outputs: &{outputs:?}, healthy: {healthy:?}, slots: {slots:?}, journal: {journal:?}, log: {log:?},
                heartbeat_ms: {heartbeat_ms},
            }}
        }};
        const STORAGE: adp_board::Region = adp_board::{storage:?};
        const INPUTS: [u8; {inputs}] = {input_pins:?};
        const OUTPUTS: [u8; {output_count}] = {output_pins:?};
        const IMAGE_WORDS: usize = {image_words};
        const WORK_WORDS: usize = {work_words};\n"
    ))
}
