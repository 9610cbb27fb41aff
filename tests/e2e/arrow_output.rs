//! Events and traces as Arrow tables, against their JSON Lines.

use std::collections::BTreeSet;

use adp_compiler::Target;
use adp_runtime::report::{EventsArrow, Format, Jsonl, TraceWriter, times_arrow, traces_arrow};
use adp_runtime::telemetry::{Clock, Orders};
use adp_runtime::{Events, Order, Program, Runner, Sample};
use adp_tests::drive;
use adp_tests::model::{TICK, generate, seeds, telemetry};
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type, TimestampNanosecondType};
use arrow_array::{Array, RecordBatch};
use arrow_schema::DataType;
use fastrand::Rng;
use serde_json::{Value as Json, json};

const CLOCKS: [Clock; 2] = [Clock::Relative, Clock::Dates];

fn cell(column: &dyn Array, row: usize) -> Json {
    match column.data_type() {
        _ if column.is_null(row) => Json::Null,
        DataType::Utf8 => column.as_string::<i32>().value(row).into(),
        DataType::Boolean => column.as_boolean().value(row).into(),
        DataType::Int64 => column.as_primitive::<Int64Type>().value(row).into(),
        DataType::Float64 => column.as_primitive::<Float64Type>().value(row).to_string().into(),
        _ => Clock::Dates.show(column.as_primitive::<TimestampNanosecondType>().value(row)).to_string().into(),
    }
}

/// A row of events as JSON Lines would have it.
fn line(table: &RecordBatch, row: usize, clock: Clock) -> String {
    let pairs = table.schema_ref().fields().iter().zip(table.columns()).filter_map(|(field, column)| {
        let (key, value) = (field.name().as_str(), cell(column, row));
        let is_json = ["args", "values", "advice", "cases"].contains(&key) || key == "time" && clock == Clock::Relative;
        match value {
            Json::Null | Json::Bool(false) => None,
            Json::String(text) if is_json => Some(format!("\"{key}\":{text}")),
            value => Some(format!("\"{key}\":{value}")),
        }
    });
    format!("{{{}}}\n", pairs.collect::<Vec<_>>().join(","))
}

/// Checks that tables of any size hold what JSON Lines does, byte for byte, and gives that.
pub fn agree(program: &Program, events: &Events) -> Vec<Json> {
    let mut expected = String::new();
    for (clock, size) in CLOCKS.into_iter().zip([usize::MAX, 11]) {
        let (mut arrow, mut found) = (EventsArrow::new(program, clock), String::new());
        expected.clear();
        for events in events.iter().collect::<Vec<_>>().chunks(size) {
            events.iter().for_each(|event| Jsonl::new(program).write(&mut expected, clock, event));
            events.iter().for_each(|event| arrow.add(event));
            let (count, bytes, table) = (arrow.len(), arrow.bytes(), arrow.take());
            let texts = table.columns().iter().filter_map(|it| Some(it.as_string_opt::<i32>()?.value_data().len()));
            assert!((24 * count..100 * count).contains(&(bytes - texts.sum::<usize>())));
            assert_eq!((count, arrow.len(), arrow.bytes()), (events.len(), 0, 0));
            assert_eq!(table.schema(), EventsArrow::schema(clock));
            found.extend((0..table.num_rows()).map(|row| line(&table, row, clock)));
        }
        assert_eq!(found, expected);
        assert_eq!(arrow.take(), RecordBatch::new_empty(EventsArrow::schema(clock)));
    }
    expected.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn random_policies_give_the_events_of_json_lines() {
    let (mut kinds, mut keys) = (BTreeSet::new(), BTreeSet::new());
    for seed in seeds(0..60) {
        let random = &mut Rng::with_seed(seed);
        let policy = generate::policy(random);
        let rows = telemetry::rows(random, &policy);
        let frames = telemetry::for_engines(&policy, &telemetry::merge(&rows));
        let orders = telemetry::orders(random, &policy, &rows).into_iter();
        let mut orders: Orders =
            orders.map(|(tick, monitor, order)| (tick * TICK, monitor as u32, Order::named(order).unwrap())).collect();
        let (artefact, mut events) = (drive::artefact(&policy.text, Target::Ground), Events::default());
        drive::one_batch(&mut artefact.jit().unwrap().start(), &frames, &mut orders, &mut events);
        for event in agree(artefact.program(), &events) {
            kinds.insert(event["kind"].to_string());
            keys.extend(event.as_object().unwrap().keys().cloned());
        }
    }
    // The next test has `doc`, `advice` and `file`, and those of triage have `cases`.
    assert!(kinds.len() == 10 && keys.len() == 13, "{kinds:?} {keys:?}");
}

#[test]
fn any_text_stays_text() {
    let imported = "channel x: V every 1 s\n/// Too \"high\" \\ é\n/// and two lines\n\
        limit high on x { warning > 1 V advise immediately \"Look.\" advise long term \"É\" }";
    let loaded =
        |name: &str, text: &str| adp_lang::Loaded { identity: name.into(), name: name.into(), text: text.into() };
    let sources = adp_lang::Sources::load(loaded("p.adp", "import \"x.adp\""), |_, name| Ok(loaded(name, imported)));
    let bytes = adp_compiler::compile(&sources, Target::Ground, &Default::default()).build.unwrap().artefact();
    let (artefact, mut events) = (adp_runtime::Artefact::from_bytes(&bytes).unwrap(), Events::default());
    let mut engine = artefact.jit().unwrap().start();
    engine.frame(-1, &[(0, Sample::Real(f64::INFINITY))], &mut events).unwrap();
    let alarm = &agree(artefact.program(), &events)[0];
    assert_eq!(
        json!([alarm["doc"], alarm["advice"], alarm["file"], alarm["values"]]),
        json!(["Too \"high\" \\ é\nand two lines", { "immediate": "Look.", "long_term": "É" }, "x.adp", { "x": "inf" }])
    );
}

#[test]
fn times_are_timestamps_or_seconds() {
    let [seconds, dates] = CLOCKS.map(|clock| times_arrow(clock, &[Some(1_798_761_600_300_000_000), None]));
    assert_eq!(dates.data_type().to_string(), "Timestamp(ns, \"UTC\")");
    assert_eq!(
        json!([cell(&seconds, 0), cell(&seconds, 1), cell(&dates, 0), cell(&dates, 1)]),
        json!(["1798761600.3", null, "2027-01-01T00:00:00.3Z", null])
    );
}

#[test]
fn a_trace_never_holds_a_value_that_is_gone_however_it_is_cut() {
    let policy = "enum Mode { OFF, ON }\nchannel x: V stale after 2 s\nchannel n: int stale after 3 s\n\
        channel mode: Mode stale never";
    let artefact = drive::traced(policy, &["x", "n", "n > 0", "mode"]);
    let (program, jit, big) = (artefact.program(), artefact.jit().unwrap(), i64::MAX - 1);
    let frames = [
        (0, vec![(0, Sample::Real(1.5))]),
        (1, vec![(1, Sample::Int(big)), (2, Sample::Real(1.0))]),
        (3, vec![(0, Sample::Real(f64::INFINITY))]),
        (5, vec![(0, Sample::Real(-0.25))]),
        (6, vec![(1, Sample::Int(-1))]),
    ]
    .map(|(second, samples)| (second * 1_000_000_000, samples));
    let expected = json!([
        ["0", "1.5", null, null, null],
        ["1", null, big, true, "ON"],
        ["2", "NaN", big, true, "ON"],
        ["3", "inf", big, true, "ON"],
        ["4", null, null, null, "ON"],
        ["5", "-0.25", null, null, "ON"],
        ["6", null, -1, false, "ON"],
    ]);
    for (size, resumes) in [(5, false), (1, false), (1, true)] {
        let (mut engine, mut rows, mut lines) = (jit.start(), Vec::<Json>::new(), String::new());
        let none = traces_arrow(program, Clock::Relative, engine.traces().unwrap());
        for frames in frames.chunks(size) {
            drive::one_batch(&mut engine, frames, &mut Orders::default(), &mut Events::default());
            let traces = engine.traces().unwrap();
            let table = traces_arrow(program, Clock::Relative, traces);
            assert_eq!(table.schema(), none.schema());
            rows.extend((0..table.num_rows()).map(|row| table.columns().iter().map(|it| cell(it, row)).collect()));
            TraceWriter::jsonl(program, Clock::Relative).write(&mut lines, traces);
            traces.clear();
            if resumes {
                engine = jit.resume(engine.save()).unwrap();
            }
        }
        assert_eq!((lines.lines().count(), json!(rows)), (7, expected.clone()), "{lines}");
        let fields = none.schema_ref().fields().iter().map(|it| json!([it.name(), it.metadata().get("unit")]));
        assert_eq!(
            fields.collect::<Json>(),
            json!([["time", null], ["x", "V"], ["n", null], ["n > 0", null], ["mode", null]])
        );
    }
}
