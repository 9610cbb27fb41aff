use super::*;

const RULES: Rules =
    Rules { reorder: SECOND / 5, latency: SECOND, max_age: 30 * SECOND, dump_wait: 3 * SECOND, ticks: true };

const FILE: Rules = Rules { ticks: false, ..RULES };

fn seconds(seconds: f64) -> Time {
    (seconds * 1e9).round() as Time
}

/// The verdicts on rows, each a time and an arrival in seconds, and then on a wait until `end`.
fn judged(timeline: &mut Timeline, rows: &[(f64, f64)], end: f64) -> String {
    judged_by(RULES, timeline, rows, end)
}

fn judged_by(rules: Rules, timeline: &mut Timeline, rows: &[(f64, f64)], end: f64) -> String {
    let mut verdicts = Vec::new();
    let turn = &mut Turn { rules, floor: Time::MIN, verdicts: &mut verdicts };
    rows.iter()
        .for_each(|&(time, at)| timeline.take(Row { time: seconds(time), samples: Vec::new() }, seconds(at), turn));
    timeline.wait(seconds(end), None, turn);
    let word = |verdict: &Verdict| match *verdict {
        Verdict::Live(Row { time, .. }) => format!("{}", time as f64 / 1e9),
        Verdict::Past(Row { time, .. }) => format!("past:{}", time as f64 / 1e9),
        Verdict::Wild(time, _) => format!("wild:{}", time as f64 / 1e9),
        Verdict::SetBack(by) => format!("back:{}", by / SECOND),
    };
    verdicts.iter().map(word).collect::<Vec<_>>().join(" ")
}

fn at_once(times: &[f64], end: f64) -> String {
    judged(&mut Timeline::default(), &times.iter().map(|&time| (time, 0.0)).collect::<Vec<_>>(), end)
}

#[test]
fn a_jump_needs_a_second_row_or_a_wait() {
    assert_eq!(at_once(&[0.0, 1.0, 5000.0], 0.5), "0 1");
    assert_eq!(at_once(&[0.0, 1.0, 5000.0], 1.0), "0 1 5000");
    assert_eq!(at_once(&[0.0, 1.0, 5000.0, 5001.0], 0.0), "0 1 5000 5001");
    assert_eq!(at_once(&[0.0, 1.0, 1e8], 9.0), "0 1 wild:100000000");
    assert_eq!(at_once(&[0.0, 1.0, 1e8, 1e8 + 1.0], 9.0), "0 1 100000000 100000001");
}

#[test]
fn a_wild_time_that_repeats_does_not_bear_itself_out() {
    assert_eq!(
        at_once(&[0.0, 1.0, 4e9, 4e9, 2.0, 3.0, 4.0, 4e9, 5.0], 9.0),
        "0 1 2 3 wild:4000000000 4 wild:4000000000 5"
    );
}

#[test]
fn sparse_rows_and_early_rows_are_all_used() {
    assert_eq!(at_once(&[0.0, 3600.0, 7200.0, 10_800.0, 5e4], 1.0), "0 3600 7200 10800 50000");
    assert_eq!(at_once(&[0.0, 1.0, 9.0, 2.0, 5.0, 8.0, 10.0], 0.0), "0 1 2 5 8 9 10");
}

#[test]
fn a_dump_that_comes_before_the_live_rows_of_its_pass_is_past() {
    let rows = [(0.0, 0.0), (1.0, 1.0), (2.0, 5400.0), (900.0, 5401.0), (5402.0, 5402.0), (1800.0, 5402.0)];
    assert_eq!(judged(&mut Timeline::default(), &rows, 0.0), "0 1 past:2 past:900 5402 past:1800");
}

#[test]
fn the_end_of_a_dump_is_past_although_it_is_recent() {
    assert_eq!(at_once(&[0.0, 1.0, 100.0, 101.0, 99.0, 100.5], 0.0), "0 1 100 101 past:99 100.5");
}

#[test]
fn only_rows_that_keep_pace_alone_set_the_clock_back() {
    let after = |rate: f64| {
        let rows = (0..8).map(|nth| (rate * f64::from(nth), 2.0 + f64::from(nth))).take(6);
        judged(
            &mut Timeline::default(),
            &[(1000.0, 0.0), (1001.0, 1.0)].into_iter().chain(rows).collect::<Vec<_>>(),
            0.0,
        )
    };
    assert_eq!(after(1.0), "1000 1001 past:0 past:1 past:2 past:3 past:4 back:1002 1007.000000001");
    assert_eq!(after(10.0), "1000 1001 past:0 past:10 past:20 past:30 past:40 past:50");
}

#[test]
fn a_link_that_delivers_in_bursts_is_waited_for() {
    let mut timeline = Timeline::default();
    judged(&mut timeline, &[(0.0, 0.0), (1.0, 1.0)], 0.0);
    assert_eq!(timeline.certain(RULES, seconds(5.0)), Some(seconds(3.8)));
    judged(&mut timeline, &[(2.0, 6.0), (4.0, 6.0), (6.0, 6.0)], 0.0);
    assert_eq!(timeline.certain(RULES, seconds(10.0)), Some(seconds(3.8)));
}

#[test]
fn so_is_a_file_that_is_written_in_bursts() {
    let mut timeline = Timeline::default();
    judged_by(FILE, &mut timeline, &[(0.0, 0.0), (1.0, 1.0), (2.0, 6.0), (4.0, 6.0), (6.0, 6.0)], 0.0);
    assert_eq!(timeline.patience(FILE), seconds(6.2));
}

#[test]
fn a_long_jump_is_believed_where_rows_have_been_so_far_apart() {
    assert_eq!(at_once(&[0.0, 1.0, 4e5, 4e5 + 1.0, 8e5], 9.0), "0 1 400000 400001 800000");
}

/// A row for each second, which arrives when `at` says.
fn each_second(timeline: &mut Timeline, times: std::ops::Range<i32>, at: impl Fn(f64) -> f64) {
    judged_by(FILE, timeline, &times.map(|time| (time.into(), at(time.into()))).collect::<Vec<_>>(), 0.0);
}

#[test]
fn a_dump_may_pause_for_longer_than_the_burst_of_a_link() {
    let (bursts, dump) = (&mut Timeline::default(), &mut Timeline::default());
    each_second(bursts, 0..60, |time| (time / 6.0).floor() * 6.0);
    assert_eq!([54.5, 55.5].map(|wall| bursts.is_racing(seconds(wall))), [true, false]);
    each_second(dump, 0..60, |_| 0.0);
    assert_eq!([2.5, 3.5].map(|wall| dump.is_racing(seconds(wall))), [true, false]);
}

#[test]
fn a_dump_in_a_file_does_not_turn_the_clock_back_but_a_paused_simulator_does() {
    let (dump, paused) = (&mut Timeline::default(), &mut Timeline::default());
    for timeline in [&mut *dump, paused] {
        each_second(timeline, 0..10, |time| time);
    }
    each_second(paused, 10..11, |_| 5000.0);
    assert_eq!(paused.now(seconds(5000.0)), Some(seconds(10.0)));

    for (piece, at) in [(10..100, 5000.0), (100..200, 5020.0)] {
        each_second(dump, piece, |_| at);
        assert_eq!(dump.now(seconds(at)), Some(seconds(at)));
    }
    // It was a simulator after all, since it goes on from there at the pace of life.
    each_second(dump, 200..212, |time| time + 4821.0);
    assert_eq!(dump.now(seconds(5032.0)), Some(seconds(211.0)));
}

#[test]
fn a_time_with_fewer_rows_than_others_waits_for_the_rest() {
    let (mut timeline, mut verdicts) = (Timeline::default(), Vec::new());
    let mut after = |times: &[f64], wall: f64| {
        let turn = &mut Turn { rules: FILE, floor: Time::MIN, verdicts: &mut verdicts };
        let row = |time| Row { time: seconds(time), samples: vec![(0, adp_runtime::Sample::Int(0))] };
        times.iter().for_each(|&time| timeline.take(row(time), 0, turn));
        [1, 9].map(|channels| timeline.unfinished(channels, seconds(wall)))
    };
    assert_eq!(after(&[0.0, 0.0, 1.0], 4.0), [None, Some(SECOND)]);
    assert_eq!(after(&[], 5.0), [None, None]);
    assert_eq!(after(&[1.0], 0.0), [None, None]);
}

#[test]
fn no_time_overflows() {
    let mut random = fastrand::Rng::with_seed(0);
    let (mut timeline, mut verdicts, mut rows) = (Timeline::default(), Vec::new(), 0);
    let mut any = || [Time::MIN, Time::MAX - 9, 0, random.i64(..)][random.usize(..4)].saturating_add(random.i64(0..9));
    for _ in 0..20_000 {
        let turn = &mut Turn { rules: RULES, floor: any(), verdicts: &mut verdicts };
        timeline.take(Row { time: any(), samples: Vec::new() }, any(), turn);
        timeline.wait(any(), Some(any()), turn);
        rows += verdicts.drain(..).filter(|verdict| !matches!(verdict, Verdict::SetBack(_))).count();
        assert!(timeline.doubts.len() <= doubt::MAX_DOUBTS + 1 && timeline.certain(RULES, any()) < Some(Time::MAX));
    }
    assert!(rows > 10_000);
}
