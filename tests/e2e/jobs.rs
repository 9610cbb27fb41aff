//! The jobs as a library, on data in memory, against the command on the same data in files.

use std::ops::Range;
use std::sync::Mutex;

use adp_eval::Settings;
use adp_jobs::{Eval, Failure, Fit, Named, Voice};
use adp_lang::{Diagnostic, Sources};
use adp_runtime::Severity;
use adp_runtime::telemetry::{Input, Options};
use adp_tests::command::Shell;

use crate::shell;

/// The second model waits for the first, so the fit has two rounds.
const POLICY: &str = "channel a: V every 1 s
model usual = range(a)
model margin = range(usual.high - a)
rule high { warning when a > usual.high + 2 V and margin.low < 9 V }\n";
const LABELS: &str = "file,start,end\nfaulty.csv,100,109\n";

#[derive(Default)]
struct Heard(Mutex<String>);

impl Voice for Heard {
    fn diagnostics(&self, sources: &Sources, diagnostics: &[Diagnostic]) {
        diagnostics.iter().for_each(|it| self.say(&it.render(sources, false)));
    }

    fn warn(&self, text: &str) {
        self.say(text);
    }

    fn say(&self, text: &str) {
        self.0.lock().unwrap().push_str(text);
    }
}

fn recording(jump: u32) -> String {
    let row = |time: u32| format!("{time},{}\n", time % 5 + if (100..110).contains(&time) { jump } else { 0 });
    "time,a\n".to_owned() + &(0..300).map(row).collect::<String>()
}

fn memory(name: &str, text: &str) -> Input {
    Input::memory(name, text.as_bytes())
}

fn named(shell: &Shell, policy: &str) -> Named {
    Named { path: shell.write("p.adp", policy).path("p.adp"), ..Named::default() }
}

fn fit(policy: &Named) -> Fit {
    Fit {
        policy: policy.clone(),
        data: vec![memory("calm.csv", &recording(0))],
        reading: Options::default(),
        between: Vec::new(),
        tags: None,
        tag: Vec::new(),
        labels: None,
        label_column: None,
        filters: Vec::new(),
        seed: 0,
        limits: true,
        rules: false,
    }
}

#[test]
fn data_in_memory_gives_what_its_files_give() {
    let (own, files, voice) = (shell(), shell(), Heard::default());
    files.write("p.adp", POLICY).write("calm.csv", recording(0));
    files.write("faulty.csv", recording(20)).write("l.csv", LABELS);
    let policy = named(&own, POLICY);

    let (fitted, outcome) = (fit(&policy).run(&voice).unwrap(), files.adpc("fit p.adp calm.csv --limits"));
    assert_eq!(std::fs::read_to_string(&fitted.lock).unwrap(), files.read("p.models/models.lock"));
    assert_eq!(fitted.text, outcome.stdout);
    assert!(fitted.said.contains("margin: ") && outcome.stderr.contains(&fitted.said), "{outcome:?}");

    let (severity, reading) = (Severity::Watch, Options::default());
    let eval = Eval {
        data: vec![memory("faulty.csv", &recording(20))],
        labels: Some(memory("l.csv", LABELS)),
        label_column: None,
        filters: Vec::new(),
        tag: Vec::new(),
        settings: Settings { severity, monitors: Vec::new(), grace: 0, score: None, seed: 0, reading },
    };
    let (artefact, _) = policy.load(false, &voice).unwrap();
    let scores = eval.run(&artefact, &voice).unwrap();
    assert_eq!(scores.json, files.adpc("eval p.adp faulty.csv --labels l.csv --format json").stdout);
    assert!(matches!(Eval { labels: None, ..eval }.run(&artefact, &voice), Err(Failure::Input(_))));
}

#[test]
fn a_fit_ignores_no_setting() {
    let shell = shell();
    let policy = named(&shell, POLICY);
    for (job, words) in [
        (Fit { data: Vec::new(), ..fit(&policy) }, "no data"),
        (Fit { between: vec!["5".into()], ..fit(&policy) }, "give two times"),
        (Fit { tag: vec!["calm".into()], ..fit(&policy) }, "needs --tags"),
    ] {
        assert!(matches!(job.run(&Heard::default()), Err(Failure::Input(it)) if it.contains(words)), "{words}");
    }
}

#[test]
fn a_fit_can_be_stopped_while_it_reads_or_trains() {
    /// Goes on so many times.
    struct Impatient(Mutex<Range<u32>>);
    impl Voice for Impatient {
        fn diagnostics(&self, _: &Sources, _: &[Diagnostic]) {}
        fn warn(&self, _: &str) {}
        fn say(&self, text: &str) {
            panic!("it has been fitted: {text}");
        }
        fn look_up(&self) -> Result<(), Failure> {
            self.0.lock().unwrap().next().map(drop).ok_or(Failure::Closed)
        }
    }
    let (shell, voice) = (shell(), Impatient(Mutex::new(0..3)));
    let model =
        "model m = autoencoder(a, window: 4 samples, layers: [2])\nrule odd { warning when m.score > m.threshold }";
    let job = Fit { limits: false, ..fit(&named(&shell, &format!("channel a: V every 1 s\n{model}"))) };
    assert!(matches!(job.run(&voice), Err(Failure::Closed)));
    let job = Fit { reading: Options { tick: Some(|_| false), ..Options::default() }, ..job };
    assert!(matches!(job.run(&voice), Err(Failure::Input(it)) if it.contains("interrupted")));
    assert!(!shell.path("p.models/models.lock").exists());
}

#[test]
fn spacecraft_are_known_before_the_models_are_fitted() {
    let (shell, voice) = (shell(), Heard::default());
    let declared = |policy: &str| named(&shell, policy).declared_spacecraft(&voice);
    assert!(declared(POLICY).unwrap().is_empty());
    assert_eq!(declared(&format!("spacecraft A {{}}\nspacecraft B {{}}\n{POLICY}")).unwrap(), ["A", "B"]);
    assert_eq!(*voice.0.lock().unwrap(), "");
    assert!(matches!(declared("rule r { warning when nowhere }"), Err(Failure::Check)));
    assert!(voice.0.lock().unwrap().contains("nowhere"));
}
