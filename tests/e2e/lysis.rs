//! The lysis example from recordings to responses, on simulated runs.

use adp_tests::command::Shell;
use adp_tests::{lysis, repo};

use crate::shell;

/// The models that are kept in `policies/`, as `kept.adp`, and others fitted from scratch, as `p.adp`.
fn fitted() -> Shell {
    let shell = shell();
    shell.example("kept", "lysis_motor").copy("p.adp", repo("policies/lysis_motor.adp"));
    let outcome = shell.write("wet.csv", lysis::training()).adpc("fit p.adp wet.csv --seed 1");
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    shell
}

fn actions(shell: &Shell, policy: &str) -> Vec<String> {
    shell.events(&format!("{policy} d.csv")).into_iter().filter(|event| event.contains(" action ")).collect()
}

#[test]
fn a_dry_motor_is_cut_within_twelve_seconds_at_every_voltage() {
    let shell = fitted();
    for (volts, wet_seconds) in (6..=12).flat_map(|volts| [(volts, 0), (volts, 40)]) {
        let seed = u64::from(1_000 + volts + wet_seconds);
        shell.write("d.csv", lysis::dry_run(seed, volts.into(), wet_seconds));
        for policy in ["p.adp", "kept.adp"] {
            let actions = actions(&shell, policy);
            let cut = actions.first().and_then(|first| first.strip_suffix(" dry_running action cut_power(0)"));
            let delay = cut.map(|time| time.parse::<f64>().unwrap() - f64::from(lysis::START + wet_seconds));
            assert!(
                delay.is_some_and(|delay| (0.0..=12.0).contains(&delay)),
                "{policy} at {volts} V, wet for {wet_seconds} s: {actions:?}"
            );
        }
    }
}

#[test]
fn twenty_unseen_wet_hours_bring_no_action() {
    let shell = fitted();
    for seed in 1..=20 {
        assert_eq!(actions(shell.write("d.csv", lysis::wet_hour(seed)), "p.adp"), [""; 0], "hour {seed}");
    }
}

#[test]
fn the_kept_models_were_fitted_on_what_the_simulator_gives() {
    let shell = fitted();
    let training = |name: &str| {
        let lock = shell.read(&format!("{name}.models/models.lock"));
        lock.lines().skip_while(|line| !line.starts_with("file = ")).nth(1).unwrap().to_owned()
    };
    assert_eq!(training("kept"), training("p"));
}
