//! The firmware on its own clock, sampling modelled sensors.

use std::fmt::Write;
use std::time::Duration;

use adp_board::Notice;
use adp_board::image::ImageError;
use adp_board::keys::{self, Keys};
use adp_board::link::{Counters, Mode, Refusal, Report};
use adp_board_file::{BoardFile, built_in};
use adp_link::{LinkError, Upload};
use adp_qemu::Emulator;
use adp_runtime::Artefact;
use adp_tests::command::Shell;
use adp_tests::repo;
use adp_wiring::{Board, Wiring};

use crate::machine::{Machine, eventually};
use crate::{emulator, replay, shell};

const SEED: &[u8; 32] = b"The board suite, and no mission.";
/// The pins of the first outputs in the emulator's file.
const RAILS: [u8; 3] = [4, 5, 6];
/// What the deepest path that is measured must leave, for the interrupt of a real link.
const SPARE_STACK_BYTES: usize = 128;

const TWO_RAILS: &str = r#"
channel current: mA from "INA0/current" every 100 ms
channel voltage: V from "INA1/voltage" every 100 ms
channel wanted: bool from "IN0" every 100 ms
action cut_power(rail: int) id 16
limit short on current {
    critical > 400 mA
    persist 3 samples
    latch
    on critical do cut_power(0)
}
rule latch_up {
    critical when not wanted and voltage > 3 V
    persist 500 ms
    on critical do cut_power(1)
}"#;

/// The image of `p.adp` for the emulator, unsigned.
fn image(shell: &Shell) -> Vec<u8> {
    let built = shell.adpc("build p.adp --target samd21 -o artefact");
    assert_eq!(built.status, 0, "{built:?}");
    let artefact = Artefact::from_bytes(&std::fs::read(shell.path("artefact")).unwrap()).unwrap();
    let board = Board { file: BoardFile::parse(built_in("emulator").unwrap()).unwrap(), strict: true };
    let wiring = Wiring::new(artefact.program(), &board).unwrap();
    wiring.image(artefact.program(), artefact.table().unwrap().words(), &board.file).unwrap()
}

fn rails(machine: &mut Machine) -> [Option<bool>; 3] {
    RAILS.map(|pin| machine.pin(pin))
}

#[test]
fn a_sample_cuts_a_rail_and_the_table_and_the_cut_survive_a_reset() {
    let bench = |milliamperes, wanted| format!("sensor 0 5000 {milliamperes}\nsensor 1 5000 10\ninput 0 {wanted}");
    let mut machine = Machine::start(&emulator(), shell(), &bench(400, 1));
    let first = machine.status_when("it boots", |it| it.mode == Mode::Unprotected);
    let upload = Upload::new(image(machine.shell.write("p.adp", TWO_RAILS))).unwrap();
    machine.shell.write("board.toml", built_in("emulator").unwrap());
    let sent = machine.shell.adpc(&format!("board upload p.adp --board board.toml --port {}", machine.port));
    assert_eq!(sent.status, 0, "{sent:?}");
    let seeing = machine.status_when("it sees", |it| it.mode == Mode::Protecting && it.blind == 0);
    let later = machine.status_when("a second has passed", |it| it.time > seeing.time + 1_000_000_000);
    assert_eq!((later.worst, rails(&mut machine)), (None, [Some(true); 3]));

    machine.set_bench(&bench(402, 1));
    eventually("the short is cut", || (rails(&mut machine) == [Some(false), Some(true), Some(true)]).then_some(()));

    // With the fault gone, only what was saved can keep the rail off and the alarm up.
    machine.status_when("the cut is reported", |it| it.worst.is_some());
    machine.set_bench(&bench(0, 1));
    machine.reset();
    let again = machine.status_when("it sees again", |it| it.boot == first.boot + 1 && it.blind == 0);
    assert_eq!((again.active, again.worst), (Some(upload.stored), Some(adp_runtime::Severity::Critical)));
    assert_eq!(rails(&mut machine), [Some(false), Some(true), Some(true)]);

    // One sensor falls silent, and the other goes on.
    machine.set_bench("sensor 1 5000 10\ninput 0 0");
    eventually("the latch-up is cut", || (rails(&mut machine) == [Some(false), Some(false), Some(true)]).then_some(()));
    machine.status_when("the silence is reported", |it| (it.silent_sensors, it.blind) == (1, 1));
}

/// A shell with `full.adp` as `p.adp`, its models fitted on `d.csv`.
fn full() -> Shell {
    let (shell, mut random, mut csv) = (shell(), fastrand::Rng::with_seed(1), String::from("time"));
    (0..16).for_each(|sensor| _ = write!(csv, ",INA{sensor}/current,INA{sensor}/voltage"));
    for tenth in 0..400 {
        _ = write!(csv, "\n{}", f64::from(tenth) / 10.0);
        (0..16).for_each(|_| _ = write!(csv, ",{},9600", random.u32(76..85)));
    }
    let fitted = shell.write("d.csv", csv).copy("p.adp", repo("tests/board/full.adp")).adpc("fit p.adp d.csv");
    assert_eq!(fitted.status, 0, "{fitted:?}");
    shell
}

#[test]
fn the_full_policy_gives_the_same_events() {
    let shell = full();
    shell.write("faulty.csv", shell.read("d.csv").replace(",84,", ",3000,"));
    let events = replay::events(&shell, "p.adp faulty.csv").join("\n");
    assert!(events.contains("unusual alarm") && events.contains("overload action cut_power"), "{events}");
}

#[test]
fn the_full_policy_fits_in_32_kib_and_protects_while_a_signature_is_checked() {
    let firmware = std::env::var_os("ADP_FLIGHT_FIRMWARE").expect("tests/board/run sets ADP_FLIGHT_FIRMWARE");
    let bench = |first| {
        let line = |sensor| format!("sensor {sensor} 12000 {}\n", if sensor == 0 { first } else { 100 });
        (0..16).map(line).collect::<String>()
    };
    let mut machine = Machine::start(&Emulator::find(None, Some(firmware.into())).unwrap(), full(), &bench(100));
    let unsigned = image(&machine.shell);
    let [good, forged] = [SEED, &[0; 32]].map(|seed| {
        let mut bytes = unsigned.clone();
        keys::sign(&mut bytes, seed).unwrap();
        Upload::new(bytes).unwrap()
    });
    let mut client = machine.client();
    client.connect(Some(Keys::of(SEED).command)).unwrap();
    let is_forged = |outcome| matches!(outcome, Err(LinkError::Refused(Refusal::Image(ImageError::Signature))));
    assert!(is_forged(client.upload(&forged, |_| {}).map(drop)));
    client.upload(&good, |_| {}).unwrap();
    let before = eventually("the windows are full", || Some(client.status().unwrap()).filter(|it| it.blind == 0));

    // The deepest stack is that of a step with models and events, on top of a check. Checks are repeated while the
    // sensor swings, so that some step meets the deepest part of one.
    let other = {
        let mut bytes = image(machine.shell.write("p.adp", TWO_RAILS));
        keys::sign(&mut bytes, &[0; 32]).unwrap();
        Upload::new(bytes).unwrap()
    };
    let (mut events, mut is_cut, mut quickest) = (0, false, i64::MAX);
    for round in 0..8 {
        client.call(&other.begin()).unwrap();
        other.chunks().iter().for_each(|chunk| client.call(chunk).unwrap());
        let start = client.status().unwrap().time;
        machine.set_bench(&bench(if round % 2 == 0 { 15_000 } else { 100 }));
        assert!(is_forged(client.call_for(&other.commit(), |report| {
            events += u32::from(matches!(report, Report::Event { .. }));
            is_cut |= matches!(report, Report::Notice { notice: Notice::Output { output: 0, level: false }, .. });
            false
        })));
        quickest = quickest.min(client.status().unwrap().time - start);
        while client.listen(Duration::from_millis(50)).unwrap().is_some() {}
    }
    assert!(events >= 4 && is_cut && machine.pin(RAILS[0]) == Some(false), "{events} events during checks");
    let after = client.status().unwrap();
    assert_eq!((after.boot, after.active), (before.boot, Some(good.stored)));
    let Counters { late_samples, failed_readings, corruptions, storage_faults, .. } = after.counters;
    assert_eq!([late_samples, failed_readings, corruptions, storage_faults], [0; 4], "{after:?}");

    let (used, room) = machine.stack();
    println!("an image of {} bytes, and {used} of {room} bytes of stack", unsigned.len());
    println!("a check takes {} ms beside that policy", quickest / 1_000_000);
    assert!(used + SPARE_STACK_BYTES <= room);
}
