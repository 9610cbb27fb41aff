//! The graphs in `tests/onnx` that fit the shared kernels.

use std::fs;

use crate::command::Shell;
use crate::repo;

/// Each one's name, its recording, and one of its reals.
pub const GRAPHS: [[&str; 3]; 9] = [
    ["conv", "wheel.csv", "m.dry"],
    ["dense", "wheel.csv", "m.score"],
    ["forest", "wheel.csv", "m.output_probability[1]"],
    ["graph", "uav.csv", "m.score"],
    ["one_class", "wheel.csv", "m.scores"],
    ["svc", "wheel.csv", "m.output_probability[1]"],
    ["tcn", "wheel.csv", "m.score"],
    ["tree", "wheel.csv", "m.output_probability[1]"],
    ["vae", "wheel.csv", "m.divergence"],
];

/// Copies a graph, the recordings, and as `p.adp` its policy up to the rules, with one that any bit of `signal` may flip.
pub fn prepare(shell: &Shell, name: &str, signal: &str) {
    for path in fs::read_dir(repo("tests/onnx/fixtures")).unwrap().map(|file| file.unwrap().path()) {
        shell.copy(path.file_name().unwrap().to_str().unwrap(), path.clone());
    }
    shell.write("p.adp", policy(name, signal));
}

/// The text of that policy.
pub fn policy(name: &str, signal: &str) -> String {
    let text = fs::read_to_string(repo(&format!("tests/onnx/fixtures/{name}.adp"))).unwrap();
    let model = text.find("model m").unwrap();
    let end = model + text[model..].find(")\n").unwrap();
    format!("{})\nrule bits {{ watch when mod(abs({signal}) * 1e13, 1.7) > 0.85 }}\n", &text[..end])
}

/// Makes `p.adp` ask for integers.
pub fn ask_for_int8(shell: &Shell) {
    shell.write("p.adp", shell.read("p.adp").replacen("inputs:", "precision: int8, inputs:", 1));
}
