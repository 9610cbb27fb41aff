//! The log, read over the link and replayed.

use adp_board::link::{Report, Request};
use adp_board::log::{Block, Record};
use adp_board::sim::Bench;
use adp_board::{Access, Event, Notice, Reading, ResetCause};
use adp_embedded::monitor::Order;
use adp_embedded::table::{self, Interpreter, View};
use adp_embedded::{Time, Value};

use crate::rig::*;

fn dump(bench: &mut Bench) -> Vec<Vec<u8>> {
    let before = bench.reports().count();
    assert_eq!(bench.ask(Request::ReadLog { first: 0, count: u32::MAX }), DONE);
    bench
        .reports()
        .skip(before)
        .filter_map(|it| if let Report::Log(bytes) = it { Some(bytes.to_vec()) } else { None })
        .collect()
}

#[derive(Default)]
struct Replayed {
    logged: Vec<(Time, Event)>,
    /// Those of them that follow a checkpoint, which the replay must give.
    expected: Vec<(Time, Event)>,
    given: Vec<(Time, Event)>,
    frames: Vec<Time>,
}

/// Follows the rules in the specification.
fn replay(image: &[u32], blocks: &[Vec<u8>]) -> Replayed {
    let (mut out, mut last, mut samples) = (Replayed::default(), None, Vec::new());
    let (mut state, mut interpreter) = (None::<Vec<u64>>, None::<Interpreter<_, Vec<u64>>>);
    for block in blocks.iter().map(|bytes| Block::decode(bytes).unwrap()) {
        if last.replace((block.number + 1, block.boot)) != Some((block.number, block.boot)) {
            (state, interpreter, samples) = (None, None, Vec::new());
        }
        for (time, record) in block.records() {
            let report = |it: table::Event, _: &View| {
                out.given.push((it.time, Event { monitor: it.monitor, change: it.change }))
            };
            match record {
                Record::Capture { .. } => (state, interpreter) = (None, None),
                Record::Checkpoint { words, .. } => state = Some(vec![0; words as usize]),
                Record::State { words, more, .. } => {
                    samples.extend(words.iter().filter(|_| state.is_some()));
                    if let Some(mut state) = state.take_if(|_| !more) {
                        for word in samples.drain(..) {
                            let Reading::Value(Value(Some(bits))) = word.reading else { panic!() };
                            state[usize::from(word.channel)] = bits;
                        }
                        assert!(interpreter.as_ref().is_none_or(|it| it.memory() == state));
                        interpreter = Some(Interpreter::resume(table(image), state).unwrap());
                    }
                }
                Record::Frame { samples: part, more: true } => samples.extend(part.iter()),
                Record::Frame { samples: part, .. } => {
                    let (mut counts, mut values) = (Vec::new(), Vec::new());
                    samples.drain(..).chain(part.iter()).for_each(|it| match it.reading {
                        Reading::Count(bits) => counts.push([it.channel, bits]),
                        Reading::Value(value) => values.push((it.channel.into(), value)),
                    });
                    interpreter.as_mut().map(|it| it.frame_raw(time, &counts, values, report)).transpose().unwrap();
                    out.frames.push(time);
                }
                Record::Order { monitor, order } => {
                    interpreter.as_mut().map(|it| it.order(time, monitor.into(), order, report)).transpose().unwrap();
                }
                Record::Event(event) => {
                    out.logged.push((time, event));
                    out.expected.extend(interpreter.is_some().then_some((time, event)));
                }
                Record::Notice(_) => {}
            }
        }
    }
    out
}

/// Noisy currents, with a fault of each kind after a quiet time of some length.
fn faults(bench: &mut Bench, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    for sensor in [0, 1] {
        for (base, frames) in [(NOMINAL, random.u32(30..120)), (OVER, 5), (NOMINAL, 20)] {
            for _ in 0..frames {
                draw(bench, sensor, base + random.i16(-20..20));
                bench.run(10);
            }
        }
    }
    order(bench, SHORT, Order::Reset);
    bench.run(200);
}

#[test]
fn every_event_is_reproduced_from_a_checkpoint_before_it() {
    let image = image(POLICY);
    for seed in 0..12 {
        let mut bench = running();
        faults(&mut bench, seed);
        let replayed = replay(&image, &dump(&mut bench));
        assert_eq!(replayed.logged, events(&bench));
        assert_eq!(replayed.given, replayed.logged, "{seed}");
        let first = replayed.logged[0].0;
        assert!(replayed.frames[0] < first - 200 * MS);
        assert!(replayed.frames.iter().any(|&time| (first + 90 * MS..first + 110 * MS).contains(&time)));
    }
}

#[test]
fn a_quiet_board_writes_nothing() {
    let mut bench = running();
    let before = bench.hardware().flash.operations;
    bench.run(5000);
    assert_eq!(bench.hardware().flash.operations, before);
}

#[test]
fn without_spare_ram_the_first_event_is_reproduced_only_by_a_continuous_log() {
    let image = image(POLICY);
    for continuous in [false, true] {
        let mut description = description(Access::Open);
        (description.log.continuous, description.log.region.length) = (continuous, 64 << 10);
        let mut bench = running_on(description, least_ram(&image), &image);
        faults(&mut bench, 3);
        let replayed = replay(&image, &dump(&mut bench));
        assert_eq!(replayed.logged, events(&bench));
        assert_eq!(replayed.given, replayed.expected);
        assert!(!replayed.given.is_empty());
        assert_eq!(replayed.given == replayed.logged, continuous);
    }
}

#[test]
fn the_ring_keeps_the_newest_blocks_across_a_reset() {
    let mut bench = running();
    (0..5).for_each(|seed| faults(&mut bench, seed));
    let mut bench = bench.reset(ResetCause::Other);
    bench.run(5);
    let (blocks, (oldest, next)) = (dump(&mut bench), bench.status().unwrap().log);
    assert!(oldest > 0 && next - oldest > 60);
    assert!(blocks.iter().map(|it| Block::decode(it).unwrap().number).eq(oldest..next));
    let last = Block::decode(blocks.last().unwrap()).unwrap();
    assert_eq!((last.boot, last.records().next().unwrap().1), (2, Record::Notice(Notice::Boot(ResetCause::Other))));
}

#[test]
fn a_power_cut_at_any_write_loses_no_block_but_that_one() {
    let mut bench = running();
    (0..3).for_each(|seed| faults(&mut bench, seed));
    let scene = |bench: &mut Bench| {
        bench.run(400);
        draw(bench, 1, OVER);
        bench.run(150);
    };
    let mut whole = bench.reset(ResetCause::Other);
    scene(&mut whole);
    let (whole, mut last) = (dump(&mut whole), 0);
    let cuts = at_every_cut(&mut bench, scene, |_, after| {
        after.run(5);
        let blocks = dump(after);
        let (old, new) = blocks.split_at(blocks.partition_point(|it| Block::decode(it).unwrap().boot < 3));
        assert!(!new.is_empty());
        let numbers: Vec<_> = old.iter().map(|it| Block::decode(it).unwrap().number).collect();
        assert!(numbers.len() >= 50 && numbers.windows(2).all(|it| it[0] + 1 == it[1]), "{numbers:?}");
        assert!(whole.contains(old.last().unwrap()));
        // A later cut keeps as much. A torn write may have been completed.
        assert!(numbers[numbers.len() - 1] + 1 >= last);
        last = numbers[numbers.len() - 1];
    });
    assert!(cuts > 20 && last + 2 >= Block::decode(whole.last().unwrap()).unwrap().number, "{cuts}");
}
