//! Corners of the alarm state machine, on cases worked out by hand.

use adp_compiler::Target;
use adp_embedded::Value;
use adp_embedded::table::{Interpreter, Table};
use adp_runtime::{Change, Events, Runner, Severity};
use adp_tests::drive;

use crate::shell;

#[test]
fn an_alarm_is_explained_by_the_first_line_that_holds_of_the_nearest_severity() {
    let policy = "channel x: V every 1 s
        limit m on x { critical > 5 V warning > 9 V watch > 0 V warning > 1 V warning > 2 V severe > 4 V
            persist 2 samples for critical persist 2 samples for severe }";
    let (mut engine, mut events) = (drive::artefact(policy, Target::Ground).jit().unwrap().start(), Events::default());
    engine.frame(0, &[(0, 6.0.into())], &mut events).unwrap();
    let changes: Vec<_> = events.iter().map(|event| event.change).collect();
    assert_eq!(changes, [Change::Alarm { from: None, to: Some(Severity::Warning), line: Some(3), raised: 0 }]);
}

#[test]
fn hysteresis_widens_a_moving_bound_only_while_its_own_severity_is_raised() {
    shell().passes(
        r#"channel x: V stale never
        channel most: V stale never
        limit m on x { warning > most critical > most + 2 V hysteresis 1 V }
        test "up and down" {
            at 0 s: most = 5 V, x = 4.5 V
            at 1 s: x = 5.5 V
            at 2 s: x = 6.5 V
            at 3 s: x = 4.5 V
            at 4 s: x = 3.5 V
            expect m warning at 1 s
            expect no m critical
            expect m nominal at 4 s
        }"#,
    );
}

#[test]
fn a_reset_releases_nothing_that_is_reached_or_unknown() {
    shell().passes(
        r#"channel x: V stale never
        limit m on x { critical > 1 V persist 2 samples latch }
        test "three resets" {
            from 0 s to 1 s every 1 s: x = 2 V
            at 2 s: reset m
            at 3 s: x = invalid
            at 4 s: reset m
            at 5 s: x = 0 V
            at 6 s: reset m
            until 7 s
            expect m nominal 1 times
            expect m nominal at 6 s
        }"#,
    );
}

#[test]
fn a_silenced_monitor_takes_no_action_until_it_is_heard_again() {
    shell().passes(
        r#"channel x: V stale never
        channel safe: bool stale never
        action cut() id 1 { requires safe }
        action page() id 2
        limit m on x { critical > 1 V on critical do cut() on critical after 2 s do page() }
        test "one waits for its guard, and one falls due" {
            at 0 s: x = 2 V, safe = false
            at 1 s: disable m
            at 3 s: safe = true
            at 5 s: enable m
            until 6 s
            expect page() withheld by disabled at 2 s
            expect cut() at 5 s
            expect page() at 5 s
        }"#,
    );
}

#[test]
fn a_raw_channel_that_never_goes_stale_keeps_no_other_fresh() {
    shell().passes(
        r#"channel n: int raw u8 stale never
        channel x: V stale after 3 s
        limit counts on n { warning > 5 }
        limit m on x { warning > 1 V }
        test "only the counts go on" {
            at 0 s: x = 0 V
            from 0 s to 9 s every 1 s: n = 1
            expect m blind at 3 s
        }"#,
    );
}

#[test]
fn a_board_keeps_and_restores_only_what_latches() {
    let policy = "channel x: V stale never
        limit m on x { watch > 1 V warning > 2 V critical > 3 V severe > 4 V latch for warning latch for critical }";
    let table = adp_compiler::table(drive::artefact(policy, Target::Ground).program()).unwrap().table;
    let start = || Interpreter::new(Table::verify(&table[..]).unwrap(), vec![0; 32]).unwrap();
    let [warning, critical] = [0b10, 0b1000];
    let mut board = start();
    board.frame(0, [(0, Value::real(2.5))], |_, _| {}).unwrap();
    assert_eq!(board.latches(0), warning);
    board.restore_latches(0, warning);
    assert_eq!(board.latches(0), warning);

    let mut board = start();
    board.restore_latches(0, !warning);
    assert_eq!((board.latches(0), board.statuses().next().unwrap().state), (critical, Some(Severity::Critical)));
}
