//! `adpc eval` and `adpc inject`, against figures worked out by hand.

use adp_tests::command::Shell;
use serde_json::{Value, json};

use crate::shell;

const POLICY: &str = "channel x: V every 1 s\nlimit high on x { warning > 5 V critical > 8 V }\n";

/// A sample a second from 0 s. A digit is its value, and `?` is invalid.
fn recording(samples: &str) -> String {
    let rows = samples.chars().enumerate().map(|(time, x)| format!("{time},{x}\n").replace('?', "NaN"));
    rows.fold("time,x\n".into(), |text, row| text + &row)
}

/// Alarms over 2..4, 8..11 and 17..18 s. The labels cover 7..10 and 13..15 s, and leave 15 s nominal.
fn example() -> Shell {
    let shell = shell();
    shell.write("p.adp", POLICY).write("d.csv", recording("006600009990000006000"));
    shell.write("l.csv", "note,file,start,end,tag\n,d.csv,7,9,surge\n,d.csv,13,14,sag\n,other.csv,0,5,\n");
    shell
}

fn scores(shell: &Shell, words: &str) -> Value {
    let outcome = shell.adpc(&format!("eval {words} --labels l.csv --format json"));
    assert_eq!(outcome.status, 0, "{outcome:?}");
    serde_json::from_str(&outcome.stdout).unwrap()
}

#[track_caller]
fn has(object: &Value, expected: &[(&str, f64)]) {
    for (key, value) in expected {
        assert!(object[key].as_f64().is_some_and(|it| (it - value).abs() < 1e-9), "{key} is not {value}: {object:#}");
    }
}

fn counts(results: &Value) -> [u64; 3] {
    ["hits", "misses", "false_alarms"].map(|key| results["policy"][key].as_u64().unwrap())
}

#[test]
fn every_figure_is_as_worked_out_by_hand() {
    let results = scores(&example(), "p.adp d.csv");
    assert_eq!(counts(&results), [1, 1, 2]);
    let corrected = 1.0 / 3.0 * (11.0 / 15.0);
    has(
        &results["policy"],
        &[
            ("precision", 1.0 / 3.0),
            ("recall", 0.5),
            ("f1", 0.4),
            ("f05", 5.0 / 14.0),
            ("nominal_s", 15.0),
            ("nominal_share_in_alarm", 4.0 / 15.0),
            ("corrected_f05", 1.25 * corrected * 0.5 / (0.25 * corrected + 0.5)),
            ("false_alarms_a_day", 11_520.0),
            ("mean_delay_s", 1.0),
        ],
    );
    has(&results["always_on"], &[("f1", 1.0), ("nominal_share_in_alarm", 1.0), ("corrected_f05", 0.0)]);
    let false_alarms = json!([{ "start": 2.0, "end": 4.0 }, { "start": 17.0, "end": 18.0 }]);
    assert_eq!(results["recordings"][0]["false_alarms"], false_alarms);
}

#[test]
fn the_table_has_baselines_tags_recordings_and_the_score() {
    let shell = example();
    let outcome = shell.write("e.csv", recording("??007")).adpc("eval p.adp d.csv e.csv --labels l.csv --score x");
    insta::assert_snapshot!(outcome.transcript());
}

#[test]
fn a_label_has_both_of_its_ends_and_an_alarm_is_over_when_it_is_released() {
    let shell = example();
    shell.write("d.csv", recording("0066000006"));
    for (label, grace, expected) in [
        ("0,1", 0, [0, 1, 2]),
        ("0,1", 1, [1, 0, 1]),
        ("0,2", 0, [1, 0, 1]),
        ("3,3", 0, [1, 0, 1]),
        ("4,8", 0, [0, 1, 2]),
        ("9,20", 0, [1, 0, 1]),
        ("3,9", 0, [1, 0, 0]),
    ] {
        shell.write("l.csv", format!("file,start,end\nd.csv,{label}\n"));
        assert_eq!(counts(&scores(&shell, &format!("p.adp d.csv --grace {grace}"))), expected, "{label}");
    }
}

#[test]
fn monitors_that_take_over_from_each_other_make_one_alarm_and_can_be_chosen() {
    let shell = example();
    shell.write("p.adp", format!("limit low on x {{ watch inside 1 V .. 2 V }}\n{POLICY}"));
    shell.write("d.csv", recording("0161090")).write("l.csv", "file,start,end\nd.csv,1,1\n");
    for (words, expected) in [("", [1, 0, 1]), (" --monitor high", [0, 1, 2]), (" --severity critical", [0, 1, 1])] {
        assert_eq!(counts(&scores(&shell, &format!("p.adp d.csv{words}"))), expected, "{words}");
    }
}

#[test]
fn each_file_has_a_fresh_engine_and_an_artefact_scores_as_its_policy_does() {
    let shell = example();
    shell.write("p.adp", "channel x: V every 1 s\nlimit high on x { warning > 5 V persist 2 samples }");
    shell.write("a/d.csv", recording("0666006")).write("b/d.csv", recording("6000"));
    shell.write("l.csv", "file,start,end\na/d.csv,1,3\nb/d.csv,0,0\n");
    let results = scores(&shell, "p.adp a/d.csv ./b/d.csv");
    assert_eq!(counts(&results), [1, 1, 0]);
    has(&results["policy"], &[("nominal_s", 5.0), ("corrected_f05", 5.0 / 6.0)]);
    assert_eq!(shell.adpc("build p.adp --target samd21 -o p.bin").status, 0);
    assert_eq!(scores(&shell, "p.bin a/d.csv ./b/d.csv"), results);
}

#[test]
fn time_spent_blind_dilutes_no_rate() {
    let shell = example();
    shell.write("d.csv", recording("??060???000")).write("l.csv", "file,start,end\nd.csv,6,6\n");
    let results = scores(&shell, "p.adp d.csv");
    assert_eq!(counts(&results), [0, 1, 1]);
    has(&results, &[("blind_s", 5.0), ("partly_blind_s", 0.0)]);
    has(&results["policy"], &[("nominal_s", 9.0), ("nominal_blind_s", 4.0), ("nominal_share_in_alarm", 0.2)]);

    shell.write("p.adp", format!("{POLICY}rule lost {{ warning when blind(high) persist 1 h }}"));
    has(&scores(&shell, "p.adp d.csv"), &[("blind_s", 0.0), ("partly_blind_s", 5.0)]);

    let results = scores(shell.write("d.csv", recording("????????")), "p.adp d.csv --monitor high");
    assert!(["nominal_share_in_alarm", "false_alarms_a_day"].iter().all(|key| results["policy"][key].is_null()));
    assert!(shell.adpc("eval p.adp d.csv --labels l.csv").stderr.contains("`high` never had the data to judge"));
}

#[test]
fn the_random_baseline_is_seeded_and_spends_the_same_time_in_alarm() {
    let shell = example();
    let random = |words: &str| scores(&shell, words)["random"].clone();
    assert_eq!(random("p.adp d.csv"), random("p.adp d.csv --seed 0"));
    assert_ne!(random("p.adp d.csv"), random("p.adp d.csv --seed 1"));
    shell.write("l.csv", "file,start,end\n");
    has(&random("p.adp d.csv"), &[("false_alarms", 300.0), ("nominal_share_in_alarm", 0.3)]);
}

#[test]
fn a_score_is_ranked_sample_by_sample_and_an_unknown_one_earns_nothing() {
    let shell = example();
    shell.write("d.csv", recording("13423")).write("l.csv", "file,start,end\nd.csv,2,4\n");
    // Labelled 4, 2 and 3 against nominal 1 and 3, all on one side of the policy's bounds.
    for (signal, roc, precision_recall) in [
        ("x", 4.5 / 6.0, (1.0 + 2.0 / 3.0 + 0.75) / 3.0),
        ("x*x", 4.5 / 6.0, (1.0 + 2.0 / 3.0 + 0.75) / 3.0),
        ("-x", 1.5 / 6.0, (0.5 + 0.5 + 0.6) / 3.0),
        ("blind(high)", 0.5, 0.6),
        ("x>3.5V", 4.0 / 6.0, (1.0 + 2.0 * 0.6) / 3.0),
    ] {
        let results = scores(&shell, &format!("p.adp d.csv --score {signal}"));
        has(&results["score"], &[("roc_area", roc), ("precision_recall_area", precision_recall)]);
        assert_eq!(results["policy"], scores(&shell, "p.adp d.csv")["policy"]);
    }
    shell.write("d.csv", "time,x\n0,NaN\n1,1\n1.5,\n2,2\n3,NaN\n");
    let expected = [("roc_area", 0.5), ("precision_recall_area", 0.5), ("nominal_samples", 2.0)];
    has(&scores(&shell, "p.adp d.csv --score x")["score"], &expected);
}

#[test]
fn labels_can_be_dates() {
    let shell = example();
    shell.write("d.csv", "time,x\n2027-01-02 10:00:00,0\n2027-01-02 10:00:01,6\n2027-01-02 10:00:02,0\n");
    shell.write("l.csv", "# From the log, by day\nFile;Start;End\nd.csv;2027-01-02T11:00:00.5+01:00;2027-01-03\n");
    let event = &scores(&shell, "p.adp d.csv")["recordings"][0]["events"][0];
    assert_eq!((&event["start"], &event["delay_s"]), (&json!("2027-01-02T10:00:00.5Z"), &json!(0.5)));
}

#[test]
fn labels_that_apply_to_nothing_are_pointed_out() {
    let shell = example();
    let warning = "warning: l.csv: passed over 1 row for files that were not given: \"other.csv\"\n";
    assert_eq!(shell.adpc("eval p.adp d.csv --labels l.csv").stderr, warning);
    for (row, warning) in [("dd.csv,1,2", "no row names any"), ("d.csv,21,30", "1 label not scored: outside")] {
        let outcome = shell.write("l.csv", format!("file,start,end\n{row}")).adpc("eval p.adp d.csv --labels l.csv");
        assert!(outcome.status == 0 && outcome.stderr.contains(warning), "{outcome:?}");
        assert!(scores(&shell, "p.adp d.csv")["policy"]["recall"].is_null());
    }
}

#[test]
fn what_cannot_be_scored_is_refused_with_its_place_and_cause() {
    let shell = example();
    assert_eq!(shell.write("a/d.csv", "time,y\n0,1\n").adpc("build p.adp -o p.bin").status, 0);
    for (row, words, message) in [
        ("d.csv,3,2", "p.adp d.csv", "l.csv: line 2: the end `2` is before the start `3`"),
        ("d.csv,soon,2", "p.adp d.csv", "l.csv: line 2: the start `soon` is not"),
        ("d.csv,1", "p.adp d.csv", "l.csv: line 2: there is no end"),
        (",1,2", "p.adp d.csv", "l.csv: line 2: no file is named"),
        ("d.csv,1,2027-01-02", "p.adp d.csv", "but the end is a date"),
        ("d.csv,2027-01-02,2027-01-03", "p.adp d.csv", "l.csv: line 2: the start is a date, but a time in d.csv"),
        ("d.csv,1,2", "p.adp d.csv a/d.csv", "`d.csv` could be d.csv or a/d.csv"),
        ("", "p.adp a/d.csv", "a/d.csv: line 1: there is no column `x`"),
        ("", "p.adp d.csv --monitor hig", "there is no monitor `hig`"),
        ("", "p.adp d.csv --severity severe", "no monitor can reach severe"),
        ("", "p.adp d.csv --score nothing", "--score `nothing`: "),
        ("", "p.bin d.csv --score x", "needs the policy's text"),
    ] {
        let outcome =
            shell.write("l.csv", format!("file,start,end\n{row}")).adpc(&format!("eval {words} --labels l.csv"));
        assert!(outcome.status == 2 && outcome.stderr.contains(message) && outcome.stdout.is_empty(), "{outcome:?}");
    }
    assert!(shell.adpc("eval p.adp d.csv --labels d.csv").stderr.contains("must be named `file`, `start` and `end`"));
}

/// 200 samples that alternate between 1.5 and 2.5, so their standard deviation is 0.5.
fn nominal() -> Shell {
    let shell = shell();
    let rows: String = (0..200).map(|time| format!("{time},{}.5,{}\n", 1 + time % 2, time % 3)).collect();
    shell.write("n.csv", format!("time,x (V),n\n{rows}"));
    shell
}

/// The cells of each label that `adpc inject` writes, and the second column of its recording.
fn injected(shell: &Shell, words: &str) -> (Vec<Vec<String>>, Vec<Option<f64>>) {
    let outcome = shell.adpc(&format!("inject n.csv -o f.csv --labels l.csv {words}"));
    assert!(outcome.status == 0 && outcome.stdout.contains("simulated"), "{outcome:?}");
    let rows = |name: &str| -> Vec<Vec<String>> {
        shell.read(name).lines().skip(1).map(|row| row.split(',').map(String::from).collect()).collect()
    };
    (rows("l.csv"), rows("f.csv").iter().map(|row| row.get(1).and_then(|cell| cell.parse().ok())).collect())
}

#[test]
fn each_fault_has_its_shape_within_its_label_and_nowhere_else() {
    let (shell, old) = (nominal(), |time: usize| 1.5 + (time % 2) as f64);
    for kind in ["impulse", "drift", "cut", "stuck", "offset", "dropout"] {
        let (labels, values) =
            injected(&shell, &format!("--column x --fault {kind} --size -8 --duration 4 --after 100"));
        let [start, end] = [1, 2].map(|cell| labels[0][cell].parse::<usize>().unwrap());
        assert!(start >= 100 && end < 175, "{labels:?}");
        assert_eq!((labels.len(), end - start), (1, if kind == "impulse" { 0 } else { 3 }));
        assert_eq!(labels[0][3], format!("simulated {kind}"));
        let expected = (0..200).map(|time| match kind {
            _ if !(start..=end).contains(&time) => Some(old(time)),
            "drift" => Some(old(time) - 2.0 * (time - start + 1) as f64),
            "cut" => Some(0.0),
            "stuck" => Some(old(start - 1)),
            "dropout" => None,
            _ => Some(old(time) - 8.0),
        });
        assert_eq!(values, expected.collect::<Vec<_>>(), "{kind}");
    }
}

#[test]
fn faults_are_sized_by_the_spread_and_repeat_with_their_seed() {
    let shell = nominal();
    let (labels, _) = injected(&shell, "--column x --fault offset --count 10");
    let sizes: std::collections::BTreeSet<_> = labels.iter().map(|label| label[5].as_str()).collect();
    assert_eq!((labels.len(), Vec::from_iter(sizes)), (10, vec!["-2", "2"]));

    let noisy =
        |seed: u8| injected(&shell, &format!("--column x --fault noise --sigmas 6 --duration 100 --seed {seed}"));
    let errors = noisy(1).1.into_iter().enumerate().map(|(time, x)| x.unwrap() - 1.5 - (time % 2) as f64);
    let deviation = (errors.map(|error| error * error).sum::<f64>() / 100.0).sqrt();
    assert!((2.4..3.6).contains(&deviation), "{deviation}");
    assert_eq!(noisy(1), noisy(1));
    assert_ne!(noisy(1), noisy(2));
}

#[test]
fn eval_reads_what_inject_writes_and_a_column_of_integers_stays_one() {
    let shell = nominal();
    let policy = "channel x: V every 1 s\nchannel n: int every 1 s\nlimit a on x { warning outside 1 V .. 3 V }\n";
    shell.write("p.adp", format!("{policy}limit b on n {{ warning outside 0 .. 2 }}"));
    let words = "inject n.csv --column x --column n --fault impulse,offset,stuck -o #a,b.csv --labels l.csv";
    assert_eq!(shell.adpc(words).status, 0);
    assert_eq!(shell.adpc("eval p.adp #a,b.csv --labels l.csv").stderr, "");
    let results = scores(&shell, "p.adp #a,b.csv");
    assert_eq!(counts(&results), [4, 2, 0]);
    has(&results["tags"]["simulated stuck"], &[("misses", 2.0)]);
    has(&results["policy"], &[("corrected_f05", 10.0 / 11.0), ("worst_delay_s", 0.0)]);
}

#[test]
fn all_but_the_faulty_cells_is_kept_byte_for_byte() {
    let shell = shell();
    // Long enough for several chunks, with rows that a replay leaves out.
    let row = |n: u32| {
        let time = format!("2027-01-02 {:02}:{:02}:{:02}", n / 3600, n / 60 % 60, n % 60);
        match n % 100 {
            7 => format!("{time};short\r\n\r\n"),
            20 => "2026-01-01;back; \"7.250\" ;\r\n".into(),
            30 => "2030-01-01;ahead; \"7.250\" ;\r\n".into(),
            _ => format!("{time};\"a;\r\nb\"; \"7.50\" ;5\" bolt\r\n"),
        }
    };
    let before = format!("exported\r\ntime;note;x;part\r\n{}", (0..30_000).map(row).collect::<String>());
    injected(shell.write("n.csv", &before), "--column x --fault offset --size 1 --count 3 --duration 5000");
    let after = shell.read("f.csv");
    assert_eq!(after.matches("\"8.5\"").count(), 3 * 50 * 97);
    assert!(after.replace("\"8.5\"", "\"7.50\"") == before && shell.read("n.csv") == before);
}

#[test]
fn inject_refuses_what_it_cannot_do_and_writes_nothing() {
    let shell = nominal();
    let before = shell.read("n.csv");
    shell.write("flat.csv", recording(&"0".repeat(99))).write("none.csv", recording(&"?".repeat(99)));
    for (words, message) in [
        ("n.csv --column x -o ./n.csv --labels l.csv", "never overwritten"),
        ("n.csv --column x -o f.csv --labels n.csv", "never overwritten"),
        ("n.csv --column x -o f.csv --labels ./f.csv", "a file each"),
        ("n.csv --column x -o f.csv --labels gone/l.csv", "gone/l.csv: "),
        ("n.csv --column y", "n.csv: line 1: there is no column `y`"),
        ("n.csv --column time", "is the time"),
        ("n.csv --column x --column X", "chosen twice"),
        ("n.csv --column x --count 4000000000", "no room for 28000000000 faults"),
        ("n.csv --column x --after 1000", "no room for 7 faults"),
        ("n.csv --column x --duration 100", "too few samples"),
        ("n.csv --column x --size NaN", "other than 0"),
        ("n.csv --column x --fault noise --size 1.7e308", "beyond the largest number"),
        ("n.csv --column n --fault offset --size 0.1", "make it larger"),
        ("flat.csv --column x --fault drift", "give --size"),
        ("flat.csv --column x --fault stuck", "changed nothing"),
        ("none.csv --column x", "has no numbers"),
    ] {
        let files = if words.contains(" -o ") { "" } else { " -o f.csv --labels l.csv" };
        let outcome = shell.adpc(&format!("inject {words}{files}"));
        assert!(outcome.status == 2 && outcome.stderr.contains(message), "{words}: {outcome:?}");
        assert!(!shell.path("f.csv").exists() && !shell.path("l.csv").exists() && shell.read("n.csv") == before);
    }
}
