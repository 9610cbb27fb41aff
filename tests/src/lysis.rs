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

        let readings = format!("{},{}", counts(1000.0 * (volts + noise(0.01)).max(0.0)) / 1000.0, counts(milliamps));
        let readings = if (320..335).contains(&tick) { "," } else { &readings };
        _ = writeln!(text, "{}.{},{},{readings}", tick / 10, tick % 10, command.unwrap_or(""));
    }
    text
}

/// The second at which a recording's first run begins.
pub const START: u32 = 2;
/// The share of the wet load that is left when the beads turn without fluid.
const DRY_LOAD: f64 = 0.7;

/// The same motor over its whole rating. Its current is `(supply - back EMF) / resistance`, and its speed settles
/// where that current carries the load. No figure here is measured; at 9 V they give the runs of [`recording`].
struct Bench {
    random: fastrand::Rng,
    text: String,
    tick: u32,
    command: &'static str,
    volts: f64,
    back_emf: f64,
    /// This run's sample against the usual one: its viscosity and its beads.
    thickness: f64,
    /// From 1 with a full chamber to 0 with an empty one.
    fluid: f64,
    /// From 0 with a cold winding to 1 with a warm one.
    warmth: f64,
    /// The phase of the fluid's swirl, and the load's slow wander.
    swirl: f64,
    wander: f64,
}

impl Bench {
    fn new(seed: u64) -> Self {
        let mut bench = Self {
            random: fastrand::Rng::with_seed(SEED ^ seed.wrapping_mul(0x9e37_79b9_7f4a_7c15)),
            text: format!(
                "# Simulated, not measured: simulate-lysis (seed {seed})\ntime,mode,voltage (V),current (mA)\n"
            ),
            tick: 0,
            command: "",
            volts: 0.0,
            back_emf: 0.0,
            thickness: 1.0,
            fluid: 1.0,
            warmth: 0.0,
            swirl: 0.0,
            wander: 0.0,
        };
        bench.rest("STANDBY", 10 * START);
        bench
    }

    /// Near enough to a standard normal, by arithmetic that is the same on every machine.
    fn noise(&mut self) -> f64 {
        (0..12).map(|_| self.random.f64()).sum::<f64>() - 6.0
    }

    fn rest(&mut self, mode: &'static str, ticks: u32) {
        (self.command, self.back_emf) = (mode, 0.0);
        for _ in 0..ticks {
            self.volts *= 0.35;
            self.warmth *= 0.999;
            self.read(0.0);
        }
    }

    fn start(&mut self) {
        (self.command, self.thickness) = ("LYSING", 1.0 + 0.03 * self.noise());
    }

    fn drive(&mut self, supply: f64, ticks: u32, is_leaking: bool) {
        for _ in 0..ticks {
            // A leak empties the chamber in two seconds.
            self.fluid = (self.fluid - if is_leaking { 0.05 } else { 0.0 }).max(0.0);
            // Copper gains 4 % over the 10 K that the winding warms by in a few minutes.
            self.warmth += (1.0 - self.warmth) * 0.001;
            let ohms = WINDING_OHMS * (1.0 + 0.04 * self.warmth);
            let milliamps = 1000.0 * (supply - self.back_emf) / ohms;
            // The harness has half an ohm.
            self.volts = supply - 0.0005 * milliamps;

            // Fluid swirls at a rate that follows the speed, and cushions the beads, which rattle without it.
            self.swirl += 0.08 * self.back_emf;
            self.wander = 0.99 * self.wander + 0.0015 * self.noise();
            let ripple = 0.02 * self.fluid * libm::sin(self.swirl) + (0.06 - 0.04 * self.fluid) * self.noise();
            let load = self.thickness * (DRY_LOAD + (1.0 - DRY_LOAD) * self.fluid) * (1.0 + self.wander + ripple);
            // In mA: the brushes' friction, a viscous drag and a turbulent one.
            let needed = 15.0 + load * self.back_emf * (12.0 + 0.8 * self.back_emf);
            self.back_emf += 0.4 * (milliamps - needed) * ohms / 1000.0;
            // Commutation is far faster than the sampling, so what the sensor does not average out looks like noise.
            let commutation = 0.015 * milliamps * self.noise();
            self.read(milliamps + commutation);
        }
    }

    fn read(&mut self, milliamps: f64) {
        let volts = counts((1000.0 * self.volts + 4.0 * self.noise()).max(0.0)) / 1000.0;
        let (milliamps, command) = (counts(milliamps + 0.6 * self.noise()), std::mem::take(&mut self.command));
        _ = writeln!(self.text, "{}.{},{command},{volts},{milliamps}", self.tick / 10, self.tick % 10);
        self.tick += 1;
    }
}

/// Wet runs of a minute, each with a sample of its own: four at each of 6 to 12 V. Their seed is 0.
pub fn training() -> String {
    let mut bench = Bench::new(0);
    for run in 0..28 {
        bench.start();
        bench.drive(f64::from(6 + run % 7), 600, false);
        bench.rest("STANDBY", 50);
    }
    bench.text
}

/// An hour or a little more of wet runs at any voltage from 6 to 12 V, with rests and with steps in mid-run.
pub fn wet_hour(seed: u64) -> String {
    let mut bench = Bench::new(seed);
    while bench.tick < 36_000 {
        bench.start();
        for _ in 0..bench.random.u32(1..=5) {
            let (supply, ticks) = (6.0 + 6.0 * bench.random.f64(), bench.random.u32(10..900));
            bench.drive(supply, ticks, false);
        }
        let (mode, ticks) = (if bench.random.bool() { "OFF" } else { "STANDBY" }, bench.random.u32(10..300));
        bench.rest(mode, ticks);
    }
    bench.text
}

/// A run that begins at [`START`], springs a leak after `wet_seconds` or has no fluid at all if that is 0, and goes on
/// for half a minute.
pub fn dry_run(seed: u64, supply: f64, wet_seconds: u32) -> String {
    let mut bench = Bench::new(seed);
    bench.fluid = f64::from(wet_seconds > 0);
    bench.start();
    bench.drive(supply, 10 * wet_seconds, false);
    bench.drive(supply, 300, true);
    bench.text
}

/// A value in mV or in mA, as its register holds it.
fn counts(value: f64) -> f64 {
    (value / COUNT).round() * COUNT + 0.0
}
