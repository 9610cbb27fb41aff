//! `--from` and `--to`, on cases worked out by hand.

use adp_tests::command::Shell;

use crate::shell;

const POLICY: &str = "channel x: V stale after 3 s\naction cut() id 1\n\
    limit high on mean(x, 2 samples) { warning > 5 V persist 2 samples on warning after 1500 ms do cut() }";

/// The mean is 4 V at 1 s and 7 V from 2 s, so the warning comes at 3 s and its action at 4.5 s. `x` is stale at 7 s.
fn recorded() -> Shell {
    let shell = shell();
    shell.write("p.adp", POLICY).write("d.csv", "time,x\n0,1\n1,7\n2,7\n3,7\n4,7\n10,1\n11,1\n");
    shell
}

#[test]
fn a_period_has_the_events_that_a_whole_replay_has_in_it() {
    let shell = recorded();
    let whole = [
        "3 high alarm nominal -> warning",
        "4.5 high action cut()",
        "7 high blind",
        "11 high sighted",
        "11 high alarm warning -> nominal",
    ];
    for (period, shown) in [
        ("--from -5 --to 99", 0..5),
        ("--from 3 --to 3", 0..1),
        ("--from 3.000000001 --to 4.5s", 1..2),
        ("--from 4.5 --to 6.999999999", 1..2),
        ("--from 5 --to 7", 2..3),
        ("--from 7", 2..5),
        ("--to 2.9", 0..0),
    ] {
        assert_eq!(shell.events(&format!("p.adp d.csv {period}")), whole[shown], "{period}");
    }
}

#[test]
fn what_stands_at_the_start_is_said_and_counts_for_fail_on() {
    let shell = recorded();
    let outcome = shell.adpc("run p.adp d.csv --from 8 --to 9 --fail-on warning");
    assert_eq!((outcome.status, outcome.stdout.as_str()), (1, ""));
    let expected = "already standing just before 8 s:\n  high: warning since 3 s (mean(x, 2 samples) = 7 V > 5 V), blind\n\n\
        0 frames from 8 s to 9 s: 0 alarms raised, 0 actions\n  high  warning, blind  warning at the start\n";
    assert!(outcome.stderr.contains(expected), "{}", outcome.stderr);
    let earlier = shell.adpc("run p.adp d.csv --from 2 --to 2.5 --fail-on warning");
    assert_eq!(earlier.status, 0);
    assert!(earlier.stderr.contains("just before 2 s, every monitor is nominal\n"), "{}", earlier.stderr);
}

#[test]
fn commands_are_given_up_to_the_end_of_a_period() {
    let shell = recorded();
    shell.write("c.csv", "time,command,monitor\n0.5,disable,high\n5,enable,high\n6,disable,high\n");
    assert_eq!(shell.events("p.adp d.csv --commands c.csv --from 1 --to 5"), ["5 high enabled"]);
    let said = shell.adpc("run p.adp d.csv --commands c.csv --from 1 --to 5").stderr;
    assert!(said.contains("  high: blind, disabled\n") && !said.contains("after the last frame"), "{said}");
}

#[test]
fn a_trace_has_its_windows_filled_and_takes_dates() {
    let shell = shell();
    shell.write("p.adp", "channel x: V\nsignal m = mean(x, 2 samples)");
    shell.write(
        "d.csv",
        "time,x\n2027-03-01T23:59:58Z,1\n2027-03-01T23:59:59Z,3\n2027-03-02T00:00:00Z,7\n2027-03-02T00:00:01Z,9\n",
    );
    let outcome = shell.adpc("trace p.adp d.csv --from 2027-03-02 --to 2027-03-02T00:00:00.5Z");
    assert_eq!(outcome.stdout, "time,m (V)\n2027-03-02T00:00:00Z,5.0\n");
    assert!(
        outcome.stderr.ends_with("already standing just before 2027-03-02T00:00:00Z:\n  m = 2 V\n"),
        "{}",
        outcome.stderr
    );
}

#[test]
fn a_period_that_does_not_fit_is_refused() {
    let shell = recorded();
    for (period, cause) in [
        ("--from 5 --to 4", "the period ends at 4, before it starts at 5"),
        ("--from 12", "12 is outside the recording, which runs from 0 to 11"),
        ("--to -1", "-1 is outside the recording"),
        ("--to 2027-03-02", "2027-03-02T00:00:00Z is not a number of seconds"),
        ("--from soon", "give seconds, such as 26.3, or a date"),
    ] {
        let outcome = shell.adpc(&format!("run p.adp d.csv {period}"));
        assert!(outcome.status == 2 && outcome.stdout.is_empty() && outcome.stderr.contains(cause), "{outcome:?}");
    }
}
