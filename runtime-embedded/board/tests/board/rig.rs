//! The board, the policy and the images that the tests share.

use adp_board::image::{self, Alert, Drive, Feed, Image, KeptCommand, KeptMonitor, Parts, Source};
use adp_board::ina260::{DEFAULT_CONFIGURATION, Register};
use adp_board::link::{Refusal, Report, Request};
use adp_board::sim::Bench;
use adp_board::{Access, Description, Event, LogSettings, Notice, Output, Region, Sensor};
use adp_compiler::Target;
use adp_embedded::Time;
use adp_embedded::monitor::{Change, Order};
use adp_embedded::table::Table;

pub const DONE: Option<Result<(), Refusal>> = Some(Ok(()));
pub const RAM: (usize, usize) = (4 << 10, 4 << 10);
pub const MS: Time = 1_000_000;

/// Currents in counts: one that is nominal, and one beyond each limit.
pub const NOMINAL: i16 = 80;
pub const OVER: i16 = 800;

pub const POLICY: &str = "
channel first: mA raw i16 calibrate polynomial [0 mA, 1.25 mA] every 10 ms
channel second: mA raw i16 calibrate polynomial [0 mA, 1.25 mA] every 10 ms
channel volts: V every 10 ms
channel enabled: bool every 20 ms
channel heat: number stale never

action cut(rail: int) id 16
action cycle(rail: int) id 17 { at most 2 in 1 h }

limit short on first {
    critical > 500 mA
    persist 3 samples
    latch
    on critical do cut(0)
}
limit stuck on second {
    critical > 500 mA
    on critical do cycle(1)
}
rule latch_up {
    critical when not enabled and volts > 3 V
    persist 205 ms
    on critical do cut(2)
}
rule drift { warning when mean(first, 8 samples) > 200 mA }
limit hot on heat { warning > 70 }
";
pub const SHORT: u16 = 0;
pub const STUCK: u16 = 1;
pub const LATCH_UP: u16 = 2;
pub const DRIFT: u16 = 3;
pub const HOT: u16 = 4;
pub const HEAT: u16 = 4;
pub const HEALTHY: usize = 3;

pub fn description(access: Access) -> Description<'static> {
    const fn sensor(address: u8) -> Sensor {
        Sensor { address, configuration: DEFAULT_CONFIGURATION }
    }
    let region = |start: u32, length: u32| Region { start: start << 10, length: length << 10 };
    Description {
        identity: 0xb0a2d,
        access,
        sensors: const { &[sensor(0x40), sensor(0x41)] },
        inputs: 1,
        outputs: &[Output { boot: true, safe: false }; 4],
        healthy: Some(HEALTHY as u8),
        slots: [region(0, 4), region(4, 4)],
        journal: region(8, 4),
        log: LogSettings { region: region(12, 16), after_ms: 100, continuous: false },
        heartbeat_ms: 1000,
    }
}

/// The image of a policy that has the channels and the actions of [`POLICY`], after a last change to its parts.
pub fn image_with(policy: &str, change: impl FnOnce(Parts) -> Vec<u32>) -> Vec<u32> {
    let compiled =
        adp_compiler::compile(&adp_lang::Sources::single("test.adp", policy), Target::Table, &Default::default());
    let build = compiled.build.unwrap_or_else(|| panic!("{:?}", compiled.diagnostics));
    let feed = |channel, source, period_us| Feed { channel, source, period_us };
    let drive = |action, output: u8, pulse_us| Drive {
        action,
        arguments: image::digest([output.into()]),
        output,
        level: false,
        pulse_us,
    };
    let monitors = (0..).zip(&build.program.monitors).map(|(monitor, it)| KeptMonitor {
        identity: image::identity(it.name.as_bytes()),
        monitor,
        latches: it.levels.iter().any(|level| level.latch),
    });
    let places = build.program.command_places();
    let commands = places.windows(2).map(|it| KeptCommand { identity: 17, place: it[0] as u16, words: it[1] as u16 });
    change(Parts {
        board: description(Access::Open).identity,
        table: &build.board.unwrap().table,
        feeds: &[
            feed(0, Source::Counts { sensor: 0, register: Register::Current }, 10_000),
            feed(1, Source::Counts { sensor: 1, register: Register::Current }, 10_000),
            feed(2, Source::Scaled { sensor: 0, register: Register::Voltage, times: 1, over: 800 }, 10_000),
            feed(3, Source::Input { input: 0, inverted: false }, 20_000),
            feed(HEAT, Source::Link { int: false }, 0),
        ],
        drives: &[drive(16, 0, 0), drive(17, 1, 50_000), drive(16, 2, 0)],
        alerts: &[Alert { sensor: 1, function: adp_board::ina260::Function::OverCurrent, limit: 2000, latch: true }],
        monitors: &monitors.collect::<Vec<_>>(),
        commands: &commands.collect::<Vec<_>>(),
    })
}

pub fn image(policy: &str) -> Vec<u32> {
    image_with(policy, |parts| parts.encode().collect())
}

/// An image in which the monitors have other numbers.
pub fn other_image() -> Vec<u32> {
    image(&POLICY.replace("limit short", "limit low on volts { warning < 1 V }\nlimit short"))
}

pub fn id(image: &[u32]) -> u32 {
    Image::decode(image).unwrap().id
}

pub fn table(image: &[u32]) -> Table<&[u32]> {
    Table::verify(Image::decode(image).unwrap().table).unwrap()
}

pub fn least_ram(image: &[u32]) -> (usize, usize) {
    (RAM.0, 8 * Image::decode(image).unwrap().work_words(&table(image)))
}

/// A nominal board that has run this image for a while.
pub fn running_on(description: Description<'static>, ram: (usize, usize), image: &[u32]) -> Bench {
    let mut bench = Bench::new(description, ram);
    bench.hardware().inputs[0].set(true);
    (0..2).for_each(|sensor| draw(&mut bench, sensor, NOMINAL));
    assert_eq!(bench.upload(image), DONE);
    bench.run(100);
    bench
}

pub fn running() -> Bench {
    running_on(description(Access::Open), RAM, &image(POLICY))
}

/// Has a rail draw so many counts at 5 V.
pub fn draw(bench: &mut Bench, sensor: usize, current: i16) {
    bench.hardware().bus.0[sensor].convert(current, 4000);
}

pub fn levels(bench: &mut Bench, output: usize) -> Vec<bool> {
    bench.hardware().outputs[output].levels.clone()
}

pub fn policy(bench: &mut Bench) -> u64 {
    bench.status().unwrap().active.unwrap().policy
}

pub fn order(bench: &mut Bench, monitor: u16, order: Order) {
    let policy = policy(bench);
    assert_eq!(bench.ask(Request::Order { policy, monitor, order }), DONE);
}

pub fn monitor(bench: &mut Bench, first: u16) -> adp_embedded::monitor::Status {
    assert_eq!(bench.ask(Request::Monitors { first }), DONE);
    let byte = bench
        .reports()
        .rev()
        .find_map(|it| if let Report::Monitors { states, .. } = it { Some(states[0]) } else { None });
    adp_board::link::monitor_status(byte.unwrap())
}

pub fn events(bench: &Bench) -> Vec<(Time, Event)> {
    bench
        .reports()
        .filter_map(|it| if let Report::Event { time, event } = it { Some((time, event)) } else { None })
        .collect()
}

pub fn changes(bench: &Bench, monitor: u16) -> Vec<Change> {
    events(bench).into_iter().filter(|(_, event)| event.monitor == monitor).map(|(_, event)| event.change).collect()
}

pub fn notices(bench: &Bench) -> Vec<Notice> {
    bench.reports().filter_map(|it| if let Report::Notice { notice, .. } = it { Some(notice) } else { None }).collect()
}

/// Runs `scene` on a copy of a board once for each of its erases and writes, with the power cut before that one and in
/// the middle of it. `judge` gets the board as it died, and after its reset. Gives how many cuts there were.
pub fn at_every_cut(
    bench: &mut Bench,
    scene: impl Fn(&mut Bench),
    mut judge: impl FnMut(&mut Bench, &mut Bench),
) -> usize {
    for (index, is_torn) in (0..).flat_map(|index| [(index, false), (index, true)]) {
        let mut dying = bench.reset(adp_board::ResetCause::Other);
        let flash = &mut dying.hardware().flash;
        flash.cut = Some(adp_board::sim::Cut { at: flash.operations + index, tear: is_torn.then_some(index as u64) });
        scene(&mut dying);
        if !dying.hardware().flash.is_cut() {
            return 2 * index;
        }
        let mut after = dying.reset(adp_board::ResetCause::Power);
        judge(&mut dying, &mut after);
        assert_eq!(after.hardware().flash.overwrites, 0, "cut {index}");
    }
    unreachable!()
}
