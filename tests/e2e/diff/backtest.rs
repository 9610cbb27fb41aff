//! Both policies on one recording.

use super::json;
use crate::shell;

const OLD: &str = "channel i: mA every 1 s
action cut() id 1
limit high on i { critical > 250 mA on critical do cut() }
limit low on i { warning < 10 mA }
";
/// It reads the same column under another name and in another unit, and one more.
const NEW: &str = "channel load: A from \"i\" every 1 s
channel v: V every 1 s
action cut() id 1
limit high on load { critical > 300 mA on critical do cut() }
limit low on load { warning < 10 mA }
limit sag on v { warning < 3 V }
";
/// At 1 s only the old bound is passed. From 4 s, the new is passed a second later. At 8 s both are passed at once.
const DATA: &str = "time [s],i [mA],v\n0,100,5\n1,260,5\n2,100,5\n3,5,5\n4,270,5\n5,350,5\n6,100,2\n7,100,5\n8,400,5\n";

#[test]
fn alarms_and_actions_are_gained_lost_and_moved() {
    let shell = shell();
    shell.write("old.adp", OLD).write("new.adp", NEW).write("d.csv", DATA);
    let text = shell.adpc("diff old.adp new.adp d.csv --report r.html");
    let markdown = shell.adpc("diff old.adp new.adp d.csv --format markdown").stdout;
    let from = |text: &str, start: &str| text[text.find(start).unwrap_or_else(|| panic!("{text}"))..].to_owned();
    insta::assert_snapshot!(from(&(text.stdout + &text.stderr), "on 9 frames") + &from(&markdown, "### On 9 frames"));
    assert!(shell.read("r.html").contains("alarms: 1 gained, 1 lost, 1 moved, 2 the same"));

    let all = json(&shell.adpc("diff old.adp new.adp d.csv --format json"));
    assert_eq!(all["backtest"]["actions"], serde_json::json!({ "gained": 0, "lost": 1, "moved": 1, "same": 1 }));
    assert_eq!(all["backtest"]["events"][0]["old"], serde_json::json!({ "time": 1, "until": 2 }));
}

#[test]
fn commands_reach_both_and_bad_input_is_refused() {
    let shell = shell();
    shell.write("old.adp", OLD).write("new.adp", NEW).write("d.csv", DATA).write("short.csv", "time,i\n0,1\n");
    shell.write("c.csv", "time,command,monitor\n0,disable,high\n");
    let all = json(&shell.adpc("diff old.adp new.adp d.csv --commands c.csv --format json"));
    assert_eq!(all["backtest"]["events"].as_array().unwrap().len(), 1);

    let missing = shell.adpc("diff old.adp new.adp short.csv");
    assert!(missing.status == 2 && missing.stderr.contains("`v`"), "{}", missing.transcript());
    shell.write("bad.adp", "limit").write("bad.bin", "ADPG");
    let cases = [
        "old.adp gone.adp",
        "old.adp bad.bin",
        "old.adp new.adp d.csv --report d.csv",
        "old.adp new.adp --spacecraft A",
        "bad.adp old.adp",
    ];
    assert_eq!(cases.map(|words| shell.adpc(&format!("diff {words}")).status), [2, 2, 2, 2, 1]);
}
