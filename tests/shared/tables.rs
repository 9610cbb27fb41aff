//! Every table in `../shared/data`, read as it is.

use adp_tests::command::{Outcome, Shell};
use adp_tests::repo;

use crate::{entries, shell};

/// Drafts a policy for a table, and traces some of its channels.
fn trace(file: &str, options: &[&str], signals: &[&str]) -> (Shell, Outcome) {
    let (shell, name) = (shell(), file.rsplit('/').next().unwrap());
    shell.copy(name, repo("../shared/data").join(file));
    let run = |words: Vec<&str>| {
        let output = shell.command(words.iter().chain(options)).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        // One BIRDS sheet ends in ten rows without a time.
        let said = stderr.replace("10 rows not used: no time", "");
        assert!(output.status.success() && !said.contains("not used") && !said.contains("invalid"), "{file}: {stderr}");
        Outcome { status: 0, stdout, stderr }
    };
    shell.write("p.adp", run(vec!["import", "csv", name]).stdout);
    let outcome =
        run(["trace", "p.adp", name].into_iter().chain(signals.iter().flat_map(|it| ["--signal", it])).collect());
    (shell, outcome)
}

/// How many rows a trace has, and the first.
fn start(file: &str, options: &[&str], signals: &[&str]) -> (usize, String) {
    let text = trace(file, options, signals).1.stdout;
    (text.lines().count() - 1, text.lines().nth(1).unwrap().into())
}

#[test]
fn each_sheet_of_a_workbook_is_its_csv_file() {
    let signals = ["Tpy_raw", "Ipy_raw", "Ibatt_raw", "Vpy", "Ibatt", "Tbatt"];
    let files = entries("data/birds").into_iter().map(|path| path.file_name().unwrap().to_string_lossy().into_owned());
    let files: Vec<_> = files.filter(|name| name.ends_with(".csv")).collect();
    let mut saved: Vec<_> = files.iter().map(|name| trace(&format!("birds/{name}"), &[], &signals).1.stdout).collect();
    let sheets = ["NEPALISAT", "UGUISU"].map(|book| {
        ["1", "2", "3"].map(|sheet| trace(&format!("birds/{book}.xlsx"), &["--sheet", sheet], &signals).1.stdout)
    });
    let mut sheets = sheets.concat();
    assert_eq!(saved[0].lines().nth(1), Some("0,1770,0,1980,1344.63,201.84,7.96"));
    saved.sort();
    sheets.sort();
    assert!(saved == sheets);
}

#[test]
fn a_raw_column_is_never_read_as_decimal() {
    let (shell, _) = trace("birds/uguisu_2020-10-23.csv", &[], &["Vpy"]);
    let draft = shell.read("p.adp");
    let raw: Vec<_> = draft.lines().filter(|line| line.contains("raw)")).collect();
    assert_eq!(raw.len(), 18);
    for line in raw {
        let outcome = shell.write("q.adp", line.replace(" radix 16", "")).adpc("run q.adp uguisu_2020-10-23.csv");
        assert!(
            line.contains("radix 16") && outcome.status == 2 && outcome.stderr.contains("radix 16"),
            "{line}: {outcome:?}"
        );
    }
}

#[test]
fn exports_are_read_whole() {
    assert_eq!(start("opssat_export/O_Q_FB_FI_EST.csv", &[], &["CADC1002"]).1, "2020-11-15T00:34:04.529Z,0.16312");
    assert_eq!(start("opssat_ad/dataset.csv", &["--row-index"], &["len"]), (2123, "0,280".into()));
    let clock = ["--time-column", "SHCOARSE"];
    assert_eq!(start("ccsds/codice/idle_export_raw.COD_NHK_20230822_122700.csv", &clock, &["MODE"]).1, "0,4");
    assert_eq!(start("ccsds/ctim/expected_apid1.csv", &clock, &["SEQ_CTR"]).1, "481168528,4064");
    assert_eq!(
        start("ccsds/jpss/expected_apid11.csv", &["--time-column", "MSEC", "--time-unit", "ms"], &["ADGPSPOSX"]),
        (7200, "0.007,6389695.5".into())
    );
}

#[test]
fn names_that_look_hexadecimal_are_a_stated_guess_and_can_be_an_enum() {
    let (shell, drafted) = trace("opssat_ad/dataset.csv", &["--row-index"], &["channel"]);
    assert_eq!(drafted.stdout.lines().nth(1).unwrap(), format!("0,{}", 0xCADC_0872_u32));
    assert!(shell.read("p.adp").contains("radix 16 every 1 s // its cells look hexadecimal"));
    let names = [872, 873, 874, 884, 886, 888, 890, 892, 894].map(|number| format!("CADC0{number}")).join(", ");
    shell.write("q.adp", format!("enum Name {{ {names} }}\nchannel channel: Name\n"));
    let named = shell.adpc("trace q.adp dataset.csv --row-index --signal channel").stdout;
    assert_eq!(named.lines().filter(|line| line.ends_with(",CADC0872")).count(), 546);
}

#[test]
fn a_clock_that_steps_back_loses_no_row() {
    let file = "nab/machine_temperature_system_failure.csv";
    let (rows, (_, outcome)) = (
        std::fs::read_to_string(repo("../shared/data").join(file)).unwrap().lines().count(),
        trace(file, &[], &["value"]),
    );
    assert_eq!(outcome.stdout.lines().count(), rows);
    assert!(outcome.stderr.contains("turns back 1 time"), "{}", outcome.stderr);
}

#[test]
fn the_original_array_is_its_csv_file() {
    let array = trace("smap_msl/npy/A-1_test.npy", &["--columns", "value"], &["value"]).1.stdout;
    assert_eq!(array.lines().count(), 8641);
    assert!(array == trace("smap_msl/test/A-1.csv", &[], &["value"]).1.stdout);
}
