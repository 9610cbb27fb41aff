//! Real limit databases, with samples on and beside every bound.

use adp_tests::command::Shell;
use adp_tests::repo;

const POLICY: &str = "imported.adp";

fn bogus_sat() -> Shell {
    let shell = crate::shell();
    let said = shell.copy("sat.xml", repo("../shared/data/xtce/BogusSAT-2.xml")).import("xtce sat.xml");
    assert!(said.contains("imported 6 limits") && said.contains("Type_Does_Not_Exist"), "{said}");
    shell
}

fn mib(name: &str) -> (Shell, String) {
    let shell = crate::shell();
    for path in crate::entries(&format!("data/mib/{name}")).into_iter().filter(|path| path.is_file()) {
        shell.copy(&path.file_name().unwrap().to_string_lossy(), path.clone());
    }
    let said = shell.adpc("import mib .").stderr;
    (shell, said)
}

#[test]
fn bogus_sat_keeps_its_numeric_limits() {
    let shell = bogus_sat();
    // Each bound as the XML has it, with the states just below it, on it and just above it.
    let (nominal, warning, critical) = ("nominal", "warning", "critical");
    let voltage = ("Battery_Voltage", "Battery_Charge_Mode,Battery_Voltage");
    let current = ("Battery_Current", "Battery_Current");
    let demo = ("Quadratic_Demo", "Quadratic_Demo");
    let first = ("Solar_Array_Voltage_1", "Solar_Array_Voltage_1_State,Solar_Array_Voltage_1");
    let second = ("Solar_Array_Voltage_2", "Solar_Array_Voltage_2_State,Solar_Array_Voltage_2");
    for ((monitor, columns), context, bound, states) in [
        (voltage, "CHARGE,", 12.35, [critical, warning, warning]),
        (voltage, "CHARGE,", 12.60, [warning, nominal, nominal]),
        (voltage, "CHARGE,", 14.00, [nominal, nominal, warning]),
        (voltage, "CHARGE,", 14.34, [warning, warning, critical]),
        (voltage, "DISCHARGE,", 12.10, [critical, warning, warning]),
        (voltage, "DISCHARGE,", 12.35, [warning, nominal, nominal]),
        (voltage, "DISCHARGE,", 12.60, [nominal, nominal, warning]),
        (voltage, "DISCHARGE,", 13.00, [warning, warning, critical]),
        (voltage, ",", 12.10, [critical, critical, warning]),
        (voltage, ",", 12.35, [warning, warning, nominal]),
        (voltage, ",", 13.80, [nominal, warning, warning]),
        (voltage, ",", 14.34, [warning, critical, critical]),
        (current, "", -20.0, [critical, critical, warning]),
        (current, "", -5.0, [warning, warning, nominal]),
        (current, "", 10.0, [nominal, warning, warning]),
        (current, "", 15.0, [warning, critical, critical]),
        (demo, "", -100.0, [critical, nominal, nominal]),
        (demo, "", 100.0, [nominal, nominal, critical]),
        (first, "ON,", 0.0, [critical, nominal, nominal]),
        (first, "ON,", 370.0, [nominal, nominal, critical]),
        (first, "OFF,", 370.0, [nominal, nominal, nominal]),
        (second, "ON,", 0.0, [critical, nominal, nominal]),
        (second, "ON,", 370.0, [nominal, nominal, critical]),
    ] {
        // Twice each, which is the longest `minViolations`.
        let values = [f64::next_down(bound), bound, f64::next_up(bound)];
        let rows: Vec<_> = values.iter().flat_map(|value| vec![format!("{context}{value:e}"); 2]).collect();
        let seen = shell.states(POLICY, monitor, columns, &rows);
        assert_eq!([&seen[1], &seen[3], &seen[5]], states, "{monitor} {context} {bound}");
    }
    let steps = "ON,371: nominal; ON,370: nominal; ON,371: nominal; ON,371: critical; ON,1: critical; ON,1: nominal";
    shell.expect_states(POLICY, first.0, first.1, steps);
}

#[test]
fn bogus_sat_keeps_its_enumeration_alarms() {
    let steps = "ON,OFF: critical; ON,STANDBY: nominal; ON,SIGNAL_LOST: warning; ON,SIGNAL_PRESENT: nominal;
        ON,FAILED: critical; ON,ACQUIRED: nominal; OFF,OFF: nominal; OFF,SIGNAL_LOST: nominal; OFF,FAILED: critical";
    bogus_sat().expect_states(POLICY, "Payload_1_Antenna_State", "Payload_1_State,Payload_1_Antenna_State", steps);
}

#[test]
fn ascii_rte_keeps_every_soft_hard_and_event_limit() {
    let (shell, _) = mib("ASCII_RTE");
    shell.import("mib .");
    let [heads, checks] = ["ocf.dat", "ocp.dat"].map(|name| shell.read(name));
    let [heads, checks] =
        [&heads, &checks].map(|text| text.lines().map(|line| line.split('\t').collect::<Vec<_>>()).collect::<Vec<_>>());
    let pairs: Vec<_> = checks.iter().filter(|row| "SHE".contains(row[2]) && row[4].parse::<i32>().is_ok()).collect();
    assert_eq!(pairs.len(), 47);
    for row in &pairs {
        let (name, is_event, mode) = (row[0], row[2] == "E", row[5]);
        let samples: usize = heads.iter().find(|head| head[0] == name).unwrap()[1].parse().unwrap();
        let ends = |row: &[&str]| [3, 4].map(|field| row[field].parse::<i32>().unwrap());
        let is_violated = |kind: &str, value: i32| {
            let mut own = pairs.iter().filter(|other| other[0] == name && other[2] == kind && other[5..] == row[5..]);
            own.any(|other| value < ends(other)[0] || value > ends(other)[1])
        };
        let state = |value| match is_event {
            true if is_violated("E", value) => "watch",
            false if is_violated("H", value) => "critical",
            false if is_violated("S", value) => "warning",
            _ => "nominal",
        };
        // A sample within the limits comes before each run, and the run's last sample is the first that may alarm.
        let good = (0..200).find(|&value| state(value) == "nominal").unwrap();
        let (mut rows, mut expected) = (Vec::new(), Vec::new());
        for value in ends(row).into_iter().flat_map(|end| end - 1..=end + 1) {
            for (index, sample) in [good].into_iter().chain(vec![value; samples]).enumerate() {
                rows.push(format!("{sample},{}", row[6]));
                expected.push(if index == samples { state(value) } else { "nominal" });
            }
        }
        let monitor = [name, if is_event { "_event" } else { "" }].concat();
        let columns = format!("{name},{}", if mode.is_empty() { "unused" } else { mode });
        assert_eq!(shell.states(POLICY, &monitor, &columns, &rows), expected, "{row:?}");
    }
}

#[test]
fn ascii_rte_keeps_its_status_and_delta_checks_and_lists_the_rest() {
    let (shell, said) = mib("ASCII_RTE");
    shell.import("mib .");
    for (monitor, columns, steps) in [
        ("S2KTP202_event", "S2KTP201,S2KTP202", "1,INVALID: nominal; 1,ON: nominal; 1,OFF: watch; 1,2: nominal"),
        (
            "S2KTP204",
            "S2KTP201,S2KTP204",
            "0,OFF: nominal; 1,OFF: warning; 1,ON: nominal; 1,14: warning; 1,15: nominal",
        ),
        ("S2KTP304", "S2KTP201,S2KTP304", "0,51: nominal; 1,51: critical"),
        ("S2KTP400", "S2KTP316 (raw),S2KTP400", "48,INVALID: nominal; 48,ON: warning; 47,ON: nominal; 47,OFF: warning"),
        (
            "S2KUDC19",
            "S2KUDC10,S2KUDC19",
            "2,UNDEFINED: nominal; 2,ON: nominal; 2,TEST: nominal; 2,OFF: nominal; 2,OFF: critical",
        ),
        ("S2KUDC19", "S2KUDC10,S2KUDC19", "1,ON: nominal; 1,ON: warning; 1,TEST: nominal"),
        (
            "S2KUDC11_delta",
            "S2KUDC10,S2KUDC11",
            "1,0: nominal; 1,5: nominal; 1,9: nominal; 1,15: warning; 1,10: nominal",
        ),
        (
            "S2KUDC12_delta",
            "S2KUDC10,S2KUDC12",
            "1,0: nominal; 1,5: nominal; 1,10: nominal; 1,4: nominal; 1,10: warning",
        ),
    ] {
        shell.expect_states(POLICY, monitor, columns, steps);
    }
    assert_eq!(said.matches("status consistency").count(), 5);
    assert!(said.contains("ocp.dat:34: S2KUDC13") && said.contains("S2KUDC20"), "{said}");
}

#[test]
fn every_limit_of_ascii_csim_on_an_undefined_parameter_is_named() {
    let (shell, said) = mib("ASCII_CSIM");
    let heads = shell.read("ocf.dat");
    assert_eq!(heads.lines().count(), 21);
    for (head, line) in heads.lines().zip(1..) {
        let name = head.split('\t').next().unwrap();
        assert!(said.contains(&format!("ocf.dat:{line}: {name}: its checks are left out: pcf.dat does not define it")));
    }
}
