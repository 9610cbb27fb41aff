//! The link: noise, slowness and nonsense.

use adp_board::image::Image;
use adp_board::link::{Command, Message, Mode, Request};
use adp_board::log::Block;
use adp_board::sim::Bench;
use adp_board::{Packer, Sample, Samples};
use adp_embedded::Value;

use crate::rig::*;

#[test]
fn the_example_in_the_specification_is_what_is_sent() {
    let frame = Command { counter: 7, request: Request::Status }.encode(None).unwrap();
    let hex: Vec<_> = frame.iter().map(|byte| format!("{byte:02x}")).collect();
    assert!(include_str!("../../../../docs/link.md").contains(&format!("`{}`", hex.join(" "))), "{hex:?}");
}

#[test]
fn samples_come_back_as_they_were_packed() {
    let mut random = fastrand::Rng::with_seed(3);
    let special = [Value::UNKNOWN, Value::truth(true), Value::real(-0.0), Value::int(0), Value::int(i64::MAX)];
    let samples: Vec<_> = (0..2000)
        .map(|_| match (random.u16(..) >> random.u32(..16), random.usize(..8)) {
            (channel, kind @ ..5) => Sample::value(channel, special[kind]),
            (channel, 5) => Sample::count(channel, random.u16(..)),
            (channel, _) => Sample::value(channel, Value::int(random.i64(..) >> random.u32(..64))),
        })
        .collect();
    let (mut back, mut ends) = (Vec::new(), 0);
    Packer::<11>::split(samples.iter().copied(), |part, more| {
        assert!(part.is_whole() && !Samples(&[part.0, &[0]].concat()).is_whole());
        back.extend(part.iter());
        ends += usize::from(!more);
    });
    assert_eq!((back, ends), (samples, 1));
}

#[test]
fn an_upload_gets_through_noise() {
    let (mut bench, new) = (running(), other_image());
    bench.hardware().wire.noise = Some((150, fastrand::Rng::with_seed(4)));
    for request in Bench::uploading(&new) {
        assert!((0..20).any(|_| bench.ask(request.clone()) == DONE));
    }
    bench.hardware().wire.noise = None;
    let status = bench.status().unwrap();
    assert!(status.active.unwrap().image == id(&new) && status.counters.damaged_frames > 0);
}

#[test]
fn a_slow_link_delays_no_protection_and_its_losses_are_counted() {
    let mut bench = running();
    assert_eq!(bench.ask(Request::Watch(true)), DONE);
    bench.hardware().wire.byte_us = 2000;
    bench.send(Request::ReadLog { first: 0, count: 100 });
    bench.run(500);
    bench.hardware().wire.up.extend([1; 50_000]);
    draw(&mut bench, 0, OVER);
    bench.run(31);
    assert_eq!(levels(&mut bench, 0), [true, false]);

    bench.hardware().wire.byte_us = 0;
    let counters = bench.status().unwrap().counters;
    let sequences: Vec<_> = bench.heard.iter().map(|it| Message::decode(it).unwrap().sequence).collect();
    let gaps: u32 = sequences.windows(2).map(|it| u32::from(it[1] - it[0] - 1)).sum();
    assert!(gaps > 10);
    assert_eq!((counters.dropped_reports, counters.late_samples), (gaps, 0));
    // Watched frames gave way to the alarm.
    assert_eq!(changes(&bench, SHORT).len(), 2);
}

#[test]
fn no_bytes_make_a_decoder_or_the_board_panic() {
    let (mut bench, mut random, image) = (running(), fastrand::Rng::with_seed(5), image(POLICY));
    let mut obeyed = 0;
    for _ in 0..20_000 {
        let small = |_| random.u8(..) >> random.u32(..8);
        let bytes: Vec<_> = (0..2 + obeyed % 9).map(small).collect();
        let _ = (Message::decode(&bytes), Block::decode(&bytes), Samples(&bytes).iter().count());
        if let Some((command, _)) = Command::decode(&bytes[..random.usize(2..=bytes.len())]) {
            bench.send(command.request);
            bench.poll();
            obeyed += 1;
        }
        let mut words = image[..random.usize(20..40)].to_vec();
        words[2] = words.len() as u32;
        words[random.usize(5..10)] = random.u32(..) >> random.u32(..32);
        assert!(Image::decode(&words).is_err());
    }
    assert!(obeyed > 500, "{obeyed}");
    bench.ask(Request::Replay(adp_board::link::Replay::Stop));
    assert_eq!(bench.status().unwrap().mode, Mode::Protecting);
}
