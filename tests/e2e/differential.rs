//! Random policies on random telemetry: every way of running one must give the reference evaluator's events.
//!
//! `ADP_SEEDS=1000..50000` tries other seeds.

use std::collections::BTreeMap;
use std::ops::Range;

use adp_compiler::Target;
use adp_runtime::telemetry::{Csv, Options, ReadError, Recording};
use adp_runtime::{Artefact, Batch, Events, Runner};
use adp_tests::drive::{self, Frame};
use adp_tests::model::{evaluate, generate, telemetry};
use fastrand::Rng;

fn seeds(default: Range<u64>) -> Range<u64> {
    std::env::var("ADP_SEEDS").map_or(default, |text| {
        let (start, end) = text.split_once("..").expect("ADP_SEEDS is START..END");
        start.parse().unwrap()..end.parse().unwrap()
    })
}

fn collect(run: impl FnOnce(&mut Events)) -> Events {
    let mut events = Events::default();
    run(&mut events);
    events
}

fn from_csv(runner: &mut dyn Runner, artefact: &Artefact, csv: &str, events: &mut Events) {
    let mut recording = Recording::new(artefact.program());
    let mut deliver = |batch: &Batch| {
        runner.batch(batch, events).unwrap();
        Ok::<_, ReadError>(())
    };
    let quality =
        Csv::open(csv.as_bytes(), &recording, &Options::default()).unwrap().read(&mut recording, &mut deliver).unwrap();
    recording.finish(&mut deliver).unwrap();
    assert!(quality.faults.is_empty(), "{quality:?}");
}

/// Batches of random sizes, some as single frames, with the state now and then saved, serialised and restored.
fn in_pieces(artefact: &Artefact, mut frames: &[Frame], random: &mut Rng, events: &mut Events) {
    let jit = artefact.jit().unwrap();
    let mut engine = jit.start();
    while let Some(piece) = frames.split_off(..random.usize(1..150).min(frames.len().max(1))) {
        [drive::one_batch, drive::one_batch, drive::each_frame][random.usize(..3)](&mut engine, piece, events);
        if random.bool() {
            engine =
                jit.resume(serde_json::from_str(&serde_json::to_string(&engine.save()).unwrap()).unwrap()).unwrap();
        }
    }
}

/// Gives the events on which all agree.
fn agree(seed: u64) -> Vec<String> {
    let random = &mut Rng::with_seed(seed);
    let policy = generate::policy(random);
    let rows = telemetry::rows(random, &policy);
    let (merged, csv) = (telemetry::merge(&rows), telemetry::csv(&policy, &rows));
    let (expected, frames) = (evaluate::events(&policy, &merged), telemetry::for_engines(&policy, &merged));

    let artefact = drive::artefact(&policy.text, if policy.ground_only { Target::Ground } else { Target::Table });
    let jit = artefact.jit().unwrap();
    let mut live = jit.start();
    let mut runs = vec![("frame by frame".to_owned(), collect(|events| drive::each_frame(&mut live, &frames, events)))];
    for size in [1, 17, 100, usize::MAX] {
        let mut engine = jit.start();
        let events =
            collect(|events| frames.chunks(size).for_each(|batch| drive::one_batch(&mut engine, batch, events)));
        runs.push((format!("batches of {size}"), events));
        assert!(engine.statuses() == live.statuses() || runs.last().unwrap().1 != runs[0].1, "seed {seed}");
    }
    runs.push(("mixed pieces".into(), collect(|events| in_pieces(&artefact, &frames, random, events))));
    runs.push(("from CSV".into(), collect(|events| from_csv(&mut jit.start(), &artefact, &csv, events))));
    if let Some(mut table) = artefact.table_engine() {
        runs.push(("table".into(), collect(|events| drive::one_batch(&mut table, &frames, events))));
        assert!(table.statuses() == live.statuses() || runs.last().unwrap().1 != runs[0].1, "seed {seed}");
    }

    for (name, events) in &runs {
        let found = drive::lines(artefact.program(), events);
        let at = (0..=found.len()).find(|&at| found.get(at) != expected.get(at));
        if let Some(at) = at {
            panic!(
                "{}\n{csv}\nseed {seed}, {name}: event {at} is {:?}, not {:?}",
                policy.text,
                found.get(at),
                expected.get(at)
            );
        }
        // The values that events carry must be the same too, bit for bit.
        let differing = events.iter().zip(runs[0].1.iter()).find(|(a, b)| a != b);
        assert!(differing.is_none(), "{}\n{csv}\nseed {seed}, {name}: {differing:#?}", policy.text);
    }
    runs[0].1.iter().for_each(|event| _ = adp_runtime::report::explain(artefact.program(), &event));
    expected
}

#[test]
fn the_engines_and_the_reference_agree() {
    let (seeds, mut kinds) = (seeds(0..1500), BTreeMap::new());
    let policies = seeds.end - seeds.start;
    for event in seeds.flat_map(agree) {
        *kinds.entry(event.split(' ').nth(2).unwrap().to_owned()).or_insert(0) += 1;
    }
    // Agreement on silence would prove nothing.
    println!("{kinds:?}");
    assert!(policies < 100 || kinds.len() == 4 && kinds.values().all(|count| *count > 5 * policies), "{kinds:?}");
}
