//! Alarms against a library.

use adp_runtime::report::{Format, Jsonl};
use adp_runtime::telemetry::{Clock, Orders};
use adp_runtime::{Artefact, Events, Sample};
use adp_tests::command::Shell;
use adp_tests::drive;
use adp_tests::service::until;
use adp_tests::webhook::{Webhook, status};
use serde_json::{Value, json};

use super::{events, fails, parsed, succeeds};

const POLICY: &str = r#"channel x: V every 1 s
channel y: V every 1 s
channel go: bool every 1 s
action cut() id 1 { allow W0708 "a test" }
cases past = features(x, y, window: 8 samples) from "lib/cases.csv"
rule asked {
    critical when go
    advise immediately "Look."
    compare with past
    on critical do cut()
    allow W0706 "a test"
}
"#;
const CASES: &str = "file,start,end,tag,name,done\r\n\
    old.csv,100,139,step,A-1,\"Reset it, and\r\nwaited\"\r\nold.csv,200,239,ramp,A-2,\r\n";

/// A ripple on both channels, with what `fault` adds to them. `go` is true at the times of the `alarms`.
fn recording(alarms: &[u32], fault: impl Fn(u32) -> [f64; 2]) -> String {
    let row = |t: u32| {
        let [x, y] = fault(t);
        format!("{t},{},{},{}\n", f64::from(t * t % 11) + x, f64::from(t * t % 7) + y, alarms.contains(&t))
    };
    (0..600).map(row).fold("time,x,y,go\n".into(), |all: String, row| all + &row)
}

/// A step in `x`, a ramp in `y`, and from 300 s a fall in both.
fn faults(size: f64) -> impl Fn(u32) -> [f64; 2] {
    move |t| match t {
        100..140 => [size, 0.0],
        200..240 => [0.0, size * f64::from(t - 199) / 10.0],
        300..340 => [-size; 2],
        400..410 => [0.0, f64::NAN],
        _ => [0.0; 2],
    }
}

const ALARMS: [u32; 7] = [100, 130, 210, 235, 320, 402, 500];

fn built(policy: &str) -> Shell {
    let shell = crate::shell();
    shell.write("p.adp", policy).write("lib/cases.csv", CASES).write("lib/old.csv", recording(&[], faults(100.0)));
    shell.write("calm.csv", recording(&[], |_| [0.0; 2])).write("new.csv", recording(&ALARMS, faults(120.0)));
    succeeds(&shell, "fit p.adp calm.csv");
    shell
}

/// For each alarm that was compared, the nearest case or why there is none.
fn matches(events: &[Value]) -> Vec<&str> {
    let all = events.iter().map(|event| &event["cases"]);
    all.filter_map(|it| it["nearest"][0]["name"].as_str().or(it["match"].as_str())).collect()
}

#[test]
fn a_case_is_found_at_its_onset_and_later_and_a_far_one_is_never_named() {
    let shell = built(POLICY);
    let events = events(&shell, "p.adp new.csv");
    assert_eq!(matches(&events), ["A-1", "A-1", "A-2", "A-2", "far", "unknown", "featureless"]);
    let at = |time: u32| events.iter().find(|it| it["time"] == time).unwrap();
    let first = &at(100)["cases"]["nearest"][0];
    assert_eq!(
        json!([first["tag"], first["done"], first["source"], at(402)["cases"]["signals"], at(100)["values"]]),
        json!(["step", "Reset it, and waited", "old.csv from 100 s to 139 s", ["y"], { "go": true }])
    );
    assert!(at(320)["cases"]["distance"].as_f64().unwrap() > 0.7 && !at(320).to_string().contains("A-"));

    for words in ["run p.adp new.csv", "run p.adp new.csv --format csv", "why p.adp new.csv asked --at 101"] {
        assert!(succeeds(&shell, words).contains("A-1 (step, distance 0.0"), "{words}");
    }
    assert!(succeeds(&shell, "doc p.adp --format csv --table cases").contains("past,A-2,ramp,,old.csv from 200 s"));
    succeeds(&shell, "run p.adp new.csv --report r.html");
    assert!(shell.read("r.html").contains(r#"["past cases","none is near"#));
}

#[test]
fn an_artefact_needs_no_files_and_gives_the_same_by_frame_and_in_a_batch() {
    let shell = built(POLICY);
    succeeds(&shell, "build p.adp -o p.adpg");
    let artefact = Artefact::from_bytes(&std::fs::read(shell.path("p.adpg")).unwrap()).unwrap();
    let frame = |row: &str| {
        let cells: Vec<_> = row.split(',').collect();
        let sample = |at: usize| cells[at].parse().unwrap_or(f64::from(cells[at] == "true"));
        (
            cells[0].parse::<i64>().unwrap() * 1_000_000_000,
            (0..3).map(|at| (at as u32, Sample::Real(sample(at + 1)))).collect(),
        )
    };
    let frames: Vec<_> = shell.read("new.csv").lines().skip(1).map(frame).collect();
    for run in [drive::each_frame, drive::one_batch] {
        let (mut events, mut text) = (Events::default(), String::new());
        run(&mut artefact.jit().unwrap().start(), &frames, &mut Orders::default(), &mut events);
        events.iter().for_each(|event| Jsonl::new(artefact.program()).write(&mut text, Clock::Relative, &event));
        assert_eq!(text, succeeds(&shell, "run p.adp new.csv --format jsonl"));
        assert!(crate::arrow_output::agree(artefact.program(), &events).iter().any(|it| it["cases"].is_object()));
    }
}

#[test]
fn an_embedding_is_any_signals_and_may_read_a_model() {
    let embedding =
        "model m = novelty(y, window: 4 samples)\nsignal code = [x, 2 * y]\ncases past = embedding(code, m.score)";
    let shell = built(&POLICY.replace("cases past = features(x, y, window: 8 samples)", embedding));
    let events = events(&shell, "p.adp new.csv");
    assert_eq!(matches(&events), ["A-1", "A-1", "A-2", "A-2", "far", "unknown", "featureless"]);
}

/// The vectors are a real encoder's. They are of length 1, so no value in them is ever far from nominal.
#[test]
fn an_encoder_finds_a_case_in_a_later_part_of_it_and_not_before() {
    let shell = crate::shell();
    let channel = |at| format!("channel e{at}: number from \"m.embedding[{at}]\" every 1 s\n");
    let policy = "cases past = embedding(e0, e1, e2, e3, e4, e5) from \"cases.csv\"\n\
        rule early { watch when known(e0) persist 60 s compare with past }\n\
        rule late { watch when known(e0) persist 128 s compare with past }";
    shell.copy("d.csv", adp_tests::repo("tests/onnx/fixtures/contrastive.expected.csv"));
    shell.write("p.adp", (0..6).map(channel).collect::<String>() + policy);
    shell.write("cases.csv", "file,start,end,name\nd.csv,110,135,dry\n");
    succeeds(&shell, "fit p.adp d.csv --between 0 109");
    assert_eq!(matches(&events(&shell, "p.adp d.csv")), ["far", "dry"]);
}

#[test]
fn a_library_changes_nothing_else_in_the_events() {
    let policy = POLICY.replace("when go", "when go or mean(x, 8 samples) > 50 V or y > 900 V");
    let shell = built(&policy);
    let bare = policy.replace("cases past", "//").replace("compare with past", "");
    let mut with = events(&shell, "p.adp new.csv");
    assert!(with.iter().any(|event| event["kind"] == "blind"));
    with.iter_mut().for_each(|event| _ = event.as_object_mut().unwrap().remove("cases"));
    assert_eq!(with, events(shell.write("q.adp", bare), "q.adp new.csv"));
}

#[test]
fn it_is_stale_when_its_file_or_its_features_change() {
    let shell = built(POLICY);
    succeeds(&shell, "build p.adp -o old.adpg");
    shell
        .write("lib/cases.csv", CASES.replace('\r', ""))
        .write("p.adp", POLICY.replace("samples)", "samples, nearest: 1)"));
    succeeds(&shell, "check p.adp");
    fails(
        shell.write("p.adp", POLICY.replace("8 samples", "9 samples")),
        "check p.adp",
        "has changed since it was built",
    );
    shell.write("p.adp", POLICY).write("lib/cases.csv", CASES.replace("A-2,", "A-2,Nothing"));
    fails(&shell, "check p.adp", "lib/cases.csv has changed since it was built");

    succeeds(&shell, "fit p.adp calm.csv");
    let diff = succeeds(&shell, "diff old.adpg p.adp");
    assert!(diff.contains("A-2: done: added Nothing") && diff.contains("No change in meaning"), "{diff}");
    fails(shell.write("p.models/past.cases", "x"), "check p.adp", "is not the one that models.lock pins");
}

#[test]
fn a_row_that_cannot_be_used_is_refused_or_reported() {
    let shell = built(POLICY);
    for (row, message) in [
        ("gone.csv,1,2", "line 5: there is no recording"),
        ("old.csv,900,910", "line 5: old.csv has no sample"),
        ("old.csv,300,310,,A-1", "line 5: there is already a case `A-1`"),
        ("old.csv,300,310,,B,Reset it, and waited", "line 5: it has more cells"),
        ("old.csv,300,310,,B,\"Reset it", "line 5: a quote is never closed"),
        ("old.csv,2027-01-01,2027-01-02", "both be seconds, or both dates"),
    ] {
        fails(shell.write("lib/cases.csv", format!("{CASES}{row}\n")), "fit p.adp calm.csv", message);
    }
    let latin = [CASES.as_bytes(), b"old.csv,300,310,,B,5 \xb0C"].concat();
    fails(shell.write("lib/cases.csv", latin), "fit p.adp calm.csv", "line 5: this is not UTF-8");
    shell.write("lib/cases.csv", format!("{CASES}old.csv,500,510,,B\nold.csv,402,405,,C\n"));
    let said = shell.adpc("fit p.adp calm.csv").stderr;
    for words in
        ["past: 2 of 4 cases", "`B` is left out: its features look nominal", "`C` is left out: its features are"]
    {
        assert!(said.contains(words), "{said}");
    }
    fails(&shell, "fit p.adp calm.csv --between 0 10", "and 30 are needed");
    fails(&shell, "fit p.adp calm.csv --report lib/old.csv", "an input is never overwritten");
}

#[test]
fn the_service_has_them_in_its_journal_on_the_alarm_and_in_the_job() {
    let (shell, hook) = (built(POLICY), Webhook::new(&[status(200)]));
    let whole = shell.read("new.csv");
    let (before, after) = whole[..whole.find("\n101,").unwrap() + 1].split_at(whole.find("\n100,").unwrap() + 1);
    shell.write("s.toml", format!("policy = 'p.adp'\nsource = 'file:d.csv'\n[action.cut]\nwebhook = '{}'", hook.url));
    let service = shell.write("d.csv", before).serve("s.toml");
    shell.append("d.csv", after);
    let job = hook.request().body["event"].clone();
    let expected = &parsed(&succeeds(&shell, "run p.adp d.csv --format jsonl"))[0];
    assert_eq!(matches(std::slice::from_ref(&job)), ["A-1"]);
    assert_eq!([&job["advice"], &job["cases"]], [&expected["advice"], &expected["cases"]]);
    until("it is in the journal", || {
        parsed(&shell.adpc("journal state --format jsonl").stdout).contains(expected).then_some(())
    });
    let status = service.status_when("there is an alarm", |it| it["alarms"][0].is_object());
    let lines = &status["alarms"][0]["triage"];
    assert_eq!([&lines[0], &lines[1][0]], [&json!(["immediate", "Look."]), &json!("resembles")]);
}
