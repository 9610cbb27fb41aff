//! Random limits on raw 16-bit channels, which a table folds into counts, watches by bands and packs.

use adp_runtime::Sample;
use fastrand::Rng;

use crate::drive::Frame;

const TICK: i64 = 100_000_000;

/// A policy, and telemetry that keeps near its bounds.
pub fn case(random: &mut Rng) -> (String, Vec<Frame>) {
    let (mut policy, mut centres) = (
        "action act(n: int) id 1\naction rare() id 2 { cooldown 1 s }\nchannel on_duty: bool stale never\n".to_owned(),
        Vec::new(),
    );
    for index in 0..random.usize(1..5) {
        let (ty, centre) = *random.choice(&[("i16", -3), ("i16", 32_760), ("u16", 40_000), ("u12", 4)]).unwrap();
        let (offset, slope) = *random.choice(&[(0.0, 1.25), (7.5, -0.1), (-40.0, 0.003)]).unwrap();
        let timing = *random.choice(&["every 100 ms", "stale after 250 ms", "stale after 50 h", "every 1 s"]).unwrap();
        policy += &format!("channel c{index}: mA raw {ty} calibrate polynomial [{offset} mA, {slope} mA] {timing}\n");
        for nth in 0..random.usize(..3) {
            let mut edge = |from: i64| {
                let count = (centre + random.i64(from..from + 4)) as f64 + [0.0, 0.5][random.usize(..2)];
                format!("{:.5} mA", offset + slope * count)
            };
            let [low, high, far] =
                if slope > 0.0 { [edge(-5), edge(1), edge(4)] } else { [edge(1), edge(-5), edge(-8)] };
            let bounds = [
                format!("warning outside {low} .. {high}\ncritical > {far}"),
                format!("warning >= {high}\ncritical inside {far} .. 1e9 mA\nwatch < {low}"),
                format!("warning == {low}\ncritical != {high}"),
                format!("warning <= {low}\nwhen on_duty {{ critical > {high} }}"),
            ];
            let options = [
                "persist 2 samples",
                "clear after 3 samples",
                "hysteresis 0.2 mA",
                "latch for critical",
                "on critical do act(1)",
                "on nominal do act(2)",
                "on warning do rare()",
                "on warning after 300 ms do act(3)",
                "on blind after 1 s do act(4)",
            ];
            let mut body: Vec<_> = options.into_iter().filter(|_| random.u8(..4) == 0).collect();
            if !body.contains(&options[0]) && random.u8(..4) == 0 {
                body.push("persist 200 ms");
            }
            policy += &format!(
                "limit l{index}_{nth} on c{index} {{\n{}\n{}\n}}\n",
                bounds[random.usize(..4)],
                body.join("\n")
            );
            if random.u8(..6) == 0 {
                policy += &format!(
                    "rule r{index}_{nth} {{ watch when state(l{index}_{nth}) >= warning or delta(c{index}) > 5 mA }}\n"
                );
            }
        }
        centres.push((centre, ty));
    }
    policy += "rule duty { watch when on_duty }\n";

    let (mut time, mut levels) = (random.i64(-(1 << 60)..1 << 60) / TICK * TICK, vec![0; centres.len()]);
    let frame = |_| {
        time +=
            TICK * [0, 1, 1, 1, 1, 1, 1, 2, 3, 7][random.usize(..10)] + if random.u8(..100) == 0 { 1 << 48 } else { 0 };
        let mut samples = Vec::from_iter((random.u8(..10) == 0).then(|| (0, Sample::from(random.bool()))));
        for ((channel, &(centre, ty)), level) in (1..).zip(&centres).zip(&mut levels) {
            *level = if random.u8(..5) == 0 { random.i64(-9..8) * random.i64(0..2) } else { *level };
            let count = if ty == "u12" { (centre + *level).max(0) } else { centre + *level };
            samples.extend(match random.u8(..30) {
                0 => Some((channel, Sample::INVALID)),
                1..3 => None,
                _ => Some((channel, Sample::Int(count))),
            });
        }
        (time, samples)
    };
    (policy, (0..150).map(frame).collect())
}
