//! A trained network of each kind, from `tests/onnx`, against what onnxruntime gave for it.

use std::collections::BTreeMap;
use std::fs;

use adp_tests::command::Shell;
use adp_tests::repo;

/// Of the expected value, or of 1 if that is larger.
const TOLERANCE: f64 = 1e-4;
/// The most seconds from the start of a fault to its alarm.
const DELAY: u32 = 15;

/// For each time, the value of each output.
type Outputs = BTreeMap<u32, Vec<f64>>;

/// A graph that fits the shared kernels must give the same events in the board's engine.
enum Runs {
    Anywhere,
    OnTheGround,
}

fn fixtures() -> Shell {
    let shell = crate::shell();
    for file in fs::read_dir(repo("tests/onnx/fixtures")).unwrap().map(Result::unwrap) {
        shell.copy(file.file_name().to_str().unwrap(), file.path());
    }
    shell
}

/// The rows in which something is known.
fn outputs(csv: &str) -> Outputs {
    let row = |line: &str| {
        let (time, cells) = line.split_once(',').unwrap();
        let values: Vec<f64> = cells.split(',').map(|cell| cell.parse().unwrap_or(f64::NAN)).collect();
        values.iter().any(|value| !value.is_nan()).then(|| (time.parse().unwrap(), values))
    };
    csv.lines().skip(1).filter_map(row).collect()
}

fn agrees_with_onnxruntime(shell: &Shell, name: &str, recording: &str) {
    let stored = shell.read(&format!("{name}.expected.csv"));
    let signals: Vec<_> = stored.lines().next().unwrap().split(',').skip(1).collect();
    let traced = shell.adpc(&format!("trace {name}.adp {recording} --signal {}", signals.join(" --signal ")));
    assert_eq!(traced.status, 0, "{}", traced.transcript());
    let (found, expected) = (outputs(&traced.stdout), outputs(&stored));
    assert!(expected.len() > 50);
    assert!(expected.keys().all(|time| found.contains_key(time)), "{}", traced.stdout);
    for (time, found) in &found {
        // With a stride, the outputs hold between runs.
        let (_, expected) = expected.range(..=time).next_back().expect("a value before the window is full");
        for (index, signal) in signals.iter().enumerate() {
            let (found, expected) = (found[index], expected[index]);
            let is_close = (found - expected).abs() <= TOLERANCE * expected.abs().max(1.0);
            assert!(is_close, "{signal} at {time} s is {found}, and onnxruntime gives {expected}");
        }
    }
}

fn alarms_in_the_fault_only(shell: &Shell, name: &str, recording: &str, monitor: &str, runs: Runs) {
    let labels = shell.read("labels.csv");
    let label = labels.lines().find(|line| line.starts_with(recording)).unwrap();
    let start: u32 = label.split(',').nth(1).unwrap().parse().unwrap();
    let events = match runs {
        Runs::Anywhere => shell.events(&format!("{name}.adp {recording}")),
        Runs::OnTheGround => shell.adpc(&format!("run {name}.adp {recording} --format jsonl")).events(),
    };
    let raised: Vec<_> = events.iter().filter(|event| event.ends_with("-> warning")).collect();
    assert!(raised.iter().all(|event| event.split(' ').nth(1) == Some(monitor)), "{events:#?}");
    let first = raised.first().map(|event| event.split(' ').next().unwrap().parse().unwrap());
    assert!(first.is_some_and(|time| (start..=start + DELAY).contains(&time)), "{events:#?}");
}

macro_rules! networks {
    ($($name:ident: $recording:literal, $monitor:literal, $runs:ident;)*) => {
        const NAMES: &[&str] = &[$(stringify!($name)),*];
        $(#[test]
        fn $name() {
            let shell = fixtures();
            agrees_with_onnxruntime(&shell, stringify!($name), $recording);
            alarms_in_the_fault_only(&shell, stringify!($name), $recording, $monitor, Runs::$runs);
        })*
    };
}

networks! {
    contrastive: "wheel.csv", "dry_bearing", OnTheGround;
    conv: "wheel.csv", "dry_bearing", Anywhere;
    convlstm: "uav.csv", "turn_sensor.failed", OnTheGround;
    dense: "wheel.csv", "dry_bearing", Anywhere;
    forest: "wheel.csv", "dry_bearing", Anywhere;
    graph: "uav.csv", "turn_sensor", Anywhere;
    gru: "wheel.csv", "dry_bearing", OnTheGround;
    keras_lstm: "wheel.csv", "dry_bearing", OnTheGround;
    lstm: "wheel.csv", "dry_bearing", OnTheGround;
    one_class: "wheel.csv", "dry_bearing", Anywhere;
    svc: "wheel.csv", "dry_bearing", Anywhere;
    tcn: "wheel.csv", "dry_bearing", Anywhere;
    transformer: "wheel.csv", "dry_bearing", OnTheGround;
    tree: "wheel.csv", "dry_bearing", Anywhere;
    vae: "wheel.csv", "dry_bearing", Anywhere;
}

#[test]
fn every_fixture_is_tested_and_formatted() {
    let files = fs::read_dir(repo("tests/onnx/fixtures")).unwrap().map(|file| file.unwrap().file_name());
    let mut names: Vec<_> = files.filter_map(|file| file.to_str()?.strip_suffix(".onnx").map(str::to_owned)).collect();
    names.sort();
    assert_eq!(names, NAMES);
    let formatted = fixtures().adpc(&format!("fmt --check {}.adp", NAMES.join(".adp ")));
    assert_eq!(formatted.status, 0, "{}", formatted.transcript());
}
