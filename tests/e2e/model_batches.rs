//! Models in long batches, whose scores are computed ahead, against the same frames one at a time.

use adp_compiler::Target;
use adp_runtime::telemetry::Orders;
use adp_runtime::{Artefact, Events, Runner, Sample};
use adp_tests::drive::{self, Frame};
use adp_tests::model::fitted;
use adp_tests::repo;
use fastrand::Rng;

const CHANNELS: &str = "channel a: number every 1 s\nchannel b: number every 3 s\nchannel on: bool stale never\n";

/// The model `m`, and rules whose many events carry a value of it and its blame.
fn artefact(model: &str, values: &[&str]) -> Artefact {
    let rule = |(index, value)| format!("\nrule r{index} {{ watch when delta({value}) > 0 }}");
    let rules: String = values.iter().enumerate().map(rule).collect();
    let text = format!("{CHANNELS}model m = {model}{rules}");
    let mut sources = adp_project::load(&repo("tests/onnx/fixtures/p.adp"), text, None, |_| None);
    sources.trace("trace", values[0]);
    fitted::on_noise(&mut sources, Target::Ground, &mut Rng::with_seed(1))
}

/// Noise with unknown and wild samples, and a time without `b`. `b` and `on` come in one frame of `every`.
fn frames(every: i64, random: &mut Rng) -> Vec<Frame> {
    let frame = |second: i64| {
        let mut noise = || match random.u32(..900) {
            odd @ ..3 => Sample::Real([f64::NAN, 1e30, f64::NEG_INFINITY][odd as usize]),
            _ => Sample::Real(3.0 * random.f64()),
        };
        let mut samples = vec![(0, noise())];
        if second % every == 0 && !(700..730).contains(&second) {
            samples.extend([(1, noise()), (2, Sample::Real(f64::from(second % 400 < 350)))]);
        }
        (second * 1_000_000_000, samples)
    };
    (0..1500).map(frame).collect()
}

fn agree(model: &str, values: &[&str]) {
    let (jit, random) = (artefact(model, values).jit().unwrap(), &mut Rng::with_seed(2));
    for every in [1, 3] {
        let (frames, mut engines) = (frames(every, random), [jit.start(), jit.start()]);
        engines.iter_mut().for_each(|engine| _ = engine.take_rows());
        let mut count = 0;
        for part in frames.chunks(170) {
            let ([stepped, batched], mut events) = (&mut engines, [Events::default(), Events::default()]);
            drive::each_frame(stepped, part, &mut Orders::default(), &mut events[0]);
            drive::one_batch(batched, part, &mut Orders::default(), &mut events[1]);
            assert!(events[0].iter().eq(events[1].iter()), "{model}, {every}: the events from {}", part[0].0);
            count += events[0].len();
            let [stepped, batched] = engines.each_mut().map(|engine| {
                let traces = engine.traces().unwrap();
                let traced = format!("{:?} {:?}", traces.times, traces.columns);
                (traced, engine.take_rows(), engine.causes(0), engine.save())
            });
            assert!(stepped == batched, "{model}, {every}: what is left by the frames from {}", part[0].0);
        }
        assert!(count > 100, "{model}: {count}");
    }
}

#[test]
fn fitted_models_leave_the_same_events_traces_rows_and_state() {
    for model in [
        "autoencoder(a, window: 20 samples, epochs: 1)",
        "autoencoder(a, b, window: 9 samples, epochs: 1, precision: int8) while on",
        "ridge(a + 1, b, window: 4 samples, stride: 3 samples) while on",
        "knn(b, a, window: 3 samples, stored: 20) while a > 0.01",
    ] {
        agree(model, &["m.score"]);
    }
    agree("pca(a, b, window: 6 samples)", &["m.t2", "m.score"]);
}

#[test]
fn the_values_of_one_graph_are_the_same_when_they_share_its_layers() {
    let model =
        r#"onnx("dense.onnx", inputs: [a, b, a * b], window: 8 samples, layout: flat, reconstruction: "rebuilt")"#;
    agree(model, &["m.score", "m.error[0]", "m.error[2]", "m.rebuilt[5]"]);
}
