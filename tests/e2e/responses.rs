//! Safeguards, latches and operators' commands, on cases worked out by hand.

use crate::shell;

const POLICY: &str = "channel x: V stale never\naction cut() id 1
limit high on x { critical > 1 V latch on critical do cut() }";

#[test]
fn a_replay_with_commands_reproduces_them() {
    let shell = shell();
    shell.write("p.adp", POLICY).write("d.csv", "time,x\n0,2\n1,0\n4,2\n6,2\n9,2\n");
    shell.write("c.csv", "\u{feff}Time;Command;Monitor\r\n3;disable;high\r\n2;RESET;high\r\n5;enable;high\r\n");
    insta::assert_debug_snapshot!(shell.events("p.adp d.csv --commands c.csv"));
}

#[test]
fn a_command_that_cannot_be_read_stops_the_replay() {
    let shell = shell();
    shell.write("p.adp", POLICY).write("d.csv", "time,x\n0,2\n");
    for (row, cause) in [
        ("1,reset,hihg", "no monitor"),
        ("1,clear,high", "`reset`"),
        ("noon,reset,high", "seconds"),
        ("#N/A,reset,high", "#N/A"),
    ] {
        let outcome =
            shell.write("c.csv", format!("time,command,monitor\n{row}\n")).adpc("run p.adp d.csv --commands c.csv");
        assert!(
            outcome.status == 2 && outcome.stderr.contains("line 2") && outcome.stderr.contains(cause),
            "{outcome:?}"
        );
    }
}

#[test]
fn an_action_waits_for_its_guard_and_its_cooldown_while_the_alarm_stands() {
    shell().passes(
        r#"channel x: V stale never
        channel safe: bool stale never
        action cut() id 1 { requires safe cooldown 10 s at most 2 in 1 min }
        limit high on x { critical > 1 V on critical do cut() }
        test "an unknown guard blocks" {
            at 0 s: x = 2 V
            at 5 s: safe = true
            expect cut() withheld at 0 s
            expect cut() at 5 s
        }
        test "an alarm that has cleared takes nothing" {
            at 0 s: x = 2 V, safe = false
            at 1 s: x = 0 V
            at 5 s: safe = true
            expect no cut()
        }
        test "the cooldown passes without telemetry, and the budget then holds" {
            at 0 s: x = 2 V, safe = true
            at 1 s: x = 0 V
            at 2 s: x = 2 V
            at 29 s: x = 0 V
            at 30 s: x = 2 V
            until 5 min
            expect cut() at 0 s
            expect cut() withheld by cooldown at 2 s
            expect cut() at 10 s
            expect cut() withheld by budget at 30 s
        }"#,
    );
}

#[test]
fn priority_decides_a_conflict_and_what_is_irreversible_is_done_once() {
    shell().passes(
        r#"channel x: V stale never
        action heat() id 1 { conflicts with vent }
        action vent() id 2 { priority 5 irreversible }
        limit first on x { critical > 1 V on critical do heat() }
        limit second on x { warning > 1 V on warning do vent() }
        test "both at once" {
            at 0 s: x = 2 V
            expect vent() at 0 s
            expect heat() withheld by conflict at 0 s
        }
        test "again" {
            from 0 s to 2 s every 2 s: x = 2 V
            at 1 s: x = 0 V
            expect vent() 1 time
            expect heat() at 2 s
        }"#,
    );
}

#[test]
fn recovery_is_staged_and_blindness_counts_from_the_start() {
    shell().passes(
        r#"channel x: V every 1 s
        channel other: V stale never
        action step(n: int) id 1
        limit high on x {
            warning > 1 V critical > 2 V
            persist 4 s for warning
            clear after 2 s for critical
            on critical released do step(1)
            on warning released do step(2)
            on blind after 30 s do step(3)
        }
        test "down the ladder" {
            from 0 s to 5 s: x = 3 V
            from 6 s to 9 s: x = 1.5 V
            at 10 s: x = 0 V
            expect high critical at 0 s
            expect step(1) at 8 s
            expect step(2) at 10 s
        }
        test "never seen" {
            at 0 s: other = 0 V
            until 1 min
            expect step(3) at 30 s
        }"#,
    );
}
