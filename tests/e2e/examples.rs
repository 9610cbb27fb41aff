//! The policies in `policies/`.

use std::fs;

use adp_tests::repo;

use crate::shell;

#[test]
fn the_lysis_recording_is_what_the_simulator_gives() {
    assert!(
        fs::read_to_string(repo("policies/recordings/lysis_simulated.csv")).unwrap() == adp_tests::lysis::recording()
    );
}

#[test]
fn the_lysis_example_cuts_a_jam_and_a_latch_up_and_nothing_else() {
    let shell = shell();
    shell
        .copy("p.adp", repo("policies/lysis_motor.adp"))
        .copy("d.csv", repo("policies/recordings/lysis_simulated.csv"));
    let actions: Vec<_> = shell.events("p.adp d.csv").into_iter().filter(|event| event.contains(" action ")).collect();
    assert_eq!(
        actions,
        [
            "26.3 motor_current action cut_power(0)",
            "38.5 latch_up action cut_power(0)",
            "43.5 latch_up action enter_safe_mode()"
        ]
    );
    insta::assert_snapshot!("lysis_timeline", shell.adpc("run p.adp d.csv").transcript());
    insta::assert_snapshot!("lysis_jsonl", shell.adpc("run p.adp d.csv --format jsonl").stdout);
}

#[test]
fn every_example_is_clean_and_fits_the_board() {
    let (shell, mut checked) = (shell(), 0);
    for path in fs::read_dir(repo("policies"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|it| it == "adp"))
    {
        let outcome = shell.copy("p.adp", path).adpc("check p.adp --target samd21");
        assert_eq!((outcome.status, outcome.stdout.as_str()), (0, ""));
        checked += 1;
    }
    assert!(checked >= 2);
}
