//! Policies against board files.

use adp_tests::command::Shell;

use crate::shell;

const BOARD: &str = r#"name = "bench"
clock = "48 MHz"
period = "100 ms"
memory = { flash = "4 KiB", ram = "2 KiB" }
link = { channels = ["mode"] }
sensor = [{ name = "INA0", address = 0x40, alert = { output = "rail", level = "low" } }]
input = [{ name = "enabled", pin = "PA02" }]
output = [{ name = "rail", pin = "PA16", boot = "high" }]
action = [{ name = "cut", id = 1, drives = [{ args = [0], output = "rail", level = "low" }] }, { name = "tell", id = 2 }]
"#;

fn bench(policy: &str) -> Shell {
    let shell = shell();
    shell.write("b.toml", BOARD).write("p.adp", policy);
    shell
}

#[test]
fn each_misfit_is_shown_in_the_source_and_only_with_a_board_file() {
    let shell = bench(
        r#"channel unfed: V
channel enabled: V
channel amps: V from "INA0/current"
channel volts: V from "INA0/voltage" raw u16 calibrate polynomial [0 V, 1.25 V]
channel watts: W from "INA0/power" every 1 s
action cut(rail: int) id 1
action tell() id 3
action vent() id 4
limit high on watts {
    critical > 1 W
    on critical do cut(1)
    on critical do tell()
    on critical do vent()
}
limit low on volts { warning < 3 V }
"#,
    );
    assert_eq!(shell.adpc("check p.adp --target samd21").status, 0);
    insta::assert_snapshot!(shell.adpc("check p.adp --board b.toml").transcript());
    shell.write("adp.toml", "[[policy]]\npath = 'p.adp'\ntargets = ['samd21']\nboard = 'b.toml'");
    assert_eq!((shell.adpc("check").status, shell.adpc("build").status), (1, 1));
    assert_eq!(shell.adpc("check --target ground").status, 0);
    let broken = shell.write("b.toml", BOARD.replace("0x40", "0x50")).adpc("check");
    assert!(broken.status == 2 && broken.stderr.contains("b.toml: line 6: an INA260's address"), "{}", broken.stderr);
}

#[test]
fn a_calibration_may_trim_the_scale_but_not_change_it() {
    for (declared, status) in [
        ("mA raw i16 calibrate polynomial [0 mA, 1.25 mA]", 0),
        ("A raw i16 calibrate polynomial [-3 mA, 1.26 mA]", 0),
        ("mA raw i16 calibrate polynomial [0 mA, 1 mA]", 1),
        ("mA raw u16 calibrate polynomial [0 mA, 1.25 mA]", 1),
        ("mA raw i16 calibrate polynomial [0 mA, -1.25 mA]", 1),
        ("uA", 0),
    ] {
        let policy = format!("channel i: {declared} from \"INA0/current\"\nlimit high on i {{ critical > 1 A }}");
        let outcome = bench(&policy).adpc("check p.adp --board b.toml");
        assert!(
            outcome.status == status && outcome.stdout.contains("E0510") == (status == 1),
            "{}",
            outcome.transcript()
        );
    }
}

#[test]
fn a_limit_goes_on_the_alert_pin_only_where_it_keeps_its_meaning() {
    let raw = "raw i16 calibrate polynomial [0 mA, 1.25 mA]";
    for (options, safeguards, body, alert) in [
        ("", "", "critical > 400 mA", "has over: current > 320 counts"),
        (raw, "", "critical >= 400 mA", "has over: current > 319 counts"),
        (raw, "", "critical < -1 mA", "has over: current < 0 counts"),
        ("", "", "severe > 1 A when mode == 1 { critical > 5 mA }", "has over: current > 800 counts"),
        ("", "", "when mode == 1 { critical > 5 mA }", "is off"),
        ("", "", "critical > 400 mA persist 2 samples", "is off"),
        ("", "", "critical > 400 mA shadow", "is off"),
        ("", "", "critical > 400 mA inhibited when mode == 1", "is off"),
        ("", "", "critical inside 400 mA .. 500 mA", "is off"),
        ("", "{ requires mode == 1 }", "critical > 400 mA", "is off"),
        ("valid when mode == 1", "", "critical > 400 mA", "is off"),
        ("range 0 A .. 2 A", "", "critical > 400 mA", "is off"),
    ] {
        let policy = format!(
            "channel mode: int stale never\nchannel i: mA from \"INA0/current\" every 100 ms {options}\n\
             action cut(rail: int) id 1 {safeguards}\nlimit over on i {{ {body}\non critical do cut(0) }}"
        );
        let outcome = bench(&policy).adpc("build p.adp --board b.toml -o p.bin");
        assert!(outcome.stdout.contains(&format!("ALERT of INA0 {alert}")), "{policy}\n{}", outcome.transcript());
    }
}

#[test]
fn what_the_board_would_refuse_for_its_size_is_refused_by_check() {
    for (safeguard, (room, less), cause) in [
        ("", ("4 KiB", "300 B"), "bytes of flash, and the board `bench` has 300"),
        ("", ("2 KiB", "200 B"), "bytes of RAM, and the board `bench` has 200"),
        ("{ at most 60 in 1 h }", ("", ""), "words that survive a reset"),
    ] {
        let shell = bench(&format!(
            "channel mode: int stale never\naction cut(rail: int) id 1 {safeguard}\naction tell() id 2 {safeguard}\n\
             rule r {{ warning when mode == 1 on warning do tell() on warning do cut(0) }}"
        ));
        let outcome = shell.write("b.toml", BOARD.replace(room, less)).adpc("check p.adp --board b.toml");
        assert!(outcome.status == 1 && outcome.stdout.contains(cause), "{}", outcome.transcript());
    }
}
