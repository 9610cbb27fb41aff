//! Traces of random expressions must be the reference evaluator's, however frames arrive, and change no event.

use adp_compiler::Target;
use adp_runtime::program::Type;
use adp_runtime::report::explain;
use adp_runtime::telemetry::Orders;
use adp_runtime::{Artefact, Engine, Events, Order, Runner};
use adp_tests::drive;
use adp_tests::model::evaluate::{self, TraceRow};
use adp_tests::model::{TICK, Value, generate, seeds, telemetry};
use fastrand::Rng;

/// Moves an engine's traces to `rows`, in the reference evaluator's form.
fn take(engine: &mut Engine, artefact: &Artefact, rows: &mut Vec<TraceRow>) {
    let (traces, first) = (engine.traces().unwrap(), rows.len());
    rows.extend(traces.times.iter().map(|time| (time / TICK, Vec::new())));
    for (place, (column, term)) in traces.columns.iter().zip(&artefact.program().traces).enumerate() {
        for (point, &row) in column.rows.iter().enumerate() {
            let value = column.value(point);
            let value = value.as_int().map(|int| match term.ty {
                Type::Int => Value::Int(int),
                Type::Enum(_) => Value::Int(value.as_real() as i64),
                Type::Bool => Value::Bool(value.as_real() == 1.0),
                Type::Real(_) => Value::Real(value.as_real()),
            });
            rows[first + row as usize].1.push((place, value, column.is_sample[point]));
        }
    }
    traces.clear();
}

fn told(artefact: &Artefact, events: &Events) -> Vec<(String, String)> {
    let program = artefact.program();
    drive::lines(program, events).into_iter().zip(events.iter().map(|event| explain(program, &event))).collect()
}

/// Gives the rows on which all agree.
fn agree(seed: u64) -> Vec<TraceRow> {
    let random = &mut Rng::with_seed(seed);
    let policy = generate::policy(random);
    let rows = telemetry::rows(random, &policy);
    let (merged, given) = (telemetry::merge(&rows), telemetry::orders(random, &policy, &rows));
    let frames = telemetry::for_engines(&policy, &merged);
    let orders: Orders = given
        .iter()
        .map(|&(tick, monitor, order)| (tick * TICK, monitor as u32, Order::named(order).unwrap()))
        .collect();

    // A constant's text takes its unit from where it stands.
    let is_readable = |id: &usize| !policy.exprs[*id].is_hidden && policy.exprs[*id].channels != 0;
    let mut ids: Vec<_> = (0..policy.exprs.len()).filter(is_readable).collect();
    ids.sort_by_key(|&id| &policy.exprs[id].text);
    ids.dedup_by_key(|id| &policy.exprs[*id].text);
    random.shuffle(&mut ids);
    ids.truncate(random.usize(1..8));
    let texts: Vec<_> = ids.iter().map(|&id| policy.exprs[id].text.as_str()).collect();
    let (_, expected) = evaluate::with_traces(&policy, &merged, &given, &ids);

    let (plain, mut plain_events) = (drive::artefact(&policy.text, Target::Ground), Events::default());
    drive::one_batch(&mut plain.jit().unwrap().start(), &frames, &mut orders.clone(), &mut plain_events);
    let artefact = drive::traced(&policy.text, &texts);
    let jit = artefact.jit().unwrap();
    for (size, resumes) in [(1, false), (usize::MAX, false), (60, true)] {
        let (mut engine, mut orders, mut events, mut found) =
            (jit.start(), orders.clone(), Events::default(), Vec::new());
        for batch in frames.chunks(size) {
            drive::one_batch(&mut engine, batch, &mut orders, &mut events);
            take(&mut engine, &artefact, &mut found);
            if resumes {
                engine = jit.resume(engine.save()).unwrap();
            }
        }
        let context = format!("{}\n{texts:#?}\nseed {seed}, batches of {size}", policy.text);
        if let Some(at) = (0..=found.len()).find(|&at| found.get(at) != expected.get(at)) {
            panic!("{context}: row {at} is {:?}, not {:?}", found.get(at), expected.get(at));
        }
        assert!(told(&artefact, &events) == told(&plain, &plain_events), "{context}: the events differ");
    }
    expected
}

#[test]
fn traces_are_the_reference_evaluator_s_and_change_no_event() {
    let points: Vec<_> = seeds(0..300).flat_map(agree).flat_map(|(_, points)| points).collect();
    for kind in [(true, true), (true, false), (false, true), (false, false)] {
        let count = points.iter().filter(|(_, value, is_sample)| (value.is_some(), *is_sample) == kind).count();
        assert!(count > 100, "only {count} points are (known, a sample) = {kind:?}");
    }
}

#[test]
fn a_trace_changes_neither_the_words_nor_the_values_of_an_event() {
    let policy = "channel x: V raw u8 calibrate polynomial [0 V, 1 V]\n\
        rule r { warning when mean(raw(x), 2 samples) > 3 counts }";
    let frames =
        [(0, 5.into()), (1, 5.into()), (2, adp_runtime::Sample::INVALID)].map(|(time, x)| (time, vec![(0, x)]));
    let [plain, traced] = [&[][..], &["x", "std(raw(x), 2 samples)", "mean(raw(x),2 samples)"]].map(|expressions| {
        use adp_runtime::report::{Format, Jsonl};
        let (artefact, mut events, mut text) = (drive::traced(policy, expressions), Events::default(), String::new());
        drive::each_frame(&mut artefact.jit().unwrap().start(), &frames, &mut Orders::default(), &mut events);
        let mut format = Jsonl::new(artefact.program());
        events.iter().for_each(|event| format.write(&mut text, adp_runtime::telemetry::Clock::Relative, &event));
        (text, events.iter().map(|event| event.causes.to_vec()).collect::<Vec<_>>())
    });
    assert!(plain.0.contains(r#""values":{"raw(x)":5}"#), "{}", plain.0);
    assert_eq!(plain, traced);
}
