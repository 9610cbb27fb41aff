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
    shell.example("p", "lysis_motor").copy("d.csv", repo("policies/recordings/lysis_simulated.csv"));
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
fn every_example_is_clean_is_formatted_and_passes_its_tests() {
    let listed = fs::read_to_string(repo("policies/adp.toml")).unwrap();
    for name in fs::read_dir(repo("policies")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()) {
        // Their models are fitted on data that is kept outside the repository.
        let is_exempt = name.starts_with("opssat_") || name == "smap_msl.adp";
        assert!(!name.ends_with(".adp") || is_exempt || listed.contains(&name), "{name} is not in adp.toml");
    }
    for words in
        ["check --deny warnings --target samd21 --format github", "fmt --check", "fmt --check std/std.adp", "test"]
    {
        let output = shell().command(words.split(' ')).current_dir(repo("policies")).output().unwrap();
        let stdout = String::from_utf8(output.stdout).unwrap();
        assert!(output.status.success() && (stdout.is_empty() || words == "test"), "{words}: {stdout}");
    }
}

#[test]
fn the_example_that_is_fitted_for_each_channel_is_clean_once_it_is() {
    let shell = shell();
    let rows: String = (0..1_000).map(|n| format!("{n},{}\n", n * n % 23)).collect();
    shell.copy("p.adp", repo("policies/smap_msl.adp")).write("d.csv", format!("time,value\n{rows}"));
    for words in ["fit p.adp d.csv", "check p.adp --deny warnings"] {
        let outcome = shell.adpc(words);
        assert_eq!(outcome.status, 0, "{}", outcome.transcript());
    }
}

#[test]
fn sixteen_rails_take_under_sixty_lines() {
    assert!(fs::read_to_string(repo("policies/instrument_rails.adp")).unwrap().lines().count() < 60);
}
