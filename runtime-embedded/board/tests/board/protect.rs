//! Sampling, time, and the pins.

use adp_board::link::{Mode, Refusal, Report, Request};
use adp_board::sensor_model::Ina260;
use adp_board::sim::Bench;
use adp_board::{Access, Notice, Packer, Reading, ResetCause, Sample};
use adp_embedded::Value;
use adp_embedded::monitor::{Change, Severity};

use crate::rig::*;

#[test]
fn a_board_without_a_table_says_so() {
    let mut bench = Bench::new(description(Access::Open), RAM);
    assert_eq!(bench.status().unwrap().mode, Mode::Unprotected);
    assert_eq!(notices(&bench), [Notice::Boot(ResetCause::Power), Notice::Unprotected]);
    assert_eq!((levels(&mut bench, 0), levels(&mut bench, HEALTHY)), (vec![true], vec![false]));
    assert_eq!(bench.upload(&image(POLICY)), DONE);
    assert_eq!(levels(&mut bench, HEALTHY), [false, true]);
    assert_eq!(bench.ask(Request::SetOutput { output: HEALTHY as u8, level: false }), Some(Err(Refusal::Invalid)));
}

#[test]
fn a_short_cuts_its_own_rail_at_the_third_sample() {
    let mut bench = running();
    draw(&mut bench, 0, OVER);
    bench.run(19);
    assert_eq!(levels(&mut bench, 0), [true]);
    bench.run(12);
    assert_eq!([0, 1, 2].map(|output| levels(&mut bench, output)), [vec![true, false], vec![true], vec![true]]);
    assert!(bench.reports().any(|it| {
        matches!(it, Report::Action { id: 16, arguments } if arguments.iter().eq([Sample::value(0, Value::int(0))]))
    }));
    assert!(notices(&bench).contains(&Notice::Output { output: 0, level: false }));
}

#[test]
fn a_pulse_lasts_its_length_and_leaves_a_cut_rail_cut() {
    let mut bench = running();
    draw(&mut bench, 1, OVER);
    bench.run(100);
    let times: Vec<_> = (bench.reports())
        .filter_map(
            |it| if let Report::Notice { time, notice: Notice::Output { .. } } = it { Some(time) } else { None },
        )
        .collect();
    assert!((50 * MS..52 * MS).contains(&(times[1] - times[0])), "{times:?}");
    assert_eq!(bench.ask(Request::SetOutput { output: 1, level: false }), DONE);
    for current in [NOMINAL, OVER] {
        draw(&mut bench, 1, current);
        bench.run(100);
    }
    assert_eq!(changes(&bench, STUCK).iter().filter(|it| matches!(it, Change::Action { .. })).count(), 2);
    assert_eq!(levels(&mut bench, 1), [true, false, true, false]);
}

#[test]
fn each_feed_is_sampled_at_its_period() {
    let mut bench = running();
    draw(&mut bench, 1, -3);
    assert_eq!(bench.ask(Request::Watch(true)), DONE);
    bench.run(400);
    let frames =
        bench.reports().filter_map(|it| if let Report::Frame { samples, .. } = it { Some(samples) } else { None });
    let samples: Vec<_> = frames.flat_map(|it| it.iter()).collect();
    let count = |channel, reading| samples.iter().filter(|&&it| it == Sample { channel, reading }).count();
    assert_eq!(count(1, Reading::Count(-3i16 as u16)), 40);
    assert_eq!(count(2, Reading::Value(Value::real(5.0))), 40);
    assert_eq!(count(3, Reading::Value(Value::truth(true))), 20);
    assert_eq!(bench.status().unwrap().counters.late_samples, 0);
    bench.hardware().wait(45_000);
    assert_eq!(bench.status().unwrap().counters.late_samples, 2);
}

#[test]
fn setting_the_clock_disturbs_no_timer() {
    let alarm = |dates: &[i64]| {
        let mut bench = running();
        bench.hardware().inputs[0].set(false);
        let start = bench.hardware().uptime_us;
        bench.run(50);
        dates.iter().for_each(|&date| assert_eq!(bench.ask(Request::SetTime(date)), DONE));
        while levels(&mut bench, 2) == [true] {
            bench.poll();
        }
        let (status, waited) = (bench.status().unwrap(), bench.hardware().uptime_us - start);
        assert_eq!(
            status.clock.map(|offset| (offset + status.time) / 1_000_000_000),
            dates.last().map(|it| it / 1_000_000_000)
        );
        assert!((205_000..228_000).contains(&waited), "{waited}");
        events(&bench).into_iter().find(|(_, event)| event.monitor == LATCH_UP).unwrap()
    };
    assert_eq!(alarm(&[]), alarm(&[i64::MAX, i64::MIN, 0, 1_800_000_000_000_000_000]));
}

#[test]
fn a_silent_sensor_blinds_only_its_own_channels() {
    let mut bench = running();
    bench.hardware().bus.0[1].answers = false;
    draw(&mut bench, 0, OVER);
    bench.run(50);
    assert_eq!(changes(&bench, STUCK), [Change::Blind]);
    assert_eq!((levels(&mut bench, 0), bench.status().unwrap().silent_sensors), (vec![true, false], 2));

    // It comes back from a reset of its own, without its limit.
    bench.hardware().bus.0[1] = Ina260::default();
    bench.run(150);
    assert_eq!(changes(&bench, STUCK), [Change::Blind, Change::Sighted]);
    assert!(notices(&bench).ends_with(&[Notice::Sensor { sensor: 1, answers: true }]));
    assert_eq!([6, 7].map(|register| bench.hardware().bus.0[1].register(register)), [0x8001, 2000]);
}

#[test]
fn a_sensor_is_not_read_before_its_first_conversion() {
    let slow = const { &[adp_board::Sensor { address: 0x40, configuration: 0x6727 }; 2] };
    let mut bench =
        running_on(adp_board::Description { sensors: slow, ..description(Access::Open) }, RAM, &image(POLICY));
    // 64 pairs of conversions take 141 ms.
    assert!(!monitor(&mut bench, SHORT).has_seen);
    bench.run(80);
    assert!(monitor(&mut bench, SHORT).has_seen);
}

#[test]
fn an_alert_stays_latched_until_it_is_cleared() {
    let mut bench = running();
    for (current, is_alerting) in [(2000, false), (2001, true), (0, true)] {
        draw(&mut bench, 1, current);
        bench.run(300);
        assert_eq!(bench.hardware().bus.0[1].is_alerting(), is_alerting);
    }
    assert_eq!(bench.ask(Request::ClearAlert { sensor: 1 }), DONE);
    assert!(!bench.hardware().bus.0[1].is_alerting());
}

#[test]
fn the_link_feeds_only_its_own_channels_and_is_asked_again_after_a_reset() {
    let asks = |bench: &mut Bench| {
        bench.heard.clear();
        bench.run(1100);
        bench.reports().any(|it| matches!(it, Report::Resend { .. }))
    };
    let mut bench = running();
    let policy = policy(&mut bench);
    let feed = |bench: &mut Bench, policy, channel, bits| {
        let mut packer = Packer::<16>::default();
        assert!(packer.push(Sample::value(channel, Value(Some(bits)))));
        bench.ask(Request::Samples { boot: 1, policy, samples: packer.samples() })
    };
    assert_eq!(feed(&mut bench, policy, 2, 0), Some(Err(Refusal::Invalid)));
    assert_eq!(feed(&mut bench, !policy, HEAT, 0), Some(Err(Refusal::Mismatch)));
    assert!(asks(&mut bench));
    assert_eq!(feed(&mut bench, policy, HEAT, 71f64.to_bits()), DONE);
    assert_eq!(monitor(&mut bench, HOT).state, Some(Severity::Warning));
    assert_eq!(feed(&mut bench, policy, HEAT, f64::NAN.to_bits()), DONE);
    assert!(monitor(&mut bench, HOT).blind);
    assert!(!asks(&mut bench));
    assert!(asks(&mut bench.reset(ResetCause::Other)));
}
