//! The docs stay true: their policies compile, their links lead somewhere, the tutorial shows what happens, and their
//! reference pages are made from the code.
//!
//! `ADP_UPDATE_DOCS=1` rewrites those pages.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use adp_embedded::Op;
use adp_lang::Code;
use adp_tests::repo;

fn generated(name: &str, text: &str) {
    is_up_to_date(name, &format!("<!-- Made from the code by tests/e2e/docs.rs. -->\n{text}"));
}

fn is_up_to_date(name: &str, text: &str) {
    let path = repo(&format!("docs/{name}"));
    if std::env::var_os("ADP_UPDATE_DOCS").is_some() {
        fs::write(&path, text).unwrap();
    }
    assert!(
        fs::read_to_string(path).is_ok_and(|page| page == text),
        "docs/{name} is out of date; run the tests with ADP_UPDATE_DOCS=1"
    );
}

fn pages() -> impl Iterator<Item = PathBuf> {
    let files = fs::read_dir(repo("docs")).unwrap().map(|entry| entry.unwrap().path());
    files
        .filter(|path| path.extension().is_some_and(|it| it == "md"))
        .chain(["README.md", "policies/README.md"].map(repo))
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
    let mut blocks = 0;
    for page in pages().filter(|path| !path.ends_with("diagnostics.md")).map(|path| fs::read_to_string(path).unwrap()) {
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

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    let (mut links, mut broken) = (0, Vec::new());
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for target in targets.filter(|target| !target.contains("://")) {
            let (file, wanted) = target.split_once('#').unwrap_or((target, ""));
            let path = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = |text: String| text.lines().any(|line| line.starts_with('#') && anchor(line) == wanted);
            if !path.exists() || !wanted.is_empty() && !fs::read_to_string(path).is_ok_and(has_heading) {
                broken.push(format!("{}: {target}", page.display()));
            }
            links += 1;
        }
    }
    assert!(links > 100 && broken.is_empty(), "{broken:#?}");
}

/// Follows the page: a block is commands, `bench.csv`, the policy's test, or the rest of the policy.
#[test]
fn the_tutorial_shows_what_its_commands_print() {
    let (shell, page) = (crate::shell(), fs::read_to_string(repo("docs/tutorial.md")).unwrap());
    let (mut parts, mut folder, mut policy) = (Vec::new(), shell.path(""), "");
    for (index, part) in page.split("```").enumerate() {
        let mut shown = part.to_owned();
        match part.split_once('\n').filter(|_| index % 2 == 1) {
            Some(("console", block)) => {
                shown = "console\n".into();
                for line in block.lines().filter(|line| line.starts_with("$ ")) {
                    _ = writeln!(shown, "{line}");
                    if let Some(name) = line.strip_prefix("$ cd ") {
                        folder.push(name);
                        continue;
                    }
                    let screen = fs::File::create(shell.path("screen")).unwrap();
                    let mut command = shell.command(line.strip_prefix("$ adpc ").unwrap().split(' '));
                    command.current_dir(&folder).stdout(screen.try_clone().unwrap()).stderr(screen).status().unwrap();
                    shown += &shell.read("screen");
                }
            }
            None | Some(("sh", _)) => {}
            Some((_, rows)) if rows.starts_with("time,") => _ = shell.write("payload/bench.csv", rows),
            Some((_, test)) if test.starts_with("test ") => {
                _ = shell.write("payload/main.adp", format!("{policy}\n{test}"))
            }
            Some((_, text)) => {
                policy = text;
                shell.write("payload/main.adp", policy);
            }
        }
        parts.push(shown);
    }
    is_up_to_date("tutorial.md", &parts.join("```"));
}
