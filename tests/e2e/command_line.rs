//! The commands: their output, their streams and their exit statuses.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use adp_tests::command::Shell;
use adp_tests::repo;

use crate::shell;

const BROKEN: &str = "channel t: °C\nlimit hot on t { warning > 50 }\n";

fn lysis() -> Shell {
    let shell = shell();
    shell.example("p", "lysis_motor").copy("d.csv", repo("policies/recordings/lysis_simulated.csv"));
    shell
}

#[test]
fn check_has_four_formats() {
    let shell = lysis();
    shell.write("a,b.adp", BROKEN);
    assert_eq!(
        shell.adpc("check p.adp").transcript(),
        "status 0\n--- stdout\n--- stderr\nchecked 1 file: 0 errors, 0 warnings\n"
    );
    for format in ["human", "json", "github"] {
        insta::assert_snapshot!(format, shell.adpc(&format!("check p.adp a,b.adp --format {format}")).transcript());
    }
    let mut log: serde_json::Value = serde_json::from_str(&shell.adpc("check a,b.adp --format sarif").stdout).unwrap();
    assert_eq!(log["runs"][0]["tool"]["driver"]["rules"].take().as_array().unwrap().len(), adp_lang::Code::ALL.len());
    insta::assert_snapshot!("sarif", format!("{log:#}"));
}

#[test]
fn the_exit_status_tells_a_bad_policy_from_bad_usage() {
    let shell = lysis();
    shell
        .write("broken.adp", BROKEN)
        .write("latin1.adp", b"\n// \xb0C")
        .write("none.csv", "time,mode,voltage,current\n0,,,\n");
    for (words, status) in [
        ("run p.adp d.csv", 0),
        ("run p.adp d.csv --fail-on severe", 0),
        ("run p.adp d.csv --fail-on critical", 1),
        ("run p.adp none.csv", 0),
        ("run p.adp none.csv --fail-on severe", 1),
        ("run broken.adp d.csv", 1),
        ("build broken.adp -o out", 1),
        ("check broken.adp missing.adp", 2),
        ("check latin1.adp", 2),
        ("run p.adp missing.csv", 2),
        ("run p.adp p.models", 2),
        ("run p.adp", 2),
        ("run p.adp d.csv --fail-on bad", 2),
        ("build p.adp -o missing/out", 2),
        ("build p.adp -o ./p.adp", 2),
    ] {
        let outcome = shell.adpc(words);
        assert_eq!(outcome.status, status, "{words}: {}", outcome.stderr);
    }
    assert!(!shell.path("out").exists());
    assert_eq!(fs::read(shell.path("p.adp")).unwrap(), fs::read(repo("policies/lysis_motor.adp")).unwrap());
}

#[test]
fn what_never_had_data_does_not_pass_for_nominal() {
    let shell = lysis();
    insta::assert_snapshot!(
        shell.write("d.csv", "time,mode,voltage,current\n0,,0,NaN\n1,,0,\n").adpc("run p.adp d.csv").transcript()
    );
}

#[test]
fn either_artefact_runs_on_either_engine_without_its_source() {
    let shell = lysis();
    let expected = shell.adpc("run p.adp d.csv").transcript();
    let built = ["ground", "samd21"]
        .map(|target| shell.adpc(&format!("build p.adp --target {target} -o {target}")).transcript());
    insta::assert_snapshot!(built.join("\n"));
    fs::remove_file(shell.path("p.adp")).unwrap();
    for words in ["ground d.csv", "samd21 d.csv", "ground d.csv --engine table", "samd21 d.csv --engine jit"] {
        assert_eq!(shell.adpc(&format!("run {words}")).transcript(), expected, "{words}");
    }
}

#[test]
fn an_artefact_depends_on_nothing_but_what_the_policy_says() {
    let (shell, text) = (lysis(), fs::read_to_string(repo("policies/lysis_motor.adp")).unwrap());
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    shell
        .write("windows.adp", format!("\u{feff}{}", text.replace('\n', "\r\n")))
        .write("utf16.adp", utf16)
        .write("mac.adp", text.replace('\n', "\r"));
    let build = |name: &str| {
        assert_eq!(shell.adpc(&format!("build {name}.adp --models p.models --target samd21 -o {name}.out")).status, 0);
        fs::read(shell.path(&format!("{name}.out"))).unwrap()
    };
    ["p", "windows", "utf16", "mac"].into_iter().for_each(|name| assert!(build(name) == build("p"), "{name}"));
}

#[test]
fn a_ground_only_window_is_refused_for_a_table_by_name() {
    let shell = shell();
    shell
        .write("p.adp", "channel x: V every 1 s\nrule m { warning when max(x, 1 s) > 1 V }")
        .write("d.csv", "time,x\n0,2\n1,2\n");
    assert_eq!(shell.adpc("run p.adp d.csv --format jsonl").events(), ["1 m alarm nominal -> warning"]);
    assert_eq!(shell.adpc("build p.adp -o ground").status, 0);
    for words in
        ["build p.adp --target samd21 -o board", "run p.adp d.csv --engine table", "run ground d.csv --engine table"]
    {
        let outcome = shell.adpc(words);
        assert!(
            outcome.status != 0 && outcome.stderr.contains("without `at most` works only on the ground"),
            "{outcome:?}"
        );
    }
}

#[test]
fn data_can_be_piped_in_and_a_closed_pipe_out_is_no_error() {
    let shell = lysis();
    for (args, status) in [(&["run", "p.adp", "-"][..], 0), (&["run", "p.adp", "-", "--fail-on", "critical"], 1)] {
        let mut child =
            shell.command(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        drop(child.stdout.take());
        child.stdin.take().unwrap().write_all(&fs::read(shell.path("d.csv")).unwrap()).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(status));
    }
}
