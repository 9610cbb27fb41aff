//! What a release has stored must open in every later one. `tests/golden/` has a folder of such files for each.
//!
//! `ADP_GOLDEN=NAME cargo test --workspace --test e2e golden -- --ignored` adds a folder, all but the pickle that
//! `tests/python/test_engine.py` describes. Never change one that is there.

use std::path::Path;

use adp_tests::command::Shell;
use adp_tests::repo;
use adp_tests::served::Motor;

use crate::board::lab::{LIMITS, Lab};
use crate::serve::journal_is;
use crate::shell;

/// With the limits, it has each kind of thing that an artefact, a lock file or a checkpoint holds.
const RULES: &str = r#"
model shape = autoencoder(current, window: 8 samples, layers: [4, 2], precision: int8)
model pair = pca(current, voltage, window: 4 samples, components: 2)
cases past = features(current, window: 4 samples) from "cases.csv"

/// The current has left its usual shape.
rule odd {
    warning when shape.score > shape.threshold or pair.score > pair.threshold
    persist 200 ms
    clear after 1 s
    compare with past
}
rule drifting {
    watch when mean(current, 30 samples) - median(current, 9 samples) > std(current, 3 s, at most 40 samples)
    warning when held(max(current, 20 samples) > ewma(current, 10 samples) + 50 mA, 2 s)
    critical when count(voltage > 3 V, 1 min, at most 8) > 1 and once(abs(rate(voltage)) > 5 V/s, 5 s)
    on critical after 1 s do cut_power(0)
}
"#;
const CASES: &str = "file,start,end,tag,name,done\ndata.csv,25,27,jam,the first jam,cut the power\n";
const SERVE: &str = "p.ground --source file:live.csv";
const LOG: &str = "board log --from log.bin --policy p.board";

fn copy(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        match entry.path() {
            path if path.is_dir() => copy(&path, &to.join(entry.file_name())),
            path => _ = std::fs::copy(path, to.join(entry.file_name())).unwrap(),
        }
    }
}

/// The words that explain an event may change, and what happened may not.
fn happened(shell: &Shell, words: &str) -> String {
    let outcome = shell.adpc(&format!("{words} --format jsonl"));
    assert_eq!(outcome.status, 0, "{words}: {}", outcome.stderr);
    outcome.events().join("\n") + "\n"
}

#[test]
fn what_each_release_stored_still_opens() {
    let releases: Vec<_> = repo("tests/golden").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!releases.is_empty());
    for release in releases {
        let shell = shell();
        copy(&release, &shell.path(""));
        for policy in ["p.adp", "p.ground", "p.board"] {
            assert_eq!(happened(&shell, &format!("run {policy} data.csv")), shell.read("events.txt"), "{policy}");
        }
        assert!(shell.adpc("run p.adp data.csv").stdout.contains("past cases"));
        assert_eq!(happened(&shell, LOG), shell.read("logged.txt"));
        assert_eq!(happened(&shell, "journal state"), shell.read("journalled.txt"));

        // The service goes on from its checkpoint, in the middle of its windows and its alarms.
        let _service = shell.write("live.csv", shell.read("data.csv")).serve(SERVE);
        journal_is(&shell, "p.ground data.csv");
    }
}

#[test]
#[ignore = "it adds a release's files to the repository"]
fn store_a_release() {
    let release = repo("tests/golden").join(std::env::var("ADP_GOLDEN").expect("ADP_GOLDEN names the folder"));
    assert!(!release.exists());
    let lab = Lab::new(false);
    let shell = &lab.shell;
    // These readings are in mA, and the board's are raw.
    let limits = LIMITS.replace(" raw i16 calibrate polynomial [0 mA, 1.25 mA]", "");
    shell.write("p.adp", limits + RULES).write("cases.csv", CASES);
    shell.copy("data.csv", repo("policies/recordings/lysis_simulated.csv"));
    lab.ok("fit p.adp data.csv --between 0 24", "models.lock");
    lab.ok("build p.adp -o p.ground", "");
    lab.ok("build p.adp --board b.toml -o p.board", "");
    shell.write("events.txt", happened(shell, "run p.adp data.csv"));

    lab.ok("board upload p.board PORT --board b.toml", "sent");
    lab.ok("board send mode=LYSING PORT --policy p.board", "");
    lab.run(Motor::Wet, 10);
    lab.run(Motor::Dry, 10);
    lab.ok("board log PORT --policy p.board -o pass", "");
    shell.copy("log.bin", shell.path("pass/log.bin")).write("logged.txt", happened(shell, LOG));

    let data = shell.read("data.csv");
    let service = shell.write("live.csv", &data[..=data.find("\n27.0,").unwrap()]).serve(SERVE);
    service.status_when("the first part is seen", |status| {
        status["time"].as_str().is_some_and(|it| it.starts_with("26."))
    });
    assert_eq!(service.stop(), Some(0));
    shell.write("journalled.txt", happened(shell, "journal state"));

    copy(&shell.path("p.models"), &release.join("p.models"));
    std::fs::create_dir_all(release.join("state/default")).unwrap();
    let results = ["events.txt", "logged.txt", "journalled.txt"];
    assert!(results.iter().all(|name| shell.read(name).contains("alarm")));
    let stored = ["p.adp", "cases.csv", "data.csv", "p.ground", "p.board", "log.bin", "state/default/journal.sqlite"];
    for name in stored.iter().chain(&results) {
        std::fs::copy(shell.path(name), release.join(name)).unwrap();
    }
}
