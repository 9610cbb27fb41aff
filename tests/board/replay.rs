//! `--engine emulator` gives the JIT's events.

use std::collections::BTreeSet;
use std::fs;

use adp_compiler::Target;
use adp_qemu::EmulatorEngine;
use adp_runtime::telemetry::Orders;
use adp_runtime::{Events, Order, Runner};
use adp_tests::command::Shell;
use adp_tests::model::{TICK, fitted, generate, seeds, telemetry};
use adp_tests::{drive, lowered, lysis, repo};
use fastrand::Rng;

use crate::{emulator, shell};

/// The events, once all that is printed has been found to be the JIT's: causes and the summary too.
pub fn events(shell: &Shell, words: &str) -> Vec<String> {
    let [jit, emulated] =
        ["jit", "emulator"].map(|engine| shell.adpc(&format!("run {words} --format jsonl --engine {engine}")));
    assert_eq!(jit.status, 0, "{}", jit.stderr);
    assert_eq!(emulated.transcript(), jit.transcript());
    emulated.events()
}

#[test]
fn every_case_gives_its_events() {
    let cases: Vec<_> = fs::read_dir(repo("../shared/cases")).unwrap().map(|it| it.unwrap().path()).collect();
    assert!(cases.len() >= 15);
    for case in cases {
        let (shell, expected) = (shell(), fs::read_to_string(case.join("expected.txt")).unwrap());
        shell.copy("p.adp", case.join("policy.adp")).copy("d.csv", case.join("telemetry.csv"));
        assert_eq!(events(&shell, "p.adp d.csv"), expected.lines().collect::<Vec<_>>(), "{}", case.display());
    }
}

#[test]
fn the_lysis_example_cuts_a_jam_a_latch_up_and_a_dry_run() {
    let shell = shell();
    shell.example("p", "lysis_motor").copy("d.csv", repo("policies/recordings/lysis_simulated.csv"));
    shell.write("dry.csv", lysis::dry_run(1, 9.0, 10));
    assert_eq!(shell.adpc("build p.adp --target samd21 -o board").status, 0);
    let all = [events(&shell, "p.adp d.csv"), events(&shell, "board dry.csv")].concat();
    for monitor in ["motor_current", "latch_up", "dry_running"] {
        assert!(all.iter().any(|it| it.ends_with(&format!("{monitor} action cut_power(0)"))), "{monitor}: {all:?}");
    }
}

#[test]
fn imported_graphs_give_the_same_bits() {
    let (shell, small) = (shell(), ["conv", "dense", "forest", "svc"]);
    for [name, recording, signal] in lowered::GRAPHS.into_iter().filter(|[name, ..]| small.contains(name)) {
        lowered::prepare(&shell, name, signal);
        assert!(events(&shell, &format!("p.adp {recording}")).len() > 1, "{name}");
    }
    lowered::prepare(&shell, "dense", "m.score");
    lowered::ask_for_int8(&shell);
    assert_eq!(shell.adpc("fit p.adp wheel.csv").status, 0);
    assert!(events(&shell, "p.adp wheel.csv").len() > 10);
}

/// The events on which both agree, or `None` for a policy that no board can run.
fn agree(seed: u64) -> Option<Events> {
    let random = &mut Rng::with_seed(seed);
    let policy = Some(generate::policy(random)).filter(|it| !it.ground_only)?;
    let rows = telemetry::rows(random, &policy);
    let frames = telemetry::for_engines(&policy, &telemetry::merge(&rows));
    let order = |(tick, monitor, order)| (tick * TICK, monitor as u32, Order::named(order).unwrap());
    let orders: Orders = telemetry::orders(random, &policy, &rows).into_iter().map(order).collect();
    let (text, artefact) = match seed % 3 {
        0 => fitted::with_models(&policy.text, Target::Table, random),
        _ => (policy.text.clone(), drive::artefact(&policy.text, Target::Table)),
    };
    let mut emulated = EmulatorEngine::start(&emulator(), artefact.program(), artefact.table().unwrap().words())
        .unwrap_or_else(|error| panic!("{text}\nseed {seed}: {error}"));
    let runners: [&mut dyn Runner; 2] = [&mut artefact.jit().unwrap().start(), &mut emulated];
    let [(expected, wanted), (found, statuses)] = runners.map(|runner| {
        let mut events = Events::default();
        drive::one_batch(runner, &frames, &mut orders.clone(), &mut events);
        (events, runner.statuses())
    });
    let differing = expected.iter().zip(found.iter()).find(|(a, b)| a != b);
    assert!(differing.is_none(), "{text}\nseed {seed}: {differing:#?}");
    assert_eq!((found.len(), statuses), (expected.len(), wanted), "seed {seed}");
    Some(found)
}

#[test]
fn random_policies_give_the_same_events_and_causes() {
    let runs: Vec<_> = seeds(0..150).filter_map(agree).collect();
    let events = || runs.iter().flat_map(Events::iter);
    let kinds: BTreeSet<_> = events().map(|event| event.change.kind()).collect();
    println!("{} random policies, {} events", runs.len(), events().count());
    // Agreement on silence would prove nothing.
    assert!(kinds.len() == 10 && events().flat_map(|event| event.causes).any(|cause| cause.stale), "{kinds:?}");
}

#[test]
fn what_is_missing_or_too_large_is_said() {
    let shell = shell();
    let policy = |samples| format!("channel v: V\nrule high {{ warning when mean(v, {samples} samples) > 1 V }}");
    shell.write("p.adp", policy(2)).write("large.adp", policy(5000)).write("d.csv", "time,v\n0,1\n");
    for (words, said) in [
        ("p.adp d.csv --engine emulator --qemu nowhere", "apt install qemu-system-arm"),
        ("p.adp d.csv --engine emulator --qemu false", "the emulator failed"),
        ("p.adp d.csv --engine emulator --firmware nowhere", "cargo build --release -p adp-emulator"),
        ("p.adp d.csv --engine emulator --firmware d.csv", "it is something else"),
        ("p.adp d.csv --firmware d.csv", "--engine emulator"),
        ("large.adp d.csv --engine emulator", "does not fit"),
    ] {
        let outcome = shell.adpc(&format!("run {words}"));
        assert!(outcome.status == 2 && outcome.stderr.contains(said), "{words}: {outcome:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn qemu_ends_when_adpc_is_killed() {
    use crate::machine::eventually;

    let (shell, rows) = (shell(), (0..500_000).map(|time| format!("{time},1\n")).collect::<String>());
    shell.write("p.adp", "channel v: V\nlimit high on v { warning > 2 V }").write("d.csv", format!("time,v\n{rows}"));
    let mut adpc = shell.command("run p.adp d.csv --engine emulator".split(' ')).spawn().unwrap();
    let about = |id: &str| fs::read_to_string(format!("/proc/{id}/stat")).unwrap_or_default();
    let is_qemu =
        |id: &String| about(id).split(' ').skip(1).step_by(2).take(2).eq(["(qemu-system-arm)", &adpc.id().to_string()]);
    let ids = || fs::read_dir("/proc").unwrap().filter_map(|it| it.ok()?.file_name().into_string().ok());
    let qemu = eventually("QEMU starts", || ids().find(is_qemu));
    adpc.kill().and_then(|()| adpc.wait()).unwrap();
    eventually("QEMU ends", || matches!(about(&qemu).split(' ').nth(2), None | Some("Z")).then_some(()));
}
