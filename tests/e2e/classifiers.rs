//! Classifiers and ensembles, from labels to alarms, and scoring by rows.

use adp_tests::command::Shell;
use serde_json::{Value, json};

use crate::shell;

const HEAD: &str = "enum Fault { FINE = 5, HOT = 2, NOISY = 9 }
channel t: degC every 1 s
channel i: mA every 1 s
channel on: bool every 1 s
";
const NAMES: [&str; 3] = ["FINE", "HOT", "NOISY"];
const RULES: &str = "rule hot { warning when m.class == HOT }\nrule noisy { warning when m.class == NOISY }\n";

/// Ranges of 50 rows, of each class in turn. `apart` is how much they differ.
fn table(seed: u64, rows: usize, apart: f64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let row = |time: usize| {
        let class = time / 50 % 3;
        let t = 20.0 + random.f64() + apart * f64::from(class == 1);
        let i = 100.0 + random.f64() * (1.0 + apart * f64::from(class == 2)) + apart * f64::from(class == 2) / 2.0;
        format!("{time},{t:.3},{i:.3},{},{}\n", u8::from(random.f64() < 0.3 * (1 + class) as f64), NAMES[class])
    };
    "time,t,i,on,label\n".to_owned() + &(0..rows).map(row).collect::<String>()
}

fn with(model: &str, apart: f64) -> Shell {
    let shell = shell();
    shell.write("p.adp", format!("{HEAD}model m = {model}\n{RULES}"));
    shell.write("a.csv", table(1, 900, apart)).write("b.csv", table(2, 600, apart));
    shell
}

#[track_caller]
fn done(shell: &Shell, words: &str) -> String {
    let outcome = shell.adpc(words);
    assert_eq!(outcome.status, 0, "{words}: {}", outcome.transcript());
    outcome.stdout
}

#[track_caller]
fn refused(shell: &Shell, words: &str, cause: &str) {
    let outcome = shell.adpc(words);
    assert!(outcome.status != 0 && outcome.transcript().contains(cause), "{words}: {}", outcome.transcript());
}

fn scores(shell: &Shell, words: &str) -> Value {
    serde_json::from_str(&done(shell, &format!("eval p.adp {words} --format json"))).unwrap()
}

#[test]
fn every_family_names_unseen_faults_alike_on_both_engines() {
    let settings =
        ["", ", window: 3 samples, features: statistics, oversample: true", ", window: 2 samples, ensemble: 3"];
    for (family, settings) in ["plsda", "svc", "tree", "dense"].into_iter().flat_map(|it| settings.map(|own| (it, own)))
    {
        let shell = with(&format!("{family}(t, i, classes: Fault{settings})"), 4.0);
        done(&shell, "fit p.adp a.csv --label-column label");
        let accuracy = &scores(&shell, "b.csv --label-column label --class m.class")["class"]["accuracy"];
        assert!(accuracy.as_f64().unwrap() > 0.95, "{family}{settings}: {accuracy}");

        // Every bit of a probability decides whether this rule is raised.
        let checks = "rule bits { warning when mod(m.probability * 16777216, 2) < 1 }
            signal each = m.probabilities[FINE] + m.probabilities[HOT] + m.probabilities[NOISY]
            rule wrong {
                warning when abs(each - 1) > 1e-5 or m.probability != max(m.probabilities)
                warning when m.class == HOT and m.probability != m.probabilities[HOT]
                warning when m.score != 1 - m.probabilities[FINE]
            }";
        let events = shell.write("p.adp", shell.read("p.adp") + checks).events("p.adp b.csv");
        assert!(
            events.iter().any(|it| it.contains("hot alarm")) && !events.iter().any(|it| it.contains("wrong alarm"))
        );
    }
}

#[test]
fn ranges_teach_what_a_column_does_and_other_models_learn_only_nominal_time() {
    let shell = with("tree(t, i, classes: Fault, window: 4 samples)\nmodel usual = range(t)", 4.0);
    let ranges =
        (0..18).filter(|it| it % 3 != 0).map(|it| format!("a.csv,{},{},{}\n", 50 * it, 50 * it + 49, NAMES[it % 3]));
    shell.write("l.csv", "file,start,end,tag\n".to_owned() + &ranges.collect::<String>().to_lowercase());
    let said = shell.adpc("fit p.adp a.csv --labels l.csv --models ranges").stderr;
    done(&shell, "fit p.adp a.csv --label-column label");
    let [ranges, column] = ["ranges", "p.models"].map(|it| std::fs::read(shell.path(&format!("{it}/m.onnx"))).unwrap());
    assert!(ranges == column);
    // Each of the 18 ranges has 47 windows.
    assert!(said.contains("from 846 windows") && said.contains("accuracy 1.000"), "{said}");
    assert!(said.contains("usual: high 21, low 20.005 from 300 samples"), "{said}");
}

#[test]
fn held_out_windows_share_nothing_with_those_fitted_on() {
    // The labels have nothing to do with a slow wander, but a window's neighbour would give its label away.
    let (shell, mut random, mut level) =
        (with("svc(t, classes: Fault, window: 30 samples, gamma: 1)", 0.0), fastrand::Rng::with_seed(3), 0.0);
    let row = |time: usize| {
        level = 0.9 * level + random.f64() - 0.5;
        format!("{time},{level:.4},0,0,{}\n", NAMES[time / 100 % 3])
    };
    shell.write("a.csv", "time,t,i,on,label\n".to_owned() + &(0..1_800).map(row).collect::<String>());
    let said = shell.adpc("fit p.adp a.csv --label-column label").stderr;
    let accuracy: f64 = said.split("accuracy ").nth(1).expect(&said)[..5].parse().unwrap();
    assert!(accuracy < 0.55, "{said}");
    let seen = &scores(&shell, "a.csv --label-column label --class m.class")["class"]["accuracy"];
    assert!(seen.as_f64().unwrap() > 0.7, "{seen}");
}

#[test]
fn a_tree_s_rules_pass_the_review_and_give_its_classes() {
    for settings in ["", ", window: 4 samples", ", window: 5 samples, features: statistics"] {
        let shell = with(&format!("tree(t, i / 2, on, classes: Fault, depth: 4{settings})"), 0.4);
        let rules = done(&shell, "fit p.adp a.csv --label-column label --rules");
        assert!(rules.matches("warning when").count() > 2, "{rules}");
        done(shell.write("r.adp", format!("{HEAD}{rules}")), "check r.adp");
        let differs = "rule differs { warning when (state(m_HOT) == warning) != (m.class == HOT) or (state(m_NOISY) == warning) != (m.class == NOISY) }";
        let events = shell.write("p.adp", shell.read("p.adp") + &rules + differs).events("p.adp b.csv");
        assert!(events.iter().filter(|it| it.contains("m_NOISY alarm")).count() > 10, "{events:?}");
        assert!(!events.iter().any(|it| it.contains("differs")), "{rules}{events:?}");
    }
}

#[test]
fn oversampling_finds_more_of_a_rare_class() {
    let recall = |oversample: bool| {
        let shell = with(&format!("plsda(t, i, classes: Fault, window: 2 samples, oversample: {oversample})"), 0.6);
        let is_kept = |(row, line): &(usize, &str)| !line.ends_with("HOT") || *row < 70;
        let rare: Vec<_> = shell.read("a.csv").lines().enumerate().filter(is_kept).map(|it| it.1.to_owned()).collect();
        done(shell.write("a.csv", rare.join("\n")), "fit p.adp a.csv --label-column label");
        scores(&shell, "b.csv --label-column label --class m.class")["class"]["classes"][1]["recall"].as_f64().unwrap()
    };
    assert!(recall(false) + 0.3 < recall(true));
}

#[test]
fn an_ensemble_acts_where_it_agrees_and_hands_the_rest_to_a_person() {
    let shell = shell();
    let policy = "enum Fault { FINE, BROKEN }
        channel x: number every 1 s
        model m = tree(x, classes: Fault, ensemble: 16, leaf: 1)
        rule acts { critical when m.score > 0.7 and m.uncertainty < 0.2 }
        rule asks { watch when m.uncertainty >= 0.2 }";
    // The classes mingle from 4 to 6.
    let label = |n: usize| if (40..60).contains(&n) { n % 2 } else { usize::from(n >= 60) };
    let rows: String = (0..100).map(|n| format!("{},{}\n", n as f64 / 10.0, label(n))).collect();
    shell.write("p.adp", policy).write("a.csv", format!("x,y\n{rows}")).write("b.csv", "time,x\n0,1\n1,5.03\n2,9\n");
    done(&shell, "fit p.adp a.csv --row-index --label-column y");
    assert_eq!(
        shell.events("p.adp b.csv"),
        ["1 asks alarm nominal -> watch", "2 acts alarm nominal -> critical", "2 asks alarm watch -> nominal"]
    );
}

#[test]
fn an_ensemble_without_labels_gives_a_threshold_and_a_spread() {
    for family in ["autoencoder(epochs: 2,", "knn(", "ridge(precision: int8,"] {
        let shell = with("range(t)", 4.0);
        let rules =
            "rule high { warning when m.score > 2 * m.threshold }\nrule spread { watch when m.uncertainty > 0 }";
        shell.write("p.adp", format!("{HEAD}model m = {family} t, i, window: 3 samples, ensemble: 3)\n{rules}"));
        done(&shell, "fit p.adp a.csv --where label=fine");
        let events = shell.events("p.adp b.csv");
        let first = |name: &str| events.iter().find(|it| it.contains(name)).and_then(|it| it.split(' ').next());
        assert_eq!([first("spread alarm"), first("high alarm")], [Some("2"), Some("50")], "{family}");
    }
}

#[test]
fn rows_are_scored_one_by_one_and_a_blind_one_is_no_good_news() {
    let shell = shell();
    shell.write("p.adp", "channel x: number\nrule high { warning when x > 5 }");
    shell.write(
        "d.csv",
        "x,bad,part\n9,1,test\n9,1,test\n9,0,test\n1,1,test\n1,0,test\nNaN,1,test\nNaN,0,test\n9,0,train\n1,,test\n",
    );
    let words = "d.csv --row-index --label-column bad --where part=test";
    let classes = &scores(&shell, words)["alarms"]["classes"];
    assert_eq!([&classes[0]["taken_for"], &classes[0]["unknown"]], [&json!([1, 1]), &json!(1)]);
    let expected = json!({
        "name": "anomaly", "taken_for": [1, 2], "unknown": 1, "precision": 2.0 / 3.0, "recall": 0.5, "f1": 4.0 / 7.0,
    });
    assert_eq!(classes[1], expected);
    let outcome = shell.adpc(&format!("eval p.adp {words}"));
    assert!(outcome.stdout.contains("0.571") && outcome.stderr.contains("1 row left out"), "{}", outcome.transcript());
    refused(&shell, "eval p.adp d.csv --row-index --label-column bad --class x", "`x` is no enum");
    refused(&shell, "eval p.adp d.csv --row-index --label-column part", "`part` is not 0, 1");
    refused(&shell, "eval p.adp d.csv --time-column bad --label-column x", "d.csv");
}

#[test]
fn bad_labels_and_declarations_are_refused_with_their_cause() {
    let shell = with("tree(t, i, classes: Fault)", 4.0);
    refused(&shell, "fit p.adp a.csv", "`m` learns from labels");
    refused(&shell, "fit p.adp a.csv --label-column kind", "kind");
    refused(&shell, "fit p.adp a.csv --label-column label --where on=7", "no row has `on=7` and a label");
    refused(
        &shell,
        "fit p.adp a.csv --label-column label --between 0 103",
        "`NOISY` has too few examples: its 4 samples",
    );
    shell.write("c.csv", shell.read("a.csv").replacen("HOT", "COLD", 1));
    refused(
        &shell,
        "fit p.adp c.csv --label-column label",
        "at 50, `label` is not one of the classes FINE, HOT, NOISY",
    );
    shell.write("c.csv", shell.read("a.csv").replacen("\n1,", "\n0,", 1));
    refused(&shell, "fit p.adp c.csv --label-column label", "several rows have the time 0");
    for (rows, cause) in [
        ("a.csv,1,9,cold", "line 2: the tag `cold` is not one of the classes FINE, HOT, NOISY"),
        ("a.csv,1,9,", "line 2: it has no tag"),
        ("a.csv,1,9,hot\na.csv,9,12,noisy", "line 3: it overlaps a range of another class"),
        ("z.csv,1,9,hot", "no row names any of these files"),
    ] {
        refused(shell.write("l.csv", format!("file,start,end,tag\n{rows}\n")), "fit p.adp a.csv --labels l.csv", cause);
    }
    assert!(!shell.path("p.models/models.lock").exists());
    for (model, cause) in [
        ("tree(t)", "needs its classes"),
        ("tree(t, classes: i)", "an enum"),
        ("tree(t, classes: One)\nenum One { ONLY }", "2 to 32 classes"),
        ("svc(t, classes: Fault, features: statistics)", "2 samples or more"),
        ("dense(t, classes: Fault, threshold: sigma(3))", "no setting `threshold`"),
        ("dense(t, classes: Fault, ensemble: 1)", "`ensemble`"),
    ] {
        refused(shell.write("p.adp", format!("{HEAD}model m = {model}")), "check p.adp", cause);
    }
}
