//! `adpc deploy`, against a real service.

use adp_tests::command::{Outcome, Shell};
use adp_tests::service::{Service, until};
use serde_json::{Value, json};

/// `slow` needs 10 s of a high `x`, so it shows whether its state was kept.
fn policy(bound: u32) -> String {
    format!(
        "channel x: V stale after 1 h\nchannel y: V stale after 1 h\n\
         limit slow on x {{\n warning > 5 V\n persist 10 s\n}}\nlimit quick on y {{ critical > {bound} V }}\n"
    )
}

fn started() -> (Shell, Service) {
    let shell = crate::shell();
    shell.write("old.adp", policy(9)).write("new.adp", policy(3)).write("d.csv", "time,x,y\n");
    let service = shell.serve("old.adp --source file:d.csv");
    feed(&shell, &service, "0,7,0\n4,7,0\n");
    (shell, service)
}

/// Waits until the engine has seen these rows.
fn feed(shell: &Shell, service: &Service, rows: &str) {
    shell.append("d.csv", rows);
    let time = format!("{} s", rows.lines().last().unwrap().split(',').next().unwrap());
    service.status_when("the rows are seen", |status| status["time"] == time);
}

fn alarms(service: &Service) -> Vec<String> {
    let entries = service.get("/api/spacecraft/default/entries?kind=event");
    let events = entries.as_array().unwrap().iter().map(|entry| &entry["detail"]).filter(|it| it["kind"] == "alarm");
    events.map(|it| format!("{} {} {}", it["time"], it["monitor"], it["to"]).replace('"', "")).collect()
}

#[track_caller]
fn says(outcome: Outcome, status: i32, words: &str) {
    let text = if status == 0 { &outcome.stdout } else { &outcome.stderr };
    assert!(outcome.status == status && text.contains(words), "{}", outcome.transcript());
}

#[test]
fn unchanged_monitors_keep_their_state_through_a_deployment_and_its_rollback() {
    let (shell, service) = started();
    let old = service.status()["policy"].clone();
    says(shell.adpc("deploy new.adp --state state"), 0, "1 monitor unchanged; changed: quick");
    feed(&shell, &service, "5,7,4\n6,7,0\n");
    says(shell.adpc("deploy --rollback --state state"), 0, "default: rolled back");
    feed(&shell, &service, "7,7,4\n10,7,4\n");
    assert_eq!(alarms(&service), ["5 quick critical", "6 quick nominal", "10 slow warning"]);
    let status = service.status();
    assert_eq!(status["policy"], old);
    let plot = service.get(&format!("/api/spacecraft/default/entries/{}/plot", status["alarms"][0]["entry"]));
    let times = plot["series"][0]["times"].as_array().unwrap();
    assert_eq!(json!([times.first(), times.last()]), json!([-10.0, 0.0]), "the plot spans both changes");
    says(shell.adpc("deploy --rollback --state state"), 2, "default: there is no deployment to roll back");
}

#[test]
fn what_is_bad_leaves_the_old_policy_running() {
    let (shell, service) = started();
    let old = service.status()["policy"].clone();
    assert_eq!(shell.adpc("build new.adp -o new.adpg").status, 0);
    let mut damaged = std::fs::read(shell.path("new.adpg")).unwrap();
    *damaged.last_mut().unwrap() ^= 1;
    says(
        shell.write("damaged.adpg", &damaged).adpc("deploy damaged.adpg --state state"),
        2,
        "this artefact is refused",
    );
    let token = format!("Authorization: Bearer {}", service.token());
    for bytes in [&damaged[..], &damaged[..20], b"", policy(3).as_bytes()] {
        assert_eq!(service.http("POST", "/api/spacecraft/default/deploy", &[&token], bytes).0, 409);
    }
    says(
        shell
            .write("p.adp", policy(3) + "rule never { warning when y > 2 V and y < 1 V }")
            .adpc("deploy p.adp --state state"),
        1,
        "never",
    );
    says(shell.write("p.adp", policy(3).replace('y', "z")).adpc("deploy p.adp --state state"), 2, "`z`");
    feed(&shell, &service, "5,7,4\n10,7,4\n");
    assert_eq!((alarms(&service), &service.status()["policy"]), (vec!["10 slow warning".into()], &old));
    says(shell.adpc("deploy new.adpg --state state"), 0, "changed: quick");
}

#[test]
fn a_candidate_shows_its_differences_until_it_is_promoted_or_discarded() {
    let (shell, service) = started();
    says(shell.adpc("deploy --differences --state state"), 2, "no spacecraft has a candidate");
    says(shell.adpc("deploy new.adp --shadow --state state"), 0, "in shadow");
    feed(&shell, &service, "5,7,4\n6,7,0\n10,7,0\n");
    let differences = shell.adpc("deploy --differences --state state").stdout;
    let lines: Vec<_> = differences.lines().collect();
    assert!(lines.len() == 3 && lines[0].ends_with("has 2 differences"), "{differences}");
    assert!(lines[1].starts_with("  only in the candidate, 5 s  quick"), "{differences}");
    assert_eq!(alarms(&service), ["10 slow warning"]);

    says(shell.adpc("deploy --discard --state state"), 0, "discarded");
    says(shell.adpc("deploy new.adp --shadow --state state"), 0, "in shadow");
    assert!(shell.adpc("deploy --differences --state state").stdout.ends_with("has 0 differences\n"));
    says(shell.adpc("deploy --promote --state state"), 0, "deployed");
    feed(&shell, &service, "12,7,4\n");
    assert_eq!(alarms(&service), ["10 slow warning", "12 quick critical"]);
    assert_eq!(service.status()["candidate"], Value::Null);
}

#[test]
fn a_command_for_a_policy_that_a_colleague_has_replaced_is_refused() {
    let (shell, service) = started();
    let hash = |key: &str| service.status()[key].as_str().unwrap().to_owned();
    says(shell.adpc("deploy new.adp --shadow --state state"), 0, "in shadow");
    let (old, seen) = (hash("policy"), hash("candidate"));
    says(shell.write("other.adp", policy(4)).adpc("deploy other.adp --shadow --state state"), 0, "in shadow");
    let other = hash("candidate");
    for job in ["promote", "discard"] {
        says(shell.adpc(&format!("deploy --{job} --hash {seen} --state state")), 2, &format!("candidate is {other}"));
    }
    assert_eq!([hash("policy"), hash("candidate")], [old.clone(), other.clone()]);
    says(shell.adpc(&format!("deploy --promote --hash {seen} --hash {other} --state state")), 0, "deployed");

    // Two operators both undo one deployment.
    says(shell.adpc("deploy new.adp --state state"), 0, "deployed");
    let rollback = json!({ "command": "rollback", "hash": hash("previous") });
    assert_eq!([(); 2].map(|()| service.command(rollback.clone()).0), [200, 409]);
    assert_eq!([hash("policy"), hash("previous")], [other, old]);
}

#[test]
fn each_spacecraft_gets_its_own_constants_or_none_gets_any() {
    let fleet = |tables: &str| {
        format!("const MOST = 9 V\n{tables}\nchannel x: V stale after 1 h\nlimit high on x {{ critical > MOST }}\n")
    };
    let shell = crate::shell();
    shell.write("old.adp", fleet("")).write("A.csv", "time,x\n").write("B.csv", "time,x\n");
    shell.write("s.toml", "policy = 'old.adp'\nsource = 'file:{spacecraft}.csv'\n[spacecraft.A]\n[spacecraft.B]\n");
    let service = shell.serve("--config s.toml");
    let status = |name: &str| service.get(&format!("/api/spacecraft/{name}"));
    let (old, a) = (status("A")["policy"].clone(), "spacecraft A { const MOST = 2 V }");

    says(shell.write("p.adp", fleet(a)).adpc("deploy p.adp --state state"), 2, "but not B; nothing was deployed");
    says(
        shell
            .write("p.adp", fleet(&format!("{a}\nspacecraft B {{ const MOST = 4 s }}")))
            .adpc("deploy p.adp --state state"),
        1,
        "error",
    );
    shell.write("p.adp", fleet(&format!("{a}\nspacecraft B {{ const MOST = 4 V }}")));
    says(shell.adpc("deploy p.adp --state state --spacecraft A --spacecraft C"), 2, "no spacecraft \"C\"; it has A, B");
    assert_eq!([&status("A")["policy"], &status("B")["policy"]], [&old; 2]);
    says(shell.adpc("deploy p.adp --state state --spacecraft B"), 0, "B: deployed");
    assert_eq!(status("A")["policy"], old);
    says(shell.adpc("deploy p.adp --state state"), 0, "A: deployed");
    for (name, why) in [("A", "> 2 V"), ("B", "> 4 V")] {
        shell.append(&format!("{name}.csv"), "0,5\n1,5\n");
        let own = until("it fires", || status(name)["alarms"][0]["why"].as_str().map(str::to_owned));
        assert!(own.contains(why), "{own}");
    }
}

#[test]
fn a_token_goes_only_to_the_service_that_it_is_for() {
    let (shell, service) = started();
    let words = format!("deploy new.adp --url {}", service.url().unwrap());
    says(shell.adpc(&words), 2, "this needs a token");
    says(shell.write("mine", "wrong").adpc(&format!("{words} --token-file mine")), 2, "this token is wrong");
    let alice = shell.adpc("token state alice").stdout;
    assert!(shell.command(words.split(' ')).env("ADP_TOKEN", alice).output().unwrap().status.success());
    assert_eq!(shell.entry("deployed")["detail"]["by"], "alice");
    drop(service);
    // Its port may be someone else's by now.
    says(shell.adpc("deploy new.adp --state state"), 2, "no `adpc serve` is running in this folder");
}
