//! `model` declarations and `adpc fit`.

use std::fmt::Write;

use adp_tests::command::Shell;

use crate::shell;

const CHANNELS: &str = "channel on: bool stale never\nchannel a: V every 1 s\nchannel b: mA every 1 s\n";

/// Two noisy waves, from a time on. From `fault`, `b` jumps about for 30 samples.
fn waves(seed: u64, times: std::ops::Range<u32>, fault: u32) -> String {
    let (mut random, mut text) = (fastrand::Rng::with_seed(seed), "time,on,a,b\n".to_owned());
    for time in times {
        let jump = if (fault..fault + 30).contains(&time) { 90.0 * f64::from(time % 2) - 45.0 } else { 0.0 };
        let [a, b] = [0.0, 1.0].map(|phase| (f64::from(time) / 4.0 + phase).sin() + 0.1 * random.f64());
        _ = writeln!(text, "{time},1,{:.4},{:.3}", 5.0 + a, 100.0 + 20.0 * b + jump);
    }
    text
}

fn fitted(declarations: &str) -> Shell {
    let shell = shell();
    shell.write("p.adp", format!("{CHANNELS}{declarations}")).write("train.csv", waves(1, 0..3000, 9999));
    let outcome = shell.adpc("fit p.adp train.csv");
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    shell
}

#[test]
fn every_family_finds_a_fault_and_names_its_input() {
    let families = [
        "autoencoder(",
        "autoencoder(precision: int8,",
        "pca(",
        "ridge(",
        "elm(",
        "novelty(",
        "knn(",
        "kmeans(",
        "mixture(",
        "svm(",
    ];
    for family in families {
        let rule = "rule r { warning when m.score > m.threshold persist 4 s clear after 10 s }";
        let shell = fitted(&format!("model m = {family} a, b, window: 8 samples, threshold: sigma(6))\n{rule}"));
        let events = shell.write("d.csv", waves(2, 0..600, 300)).events("p.adp d.csv");
        let times: Vec<u32> = events.iter().map(|event| event.split(' ').next().unwrap().parse().unwrap()).collect();
        assert!(matches!(times[..], [304..=308, 335..=350]), "{family} {events:?}");
        assert!(shell.adpc("run p.adp d.csv").stdout.contains("m.score is mostly from b ("), "{family}");
    }
}

#[test]
fn a_score_is_unknown_until_the_window_is_full_of_what_the_condition_allows() {
    let model = "model m = novelty(a, b, window: 3 samples) while on\nrule scored { warning when known(m.score) }\n";
    let shell = fitted(model);
    let rows = [
        "0,1,5,100",
        "1,,5,",
        "2,,5,100", // the window fills at the first input's samples
        "3,,NaN,100",
        "4,,5,100", // an invalid sample is passed over
        "5,0,5,100",
        "6,1,5,100",
        "6.5,,,100",
        "7,,5,100",
        "8,,5,100", // the condition empties it
        "20,,5,100",
        "21,,5,100",
        "22,,5,100", // and so does going stale
    ];
    let events = shell.write("d.csv", format!("time,on,a,b\n{}", rows.join("\n"))).events("p.adp d.csv");
    let times: Vec<_> = events.iter().map(|event| event.split(' ').next().unwrap()).collect();
    assert_eq!(times, ["2", "3", "4", "5", "8", "11", "22"]);
}

#[test]
fn a_score_can_be_ranked_against_labels() {
    let shell = fitted("model m = ridge(b, window: 4 samples)\nrule r { warning when m.score > 9 * m.threshold }");
    shell.write("d.csv", waves(2, 0..600, 300)).write("l.csv", "file,start,end\nd.csv,300,332\n");
    let scored = shell.adpc("eval p.adp d.csv --labels l.csv --score m.score --format json");
    let scored: serde_json::Value = serde_json::from_str(&scored.stdout).unwrap();
    assert_eq!((&scored["policy"]["hits"], &scored["policy"]["false_alarms"]), (&1.into(), &0.into()));
    assert!(scored["score"]["roc_area"].as_f64().unwrap() > 0.99, "{scored}");
}

#[test]
fn a_stride_holds_the_score_between_its_steps() {
    let shell = fitted(
        "model m = novelty(a, window: 4 samples, stride: 5 samples)\nrule moves { warning when changed(m.score) }",
    );
    let events = shell.write("d.csv", waves(2, 0..20, 99)).events("p.adp d.csv");
    let raised: Vec<_> =
        events.iter().filter_map(|event| event.strip_suffix(" moves alarm nominal -> warning")).collect();
    assert_eq!(raised, ["8", "13", "18"]);
}

#[test]
fn a_fit_is_repeatable_and_its_artefact_needs_no_files() {
    let shell =
        fitted("model m = autoencoder(a, window: 12 samples, epochs: 2)\nlimit r on m.score { warning > m.threshold }");
    assert_eq!(shell.adpc("fit p.adp train.csv --models again").status, 0);
    assert_eq!(shell.adpc("fit p.adp train.csv --models other --seed 1").status, 0);
    assert_eq!(shell.read("p.models/models.lock"), shell.read("again/models.lock"));
    assert_ne!(std::fs::read(shell.path("again/m.onnx")).unwrap(), std::fs::read(shell.path("other/m.onnx")).unwrap());

    assert_eq!(shell.adpc("build p.adp --target samd21 -o t --models other").status, 0);
    let events = shell
        .write(
            "d.csv",
            "time,on,a,b\n".to_owned()
                + &(0..20).map(|time| format!("{time},1,{},0\n", time % 2 * 9)).collect::<String>(),
        )
        .events("p.adp d.csv --models other");
    std::fs::remove_dir_all(shell.path("other")).unwrap();
    assert_eq!((shell.events("t d.csv"), events.len()), (events.clone(), 1));
}

#[test]
fn a_model_that_is_missing_changed_or_damaged_is_an_error_that_names_the_command() {
    let policy =
        "signal power = a * b\nmodel m = pca(power, window: 8 samples)\nrule r { warning when m.t2 > m.t2_threshold }";
    let shell = fitted(policy);
    let check = |policy: &str, more: &str| {
        shell.write("p.adp", format!("{CHANNELS}{policy}")).adpc(format!("check p.adp {more}").trim())
    };
    assert_eq!(check(&format!("// Only the words differ.\n{}", policy.replace("power", "watts")), "").status, 0);
    let fails = |outcome: adp_tests::command::Outcome, cause: &str| {
        let says = |text| outcome.stdout.contains(text);
        assert!(
            outcome.status == 1
                && says(cause)
                && says("adpc fit p.adp DATA...")
                && outcome.stdout.matches("error").count() == 1,
            "{outcome:?}"
        );
    };
    fails(check(&policy.replace("a * b", "a / b"), ""), "has changed");
    fails(check(&policy.replace('8', "9"), ""), "has changed");
    fails(check(policy, "--models elsewhere"), "--models elsewhere");
    let lock = shell.read("p.models/models.lock");
    shell.write("p.models/models.lock", lock.replace('\n', "\r\n"));
    assert_eq!(check(policy, "").status, 0);
    shell.write("p.models/m.onnx", "something else");
    fails(check(policy, ""), "not the one that models.lock pins");
    shell.write("p.models/models.lock", lock.replace("version = 1", "version = 2"));
    fails(check(policy, ""), "format 2");
    // A lock that cannot be read may pin other models, so it is not replaced.
    assert_eq!(shell.adpc("fit p.adp train.csv").status, 2);
}

#[test]
fn a_model_can_read_another_and_a_range_becomes_a_limit() {
    let shell = fitted(
        "model usual = range(ewma(next.score / next.threshold, 0.2))\nmodel next = ridge(a, window: 4 samples)
        model current = range(b) while on\nrule r { warning when next.score > 9 * usual.high and b > current.low }",
    );
    shell.write("d.csv", waves(1, 0..500, 9999) + "500,0,5,999\n501,1,5,NaN\n502,1,5,60.5\n503,1,5,139.5\n");
    let limits = shell.adpc("fit p.adp d.csv --limits").stdout;
    assert!(
        limits.contains("limit current on b {\n    when on { warning outside 52.6 mA .. 147.4 mA }\n}"),
        "{limits}"
    );
    assert_eq!(
        shell.write("q.adp", shell.read("p.adp") + "\n" + &limits).adpc("check q.adp --models p.models").status,
        0
    );
}

#[test]
fn only_the_chosen_times_are_learnt_and_no_window_spans_two_files() {
    let shell = fitted("model m = novelty(a, window: 10 samples)\nmodel usual = range(b)");
    shell.write("d.csv", waves(1, 0..1000, 500));
    let high =
        |words: &str| shell.adpc(words).stderr.split("usual: high ").nth(1).unwrap()[..3].parse::<u32>().unwrap();
    assert!(high("fit p.adp d.csv") > 150);
    assert!(high("fit p.adp d.csv --between 0 499 --between 530 1e3") < 123);
    shell.write("t.csv", "file,start,end,tag\nd.csv,0,499,calm\nd.csv,500,999,rough\n");
    assert!(high("fit p.adp d.csv --tags t.csv") > 150 && high("fit p.adp d.csv --tags t.csv --tag calm") < 123);
    assert!(shell.read("p.models/models.lock").contains("only = [\"0 to 499\"]"));
    for words in ["--tags t.csv --tag clam", "--between 9 1", "--between 2027-01-01 2027-01-02"] {
        assert_eq!(shell.adpc(&format!("fit p.adp d.csv {words}")).status, 2, "{words}");
    }
    let outcome = shell.write("d.csv", waves(1, 0..9, 99)).adpc(&format!("fit p.adp{}", " d.csv".repeat(50)));
    assert!(outcome.status == 2 && outcome.stderr.contains("450 samples give 0 full windows"), "{outcome:?}");
}

#[test]
fn after_constant_training_data_any_change_is_an_alarm_and_no_change_is_none() {
    let rows = |last: f64| {
        (0..300).fold("time,on,a,b\n".to_owned(), |text, time| {
            format!("{text}{time},1,{},0\n", if time == 299 { last } else { 0.1 })
        })
    };
    for family in ["autoencoder", "pca", "ridge", "elm", "novelty", "knn", "kmeans", "mixture", "svm"] {
        let shell = shell();
        shell.write(
            "p.adp",
            format!(
                "{CHANNELS}model m = {family}(a, window: 6 samples)\nrule r {{ warning when m.score > m.threshold }}"
            ),
        );
        assert!(
            shell.write("t.csv", rows(0.1)).adpc("fit p.adp t.csv").stderr.contains("`a` never changes"),
            "{family}"
        );
        for last in [0.2, 1e300, f64::INFINITY] {
            assert_eq!(
                shell.write("d.csv", rows(last)).events("p.adp d.csv"),
                ["299 r alarm nominal -> warning"],
                "{family} {last}"
            );
        }
    }
}

#[test]
fn each_spacecraft_and_each_use_of_a_template_has_its_own_model() {
    let shell = shell();
    let template = "template watch(x: any) { model usual = range(x) limit out on x { warning > usual.high } }";
    shell.write(
        "p.adp",
        format!("{CHANNELS}spacecraft A {{}}\nspacecraft B {{}}\n{template}\nuse one = watch(a)\nuse two = watch(b)"),
    );
    shell.write("a.csv", "time,on,a,b\n0,1,1,9\n").write("b.csv", "time,on,a,b\n0,1,2,3\n");
    assert_eq!((shell.adpc("fit p.adp a.csv --spacecraft A").status, shell.adpc("check p.adp").status), (0, 1));
    assert_eq!((shell.adpc("fit p.adp b.csv --spacecraft B").status, shell.adpc("check p.adp").status), (0, 0));
    assert_eq!(shell.events("p.adp b.csv --spacecraft A"), ["0 one.out alarm nominal -> warning"]);
    assert_eq!(shell.events("p.adp a.csv --spacecraft B"), ["0 two.out alarm nominal -> warning"]);
}
