//! A board with keys.

use adp_board::image::ImageError;
use adp_board::keys::{self, Credentials, Keys};
use adp_board::link::{Refusal, Replay, Request, Wanted};
use adp_board::sim::Bench;
use adp_board::{Access, ResetCause, Samples};

use crate::rig::*;

const SEED: [u8; 32] = [7; 32];
const CUT: Request = Request::SetOutput { output: 0, level: false };

fn signed(mut image: Vec<u32>, seed: &[u8; 32]) -> Vec<u32> {
    keys::sign(bytemuck::cast_slice_mut(&mut image), seed).unwrap();
    image
}

fn keyed() -> Bench {
    running_on(description(Access::Keyed(Keys::of(&SEED))), RAM, &signed(image(POLICY), &SEED))
}

fn again(bench: &mut Bench, frame: &[u8], counter: u64) -> Option<Result<(), Refusal>> {
    bench.hardware().wire.up.extend(frame);
    bench.answer(counter)
}

#[test]
fn only_a_signed_image_runs() {
    let mut bench = keyed();
    let (mut borrowed, old) = (other_image(), signed(image(POLICY), &SEED));
    *borrowed.last_chunk_mut::<16>().unwrap() = *old.last_chunk().unwrap();
    for image in [other_image(), signed(other_image(), &[8; 32]), borrowed] {
        assert_eq!(bench.upload(&image), Some(Err(Refusal::Image(ImageError::Signature))));
        assert_eq!(bench.ask(Request::Rollback { image: id(&image) }), Some(Err(Refusal::Mismatch)));
    }
    assert_eq!(bench.upload(&signed(other_image(), &SEED)), DONE);
}

#[test]
fn a_forged_command_is_refused_and_uses_up_no_counter() {
    let mut bench = keyed();
    let (own, counter) = (bench.credentials.unwrap(), bench.counter);
    for credentials in [None, Some(Credentials { key: [0; 32], ..own }), Some(Credentials { board: 1, ..own })] {
        (bench.credentials, bench.counter) = (credentials, 1 << 60);
        assert_eq!(bench.ask(CUT), Some(Err(Refusal::Forged)));
        assert_eq!(bench.status().unwrap().counter, counter);
    }
    assert_eq!((levels(&mut bench, 0), bench.status().unwrap().counters.denied_commands), (vec![true], 3));
    (bench.credentials, bench.counter) = (Some(own), counter);
    assert_eq!(bench.ask(CUT), DONE);
    assert_eq!(bench.ask(Request::Replay(Replay::Start(Wanted::Kept))), Some(Err(Refusal::Unsupported)));
}

#[test]
fn a_command_or_samples_are_not_taken_twice_even_across_a_reset() {
    let mut bench = keyed();
    let samples = Request::Samples { boot: 1, policy: policy(&mut bench), samples: Samples::default() };
    for request in [samples, Request::SetTime(5)] {
        let (frame, counter) = (bench.send(request), bench.counter);
        assert_eq!(bench.answer(counter), DONE);
        assert_eq!(again(&mut bench, &frame, counter), Some(Err(Refusal::Replayed)));
        assert_eq!(again(&mut bench.reset(ResetCause::Power), &frame, counter), Some(Err(Refusal::Replayed)));
    }
}

#[test]
fn a_command_that_took_effect_before_a_power_cut_is_not_taken_again() {
    let mut bench = keyed();
    let (counter, mut taken) = (bench.counter, 0);
    let scene = |bench: &mut Bench| {
        bench.ask(CUT);
        bench.run(5);
    };
    at_every_cut(&mut bench, scene, |dead, after| {
        if levels(dead, 0) != [true] {
            after.counter = counter;
            assert_eq!(after.ask(CUT), Some(Err(Refusal::Replayed)));
            taken += 1;
        }
    });
    assert!(taken >= 2);
}

#[test]
fn protection_goes_on_while_a_signature_is_checked() {
    let (mut bench, new) = (keyed(), signed(other_image(), &SEED));
    bench.checks = false;
    let mut requests = Bench::uploading(&new);
    let commit = requests.pop().unwrap();
    requests.iter().for_each(|request| assert_eq!(bench.ask(request.clone()), DONE));
    bench.send(commit);
    let counter = bench.counter;
    bench.run(50);
    let check = bench.board.check().unwrap();

    draw(&mut bench, 0, OVER);
    bench.run(400);
    assert_eq!((levels(&mut bench, 0), bench.status().unwrap().counters.late_samples), (vec![true, false], 0));
    // What is being checked cannot be changed.
    for request in &requests[..2] {
        assert_eq!(bench.ask(request.clone()), Some(Err(Refusal::Busy)));
    }
    bench.board.checked(check.run());
    assert_eq!(bench.answer(counter), DONE);
    assert_eq!(bench.status().unwrap().active.unwrap().image, id(&new));
}
