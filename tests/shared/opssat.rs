//! The two policies for OPS-SAT-AD, on its official split. `--nocapture` shows the figures.

use adp_tests::command::Shell;
use adp_tests::repo;

use crate::shell;

/// Each policy, and how it chooses among the training rows.
const LABELLED: [&str; 2] = ["opssat_labelled", "--label-column anomaly"];
const NOMINAL: [&str; 2] = ["opssat_nominal", "--where anomaly=0"];

fn dataset() -> String {
    std::fs::read_to_string(repo("../shared/data/opssat_ad/dataset.csv")).unwrap()
}

/// Fits on the rows whose `train` is 1, and gives the hits, misses and false alarms on the others.
fn counts(shell: &Shell, [policy, rows]: [&str; 2], seed: usize) -> [f64; 3] {
    shell.copy("p.adp", repo(&format!("policies/{policy}.adp")));
    let fit = shell.adpc(&format!("fit p.adp d.csv --row-index --where train=1 {rows} --seed {seed}"));
    assert_eq!(fit.status, 0, "{}", fit.stderr);
    let scored = shell.adpc("eval p.adp d.csv --row-index --where train=0 --label-column anomaly --format json");
    let scores: serde_json::Value = serde_json::from_str(&scored.stdout).expect(&scored.stderr);
    let [nominal, anomaly] = [0, 1].map(|class| &scores["alarms"]["classes"][class]);
    assert_eq!([&nominal["unknown"], &anomaly["unknown"]], [0, 0]);
    [&anomaly["taken_for"][1], &anomaly["taken_for"][0], &nominal["taken_for"][1]].map(|it| it.as_f64().unwrap())
}

fn f1([hits, misses, false_alarms]: [f64; 3]) -> f64 {
    2.0 * hits / (2.0 * hits + misses + false_alarms)
}

fn mean_of_five_seeds(policy: [&str; 2]) -> f64 {
    let shell = shell();
    shell.write("d.csv", dataset());
    let each: Vec<_> = (0..5).map(|seed| counts(&shell, policy, seed)).collect();
    let scores: Vec<_> = each.iter().copied().map(f1).collect();
    let mean = scores.iter().sum::<f64>() / 5.0;
    println!("{}: F1 {mean:.4}, from {scores:.4?}; hits, misses and false alarms {each:?}", policy[0]);
    mean
}

/// Every fifth row of the training part is scored in turn, by a fit on the rest of that part.
fn cross_validated(policy: [&str; 2]) -> f64 {
    let (shell, text, mut sums) = (shell(), dataset(), [0.0; 3]);
    let (names, rows) = text.split_once('\n').unwrap();
    for fold in 0..5 {
        let training = rows.lines().map(|row| row.split(',').collect::<Vec<_>>()).filter(|cells| cells[2] == "1");
        let rows = training.enumerate().map(|(row, mut cells)| {
            cells[2] = if row % 5 == fold { "0" } else { "1" };
            format!("\n{}", cells.join(","))
        });
        shell.write("d.csv", names.to_owned() + &rows.collect::<String>());
        sums.iter_mut().zip(counts(&shell, policy, fold)).for_each(|(sum, own)| *sum += own);
    }
    println!("{}: cross-validated F1 {:.4}, from {sums:?}", policy[0], f1(sums));
    f1(sums)
}

#[test]
fn cross_validation_within_the_training_part() {
    assert!(cross_validated(LABELLED) > 0.9);
    assert!(cross_validated(NOMINAL) > 0.8);
}

#[test]
fn the_test_part_with_labels() {
    assert!(mean_of_five_seeds(LABELLED) > 0.946);
}

#[test]
fn the_test_part_from_nominal_segments() {
    assert!(mean_of_five_seeds(NOMINAL) > 0.726);
}
