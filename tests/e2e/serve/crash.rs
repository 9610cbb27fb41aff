//! However it is stopped, the journal is that of one replay.

use std::fmt::Write;
use std::time::Duration;

use adp_compiler::Target;
use adp_tests::drive;
use adp_tests::model::{generate, seeds, telemetry};
use fastrand::Rng;

use super::{POLICY, events_to, journal_is, rows};
use crate::shell;

const STATEFUL: &str = "channel a: V every 100 ms
channel b: V every 100 ms
action shed() id 1 { at most 3 in 10 min }
limit high on a {
    warning > 8 V
    critical > 9.5 V
    persist 2 samples
    on critical after 200 ms do shed()
}
rule apart {
    warning when mean(a, 20 samples) - b > 3 V
    persist 300 ms
    clear after 1 s
}
";

/// A long table with gaps, invalid samples, and rows that have changed places.
fn recording(random: &mut Rng, frames: usize) -> String {
    let (mut lines, mut time) = (Vec::new(), 0);
    for _ in 0..frames {
        time += if random.u32(..400) == 0 { random.u32(4..900) } else { 1 };
        for name in ["a", "b"] {
            let value = if random.u32(..300) == 0 { f64::NAN } else { f64::from(random.u32(..1000)) / 100.0 };
            lines.push(format!("{}.{},{name},{value}\n", time / 10, time % 10));
        }
    }
    lines.iter().fold("time,parameter,value\n".into(), |mut text, line| text.write_str(line).map(|()| text).unwrap())
}

#[test]
fn killed_200_times_on_a_growing_file_it_loses_and_doubles_no_event() {
    let (shell, random) = (shell(), &mut Rng::with_seed(8));
    let text = recording(random, 100_000);
    shell.write("p.adpg", drive::artefact_bytes(STATEFUL, Target::Ground));
    let mut counts = std::collections::BTreeSet::new();
    // Pieces end anywhere, also within a row and within the header.
    let mut cuts: Vec<_> = (0..199).map(|_| random.usize(..text.len())).chain([0, 9, text.len()]).collect();
    cuts.sort_unstable();
    for (round, piece) in cuts.windows(2).map(|cut| &text[cut[0]..cut[1]]).enumerate() {
        // Half of the kills come in the start and the recovery, and half in the work.
        let service = shell.spawn("state", "p.adpg --source file:d.csv --reorder 5s");
        let service = if round % 2 == 1 { service.ready() } else { service };
        if round % 2 == 1 {
            service.status_when("it has caught up", |status| status["sources"][0]["state"] == "up");
        }
        shell.append("d.csv", piece);
        std::thread::sleep(Duration::from_micros(random.u64(..60_000)));
        drop(service);
        counts.extend((round % 10 == 0).then(|| shell.adpc("journal state --format jsonl").stdout.len()));
    }
    assert!(counts.len() > 10, "the kills did not interrupt the work: {counts:?}");
    let _service = shell.serve("p.adpg --source file:d.csv");
    journal_is(&shell, "p.adpg d.csv");
}

#[test]
fn random_policies_give_the_events_of_a_run() {
    let cases = seeds(0..16).map(|seed| {
        let (shell, random) = (shell(), &mut Rng::with_seed(seed));
        let policy = generate::policy(random);
        let csv = telemetry::csv(&policy, &telemetry::rows(random, &policy));
        shell.write("p.adpg", drive::artefact_bytes(&policy.text, Target::Ground)).write("d.csv", format!("{csv}\n"));
        (shell.serve("p.adpg --source file:d.csv --time-unit s"), shell)
    });
    let mut cases = cases.peekable();
    while cases.peek().is_some() {
        let some: Vec<_> = cases.by_ref().take(8).collect();
        some.iter().for_each(|(_, shell)| journal_is(shell, "p.adpg d.csv --time-unit s"));
    }
}

#[test]
fn a_writer_may_pause_among_the_rows_of_one_time() {
    let shell = shell();
    shell.write("p.adp", "channel a: V every 1 s\nchannel b: V every 1 s\nrule apart { warning when a - b > 3 V }\n");
    let service = shell.write("d.csv", "time,parameter,value\n").serve("p.adp --source file:d.csv");
    shell.append("d.csv", "0,a,1\n0,b,1\n1,a,1\n1,b,1\n2,a,8\n2,");
    service.status_when("the whole frames are seen", |status| status["time"] == "1 s");
    shell.append("d.csv", "b,8\n3,a,8\n3,b,1\n");
    journal_is(&shell, "p.adp d.csv");

    // One that comes too late even for that is said.
    shell.append("d.csv", "3,b,2\n").entry("a row of 3 s came after that time had been judged without it");
}

#[test]
fn rows_out_of_order_are_sorted() {
    let (shell, random) = (shell(), &mut Rng::with_seed(3));
    let text = rows(0..3000, |at| if at % 70 < 5 { 300 } else { 100 });
    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
    lines.chunks_mut(50).for_each(|near| random.shuffle(near));
    shell.write("p.adp", POLICY).write("d.jsonl", lines.concat());
    let _service = shell.serve("p.adp --source file:d.jsonl");
    journal_is(&shell, "p.adp d.jsonl");
}

#[test]
fn a_file_that_is_rotated_goes_on_under_its_new_header() {
    let shell = shell();
    shell.write("p.adp", POLICY).write("d.csv", "time,current\n0,100\n0.1,300\n0.2,300\n0.3,300\n");
    let service = shell.serve("p.adp --source file:d.csv");
    events_to(&shell, "0.2 overcurrent alarm nominal -> critical");
    assert_eq!(service.stop(), Some(0));
    shell.write("d.csv", "current (A);time\n0,1;0,4\n0,1;0,5\n0,1;0,6\n");
    let _service = shell.serve("p.adp --source file:d.csv");
    assert_eq!(events_to(&shell, "0.4 overcurrent alarm critical -> nominal").len(), 3);
}

#[test]
fn a_changed_policy_is_deployed_at_a_restart_and_keeps_its_alarm() {
    let shell = shell();
    shell.write("p.adp", POLICY).write("d.jsonl", rows(0..5, |_| 300));
    let service = shell.serve("p.adp --source file:d.jsonl");
    events_to(&shell, "0.1 overcurrent action cut()");
    drop(service);
    shell
        .write("p.adp", POLICY.replace("250", "280"))
        .append("d.jsonl", rows(5..20, |at| if at < 10 { 300 } else { 270 }));
    let _service = shell.serve("p.adp --source file:d.jsonl");
    assert_eq!(events_to(&shell, "1 overcurrent alarm critical -> nominal").len(), 3);
    shell.entry("changed: overcurrent");
}
