//! Units, times, numbers and shapes of tables: the samples that are read, seen through `adpc trace`.

use std::io::Write;
use std::process::Stdio;

use crate::shell;

const POLICY: &str = r#"enum Mode { OFF, SAFE_HOLD = 5 }
channel vbat: V every 1 s
channel mode: Mode stale never
rule low { warning when vbat < 1 V and mode == OFF }"#;

/// The rows of the trace of some channels; or else all that was said.
fn read(policy: &str, signals: &str, files: &[(&str, &[u8])], options: &str) -> Result<String, String> {
    let shell = shell();
    shell.write("p.adp", policy);
    files.iter().for_each(|(name, bytes)| _ = shell.write(name, bytes));
    let names: Vec<_> = files.iter().map(|(name, _)| *name).collect();
    let outcome = shell.adpc(
        format!("trace p.adp {} --signal {} {options}", names.join(" "), signals.replace(' ', " --signal ")).trim(),
    );
    let rows = outcome.stdout.replace(".0\n", "\n").lines().skip(1).collect::<Vec<_>>().join(" ");
    if outcome.status == 0 { Ok(rows) } else { Err(outcome.stderr) }
}

fn one(ty: &str, csv: &str, options: &str) -> Result<String, String> {
    read(&format!("channel x: {ty}\nrule r {{ watch when known(x) }}"), "x", &[("d.csv", csv.as_bytes())], options)
}

/// The samples of a column of cells.
fn cells(ty: &str, header: &str, cells: &[&str], separator: char) -> Result<String, String> {
    let rows = cells.iter().enumerate().map(|(time, cell)| format!("{time}{separator}\"{cell}\"\n"));
    let rows = one(ty, &format!("time{separator}{header}\n{}", rows.collect::<String>()), "")?;
    Ok(rows.split(' ').map(|row| row.split_once(',').unwrap().1).collect::<Vec<_>>().join(" "))
}

#[track_caller]
fn assert_refused(outcome: Result<String, String>, words: &[&str]) {
    assert!(outcome.as_ref().is_err_and(|said| words.iter().all(|word| said.contains(word))), "{outcome:?}");
}

#[test]
fn every_shape_gives_the_same_samples() {
    let wide = "time,vbat,mode\n0,3.3,OFF\n1.5,1.1,\n2,NaN,SAFE_HOLD\n";
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(wide.as_bytes()).unwrap();
    let packed = packed.finish().unwrap();
    let shapes: &[&[(&str, &[u8])]] = &[
        &[("d.csv", wide.as_bytes())],
        &[("d.bin", &packed)],
        &[("d.csv", b"time;Vbat (mV);mode\n0;3.300,0;off\n1,5;1100;n/a\n2;nan;Safe Hold\n")],
        &[("d.csv", b"time,vbat,mode\nms,mV,-\n0,3300,0\n1500,1100,null\n2000,NaN,0x5\n")],
        &[("d.csv", b"time,vbat_mV,mode\n0,3300,OFF\ntime,vbat_mV,mode\n# a note\n1.5,1100,\n2,NaN,5\n")],
        &[("d.csv", b"TIME,VBAT,MODE\n00:00:00,3.3 V,OFF\n0:00:01.5,1100mV,-\n00:00:02,NaN,5.0\n")],
        &[("d.txt", b"# time   vbat [mV]  mode\n   0     3300       OFF\n 1.5     1100       -\n   2     NaN        5\n")],
        &[("d.csv", b"time,parameter,value,unit\n0,vbat,3300,mV\n1.5,vbat,1.1,V\n2,vbat,NaN,V\n0,other,1,\n0,mode,OFF,\n2,mode,5,\n")],
        &[("vbat.csv", b"time,value (mV)\n0,3300\n1.5,1100\n2,NaN\n"), ("other.csv", b"time,value\n9,1\n"), ("m.csv", b"time,mode\n2,5\n0,OFF\n")],
        &[("d.jsonl", b"{\"time\":0,\"vbat\":3.3,\"mode\":\"OFF\"}\n{\"vbat\":\"1.1\",\"time\":1.5,\"mode\":null,\"x\":[{}]}\n{\"time\":2,\"vbat\":NaN,\"mode\":5}")],
        &[("d.json", b"[{\"t\":0,\"name\":\"vbat\",\"value\":3.3},\n{\"t\":0,\"name\":\"mode\",\"value\":0},\n{\"t\":1.5,\"name\":\"vbat\",\"value\":1100,\"unit\":\"mV\"},\n{\"t\":2,\"name\":\"vbat\",\"value\":NaN},\n{\"t\":2,\"name\":\"mode\",\"value\":5}]")],
    ];
    for files in shapes {
        let expected = "0,3.3,OFF 1.5,1.1, 2,NaN,SAFE_HOLD";
        assert_eq!(read(POLICY, "vbat mode", files, "").as_deref(), Ok(expected), "{}", files[0].1.escape_ascii());
    }
    assert_refused(read(POLICY, "vbat", &[("d.gz", &packed[..packed.len() - 9])], ""), &["d.gz", "cut short"]);
}

#[test]
fn a_unit_is_converted_exactly_or_refused() {
    assert_eq!(cells("mV", "x (V)", &["1.1", "3.3"], ',').unwrap(), "1100 3300");
    assert_eq!(cells("degC", "x [K]", &["300.15", "0"], ',').unwrap(), "27 -273.15");
    assert_eq!(cells("K", "x (℃)", &["27"], ',').unwrap(), "300.15");
    assert_eq!(cells("degC", "x (F)", &["98.6"], ',').unwrap(), "37");
    assert_eq!(cells("V", "x (millivolts)", &["5"], ',').unwrap(), "0.005");
    assert_eq!(cells("K", "x (celsius)", &["27"], ',').unwrap(), "300.15");
    assert_eq!(cells("W", "x (kilowatts)", &["2"], ',').unwrap(), "2000");
    assert_eq!(cells("mV", "X (MV)", &["5"], ',').unwrap(), "5");
    assert_eq!(cells("V", "X (M V)", &["5"], ',').unwrap(), "0.005");
    assert_refused(cells("W", "X (MW)", &["5"], ','), &["MW may have been mW"]);
    assert_refused(cells("V", "x (mA)", &["5"], ','), &["in mA", "in V"]);
    assert_refused(cells("number", "x (mA)", &["5"], ','), &["has no unit"]);
    assert_refused(cells("V", "x (raw)", &["5"], ','), &["no column `x`"]);
    assert_refused(cells("V raw u12 calibrate polynomial [0 V, 1 mV]", "x (V)", &["5"], ','), &["counts"]);
    assert_refused(one("V", "time,x\ns,furlongs\n0,1\n", ""), &["furlongs"]);
    assert_refused(one("V", "time,name,value,unit\n0,x,1,V\n1,x,1,A\n", ""), &["line 3", "in A"]);
}

#[test]
fn decimal_marks_are_told_or_asked_for() {
    assert_eq!(
        cells("number", "x", &["1,5", "1,234", "1.234", "1 234,5", "−2"], ';').unwrap(),
        "1.5 1.234 1234 1234.5 -2"
    );
    assert_eq!(
        cells("number", "x", &["1.5", "1,234", "1.234", "1,234,567.5"], ',').unwrap(),
        "1.5 1234 1.234 1234567.5"
    );
    assert_eq!(cells("number", "x", &["20,125", "21,250"], ';').unwrap(), "20.125 21.25");
    assert_eq!(cells("number", "x", &["1,2,3", "12,34.5", "1.2.3", "(5)"], '\t').unwrap(), "NaN NaN NaN NaN");
    assert_refused(cells("number", "x", &["7", "1,234"], '\t'), &["line 3", "`1,234`", "--decimal"]);
    assert_eq!(one("number", "time\tx\n0\t1,234\n", "--decimal comma").unwrap(), "0,1.234");
    assert_eq!(one("number", "time\tx\n0\t1,234\n", "--decimal point").unwrap(), "0,1234");
}

#[test]
fn hexadecimal_needs_its_radix() {
    assert_eq!(
        cells("int radix 16", "x", &["03E7", "0371", "ff", "0x10", "", "G"], ',').unwrap(),
        "999 881 255 16 NaN"
    );
    assert_eq!(cells("int raw i16 radix 16", "x", &["FFFE", "7FFF", "10000"], ',').unwrap(), "-2 32767 NaN");
    assert_eq!(cells("number", "x", &["0x1F", "3e7", "1E2", "abc", "12"], ',').unwrap(), "31 30000000 100 NaN 12");
    for hex in [&["0371", "03E7"][..], &["9C", "10"], &["7", "1A", "2F0"], &["AF", "BD"]] {
        assert_refused(cells("number", "x", hex, ','), &["hexadecimal", "radix 16"]);
    }
    assert_refused(cells("int from \"x (raw)\"", "x (raw)", &["01", "10"], ','), &["radix 16"]);
    assert_eq!(cells("int from \"x (raw)\" radix 10", "x (raw)", &["01", "10"], ',').unwrap(), "1 10");
    let late = [vec!["10"; 20_000], vec!["1A"]].concat();
    assert_refused(cells("number", "x", &late, ','), &["line 20002", "radix 16"]);
}

#[test]
fn truths_and_nothing_have_many_spellings() {
    assert_eq!(
        cells("bool", "x", &["TRUE", "no", "Y", "f", "1.0", "0", "N/A", "2"], ',').unwrap(),
        "true false true false true false NaN"
    );
    assert_eq!(cells("number", "x", &["1", "NULL", "#N/A", "None", "-", "2", "#DIV/0!"], ',').unwrap(), "1 2 NaN");
}

#[test]
fn times_come_in_many_forms() {
    let first = |header: &str, times: [&str; 2], options: &str| {
        one("number", &format!("{header},x\n{},1\n{},2\n", times[0], times[1]), options)
            .map(|rows| rows.split(',').next().unwrap().to_owned())
    };
    for (header, times, options) in [
        ("time", ["2027-002T10:00:00.5", "2027-002T10:00:01"], ""),
        ("time", ["1798884000.5", "1798884001"], ""),
        ("time", ["1798884000500", "1798884001000"], ""),
        ("ts", ["1798884000500000", "1798884001000000"], ""),
        ("timestamp_ns", ["1798884000500000000", "1798884001000000000"], ""),
        ("Zeit", ["02.01.2027 10:00:00.5", "02.01.2027 10:00:01"], ""),
        ("time", ["01/02/2027 10:00:00.5", "01/13/2027 10:00:00"], ""),
        ("time", ["02/01/2027 10:00:00.5", "03/01/2027 10:00:00"], "--date-order dmy"),
        ("Date,Time", ["2027-01-02,10:00:00.5", "2027-01-03,00:00:00"], ""),
        ("time", ["46389.4166724537", "46389.4166782407"], "--epoch excel"),
        ("obt", ["5", "6"], "--epoch 2027-01-02T10:00:00 --time-unit 100ms"),
    ] {
        assert_eq!(first(header, times, options).as_deref(), Ok("2027-01-02T10:00:00.5Z"), "{header} {times:?}");
    }
    assert_eq!(first("uptime", ["1798884000", "1798884001"], "").unwrap(), "1798884000");
    assert_eq!(one("number every 100 ms", "index,x\n0,1\n1,2\n", "").unwrap(), "0,1 0.1,2");
    assert_eq!(one("number", "x\n1\n2\n", "--row-index --time-unit 5s").unwrap(), "0,1 5,2");
    assert_eq!(one("number", "7,1,0\n8,2,0\n", "--columns time,x").unwrap(), "7,1 8,2");

    assert_refused(first("time", ["03/04/2027", "03/05/2027"], ""), &["`03/04/2027`", "--date-order"]);
    assert_refused(first("time", ["46389.4166724537", "46389.4166782407"], ""), &["serial", "--epoch excel"]);
    assert_refused(first("time", ["50000000000", "50000001000"], ""), &["milliseconds", "--time-unit"]);
    assert_refused(one("number", "time,x\n23:59:58,1\n23:59:59,1\n00:00:00,1\n", ""), &["line 4", "midnight"]);
    let thousands = "time,x\n0,1\n1000,2\n2000,3\n3000,4\n";
    assert_refused(one("number every 1 s", thousands, ""), &["--time-unit ms"]);
    assert_eq!(one("number every 1 s", thousands, "--time-unit ms").unwrap(), "0,1 1,2 2,3 3,4");
}

#[test]
fn what_is_missing_is_said() {
    let shell = shell();
    shell
        .write("p.adp", POLICY)
        .write("long.csv", "time,parameter,value\n0,vbat,1\n0,modes,OFF\n")
        .write("v.csv", "time,vbat\n0,1\n");
    shell
        .write("all.csv", "time,vbat,mode\n1,1,OFF\n")
        .write("unset.csv", "time,vbat,mode\n1970-01-01T00:00:05,1,OFF\n2027-01-02,1,OFF\n");
    shell
        .write("two.csv", "time,parameter,value\n0,vbat,1\n0,Vbat,2\n")
        .write("joined.csv", "time,vbat,mode\n0,1,OFF\nvbat,time,mode\n");
    shell
        .write("bad.jsonl", "{\"time\":0,\"vbat\":1,\"mode\":0}\n{\"time\":1,\"vbat\":1}\n{\"time\":2,\"vb")
        .write("pretty.json", "[\n {\n \"time\": 0\n }\n]");
    let runs = [
        "long.csv",
        "v.csv",
        "v.csv v.csv",
        "v.csv --allow-missing",
        "v.csv all.csv",
        "unset.csv",
        "all.csv unset.csv",
        "two.csv",
        "joined.csv",
        "bad.jsonl",
        "pretty.json",
    ];
    let said = runs.map(|words| {
        let outcome = shell.adpc(&format!("run p.adp {words}"));
        format!("> {words} (status {})\n{}", outcome.status, outcome.stderr)
    });
    insta::assert_snapshot!(said.join("\n"));
}

#[test]
fn a_pipe_can_be_sorted_too() {
    let shell = shell();
    shell.write("p.adp", "channel x: number\nlimit x on x { warning > 1 }");
    let rows: String = (1..200_000).map(|time| format!("{time},0\n")).collect();
    let mut command = shell.command(["run", "p.adp", "-", "--format", "csv"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(format!("time,x\n{rows}0,2\n").as_bytes()).unwrap();
    let out = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(out.lines().map(|line| line.split(',').next().unwrap()).collect::<Vec<_>>(), ["time", "0", "1"]);
}

#[test]
fn a_draft_reads_its_own_table() {
    let shell = shell();
    let table = "Export\nUTC;Vbat (mV);Vbat (raw);Mode;heater;count;note;limit;Flux [furlongs];\"a \"\"b\"\"\"\n\
        2027-002T00:00:00;3300;03E7;Safe hold;on;1;5 apples;1,5;2;\n2027-002T00:00:09.988;3310;03F0;Science;off;2;see log, page 2;2;3;\n";
    let draft = shell.write("d.csv", table).adpc("import csv d.csv").stdout;
    insta::assert_snapshot!(draft);
    shell.write("p.adp", draft + "limit hot on Vbat_raw { warning > 999 }\n");
    assert_eq!((shell.adpc("check p.adp").status, shell.adpc("fmt --check p.adp").status), (0, 0));
    assert_eq!(shell.events("p.adp d.csv"), ["2027-01-02T00:00:09.988Z hot alarm nominal -> warning"]);
}

#[test]
fn a_panic_of_the_parquet_library_is_an_error_and_is_not_printed() {
    let rule = |c| format!("channel c{c}: Mode\nrule r{c} {{ warning when c{c} == SAFE }}\n");
    let shell = crate::shell();
    shell.write("p.adp", format!("enum Mode {{ SAFE, NOMINAL, SCIENCE }}\n{}", (0..16).map(rule).collect::<String>()));
    let outcome = shell.copy("d.gz", adp_tests::repo("tests/formats/damaged.parquet.gz")).adpc("run p.adp d.gz");
    assert_eq!((outcome.status, &*outcome.stderr), (2, "error: d.gz: it cannot be read as Parquet: it is damaged\n"));
}
