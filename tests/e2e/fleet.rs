//! `adpc run` over several spacecraft or recordings, and that no command takes several for one.

mod columns;

use adp_tests::command::{Outcome, Shell};

const POLICY: &str = "const MOST = 5 V\nchannel v: V every 1 s\nlimit high on v { critical > MOST }\n";
const LOW: &str = "time,v\n0,1\n1,4\n2,1\n";
const HIGH: &str = "time,v\n0,1\n1,9\n2,1\n";

fn shell() -> Shell {
    let shell = crate::shell();
    shell.write("p.adp", POLICY).write("low.csv", LOW).write("high.csv", HIGH);
    shell.write("own.adp", format!("{POLICY}spacecraft A {{}}\nspacecraft B {{ const MOST = 3 V }}\n"));
    shell
}

/// The JSON Lines of a run alone, as they are in a fleet.
fn labelled(shell: &Shell, words: &str, key: &str, name: &str) -> String {
    let alone = shell.adpc(&format!("run {words} --format jsonl"));
    assert_eq!(alone.status, 0, "{}", alone.stderr);
    alone.stdout.lines().map(|line| format!("{{\"{key}\":\"{name}\",{}\n", &line[1..])).collect()
}

#[track_caller]
fn says(outcome: &Outcome, status: i32, text: &str) {
    assert!(outcome.status == status && outcome.stderr.contains(text), "{}", outcome.transcript());
}

#[test]
fn each_argument_is_a_recording_in_all_formats() {
    let shell = shell();
    shell
        .write("=pass/1.csv", "time,v\n0,9\n")
        .write("=pass/b/2.csv", "time,v\n9,\n")
        .write("none.csv", "time,v\n0,\n");
    let run = |format| shell.adpc(&format!("run p.adp none.csv low.csv high.csv =pass --each --format {format}"));
    insta::assert_snapshot!(["table", "csv"].map(|format| run(format).transcript()).concat());
    let alone = ["=pass", "high.csv", "low.csv", "none.csv"];
    assert_eq!(run("jsonl").stdout, alone.map(|it| labelled(&shell, &format!("p.adp {it}"), "recording", it)).concat());
}

#[test]
fn a_folder_is_its_telemetry() {
    let shell = shell();
    shell.write("d/a/x.csv", "time,v\n0,1\n1,9\n").write("d/b.jsonl", "{\"time\":2,\"v\":1}\n").write("d/notes.md", "");
    shell.write("d/_SUCCESS", "").write("d/.x.csv.crc", "\0").write("d/_temporary/x.csv", "time,v\n7,9\n");
    for (target, link) in [("..", "d/a/up"), ("a", "d/latest"), ("gone", "d/.lock")] {
        std::os::unix::fs::symlink(target, shell.path(link)).unwrap();
    }
    let outcome = shell.adpc("run p.adp d --format jsonl");
    assert_eq!(outcome.stdout, shell.adpc("run p.adp high.csv --format jsonl").stdout);
    says(&outcome, 0, "looping link: `a/up`, `latest/up`, `notes.md`\n");
    says(&outcome, 0, "d/latest/x.csv: passed over, since the same file has been read");
    assert_eq!(shell.adpc("trace p.adp d --signal v").stdout, shell.adpc("trace p.adp high.csv --signal v").stdout);
    says(&shell.write("e/_SUCCESS", "").adpc("run p.adp e"), 2, "e: this folder has no files of telemetry");
}

#[test]
fn an_archive_is_run_by_spacecraft_whatever_the_jobs() {
    let (shell, mut expected) = (shell(), String::new());
    for craft in 10..40 {
        for day in 0..2 {
            // The first takes longest, so that later ones must wait for it.
            let rows =
                (0..if craft == 10 { 5000 } else { 20 }).map(|n| format!("{},{}\n", day * 5000 + n, n * craft % 7));
            shell.write(
                &format!("a/day={day}/spacecraft=S%20{craft}/0.csv"),
                format!("time,v\n{}", rows.collect::<String>()),
            );
        }
        let folders = format!("p.adp a/day=0/spacecraft=S%20{craft} a/day=1/spacecraft=S%20{craft}");
        expected += &labelled(&shell, &folders, "spacecraft", &format!("S {craft}"));
    }
    let runs = ["-j 1", "-j 7", "--engine table", "--by spacecraft"];
    let runs = runs.map(|more| shell.adpc(&format!("run p.adp a --format jsonl {more}")));
    assert!(expected.len() > 10_000 && runs.iter().all(|run| run.stdout == expected && run.stderr == runs[0].stderr));

    let two = "a/day=0/spacecraft=S%2011/0.csv a/day=0/spacecraft=S%2012/0.csv";
    says(&shell.adpc(&format!("run p.adp {two}")), 0, "\nS 12: 20 frames");
    says(&shell.adpc(&format!("trace p.adp {two} --signal v")), 2, "both `S 11` and `S 12` are in one recording");
    says(&shell.adpc("run p.adp a --by day"), 2, "both `S 10` and `S 11` are in one recording");
    says(&shell.adpc("run p.adp a --report r.html"), 2, "--report and --checkpoint are for one spacecraft");
    says(&shell.write("a/stray.csv", LOW).adpc("run p.adp a"), 2, "a/stray.csv: it is in no folder `spacecraft=NAME`");
}

#[test]
fn each_spacecraft_has_its_constants_and_fails_alone() {
    let shell = shell();
    shell.write("a/A/0.csv", LOW).write("a/AA/0.csv", LOW).write("a/B/0.csv", LOW).write("a/0/0.csv", "");
    let b = labelled(&shell, "own.adp low.csv --spacecraft B", "spacecraft", "B");
    let all = shell.adpc("run own.adp a --by craft --format jsonl --fail-on critical");
    assert!(b.contains("critical") && all.stdout == b);
    says(&all, 2, "error: AA: own.adp: it does not declare this spacecraft, only A, B\n");
    says(&all, 2, "error: B: a monitor reached critical\nerror: 2 of 4 could not be run\n");
    says(&shell.adpc("run p.adp a --by craft"), 2, "error: 0: a/0/0.csv: the file is empty\nA: 3 frames");

    let only = shell.adpc("run own.adp a --by craft --spacecraft B --format jsonl --fail-on critical");
    assert_eq!((only.status, only.stdout), (1, b));
    says(&shell.adpc("run p.adp a --by craft --spacecraft AA --fail-on critical"), 0, "AA: 3 frames");
    says(&shell.adpc("run p.adp a --by craft --spacecraft C"), 2, "no spacecraft `C`; it has `0`, `A`, `AA`, `B`");
    says(&shell.adpc("run p.adp low.csv --by craft"), 2, "there is no partition or column `craft`");
    says(&shell.adpc("run p.adp low.csv --spacecraft A"), 2, "declares no spacecraft and the data names none");
}

#[test]
fn commands_and_periods_are_each_spacecrafts_own() {
    let shell = shell();
    shell.write("a/spacecraft=A/0.csv", HIGH).write("a/spacecraft=B/0.csv", HIGH);
    shell.write("c.csv", "time,spacecraft,command,monitor\n0.5,B,disable,high\n");
    let run = |more: &str| shell.adpc(&format!("run p.adp a --format jsonl {more}"));
    let alarms = ["1 high alarm nominal -> critical", "2 high alarm critical -> nominal"];
    assert_eq!(run("--commands c.csv").events(), [alarms[0], alarms[1], "0.5 high disabled"]);
    assert_eq!(run("--commands c.csv --spacecraft A").events(), alarms);
    assert_eq!(run("--from 1.5").events(), [alarms[1]; 2]);
    says(&run("--from 1.5"), 0, "B: already standing just before 1.5 s:\n  high: critical since 1 s");
    for (commands, refusal) in [
        ("time,command,monitor\n0,disable,high\n", "`monitor` and `spacecraft`"),
        ("time,command,monitor,spacecraft\n0,disable,high,\n", "line 2: the command does not name its spacecraft"),
        ("time,command,monitor,spacecraft\n0,disable,high,C\n", "line 2: the data has no spacecraft `C`"),
    ] {
        shell.write("c.csv", commands);
        says(&run("--commands c.csv"), 2, refusal);
    }
    shell.write("c.csv", "time,command,monitor,spacecraft\n0,disable,high,A\n0,disable,high,B\n");
    says(&shell.adpc("run p.adp high.csv --commands c.csv"), 2, "line 3: both `A` and `B`");
}
