//! Long runs of excursions, in which a batch takes monitors down their columns alone and remembers their steps. The
//! differential test's recordings are too short for the latter.

use adp_compiler::Target;
use adp_runtime::telemetry::Orders;
use adp_runtime::{Events, Order, Runner, Sample};
use adp_tests::drive::{self, Frame};
use adp_tests::model::seeds;
use fastrand::Rng;

const PERIOD: i64 = 100_000_000;

const POLICY: &str = "
channel on_air: bool stale never
channel x: number stale after 2 s
channel n: int stale after 2 s
channel slow: number stale after 2 s
action note(n: int) id 1
limit plain on x { warning outside -5 .. 5  critical outside -8 .. 8  persist 3 samples }
rule timed { warning when x > 5  persist 250 ms }
limit at_once on x { watch inside 6 .. 7  severe < -8  on severe do note(1)  on nominal do note(2) }
limit sticky on x { warning > 5  critical > 8  hysteresis 4.5  persist 2 samples  clear after 4 samples }
limit latched on x { warning > 5  critical < -8  persist 18 samples for critical  latch for critical }
limit patient on slow { warning > 5  critical > 8  persist 290 samples }
limit lasting on slow { warning < -5  persist 500 ms }
limit whole on n { warning outside -5 .. 5  critical == 10  persist 2 samples }
limit derived on 2 * x { warning > 11  persist 2 samples  on warning do note(3) }
limit moded on x { when on_air { warning > 5 } otherwise { critical < -5 }  persist 2 samples }
limit hushed on x { inhibited when on_air  warning < -5 }
rule apart { warning when abs(x - mean(x, 4 samples)) > 4  persist 2 samples of x }
rule after_all { critical when x < -8  clear after 150 ms }
";

/// Simulated episodes. `slow` is in a third of the frames, and a few frames repeat a time or follow a gap.
fn frames(random: &mut Rng) -> Vec<Frame> {
    let (mut time, mut episodes, mut on_air) = (0, [(0, 0.0); 3], random.bool());
    let repeats_mode = random.bool();
    let frame = |index: usize| {
        time +=
            PERIOD * [(0, 200), (30, 3000)].iter().find(|(_, rarity)| random.u32(..rarity) == 0).map_or(1, |it| it.0);
        let mut samples = Vec::new();
        let switches = random.u32(..3000) == 0;
        on_air ^= switches;
        samples
            .extend((index == 0 || switches || repeats_mode && index.is_multiple_of(10)).then(|| (0, on_air.into())));
        let channels = if index.is_multiple_of(3) { 1..4 } else { 1..3 };
        for (channel, (left, offset)) in channels.zip(&mut episodes) {
            if *left == 0 {
                let longest = if channel == 3 && random.u32(..30) == 0 { 600 } else { 20 };
                (*left, *offset) = (random.u32(1..longest), [0.0, 0.0, 0.0, 6.5, -6.5, 10.0, -10.0][random.usize(..7)]);
            }
            *left -= 1;
            let value = *offset + f64::from(random.i32(-2..=2)) / 2.0;
            let sample = if channel == 2 { Sample::Int(value as i64) } else { Sample::Real(value) };
            samples.push((channel, if random.u32(..150) == 0 { Sample::INVALID } else { sample }));
        }
        (time, samples)
    };
    (0..6000).map(frame).collect()
}

#[test]
fn batches_leave_the_events_and_the_state_of_single_frames() {
    let artefact = drive::artefact(POLICY, Target::Table);
    let (jit, monitors) = (artefact.jit().unwrap(), artefact.program().monitors.len());
    let mut reported = vec![0; monitors];
    for seed in seeds(0..12).take(200) {
        let random = &mut Rng::with_seed(seed);
        let frames = frames(random);
        let order = |(time, _): &Frame| (*time, random.u32(..monitors as u32), Order::ALL[random.usize(..3)]);
        let orders: Orders = frames.iter().step_by(1700).skip(1).map(order).collect();

        let mut expected = Events::default();
        drive::each_frame(&mut artefact.table_engine().unwrap(), &frames, &mut orders.clone(), &mut expected);
        expected.iter().for_each(|event| reported[event.monitor] += 1);
        for size in [700, frames.len()] {
            let [mut batched, mut single] = [(); 2].map(|()| (jit.start(), orders.clone(), Events::default()));
            for frames in frames.chunks(size) {
                drive::one_batch(&mut batched.0, frames, &mut batched.1, &mut batched.2);
                drive::each_frame(&mut single.0, frames, &mut single.1, &mut single.2);
                let words =
                    |engine: &adp_runtime::Engine| serde_json::to_value(engine.save()).unwrap()["monitors"].take();
                assert_eq!(words(&batched.0), words(&single.0), "seed {seed}, batches of {size}");
                assert_eq!(batched.0.statuses(), single.0.statuses());
            }
            for events in [&batched.2, &single.2] {
                let differing = events.iter().zip(expected.iter()).find(|(a, b)| a != b);
                assert_eq!((differing, events.len()), (None, expected.len()), "seed {seed}, batches of {size}");
            }
        }
    }
    assert!(reported.iter().all(|&events| events > 10), "{reported:?}");
}
