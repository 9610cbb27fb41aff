//! `policies/cubesat_eps.adp` on the BIRDS satellites' telemetry, as recorded and with simulated faults.

use adp_tests::repo;

use crate::{entries, shell};

const PANELS: [&str; 5] = ["py", "px", "mz", "mx", "pz"];

fn orbits(satellite: &str) -> Vec<String> {
    let files = entries("data/birds")
        .into_iter()
        .filter(|path| path.file_name().unwrap().to_string_lossy().starts_with(satellite));
    let orbits: Vec<_> = files.map(|path| std::fs::read_to_string(path).unwrap()).collect();
    assert_eq!(orbits.len(), 3);
    orbits
}

/// Every change of state, without its time.
fn alarms(csv: &str) -> Vec<String> {
    let events = shell().copy("p.adp", repo("policies/cubesat_eps.adp")).write("d.csv", csv).events("p.adp d.csv");
    events
        .iter()
        .filter(|event| event.contains(" alarm "))
        .map(|event| event.split_once(' ').unwrap().1.to_owned())
        .collect()
}

fn dead(panel: &str) -> [String; 1] {
    [format!("panel[{panel}] alarm nominal -> critical")]
}

/// The file with one column changed, given each row's number and value.
fn changed(csv: &str, column: &str, change: impl Fn(usize, f64) -> f64) -> String {
    let (header, rows) = csv.split_once('\n').unwrap();
    let index = header.trim_end().split(',').position(|name| name == column).unwrap();
    rows.lines().enumerate().fold(header.to_owned(), |text, (row, line)| {
        let mut cells: Vec<_> = line.split(',').map(str::to_owned).collect();
        cells[index] = change(row, cells[index].parse().unwrap()).to_string();
        text + "\n" + &cells.join(",")
    })
}

#[test]
fn uguisu_s_dead_panel_is_found_and_stands_through_eclipse() {
    orbits("uguisu").iter().for_each(|orbit| assert_eq!(alarms(orbit), dead("py")));
}

#[test]
fn nepalisat_raises_nothing() {
    orbits("nepalisat").iter().for_each(|orbit| assert_eq!(alarms(orbit), [""; 0]));
}

#[test]
fn rows_without_a_time_are_reported() {
    let outcome = shell()
        .copy("p.adp", repo("policies/cubesat_eps.adp"))
        .write("d.csv", &orbits("uguisu")[2])
        .adpc("run p.adp d.csv");
    assert!(outcome.stderr.contains("10 rows not used: no time (lines 1103-1112)"), "{}", outcome.stderr);
}

#[test]
fn any_panel_is_found_open_or_shorted_whatever_its_sensor_s_offset() {
    for orbit in orbits("nepalisat") {
        for panel in PANELS {
            let (volts, amps) = (format!("V{panel} (mV)"), format!("I{panel} (mA)"));
            let open = changed(&orbit, &amps, |row, _| 37.28 + 4.66 * (row % 3) as f64);
            assert_eq!(alarms(&open), dead(panel), "{panel} open");
            assert_eq!(alarms(&changed(&open, &volts, |_, _| 0.0)), dead(panel), "{panel} shorted");
            assert_eq!(
                alarms(&changed(&orbit, &volts, |_, _| 300.0)),
                dead(panel),
                "{panel} shorted past its current sensor"
            );
        }
    }
}

#[test]
fn offsets_and_single_glitches_change_nothing() {
    for (satellite, expected) in [("nepalisat", &[][..]), ("uguisu", &dead("py"))] {
        for mut orbit in orbits(satellite) {
            let columns = PANELS
                .iter()
                .flat_map(|panel| [format!("V{panel} (mV)"), format!("I{panel} (mA)"), format!("T{panel} (°C)")]);
            for (index, column) in columns.chain(["Vbat (V)".into(), "Ibatt(mA)".into()]).enumerate() {
                let offset = if column.starts_with('I') { [-30.0, 50.0][index % 2] } else { 0.0 };
                orbit = changed(&orbit, &column, |row, value| {
                    if row % 41 == index { [9000.0, -150.0][row % 2] } else { value + offset }
                });
            }
            assert_eq!(alarms(&orbit), expected);
        }
    }
}
