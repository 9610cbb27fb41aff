//! `adpc serve` between Yamcs's parameters and its events.

use std::time::Duration;

use adp_tests::command::Shell;
use adp_tests::service::until;

use crate::server::{PASSWORD, Yamcs, health, now_ms};

const POLICY: &str = r#"enum Mode { SAFE_MODE = 0, SCIENCE = 1 }
channel bus: V from "/Sat/Bus" stale after 1 h
channel mode: Mode stale after 1 h
rule weak { critical when mode == SCIENCE and bus < 7 V }
"#;
const ADDED: &str = r#"channel counts: int from "Panel.volts" raw u8 stale after 1 h
rule bright { distress when counts == 100 }
"#;

pub fn parameters_come_in_and_alarms_go_back(yamcs: &mut Yamcs) {
    let shell = Shell::new(env!("CARGO_BIN_EXE_adpc-under-test"));
    shell.write("p.adp", POLICY).write("more.adp", format!("{POLICY}{ADDED}"));
    let service = shell.serve(&format!("p.adp --source {}", yamcs.address()));
    service.status_when("it has subscribed", |status| status["sources"][0]["state"] == "up");
    let send = |yamcs: &mut Yamcs, bus, mode| {
        std::thread::sleep(Duration::from_millis(100));
        yamcs.send(now_ms(), &health(bus, mode, 0.0));
    };
    for (bus, mode) in [(160, 1), (160, 1), (130, 0), (130, 1), (160, 1), (250, 1), (160, 1)] {
        send(yamcs, bus, mode);
    }

    let events = yamcs.events("weak", 4);
    let said = events.iter().map(|it| format!("{} {}", it["severity"], it["message"]).replace('"', ""));
    let said: Vec<_> = said.collect();
    let starts = ["CRITICAL weak is critical", "INFO weak is nominal", "WATCH weak is blind", "INFO weak is sighted"];
    assert!(said.len() == 4 && said.iter().zip(starts).all(|(said, start)| said.starts_with(start)), "{said:?}");
    assert!(said[0].contains("6.5 V"), "{said:?}");
    let journal = shell.adpc("journal state --format jsonl");
    let date = |text: &str| adp_runtime::telemetry::Clock::recognise(text.as_bytes()).unwrap();
    let journalled: Vec<_> = journal.events().iter().map(|event| date(event.split(' ').next().unwrap())).collect();
    assert_eq!(journalled, events.iter().map(|it| date(it["generationTime"].as_str().unwrap())).collect::<Vec<_>>());

    let deployed = shell.adpc("deploy more.adp --state state");
    assert_eq!(deployed.status, 0, "{}", deployed.transcript());
    until("the new rule reads its raw counts", || {
        send(yamcs, 160, 1);
        shell.adpc("journal state --format jsonl").stdout.contains("distress").then_some(())
    });
    assert_eq!(yamcs.events("bright", 1)[0]["severity"], "DISTRESS");
    let shown = [service.log(), service.status().to_string(), shell.adpc("journal state --all").stdout];
    assert!(shown.iter().all(|text| !text.contains(PASSWORD)));
}
