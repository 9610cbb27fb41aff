//! Time as it really arrives: silence, wild rows, dumps and old data.

use std::time::{Duration, Instant};

use adp_tests::command::Shell;
use adp_tests::service::until;

use super::{POLICY, events, events_to, rows, udp};
use crate::shell;

/// `cut` makes a file.
fn bound(shell: &Shell, more: &str) {
    shell.write("s.toml", format!("policy = 'p.adp'\n{more}\n[action.cut]\nprogram = ['touch', 'cut']\n"));
}

#[test]
fn silence_on_a_link_is_one_line_and_makes_every_monitor_blind() {
    let (shell, (url, send)) = (shell(), udp());
    let limits = (0..300).map(|nth| format!("limit l{nth} on current {{ critical > {} mA }}\n", 500 + nth));
    shell.write("p.adp", format!("channel current: mA every 100 ms\n{}", limits.collect::<String>()));
    let service = shell.serve(&format!("p.adp --source {url} --expect-silence 100min"));
    assert_eq!((&service.status()["contact"], &service.status()["blind_count"]), (&"never".into(), &300.into()));
    send(rows(0..10, |_| 100).as_bytes());
    assert_eq!(events_to(&shell, "1.2 l299 blind").len(), 300);
    let status = service.status_when("contact ends", |status| status["contact"] == "between");
    assert_eq!((&status["blind_count"], &status["blind"]), (&300.into(), &serde_json::json!([])));

    send(rows(54_000..54_010, |_| 100).as_bytes());
    events_to(&shell, "5400 l299 sighted");
    let table = shell.adpc("journal state").stdout;
    assert!(
        table.contains("loss of signal after 0.9 s, as expected")
            && table.contains("signal again at 5400 s, after 90 min")
    );
    assert!(table.lines().count() <= 4 && service.log().lines().count() <= 6, "{table}");
}

#[test]
fn a_followed_file_moves_time_only_with_its_rows_unless_told() {
    let (waits, ticks) = (shell(), shell());
    let services = [(&waits, ""), (&ticks, " --silence stale")].map(|(shell, option)| {
        shell.write("p.adp", POLICY).write("d.jsonl", rows(0..10, |_| 100));
        shell.serve(&format!("p.adp --source file:d.jsonl{option}"))
    });
    events_to(&ticks, "1.2 overcurrent blind");
    waits.entry("monitors stand as the last row left them");
    assert_eq!(events(&waits), [""; 0]);
    assert_eq!(services[0].http("GET", "/health", &[], "").0, 503);
}

#[test]
fn a_wild_time_freezes_nothing() {
    for wild in [0, 1, 20] {
        let shell = shell();
        let text =
            [rows(0..wild, |_| 100), "{\"time\":9e7,\"current\":100}\n".into(), rows(wild..40, |at| at as i32 * 10)];
        shell.write("p.adp", POLICY).write("d.jsonl", text.concat());
        let service = shell.serve("p.adp --source file:d.jsonl");
        let expected = ["2.7 overcurrent alarm nominal -> critical", "2.7 overcurrent action cut()"];
        assert_eq!(events_to(&shell, expected[1]), expected);
        shell.entry("1 row set aside: no other row bears out a jump in time to 90000000 s");
        assert_eq!(service.status()["counters"]["wild_rows"], 1);
    }
}

#[test]
fn a_fault_between_two_passes_is_reported_after_the_dump_and_fires_nothing() {
    let (shell, (url, send)) = (shell(), udp());
    // The mode is sent once, so the dump can be judged only from where the first pass ended.
    let policy = POLICY.replace("critical > 250 mA", "when on { critical > 250 mA }\notherwise { critical > 900 mA }");
    shell.write(
        "p.adp",
        format!("channel on_: bool from \"on\" stale never\n{}", policy.replace("when on ", "when on_ ")),
    );
    bound(&shell, "dump_wait = '500 ms'");
    let service = shell.serve(&format!("s.toml --source {url}"));
    send(format!("{{\"time\":0,\"on\":true}}\n{}", rows(0..20, |_| 100)).as_bytes());
    events_to(&shell, "2.2 overcurrent blind");

    // The recorder plays back newest first, between live rows.
    for (live, start) in (6000..).zip((0..60).rev().map(|nth| nth * 100)) {
        send(rows(live..live + 2 - i64::from(live > 6000), |_| 100).as_bytes());
        send(rows(start..start + 100, |at| if (3095..3120).contains(&at) { 400 } else { 100 }).as_bytes());
        std::thread::sleep(Duration::from_millis(2));
    }
    shell.entry("1 new alarm; no action is taken on them");
    let past = shell.entries().into_iter().filter(|entry| entry["kind"] == "past" && entry["detail"]["past"] == true);
    let past: Vec<_> = past.map(|entry| entry["text"].as_str().unwrap().to_owned()).collect();
    let expected = [
        "in the past, 309.6 s  overcurrent  nominal -> critical  current = 400 mA > 250 mA when on_",
        "in the past, 309.6 s  overcurrent  withheld  cut(): the data is not live",
        "in the past, 312 s  overcurrent  critical -> nominal  current = 100 mA",
    ];
    assert_eq!(past, expected);
    assert!(!events(&shell).iter().any(|event| event.contains(" action ")) && !shell.path("cut").exists());

    let alarm = &service.status()["alarms"][0];
    assert_eq!(
        (&alarm["past"], &alarm["worst"], &alarm["state"]),
        (&true.into(), &"critical".into(), &"nominal".into())
    );
    let plot = service.get(&format!("/api/spacecraft/default/entries/{}/plot", alarm["entry"]));
    let (series, at) =
        (&plot["series"][0], plot["series"][0]["times"].as_array().unwrap().iter().position(|it| it == 0.0).unwrap());
    assert_eq!(
        [at - 2, at - 1, at, at + 24].map(|at| series["values"][at].as_f64().unwrap()),
        [100.0, 400.0, 400.0, 100.0]
    );
    assert_eq!(series["bounds"][0], serde_json::json!({ "severity": "critical", "value": 250.0 }));

    // The same dump again is no news.
    send(rows(3000..3200, |at| if (3095..3120).contains(&at) { 400 } else { 100 }).as_bytes());
    shell.entry("200 past rows from 300 s to 319.9 s: 0 new alarms");
}

#[test]
fn a_dump_knows_the_modes_although_no_silence_has_been_told_and_says_what_it_cannot_judge() {
    let shell = shell();
    let policy = POLICY.replace("critical > 250 mA", "when hot { critical > 250 mA }\notherwise { critical > 900 mA }");
    shell.write("p.adp", format!("channel hot: bool stale never\n{policy}"));
    bound(&shell, "source = 'file:d.jsonl'\ndumps = 'file:old.jsonl'\ndump_wait = '100 ms'");
    shell.write("d.jsonl", format!("{{\"time\":100,\"hot\":true}}\n{}", rows(1000..1020, |_| 100)));
    let service = shell.serve("s.toml");
    service.status_when("the pass is seen", |status| status["time"] == "101.9 s");
    shell.append("old.jsonl", rows(1020..1100, |at| if at / 10 == 105 { 400 } else { 100 }));
    assert!(shell.entry("80 past rows")["text"].as_str().unwrap().ends_with("1 new alarm; no action is taken on them"));
    shell.append("old.jsonl", rows(0..50, |_| 400));
    shell.entry("0 new alarms; no action is taken on them; never had the data to judge: overcurrent");
}

#[test]
fn a_dump_in_pieces_fires_nothing_although_its_dates_are_still_to_come() {
    let shell = shell();
    let rows = |seconds: std::ops::Range<i32>| -> String {
        let current = |at| if (50..55).contains(&at) { 400 } else { 100 };
        seconds.map(|at| format!("2200-01-01T00:{:02}:{:02}Z,{}\n", at / 60, at % 60, current(at))).collect()
    };
    bound(&shell, "source = 'file:d.csv'\ndump_wait = '15 s'");
    let _service = shell.write("p.adp", POLICY.replace("100 ms", "1 s")).serve("s.toml");
    shell.append("d.csv", format!("time,current\n{}", rows(0..60)));
    shell.entry("it waits for rows that come faster than life to end");
    shell.append("d.csv", rows(60..120)).entry("withheld; its data is");
    assert!(!shell.path("cut").exists());
}

#[test]
fn a_backlog_fires_only_what_is_fresh_and_leaves_what_stands_to_an_operator() {
    let shell = shell();
    shell.write("p.adp", POLICY).write("d.jsonl", rows(0..3000, |at| if at % 2000 < 1000 { 400 } else { 100 }));
    bound(&shell, "source = 'file:d.jsonl'");
    let service = shell.serve("s.toml");
    assert!(shell.entry("at 0.1 s: withheld")["text"].as_str().unwrap().ends_with(" old"));
    let held = shell.entry("old, and its cause still stands");
    assert_eq!((&held["detail"]["time"], shell.path("cut").exists()), (&"200.1 s".into(), false));
    assert_eq!(service.command(serde_json::json!({ "command": "approve", "action": held["detail"]["id"] })).0, 200);
    until("it is cut", || shell.path("cut").exists().then_some(()));
}

#[test]
fn a_fault_goes_to_an_operator_if_a_backlog_has_used_up_its_action() {
    for safeguard in ["at most 1 in 1 h", "irreversible"] {
        let shell = shell();
        let policy = POLICY.replace("id 1", &format!("id 1 {{ {safeguard} }}"));
        shell
            .write("p.adp", policy)
            .write("d.jsonl", rows(0..900, |at| if (9..400).contains(&at) { 100 } else { 400 }));
        bound(&shell, "source = 'file:d.jsonl'");
        let _service = shell.serve("s.toml");
        shell.entry("at 0.1 s: withheld");
        shell.entry("at 40.1 s: held; the policy counts it as taken, but it was never sent");
        assert!(!shell.path("cut").exists());
    }
}

#[test]
fn data_with_an_old_date_fires_nothing_unless_the_dates_are_simulated() {
    for (dates, outcome) in [("utc", "old by its date"), ("simulated", ": done")] {
        let shell = shell();
        let rows = (0..9).map(|at| format!("2020-01-01T00:00:00.{at}Z,400\n"));
        bound(&shell, &format!("source = 'file:d.csv'\ndates = '{dates}'"));
        let _service = shell.write("p.adp", POLICY).serve("s.toml");
        shell.write("d.csv", format!("time,current\n{}", rows.collect::<String>())).entry(outcome);
        assert_eq!(shell.path("cut").exists(), dates == "simulated");
    }
}

#[test]
fn a_clock_that_is_set_back_is_followed() {
    let (shell, (url, send)) = (shell(), udp());
    let service = shell.write("p.adp", POLICY).serve(&format!("p.adp --source {url}"));
    send(rows(90_000..90_010, |_| 100).as_bytes());
    events_to(&shell, "9001.2 overcurrent blind");
    let (start, mut sent) = (Instant::now(), 0);
    until("its rows are live again", || {
        let due = start.elapsed().as_millis() as i64 / 100;
        send(rows(std::mem::replace(&mut sent, due)..due, |_| 100).as_bytes());
        service.log().contains("its rows are live again").then_some(())
    });
    let at = sent + 100;
    send(rows(sent..at + 2, |own| if own < at { 100 } else { 400 }).as_bytes());
    events_to(&shell, &format!("{} overcurrent action cut()", (at + 1) as f64 / 10.0));
    assert_eq!(shell.adpc("journal state --verify").status, 0);
}
