//! A simulator of one axis of a small spacecraft, which a reaction wheel turns from target to target. No figure here is
//! measured.

use std::fmt::Write;

/// The labels: nominal, and then each fault.
pub const CLASSES: [&str; 4] = ["NOMINAL", "FRICTION", "GYRO_STUCK", "GYRO_BIAS"];
/// The seconds from the start of one run to that of the next. The last ten have no telemetry.
pub const PERIOD: u32 = 100;
/// The second of a run at which its fault begins.
pub const ONSET: u32 = 50;

const STEP_SECONDS: f64 = 0.5;
/// In kg m².
const BODY_INERTIA: f64 = 2.0;
const WHEEL_INERTIA: f64 = 0.002;
/// In N m.
const MOST_TORQUE: f64 = 0.01;

/// A run for each of some classes, one after the other, with a column of labels.
pub fn runs(seed: u64, classes: impl IntoIterator<Item = usize>) -> String {
    let mut random = fastrand::Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ 2027);
    let mut text = format!("# Simulated, not measured: simulate-attitude (seed {seed})\n");
    text.push_str("time,gyro (deg/s),tracker_rate (deg/s),torque (mNm),wheel_speed (rpm),label\n");
    for (index, class) in (0..).zip(classes) {
        run(&mut text, index * PERIOD, class, &mut random);
    }
    text
}

/// Thirty runs with each fault, and thirty with none. Their seed is 0.
pub fn training() -> String {
    runs(0, (0..120).map(|run| run % CLASSES.len()))
}

/// One run of each class: `policies/recordings/attitude_simulated.csv`.
pub fn recording() -> String {
    runs(1, 0..CLASSES.len())
}

fn run(text: &mut String, start: u32, class: usize, random: &mut fastrand::Rng) {
    let between = |random: &mut fastrand::Rng, low: f64, high: f64| low + (high - low) * random.f64();
    let sign = |random: &mut fastrand::Rng| if random.bool() { 1.0 } else { -1.0 };
    // Near enough to a normal, by arithmetic that is the same on every machine.
    let noise = |random: &mut fastrand::Rng, size: f64| size * ((0..12).map(|_| random.f64()).sum::<f64>() - 6.0);
    // The mildest faults are little worse than the worst of the healthy units.
    let (bearing, wear) = (between(random, 0.8, 1.2), between(random, 1.5, 4.0));
    let (drift, bias) = (noise(random, 0.003), sign(random) * between(random, 0.015, 0.1));
    let mut wheel = sign(random) * between(random, 150.0, 400.0);
    let (mut angle, mut rate, mut target, mut gyro) = (0.0, 0.0f64, 0.0, 0.0f64);
    for tick in 0..2 * (PERIOD - 10) {
        let label = CLASSES[if tick >= 2 * ONSET { class } else { 0 }];
        if random.u32(..60) == 0 {
            target += between(random, -0.1, 0.1);
        }
        if label != "GYRO_STUCK" {
            gyro = rate.to_degrees() + drift + noise(random, 0.003) + if label == "GYRO_BIAS" { bias } else { 0.0 };
        }
        // The controller takes its angle from the star tracker, and its rate from the gyro. The body turns against the wheel.
        let torque = (0.08 * (angle - target) + 0.7 * gyro.to_radians()).clamp(-MOST_TORQUE, MOST_TORQUE);
        let friction = (2e-4 * wheel.signum() + 1e-6 * wheel) * bearing * if label == "FRICTION" { wear } else { 1.0 };
        wheel += (torque - friction) / WHEEL_INERTIA * STEP_SECONDS;
        let (tracker, speed) =
            (rate.to_degrees() + noise(random, 0.015), wheel.to_degrees() / 6.0 + noise(random, 0.2));
        let (time, shown) = (f64::from(start) + f64::from(tick) * STEP_SECONDS, 1000.0 * torque);
        _ = writeln!(text, "{time},{gyro:.4},{tracker:.4},{shown:.3},{speed:.1},{label}");
        rate += (friction - torque + noise(random, 2e-5)) / BODY_INERTIA * STEP_SECONDS;
        angle += rate * STEP_SECONDS;
    }
}
