//! The suites that need nothing but this repository, linked as one binary.

mod allowing;
mod arrow_output;
mod artefacts;
mod asserting;
mod attitude;
mod board;
mod carrying;
mod classifiers;
mod command_line;
mod csv;
mod diagnostics;
mod diff;
mod differential;
mod docs;
mod document;
mod editor;
mod evaluation;
mod examples;
mod fleet;
mod format;
mod fuzzed;
mod golden;
mod import;
mod jobs;
mod language;
mod library;
mod limits;
mod long_batches;
mod lowered;
mod lysis;
mod model_batches;
mod models;
mod monitors;
mod onnx;
mod order;
mod packets;
mod past;
mod period;
mod pipeline;
mod project;
mod proofs;
mod raw_limits;
mod report;
mod responses;
mod reuse;
mod review;
mod serve;
mod slips;
mod spreadsheets;
mod storms;
mod tables;
mod testing;
mod thresholds;
mod trace_command;
mod trace_engine;
mod triage;
mod verifiers;
mod why;
mod wire;
mod wiring;
mod zoo;

fn shell() -> adp_tests::command::Shell {
    adp_tests::command::Shell::new(env!("CARGO_BIN_EXE_adpc-under-test"))
}
