//! What survives a reset, a power cut or another table.

use adp_board::link::Request;
use adp_board::sim::Bench;
use adp_board::{Notice, ResetCause};
use adp_embedded::monitor::{Change, Order, Reason, Severity};

use crate::rig::*;

fn trip(bench: &mut Bench, sensor: usize) {
    for current in [OVER, NOMINAL] {
        draw(bench, sensor, current);
        bench.run(70);
    }
}

fn pulses(bench: &mut Bench) -> usize {
    levels(bench, 1).iter().filter(|level| !**level).count()
}

#[test]
fn a_latch_a_cut_rail_a_budget_and_a_disable_survive_resets_and_uploads() {
    let mut bench = running();
    order(&mut bench, DRIFT, Order::Disable);
    [0, 1, 1].into_iter().for_each(|sensor| trip(&mut bench, sensor));
    let holds = |bench: &mut Bench, shift: u16| {
        bench.heard.clear();
        trip(bench, 1);
        assert!(changes(bench, STUCK + shift).contains(&Change::Withheld { response: 0, reason: Reason::Budget }));
        assert_eq!(monitor(bench, SHORT + shift).state, Some(Severity::Critical));
        assert!(monitor(bench, DRIFT + shift).disabled);
        assert_eq!((levels(bench, 0), pulses(bench)), (vec![true, false], 2));
    };
    let mut bench = bench.reset(ResetCause::Power);
    holds(&mut bench, 0);
    assert_eq!(bench.upload(&other_image()), DONE);
    holds(&mut bench, 1);
    assert_eq!(bench.ask(Request::Rollback { image: id(&image(POLICY)) }), DONE);
    holds(&mut bench, 0);

    order(&mut bench, SHORT, Order::Reset);
    order(&mut bench, DRIFT, Order::Enable);
    assert_eq!(bench.ask(Request::SetOutput { output: 0, level: true }), DONE);
    let mut bench = bench.reset(ResetCause::Power);
    bench.run(50);
    assert_eq!((monitor(&mut bench, SHORT).state, monitor(&mut bench, DRIFT).disabled), (None, false));
    assert_eq!(levels(&mut bench, 0), [true, false, true]);
}

#[test]
fn a_budget_is_renewed_by_running_time_across_resets() {
    let mut bench = running();
    (0..2).for_each(|_| trip(&mut bench, 1));
    for (minutes, expected) in [(35, 2), (35, 3)] {
        bench.hardware().wait(minutes * 60_000_000);
        bench.run(5);
        bench = bench.reset(ResetCause::Power);
        trip(&mut bench, 1);
        assert_eq!(pulses(&mut bench), expected);
    }
}

#[test]
fn a_pulse_that_resets_the_board_makes_no_loop() {
    let mut bench = running();
    draw(&mut bench, 1, OVER);
    for _ in 0..6 {
        let before = pulses(&mut bench);
        for _ in 0..100 {
            if pulses(&mut bench) == before {
                bench.poll();
            }
        }
        bench = bench.reset(ResetCause::Power);
    }
    assert_eq!(levels(&mut bench, 1), [true, false, true, false, true]);
}

#[test]
fn a_power_cut_at_any_write_forgets_no_pulse_and_parts_no_latch_from_its_rail() {
    let scene = |bench: &mut Bench| {
        [1, 0, 1].into_iter().for_each(|sensor| trip(bench, sensor));
        // Enough saves to go through both halves of the journal.
        for level in [false, true].repeat(10) {
            bench.ask(Request::SetOutput { output: 2, level });
        }
    };
    let cuts = at_every_cut(&mut running(), scene, |dead, after| {
        let is_latched = monitor(after, SHORT).state.is_some();
        assert_eq!(after.hardware().outputs[0].level(), Some(!is_latched));
        assert!(is_latched || !notices(dead).contains(&Notice::Output { output: 0, level: false }));
        let was_on = dead.hardware().outputs[2].level() == Some(true);
        assert!(!was_on || after.hardware().outputs[2].level() == Some(true));
        (0..3).for_each(|_| trip(after, 1));
        assert!((1..=2).contains(&pulses(after)));
        assert_eq!(after.status().unwrap().boot, 3);
    });
    assert!(cuts > 100, "{cuts}");
}

#[test]
fn a_rail_is_cut_before_flash_is_touched() {
    // With no RAM to spare, the alarm's own records do not fit without a write.
    let image = image(POLICY);
    let mut bench = running_on(description(adp_board::Access::Open), least_ram(&image), &image);
    order(&mut bench, DRIFT, Order::Disable);
    bench.run(1500);
    draw(&mut bench, 0, 401);
    let flash = &mut bench.hardware().flash;
    flash.cut = Some(adp_board::sim::Cut { at: flash.operations, tear: None });
    bench.run(40);
    assert_eq!(levels(&mut bench, 0), [true, false]);
}

#[test]
fn a_table_that_keeps_hanging_gives_way_to_the_one_before() {
    let mut bench = running();
    assert_eq!(bench.upload(&other_image()), DONE);
    for (strike, expected) in
        [other_image(), other_image(), other_image(), other_image(), image(POLICY)].iter().enumerate()
    {
        bench = bench.reset(ResetCause::Watchdog);
        assert_eq!(bench.status().unwrap().active.unwrap().image, id(expected));
        // A minute of good running forgives the first two.
        bench.hardware().wait(if strike == 1 { 60_000_000 } else { 0 });
        bench.run(3);
        assert!(bench.hardware().uptime_us - bench.hardware().fed_us < 1000);
    }
    assert!(notices(&bench).contains(&Notice::SlotFailed(0)));
}
