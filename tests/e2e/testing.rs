//! `adpc test`

use crate::shell;

const POLICY: &str = r#"channel x: V every 1 s
action cut(rail: int) id 1
limit high on x { warning > 1 V critical > 2 V on critical do cut(3) }
limit low on x { warning < 0 V }
test "right" { at 0 s: x = 3 V expect cut(3) 1 time expect cut(3) at 0 s }
"#;

const WRONG: &str = r#"test "an action <nobody> expected & more" { at 0 s: x = 3 V expect high critical }
test "at another time" { from 0 s to 5 s: x = time * 0.3 V/s expect high warning at 2 s }
test "once, not twice" { at 0 s: x = 1.5 V expect high warning expect high warning }
test "blind, not nominal" { from 0 s to 2 s: x = invalid expect no high warning }
test "after the end" { at 0 s: x = 0 V expect no high warning at 1 h }
test "a lost recording" { replay "gone.csv" expect no high warning }
"#;

#[test]
fn each_failure_says_what_happened_instead() {
    let shell = shell();
    let outcome = shell.write("p.adp", format!("{POLICY}{WRONG}")).adpc("test p.adp --junit r.xml");
    assert_eq!(outcome.status, 1);
    insta::assert_snapshot!(format!("{}--- r.xml\n{}", outcome.transcript(), untimed(&shell.read("r.xml"))));
}

#[test]
fn coverage_can_be_required_and_running_no_test_is_a_failure() {
    let shell = shell();
    shell.write("p.adp", POLICY);
    let status = |words: &str| shell.adpc(words).status;
    assert_eq!(["test p.adp", "test p.adp --require-coverage", "test p.adp --filter other"].map(status), [0, 1, 1]);
    let more = r#"test "rest" { at 0 s: x = 1.5 V at 1 s: x = -1 V expect low warning }"#;
    shell.write("p.adp", format!("{POLICY}{more}"));
    assert_eq!(status("test p.adp --require-coverage"), 0);
}

#[test]
fn a_recording_is_found_beside_its_policy_and_its_dates_count_from_the_first() {
    let shell = shell();
    shell.write("a/p.adp", format!("{POLICY}test \"replayed\" {{ replay \"d.csv\" expect cut(3) at 2 s }}"));
    shell.write("a/d.csv", "time,x\n2027-01-02T10:00:00Z,0\n2027-01-02T10:00:02Z,3\n");
    assert_eq!(shell.adpc("test a/p.adp").status, 0);
    shell.write("a/d.csv", "time,x\n2027-01-02T10:00:00Z,0\n2027-01-02T10:00:01Z,3\n");
    assert_eq!(shell.adpc("test a/p.adp").status, 1);
}

#[test]
fn the_tests_of_an_imported_file_run_once() {
    let shell = shell();
    shell.write("lib/a.adp", POLICY).write("p.adp", "import \"lib/a.adp\"");
    for words in ["test p.adp", "test p.adp ./lib/a.adp"] {
        assert!(shell.adpc(words).stdout.ends_with("1 passed, 0 failed\n"), "{words}");
    }
}

/// JUnit's XML without the time that each test took.
fn untimed(xml: &str) -> String {
    let mut parts = xml.split(" time=\"");
    let first = parts.next().unwrap_or_default();
    parts.fold(first.into(), |all, part| format!("{all} time=\"0.000{}", &part[part.find('"').unwrap()..]))
}
