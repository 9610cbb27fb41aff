//! What goes wrong around the service leaves detection running, and is visible.

use std::io::Write;
use std::net::TcpStream;
use std::process::Command;

use adp_tests::service::{Service, free_port, until};
use fastrand::Rng;
use serde_json::Value;

use super::{POLICY, events_to, journal_is, rows, udp};
use crate::shell;

fn has_problem(status: &Value, topic: &str) -> bool {
    status["problems"].as_array().unwrap().iter().any(|problem| problem["topic"] == topic)
}

/// To SQLite, a limit on the size of files is a full disk.
#[cfg(target_os = "linux")]
fn limit_files(service: &Service, bytes: &str) {
    let words = [format!("--pid={}", service.pid()), format!("--fsize={bytes}:unlimited")];
    assert!(Command::new("prlimit").args(words).status().unwrap().success());
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_stops_neither_detection_nor_what_can_be_undone() {
    let shell = shell();
    let policy = POLICY.replace("    on critical", "    on critical after 500 ms do burn()\n    on critical");
    shell.write("p.adp", format!("{policy}action burn() id 2 {{ irreversible }}\n"));
    shell.write(
        "s.toml",
        "policy = 'p.adp'\naction.cut.program = ['mkdir', 'cut']\naction.burn.program = ['mkdir', 'burnt']\n",
    );
    let service = shell.write("d.jsonl", rows(0..10, |_| 100)).serve("s.toml --source file:d.jsonl");
    shell.entry("started on");
    limit_files(&service, "4096");
    shell.append("d.jsonl", rows(10..30, |_| 400));
    let status = service.status_when("the burn is held", |status| {
        status["actions"].as_array().unwrap().iter().any(|it| it["command"] == "burn()" && it["state"] == "held")
    });
    assert!(has_problem(&status, "journal") && status["alarms"][0]["state"] == "critical");
    assert_eq!(service.http("GET", "/health", &[], "").0, 503);
    until("it is cut", || shell.path("cut").exists().then_some(()));
    assert!(!shell.path("burnt").exists() && super::events(&shell).is_empty());

    limit_files(&service, "unlimited");
    journal_is(&shell, "p.adp d.jsonl");
    shell.entry("the journal cannot be written, and waits in memory");
    shell.entry("the journal is being written again");
}

#[test]
fn garbage_on_a_socket_is_counted_and_teaches_nothing() {
    let (port, (url, send_udp)) = (free_port(), udp());
    let send_tcp = |bytes: &[u8]| _ = TcpStream::connect(("127.0.0.1", port)).unwrap().write_all(bytes);
    for (url, send) in [(url, &send_udp as &dyn Fn(&[u8])), (format!("tcp://127.0.0.1:{port}"), &send_tcp)] {
        let (shell, mut random) = (shell(), Rng::with_seed(1));
        let service = shell.write("p.adp", POLICY).serve(&format!("p.adp --source {url} --silence wait"));
        let mut garbage = || {
            send(&std::iter::repeat_with(|| random.u8(..)).take(3000).collect::<Vec<_>>());
            send(b"GET / HTTP/1.1\n{\"time\":\n{\"time\":\"soon\",\"current\":1}\n{\"current\":1}\n[[[[\n\x1b[2J\n");
            send(format!("{}\n", "{\"a\":".repeat(5000)).as_bytes());
        };
        send(b"{\"time\":\"2020-01-01T00:00:00Z\",\"other\":1}\n");
        garbage();
        service.status_when("garbage shows", |status| has_problem(status, "input"));
        send(rows(0..10, |_| 100).as_bytes());
        service.status_when("rows come", |status| status["counters"]["live_rows"] == 10);
        garbage();
        send(rows(10..20, |_| 400).as_bytes());
        assert_eq!(events_to(&shell, "1.1 overcurrent action cut()").len(), 2);
        service.status_when("all of it is counted", |status| status["counters"]["bad_input"].as_u64() >= Some(14));
        assert!(!service.log().contains('\x1b'));
    }
}

#[test]
fn a_file_that_does_not_fit_ends_the_start_and_is_read_whole_once_it_does() {
    let shell = shell();
    shell.write("p.adp", POLICY).write("d.csv", "time,amps\n0,400\n0.1,400\n");
    let refused = shell.adpc("serve p.adp --source file:d.csv --state state --listen 127.0.0.1:0");
    assert!(refused.status == 2 && refused.stderr.contains("`current`"), "{}", refused.stderr);
    let _service =
        shell.write("p.adp", POLICY.replace("mA every", "mA from \"amps\" every")).serve("p.adp --source file:d.csv");
    journal_is(&shell, "p.adp d.csv");
}

#[test]
fn mistakes_in_how_it_is_started_are_named() {
    let shell = shell();
    shell.write("p.adp", POLICY).write("bad.adp", POLICY.replace("> 250 mA", "outside 9 mA .. 1 mA"));
    shell
        .write("key.toml", "policy = 'p.adp'\nreorderr = '1 s'\n")
        .write("time.toml", "policy = 'p.adp'\nmax_age = '5'\n");
    shell.write("twins.toml", "policy = 'p.adp'\n[spacecraft.a]\n[spacecraft.b]\n");
    shell
        .write("reading.toml", "policy = 'p.adp'\nreading.time_units = 'ms'\n")
        .write("foreign/default/journal.sqlite", "a letter, and more than a few words of one");
    for (words, status, cause) in [
        ("p.adp --state s", 2, "say where its telemetry comes from"),
        ("p.adp --source file:d.csv", 2, "--state DIR"),
        ("p.adp --source ftp://host --state s", 2, "`ftp` is not a kind of source"),
        ("bad.adp --source file:d.csv --state s", 1, "bad.adp:4"),
        ("key.toml --source file:d.csv --state s", 2, "unknown field `reorderr`"),
        ("time.toml --source file:d.csv --state s", 2, "line 2"),
        ("reading.toml --source file:d.csv --state s", 2, "--time-units"),
        ("twins.toml --source file:d.csv --state s", 2, "a and b would both read"),
        ("p.adp --source file:d.csv --state s --spacecraft ../x", 2, "cannot name a spacecraft"),
        ("p.adp --source file:d.csv --state s --reorder 1min", 2, "`max_age` must be longer"),
        ("p.adp --source file:d.csv --state foreign", 2, "not a database"),
    ] {
        let outcome = shell.adpc(&format!("serve {words} --listen 127.0.0.1:0"));
        assert!(outcome.status == status && outcome.stderr.contains(cause), "{words}: {}", outcome.transcript());
    }
    let _service = shell.serve("p.adp --source file:d.csv");
    assert_eq!(shell.adpc("serve p.adp --source file:d.csv --state state --listen 127.0.0.1:0").status, 2);
}
