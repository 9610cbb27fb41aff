//! Recordings, and the lists that go with them. The first byte of a recording chooses its options.

use std::sync::LazyLock;

use adp_compiler::Target;
use adp_engine::Batch;
use adp_program::Program;
use adp_telemetry::{
    Clock, DateOrder, Decimal, Decoder, Epoch, Input, Labels, Options, Orders, ReadError, Telemetry, TimeUnit,
};

use crate::read;

static PROGRAM: LazyLock<Program> = LazyLock::new(|| {
    let policy = "enum Mode { OFF, STANDBY, LYSING }
        channel mode: Mode stale never
        channel voltage: V every 100 ms
        channel current: mA every 100 ms
        channel count: int
        channel armed: bool
        rule m { warning when mode == OFF and voltage > 3 V and current > 1 mA and count > 0 and armed }";
    let sources = adp_lang::Sources::single("", policy);
    adp_compiler::compile(&sources, Target::Ground, &Default::default()).build.unwrap().program
});

pub fn options(choice: u8) -> Options {
    let usual = Options { allow_missing: true, threads: Some(1), ..Options::default() };
    match choice % 8 {
        0 => usual,
        1 => Options { row_index: true, ..usual },
        2 => Options { columns: ["time", "voltage", "count"].map(String::from).into(), ..usual },
        3 => Options { decimal: Some(Decimal::Comma), date_order: Some(DateOrder::Dmy), ..usual },
        4 => Options { epoch: Some(Epoch::Excel), ..usual },
        5 => Options { epoch: Some(Epoch::At(1 << 60)), time_unit: Some(TimeUnit(1_000_000)), ..usual },
        6 => Options { spacecraft: Some("a".into()), ..usual },
        _ => Options { allow_missing: false, ..usual },
    }
}

/// Every batch must be one that an engine takes.
pub fn replay(input: Input, options: &Options) -> bool {
    let take = |(clock, last): &mut (Clock, _), batch: &Batch| {
        batch.check(&PROGRAM, 0..batch.times.len(), *last).unwrap();
        *last = batch.times.last().copied().or(*last);
        _ = last.map(|time| clock.show(time).to_string());
        Ok::<_, ReadError>(())
    };
    let replayed = Telemetry { inputs: &[input], options }.replay(&PROGRAM, |clock| Ok((clock, None)), take, |_| {});
    replayed.map_err(|error| error.to_string()).is_ok()
}

/// As a file, for `adpc import csv`, and as a live stream.
pub fn recording(bytes: &[u8]) -> bool {
    // Other people's parsers read xlsx and Parquet, and a panic in them is caught, which a fuzzer does not allow.
    let is_ours = |(_, bytes): &(_, &[u8])| !bytes.starts_with(b"PK") && !bytes.starts_with(b"PAR1");
    let Some((&choice, bytes)) = bytes.split_first().filter(is_ours) else { return false };
    let (input, options) = (Input::memory("voltage.csv", bytes), options(choice));
    _ = adp_telemetry::survey(&input, &options);
    let lines = &bytes[..bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1)];
    if let Ok((mut decoder, header)) = Decoder::of_text(lines, Some("voltage"), &PROGRAM, &options) {
        decoder.decode(&lines[header..], &mut 0, &mut Vec::new());
    }
    replay(input, &options)
}

fn with_each_choice(files: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<Vec<u8>> {
    files.into_iter().flat_map(|file| (b'0'..b'8').map(move |choice| [&[choice], file.as_ref()].concat())).collect()
}

pub fn csv() -> Vec<Vec<u8>> {
    let example = String::from_utf8(read("policies/recordings/lysis_simulated.csv")).unwrap();
    with_each_choice([
        example.split_inclusive('\n').take(12).collect::<String>().as_str(),
        "time,name,value,unit\n2027-01-02T10:00:01.5Z,current,1.5,A\n2027-01-02T10:00:00+01:00,mode,OFF,\n",
        "Date;Time;voltage [mV];count\r\n13/01/2027;10:00:00,5;1.234,5;0x1f\r\n14/01/2027;1:00:00 PM;#N/A;-7\r\n",
        "spacecraft\ttimestamp_ms\tarmed\tnote\n\ts\t\t\na\t1798884000000\ttrue\t\"a \"\"b\"\"\nc\"\nb\t1e3\t0\t\n",
        "time,value\n2027-002T10:00:00,1e-3\n2027-002T10:00:00,inf\n2027-001T23:59:60,NaN\n",
        "46000.5,3.3,9007199254740993\n46000.25,-0,1.0\n",
    ])
}

pub fn jsonl() -> Vec<Vec<u8>> {
    with_each_choice([
        r#"{"time":0.5,"mode":"OFF","voltage":3.3,"count":9007199254740993,"armed":true}
{"time":0.25,"current":null,"bus":{"cells":[1,2e3,{"x":"\u00e9\n"}]},"voltage":NaN}
"#,
        r#"[{"time":"2027-01-02T10:00:00Z","spacecraft":"a","name":"current","value":"1.5","unit":"A"},
{"time":"2027-01-02T10:00:01Z","spacecraft":"a","name":"mode","value":2}]
"#,
    ])
}

pub fn npy() -> Vec<Vec<u8>> {
    let file = |types: &str, is_by_column: &str, shape: &str| {
        let header = format!("{{'descr': {types}, 'fortran_order': {is_by_column}, 'shape': {shape}, }}\n");
        let numbers = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0_f64].map(f64::to_le_bytes).concat();
        [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), &numbers].concat()
    };
    with_each_choice([
        file("'<f8'", "False", "(2, 3)"),
        file("'>i2'", "True", "(4, 3)"),
        file("'<f4'", "False", "(6,)"),
        file("[('time', '<M8[ns]'), ('count', '<u8'), ('armed', '|b1'), ('voltage', '<m8[D]')]", "False", "(1,)"),
    ])
}

/// As labels, and as an operator's commands.
pub fn list(bytes: &[u8]) -> bool {
    let input = Input::memory("list.csv", bytes);
    let orders = [Clock::Relative, Clock::Dates].map(|clock| Orders::read(&input, &PROGRAM, clock, None).is_ok());
    Labels::read(&input, None).map_err(|error| error.to_string()).is_ok() || orders.contains(&true)
}

pub fn lists() -> Vec<Vec<u8>> {
    vec![
        read("tests/onnx/fixtures/labels.csv"),
        read("policies/recordings/bus_cases.csv"),
        "file;start;end;tag\na.csv;2027-03-02 10:00:00;2027-03-02T10:20:00.5+01:00;\"a\nb\"\n".into(),
        "time,command,monitor,spacecraft\n1.5,disable,m,\n2e1,reset,m,\n".into(),
    ]
}
