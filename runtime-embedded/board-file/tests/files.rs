//! Board files, right and wrong.

use adp_board_file::{BUILT_IN, BoardFile, Effect, Level};

const FILE: &str = r#"name = "bench"
clock = "48 MHz"
period = "0.1 s"
features = ["models"]
memory = { flash = "1.5 KiB", ram = "512 B" }
link = { channels = ["mode"] }
[[sensor]]
name = "motor"
address = 0x41
conversion = "588 us"
averaging = 16
voltage = "bus"
alert = { output = "rail", level = "low" }
[[input]]
name = "enabled"
pin = "PA02"
[[output]]
name = "rail"
pin = "PA16"
boot = "high"
[[action]]
name = "cut"
id = 16
drives = [{ args = [0], output = "rail", level = "low" }]
"#;

#[test]
fn a_file_says_what_it_means() {
    let board = BoardFile::parse(FILE).unwrap();
    assert_eq!((board.flash_bytes, board.ram_bytes, board.period), (1536, 512, 100_000_000));
    assert_eq!((board.models, board.transcendental, board.step_instructions()), (true, false, 2_400_000));
    let sensor = &board.sensors[0];
    assert_eq!(sensor.channels, ["motor/current", "bus", "motor/power"]);
    assert_eq!(
        (sensor.configuration(), sensor.alert),
        (0x64df, Some(Effect { output: 0, level: Level::Low, pulse_us: 0 }))
    );
}

#[test]
fn the_identity_follows_the_hardware_and_not_the_names() {
    let identity = |from, to| BoardFile::parse(&FILE.replace(from, to)).unwrap().identity();
    assert_eq!(identity("rail", "switch"), identity("", ""));
    for (from, to) in [("0x41", "0x42"), ("PA16", "PA17"), ("PA02", "PA03"), ("bench", "flight"), ("588 us", "1.1 ms")]
    {
        assert_ne!(identity(from, to), identity("", ""));
    }
}

#[test]
fn the_built_in_boards_leave_their_sensors_as_at_reset() {
    for (name, text) in BUILT_IN {
        let board = BoardFile::parse(text).unwrap();
        assert_eq!((board.name.as_str(), board.sensors[15].configuration()), (name, 0x6127));
    }
}

#[test]
fn each_mistake_has_its_line_and_its_cause() {
    for (right, wrong, line, cause) in [
        ("48 MHz", "48", 2, "is not a frequency"),
        ("0.1 s", "0 s", 3, "is not a time"),
        ("0.1 s", "10 ms", 8, "only every 18.816 ms"),
        ("\"models\"", "\"model\"", 4, "`transcendental`"),
        ("1.5 KiB", "99999999999999999999 KiB", 5, "is not a size"),
        ("\"mode\"", "\"bus\"", 6, "the channel `bus` is used twice"),
        ("0x41", "41", 9, "from 0x40 to 0x4F"),
        ("588 us", "600 us", 10, "140, 204"),
        ("averaging = 16", "averaging = 8", 11, "1, 4, 16"),
        ("averaging", "average", 11, "unknown field `average`"),
        ("PA16", "pa02", 19, "the pin `PA02` is used twice"),
        ("boot = \"high\"\n", "", 17, "missing field `boot`"),
        ("[0], output = \"rail\"", "[0], output = \"rial\"", 24, "no `[[output]]` is named `rial`"),
        ("}]", "}, { output = \"rail\", level = \"high\" }]", 24, "would drive `rail` twice"),
        ("features", "healthy = \"rail\"\nfeatures", 25, "no action may drive it"),
        ("features", "public_key = \"12ab\"\nfeatures", 4, "64 hexadecimal digits"),
    ] {
        let error = BoardFile::parse(&FILE.replacen(right, wrong, 1)).unwrap_err();
        assert!(error.line == line && error.message.contains(cause), "{wrong}: {error}");
    }
}
