//! What `--report` writes into a page. `tests/browser` checks what is drawn from it.

use adp_compiler::Target;
use adp_report::{Data, Policy, Report};
use adp_runtime::telemetry::{Input, Options, Orders, Telemetry};
use adp_runtime::{Change, Events};
use adp_tests::command::Shell;
use adp_tests::drive;
use adp_tests::model::{generate, has_default_seeds, seeds, telemetry};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::shell;

fn data_of(page: &str) -> Value {
    let (_, rest) = page.split_once("id=\"data\">").unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

/// The first recording on the page that a command writes.
fn reported(shell: &Shell, words: &str) -> Value {
    let outcome = shell.adpc(&format!("{words} --report r.html"));
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    data_of(&shell.read("r.html"))["recordings"][0].take()
}

fn recorded() -> Shell {
    let shell = shell();
    shell.write(
        "p.adp",
        "channel live: bool stale never\nchannel x: V stale after 2 s\nlimit high on x {\n    when live {\n        \
         critical outside 1 V .. 5 V\n    }\n}\nrule other { watch when x < -1 V }\n",
    );
    shell.write("d.csv", "time,live,x\n0,,2\n1,true,3\n2,,6\n3,,4\n6,false,9\n7,,9\n");
    shell
}

#[test]
fn a_run_has_its_stretches_bands_points_and_causes() {
    let shell = recorded();
    let mut run = reported(&shell, "run p.adp d.csv")["runs"][0].take();
    let (lane, plot) = (&run["lanes"][0], &run["lanes"][0]["plots"][0]);
    assert_eq!(lane["states"], json!([[], [], [], [[2.0, 3.0]], []]));
    assert_eq!(lane["blind"], json!([[0.0, 1.0], [5.0, 6.0]]));
    let band = json!({ "block": 1, "severity": "critical", "inside": false, "low": 1.0, "high": 5.0, "label": "outside 1 V .. 5 V" });
    assert_eq!(plot["bands"], json!([band]));
    let points = |column: &Value| &run["series"][column.as_u64().unwrap() as usize]["points"];
    assert_eq!(*points(&plot["block"]), json!([[1.0, 1.0], [6.0, 2.0]]));
    let samples = json!([[0.0, 2.0], [1.0, 3.0], [2.0, 6.0], [3.0, 4.0], [5.0, null], [6.0, 9.0], [7.0, 9.0]]);
    assert_eq!(*points(&plot["series"][0]), samples);
    let clauses = json!([
        [0, null, "true", "when live", "this block applies"],
        [1, 5, "true", "critical outside 1 V .. 5 V", "x = 6 V"]
    ]);
    assert_eq!((&run["events"][0]["clauses"], &run["events"][0]["line"]), (&clauses, &json!(5)));
    assert_eq!((&lane["source"]["first"], lane["source"]["lines"].as_array().unwrap().len()), (&json!(3), 5));
    assert_eq!(run["lanes"][1]["plots"][0]["marks"], json!([{ "value": -1.0, "label": "-1 V", "severity": "watch" }]));

    assert_eq!(shell.adpc("build p.adp --target samd21 -o p.adpt").status, 0);
    (run["policy"], run["lanes"][0]["source"], run["lanes"][1]["source"]) = ("p.adpt".into(), Value::Null, Value::Null);
    assert_eq!(reported(&shell, "run p.adpt d.csv")["runs"][0], run);
}

#[test]
fn a_period_starts_with_what_stands() {
    let recording = reported(&recorded(), "run p.adp d.csv --from 2.5 --to 5.5");
    let run = &recording["runs"][0];
    assert_eq!(recording["about"], "1 frame from 2.5 s to 5.5 s");
    assert_eq!(
        (&run["lanes"][0]["states"][3], &run["lanes"][0]["blind"]),
        (&json!([[2.5, 3.0]]), &json!([[5.0, 5.5]]))
    );
    assert_eq!(run["series"][1]["points"], json!([[2.5, 6.0], [3.0, 4.0], [5.0, null]]));
    assert_eq!((&run["events"][0]["time"], &run["alarms"]), (&json!("2 s"), &json!(0)));
}

#[test]
fn an_evaluation_has_its_labels_and_its_score() {
    let shell = recorded();
    shell.write("l.csv", "file,start,end,tag\nd.csv,1.5,2.5,surge\nd.csv,6,7,\n");
    let recording = reported(&shell, "eval p.adp d.csv --labels l.csv --score -x");
    let labels = json!([
        { "start": 1.5, "end": 2.5, "text": "surge", "caught": true },
        { "start": 6.0, "end": 7.0, "text": "", "caught": false },
    ]);
    assert_eq!(recording["labels"], labels);
    assert_eq!(recording["runs"][0]["scores"][0]["names"], json!(["-x"]));
    assert_eq!(recording["runs"][0]["series"][0]["points"][2], json!([2.0, -6.0]));
}

#[test]
fn a_fit_has_its_scores_with_the_thresholds_that_it_pinned() {
    let shell = shell();
    let rows: String = (0..2000).map(|at| format!("{at},{}\n", at * at % 17)).collect();
    shell.write("p.adp", "channel x: V\nmodel seen = range(x)\nmodel m = ridge(x, window: 4 samples)");
    let run = &reported(shell.write("d.csv", format!("time,x\n{rows}")), "fit p.adp d.csv")["runs"][0];
    let marks = json!([
        { "value": 0.0, "label": "seen.low = 0", "severity": null },
        { "value": 16.0, "label": "seen.high = 16", "severity": null },
    ]);
    assert_eq!((&run["scores"][0]["marks"], &run["scores"][1]["names"]), (&marks, &json!(["m.score"])));
    let pinned = format!("threshold = {}", run["scores"][1]["marks"][0]["value"].as_f64().unwrap() as f32);
    assert!(shell.read("p.models/models.lock").contains(&pinned[..16]), "{pinned}");
    assert_eq!(run["series"][1]["points"].as_array().unwrap().len(), 1998);
}

#[test]
fn a_flood_crowds_out_no_other_alarm_and_what_is_left_out_is_said() {
    let shell = shell();
    let limits: String = (0..250).map(|at| format!("limit quiet_{at} on y {{ watch > {at} V }}\n")).collect();
    shell.write(
        "p.adp",
        format!("channel x: V\nchannel y: V\n{limits}limit flood on x {{\nwarning > 1 V\ncritical > 5 V\n}}"),
    );
    let rows: String = (0..20_000).map(|at| format!("{at},{},-1\n", at % 2 * 2)).collect();
    let run = &reported(shell.write("d.csv", format!("time,x,y\n{rows}20000,9,999\n")), "run p.adp d.csv")["runs"][0];
    let (lanes, events) = (run["lanes"].as_array().unwrap(), run["events"].as_array().unwrap());
    assert_eq!((run["alarms"].as_u64(), lanes.len(), events.len()), (Some(10_251), 201, 3_000));
    assert_eq!(events.iter().filter(|it| it["time"] == "20000 s").count(), 200);
    assert_eq!((&lanes[199]["name"], &lanes[199]["states"][3]), (&json!("flood"), &json!([[20000.0, 20000.0]])));
    assert_eq!((&lanes[200]["name"], &lanes[200]["alarms"]), (&json!("51 other monitors"), &json!(51)));
    let notes = run["notes"].to_string();
    assert!(notes.contains("Left out: 17250 events") && notes.contains("gaps of up to 1 s are closed"), "{notes}");
}

#[test]
fn two_policies_share_a_recording() {
    let [old, new] = [3, 5]
        .map(|volts| drive::artefact(&format!("channel x: V\nlimit l on x {{ watch > {volts} V }}"), Target::Ground));
    let policies =
        [("old", &old), ("new", &new)].map(|(name, artefact)| Policy { name, artefact, sources: None, scores: &[] });
    let telemetry =
        Telemetry { inputs: &[Input::memory("d.csv", b"time,x\n0,0\n1,4\n2,6\n3,0\n")], options: &Options::default() };
    let mut report = Report::new("both", 1);
    report.replay(&policies, &Data::new(telemetry)).unwrap();
    let runs = &data_of(&report.html())["recordings"][0]["runs"];
    assert_eq!([0, 1].map(|at| runs[at]["lanes"][0]["states"][0].clone()), [json!([[1.0, 3.0]]), json!([[2.0, 3.0]])]);
}

#[test]
fn a_report_replaces_no_input() {
    let shell = recorded();
    shell
        .write("top.adp", "import \"p.adp\"")
        .write("c.csv", "time,command,monitor\n")
        .write("l.csv", "file,start,end\n");
    for (words, input) in [
        ("run top.adp d.csv", "top.adp"),
        ("run top.adp d.csv", "p.adp"),
        ("run top.adp d.csv", "./d.csv"),
        ("run top.adp d.csv --commands c.csv", "c.csv"),
        ("eval top.adp d.csv --labels l.csv", "l.csv"),
        ("fit top.adp d.csv", "d.csv"),
    ] {
        let (before, outcome) = (shell.read(input), shell.adpc(&format!("{words} --report {input}")));
        assert!(outcome.status == 2 && outcome.stderr.contains("an input is never overwritten"), "{outcome:?}");
        assert_eq!(shell.read(input), before);
    }
    for name in ["models.lock", "m.onnx", "past.cases"] {
        let outcome = shell.adpc(&format!("fit top.adp d.csv --models . --report {name}"));
        assert!(outcome.status == 2 && outcome.stderr.contains("ending in .html"), "{outcome:?}");
    }
    let outcome = shell.adpc("run p.adp d.csv --report nowhere/r.html");
    assert!(
        outcome.status == 2 && outcome.stdout.is_empty() && outcome.stderr.contains("nowhere/r.html: "),
        "{outcome:?}"
    );
}

#[test]
fn random_policies_have_their_alarms_and_a_true_line_for_each() {
    let mut explained = 0;
    for seed in seeds(0..30) {
        let random = &mut Rng::with_seed(seed);
        let policy = generate::policy(random);
        let rows = telemetry::rows(random, &policy);
        let (artefact, mut events) = (drive::artefact(&policy.text, Target::Ground), Events::default());
        let frames = telemetry::for_engines(&policy, &telemetry::merge(&rows));
        drive::each_frame(&mut artefact.jit().unwrap().start(), &frames, &mut Orders::default(), &mut events);
        let alarms =
            events.iter().filter(|it| matches!(it.change, Change::Alarm { from, to, .. } if to > from)).count();

        let options = Options { time_unit: "s".parse().ok(), ..Options::default() };
        let inputs = [Input::memory("d.csv", telemetry::csv(&policy, &rows).as_bytes())];
        let (mut report, shown) =
            (Report::new("", 1), Policy { name: "", artefact: &artefact, sources: None, scores: &[] });
        report.replay(&[shown], &Data::new(Telemetry { inputs: &inputs, options: &options })).unwrap();
        let run = &data_of(&report.html())["recordings"][0]["runs"][0];
        assert_eq!(run["alarms"], alarms, "seed {seed}");
        for event in run["events"].as_array().unwrap().iter().filter(|it| it["rises"] == true) {
            let Some(clauses) = event["clauses"].as_array() else { continue };
            assert!(
                clauses.iter().any(|it| it[1] == event["line"] && it[2] == "true"),
                "seed {seed}: {event}\n{}",
                policy.text
            );
            explained += 1;
        }
    }
    assert!(explained >= 100 || !has_default_seeds(), "{explained}");
}

#[test]
fn hysteresis_is_shown_only_for_a_severity_that_was_raised() {
    let shell = shell();
    shell.write("d.csv", "time,x\n0,9\n1,4.5\n");
    for (persist, verdict, detail) in [(3, "false", "x = 4.5 V"), (1, "true", "x = 4.5 V; hysteresis makes it > 4 V")] {
        let limit = format!("warning > 5 V\ncritical > 8 V\nhysteresis 1 V\npersist {persist} samples for warning");
        shell.write("p.adp", format!("channel x: V every 1 s\nlimit high on x {{\n{limit}\n}}\n"));
        let run = reported(&shell, "run p.adp d.csv")["runs"][0].take();
        assert_eq!(run["events"][1]["clauses"][0], json!([0, 3, verdict, "warning > 5 V", detail]));
    }
}

#[test]
fn a_report_replaces_no_file_but_a_web_page() {
    let shell = shell();
    shell.write("p.adp", "channel x: V\nlimit high on x { warning > 1 V }").write("d.csv", "time,x\n0,2\n");
    for (name, status) in [("net.onnx", 2), ("net.onnx.data", 2), ("old.html", 0)] {
        assert_eq!(shell.write(name, "before").adpc(&format!("run p.adp d.csv --report {name}")).status, status);
        assert_eq!(shell.read(name) == "before", status == 2);
    }
}
