//! The CI job and the hook of `docs/review.md`, run in a new repository.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use adp_tests::command::Shell;
use adp_tests::repo;

use crate::shell;

const MISTAKE: &str = "const SPARE = 1\n";

fn documented(start: &str) -> String {
    let page = fs::read_to_string(repo("docs/review.md")).unwrap();
    page[page.find(start).unwrap()..].split("```").next().unwrap().into()
}

fn project() -> Shell {
    let shell = shell();
    assert_eq!(shell.write("bin/.gitignore", "*").adpc("init").status, 0);
    symlink(env!("CARGO_BIN_EXE_adpc-under-test"), shell.path("bin/adpc")).unwrap();
    shell
}

fn succeeds(shell: &Shell, script: &str) -> bool {
    let path = format!("{}:{}", shell.path("bin").display(), std::env::var("PATH").unwrap());
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(shell.path("")).env_clear().env("PATH", path);
    command.output().unwrap().status.success()
}

#[test]
fn the_hook_judges_what_is_staged() {
    let (shell, commit) = (project(), "git -c user.name=n -c user.email=n@example.org commit --allow-empty -m m");
    assert!(succeeds(&shell, "git init && git add ."));
    shell.write(".git/hooks/pre-commit", documented("#!/bin/sh"));
    fs::set_permissions(shell.path(".git/hooks/pre-commit"), fs::Permissions::from_mode(0o755)).unwrap();
    let sound = shell.read("main.adp");
    assert!(succeeds(shell.write("main.adp", sound.clone() + MISTAKE), commit));
    assert!(succeeds(&shell, "git add ."));
    assert!(!succeeds(shell.write("main.adp", sound), commit));
}

#[test]
fn the_job_fails_on_a_warning_and_still_writes_its_log() {
    let (shell, job) = (project(), documented("name: policies"));
    let steps: Vec<_> = job.lines().filter_map(|line| line.split_once("run: ")).map(|(_, step)| step).skip(1).collect();
    let outcomes = || steps.iter().map(|step| succeeds(&shell, step)).collect::<Vec<_>>();
    assert_eq!(outcomes(), [true; 4]);
    shell.write("main.adp", shell.read("main.adp") + MISTAKE);
    assert_eq!(outcomes(), [true, false, true, true]);
    assert!(shell.read("adp.sarif").contains("\"ruleId\": \"W0709\""));
}
