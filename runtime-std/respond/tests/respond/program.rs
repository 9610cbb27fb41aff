use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::Duration;

use adp_respond::{Job, Responder};
use serde_json::{Value, json};

use crate::{Rig, assert_outcome, attempt, folder, job, tables};

fn shell(script: &str, more: &str) -> Rig {
    Rig::new(&format!("program = ['sh', 'a.sh']\n{more}"), &[("a.sh", script), ("token", "s3cr3t")])
}

#[test]
fn a_value_stays_within_its_argument() {
    let rig = Rig::new("program = ['printf', '<%s>', '--rail={0}', '{1}', '{{{key}}}', '{action} {monitor}']", &[]);
    let outcome = rig.attempt(Job { args: vec![json!(3), json!("a b; $HOME {key}")], ..job() });
    assert_outcome(&outcome, "Done", "<--rail=3><a b; $HOME {key}><{k-17}><cut latch_up>");
}

#[test]
fn it_reads_the_job_in_the_folder_of_the_configuration() {
    let big = Job { event: json!("x".repeat(1 << 20)), ..job() };
    let rig = shell("cat > job.json", "");
    assert_outcome(&rig.attempt(big.clone()), "Done", "");
    let read: Value = serde_json::from_slice(&fs::read(rig.folder.path().join("job.json")).unwrap()).unwrap();
    assert_eq!(read, json!(big));
    assert_outcome(&shell("true", "").attempt(big), "Done", "");
}

#[test]
fn its_environment_has_only_what_is_documented() {
    let rig = Rig::new("program = ['env']\nenv = { SITE = 'north', TOKEN.file = 'token' }", &[("token", "s3cr3t")]);
    assert_eq!(
        rig.attempt(job()),
        "Done: env ended with exit status: 0: ADP_ACTION=cut ADP_ATTEMPT=1 ADP_KEY=k-17 ADP_SPACECRAFT=sat-1 \
         LANG=C.UTF-8 PATH=/usr/local/bin:/usr/bin:/bin SITE=north TOKEN=***"
    );
}

#[test]
fn its_status_decides_the_outcome() {
    for (end, kind) in [
        ("exit 0", "Done"),
        ("exit 75", "NotSent"),
        ("exit 64", "Refused"),
        ("exit 1", "Unknown"),
        ("kill -9 $$", "Unknown"),
    ] {
        assert_outcome(&shell(&format!("echo out; echo err >&2; {end}"), "").attempt(job()), kind, "out err");
    }
}

#[test]
fn one_that_cannot_start_is_not_sent() {
    let (folder, tables) = (folder(&[("a.sh", "#!/bin/sh\n")]), tables("program = ['./a.sh']"));
    let new = || Responder::new(&tables.action, &tables.endpoint, folder.path());
    assert_eq!(new().err().unwrap(), ["[action.cut]: ./a.sh is not an executable file"]);
    let path = folder.path().join("a.sh");
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    let rig = Rig { responder: new().unwrap(), folder };
    fs::remove_file(path).unwrap();
    assert_outcome(&rig.attempt(job()), "NotSent", "cannot start ./a.sh");
}

#[test]
fn it_is_killed_with_its_children_at_the_timeout() {
    let rig = shell("sleep 600 & echo $! > child; wait", "timeout = '2s'");
    assert_outcome(&rig.attempt(job()), "Unknown", "killed after 2s");
    let child = fs::read_to_string(rig.folder.path().join("child")).unwrap();
    let is_dead = || {
        std::thread::sleep(Duration::from_millis(10));
        fs::read_to_string(format!("/proc/{}/stat", child.trim())).map_or(true, |stat| stat.contains(") Z"))
    };
    assert!((0..3000).any(|_| is_dead()));
}

#[test]
fn a_child_that_holds_the_output_is_not_waited_for() {
    let rig = shell("sleep 600 & echo $! > child", "timeout = '10min'");
    assert_outcome(&rig.attempt(job()), "Done", "");
    assert!(Command::new("sh").args(["-c", "kill $(cat child)"]).current_dir(&rig.folder).status().unwrap().success());
}

#[test]
fn both_ends_of_a_long_output_are_kept() {
    let outcome = attempt("program = ['seq', '1000000']");
    assert_outcome(&outcome, "Done", "0: 1 2 3");
    assert!(outcome.ends_with("999999 1000000") && outcome.len() < 1000, "{outcome}");
    assert_outcome(&attempt("program = ['yes']\ntimeout = '200ms'"), "Unknown", "killed");
}
