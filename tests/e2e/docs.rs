//! The docs stay true: their policies compile, and their reference pages are made from the code.
//!
//! `ADP_UPDATE_DOCS=1` rewrites those pages.

use std::fmt::Write;
use std::fs;

use adp_embedded::Op;
use adp_lang::Code;
use adp_tests::repo;

fn generated(name: &str, text: &str) {
    let (path, text) =
        (repo(&format!("docs/{name}")), format!("<!-- Made from the code by tests/e2e/docs.rs. -->\n{text}"));
    if std::env::var_os("ADP_UPDATE_DOCS").is_some() {
        fs::write(&path, &text).unwrap();
    }
    assert!(
        fs::read_to_string(path).is_ok_and(|page| page == text),
        "docs/{name} is out of date; run the tests with ADP_UPDATE_DOCS=1"
    );
}

#[test]
fn every_code_has_its_section() {
    let sections = Code::ALL.iter().map(|code| format!("\n## {}\n{}", code.id(), code.explanation()));
    generated(
        "diagnostics.md",
        &sections.fold(
            "# Diagnostics\nCodes are stable. `E` is an error and `W` a warning.\n".into(),
            |page: String, it| page + &it,
        ),
    );
}

#[test]
fn every_unit_is_listed() {
    let prefixes: Vec<_> =
        adp_units::PREFIXES.iter().map(|(prefix, power)| format!("`{prefix}` (1e{power})")).collect();
    let mut page = format!(
        "# Units\nA symbol with a † takes the prefixes {}.\n\n| Measures | Symbols |\n|---|---|\n",
        prefixes.join(", ")
    );
    for same in adp_units::symbols().collect::<Vec<_>>().chunk_by(|a, b| a.0 == b.0) {
        let symbols: Vec<_> = same
            .iter()
            .map(|(_, symbol, prefixes)| format!("`{symbol}`{}", if *prefixes { "†" } else { "" }))
            .collect();
        _ = writeln!(page, "| {} | {} |", same[0].0, symbols.join(" "));
    }
    generated(
        "units.md",
        &(page
            + "\n`C` is the coulomb, `G` the gauss, `g` the gram and `g0` standard gravity. An angle is not a plain number.\n"),
    );
}

#[test]
fn every_operator_is_listed() {
    let mut page = "# Operators\nThe nodes of both [artefact formats](artefacts.md).\n\n| Code | Name | Class | Operands | Result | Meaning |\n|---|---|---|---|---|---|\n".to_owned();
    for (op, doc) in Op::ALL {
        let operands: Vec<_> =
            op.info().operands.iter().map(|kind| kind.map_or("any".into(), |kind| format!("{kind:?}"))).collect();
        _ = writeln!(
            page,
            "| {} | {op:?} | {:?} | {} | {:?} | {doc} |",
            *op as u8,
            op.info().class,
            operands.join(", "),
            op.info().result
        );
    }
    generated("operators.md", &page);
}

#[test]
fn every_policy_in_the_docs_compiles_and_passes_its_tests() {
    let pages = fs::read_dir(repo("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|it| it == "md") && !path.ends_with("diagnostics.md"));
    let mut blocks = 0;
    for page in pages.chain([repo("README.md")]).map(|path| fs::read_to_string(path).unwrap()) {
        for block in page.split("```adp\n").skip(1) {
            let policy = block.split("```").next().unwrap();
            if policy.contains("\ntest \"") {
                crate::shell().passes(policy);
            } else {
                let outcome = crate::shell().write("p.adp", policy).adpc("check p.adp --format github");
                // A page has no data to fit a model on, and no ONNX file.
                let lacks_file = |line: &str| line.contains(Code::BadGraph.id()) && line.contains("No such file");
                let is_allowed = |line: &str| {
                    line.starts_with("::warning") || line.contains(Code::Unfitted.id()) || lacks_file(line)
                };
                assert!(outcome.status < 2 && outcome.stdout.lines().all(is_allowed), "{policy}\n{}", outcome.stdout);
            }
            blocks += 1;
        }
    }
    assert!(blocks >= 10);
}

#[test]
fn every_crate_is_on_the_map_and_imports_only_from_below() {
    let read = |path: &str| fs::read_to_string(repo(path)).unwrap();
    let (page, workspace) = (read("docs/architecture.md"), read("Cargo.toml"));
    let row = |folder: &str| page.find(&format!("\n| `{folder}` |")).unwrap_or_else(|| panic!("{folder} has no row"));
    let crates = workspace.lines().filter_map(|line| line.split_once(" = { path = \""));
    let crates: Vec<_> = crates.map(|(name, rest)| (name, rest.split('"').next().unwrap())).collect();
    let members = workspace.split_once("members = [").unwrap().1.split(']').next().unwrap();
    let mut imports = 0;
    for member in members.split('"').skip(1).step_by(2).filter(|it| !it.starts_with("tests")) {
        let (own, manifest) = (row(member), read(&format!("{member}/Cargo.toml")));
        let table = manifest.split("\n[").find(|table| table.starts_with("dependencies]")).unwrap_or_default();
        let names: Vec<_> = table.lines().filter_map(|line| line.split(['.', ' ']).next()).collect();
        for (_, folder) in crates.iter().filter(|(name, _)| names.contains(name)) {
            assert!(row(folder) > own, "{member} imports {folder}, which is above it");
            imports += 1;
        }
    }
    assert!(imports > crates.len(), "the manifests were not understood");
}
