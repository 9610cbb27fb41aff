//! What a monitor tells an operator to do.

use serde_json::{Value, json};

use super::{events, fails, succeeds};
use crate::shell;

const POLICY: &str = r#"channel x: number every 1 s
limit high on x {
    warning > 5
    critical > 9
    advise immediately "Look at the \"load\","
        "and wait."
    advise immediately for critical "=Switch it off.</script>"
    advise long term "Replace it."
}
"#;
const DATA: &str = "time,x\n0,1\n1,6\n2,10\n3,6\n4,1\n";

#[test]
fn each_state_has_its_own_advice_or_else_that_for_all() {
    let shell = shell();
    shell.write("p.adp", POLICY).write("d.csv", DATA);
    let warning = json!({ "immediate": "Look at the \"load\", and wait.", "long_term": "Replace it." });
    let critical = json!({ "immediate": "=Switch it off.</script>", "long_term": "Replace it." });
    let advice: Vec<_> = events(&shell, "p.adp d.csv").iter().map(|it| it["advice"].clone()).collect();
    assert_eq!(advice, [warning.clone(), critical, warning, Value::Null]);

    succeeds(&shell, "fmt --check p.adp");
    assert!(succeeds(&shell, "run p.adp d.csv --format csv").contains(",'=Switch it off.</script>,,Replace it.,\n"));
    let why = |at: u32| succeeds(&shell, &format!("why p.adp d.csv high --at {at}"));
    assert!(why(2).contains("Switch it off") && why(3).contains("and wait") && !why(4).contains("Replace"));
    assert!(succeeds(&shell, "doc p.adp --format csv --table advice").contains("high,critical,'=Switch"));
    assert!(succeeds(&shell, "run p.adp d.csv --report r.html").contains("  long term           Replace it.\n"));
    let page = shell.read("r.html");
    assert!(page.contains(r#"["long term","Replace it."]"#) && !page.contains("off.</script>"));
}

#[test]
fn it_is_no_change_of_meaning_and_adds_nothing_to_a_table() {
    let (shell, bare) = (shell(), "channel x: number every 1 s\nlimit high on x { warning > 5 critical > 9 }");
    shell.write("a.adp", POLICY).write("b.adp", POLICY.replace("Replace it", "Mend it"));
    let diff = succeeds(&shell, "diff a.adp b.adp");
    assert!(diff.starts_with("high: unchanged\n  long-term advice: \"Replace it.\" to \"Mend it.\"\n"), "{diff}");
    assert!(diff.contains("No change in meaning"), "{diff}");

    let [with, without] = [POLICY, bare].map(|policy| {
        let sources = adp_lang::Sources::single("p.adp", policy);
        let build = adp_compiler::compile(&sources, adp_compiler::Target::Samd21, &Default::default()).build;
        let cost = build.unwrap().board.unwrap().cost;
        (cost.flash_bytes, cost.ram_bytes, cost.instructions)
    });
    assert_eq!(with, without);
}

#[test]
fn an_override_replaces_the_advice_of_an_import_or_of_an_array_and_keeps_the_bounds() {
    let shell = shell();
    shell.write("base.adp", POLICY).write("d.csv", DATA).write(
        "p.adp",
        "import \"base.adp\"\nfor i in 0 .. 1 { rule far { watch when x > 9 + 9 * i } }\n\
         override advice for high { advise short term for critical \"Call\u{1b}us.\" }\n\
         override advice for far { advise long term \"Note it.\" }",
    );
    let advised = events(&shell, "p.adp d.csv").into_iter().filter(|it| !it["advice"].is_null());
    assert_eq!(
        advised.map(|it| json!([it["time"], it["monitor"], it["advice"]])).collect::<Value>(),
        json!([[2, "high", { "short_term": "Call us." }], [2, "far[0]", { "long_term": "Note it." }]])
    );
}

#[test]
fn its_words_are_still_names_and_units() {
    for word in ["advise", "advice", "immediately", "short", "long", "term", "compare", "cases"] {
        shell().passes(&format!(
            "unit {word}\nchannel {word}: {word} every 1 s\nchannel n: number every 1 s\n\
             rule {word} {{ warning when n > 1 advise short term \"a\"\ncritical when\n{word} == 2 {word} or n == 5\n\
             advise long term \"b\" }}\ntest \"t\" {{\nat 0 s: {word} = 2 {word}, n = 0\nexpect {word} critical\n}}"
        ));
    }
}

#[test]
fn mistakes_are_refused() {
    let long = format!("advise long term \"{}\" }}", "a".repeat(2_001));
    for (rest, message) in [
        ("advise immediately for severe \"a\" }", "this monitor has no `severe` line"),
        ("advise immediately \" \" }", "this advice says nothing"),
        ("advise immediately }", "advice in double quotes"),
        ("advise short term \"a\" advise short term \"b\" }", "there is already advice for that time"),
        (&long, "advice may have 2000 characters"),
        ("}\noverride advice for hihg {}", "hihg"),
        ("}\noverride advice for high {}\noverride advice for high {}", "already an override of the advice"),
        ("}\nfor i in 0 .. 1 { override advice for high {} }", "only at the top of a file"),
        ("compare with x }", "expected the name of some `cases`"),
    ] {
        let shell = shell();
        shell.write("p.adp", format!("channel x: V every 1 s\nlimit high on x {{\nwarning > 5 V\n{rest}"));
        fails(&shell, "check p.adp", message);
    }
}
