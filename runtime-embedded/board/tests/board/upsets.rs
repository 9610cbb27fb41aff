//! Flipped bits.

use adp_board::link::{Mode, Report};
use adp_board::sim::{Area, Bench};
use adp_board::{Notice, ResetCause};
use adp_embedded::monitor::Severity;

use crate::rig::*;

fn assert_no_action(bench: &mut Bench) {
    assert!(!bench.reports().any(|it| matches!(it, Report::Action { .. })));
    assert_eq!([0, 1, 2].map(|output| levels(bench, output)), [[true]; 3]);
}

#[test]
fn ten_thousand_flips_are_each_detected_and_none_fires_an_action() {
    let (mut bench, mut random) = (running(), fastrand::Rng::with_seed(1));
    // One count more would fire, so a flip that is not found has the best chance to.
    (0..2).for_each(|sensor| draw(&mut bench, sensor, 400));
    bench.poll_us = 10_000;
    for _ in 0..10_000 {
        let (area, notice) =
            [(Area::Image, Notice::TableCorrupt), (Area::State, Notice::StateCorrupt)][random.usize(..2)];
        (0..random.usize(..4)).for_each(|_| bench.poll());
        let bit = random.usize(..1 << 30);
        bench.board.upset(area, bit).unwrap();
        (0..2).for_each(|_| bench.poll());
        assert!(
            matches!(notices(&bench)[..], [.., found, Notice::Started { .. }] if found == notice),
            "{area:?} {bit}"
        );
        assert_no_action(&mut bench);
        bench.heard.clear();
    }
    assert_eq!(bench.status().unwrap().counters.corruptions, 10_000);
    draw(&mut bench, 0, 401);
    bench.run(50);
    assert_eq!(levels(&mut bench, 0), [true, false]);
}

#[test]
fn a_flip_in_what_is_saved_is_repaired_from_flash() {
    let mut bench = running();
    for bit in 0..192 * 8 {
        bench.board.upset(Area::Saved, bit).unwrap();
        bench.poll();
        assert!(notices(&bench).contains(&Notice::SavedCorrupt), "{bit}");
        assert_no_action(&mut bench);
        bench.heard.clear();
    }
    assert_eq!(bench.reset(ResetCause::Power).status().unwrap().mode, Mode::Protecting);
}

#[test]
fn a_flip_in_the_buffers_harms_at_most_the_log() {
    let (mut bench, mut random) = (running(), fastrand::Rng::with_seed(2));
    for round in 0..2000 {
        // Warnings come and go, so that the damaged history is written.
        draw(&mut bench, 0, if round / 200 % 2 == 0 { 400 } else { 0 });
        (0..10).for_each(|_| bench.board.upset(Area::Buffers, random.usize(..1 << 30)).unwrap());
        bench.poll();
    }
    assert_no_action(&mut bench);
    assert_eq!(changes(&bench, DRIFT).len(), 10);
}

#[test]
fn a_latch_survives_corrupt_state_and_an_upset_pin_is_set_again() {
    let mut bench = running();
    for current in [OVER, NOMINAL] {
        draw(&mut bench, 0, current);
        bench.run(50);
    }
    bench.board.upset(Area::State, 9).unwrap();
    bench.hardware().outputs[0].set(true);
    bench.run(101);
    assert_eq!(monitor(&mut bench, SHORT).state, Some(Severity::Critical));
    assert_eq!(levels(&mut bench, 0), [true, false, true, false]);
}

#[test]
fn a_flip_in_the_clock_or_the_schedule_moves_no_time_and_stops_no_sampling() {
    let mut bench = running();
    let lag = |bench: &mut Bench| bench.status().unwrap().time - 1000 * bench.hardware().uptime_us as i64;
    let before = lag(&mut bench);
    for bit in 0..256 {
        bench.board.upset(Area::Clock, bit).unwrap();
        assert!((lag(&mut bench) - before).abs() < MS, "{bit}");
    }
    for bit in 0..96 {
        bench.board.upset(Area::Schedule, bit).unwrap();
        bench.run(250);
        assert!(!monitor(&mut bench, SHORT).blind, "{bit}");
    }
    assert_no_action(&mut bench);
}
