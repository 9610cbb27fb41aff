//! Real captures, against what other decoders made of them.

use std::collections::HashMap;

use adp_tests::command::{Outcome, Shell};

use crate::shell;

const JPSS: [&str; 2] =
    ["ccsds/jpss/J01_G011_LZ_2021-04-09T00-00-00Z_V01.DAT1", "ccsds/jpss/jpss1_geolocation_xtce_v1.xml"];

fn with([capture, database]: [&str; 2]) -> Shell {
    let shell = shell();
    shell.copy("c.bin", data(capture)).copy("d.xml", data(database));
    shell
}

fn data(path: &str) -> std::path::PathBuf {
    adp_tests::repo("../shared/data").join(path)
}

fn decode(files: [&str; 2], options: &str) -> Outcome {
    let outcome = with(files).adpc(format!("decode c.bin --xtce d.xml {options}").trim());
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    outcome
}

fn columns(csv: &str) -> HashMap<&str, Vec<&str>> {
    let rows: Vec<Vec<_>> = csv.lines().map(|line| line.split(',').collect()).collect();
    rows[0].iter().enumerate().map(|(at, name)| (*name, rows[1..].iter().map(|row| row[at]).collect())).collect()
}

/// Compares as numbers every column of a file, but for some.
fn agrees(ours: &str, expected: &str, but: &[&str]) {
    let expected = std::fs::read_to_string(data(expected)).unwrap();
    let bits = |cells: &[&str]| cells.iter().map(|cell| cell.parse::<f64>().unwrap().to_string()).collect::<Vec<_>>();
    let ours = columns(ours);
    for (name, cells) in columns(&expected).iter().filter(|(name, _)| !but.contains(name)) {
        assert_eq!(bits(ours.get(name).unwrap_or_else(|| panic!("no {name}"))), bits(cells), "{name}");
    }
}

#[test]
fn jpss_decodes_as_space_packet_parser_does() {
    let outcome = decode(JPSS, "");
    agrees(&outcome.stdout, "ccsds/jpss/expected_apid11.csv", &[]);
    assert_eq!((columns(&outcome.stdout)["time"][0], &*outcome.stderr), ("2021-04-09T00:00:00.007137Z", ""));
}

#[test]
fn ctim_decodes_as_space_packet_parser_does() {
    let files = ["ccsds/ctim/ccsds_2021_155_14_39_51", "ccsds/ctim/ctim_xtce_v1.xml"];
    let outcome = decode(files, "--apid 1 --packet-time SHCOARSE+SHFINE:ms");
    agrees(&outcome.stdout, "ccsds/ctim/expected_apid1.csv", &[]);
    assert_eq!(columns(&outcome.stdout)["time"][0], "481168528.911");
    assert!(decode(files, "").stderr.contains("--packet-time SHCOARSE+SHFINE:ms"));
}

#[test]
fn codice_decodes_as_its_team_exports_it() {
    let outcome =
        decode(["ccsds/codice/imap_codice_l0_hskp_20100101_v001.pkts", "ccsds/codice/P_COD_NHK.xml"], "--raw");
    agrees(&outcome.stdout, "ccsds/codice/idle_export_raw.COD_NHK_20230822_122700.csv", &["timestamp"]);
    assert!(outcome.stderr.contains("523 packets not used: unknown to the database"), "{}", outcome.stderr);
}

#[test]
fn the_samples_of_bogussat_decode() {
    let sample =
        |name: &str, options| decode([&format!("xtce/Container-{name}.bin"), "xtce/BogusSAT-2.xml"], options).stdout;
    let all = sample("UniquePackets", "");
    let all = columns(&all);
    assert_eq!(all["CCSDS_Packet_ID.APID"], ["1", "3", "100", "100", "100", "100"]);
    assert_eq!(all["Battery_Current"], ["0.5", "", "", "", "0.5", "0.5"]);
    assert_eq!(all["Battery_Charge_Mode"][0], "CHARGE");
    // 0x4ce is 1230, and the calibrator is 0.1 x - 100.
    assert_eq!(all["Solar_Array_Voltage_2"], ["23.0", "", "", "", "23.0", "23.0"]);
    assert_eq!(all["Basic_string_uint32[2]"][1], "65535");
    assert_eq!(all["TC_Parameter_Data[15]"][3], "15");
    assert_eq!(all["Optional_Parameter"][4..], ["", "61455"]);
    for name in [
        "CCSDS_SpacePacket1",
        "CCSDS_SpacePacket3",
        "ECSS_3_25_HK-ECSS_SpacePacket2-Inc",
        "ECSS_3_25_HK-ECSS_SpacePacket2-NoInc",
    ] {
        assert_eq!(sample(name, "").lines().count(), 2, "{name}");
    }
    assert!(sample("Calibration_Offsets", "--container Calibration_Offsets").contains("\n0,3.5,9,-5,14.25,"));
}

#[test]
fn a_policy_sees_in_packets_what_it_sees_in_their_csv() {
    let shell = with(JPSS);
    shell.write("p.adp", "channel z: m from \"ADGPSPOSZ\" every 1 s\nlimit south on z { warning < 0 m }");
    shell.write("c.csv", decode(JPSS, "").stdout);
    let events = shell.events("p.adp c.bin --xtce d.xml");
    assert!(events.len() >= 2, "two hours cross the equator twice");
    assert_eq!(events, shell.events("p.adp c.csv"));
}
