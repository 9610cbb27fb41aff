//! ONNX graphs as layers of the shared kernels: on a board, in integers, and from damaged files.

use std::fs;

use adp_embedded::model::Network;
use adp_embedded::model::network::put_head;
use adp_lang::onnx::{Compared, Engine, Layout, Request};
use adp_models::import::lower;
use adp_tests::command::Shell;
use adp_tests::lowered::{GRAPHS, ask_for_int8, prepare};
use adp_tests::repo;

fn prepared(name: &str, signal: &str) -> Shell {
    let shell = crate::shell();
    prepare(&shell, name, signal);
    shell
}

/// `events` runs both engines, and compares what they print.
fn engines_agree(shell: &Shell, recording: &str) {
    assert!(!shell.events(&format!("p.adp {recording}")).is_empty(), "{}", shell.read("p.adp"));
}

fn refusal(shell: &Shell, words: &str) -> String {
    let outcome = shell.adpc(words);
    assert_ne!(outcome.status, 0, "{}", outcome.transcript());
    outcome.transcript()
}

fn trace(shell: &Shell, recording: &str, signal: &str) -> Vec<f64> {
    let traced = shell.adpc(&format!("trace p.adp {recording} --signal {signal}"));
    assert_eq!(traced.status, 0, "{}", traced.transcript());
    traced
        .stdout
        .lines()
        .filter_map(|line| line.split_once(',')?.1.parse().ok().filter(|it: &f64| !it.is_nan()))
        .collect()
}

#[test]
fn both_engines_give_the_same_bits() {
    for [name, recording, signal] in GRAPHS {
        engines_agree(&prepared(name, signal), recording);
    }
}

#[test]
fn a_board_takes_what_fits_and_says_what_it_lacks() {
    let shell = prepared("conv", "m.dry");
    for name in ["conv", "dense", "forest", "svc", "tree"] {
        let built = shell.adpc(&format!("build {name}.adp --target samd21 -o board"));
        assert_eq!(built.status, 0, "{}", built.transcript());
    }
    let board = fs::read_to_string(repo("runtime-embedded/board-file/boards/samd21.toml")).unwrap();
    for feature in ["networks", "transcendental"] {
        shell.write("b.toml", board.replace(&format!(", \"{feature}\""), ""));
        let said = refusal(&shell, "check conv.adp --board b.toml");
        assert!(said.contains(&format!("needs the feature `{feature}`")), "{said}");
    }
    let said = refusal(&shell, "check lstm.adp --target samd21");
    assert!(said.contains("runs only on the ground: node ") && said.contains("no shared kernel does this"), "{said}");
}

#[test]
fn a_score_names_the_input_that_it_is_mostly_from() {
    let said = prepared("dense", "m.score").adpc("run dense.adp wheel.csv --engine table").stdout;
    assert!(said.contains("m.score is mostly from "), "{said}");
}

#[test]
fn int8_is_calibrated_and_pinned_and_stays_near_f32() {
    for (name, signal) in [("dense", "m.score"), ("vae", "m.score")] {
        let shell = prepared(name, signal);
        let reals = trace(&shell, "wheel.csv", signal);
        ask_for_int8(&shell);
        assert!(refusal(&shell, "check p.adp").contains("`m` has not been fitted"));
        // The fault, which comes later, is far outside these samples.
        let said = shell.adpc("fit p.adp wheel.csv --between 0 109").transcript();
        assert!(said.contains("`score` differs from `f32` by "), "{said}");
        assert!(shell.read("p.models/models.lock").contains("int8_loss = "));
        let integers = trace(&shell, "wheel.csv", signal);
        assert!(integers != reals && integers.len() == reals.len() && reals.len() > 100);
        for (integer, real) in integers.iter().zip(&reals) {
            assert!((integer - real).abs() < 0.01 + 0.02 * real, "{name}: {integer} for {real}");
        }
        engines_agree(&shell, "wheel.csv");
        shell.write("p.adp", shell.read("p.adp").replace("3000", "3001"));
        assert!(refusal(&shell, "check p.adp").contains("has changed since it was fitted"));
    }
}

#[test]
fn an_input_that_was_constant_in_calibration_keeps_its_weights() {
    let shell = prepared("dense", "m.score");
    let reals = trace(&shell, "wheel.csv", "m.score");
    let rows: String = (0..200).map(|time| format!("{time},{},150,2\n", 3_000 + time % 17 * 20)).collect();
    ask_for_int8(&shell);
    let fitted = shell.write("still.csv", format!("time,speed,current,vibration\n{rows}")).adpc("fit p.adp still.csv");
    assert_eq!(fitted.status, 0, "{}", fitted.transcript());
    for (integer, real) in trace(&shell, "wheel.csv", "m.score").iter().zip(reals) {
        assert!((integer - real).abs() < 0.01 + 0.02 * real, "{integer} for {real}");
    }
}

#[test]
fn int8_is_refused_where_it_would_change_nothing() {
    for (name, signal, said) in
        [("tree", "m.output_label", "is for dense layers"), ("lstm", "m.score", "cannot be `int8`")]
    {
        let shell = prepared(name, signal);
        ask_for_int8(&shell);
        let found = refusal(&shell, "fit p.adp wheel.csv");
        assert!(found.contains(said), "{found}");
    }
}

#[test]
fn a_damaged_graph_is_refused_or_gives_sound_networks() {
    let random = &mut fastrand::Rng::with_seed(1);
    let rebuilt = Some(Compared::Reconstruction("rebuilt".into()));
    for (name, window, compared) in
        [("dense", 8, rebuilt), ("tree", 2, None), ("forest", 2, None), ("svc", 2, None), ("one_class", 2, None)]
    {
        let sound = fs::read(repo(&format!("tests/onnx/fixtures/{name}.onnx"))).unwrap();
        let request = Request { window, inputs: 3, layout: Layout::Flat, state: Vec::new(), compared };
        let mut refused = 0;
        for _ in 0..150 {
            let mut bytes = sound.clone();
            let place = random.usize(..bytes.len());
            bytes[place] = [0, 1, 127, bytes[place] ^ 1, random.u8(..)][random.usize(..5)];
            let Ok(Engine::Layers(results)) = lower(&bytes, &request).map(|it| it.engine) else {
                refused += 1;
                continue;
            };
            for layers in results {
                let mut words = Vec::new();
                put_head(&mut words, window, 1, &[0; 3], &[[0.0, 1.0]; 3]);
                words.extend(layers);
                assert!(Network::new(&words).is_some_and(|it| it.is_well_formed()), "{name}, byte {place}");
            }
        }
        assert!((1..150).contains(&refused), "{name}: {refused}");
    }
}
