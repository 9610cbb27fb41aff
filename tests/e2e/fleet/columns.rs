//! Files whose rows name their spacecraft.

use super::{labelled, says, shell};

const MIXED: &str = "time,Spacecraft,v\n0,A,1\n0,B,1\n1,B,9\n1,A,4\n2,A,1\n2,B,1\n";

/// A spacecraft, a time, and a sample of one of two channels.
type Row = (u32, u32, &'static str, u32);

fn table(shape: &str, rows: &[Row]) -> String {
    let line = |&(craft, time, name, value): &Row| match (shape, name) {
        ("wide", "v") => format!("{time},{value},,{craft}\n"),
        ("wide", _) => format!("{time},,{value},{craft}\n"),
        ("long", _) => format!("{craft},{time},{name},{value}\n"),
        _ => format!("{{\"time\":{time},\"{name}\":{value},\"sat\":{craft}}}\n"),
    };
    let heading = [("wide", "time,v,n,sat\n"), ("long", "sat,time,parameter,value\n")];
    heading.iter().filter(|(own, _)| *own == shape).map(|(_, it)| it.to_string()).chain(rows.iter().map(line)).collect()
}

#[test]
fn interleaved_rows_in_any_order_give_the_events_of_each_alone() {
    let (shell, mut random) = (shell(), fastrand::Rng::with_seed(10));
    shell.write(
        "p.adp",
        "channel v: V every 1 s\nchannel n: int every 1 s\nrule r { warning when v > 7 V and n > 7 }\n",
    );
    // They fill several blocks, and some have equal times.
    let mut row =
        |n: u32| (random.u32(1..4), n / 8 + random.u32(0..2), ["v", "n"][random.usize(0..2)], random.u32(0..10));
    let mut rows: Vec<Row> = (0..60_000).map(&mut row).collect();
    rows.rotate_left(20_000);
    for shape in ["wide", "long", "jsonl"] {
        let write = |only: Option<u32>| {
            for (file, rows) in ["a", "b"].into_iter().zip(rows.chunks(45_000)) {
                let own: Vec<_> = rows.iter().copied().filter(|row| only.is_none_or(|only| row.0 == only)).collect();
                shell.write(file, table(shape, &own));
            }
        };
        let alone = [1, 2, 3].map(|craft| {
            write(Some(craft));
            labelled(&shell, "p.adp a b", "spacecraft", &craft.to_string())
        });
        write(None);
        let all = shell.adpc("run p.adp a b --by sat --format jsonl");
        assert!(all.status == 0 && all.stdout == alone.concat() && alone[1].len() > 10_000, "{shape}: {}", all.stderr);
        assert!(shell.adpc("run p.adp a b --by sat --spacecraft 2 --format jsonl").stdout == alone[1], "{shape}");
    }
}

#[test]
fn no_command_takes_several_spacecraft_for_one() {
    let shell = shell();
    shell.write("d.csv", MIXED).write("labels.csv", "file,start,end\nd.csv,1,1\n");
    shell.write("m.adp", "channel v: V every 1 s\nmodel m = range(v)\n");
    for words in [
        "run p.adp d.csv",
        "trace p.adp d.csv --signal v",
        "why p.adp d.csv high --at 1",
        "eval p.adp d.csv --labels labels.csv",
        "diff p.adp own.adp d.csv",
        "fit m.adp d.csv --limits",
    ] {
        // The second policy of the comparison needs a choice in any case.
        if !words.starts_with("diff") {
            says(&shell.adpc(words), 2, "both `A` and `B` are in one recording");
        }
        let chosen = shell.adpc(&format!("{words} --spacecraft B"));
        shell.write("d.csv", super::HIGH.replace('\n', ",B\n").replacen(",B", ",spacecraft", 1));
        assert_eq!(chosen.transcript(), shell.adpc(&format!("{words} --spacecraft B")).transcript());
        assert_eq!(chosen.status, 0, "{}", chosen.transcript());
        shell.write("d.csv", MIXED);
    }
    says(&shell.adpc("run p.adp d.csv --spacecraft C"), 2, "the data has no spacecraft `C`; it has `A`, `B`");

    shell.write("a.csv", "time,spacecraft,v\n0,A,1\n1,,9\n").write("b.csv", "time,spacecraft,v\n5,B,1\n");
    says(&shell.adpc("run p.adp a.csv"), 0, "2 frames");
    says(&shell.adpc("run p.adp a.csv b.csv"), 2, "b.csv: both `A` and `B`");
    let late = "{\"time\":0,\"v\":1}\n".repeat(20_000) + "{\"time\":1,\"v\":1,\"spacecraft\":\"B\"}\n";
    says(&shell.write("late", late).adpc("run p.adp late"), 2, "line 20001: this row names a spacecraft");
}

#[test]
fn typed_columns_name_spacecraft_too() {
    let header =
        "{'descr': [('time', '<f8'), ('spacecraft', '<f8'), ('v', '<f8')], 'fortran_order': False, 'shape': (4,), }\n";
    let cells = [0.0, 7.0, 1.0, 0.0, 8.0, 9.0, 1.0, 7.0, 9.0, 1.0, f64::NAN, 9.0].map(f64::to_le_bytes).concat();
    let shell = shell();
    shell.write("d.npy", [b"\x93NUMPY\x01\0", &[header.len() as u8, 0][..], header.as_bytes(), &cells].concat());
    says(&shell.adpc("run p.adp d.npy"), 2, "both `7` and `8`");
    let all = shell.adpc("run p.adp d.npy --by spacecraft --format jsonl");
    assert_eq!(all.events(), ["1 high alarm nominal -> critical", "0 high alarm nominal -> critical"]);
    says(&all, 0, "d.npy: 1 row not used: no spacecraft is named (row 4)\n7: 2 frames");
}

#[test]
fn a_spacecraft_whose_channels_differ_is_read_its_own_way() {
    let shell = shell();
    let policy = "const N = 1\nspacecraft A {}\nspacecraft B { const N = 2 }\nchannel v[N]: V every 1 s\n";
    shell.write("n.adp", format!("{policy}limit last on v[N - 1] {{ critical > 5 V }}\n"));
    shell.write("d.csv", "time,spacecraft,v[0],v[1]\n0,A,1,9\n0,B,9,1\n1,A,9,9\n2,B,9,9\n");
    let all = shell.adpc("run n.adp d.csv --by spacecraft --format jsonl");
    assert_eq!(all.events(), [1, 2].map(|time| format!("{time} last alarm nominal -> critical")), "{}", all.stderr);
}

#[test]
fn rows_that_cannot_be_shared_out_are_refused() {
    let shell = shell();
    let many: String = (0..100_001).map(|n| format!("0,{n},1\n")).collect();
    for (text, more, refusal) in [
        (format!("time,sat,v\n{many}"), "", "more than 100000 spacecraft are named"),
        (format!("time,sat,v\n0,{},1\n", "x".repeat(257)), "", "is longer than 256 bytes"),
        ("time,sat,v\n0,,1\n1,,1\n2,A,1\n".into(), "", "2 of its 3 rows could not be used"),
        ("sat,v\nA,1\nB,1\n".into(), " --row-index", "its rows have no times"),
        ("time,sat,spacecraft,v\n0,1,A,1\n1,1,B,1\n".into(), "", "both `A` and `B`"),
        ("time,sat,v\n0,A,1\n".into(), " low.csv", "low.csv: it has no column `sat`, though other files have"),
    ] {
        says(&shell.write("d.csv", text).adpc(&format!("run p.adp d.csv{more} --by sat")), 2, refusal);
    }
    shell.write("a/A/0.csv", super::LOW).write("a/B/0.csv", "time,sat,v\n0,1,1\n1,2,1\n");
    says(&shell.adpc("run p.adp a --by sat"), 2, "B: a/B/0.csv: it has a column `sat`, though the first file has none");
}
