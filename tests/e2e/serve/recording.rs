//! The journal: its recording, its retention, its format, and one for each spacecraft.

use adp_tests::service::until;
use serde_json::json;

use super::{POLICY, events_to, journal_is, rows, udp};
use crate::shell;

#[test]
fn a_run_on_the_recording_and_the_commands_gives_the_journal() {
    let (shell, (url, send)) = (shell(), udp());
    let more = "enum Mode { OFF, ON }\nchannel mode: Mode from \"Sat/Mode\" stale never\nrule off { watch when mode == OFF }\n";
    shell.write("p.adp", POLICY.replace("persist 2 samples", "persist 2 samples\nlatch") + more);
    let service = shell.serve(&format!("p.adp --source {url}"));
    assert_eq!(service.command(json!({ "command": "disable", "monitor": "off" })).0, 200);
    send(
        format!(
            "{}{{\"time\":0.35,\"Sat/Mode\":0,\"current\":NaN}}\n",
            rows(0..10, |at| if at < 3 { 400 } else { 100 })
        )
        .as_bytes(),
    );
    events_to(&shell, "1.2 overcurrent blind");
    assert!(service.command(json!({ "command": "reset", "monitor": "overcurrent" })).1.contains("still critical"));
    assert_eq!(service.command(json!({ "command": "enable", "monitor": "off" })).0, 200);
    send(rows(1000..1010, |_| 100).as_bytes());
    let events = events_to(&shell, "101.2 overcurrent blind");
    assert!(events.contains(&"1.200000002 off alarm nominal -> watch".into()), "{events:?}");
    assert_eq!(service.stop(), Some(0));

    for (what, file) in [("telemetry", "d.jsonl"), ("commands", "c.csv")] {
        let exported = shell.adpc(&format!("journal state --export {what}"));
        assert_eq!((exported.status, exported.stderr.as_str()), (0, ""));
        shell.write(file, exported.stdout);
    }
    journal_is(&shell, "p.adp d.jsonl --commands c.csv");
}

#[test]
fn retention_prunes_the_recording_and_keeps_every_event() {
    let shell = shell();
    shell.write("p.adp", POLICY).write("d.jsonl", rows(0..600_000, |at| if at % 100_000 < 5 { 400 } else { 100 }));
    let service = shell.write("s.toml", "retention_mib = 2").serve("p.adp --config s.toml --source file:d.jsonl");
    journal_is(&shell, "p.adp d.jsonl");
    service.status_when("all is read", |status| status["time"] == "59999.9 s");
    let exported = shell.adpc("journal state --export telemetry");
    assert!(
        (10_000..200_000).contains(&exported.stdout.lines().count()) && exported.stderr.contains("lacks its start")
    );
    let first = shell.entry("0.1 s  overcurrent  nominal -> critical");
    let (status, why) = service.http("GET", &format!("/api/spacecraft/default/entries/{}/plot", first["id"]), &[], "");
    assert!(status == 404 && why.contains("no longer in the recording"), "{why}");
}

#[test]
fn a_journal_of_a_later_format_is_refused_untouched() {
    let shell = shell();
    assert_eq!(shell.write("p.adp", POLICY).serve("p.adp --source file:d.csv").stop(), Some(0));
    let mut bytes = std::fs::read(shell.path("state/default/journal.sqlite")).unwrap();
    // SQLite's `user_version`.
    assert_eq!(std::mem::replace(&mut bytes[63], 2), 1);
    shell.write("state/default/journal.sqlite", &bytes);
    for words in ["journal state", "serve p.adp --source file:d.csv --state state --listen 127.0.0.1:0"] {
        let outcome = shell.adpc(words);
        assert!(outcome.status == 2 && outcome.stderr.contains("its format is version 2"), "{}", outcome.stderr);
    }
    assert!(std::fs::read(shell.path("state/default/journal.sqlite")).unwrap() == bytes);
}

#[test]
fn each_spacecraft_has_its_constants_its_source_and_its_journal() {
    let shell = shell();
    let fleet = "const LIMIT = 250 mA\nspacecraft alpha {}\nspacecraft beta { const LIMIT = 500 mA }\n";
    shell.write("p.adp", POLICY.replace("250 mA", "LIMIT") + fleet);
    ["alpha.jsonl", "beta.jsonl"].iter().for_each(|name| _ = shell.write(name, rows(0..100, |at| at as i32 * 10)));
    let _service = shell.serve("p.adp --source file:{spacecraft}.jsonl");
    for (name, time) in [("alpha", "2.7"), ("beta", "5.2")] {
        let events =
            until(name, || shell.adpc(&format!("journal state --spacecraft {name} --format jsonl")).events().pop());
        assert_eq!(events, format!("{time} overcurrent action cut()"));
    }
    assert!(shell.adpc("journal state").stderr.contains("--spacecraft which of these: alpha, beta"));
}

#[test]
fn packets_on_a_socket_give_the_events_of_their_capture() {
    let (shell, (url, send)) = (shell(), udp());
    let (database, packets) = crate::packets::rising_current();
    shell.write("p.adp", POLICY).write("d.xml", database).write("c.bin", packets.concat());
    let service = shell.serve(&format!("p.adp --source {url} --xtce d.xml --time-unit 100ms --silence wait"));
    for pair in packets.chunks(2) {
        send(&pair.concat());
        send(&[0xff; 9]);
    }
    events_to(&shell, "2.7 overcurrent action cut()");
    journal_is(&shell, "p.adp c.bin --xtce d.xml --time-unit 100ms");
    assert_ne!(service.status()["counters"]["bad_input"], 0);
}
