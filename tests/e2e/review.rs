//! The review on the broken policies in `tests/review`, and on the examples of its codes.

use std::fs;

use adp_lang::Code;
use adp_tests::command::Shell;
use adp_tests::repo;
use serde_json::Value;

use crate::shell;

/// A folder with this as `p.adp`. A model, which must read the first channel, is fitted to a ripple.
fn with(policy: &str) -> Shell {
    let shell = shell();
    shell.write("p.adp", policy);
    if policy.contains("\nmodel ") {
        let names: Vec<_> =
            policy.lines().filter_map(|line| line.strip_prefix("channel ")?.split(':').next()).collect();
        let rows = (0..600).map(|n| format!("{n},{}{}\n", 100 + n * n % 17, ",1".repeat(names.len() - 1)));
        let csv = rows.fold(format!("time,{}\n", names.join(",")), |csv, row| csv + &row);
        let fitted = shell.write("d.csv", csv).adpc("fit p.adp d.csv");
        assert_eq!(fitted.status, 0, "{policy}\n{}", fitted.stderr);
    }
    shell
}

/// What is wrong with the findings for a policy that should give this code alone, and witnesses that pass.
fn misjudged(shell: &Shell, code: Code) -> Option<String> {
    let (policy, checked) = (shell.read("p.adp"), shell.adpc("check p.adp --format json"));
    let findings: Vec<Value> = serde_json::from_str(&checked.stdout).unwrap();
    if findings.is_empty()
        || findings.iter().any(|it| it["code"] != code.id())
        || checked.status != i32::from(code.is_error())
    {
        return Some(format!("it should give {} alone:\n{}", code.id(), shell.adpc("check p.adp").transcript()));
    }
    let needs_witness = [Code::NoPriority, Code::IrreversibleOnOneSample, Code::LatchBeforeGuard, Code::Refuted];
    findings.iter().find_map(|finding| {
        let Some(witness) = finding["witness"].as_str() else {
            return needs_witness.contains(&code).then(|| "it has no witness".into());
        };
        let tested = shell.write("pasted.adp", format!("{policy}\n{witness}")).adpc("test pasted.adp");
        let is_printed = shell.adpc("check p.adp").stdout.contains(&format!("\n{witness}"));
        (tested.status != 0 || !is_printed).then(|| format!("its witness fails:\n{witness}{}", tested.transcript()))
    })
}

/// The lines of a case without those that start with `other`, and without their marks.
fn version(case: &str, other: char) -> String {
    let lines = case.lines().filter(|line| !line.starts_with(other));
    lines.flat_map(|line| [line.strip_prefix(['-', '+']).unwrap_or(line), "\n"]).collect()
}

fn codes() -> impl Iterator<Item = Code> {
    Code::ALL.iter().copied().filter(|code| code.is_review())
}

#[test]
fn each_broken_policy_is_caught_and_its_twin_is_clean() {
    let (mut count, mut faults, mut pages) = (0, Vec::new(), Vec::new());
    for code in codes() {
        let (cases, mut page) =
            (fs::read_to_string(repo(&format!("tests/review/{}.txt", code.id()))).unwrap(), String::new());
        for (title, case) in format!("\n{cases}").split("\n== ").skip(1).map(|case| case.split_once('\n').unwrap()) {
            let (broken, twin) =
                (with(&version(case, '+')), with(&version(case, '-')).adpc("check p.adp --deny warnings"));
            let found =
                [misjudged(&broken, code), (twin.status != 0).then(|| format!("its twin:\n{}", twin.transcript()))];
            faults.extend(found.into_iter().flatten().map(|fault| format!("{}, {title}: {fault}", code.id())));
            page += &format!("== {title}\n{}", broken.adpc("check p.adp").stdout);
            count += 1;
        }
        pages.push((code.id(), page));
    }
    assert!(faults.is_empty() && count >= 60, "{} of {count}:\n{}", faults.len(), faults.join("\n"));
    pages.into_iter().for_each(|(code, page)| insta::assert_snapshot!(code, page));
}

#[test]
fn the_example_of_each_finding_gives_it_alone() {
    let faults = codes().filter_map(|code| {
        let explanation = code.explanation();
        let example = explanation.split("```adp\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
        misjudged(&with(example), code)
    });
    let faults: Vec<_> = faults.collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
