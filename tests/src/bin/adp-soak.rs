//! Feeds a simulated fleet to `adpc serve` in real time, and prints its throughput, delay and memory. It needs Linux.
//!
//! `adp-soak ADPC [SECONDS [SPACECRAFT [SAMPLES_A_SECOND [FRAMES_A_WRITE]]]]`

use std::fmt::Write as _;
use std::io::Write;
use std::net::TcpStream;
use std::time::{Duration, Instant};

use adp_compiler::Target;
use adp_runtime::{Change, Events, Runner, Sample};
use adp_tests::command::Shell;
use adp_tests::drive;
use adp_tests::service::{Service, free_port, until};
use adp_tests::workload::Workload;
use serde_json::Value;

const CHANNELS: usize = 64;
/// The frames that are made. Each spacecraft goes round them from a place of its own.
const CYCLE: usize = 20_000;
/// The buckets of the service's delays that end at 10 ms or less.
const QUICK: usize = 5;

fn total(service: &Service, fleet: usize, count: impl Fn(&Value) -> u64) -> u64 {
    (0..fleet).map(|nth| count(&service.get(&format!("/api/spacecraft/s{nth}"))["counters"])).sum()
}

/// Its resident memory in MB, and the seconds of processor time that it has used.
fn cost(service: &Service) -> (f64, f64) {
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", service.pid())).unwrap();
    let field = |nth: usize| stat.rsplit(") ").next().unwrap().split(' ').nth(nth - 3).unwrap().parse::<f64>().unwrap();
    (field(24) * 4096.0 / 1e6, (field(14) + field(15)) / 100.0)
}

/// The alarms that an engine raises on the same frames.
fn expected_alarms(policy: &str, workload: &Workload, starts: &[usize], frames: usize, period: u64) -> u64 {
    let jit = drive::artefact(policy, Target::Ground).jit().unwrap();
    let count = |start: &usize| {
        let (mut engine, mut events, mut samples) = (jit.start(), Events::default(), Vec::new());
        for frame in 0..frames {
            samples.clear();
            samples.extend((0..).zip(&workload.columns).map(|(c, it)| (c, Sample::Real(it[(start + frame) % CYCLE]))));
            engine.frame((frame as u64 * period) as i64, &samples, &mut events).unwrap();
        }
        events.iter().filter(|event| matches!(event.change, Change::Alarm { .. })).count() as u64
    };
    starts.iter().map(count).sum()
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let number = |nth: usize, usual: usize| args.get(nth).map_or(usual, |it| it.parse().expect("give whole numbers"));
    let (seconds, fleet, rate, burst) = (number(2, 1200), number(3, 100), number(4, 2_000_000), number(5, 1));
    let adpc = std::path::absolute(args.get(1).expect("give the path of adpc")).unwrap();
    let period = (1e9 * (fleet * CHANNELS) as f64 / rate as f64) as u64;
    let workload = Workload::new("limits", CHANNELS, CYCLE);
    let policy = workload.policy.replace("every 100 ms", &format!("every {period} ns"));
    let cells = |frame: usize| (0..CHANNELS).map(|c| format!(",\"c{c}\":{}", workload.columns[c][frame])).collect();
    let cells: Vec<String> = (0..CYCLE).map(cells).collect();

    let mut ports = std::collections::BTreeSet::new();
    while ports.len() < fleet {
        ports.insert(free_port());
    }
    let tables =
        ports.iter().zip(0..).map(|(port, nth)| format!("spacecraft.s{nth}.source = 'tcp://127.0.0.1:{port}'\n"));
    let shell = Shell::new(adpc.display().to_string().leak());
    shell
        .write("p.adp", &policy)
        .write("s.toml", format!("policy = 'p.adp'\nretention_mib = 32\n{}", String::from_iter(tables)));
    let service = shell.serve("s.toml");
    let mut links: Vec<_> = ports.iter().map(|&port| TcpStream::connect(("127.0.0.1", port)).unwrap()).collect();
    links.iter().for_each(|link| link.set_nodelay(true).unwrap());

    let starts: Vec<_> = (0..fleet).map(|nth| nth * CYCLE / fleet).collect();
    let frames = (seconds as u64 * 1_000_000_000 / period) as usize / burst * burst;
    let (start, mut text, mut memory, mut lag) = (Instant::now(), String::new(), Vec::new(), Duration::ZERO);
    for first in (0..frames).step_by(burst) {
        let due = Duration::from_nanos((first + burst) as u64 * period);
        std::thread::sleep(due.saturating_sub(start.elapsed()));
        lag = lag.max(start.elapsed().saturating_sub(due));
        for (link, start) in links.iter_mut().zip(&starts) {
            text.clear();
            for frame in first..first + burst {
                let (time, cells) = (frame as u64 * period, &cells[(start + frame) % CYCLE]);
                _ = writeln!(text, "{{\"time\":{}.{:09}{cells}}}", time / 1_000_000_000, time % 1_000_000_000);
            }
            link.write_all(text.as_bytes()).unwrap();
        }
        if (first + burst) * 10 / frames > memory.len() {
            memory.push(format!("{:.0}", cost(&service).0));
        }
    }
    let (took, used) = (start.elapsed().as_secs_f64(), cost(&service).1);

    let samples = (frames * fleet * CHANNELS) as u64;
    until("every sample is read", || {
        (total(&service, fleet, |it| it["samples"].as_u64().unwrap()) == samples).then_some(())
    });
    let expected = expected_alarms(&policy, &workload, &starts, frames, period);
    let within = |buckets: usize| {
        total(&service, fleet, |it| {
            it["latency"].as_array().unwrap().iter().take(buckets).filter_map(Value::as_u64).sum()
        })
    };
    println!("{fleet} spacecraft for {took:.0} s: {:.2} million samples a second", samples as f64 / took / 1e6);
    println!("the service used {:.2} cores; the sender was at most {lag:.0?} late", used / took);
    println!("memory at each tenth, in MB: {}", memory.join(" "));
    println!("rows that came too late: {}", total(&service, fleet, |it| it["past_rows"].as_u64().unwrap()));
    until("it has the alarms of an engine on the same frames", || (within(usize::MAX) == expected).then_some(()));
    let [one, five, ten] = [2, 4, QUICK].map(|buckets| 100.0 * within(buckets) as f64 / expected as f64);
    println!("{expected} alarms: {one:.2} % journalled within 1 ms, {five:.2} % within 5 ms, {ten:.2} % within 10 ms");
}
