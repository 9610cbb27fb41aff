//! The lab's replay mode.

use adp_board::link::{Mode, Refusal, Replay, Report, Request, Wanted};
use adp_board::{Event, Packer, Reading, Sample};
use adp_embedded::Value;
use adp_embedded::monitor::{Order, Signals};
use adp_embedded::table::{self, Interpreter, View};

use crate::rig::*;

#[test]
fn a_replay_over_a_slow_link_gives_the_interpreters_events_and_values_and_touches_nothing() {
    let (image, mut bench, mut random) = (image(POLICY), running(), fastrand::Rng::with_seed(6));
    let table = table(&image);
    let mut interpreter = Interpreter::new(table, vec![0; table.memory_words()]).unwrap();
    assert_eq!(bench.ask(Request::Replay(Replay::Stop)), Some(Err(Refusal::Busy)));
    assert_eq!(bench.ask(Request::Replay(Replay::Start(Wanted::Kept))), DONE);
    assert_eq!(bench.status().unwrap().mode, Mode::Replaying);
    bench.hardware().wire.byte_us = 20;
    let (writes, mut expected, mut time) = (bench.hardware().flash.operations, Vec::new(), -1000 * MS);
    let mut report = |it: table::Event, view: &View| {
        let readings = |node| [Some(Reading::Value(view.value(node))), view.stale(node).then_some(Reading::Count(0))];
        let values: Vec<_> = table.kept_nodes().flat_map(readings).flatten().collect();
        expected.push((it.time, Event { monitor: it.monitor, change: it.change }, values));
    };
    for _ in 0..400 {
        time += [0, 5, 10, 10, 10, 300][random.usize(..6)] * MS;
        if random.u8(..10) == 0 {
            let (monitor, order) = (random.u16(..5), Order::ALL[random.usize(..3)]);
            interpreter.order(time, monitor.into(), order, &mut report).unwrap();
            assert_eq!(bench.ask(Request::Replay(Replay::Order { time, monitor, order })), DONE);
        }
        let counts = [[0, random.u16(..1000)], [1, random.u16(..500)]];
        let values = [
            (2, Value::real(4.0 * random.f64())),
            (3, Value::truth(random.bool())),
            (4, Value::real(99.0 * random.f64())),
        ];
        interpreter
            .frame_raw(time, &counts, values.map(|(channel, value)| (u32::from(channel), value)), &mut report)
            .unwrap();
        let samples = counts.map(|[channel, bits]| Sample::count(channel, bits)).into_iter();
        Packer::<16>::split(
            samples.chain(values.map(|(channel, value)| Sample::value(channel, value))),
            |samples, more| {
                assert_eq!(bench.ask(Request::Replay(Replay::Frame { time, samples, more })), DONE);
            },
        );
    }
    let mut given = Vec::new();
    for report in bench.reports() {
        match report {
            Report::Event { time, event } => given.push((time, event, Vec::new())),
            Report::Values(values) => given.last_mut().unwrap().2.extend(values.iter().map(|it| it.reading)),
            _ => {}
        }
    }
    given.iter().zip(&expected).for_each(|(given, expected)| assert_eq!(given, expected));
    assert!(given.len() > 300 && given.len() == expected.len(), "{}", given.len());
    assert!(bench.reports().any(|it| matches!(it, Report::Cost { steps: 2.., worst, total } if total > worst)));
    assert_eq!((bench.hardware().flash.operations, levels(&mut bench, 0)), (writes, vec![true]));

    let late = Replay::Frame { time: time - 1, samples: Default::default(), more: false };
    assert_eq!(bench.ask(Request::Replay(late)), Some(Err(Refusal::Invalid)));
    assert_eq!(bench.ask(Request::Replay(Replay::Stop)), DONE);
    assert_eq!((monitor(&mut bench, SHORT).state, bench.status().unwrap().mode), (None, Mode::Protecting));
}
