//! The language's worked examples.

use crate::{entries, shell};

#[test]
fn every_case_gives_its_events_on_both_engines() {
    let cases = entries("cases");
    assert!(cases.len() >= 15);
    for case in cases {
        let (shell, expected) = (shell(), std::fs::read_to_string(case.join("expected.txt")).unwrap());
        shell.copy("p.adp", case.join("policy.adp")).copy("d.csv", case.join("telemetry.csv"));
        assert_eq!(shell.adpc("build p.adp --target samd21 -o board").status, 0);
        for policy in ["p.adp", "board"] {
            assert_eq!(
                shell.events(&format!("{policy} d.csv")),
                expected.lines().collect::<Vec<_>>(),
                "{}",
                case.display()
            );
        }
    }
}
