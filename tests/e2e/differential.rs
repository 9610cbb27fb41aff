//! Random policies on random telemetry: every way of running one must give the reference evaluator's events.
//!
//! `ADP_SEEDS=1000..50000` tries other seeds.

use std::collections::BTreeMap;

use adp_compiler::Target;
use adp_runtime::telemetry::{Input, Options, Orders, ReadError, Telemetry};
use adp_runtime::{Artefact, Batch, Events, Jit, Order, Runner};
use adp_tests::drive::{self, Frame};
use adp_tests::model::{TICK, evaluate, fitted, generate, seeds, telemetry};
use fastrand::Rng;

fn from_csv(runner: &mut dyn Runner, artefact: &Artefact, csv: &str, orders: &mut Orders, events: &mut Events) {
    let options = Options { time_unit: "s".parse().ok(), ..Options::default() };
    let telemetry = Telemetry { inputs: &[Input::memory("d.csv", csv.as_bytes())], options: &options };
    let deliver = |(): &mut (), batch: &Batch| {
        orders.run(runner, batch, events).unwrap();
        Ok::<_, ReadError>(())
    };
    let warn = |warning: &str| assert!(warning.contains("same time") || warning.contains("cadence"), "{warning}");
    telemetry.replay(artefact.program(), |_| Ok(()), deliver, warn).unwrap();
}

/// Batches of random sizes, some as single frames, with the state now and then saved, serialised and restored.
fn in_pieces(jit: &Jit, mut frames: &[Frame], random: &mut Rng, orders: &mut Orders, events: &mut Events) {
    let mut engine = jit.start();
    while let Some(piece) = frames.split_off(..random.usize(1..150).min(frames.len().max(1))) {
        [drive::one_batch, drive::one_batch, drive::each_frame][random.usize(..3)](&mut engine, piece, orders, events);
        if random.bool() {
            frames.first().into_iter().for_each(|(time, _)| orders.give(&mut engine, *time, events).unwrap());
            engine =
                jit.resume(serde_json::from_str(&serde_json::to_string(&engine.save()).unwrap()).unwrap()).unwrap();
        }
    }
}

/// Gives the events on which all agree. The reference evaluator has no models, so with those the first run stands in.
fn agree(seed: u64, has_models: bool) -> Vec<String> {
    let random = &mut Rng::with_seed(seed);
    let mut policy = generate::policy(random);
    let rows = telemetry::rows(random, &policy);
    let (merged, csv, given) =
        (telemetry::merge(&rows), telemetry::csv(&policy, &rows), telemetry::orders(random, &policy, &rows));
    let (mut expected, frames) = (evaluate::events(&policy, &merged, &given), telemetry::for_engines(&policy, &merged));
    let orders: Orders = given
        .iter()
        .map(|&(tick, monitor, order)| (tick * TICK, monitor as u32, Order::named(order).unwrap()))
        .collect();

    let target = if policy.ground_only { Target::Ground } else { Target::Table };
    let artefact;
    (policy.text, artefact) = if has_models {
        fitted::with_models(&policy.text, target, random)
    } else {
        (policy.text.clone(), drive::artefact(&policy.text, target))
    };
    let (jit, mut runs) = (artefact.jit().unwrap(), Vec::new());
    let mut run = |name: &str, way: &mut dyn FnMut(&mut Orders, &mut Events)| {
        let mut events = Events::default();
        way(&mut orders.clone(), &mut events);
        runs.push((name.to_owned(), events));
    };
    let (mut engines, mut table) = ([(); 5].map(|()| jit.start()), artefact.table_engine());
    run("frame by frame", &mut |orders, events| drive::each_frame(&mut engines[0], &frames, orders, events));
    for (engine, size) in engines[1..].iter_mut().zip([1, 17, 100, usize::MAX]) {
        run(&format!("batches of {size}"), &mut |orders, events| {
            frames.chunks(size).for_each(|batch| drive::one_batch(engine, batch, orders, events))
        });
    }
    run("mixed pieces", &mut |orders, events| in_pieces(&jit, &frames, random, orders, events));
    run("from CSV", &mut |orders, events| from_csv(&mut jit.start(), &artefact, &csv, orders, events));
    table
        .iter_mut()
        .for_each(|table| run("table", &mut |orders, events| drive::one_batch(table, &frames, orders, events)));

    if has_models {
        expected = drive::lines(artefact.program(), &runs[0].1);
    }
    let csv = format!("{csv}\n{given:?}");
    // Wording events is slow, so a run that is the same as the first is not worded.
    for (name, events) in runs.iter().filter(|(name, events)| *name == runs[0].0 || *events != runs[0].1) {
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
    let statuses: Vec<_> = engines.iter().map(Runner::statuses).chain(table.iter().map(Runner::statuses)).collect();
    assert!(statuses.iter().all(|own| *own == statuses[0]), "seed {seed}: {statuses:?}");
    runs[0].1.iter().for_each(|event| _ = adp_runtime::report::explain(artefact.program(), &event));
    expected
}

#[test]
fn the_engines_and_the_reference_agree() {
    let (seeds, mut kinds) = (seeds(0..1500), BTreeMap::new());
    let policies = seeds.end - seeds.start;
    for event in seeds.flat_map(|seed| agree(seed, false)) {
        let words: Vec<_> = event.split(' ').collect();
        *kinds
            .entry(if words[2] == "withheld" { words[2].to_owned() + " " + words[4] } else { words[2].to_owned() })
            .or_insert(0) += 1;
    }
    // Agreement on silence would prove nothing.
    println!("{kinds:?}");
    assert!(
        policies < 100
            || kinds.len() == 17
                && kinds["alarm"] > 5 * policies
                && kinds.values().all(|count| *count > policies / 100),
        "{kinds:?}"
    );
}

#[test]
fn the_engines_agree_on_models() {
    let seeds = seeds(0..300);
    let policies = seeds.clone().count();
    let alarms = seeds.flat_map(|seed| agree(seed, true)).filter(|event| event.contains(" first alarm ")).count();
    assert!(alarms > 5 * policies, "{alarms}");
}

/// In two, a window of a duration gains a sample just after a stretch in which its length was steady. In the last, an
/// integral has a sample while it is stale.
#[test]
fn the_engines_agree_where_they_once_did_not() {
    for seed in [6539, 48066, 602837] {
        assert!(!agree(seed, false).is_empty());
    }
}
