//! An engine's state under a new version of its policy.

use adp_compiler::Target;
use adp_runtime::telemetry::Orders;
use adp_runtime::{Artefact, Carry, Engine, Events, Order, Runner, Sample};
use adp_tests::drive;
use adp_tests::model::{generate, seeds, telemetry};
use fastrand::Rng;

fn carried(engine: &Engine, to: &Artefact) -> Engine {
    let state = Carry::new(engine.program(), to.program()).state(&engine.save(), None).unwrap();
    to.jit().unwrap().resume(state).unwrap()
}

#[test]
fn what_is_unchanged_goes_on_as_if_nothing_had_been_deployed() {
    let mut count = 0;
    for seed in seeds(0..300) {
        let random = &mut Rng::with_seed(seed);
        let policy = generate::policy(random);
        let frames = telemetry::for_engines(&policy, &telemetry::merge(&telemetry::rows(random, &policy)));
        // It moves every channel, node and monitor to another number.
        let first = "channel added: V stale never\nrule added_rule { watch when mean(added, 3 samples) > 1 V }\n";
        let versions =
            [String::new(), first.into()].map(|it| drive::artefact(&format!("{it}{}", policy.text), Target::Ground));
        let (mut whole, mut events) = (versions[0].jit().unwrap().start(), Events::default());
        drive::each_frame(&mut whole, &frames, &mut Orders::default(), &mut events);
        let expected = drive::lines(whole.program(), &events);

        let (mut engine, mut lines) = (versions[0].jit().unwrap().start(), Vec::new());
        for (piece, version) in frames.chunks(random.usize(20..120)).zip([1, 0].into_iter().cycle()) {
            engine = carried(&engine, &versions[version]);
            let moved = |(channel, sample): &(u32, Sample)| (channel + version as u32, *sample);
            let piece: Vec<_> =
                piece.iter().map(|(time, samples)| (*time, samples.iter().map(moved).collect())).collect();
            events.clear();
            drive::each_frame(&mut engine, &piece, &mut Orders::default(), &mut events);
            lines.extend(drive::lines(engine.program(), &events));
        }
        assert_eq!(lines, expected, "seed {seed}\n{}", policy.text);
        count += lines.len();
    }
    assert!(count > 0);
}

const OLD: &str = "enum Mode { OFF, ON }
channel mode: Mode stale never
channel x: V stale after 100 s
action cut() id 1 { at most 3 in 1 h }
action page() id 2
limit high on x {
    when mode == ON { critical > 5 V }
    on critical do cut()
}";

/// Takes `x` a second at a time under `old` with the mode `ON`, and then under `new`, whose events it gives.
fn after(old: &str, before: &[f64], new: &str, later: &[f64]) -> Vec<String> {
    let (mut engine, mut events) = (drive::artefact(old, Target::Ground).jit().unwrap().start(), Events::default());
    engine.frame(0, &[(0, Sample::Real(1.0))], &mut events).unwrap();
    for (second, &x) in (1..).zip(before.iter().chain(later)) {
        if second == before.len() as i64 + 1 {
            (engine, events) = (carried(&engine, &drive::artefact(new, Target::Ground)), Events::default());
        }
        engine.frame(second * 1_000_000_000, &[(1, x.into())], &mut events).unwrap();
    }
    drive::lines(engine.program(), &events).iter().map(|line| line.replacen("000000000 ", " ", 1)).collect()
}

#[test]
fn a_changed_monitor_keeps_its_alarm_until_its_new_bound_releases_it() {
    assert_eq!(after(OLD, &[9.0], &OLD.replace("5 V", "7 V"), &[9.0, 6.0]), ["3 high alarm critical -> nominal"]);
}

#[test]
fn a_new_response_fires_for_an_alarm_that_stands_and_an_old_one_does_not() {
    let new = OLD.replace("do cut()", "do cut()\non critical do page()\non critical after 2 s do page()");
    assert_eq!(after(OLD, &[9.0], &new, &[9.0; 3]), ["1 high action page()", "3 high action page()"]);
    assert_eq!(after(&OLD.replace("on critical", "shadow\non critical"), &[9.0], OLD, &[9.0]), ["1 high action cut()"]);
}

#[test]
fn a_budget_counts_what_was_taken_under_the_old_one() {
    let taken = |budget: &str, before: &[f64]| {
        let events = after(OLD, before, &OLD.replace("3 in 1 h", budget), &[9.0, 0.0].repeat(6));
        events.iter().filter_map(|it| it.strip_suffix(" high action cut()")?.parse().ok()).collect::<Vec<u32>>()
    };
    let twice = [9.0, 0.0, 9.0, 0.0];
    assert_eq!(
        [taken("2 in 1 h", &twice), taken("4 in 1 h", &twice), taken("1 in 1 h", &[0.0])],
        [vec![], vec![5, 7], vec![2]]
    );
    // Of the takings at 1, 3 and 5 s, the last two count.
    assert_eq!(taken("2 in 8 s", &[9.0, 0.0].repeat(3)), [11, 13]);
}

#[test]
fn a_mode_keeps_its_name_when_its_enum_changes() {
    let events = after(OLD, &[0.0], &OLD.replace("OFF, ON", "ON, SAFE, OFF"), &[9.0]);
    assert_eq!(events, ["2 high alarm nominal -> critical", "2 high action cut()"]);
}

#[test]
fn a_changed_monitor_stays_latched_and_disabled() {
    let old = OLD.replace("on critical", "latch\non critical");
    assert_eq!(after(&old, &[9.0, 0.0], &old.replace("5 V", "7 V"), &[0.0]), [""; 0]);
    let (mut engine, mut events) = (drive::artefact(OLD, Target::Ground).jit().unwrap().start(), Events::default());
    engine.order(0, 0, Order::Disable, &mut events).unwrap();
    engine.frame(0, &[], &mut events).unwrap();
    let mut engine = carried(&engine, &drive::artefact(&old, Target::Ground));
    engine.frame(1, &[], &mut events).unwrap();
    assert!(engine.status(0).disabled);
}

#[test]
fn adding_or_removing_the_line_disabled_is_an_order() {
    let disabled = OLD.replace("on critical", "disabled\non critical");
    assert_eq!(after(OLD, &[0.0], &disabled, &[0.0]), ["1 high disabled"]);
    assert_eq!(after(&disabled, &[0.0], OLD, &[0.0]), ["1 high enabled"]);
}

#[test]
fn a_severity_that_is_gone_is_no_longer_raised() {
    let old = OLD.replace("on critical", "severe > 8 V\non critical");
    assert_eq!(after(&old, &[9.0], OLD, &[0.0]).last().unwrap(), "2 high alarm critical -> nominal");
}

#[test]
fn a_run_starts_again_under_another_bound() {
    let old = OLD.replace("on critical do cut()", "persist 2 s");
    assert_eq!(after(&old, &[9.0; 2], &old, &[9.0; 3]), ["3 high alarm nominal -> critical"]);
    assert_eq!(after(&old, &[9.0; 2], &old.replace("5 V", "7 V"), &[9.0; 3]), ["5 high alarm nominal -> critical"]);
}

#[test]
fn each_delayed_response_keeps_its_own_timer() {
    let old = OLD.replace("do cut()", "after 3 s do page()\non critical after 5 s do page()");
    let new = old.replace("on critical after 3 s do page()", "");
    assert_eq!(after(&old, &[9.0], &new, &[9.0; 7]), ["6 high action page()"]);
    let old = OLD.replace("critical do cut()", "nominal after 3 s do page()");
    assert_eq!(after(&old, &[9.0, 0.0], &old, &[0.0; 5]), ["5 high action page()"]);
}

#[test]
fn a_request_goes_on_waiting_unless_its_monitor_goes_into_shadow() {
    let old = OLD.replace("at most 3 in 1 h", "requires x < 8 V");
    assert_eq!(after(&old, &[9.0], &old, &[9.0, 7.0]), ["3 high action cut()"]);
    let shadow = old.replace("on critical", "shadow\non critical");
    assert_eq!(after(&old, &[9.0], &shadow, &[9.0, 7.0]), [""; 0]);
    assert_eq!(after(&shadow, &[9.0], &shadow.replace("do cut()", "do page()"), &[9.0]), [""; 0]);
}

#[test]
fn a_new_response_to_a_recovery_waits_for_one() {
    assert_eq!(after(OLD, &[0.0], &OLD.replace("do cut()", "do cut()\non nominal do page()"), &[0.0]), [""; 0]);
}
