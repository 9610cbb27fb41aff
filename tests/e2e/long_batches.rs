//! Batches that are long enough for the fast loops of windows: their values, events and state must be those of single frames.

use adp_runtime::telemetry::Orders;
use adp_runtime::{Engine, Events, Runner, Sample};
use adp_tests::drive::{self, Frame};
use fastrand::Rng;

const POLICY: &str = "
enum Mode { LOW, HIGH }
channel x: number stale after 1 s
channel y: number range -5 .. 5 stale after 1 s
channel n: int stale after 1 s
channel mode: Mode stale never
limit level on x {
    when mode == HIGH { warning > 0.99 }
    otherwise { warning > 0.1 }
    persist 2 samples
}
limit gated on y { warning outside -0.99 .. 0.99 }
rule step { warning when abs(delta(x)) > 1.9 }
rule apart { warning when mean(x - y, 3 samples) > 1.4 }
";

fn expressions() -> Vec<String> {
    let others = "delta(x); prev(n); rate(x); rate(n); ewma(x, 0.1); ewma(x, 2 s); cusum(x); integral(x); floor(x); \
        bits(n, 1 .. 3); at(x, y); y; x * n; std(x + y, 9 samples); mean(n, 9 samples)";
    let windows = ["2 samples", "7 samples", "100 samples", "50 ms", "1 s", "7 s", "2 s, at most 20 samples"];
    let statistics = ["sum(x", "mean(y", "std(x", "min(x", "max(x", "median(x", "sum(n", "min(n", "max(n"];
    let windows = windows.iter().flat_map(|window| statistics.map(|statistic| format!("{statistic}, {window})")));
    others.split("; ").map(str::to_owned).chain(windows).collect()
}

/// Simulated samples. Each bit of `troubles` adds one kind.
fn frames(troubles: u8, random: &mut Rng) -> Vec<Frame> {
    let chance = |random: &mut Rng, bit: u8, chance: f64| troubles & 1 << bit != 0 && random.f64() < chance;
    let (mut time, mut silent, mut frames) = (0, [0; 3], Vec::new());
    for frame in 0..2500 {
        time += 100_000_000 + if chance(random, 0, 0.01) { random.i64(-100_000_000..100_000_000) } else { 0 };
        let mut samples = Vec::new();
        for (channel, silent) in (0..).zip(&mut silent) {
            let odd = [f64::INFINITY, f64::NEG_INFINITY, 1e200, -0.0, 0.0, 5e-324][random.usize(..6)];
            let sample = match channel {
                _ if chance(random, 1, 0.01) => Sample::INVALID,
                2 if chance(random, 2, 0.01) => Sample::Int(random.i64(..)),
                2 => Sample::Int(random.i64(-9..9)),
                _ if chance(random, 2, 0.01) => Sample::Real(odd),
                _ => Sample::Real(2.0 * random.f64() - 1.0),
            };
            *silent = if chance(random, 3, 0.001) { random.i32(30..400) } else { *silent - 1 };
            samples.extend((*silent <= 0 && !chance(random, 4, 0.3)).then_some((channel, sample)));
        }
        samples.extend((frame % 900 == 0).then(|| (3, Sample::Real(f64::from(1 - frame / 900 % 2)))));
        frames.push((time, samples));
    }
    frames
}

fn traced(engine: &mut Engine) -> Vec<Vec<adp_runtime::Value>> {
    let traces = engine.traces().unwrap();
    let values = traces.columns.iter().map(|it| (0..it.rows.len()).map(|point| it.value(point)).collect()).collect();
    traces.clear();
    values
}

#[test]
fn long_batches_have_the_bits_of_single_frames() {
    let expressions = expressions();
    let texts: Vec<_> = expressions.iter().map(String::as_str).collect();
    // A trace has the stepper visit every frame, so the policy is also run without.
    for texts in [&texts[..], &[]] {
        let jit = drive::traced(POLICY, texts).jit().unwrap();
        for troubles in [0, 1, 2, 4, 8, 16, 7, 31] {
            let frames = frames(troubles, &mut Rng::with_seed(troubles.into()));
            let ([mut single, mut batched], mut events) =
                ([jit.start(), jit.start()], [(); 2].map(|()| Events::default()));
            for piece in frames.chunks(850) {
                drive::each_frame(&mut single, piece, &mut Orders::default(), &mut events[0]);
                drive::one_batch(&mut batched, piece, &mut Orders::default(), &mut events[1]);
                for ((expected, found), text) in traced(&mut single).iter().zip(traced(&mut batched)).zip(texts) {
                    assert!(*expected == found, "{text}, with troubles {troubles}");
                }
                assert!(single.save() == batched.save(), "the state, with troubles {troubles}");
            }
            assert!(events[0].len() > 100 && events[0] == events[1], "the events, with troubles {troubles}");
        }
    }
}
