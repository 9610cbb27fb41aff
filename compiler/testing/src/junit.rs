//! Outcomes as JUnit XML, which CI services show.

use std::fmt::Write;

use crate::Outcome;

/// XML cannot hold most control characters even when they are escaped.
fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '<' | '>' | '&' | '"' | '\'' | '\n' => format!("&#{};", u32::from(c)),
        _ if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') => char::REPLACEMENT_CHARACTER.into(),
        _ => c.into(),
    };
    text.chars().map(escape).collect()
}

/// What every report starts with.
pub const JUNIT_START: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites";

/// A suite for each policy.
pub fn junit(outcomes: &[Outcome]) -> String {
    let counts = |outcomes: &[Outcome]| {
        format!(
            "tests=\"{}\" failures=\"{}\"",
            outcomes.len(),
            outcomes.iter().filter(|it| !it.failures.is_empty()).count()
        )
    };
    let mut xml = format!("{JUNIT_START} {}>\n", counts(outcomes));
    for suite in outcomes.chunk_by(|a, b| a.file == b.file) {
        let file = escaped(&suite[0].file);
        _ = writeln!(xml, "  <testsuite name=\"{file}\" {}>", counts(suite));
        for Outcome { name, failures, timeline, took, .. } in suite {
            _ = write!(
                xml,
                "    <testcase name=\"{}\" classname=\"{file}\" time=\"{:.3}\"",
                escaped(name),
                took.as_secs_f64()
            );
            _ = match failures.first() {
                None => writeln!(xml, "/>"),
                Some(first) => {
                    let details = escaped(&format!("{}\n{timeline}", failures.join("\n")));
                    writeln!(
                        xml,
                        ">\n      <failure message=\"{}\">{details}</failure>\n    </testcase>",
                        escaped(first)
                    )
                }
            };
        }
        xml.push_str("  </testsuite>\n");
    }
    xml + "</testsuites>\n"
}
