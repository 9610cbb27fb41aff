//! A simulator of the lysis motor's rail, as an INA260 would read it ten times a second.

use std::fmt::Write;

const SEED: u64 = 2027;
const SUPPLY_VOLTS: f64 = 9.0;
const WINDING_OHMS: f64 = 28.0;
/// The share of the supply that the turning motor opposes when it runs in fluid.
const WET_SPEED: f64 = 0.65;
/// One count of either register, in mV and in mA.
const COUNT: f64 = 1.25;

/// The commands, by tenth of a second.
const MODES: [(u32, &str); 6] =
    [(0, "OFF"), (20, "STANDBY"), (40, "LYSING"), (140, "STANDBY"), (180, "LYSING"), (275, "OFF")];

/// A clean run; a second in which the motor drags and then jams; a silent sensor; and a latch-up while it is off.
pub fn recording() -> String {
    let mut random = fastrand::Rng::with_seed(SEED);
    let mut noise = move |size: f64| (random.f64() + random.f64() - 1.0) * size;
    let mut text = format!("# Simulated, not measured: cargo run -p adp-tests --bin simulate-lysis (seed {SEED})\n");
    text.push_str("time,mode,voltage (V),current (mA)\n");
    let (mut mode, mut volts, mut speed) = ("OFF", 0.0, 0.0);
    for tick in 0..500 {
        let command = MODES.iter().find(|(at, _)| *at == tick).map(|(_, mode)| *mode);
        mode = command.unwrap_or(mode);
        let driven = mode == "LYSING" && tick < 264;
        let latched = (380..445).contains(&tick);
        volts = if driven || latched { SUPPLY_VOLTS } else { volts * 0.35 };
        let free_speed = match tick {
            _ if !driven => 0.0,
            230..260 => 0.38,
            260.. => 0.0,
            _ => WET_SPEED,
        };
        let milliamps = match (driven, latched) {
            (true, _) => 1000.0 * volts * (1.0 - speed) / WINDING_OHMS + noise(6.0),
            (_, true) => 3.0 + noise(1.0),
            _ => noise(1.5),
        };
        speed += (free_speed - speed) * 0.6;

        let counts = |value: f64| (value / COUNT).round() * COUNT + 0.0;
        let readings = format!("{},{}", counts(1000.0 * (volts + noise(0.01)).max(0.0)) / 1000.0, counts(milliamps));
        let readings = if (320..335).contains(&tick) { "," } else { &readings };
        _ = writeln!(text, "{}.{},{},{readings}", tick / 10, tick % 10, command.unwrap_or(""));
    }
    text
}
