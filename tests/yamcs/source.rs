//! What the source itself says.

use std::sync::Arc;

use adp_compiler::Target;
use adp_runtime::Program;
use adp_runtime::telemetry::Clock;
use adp_sources::{Framing, News, Setup};
use adp_tests::drive::artefact;
use adp_tests::heard::{Heard, setup};
use serde_json::{Value, json};

use crate::server::{PASSWORD, Yamcs, health, now_ms};

const BUS: &str = "channel bus: V from \"Bus\" stale never\n";

fn compiled(policy: &str) -> (Arc<Program>, Vec<String>) {
    let program = artefact(policy, Target::Ground).program().clone();
    let wanted = program.channels.iter().map(|channel| channel.column().into()).collect();
    (program.into(), wanted)
}

fn follow(address: &str, policy: &str) -> Heard {
    let (program, wanted) = compiled(policy);
    Heard::start(address, Setup { program, wanted, ..setup(Framing::Lines, None) }).unwrap()
}

fn until_up(heard: &Heard) {
    let news = std::iter::repeat_with(|| heard.next()).find(|news| !matches!(news, News::Down(_)));
    assert_eq!(news, Some(News::Up));
}

fn row(heard: &Heard) -> Value {
    serde_json::from_slice(&heard.arrival().bytes).unwrap()
}

fn date(ms: u64) -> String {
    Clock::Dates.show(ms as i64 * 1_000_000).to_string()
}

pub fn values_come_as_their_channels_read_them(yamcs: &mut Yamcs) {
    let policy = r#"enum Mode { SCIENCE = 0, SAFE_MODE = 1, OTHER = 7 }
channel bus: V from "/Sat/Bus" stale never
channel counts: int from "EPS001" raw u8 stale never
channel mode: Mode stale never
channel number: int from "/Sat/Mode" stale never
channel panel: mV from "Panel.volts" stale never
channel deployed: bool from "/Sat/Panel.deployed" stale never
channel cell: int from "Cells[1]" stale never
channel spin: rpm from "Spin" stale never
channel stamp: int from "Date" stale never
channel beacon: int from "Beacon" stale never
"#;
    let (heard, now) = (follow(&yamcs.address(), policy), now_ms());
    until_up(&heard);
    yamcs.send(now, &health(160, 0, 1.5));
    let mut expected = json!({
        "time": date(now), "/Sat/Bus (mV)": 8000.0, "EPS001": 160, "mode": "Safe mode", "/Sat/Mode": 0,
        "Panel.volts": 5000.0, "/Sat/Panel.deployed": true, "Cells[1]": 12, "Spin": 1.5, "Date": now,
    });
    assert_eq!(row(&heard), expected);

    // The bus is outside its valid range.
    yamcs.send(now + 1, &health(250, 7, f32::NEG_INFINITY));
    let changes = json!({
        "time": date(now + 1), "/Sat/Bus (mV)": "NaN", "EPS001": "NaN", "mode": 7, "/Sat/Mode": 7,
        "Spin": "-Infinity", "Date": now + 1,
    });
    expected.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    assert_eq!(row(&heard), expected);

    let (heard, now) = (follow(&yamcs.address(), "channel beacon: int stale never\n"), now_ms());
    until_up(&heard);
    yamcs.send(now, &[1, 42]);
    assert_eq!(row(&heard), json!({"time": date(now), "beacon": 42}));
    assert_eq!(row(&heard), json!({"time": date(now + 500), "beacon": "NaN"}));
}

pub fn what_cannot_be_read_is_said(yamcs: &mut Yamcs) {
    let policy = r#"channel absent: V stale never
channel count: int stale never
channel lost: V from "/Sat/Lost" stale never
channel bus: A from "Bus" stale never
channel panel: V stale never
channel kind: int stale never
"#;
    let (heard, now) = (follow(&yamcs.address(), policy), now_ms());
    heard.complains("`absent` is not read: Yamcs has no such parameter");
    heard.complains("/Sat/Camera/Count");
    heard.complains("`/Sat/Lost` is not read");
    heard.complains("is in mV, but the channel `bus` is in A");
    yamcs.send(now, &health(160, 0, 0.0));
    assert_eq!(row(&heard), json!({"time": date(now), "kind": 0}));
    heard.complains("`panel` is not read");

    follow(&yamcs.address().replace("/sat", "/moon"), BUS).is_down("moon");
    follow(&format!("{}/replay", yamcs.address()), BUS).is_down("replay");
}

pub fn a_new_policy_changes_the_subscription(yamcs: &mut Yamcs) {
    let heard = follow(&yamcs.address(), BUS);
    until_up(&heard);
    let (program, wanted) =
        compiled("channel bus: int from \"Bus\" raw u8 stale never\nchannel kind: int stale never\n");
    heard.source.learn(&program);
    heard.source.want(&wanted);
    let (row, now) = adp_tests::service::until("the new channel comes", || {
        let now = now_ms();
        yamcs.send(now, &health(160, 0, 0.0));
        Some((row(&heard), now)).filter(|(row, _)| row["kind"] == 0)
    });
    assert_eq!(row, json!({"time": date(now), "Bus": 160, "kind": 0}));
}

pub fn tls_passwords_and_tokens(yamcs: &mut Yamcs) {
    follow(&yamcs.address().replace(PASSWORD, "wrong"), BUS).is_down("401");
    let (folder, secure) = (yamcs.folder.path().display(), format!("yamcs+tls://127.0.0.1:{}/sat", yamcs.https));
    follow(&secure, BUS).is_down("UnknownIssuer");
    follow(&format!("{secure}?ca={folder}/ca.pem"), BUS).is_down("401");

    let granted = yamcs.request("auth/token", Some(&format!("grant_type=password&username=ops&password={PASSWORD}")));
    std::fs::write(format!("{folder}/token"), granted.unwrap()["access_token"].as_str().unwrap()).unwrap();
    let heard = follow(&format!("{secure}?ca={folder}/ca.pem&token-file={folder}/token"), BUS);
    until_up(&heard);
    yamcs.send(now_ms(), &health(160, 0, 0.0));
    assert_eq!(row(&heard)["Bus (mV)"], 8000.0);
}

pub fn a_restart_loses_no_event_and_renews_the_subscription(yamcs: &mut Yamcs) {
    let heard = follow(&yamcs.address(), BUS);
    until_up(&heard);
    yamcs.restart_instance();
    heard.is_down("");
    until_up(&heard);
    yamcs.send(now_ms(), &health(100, 0, 0.0));
    assert_eq!(row(&heard)["Bus (mV)"], 5000.0);

    yamcs.kill();
    heard.is_down("the connection was lost");
    let (now, severities) = (now_ms(), ["watch", "warning", "distress", "critical", "severe", "nominal"]);
    heard.source.tell(&json!({"monitor": "waits", "kind": "alarm", "to": "severe", "shadow": true}).to_string());
    for to in severities {
        heard.source.tell(&json!({"time": date(now), "monitor": "waits", "kind": "alarm", "to": to}).to_string());
    }
    let fault = std::iter::repeat_with(|| heard.next()).find(|news| !matches!(news, News::Down(_)));
    assert!(matches!(fault, Some(News::Fault(what)) if what.contains("events wait to be posted")));
    yamcs.spawn();
    until_up(&heard);
    let events = yamcs.events("waits", 6);
    let severities: Vec<_> = events.iter().map(|event| event["severity"].as_str().unwrap()).collect();
    assert_eq!(severities, ["WATCH", "WARNING", "DISTRESS", "CRITICAL", "SEVERE", "INFO"]);
    yamcs.send(now_ms(), &health(120, 0, 0.0));
    assert_eq!(row(&heard)["Bus (mV)"], 6000.0);
}
