//! A board with all sixteen sensors.

use adp_board::image::{self, Drive, Feed, Image, Parts, Source};
use adp_board::ina260::{DEFAULT_CONFIGURATION, Register};
use adp_board::link::Report;
use adp_board::{Access, Description, Output, Region, Sensor};

use crate::rig::*;

fn sixteen_rails() -> Vec<u32> {
    let mut policy = String::from("action cut(rail: int) id 16\n");
    for rail in 0..16 {
        policy += &format!(
            "channel i{rail}: mA raw i16 calibrate polynomial [0 mA, 1.25 mA] every 10 ms
             channel v{rail}: mV raw u16 calibrate polynomial [0 mV, 1.25 mV] every 10 ms
             limit over{rail} on i{rail} {{\n critical > 500 mA\n latch\n on critical do cut({rail})\n }}
             limit sag{rail} on v{rail} {{ warning outside 4 V .. 6 V }}\n"
        );
    }
    (0..4)
        .for_each(|rail| policy += &format!("rule drift{rail} {{ watch when mean(i{rail}, 64 samples) > 300 mA }}\n"));
    let feeds = (0..32).map(|channel| {
        let source = Source::Counts { sensor: channel / 2, register: Register::ALL[usize::from(channel % 2)] };
        Feed { channel: channel.into(), source, period_us: 10_000 }
    });
    let drives = (0..16).map(|output| Drive {
        action: 16,
        arguments: image::digest([output.into()]),
        output,
        level: false,
        pulse_us: 0,
    });
    let (feeds, drives): (Vec<_>, Vec<_>) = (feeds.collect(), drives.collect());
    image_with(&policy, |parts| Parts { feeds: &feeds, drives: &drives, ..parts }.encode().collect())
}

#[test]
fn sixteen_rails_that_fail_at_once_are_all_cut_logged_and_kept() {
    let sensors = (0x40..0x50).map(|address| Sensor { address, configuration: DEFAULT_CONFIGURATION });
    let description = Description {
        sensors: sensors.collect::<Vec<_>>().leak(),
        outputs: &[Output { boot: true, safe: false }; 16],
        healthy: None,
        slots: [32 << 10, 48 << 10].map(|start| Region { start, length: 16 << 10 }),
        ..description(Access::Open)
    };
    let image = sixteen_rails();
    let work = 8 * Image::decode(&image).unwrap().work_words(&table(&image));
    // The figures in docs/board-safety.md, which leave room for four models.
    assert!(4 * image.len() <= 3700 && work <= 3700, "{} {work}", 4 * image.len());
    let mut bench = running_on(description, (14 << 10, work), &image);
    bench.hardware().wire.byte_us = 87;
    (0..16).for_each(|sensor| draw(&mut bench, sensor, OVER));
    bench.run(11);
    assert!((0..16).all(|output| levels(&mut bench, output) == [true, false]));

    bench.run(200);
    assert!(bench.status().unwrap().counters.dropped_reports > 0);
    assert_eq!(bench.ask(adp_board::link::Request::ReadLog { first: 0, count: u32::MAX }), DONE);
    let blocks = bench
        .reports()
        .filter_map(|it| if let Report::Log(it) = it { adp_board::log::Block::decode(it) } else { None });
    let actions = blocks
        .flat_map(|block| block.records())
        .filter(|(_, record)| matches!(record, adp_board::log::Record::Event(it) if it.change.response().is_some()));
    assert_eq!(actions.count(), 16);
    // The least memory also holds a frame in which every sensor has failed.
    bench.hardware().bus.0.iter_mut().for_each(|sensor| sensor.answers = false);
    bench.run(11);
    bench.hardware().wire.byte_us = 0;
    assert_eq!(bench.status().unwrap().blind, 36);
    assert_eq!(bench.reset(adp_board::ResetCause::Power).status().unwrap().outputs, 0);
}
