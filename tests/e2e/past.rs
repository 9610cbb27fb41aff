//! Functions of the past, against the textbook's formulas and on cases worked out by hand.

use adp_compiler::Target;
use adp_runtime::{Events, Runner, Sample};
use adp_tests::drive;
use fastrand::Rng;

const POLICY: &str = "channel x: number stale after 100 s\nchannel n: int stale after 100 s
rule r { watch when x > 0 or n > 0 }";
const SECOND: i64 = 1_000_000_000;

/// The points of an expression, in seconds, if `x` and `n` both have these samples.
fn points(expression: &str, samples: &[(i64, f64)]) -> Vec<(i64, f64)> {
    let mut engine = drive::traced(POLICY, &[expression]).jit().unwrap().start();
    for &(second, x) in samples {
        let n = if x.is_nan() { Sample::INVALID } else { Sample::Int(x as i64) };
        engine.frame(second * SECOND, &[(0, x.into()), (1, n)], &mut Events::default()).unwrap();
    }
    let traces = engine.traces().unwrap();
    let own = &traces.columns[0];
    own.rows.iter().zip(&own.reals).map(|(&row, &value)| (traces.times[row as usize] / SECOND, value)).collect()
}

/// The same in words, with a sample each second.
fn shown(expression: &str, samples: &[f64]) -> String {
    let points = points(expression, &(0..).zip(samples.iter().copied()).collect::<Vec<_>>());
    points.iter().map(|(_, value)| value.to_string().replace("NaN", "?")).collect::<Vec<_>>().join(" ")
}

fn textbook(statistic: &str, window: &[(i64, f64)]) -> f64 {
    let (count, mut sorted) = (window.len(), window.iter().map(|(_, x)| *x).collect::<Vec<_>>());
    sorted.sort_by(f64::total_cmp);
    let sum = |term: &dyn Fn(f64, f64) -> f64| window.iter().map(|&(t, x)| term(t as f64, x)).sum::<f64>();
    let (time, mean) = (sum(&|t, _| t) / count as f64, sum(&|_, x| x) / count as f64);
    match statistic {
        "sum" => sum(&|_, x| x),
        "mean" => mean,
        "std" => (sum(&|_, x| (x - mean).powi(2)) / (count - 1) as f64).sqrt(),
        "median" => (sorted[(count - 1) / 2] + sorted[count / 2]) / 2.0,
        _ => sum(&|t, x| (t - time) * (x - mean)) / sum(&|t, _| (t - time).powi(2)),
    }
}

/// The samples come ever faster, so that the ring of a duration has to grow after it has wrapped.
#[test]
fn windows_have_the_textbook_s_values() {
    let (mut random, mut time) = (Rng::with_seed(1), 0);
    let sample = |index: i64| {
        time += random.i64(1..=(16 - index / 8).max(1));
        (time, 50.0 + 10.0 * random.f64())
    };
    let samples: Vec<_> = (0..180).map(sample).collect();
    for statistic in ["sum", "mean", "std", "median", "slope"] {
        for (window, count) in [("5 samples", Some(5)), ("8 samples", Some(8)), ("60 s", None)] {
            let found = points(&format!("{statistic}(x, {window})"), &samples);
            assert_eq!(found.len(), samples.len());
            for (end, (time, value)) in (1usize..).zip(found) {
                let left = samples.partition_point(|(own, _)| *own <= time - 60);
                let start = count.map_or((left > 0).then_some(left), |count| end.checked_sub(count));
                let expected = start.map(|start| textbook(statistic, &samples[start..end]));
                let is_right = expected.map_or(value.is_nan(), |expected| (value - expected).abs() < 1e-9);
                assert!(is_right, "{statistic} of {window} at {time} s is {value}, not {expected:?}");
            }
        }
    }
}

#[test]
fn windows_at_the_ends_of_the_reals() {
    let infinities = [(0, f64::INFINITY), (1, f64::NEG_INFINITY)].map(|(time, x)| (time, vec![(0, x.into())]));
    let policy = "channel x: number\nrule r { watch when known(sum(x, 2 samples)) }";
    let (mut table, mut events) = (drive::artefact(policy, Target::Table).table_engine().unwrap(), Events::default());
    drive::each_frame(&mut table, &infinities, &mut Default::default(), &mut events);
    assert!(events.is_empty());
    assert_eq!(shown("slope(x, 3 samples)", &[9e15, 9e15 + 1.0, 9e15 + 2.0, 9e15 + 3.0]), "? ? 1 1");
    assert_eq!(shown("std(x, 2 samples)", &[1e200, -1e200, f64::INFINITY, 1.0]), "? inf ? ?");
    assert_eq!(shown("std(x, 1 s)", &[1.0, 1e305]), "? ?");
    // The squares are too small for a real, but the square of their sum is not.
    assert_eq!(shown("std(x, 4 samples)", &[0.0, 1.5e-162, 1.5e-162, 1.5e-162]), "? ? ? 0");
}

#[test]
fn changes_are_of_known_values() {
    let samples = [f64::NAN, 4.0, 4.0, -7.0, f64::NAN, -7.0, 0.0, -0.0];
    for channel in ["x", "n"] {
        assert_eq!(shown(&format!("before_change({channel})"), &samples), "? 4 4 4 ? 4 -7 -7");
        assert_eq!(shown(&format!("changed({channel})"), &samples), "? 0 0 1 0 ? 0 1 0 0");
    }
    // As reals, the bits of these would be those of two NaNs, and of the two zeros.
    assert_eq!(shown("before_change(n)", &[-1.0, -2.0, 0.0, -1e19]), "-1 -1 -2 0");
    assert_eq!(shown("changed(n)", &[0.0, -1e19]), "0 1 0");
}

#[test]
fn a_change_at_a_deadline_is_seen_at_the_next_sample() {
    let (level, samples) = ("if held(x > 0, 2 s) then 1.0 else 0.0", [(0, 0.0), (1, 1.0), (5, 1.0), (6, 0.0)]);
    assert_eq!(points(&format!("before_change({level})"), &samples).last(), Some(&(6, 1.0)));
    assert!(points(&format!("changed({level})"), &samples).contains(&(5, 1.0)));
    // Here its first value comes at the deadline too.
    assert!(points("changed(not held(x > 0, 2 s))", &samples[1..]).contains(&(6, 1.0)));
}

#[test]
fn waits_end_at_their_deadlines() {
    let samples = [(0, 1.0), (1, 0.0), (9, 2.0)];
    assert_eq!(points("since(x == 1) > 3 s", &samples), [(0, 0.0), (1, 0.0), (4, 1.0), (9, 1.0)]);
    assert_eq!(points("x == 1 followed by x == 2 within 3 s", &samples), [(0, 1.0), (1, 1.0), (3, 0.0), (9, 1.0)]);
}

#[test]
fn a_count_is_unknown_while_it_is_crowded() {
    assert_eq!(shown("count(x > 0, 3 s, at most 1)", &[1.0, 0.0, 1.0, 0.0, 0.0, 0.0]), "1 1 ? 1 1 0");
}

#[test]
fn an_integral_is_lost_in_a_gap_but_not_before_its_first_sample() {
    let last = |samples: &[(i64, f64)]| points("integral(x)", samples).pop().unwrap().1;
    assert_eq!(last(&[(0, f64::NAN), (200, 1.0), (202, 3.0)]), 4.0);
    assert!(last(&[(0, 1.0), (200, 1.0), (202, 3.0)]).is_nan());
}
