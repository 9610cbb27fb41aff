//! Uploads, whole, damaged and interrupted.

use adp_board::image::{Drive, Feed, ImageError, KeptCommand, Parts, Source};
use adp_board::link::{Mode, Refusal, Report, Request};
use adp_board::sim::Bench;
use adp_board::{Access, Notice, ResetCause};

use crate::rig::*;

fn missing(bench: &mut Bench) -> Vec<u16> {
    assert_eq!(bench.ask(Request::Progress), DONE);
    let progress = bench.reports().rev().find_map(|it| if let Report::Progress(it) = it { Some(it) } else { None });
    progress.unwrap().missing().collect()
}

/// Sends only what the board lacks, last chunk first.
fn resume(bench: &mut Bench, image: &[u32]) {
    let requests = Bench::uploading(image);
    assert_eq!(bench.ask(requests[0].clone()), DONE);
    for index in missing(bench).into_iter().rev() {
        assert_eq!(bench.ask(requests[1 + usize::from(index)].clone()), DONE);
    }
    assert_eq!(bench.ask(requests.last().unwrap().clone()), DONE);
}

#[test]
fn a_power_cut_at_any_write_boots_the_old_table_or_the_new() {
    let (old, new) = (image(POLICY), other_image());
    // The spare slot holds a third image, which the upload must erase.
    let mut bench = running_on(description(Access::Open), RAM, &image(&POLICY.replace("70", "71")));
    assert_eq!(bench.upload(&old), DONE);
    let mut booted = [0, 0];
    let scene = |bench: &mut Bench| {
        bench.upload(&new);
        bench.run(5);
    };
    at_every_cut(&mut bench, scene, |dead, after| {
        let status = after.status().unwrap();
        let which = [&old, &new].iter().position(|it| id(it) == status.active.unwrap().image).unwrap();
        booted[which] += 1;
        assert!(
            which == 1
                || !notices(dead).iter().any(|it| matches!(it, Notice::Started { image, .. } if *image == id(&new)))
        );
        draw(after, 0, OVER);
        after.run(40);
        assert_eq!((status.mode, levels(after, 0)), (Mode::Protecting, vec![true, false]));
        if let Some(spare) = status.spare {
            assert_eq!(after.reset(ResetCause::Other).ask(Request::Rollback { image: spare.image }), DONE);
        }
        resume(after, &new);
        assert_eq!(after.status().unwrap().active.unwrap().image, id(&new));
    });
    assert!(booted[0] > 40 && booted[1] > 0, "{booted:?}");
}

#[test]
fn an_upload_is_resumed_after_a_reset() {
    let (mut bench, new) = (running(), other_image());
    let requests = Bench::uploading(&new);
    for (index, request) in requests[..requests.len() - 1].iter().enumerate().filter(|(index, _)| *index != 3) {
        assert_eq!(bench.ask(request.clone()), DONE, "{index}");
    }
    assert_eq!(bench.ask(Request::Commit { image: id(&new) }), Some(Err(Refusal::Incomplete)));
    let mut bench = bench.reset(ResetCause::Power);
    bench.run(10);
    assert_eq!(missing(&mut bench), [2]);
    resume(&mut bench, &new);
    // A command whose answer was lost can be given again.
    assert_eq!(bench.ask(Request::Commit { image: id(&new) }), DONE);
}

#[test]
fn an_unfit_image_is_refused_and_the_old_table_keeps_its_state() {
    let with = |change: fn(Parts) -> Parts| image_with(POLICY, |parts| change(parts).encode().collect());
    let mut damaged = other_image();
    damaged[40] ^= 4;
    const INPUT: Feed = Feed { channel: 3, source: Source::Input { input: 0, inverted: false }, period_us: 1000 };
    const HEALTH: Drive = Drive { action: 16, arguments: 0, output: HEALTHY as u8, level: true, pulse_us: 0 };
    let budget = image_with(&POLICY.replace("at most 2", "at most 120"), |parts| parts.encode().collect());
    let cases = [
        (damaged, ImageError::Checksum),
        (with(|parts| Parts { board: 1, ..parts }), ImageError::Board),
        (with(|parts| Parts { table: &parts.table[1..], ..parts }), ImageError::Table),
        (with(|parts| Parts { table: &[0; 1024], ..parts }), ImageError::Memory),
        (image(&POLICY.replace("8 samples", "600 samples")), ImageError::Memory),
        (with(|parts| Parts { feeds: &[INPUT, INPUT], ..parts }), ImageError::Binding),
        (with(|parts| Parts { feeds: &[Feed { channel: 5, ..INPUT }], ..parts }), ImageError::Binding),
        (with(|parts| Parts { drives: &[HEALTH], ..parts }), ImageError::Binding),
        (
            with(|parts| Parts { commands: &[KeptCommand { identity: 1, place: 9, words: 2 }], ..parts }),
            ImageError::Binding,
        ),
        (with(|parts| Parts { feeds: &[Feed { period_us: 0, ..INPUT }], ..parts }), ImageError::Periods),
        (budget, ImageError::Kept),
    ];
    let mut bench = running();
    for (image, error) in cases {
        assert_eq!(bench.upload(&image), Some(Err(Refusal::Image(error))));
        assert_eq!(bench.status().unwrap().spare, None);
        // An empty window would be blind.
        assert!(!monitor(&mut bench, DRIFT).blind);
    }
    assert_eq!(notices(&bench).iter().filter(|it| matches!(it, Notice::Started { .. })).count(), 1);
    assert_eq!(bench.reset(ResetCause::Power).status().unwrap().active.unwrap().image, id(&image(POLICY)));
}

#[test]
fn damage_in_flash_falls_back_to_the_other_slot_and_then_is_said() {
    let mut bench = running();
    assert_eq!(bench.upload(&other_image()), DONE);
    bench.hardware().flash.bytes[300] ^= 1;
    let mut bench = bench.reset(ResetCause::Power);
    assert_eq!(bench.status().unwrap().active.unwrap().image, id(&image(POLICY)));
    assert!(notices(&bench).contains(&Notice::SlotFailed(0)));
    bench.hardware().flash.bytes[4096 + 300] ^= 1;
    let mut bench = bench.reset(ResetCause::Power);
    assert_eq!(
        (bench.status().unwrap().mode, bench.hardware().outputs[HEALTHY].level()),
        (Mode::Unprotected, Some(false))
    );
    assert!(notices(&bench).ends_with(&[Notice::Unprotected]));
}
