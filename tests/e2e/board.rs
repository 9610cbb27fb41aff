//! `adpc board` against a simulated board.

pub mod lab;
mod source;

use std::io::Write;

use adp_board::ResetCause;
use adp_board::log::Block;
use adp_tests::served::Motor;

use self::lab::{LIMITS, Lab};

#[test]
fn from_the_lab_to_flight_and_back() {
    let lab = Lab::new(true);
    lab.ok("board status PORT --board b.toml", "UNPROTECTED");
    lab.ok("board upload limits.adp PORT --board b.toml --key flight.key", "cut_power(0) drives motor_rail low");

    let mut recording =
        lab.start("board record -o runs.csv PORT --policy limits.adp --key flight.key --send mode=LYSING --tag wet");
    let mut keyboard = recording.stdin.take().unwrap();
    lab.wait_for("runs.csv", 700);
    writeln!(keyboard, "\nchange").unwrap();
    lab.wait_for("runs.tags.csv", 3);
    lab.run(Motor::Dry, 0);
    writeln!(keyboard, "dry").unwrap();
    lab.wait_for("runs.tags.csv", 4);
    lab.wait_for("runs.csv", lab.board.with(|world| world.bench.hardware().uptime_us as usize / 100_000) + 100);
    writeln!(keyboard, "quit").unwrap();
    assert!(recording.wait_with_output().unwrap().status.success());
    assert!(lab.run(Motor::Wet, 1));

    lab.ok("fit full.adp runs.csv --tags runs.tags.csv --tag wet", "models.lock");
    let scores = lab.ok("eval full.adp runs.csv --labels runs.tags.csv --tag dry --format json", "").stdout;
    let scores: serde_json::Value = serde_json::from_str(&scores).unwrap();
    assert_eq!(scores["tags"].as_object().unwrap().keys().collect::<Vec<_>>(), ["dry"]);
    assert!(scores["policy"]["hits"] == 1 && scores["policy"]["false_alarms"] == 0, "{scores}");
    lab.ok("build full.adp --board b.toml -o full.adpt", "current is from the current of motor");
    lab.ok("board sign full.adpt --board b.toml --key flight.key -o full.image", "full.image: image");

    // Operators need only the firmware's key, which cannot sign.
    let upload = "board upload full.image PORT --key flight.firmware-key";
    lab.board.with(|world| world.drop_after = Some(700));
    lab.ends(2, upload, "the link");
    lab.board.with(|world| world.bench = world.bench.reset(ResetCause::Power));
    assert!(lab.run(Motor::Wet, 1));
    lab.ok("board status PORT --policy limits.adp", "jam  nominal");
    lab.ok(upload, "resumed");
    lab.ok(upload, "it did already");

    let to = "PORT --policy full.adpt --key flight.firmware-key";
    lab.ok("board time 2027-03-01T00:00:00Z PORT --key flight.key", "");
    lab.ok(&format!("board send mode=LYSING {to}"), "");
    assert!(lab.run(Motor::Wet, 120));
    assert!(!lab.run(Motor::Dry, 15));
    lab.ok("board status PORT --board b.toml", "motor_rail low");

    let log = lab.ok("board log PORT --policy full.adpt --board b.toml -o pass", "motor_rail went low");
    assert!(log.stdout.contains("load.score = ") && log.stderr.contains("(2027-03-01T00:0"), "{}", log.transcript());
    let events = lab.replays(&log).join("\n");
    assert!(events.contains("dry alarm nominal -> critical\ndry action cut_power(0)"), "{events}");
    // The mode was sent long before the alarm, so only the checkpoint has it.
    let last = log.stderr.lines().rev().find_map(|line| line.strip_prefix("  adpc ")).unwrap();
    assert!(!lab.ok(last.split(" --checkpoint").next().unwrap(), "").stdout.contains("cut_power"));
    lab.ends(2, &last.replace("full.adpt", "limits.adp"), "it is of a table of the policy");

    lab.ok("board rollback PORT --key flight.key", "the board runs");
    lab.ok("board status PORT --policy limits.adp --board b.toml", "motor_rail low");
    lab.ok("board output motor_rail high PORT --board b.toml --key flight.key", "");
    assert!(lab.run(Motor::Wet, 1));
}

#[test]
fn a_board_with_a_key_refuses_everybody_else() {
    let lab = Lab::new(true);
    lab.ends(1, "board rollback PORT --key flight.key", "no other table");
    lab.ok("board upload limits.adp PORT --board b.toml --key flight.key", "sent");
    let key = lab.shell.read("flight.key");
    lab.ends(2, "board keygen flight.key", "flight.key: ");
    assert_eq!(lab.shell.read("flight.key"), key);
    #[cfg(unix)]
    for name in ["flight.key", "flight.firmware-key"] {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&lab.shell.path(name).metadata().unwrap()) & 0o777, 0o600);
    }

    let open: String = lab.shell.read("b.toml").split_inclusive('\n').skip(1).collect();
    lab.shell.write("open.toml", &open).write("moved.toml", open.replace("PA16", "PA17"));
    lab.shell.write("lax.adp", LIMITS.replace("400 mA", "4 A")).adpc("board keygen other.key");
    lab.ok("board sign lax.adp --board open.toml --key other.key -o other.image", "");
    let mut damaged = std::fs::read(lab.shell.path("other.image")).unwrap();
    damaged[100] ^= 1;
    lab.shell.write("damaged.image", damaged);
    for (status, words, cause) in [
        (2, "upload lax.adp PORT --board b.toml", "has a key"),
        (1, "upload lax.adp PORT --board open.toml", "not signed with the board's key"),
        (1, "upload lax.adp PORT --board b.toml --key other.key", "not the key of the board `lysis`"),
        (1, "upload other.image PORT --key other.key", "not made with its key"),
        (1, "upload other.image PORT --key flight.key", "not signed with this key"),
        (2, "upload damaged.image PORT --key flight.key", "the image is damaged"),
        (2, "upload lax.adp PORT --board b.toml --key flight.firmware-key", "cannot sign"),
        (1, "upload lax.adp PORT --board moved.toml --key flight.key", "another board file"),
        (2, "sign lax.adp --board b.toml --key flight.key -o flight.key", "would replace a file"),
        (1, "disable jam PORT --policy limits.adp", "--key"),
        (1, "disable jam PORT --policy limits.adp --key other.key", "not made with its key"),
        (2, "disable jam PORT --policy limits.adp --key b.toml", "not a key"),
        (1, "disable jam PORT --policy lax.adp --key flight.key", "the board runs the policy"),
        (2, "disable jamm PORT --policy limits.adp --key flight.key", "there are: jam"),
        (1, "output motor_rail low PORT --board moved.toml --key flight.key", "not made from the file"),
        (1, "send voltage=3 PORT --policy limits.adp --key flight.key", "channels that the link feeds"),
        (2, "send mode=ON PORT --policy limits.adp --key flight.key", "one of OFF, STANDBY, LYSING"),
        (1, "record -o r.csv PORT --policy lax.adp --key flight.key", "the board runs the policy"),
        (2, "record -o b.toml PORT --policy limits.adp --key flight.key", "b.toml: "),
        (2, "status --port ./no-such-port", "no-such-port: "),
        (2, "log --from b.toml", "no log in it"),
    ] {
        lab.ends(status, &format!("board {words}"), cause);
    }
    assert!(!lab.shell.path("r.csv").exists());
    assert!(!lab.run(Motor::Jammed, 1), "the first table still protects");
}

#[test]
fn in_flight_all_goes_by_files_that_have_holes() {
    let lab = Lab::new(true);
    let to = "--board b.toml --key flight.key --telecommands";
    lab.ok(&format!("board upload limits.adp {to} up.tc --counter 0"), "telecommands");
    let lossy = lab.shell.read("up.tc").replace("chunk 1\n", "chunk 1 is lost: ");
    lab.shell.write("lossy.tc", lossy);
    lab.ends(1, "board uplink lossy.tc PORT", "chunks of the upload are missing");
    lab.shell.write("down.bin", lab.board.with(|world| std::mem::take(&mut world.downlink)));
    lab.ok("board status --from down.bin", "lacks --chunks 1\n");
    lab.ok(&format!("board upload limits.adp {to} again.tc --chunks 1"), "5 telecommands");
    lab.ok("board uplink again.tc PORT", "took 5");
    lab.ends(1, "board uplink again.tc PORT", "line 3: the board refused: it has already taken");

    for command in ["output motor_rail high", "reset jam --policy limits.adp"].repeat(3) {
        assert!(command.starts_with("reset") || lab.run(Motor::Wet, 60) && !lab.run(Motor::Jammed, 1));
        lab.run(Motor::Wet, 0);
        lab.ok(&format!("board {command} {to} one.tc"), "1 telecommand");
        lab.ok("board uplink one.tc PORT", "");
    }
    lab.run(Motor::Wet, 10);
    lab.ok("board log --telecommands log.tc", "");
    lab.ok("board uplink log.tc PORT", "");
    lab.shell.write("down.bin", lab.board.with(|world| std::mem::take(&mut world.downlink)));
    let whole = lab.ok("board log --from down.bin --policy limits.adp -o whole", "--commands");
    let cycle =
        ["jam alarm nominal -> critical", "jam action cut_power(0)", "jam reset", "jam alarm critical -> nominal"];
    assert_eq!(lab.replays(&whole), cycle.repeat(3));

    // Whichever block is damaged, the rest are read, in any order, and what is offered for replay is right.
    let bytes = std::fs::read(lab.shell.path("whole/log.bin")).unwrap();
    let blocks = std::iter::successors(Block::decode(&bytes).map(|it| (0, it)), |(at, block)| {
        Some(at + block.bytes.len()).and_then(|at| Some((at, Block::decode(&bytes[at..])?)))
    });
    for (at, block) in blocks.skip(1).step_by(3).filter(|(at, block)| at + block.bytes.len() < bytes.len()) {
        lab.shell.write("early.bin", &bytes[..at + 5]).write("late.bin", &bytes[at + 6..]);
        let words = format!("board log --from late.bin early.bin late.bin --policy limits.adp -o hole{at}");
        let log = lab.ok(&words, &format!("block {} is missing", block.number));
        assert!(lab.replays(&log).len() >= 8 && log.stdout.matches("cut_power").count() >= 2, "{}", log.transcript());
    }
}

#[test]
fn the_example_is_uploaded_and_its_log_fetched_through_noise() {
    let lab = Lab::new(false);
    lab.shell.example("lysis", "lysis_motor");
    lab.board.with(|world| world.bench.hardware().wire.noise = Some((2_000, fastrand::Rng::with_seed(1))));
    lab.ok("board upload lysis.adp PORT --board b.toml", "sent");
    lab.ok("board status PORT", "damaged frame");
    lab.ok("board send mode=LYSING PORT --policy lysis.adp", "");
    assert!(lab.run(Motor::Wet, 30));
    assert!(!lab.run(Motor::Dry, 20));
    let log = lab.ok("board log PORT --policy lysis.adp -o log", "");
    assert!(!log.stderr.contains("missing"), "{}", log.stderr);
    assert!(lab.replays(&log).contains(&"dry_running action cut_power(0)".into()), "{}", log.transcript());
}

#[test]
fn a_recording_outlasts_a_reset_of_the_board_and_being_killed() {
    let lab = Lab::new(false);
    lab.ok("board upload limits.adp PORT --board b.toml", "sent");
    let mut recording = lab.start("board record -o r.csv PORT --policy limits.adp --tag wet --send mode=STANDBY");
    lab.wait_for("r.csv", 30);
    lab.board.with(|world| world.bench = world.bench.reset(ResetCause::Watchdog));
    lab.wait_for("r.csv", lab.lines("r.csv") + 50);
    lab.run(Motor::Jammed, 0);
    lab.wait_for("r.csv", lab.lines("r.csv") + 50);
    recording.kill().unwrap();
    let shown = String::from_utf8(recording.wait_with_output().unwrap().stdout).unwrap();
    assert!(shown.contains("current = 500 mA > 400 mA"), "{shown}");

    let (rows, tags) = (lab.shell.read("r.csv"), lab.shell.read("r.tags.csv"));
    assert!(rows.starts_with("time (s),mode,voltage (V),current\n") && rows.matches("STANDBY").count() >= 2, "{rows}");
    let time = |text: &str, cell| text.lines().last().unwrap().split(',').nth(cell).unwrap().parse::<f64>().unwrap();
    assert!((0.0..0.15).contains(&(time(&rows, 0) - time(&tags, 2))), "{tags}");
    lab.ok("run limits.adp r.csv", "cut_power(0)");
    lab.ok("board record -o short.csv PORT --policy limits.adp --for 2", " frames over 2.");
}

#[test]
fn inputs_pulses_and_the_alert_pin_work_as_the_file_says() {
    let file = r#"name = "pins"
clock = "48 MHz"
period = "100 ms"
memory = { flash = "4 KiB", ram = "4 KiB" }
sensor = [{ name = "s", address = 0x40, alert = { output = "rail", level = "low" } }]
input = [{ name = "open", pin = "PA02", active = "low" }]
output = [{ name = "rail", pin = "PA16", boot = "high" }, { name = "horn", pin = "PA17", boot = "low" }]
action = [
    { name = "cut", id = 1, drives = [{ output = "rail", level = "low" }] },
    { name = "honk", id = 2, drives = [{ output = "horn", level = "high", pulse = "200 ms" }] },
]"#;
    let policy = r#"channel amps: A from "s/current" every 100 ms
channel open: bool every 100 ms
action cut() id 1
action honk() id 2
limit over on amps { critical > 0.45 A on critical do cut() }
rule lid { warning when open on warning do honk() }"#;
    let lab = Lab::with(false, file.into());
    lab.shell.write("p.adp", policy);
    let set_input = |level| lab.board.with(move |world| world.bench.hardware().inputs[0].set(level));
    let horn = || lab.board.with(|world| world.bench.hardware().outputs[1].levels.clone());
    let is_alerting = || lab.board.with(|world| world.bench.hardware().bus.0[0].is_alerting());
    set_input(true);
    lab.ok("board upload p.adp PORT --board b.toml", "current > 360 counts");
    assert!(lab.run(Motor::Wet, 2) && !is_alerting() && !horn().contains(&true));

    lab.ok("board disable lid PORT --policy p.adp", "");
    set_input(false);
    assert!(lab.run(Motor::Wet, 1) && !horn().contains(&true));
    lab.ok("board status PORT --policy p.adp", "lid   disabled");
    lab.ok("board enable lid PORT --policy p.adp", "");
    assert!(!lab.run(Motor::Jammed, 1) && is_alerting());
    assert!(horn().contains(&true) && horn().last() == Some(&false));
    lab.ok("board clear-alert s PORT --board b.toml", "");
    assert!(!is_alerting());
}

#[cfg(target_os = "linux")]
#[test]
fn a_serial_port_does_what_a_socket_does() {
    use std::time::Duration;

    use serialport::SerialPort;

    let lab = Lab::new(false);
    let (mut near, far) = serialport::TTYPort::pair().unwrap();
    let mut socket = std::net::TcpStream::connect(&lab.board.port["tcp:".len()..]).unwrap();
    let (mut from_port, mut to_board) = (near.try_clone_native().unwrap(), socket.try_clone().unwrap());
    from_port.set_timeout(Duration::from_secs(60)).and(near.set_timeout(Duration::from_secs(60))).unwrap();
    std::thread::spawn(move || std::io::copy(&mut from_port, &mut to_board));
    std::thread::spawn(move || std::io::copy(&mut socket, &mut near));
    lab.ok(&format!("board upload limits.adp --board b.toml --port {}", far.name().unwrap()), "sent");
    assert!(!lab.run(Motor::Jammed, 1));
}
