//! What `adpc check` says about broken policies.

use std::fs;

use adp_compiler::{Target, compile};
use adp_lang::{Code, Diagnostic, Sources};
use adp_tests::repo;

use crate::shell;

fn diagnose(text: &str) -> (Sources, Vec<Diagnostic>) {
    let sources = Sources::single("policy.adp", text);
    let diagnostics = compile(&sources, Target::Samd21, &Default::default()).diagnostics;
    (sources, diagnostics)
}

fn broken_policies() -> Vec<(String, String)> {
    let files = fs::read_dir(repo("tests/e2e/broken")).unwrap().map(|entry| entry.unwrap().path());
    let policies: Vec<_> = files
        .map(|path| (path.file_stem().unwrap().display().to_string(), fs::read_to_string(path).unwrap()))
        .collect();
    assert!(policies.len() > 5);
    policies
}

#[test]
fn each_mistake_has_its_message() {
    for (name, text) in broken_policies() {
        let (sources, diagnostics) = diagnose(&text);
        let rendered: Vec<_> = diagnostics.iter().map(|it| it.render(&sources, false)).collect();
        insta::assert_snapshot!(name, format!("{text}\n-----\n\n{}", rendered.join("\n\n")));
    }
}

#[test]
fn a_fix_removes_its_diagnostic() {
    let mut fixes = 0;
    for (_, text) in broken_policies() {
        for diagnostic in diagnose(&text).1 {
            let Some(fix) = &diagnostic.fix else { continue };
            let mut fixed = text.clone();
            fixed.replace_range(fix.span.range(), &fix.text);
            let is_same =
                |other: &Diagnostic| (other.span.start, &other.message) == (diagnostic.span.start, &diagnostic.message);
            assert!(!diagnose(&fixed).1.iter().any(is_same), "{}", diagnostic.message);
            fixes += 1;
        }
    }
    assert!(fixes > 20);
}

#[test]
fn the_example_of_each_code_gives_that_code_alone() {
    // The examples of a review and of a service are tried with those.
    for code in Code::ALL.iter().filter(|code| !code.is_review() && !code.id()[1..].starts_with("08")) {
        let explanation = code.explanation();
        let example = explanation.split("```adp\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
        let board = adp_wiring::Board { strict: *code == Code::NotOnBoard, ..adp_wiring::Board::usual() };
        let compiled = adp_wiring::compile(&Sources::single("policy.adp", example), &board, &Default::default());
        assert_eq!(compiled.diagnostics.iter().map(|it| it.code).collect::<Vec<_>>(), [*code], "{example}");
    }
}

#[test]
fn what_is_too_large_is_refused_by_name() {
    let rule = |condition: String| format!("channel x: number\nrule r {{ warning when {condition} }}");
    let squares: String = (1..40).map(|n| format!("const C{n} = C{0} * C{0}\n", n - 1)).collect();
    let powers: String = (1..40).map(|n| format!("signal s{n} = s{0} * s{0}\n", n - 1)).collect();
    let templates: String =
        (1..30).map(|n| format!("template t{n}() {{ use a = t{0}() use b = t{0}() }}\n", n - 1)).collect();
    let functions: String = (1..30).map(|n| format!("fn f{n}(x: any) = f{0}(f{0}(x))\n", n - 1)).collect();
    for (text, cause) in [
        (rule("(".repeat(100_000)), "brackets are open"),
        (rule("not ".repeat(100_000) + "true"), "signs stand in a row"),
        (rule("x + ".repeat(100_000) + "x > 0"), "operators deep"),
        (rule(format!("x > {}", "9".repeat(100_000))), "longer than 200 characters"),
        (rule("x > 1e999999999999".into()), "exponent"),
        (rule("x > 1 V^99".into()), "powers from"),
        (format!("const C0 = 1.1\n{squares}"), "too many digits"),
        (format!("channel s0: V\n{powers}"), "power above"),
        ("rule r { warning when y }\n".repeat(100_000), "checking stopped here"),
        ("rule ?\n".repeat(100_000), "checking stopped here"),
        (rule("if x > 0 then true else ".repeat(100_000) + "true"), "operators deep"),
        (rule("[".repeat(100_000)), "brackets are open"),
        ("for i in 0 .. 1 { ".repeat(100_000), "brackets are open"),
        ("channel x[100000000]: V".into(), "65536"),
        ("for i in 0 .. 9999999999999 { const c = i }".into(), "65535"),
        ("for i in 0 .. 60000 { for j in 0 .. 60000 { const c = i } }".into(), "3000000"),
        ("const c = [[i for i in 0 .. 60000] for j in 0 .. 60000]".into(), "3000000"),
        (format!("template t0() {{ const c = 1 }}\n{templates}use u = t29()"), "3000000"),
        (format!("fn f0(x: any) = x + 1\n{functions}{}", rule("f29(x) > 0".into())), "3000000"),
        (rule("x > 0".into()) + "\ntest \"t\" { from 0 s to 100 d every 1 ms: x = 1 expect r warning }", "5000000"),
    ] {
        let (sources, diagnostics) = diagnose(&text);
        let found = diagnostics
            .iter()
            .find(|it| it.code == Code::TooLarge)
            .unwrap_or_else(|| panic!("{cause}: {diagnostics:?}"));
        assert!(found.render(&sources, false).contains(cause), "{}", found.message);
    }
}

#[test]
fn what_is_just_within_the_limits_runs() {
    let nested = (0..63).fold("x".to_owned(), |inner, _| format!("x + 1 * --------({inner})"));
    let chain: String = (1..5_000).map(|n| format!("signal s{} = s{n} + 1\n", n - 1)).collect();
    let rules = format!(
        "rule a {{ warning when {nested} == 64 }}\nrule b {{ warning when {}x == 1999 }}\nrule c {{ warning when s0 == 5000 }}",
        "x + ".repeat(1_998)
    );
    let shell = shell();
    shell
        .write("p.adp", format!("channel x: number\n{chain}signal s4999 = x\n{rules}"))
        .write("d.csv", "time,x\n0,1\n");
    assert_eq!(shell.events("p.adp d.csv"), ["a", "b", "c"].map(|name| format!("0 {name} alarm nominal -> warning")));
}

#[test]
fn mangled_policies_never_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut texts: Vec<_> = broken_policies().into_iter().map(|(_, text)| text).collect();
    let examples = ["lysis_motor", "battery_ladder", "heater", "instrument_rails", "reaction_wheel", "uav_sensors"];
    texts.extend(examples.map(|name| fs::read_to_string(repo(&format!("policies/{name}.adp"))).unwrap()));
    texts.extend((0..20).map(|_| adp_tests::model::generate::policy(&mut random).text));
    let odd =
        ["°", "℃", "\"", "/*", "\r", "\u{a0}", "\0", "é", "0", "-", "degC", "dBm", "%", "1e400", ".", "(", ")", "}"];
    let mut errors = 0;
    for _ in 0..3_000 {
        let mut words: Vec<_> = random.choice(&texts).unwrap().split_inclusive([' ', '(', '\n']).collect();
        for _ in 0..random.usize(1..4) {
            let (at, other) = (random.usize(..words.len()), words[random.usize(..words.len())]);
            words[at] = ["", other, other, odd[random.usize(..odd.len())]][random.usize(..4)];
        }
        let (sources, diagnostics) = diagnose(&words.concat());
        errors += diagnostics.iter().take(2).filter(|it| it.render(&sources, false).contains(it.code.id())).count();
    }
    assert!(errors > 3_000);
}

#[test]
fn a_long_file_is_parsed_as_in_one_pass() {
    // Lines that only look like declarations stand at every place where the text might be cut.
    let unit = |n: usize| {
        format!(
            "signal s{n} = 1 +\nlimit // a name\n/*\nchannel hidden{n}: V\n*/\nchannel c{n}: V\nallow W0701 \"r\"\n\
             limit m{n} on c{n} {{ warning > {n}.5 V }}\n"
        )
    };
    let text = |broken: usize| {
        let units = (0..2_500).map(|n| if n == broken { unit(n).replace("warning >", "warning ?") } else { unit(n) });
        units.fold("const limit = 1\n".to_owned(), |text, unit| text + &unit)
    };
    let policy = adp_lang::check(&Sources::single("", text(usize::MAX)), &Default::default()).policy.unwrap();
    assert!(policy.monitors.iter().map(|it| it.name.clone()).eq((0..2_500).map(|n| format!("m{n}"))));
    assert_eq!((policy.channels.len(), policy.allowances.len()), (2_500, 2_500));
    for broken in [3, 2_400] {
        let (sources, diagnostics) = diagnose(&text(broken));
        let lines: Vec<_> = diagnostics.iter().map(|it| sources.line(it.span) as usize).collect();
        assert_eq!(lines, [9 + 8 * broken]);
    }
}
