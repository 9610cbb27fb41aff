//! A policy's text.

use std::fs;
use std::path::Path;

use adp_compiler::{Build, Target};
use adp_lang::Sources;
use adp_program::Program;

use crate::{artefact, contents, paths};

/// Whatever compiles must load and run, and whatever is said about it must be shown.
pub fn check(bytes: &[u8]) -> bool {
    let sources = Sources::single("p.adp", String::from_utf8_lossy(bytes));
    let compiled = adp_compiler::compile(&sources, Target::Ground, &Default::default());
    compiled.diagnostics.iter().for_each(|it| _ = it.render(&sources, false));
    let Some(Build { program, .. }) = compiled.build else {
        assert!(compiled.diagnostics.iter().any(|it| it.is_error()), "it is refused without an error");
        return false;
    };
    if let Ok(board) = adp_compiler::table(&program) {
        assert!(artefact::interpret(&board.table), "its table is refused");
    }
    artefact::step(Program::from_bytes(&program.to_bytes()).unwrap());
    true
}

/// Only a syntax error stops the formatter, and it leaves its own output alone.
pub fn format(bytes: &[u8]) -> bool {
    let formatted = |text: &str| adp_lang::format(&Sources::single("p.adp", text));
    match formatted(&String::from_utf8_lossy(bytes)) {
        Ok(once) => assert_eq!(formatted(&once).unwrap(), once),
        Err(errors) => {
            assert!(errors.first().is_some_and(|it| !it.message.contains("cannot be formatted")), "{errors:?}");
            return false;
        }
    }
    true
}

/// The policies in the docs, the examples, and the broken ones of the tests.
pub fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for page in paths("docs", "md").iter().map(|path| fs::read_to_string(path).unwrap()) {
        seeds.extend(page.split("```adp\n").skip(1).filter_map(|block| Some(block.split_once("```")?.0.into())));
    }
    seeds.extend(["policies", "policies/std", "tests/e2e/broken"].into_iter().flat_map(|it| contents(it, "adp")));
    seeds
}

/// No artefact has them, and their samples take longer to work out than all the rest.
fn without_tests(text: &str) -> &str {
    text.split_once("\ntest \"").map_or(text, |(policy, _)| policy)
}

/// A policy of the repository, with its imports and its models.
pub fn build(path: &Path) -> Option<Build> {
    let sources = adp_project::load(path, without_tests(&fs::read_to_string(path).unwrap()).into(), None, |_| None);
    adp_compiler::compile(&sources, Target::Ground, &Default::default()).build
}

/// The examples, and those of the seeds that compile by themselves.
pub fn programs() -> impl Iterator<Item = Program> {
    let alone = seeds().into_iter().filter_map(|text| {
        let sources = Sources::single("", without_tests(str::from_utf8(&text).unwrap()));
        adp_compiler::compile(&sources, Target::Ground, &Default::default()).build
    });
    let examples = paths("policies", "adp").into_iter().filter_map(|path| build(&path));
    examples.chain(alone).map(|build| build.program)
}
