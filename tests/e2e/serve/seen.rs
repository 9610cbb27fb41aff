//! An operator answers for what they saw, and sees what they answer for.

use serde_json::{Value, json};

use super::{POLICY, rows};
use crate::shell;

fn seen(alarm: &Value) -> Value {
    json!({ "monitor": alarm["monitor"], "entry": alarm["entry"] })
}

#[test]
fn alarms_are_acknowledged_together_but_for_one_that_has_grown_worse() {
    let shell = shell();
    let limits: String = (0..600).map(|nth| format!("limit l{nth} on x {{ warning > 1 V }}\n")).collect();
    let worse = "limit worse on x {\nwarning > 1 V\ncritical > 5 V\nshadow\n}";
    shell.write("p.adp", format!("channel x: V stale after 1 h\n{worse}\n{limits}"));
    let service = shell.write("d.csv", "time,x\n0,0\n1,2\n").serve("p.adp --source file:d.csv");
    let before = service.status_when("all are raised", |status| status["time"] == "1 s");
    let before = before["alarms"].as_array().unwrap();
    let in_shadow: Vec<_> = before.iter().filter(|alarm| alarm["shadow"] == true).collect();
    assert!(in_shadow.len() == 1 && in_shadow[0]["monitor"] == "worse");
    shell.append("d.csv", "2,6\n");
    let worse = service.status_when("it is worse", |status| status["time"] == "2 s")["alarms"][0].clone();

    let one = |alarm: &Value| json!({ "command": "acknowledge", "monitor": "worse", "entry": alarm["entry"] });
    let (status, answer) = service.command(one(in_shadow[0]));
    assert!(status == 409 && answer.contains("it became critical at 2 s"), "{answer}");
    let many = |alarms: Vec<Value>| service.command(json!({ "command": "acknowledge_many", "alarms": alarms }));
    assert_eq!([many(vec![]).0, many(vec![seen(in_shadow[0])]).0], [409; 2]);
    let (_, answer) = many(before.iter().map(seen).collect());
    assert!(answer.contains("acknowledged 600 alarms") && answer.contains("but not 1 alarm (worse)"), "{answer}");
    let commands = service.get("/api/spacecraft/default/entries?kind=command");
    let lengths = [&commands, &commands[0]["detail"]["alarms"], &commands[0]["detail"]["left"]];
    assert_eq!(lengths.map(|list| list.as_array().unwrap().len()), [1, 600, 1]);

    drop(service);
    let service = shell.serve("p.adp --source file:d.csv");
    let alarms = service.status()["alarms"].as_array().unwrap().clone();
    assert_eq!(alarms.iter().filter(|alarm| alarm["acknowledged_by"].is_null()).collect::<Vec<_>>(), [&worse]);
    assert_eq!(service.command(one(&worse)).0, 200);
}

#[test]
fn an_action_that_waits_for_approval_says_when_its_cause_is_over() {
    let shell = shell();
    shell.write("s.toml", "policy = 'p.adp'\n[action.cut]\nprogram = ['true']\napproval = true\n");
    let _service = shell.write("p.adp", POLICY).serve("s.toml --source file:d.jsonl");
    shell.append("d.jsonl", rows(0..5, |_| 400)).entry("held; it needs approval");
    shell.append("d.jsonl", rows(5..9, |_| 100)).entry("held; it needs approval, and its cause is over");
}
