//! Advice, and libraries of past cases.

mod advice;
mod cases;
mod example;

use adp_tests::command::Shell;
use serde_json::Value;

/// The events of `adpc run` with these words, which both engines must give alike.
fn events(shell: &Shell, words: &str) -> Vec<Value> {
    shell.events(words);
    parsed(&succeeds(shell, &format!("run {words} --format jsonl")))
}

fn parsed(lines: &str) -> Vec<Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
fn succeeds(shell: &Shell, words: &str) -> String {
    let outcome = shell.adpc(words);
    assert_eq!(outcome.status, 0, "{words}: {}", outcome.transcript());
    outcome.stdout
}

#[track_caller]
fn fails(shell: &Shell, words: &str, message: &str) {
    let outcome = shell.adpc(words);
    assert!(outcome.status > 0 && outcome.transcript().contains(message), "{message}: {}", outcome.transcript());
}
