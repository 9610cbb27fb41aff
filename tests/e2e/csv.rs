//! Telemetry files as people save them, and as they go wrong.

use std::fmt::Write;

use adp_tests::command::Outcome;

use crate::shell;

const POLICY: &str = r#"enum Mode { OFF, ON }
channel mode: Mode stale never
channel temp: degC from "T1" every 1 s
rule hot { warning when mode == ON and temp > 30 degC }"#;

const CLEAN: &str = "time,mode,T1\n0,OFF,35.5\n1,ON,35.5\n2,,20\n3,,31\n";
const EVENTS: [&str; 3] =
    ["1 hot alarm nominal -> warning", "2 hot alarm warning -> nominal", "3 hot alarm nominal -> warning"];

fn run(csv: impl AsRef<[u8]>) -> Outcome {
    shell().write("p.adp", POLICY).write("d.csv", csv).adpc("run p.adp d.csv --format jsonl")
}

fn warnings(outcome: &Outcome) -> Vec<&str> {
    outcome
        .stderr
        .lines()
        .filter_map(|line| line.strip_prefix("warning: "))
        .map(|line| line.trim_start_matches("d.csv: "))
        .collect()
}

#[test]
fn the_same_data_saved_otherwise_gives_the_same_events() {
    let each_line = |change: &dyn Fn(&str) -> String| CLEAN.lines().map(|line| change(line) + "\n").collect::<String>();
    let texts = [
        CLEAN.to_owned(),
        CLEAN.trim_end().to_owned(),
        format!("\u{feff}{CLEAN}"),
        format!("# exported today\n\n{CLEAN},,\n\n"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n"),
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " , "),
        CLEAN.replace("time,mode,T1", "Time (s),MODE,t1 [°C]"),
        CLEAN.replace("T1", "T1 (C)").replace("ON", "1").replace("OFF", "off"),
        CLEAN
            .replace("time", "timestamp_ms")
            .replace("\n1,", "\n1000,")
            .replace("\n2,", "\n2e3,")
            .replace("\n3,", "\n3000.0,"),
        each_line(&|line| format!("{line},")),
        each_line(&|line| format!("\"{}\"", line.replace(',', "\",\""))),
        each_line(&|line| format!("5\" bolt,{line}")),
        each_line(&|line| format!("\"a, \"\"b\"\"\nc\",{line}")),
    ];
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let outcome = run(&bytes);
        let text = String::from_utf8_lossy(&bytes);
        assert_eq!(outcome.events(), EVENTS, "{text}\n{}", outcome.stderr);
        assert_eq!(warnings(&outcome), [""; 0], "{text}");
    }
}

#[test]
fn dates_come_out_in_utc() {
    let outcome =
        run("time,mode,T1\n2027-01-02 10:00:00,ON,20\n2027-01-02T11:00:00.5+01:00,,31\n2027-01-02T10:00:09Z,,\n");
    assert_eq!(
        outcome.events(),
        ["2027-01-02T10:00:00.5Z hot alarm nominal -> warning", "2027-01-02T10:00:03.5Z hot blind"]
    );
}

#[test]
fn what_cannot_be_used_is_counted_with_its_lines_and_cause() {
    let good: String = (4..9).map(|time| format!("{time},,31\n")).collect();
    let outcome =
        run(format!("A title\n{CLEAN},,1\n\n,,2\nnoon,,3\n4,ON\n4,ON,5,6\n1e30,,7\n{good}9,DIM,hot\u{1b}[2J\n"));
    assert_eq!(outcome.events(), [&EVENTS[..], &["9 hot blind"]].concat());
    insta::assert_snapshot!(outcome.stderr);
}

#[test]
fn rows_with_one_time_are_one_frame() {
    let outcome = run("time,mode,T1\n0,ON,20\n1,,35\n1,OFF,\n2,ON,35\n2,ON,35\n2,,20\n2,,35\n");
    assert_eq!(
        outcome.events(),
        ["2 hot alarm nominal -> warning", "2 hot alarm warning -> nominal", "2 hot alarm nominal -> warning"]
    );
    let counts = [
        "2 duplicate samples dropped: same time, same value",
        "2 repeated samples put in further frames: same time, another value",
    ];
    assert_eq!(warnings(&outcome), counts);
}

#[test]
fn a_cadence_that_contradicts_every_is_named() {
    let at = |times: &[f64]| {
        run(times.iter().fold("time,mode,T1\n".to_owned(), |text, time| format!("{text}{time},ON,20\n")))
    };
    assert_eq!(
        warnings(&at(&[0.0, 2.0, 4.0, 6.0])),
        ["`temp` says `every 1 s`, but the data's cadence is a sample every 2 s"]
    );
    assert_eq!(
        warnings(&at(&[0.0, 0.1, 0.2, 0.3])),
        ["`temp` says `every 1 s`, but the data's cadence is a sample every 0.1 s"]
    );
    assert_eq!(warnings(&at(&[0.0, 1.05, 1.98, 3.0, 600.0, 601.0])), [""; 0]);
}

#[test]
fn a_file_that_does_not_fit_the_policy_is_refused() {
    let files: [&[u8]; 10] = [
        b"",
        b"\n\n",
        b"PK\x03\x04\0\0",
        b"time,mode,T2,Temp1,pressure\n",
        b"when,modes,T1 (raw)\n",
        b"time,mode (V),T1 (mV)\n",
        b"time,mode,T1,T1\n",
        b"time,mode,T1 (\xb0C)\n",
        b"time,mode,T1\n03/04/2027,ON,1\n04/04/2027,ON,1\n",
        b"time,mode,T1\n",
    ];
    let said = files.map(|file| {
        let outcome = run(file);
        assert_eq!((outcome.status, outcome.stdout.as_str()), (2, ""));
        format!("> {}\n{}", file.escape_ascii(), outcome.stderr)
    });
    insta::assert_snapshot!(said.join("\n"));
}

#[test]
fn the_time_column_can_be_chosen() {
    let shell = shell();
    shell.write("p.adp", POLICY).write("d.csv", CLEAN.replace("time", "OBT"));
    assert_eq!(shell.events("p.adp d.csv --time-column OBT"), EVENTS);
}

/// Several megabytes, so that rows, quoted line breaks and equal times all fall across the edges of chunks.
#[test]
fn a_large_file_keeps_its_order_and_its_line_numbers() {
    let (mut csv, mut expected, mut line, mut bad) = ("time,note,mode,T1\n".to_owned(), Vec::new(), 1, Vec::new());
    for time in 0..120_000 {
        let hot = time % 1000 == 1;
        _ = write!(csv, "{time},\"one,\r\ntwo\",ON,\r\n{time},,,{}\r\n", if hot { 31 } else { 20 });
        line += 3;
        if time % 50_000 == 49_999 {
            csv.push_str(",,,99\r\n");
            line += 1;
            bad.push(line.to_string());
        }
        expected.extend(hot.then(|| {
            [format!("{time} hot alarm nominal -> warning"), format!("{} hot alarm warning -> nominal", time + 1)]
        }));
    }
    let outcome = run(csv);
    assert_eq!(outcome.events(), expected.concat());
    assert_eq!(warnings(&outcome), [format!("2 rows not used: no time (lines {})", bad.join(", "))]);
}

#[test]
fn mangled_files_never_panic_and_lose_no_row_unsaid() {
    use adp_runtime::telemetry::{Input, Options, ReadError, Telemetry};
    let artefact = adp_tests::drive::artefact(POLICY, adp_compiler::Target::Ground);
    let (mut random, mut read) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..20_000 {
        let mut bytes = CLEAN.as_bytes().to_vec();
        for _ in 0..random.usize(1..6) {
            bytes.insert(random.usize(10..=bytes.len()), *random.choice(b"\"\",,\n\r \t;-.e9\0\xff").unwrap());
        }
        let deliver = |frames: &mut usize, batch: &adp_runtime::Batch| {
            batch.check(artefact.program(), 0..batch.times.len(), None).unwrap();
            *frames += batch.times.len();
            Ok::<_, ReadError>(())
        };
        let (telemetry, mut warnings) =
            (Telemetry { inputs: &[Input::memory("d", &bytes)], options: &Options::default() }, 0);
        let Ok((frames, _)) = telemetry.replay(artefact.program(), |_| Ok(0), deliver, |_| warnings += 1) else {
            continue;
        };
        assert!(frames >= 4 || warnings > 0, "{}", bytes.escape_ascii());
        read += 1;
    }
    assert!(read > 10_000);
}

#[test]
fn a_stray_quote_that_swallows_rows_is_reported() {
    let outcome = run("time,mode,T1,note\n0,OFF,35.5,\"a\n1,ON,35.5,\n2,,20,b\"\n3,,31,\n");
    assert!(
        warnings(&outcome).iter().any(|said| said.contains("quot") && said.contains("line 2")),
        "{}",
        outcome.stderr
    );
}

#[test]
fn a_header_is_not_taken_for_what_it_may_not_be() {
    // `T` is as likely a temperature, and frames are not seconds.
    for header in ["T,mode,T1", "time (frames),mode,T1"] {
        assert_eq!(run(CLEAN.replace("time,mode,T1", header)).status, 2, "{header}");
    }
    assert_eq!(run("time,mode,T1 (K),T1 (degC)\n0,ON,0,31\n").events(), ["0 hot alarm nominal -> warning"]);
}

#[test]
fn a_leap_second_keeps_its_place_in_the_order() {
    let times = ["2016-12-31T23:59:59.5Z,ON,20", "2016-12-31T23:59:60.2Z,ON,31", "2017-01-01T00:00:00.5Z,ON,20"];
    let events = run(format!("time,mode,T1\n{}", times.join("\n"))).events();
    assert_eq!(events[0], "2016-12-31T23:59:59.999999999Z hot alarm nominal -> warning");
}
