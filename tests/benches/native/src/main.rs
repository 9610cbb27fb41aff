//! `adp-peers hand|rtlola|r2u2 WORKLOAD CHANNELS FOLDER`: prints the seconds and the number of events as JSON.
//!
//! Each peer has the data in the layout that suits it. Setting it up is not timed.

mod hand;
mod r2u2;
mod rtlola;

use std::path::Path;
use std::time::Instant;

/// The shortest of some runs of what `prepare` gives, and the events that it counts.
fn best<R: FnOnce() -> u64>(runs: usize, prepare: impl Fn() -> R) -> (f64, u64) {
    let timed = (0..runs).map(|_| {
        let (run, start) = (prepare(), Instant::now());
        let events = run();
        (start.elapsed().as_secs_f64(), events)
    });
    timed.min_by(|a, b| a.0.total_cmp(&b.0)).expect("a run")
}

fn main() -> std::io::Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let (is_windows, channels, folder) =
        (args[1] == "windows", args[2].parse().expect("a number"), Path::new(&args[3]));
    let bytes = std::fs::read(folder.join("columns.f64"))?;
    let columns: Vec<f64> = bytes.as_chunks().0.iter().map(|&word| f64::from_ne_bytes(word)).collect();
    let (columns, frames) = (&columns, columns.len() / channels);
    let rows =
        || -> Vec<f64> { (0..columns.len()).map(|at| columns[at % channels * frames + at / channels]).collect() };
    let (seconds, events) = match args[0].as_str() {
        "hand" if !is_windows => best(5, || || hand::limits(columns, frames)),
        "hand" => {
            let rows = &rows();
            best(5, || || hand::windows(rows, channels))
        }
        "rtlola" => {
            let rows = &rows();
            best(2, || rtlola::prepare(is_windows, rows, channels))
        }
        _ => {
            let (rows, specification) = (&rows(), std::fs::read(folder.join("r2u2.bin"))?);
            best(2, || r2u2::prepare(&specification, rows, channels))
        }
    };
    println!("{{\"seconds\": {seconds}, \"events\": {events}}}");
    Ok(())
}
