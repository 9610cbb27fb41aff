//! `adpc trace`, on cases worked out by hand.

use adp_tests::command::{Outcome, Shell};
use adp_tests::repo;

use crate::shell;

fn trace(shell: &Shell, words: &str, signals: &[&str]) -> Outcome {
    let signals = signals.iter().flat_map(|signal| ["--signal", signal]);
    let output = shell.command(["trace"].into_iter().chain(words.split(' ')).chain(signals)).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Outcome { status: output.status.code().unwrap(), stdout, stderr }
}

fn rows(policy: &str, data: &str, signals: &[&str]) -> Vec<String> {
    let outcome = trace(shell().write("p.adp", policy).write("d.csv", data), "p.adp d.csv", signals);
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    outcome.stdout.lines().map(str::to_owned).collect()
}

#[test]
fn there_is_a_row_for_each_sample_and_for_each_change_at_a_deadline() {
    let policy = "channel x: V stale after 2 s\nchannel n: int stale never\nchannel other: V\n\
        rule r { warning when x > 1 V persist 500 ms }";
    let data = "time,x,n,other\n0,1,,\n1,3,7,\n1.25,,,0\n4,NaN,,\n5,2,8,\n";
    assert_eq!(
        rows(policy, data, &["-x", "held(x > 1 V, 1 s)", "state(r)", "changed(n)"]),
        [
            "time (s),'-x (V),\"held(x > 1 V, 1 s)\",state(r),changed(n)",
            "0,-1.0,false,nominal,",
            "1,-3.0,false,,false",
            "1.5,,,warning,",
            "2,,true,,",
            "3,NaN,NaN,,",
            "4,NaN,NaN,,",
            "5,-2.0,NaN,,true",
            "5,,,,false",
        ]
    );
}

#[test]
fn arrays_and_instances_are_written_out_and_the_default_is_every_signal() {
    let policy = "channel v[2]: mV raw u8 calibrate polynomial [0 mV, 2 mV]\nconst TOP = 5 mV\nsignal top = TOP\n\
        signal time = v[0] + v[1]\ntemplate rail(x: mV) { const HALF = 0.5\nsignal half = x * HALF }\n\
        for i in 0 .. 1 { use r = rail(v[i]) }";
    let data = "time,v[0],v[1]\n2027-01-02T10:00:00Z,1,4\n";
    assert_eq!(
        rows(policy, data, &[]),
        ["time,(time) (mV),r[0].half (mV),r[1].half (mV)", "2027-01-02T10:00:00Z,10.0,1.0,4.0"]
    );
    assert_eq!(
        rows(policy, data, &["v", "r[1]", "v[1]", "raw(v[0])", "TOP"]),
        [
            "time,v[0] (mV),v[1] (mV),r[1].half (mV),raw(v[0]) (counts),TOP (mV)",
            "2027-01-02T10:00:00Z,2.0,8.0,4.0,1.0,5.0"
        ]
    );
}

#[test]
fn a_trace_reads_back_exactly() {
    let policy = "enum Mode { OFF, ON }\nchannel x: mA\nchannel n: int\nchannel mode: Mode\nchannel flag: bool";
    let data = "time,x,n,mode,flag\n-0.000000001,0.30000000000000004,9007199254740993,1,1\n\
        1,-inf,NaN,,0\n2,5e-324,-9223372036854775808,NaN,\n3,-0.0,,OFF,NaN\n";
    let signals = ["x", "n", "mode", "flag"];
    let first = rows(policy, data, &signals);
    assert_eq!(
        first,
        [
            "time (s),x (mA),n,mode,flag",
            "-0.000000001,0.30000000000000004,9007199254740993,ON,true",
            "1,-inf,NaN,,false",
            "2,5e-324,-9223372036854775808,NaN,",
            "3,-0.0,,OFF,NaN",
        ]
    );
    assert_eq!(rows(policy, &first.join("\n"), &signals), first);
    assert_eq!(
        trace(shell().write("p.adp", policy).write("d.csv", data), "p.adp d.csv --format jsonl", &signals[..3]).stdout,
        r#"{"time":-0.000000001,"x":0.30000000000000004,"n":9007199254740993,"mode":"ON"}
{"time":1,"x":"-inf","n":null}
{"time":2,"x":5e-324,"n":-9223372036854775808,"mode":null}
{"time":3,"x":-0.0,"mode":"OFF"}
"#
    );
}

#[test]
fn files_are_merged_by_time_and_commands_are_carried_out() {
    let shell = shell();
    shell.write("p.adp", "channel x: V\nlimit l on x { warning > 2 V }");
    shell.write("late.csv", "time,x\n2,3\n").write("early.csv", "time,x\n0,1\n");
    shell.write("c.csv", "time,command,monitor\n1,disable,l\n");
    assert_eq!(
        trace(&shell, "p.adp late.csv early.csv --commands c.csv", &["x", "state(l)"]).stdout,
        "time (s),x (V),state(l)\n0,1.0,nominal\n1,,NaN\n2,3.0,\n"
    );
}

#[test]
fn a_model_s_score_is_traced_by_default() {
    let shell = shell();
    shell.example("p", "lysis_motor").copy("d.csv", repo("policies/recordings/lysis_simulated.csv"));
    let (all, named) = (trace(&shell, "p.adp d.csv", &[]).stdout, trace(&shell, "p.adp d.csv", &["wet"]).stdout);
    let column = all.lines().next().unwrap().split(',').position(|name| name == "wet.score").unwrap();
    let scores = |text: &str, column: usize| -> Vec<f64> {
        text.lines()
            .filter_map(|row| row.split(',').nth(column)?.parse().ok())
            .filter(|x: &f64| x.is_finite())
            .collect()
    };
    assert!(scores(&all, column).len() > 50);
    assert_eq!(scores(&all, column), scores(&named, 1));
}

#[test]
fn a_mistake_in_an_expression_is_the_expression_s() {
    let policy = "channel x: V\nfn inner(a: any) = a > 1 A\nfn outer(a: any) = inner(a)\nconst ALL = [1, 2]\n\
        limit l on x { warning > 1 V }";
    let shell = shell();
    shell.write("p.adp", policy).write("broken.adp", "signal s = nothing").write("d.csv", "time,x\n0,1\n");
    let mut transcript = String::new();
    for signal in ["xx", "x +", "", "x) rule r { warning when (true", "outer(x)", "stuck(x, 3)", "ALL"] {
        let outcome = trace(&shell, "p.adp d.csv", &["x", signal]);
        assert!(outcome.status == 2 && outcome.stdout.is_empty(), "{outcome:?}");
        transcript += &outcome.stderr;
    }
    insta::assert_snapshot!(transcript + &trace(&shell, "p.adp d.csv", &[]).stderr);
    let outcome = trace(&shell, "broken.adp d.csv", &["s +"]);
    assert!(outcome.status == 1 && !outcome.stderr.contains("--signal"), "{outcome:?}");
}
