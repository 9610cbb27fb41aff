//! The benchmarks' policies and their simulated data. `docs/performance.md` defines them.

use std::fmt::Write as _;
use std::io::{self, Write};

use fastrand::Rng;

use crate::autoencoders;

/// Nanoseconds between frames.
pub const PERIOD: i64 = 100_000_000;

/// A policy, and a dense recording for it.
pub struct Workload {
    /// The policy's text.
    pub policy: String,
    /// Each frame's time.
    pub times: Vec<i64>,
    /// Each channel's samples.
    pub columns: Vec<Vec<f64>>,
}

impl Workload {
    /// `limits`, `storm`, `windows`, or one of the [`autoencoders`], at any size.
    pub fn new(name: &str, channels: usize, frames: usize) -> Self {
        let mut policy = String::new();
        for c in 0..channels {
            let (centre, next) = (20 + c, (c + 1) % channels);
            _ = writeln!(policy, "channel c{c}: number every 100 ms");
            _ = match name {
                _ if let Some(model) = autoencoders::declarations(name, c) => writeln!(policy, "{model}"),
                "windows" => writeln!(
                    policy,
                    "rule outlier{c} {{ warning when abs(c{c} - mean(c{c}, 64 samples)) > 4 * std(c{c}, 64 samples) }}
                     rule step{c} {{ warning when abs(delta(c{c})) > 4 }}
                     rule apart{c} {{ warning when abs(c{c} - c{next} + {}) > 3 persist 10 samples of c{c} }}",
                    next as i64 - c as i64
                ),
                _ => writeln!(
                    policy,
                    "limit limit{c} on c{c} {{ warning outside {} .. {} critical outside {} .. {} persist 3 samples }}",
                    centre - 5,
                    centre + 5,
                    centre - 8,
                    centre + 8
                ),
            };
        }
        let (share, mut random) = (if name == "storm" { 0.3 } else { 0.001 }, Rng::with_seed(1));
        let columns = (0..channels).map(|c| column(&mut random, 20.0 + c as f64, share, frames)).collect();
        Self { policy, times: (0..frames as i64).map(|frame| frame * PERIOD).collect(), columns }
    }

    /// The recording as a CSV file.
    pub fn write_csv(&self, out: &mut impl Write) -> io::Result<()> {
        write!(out, "time")?;
        (0..self.columns.len()).try_for_each(|c| write!(out, ",c{c}"))?;
        for frame in 0..self.times.len() {
            write!(out, "\n{}.{}", frame / 10, frame % 10)?;
            self.columns.iter().try_for_each(|column| write!(out, ",{}", column[frame]))?;
        }
        writeln!(out)
    }
}

/// Noise of one either way, to three decimals, with `share` of the samples in episodes of 1 to 19.
fn column(random: &mut Rng, centre: f64, share: f64, frames: usize) -> Vec<f64> {
    let (mut left, mut offset) = (0, 0.0);
    let sample = |_| {
        if left == 0 && random.f64() < share / (1.0 - share) / 10.0 {
            (left, offset) = (random.u32(1..=19), [6.5, -6.5, 10.0, -10.0][random.usize(..4)]);
        }
        let value = centre + 2.0 * random.f64() - 1.0 + if left > 0 { offset } else { 0.0 };
        left = left.saturating_sub(1);
        (value * 1000.0).round() / 1000.0
    };
    (0..frames).map(sample).collect()
}

/// A whole mission's policy: `packets` of 100 channels at 0.1 to 10 Hz, each channel with a limit that depends on the
/// mode, and ten rules a packet. Channel 0 is the mode, and each packet's channels follow in order.
pub fn mission(packets: usize) -> String {
    let mut policy =
        "enum Mode { SAFE, SCIENCE }\nchannel mode: Mode stale never\naction note(n: int) id 1\n".to_owned();
    for packet in 0..packets {
        for index in 0..100 {
            let (name, centre) = (format!("p{packet}_{index}"), 20 + index);
            _ = writeln!(
                policy,
                "channel {name}: V every {} ms
limit {name}_level on {name} {{
    when mode == SCIENCE {{
        warning outside {}.5 V .. {}.5 V
        critical outside {} V .. {} V
    }}
    otherwise {{ critical > {} V }}
    persist 3 samples
}}",
                100 * mission_period(packet),
                centre - 5,
                centre + 4,
                centre - 8,
                centre + 8,
                centre + 10
            );
        }
        for index in 0..10 {
            let (a, b) = (format!("p{packet}_{index}"), format!("p{packet}_{}", index + 50));
            let condition = match index % 3 {
                0 => format!("abs({a} - mean({a}, {} samples)) > 4 V", 16 + index),
                1 => format!("mode == SCIENCE and {b} - {a} > 55 V"),
                _ => format!("held({a} > {} V, 20 s) or abs(rate({b})) > 90 V/s", 25 + index),
            };
            _ = writeln!(
                policy,
                "rule p{packet}_rule{index} {{ warning when {condition} on warning do note({index}) }}"
            );
        }
    }
    policy
}

/// A packet's period, in tenths of a second.
pub fn mission_period(packet: usize) -> usize {
    [1, 10, 10, 50, 100][packet % 5]
}
