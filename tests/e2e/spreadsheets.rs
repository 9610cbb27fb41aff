//! The CSV that `adpc` writes is safe to open.

use adp_runtime::report::csv_cell;

use crate::shell;

const HEADER: &str =
    "time,monitor,kind,from,to,action,reason,why,doc,shadow,file,line,immediate,short_term,long_term,cases\n";

#[test]
fn a_cell_is_never_a_formula_and_a_number_stays_one() {
    for (text, cell) in [
        ("", ""),
        ("a-b", "a-b"),
        ("-1.5e-3", "-1.5e-3"),
        ("+2", "+2"),
        ("-1+2", "'-1+2"),
        ("=A1", "'=A1"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("＝A1", "'＝A1"),
        (" =A1", "\"' =A1\""),
        ("\t=A1", "\"\t'=A1\""),
        ("a;=A1", "\"a;'=A1\""),
        ("a;\"=A1", "\"a;'\"\"=A1\""),
        ("-1\n+A1", "\"'-1\n'+A1\""),
        ("a, \"b\"", "\"a, \"\"b\"\"\""),
        ("#1", "\"#1\""),
    ] {
        assert_eq!(csv_cell(text), cell, "{text:?}");
    }
}

#[test]
fn events_are_rows_under_a_header_that_is_always_there() {
    let policy = "channel x: V every 1 s\naction cut(a: int, b: int) id 1\n/// =1+1, \"low\"\n\
        limit low on -x {\n critical > 2 V\n on critical do cut(1, -2)\n}\n";
    let shell = shell();
    shell.write("p.adp", policy).write("d.csv", "time,x\n-2,0\n-1.5,-3\n").write("quiet.csv", "time,x\n0,0\n");
    let rows = "-1.5,low,alarm,nominal,critical,,,'-x = 3 V > 2 V,\"'=1+1, \"\"low\"\"\",false,,5,,,,\n\
        -1.5,low,action,,,\"cut(1, -2)\",,,,false,,6,,,,\n";
    assert_eq!(shell.adpc("run p.adp d.csv --format csv").stdout, [HEADER, rows].concat());
    assert_eq!(shell.adpc("run p.adp quiet.csv --format csv").stdout, HEADER);
}

#[test]
fn the_labels_of_simulated_faults_are_safe_and_still_name_their_recording() {
    let rows: String = (0..100).map(|time| format!("{time},{}\n", time % 7)).collect();
    let shell = shell();
    shell.write("d.csv", format!("time,=A1\n{rows}"));
    shell.write("p.adp", "channel x: number from \"=A1\"\nlimit high on x { warning > 50 }");
    assert_eq!(shell.adpc("inject d.csv --column =A1 -o @out.csv --labels l.csv --fault impulse --size 99").status, 0);
    let labels = shell.read("l.csv");
    assert!(labels.contains("\n./@out.csv,") && labels.contains(",'=A1,"), "{labels}");
    let scored = shell.adpc("eval p.adp @out.csv --labels l.csv");
    assert!(scored.status == 0 && !scored.stderr.contains("no row names"), "{scored:?}");
}
