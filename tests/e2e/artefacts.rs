//! Nothing is trusted at load.

use adp_compiler::Target;
use adp_embedded::Value;
use adp_embedded::table::{self, Interpreter, Table, TableError};
use adp_runtime::{Artefact, Events, Program, report};
use adp_tests::model::{generate, telemetry};
use adp_tests::{drive, repo};
use fastrand::Rng;

use crate::shell;

fn lysis(target: Target) -> Vec<u8> {
    let path = repo("policies/lysis_motor.adp");
    let sources = adp_project::load(&path, std::fs::read_to_string(&path).unwrap(), None, |_| None);
    adp_compiler::compile(&sources, target, &Default::default()).build.unwrap().artefact()
}

#[test]
fn every_cut_and_every_flipped_bit_is_refused() {
    for bytes in [lysis(Target::Ground), lysis(Target::Samd21)] {
        assert!(Artefact::from_bytes(&bytes).is_ok());
        let cut = (1..bytes.len()).map(|length| bytes[..length].to_vec());
        let flipped = (0..8 * bytes.len()).map(|bit| {
            let mut bytes = bytes.clone();
            bytes[bit / 8] ^= 1 << (bit % 8);
            bytes
        });
        for damaged in cut.chain(flipped).chain([[&bytes[..], &[0]].concat()]) {
            assert!(Artefact::is_meant(&damaged) && Artefact::from_bytes(&damaged).is_err(), "{damaged:?}");
        }
    }
}

#[test]
fn adpc_says_why_an_artefact_is_refused() {
    let (shell, mut said) = (shell(), String::new());
    shell.copy("d.csv", repo("policies/recordings/lysis_simulated.csv"));
    for (name, bytes) in [("ground", lysis(Target::Ground)), ("board", lysis(Target::Samd21))] {
        let flipped = |at: usize| [&bytes[..at], &[bytes[at] ^ 2], &bytes[at + 1..]].concat();
        for (how, damaged) in
            [("cut", bytes[..100].to_vec()), ("magic", flipped(0)), ("version", flipped(4)), ("body", flipped(100))]
        {
            let outcome = shell.write(&format!("{name}-{how}"), damaged).adpc(&format!("run {name}-{how} d.csv"));
            assert_eq!((outcome.status, outcome.stdout.as_str()), (2, ""));
            said += &outcome.stderr;
        }
    }
    insta::assert_snapshot!(said);
}

#[test]
fn a_table_is_refused_with_another_policy_s_names_or_too_little_memory() {
    let (board, ground) = (lysis(Target::Samd21), lysis(Target::Ground));
    let table = &board[..board.len() - ground.len()];
    let other = drive::artefact_bytes("channel x: V\nlimit m on x { warning > 1 V }", Target::Ground);
    assert_eq!(Artefact::from_bytes(&[table, &other].concat()).unwrap_err(), adp_runtime::LoadError::Mismatch);

    let table =
        Table::verify(table.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect::<Vec<_>>()).unwrap();
    assert_eq!(Interpreter::new(table.clone(), vec![0; table.memory_words() - 1]).unwrap_err(), TableError::Memory);
}

#[test]
fn a_board_is_told_the_id_and_the_arguments_of_an_action() {
    let policy = "channel x: V stale never\naction a() id 3\naction set(n: int, to: mV) id 0x1880
        rule m { warning when x > 1 V on nominal do a() on warning do set(-7, 1.5 V) }";
    let table = adp_compiler::table(drive::artefact(policy, Target::Ground).program()).unwrap().table;
    let (mut memory, mut commands) = ([0; 16], Vec::new());
    let mut interpreter = Interpreter::new(Table::verify(&table[..]).unwrap(), &mut memory[..]).unwrap();
    let note = |event: table::Event, _: &table::View| {
        commands.extend(event.command.map(|it| (it.id, it.args().collect::<Vec<_>>())))
    };
    interpreter.frame(0, [(0, Value::real(2.0))], note).unwrap();
    assert_eq!(commands, [(0x1880, vec![-7i64 as u64, 1500f64.to_bits()])]);
}

/// A random policy that fits a table, and frames for it.
fn specimen(random: &mut Rng) -> (Artefact, Vec<drive::Frame>) {
    let policy = std::iter::repeat_with(|| generate::policy(random)).find(|policy| !policy.ground_only).unwrap();
    let mut frames = telemetry::for_engines(&policy, &telemetry::merge(&telemetry::rows(random, &policy)));
    frames.truncate(60);
    match random.u8(..4) {
        0 => (adp_tests::model::fitted::with_models(&policy.text, Target::Ground, random).1, frames),
        _ => (drive::artefact(&policy.text, Target::Ground), frames),
    }
}

/// The checksum is mended after each mutation, so that the verifier and the interpreter are what is tried.
#[test]
fn a_fuzzed_table_never_panics_the_interpreter() {
    let (random, mut ran, mut refused) = (&mut Rng::with_seed(1), 0, 0);
    for _ in 0..200 {
        let (artefact, frames) = specimen(random);
        let sound = adp_compiler::table(artefact.program()).unwrap().table;
        for _ in 0..200 {
            let mut words = sound.clone();
            for _ in 0..random.usize(1..4) {
                let (at, other) = (random.usize(..words.len()), words[random.usize(..words.len())]);
                words[at] =
                    [words[at] ^ 1 << random.u32(..32), words[at].wrapping_add(1), other, random.u32(..), 0, u32::MAX]
                        [random.usize(..6)];
            }
            let (sum, body) = words.split_last_mut().unwrap();
            *sum = table::checksum(body);
            let Ok(mut interpreter) = Table::verify(&words).and_then(|table| Interpreter::new(table, vec![0; 2048]))
            else {
                refused += 1;
                continue;
            };
            for (time, samples) in &frames {
                let samples = samples.iter().map(|(channel, sample)| (*channel, sample.value()));
                _ = interpreter
                    .frame(*time, samples, |event, _| event.command.iter().flat_map(|it| it.args()).for_each(drop));
            }
            assert_eq!(interpreter.statuses().count(), artefact.program().monitors.len());
            ran += 1;
        }
    }
    assert!(ran > 5_000 && refused > 5_000, "{ran} ran, {refused} refused");
}

#[test]
fn a_fuzzed_program_never_panics_the_ground_engine() {
    let (random, mut ran) = (&mut Rng::with_seed(2), 0);
    for _ in 0..100 {
        let (artefact, frames) = specimen(random);
        let sound = serde_json::to_value(&**artefact.program()).unwrap();
        for _ in 0..30 {
            let mut parts = sound.clone();
            let mut numbers = Vec::new();
            collect_numbers(&mut parts, &mut numbers);
            let number = numbers.swap_remove(random.usize(..numbers.len()));
            *number = [random.i64(0..50), random.i64(0..50), number.as_i64().unwrap_or(0) ^ 1, -1, i64::MAX]
                [random.usize(..5)]
            .into();
            let Some(program) = serde_json::from_value(parts).ok().and_then(|parts| Program::new(parts).ok()) else {
                continue;
            };
            let artefact = Artefact::from_bytes(&program.to_bytes()).unwrap();
            let mut events = Events::default();
            drive::one_batch(&mut artefact.jit().unwrap().start(), &frames, &mut Default::default(), &mut events);
            events.iter().for_each(|event| _ = report::explain(&program, &event));
            ran += 1;
        }
    }
    assert!(ran > 1_000, "{ran} ran");
}

fn collect_numbers<'a>(value: &'a mut serde_json::Value, numbers: &mut Vec<&'a mut serde_json::Value>) {
    match value {
        serde_json::Value::Array(items) => items.iter_mut().for_each(|item| collect_numbers(item, numbers)),
        serde_json::Value::Object(fields) => fields.values_mut().for_each(|field| collect_numbers(field, numbers)),
        number if number.is_number() => numbers.push(number),
        _ => {}
    }
}
