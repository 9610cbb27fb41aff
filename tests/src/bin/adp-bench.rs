//! ADP's side of the benchmarks. `tests/benches/run` starts it beside the peers.
//!
//! `adp-bench write|columns|live|table WORKLOAD CHANNELS FRAMES [FOLDER]`, or `adp-bench mission PACKETS FRAMES`.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use adp_compiler::Target;
use adp_runtime::{Batch, Events, Runner, Sample};
use adp_tests::autoencoders;
use adp_tests::drive::{self, Frame};
use adp_tests::workload::{self, PERIOD, Workload};
use serde_json::json;

fn main() -> std::io::Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let number = |index: usize| args[index].parse().expect("a number");
    if args[0] == "mission" {
        mission(number(1), number(2));
        return Ok(());
    }
    let workload = Workload::new(&args[1], number(2), number(3));
    let (artefact, models) = autoencoders::fit(&workload);
    let jit = artefact.jit().expect("native code");
    let (seconds, events) = match args[0].as_str() {
        "write" => {
            autoencoders::save(models, &Path::new(&args[4]).join("policy.adp"))?;
            return write(&workload, Path::new(&args[4]));
        }
        "columns" => {
            let batch = Batch::dense(&workload.times, (0..).zip(workload.columns.iter().map(Vec::as_slice)));
            best(|events| jit.start().batch(&batch, events).expect("a valid batch"))
        }
        "live" => frame_by_frame(&workload, || Box::new(jit.start())),
        _ => frame_by_frame(&workload, || Box::new(artefact.table_engine().expect("a table"))),
    };
    println!("{}", json!({ "seconds": seconds, "events": events }));
    Ok(())
}

/// The shortest of five runs, and the number of events.
fn best(mut run: impl FnMut(&mut Events)) -> (f64, usize) {
    let mut events = Events::default();
    let seconds = (0..5).map(|_| {
        events.clear();
        let start = Instant::now();
        run(&mut events);
        start.elapsed().as_secs_f64()
    });
    (seconds.fold(f64::INFINITY, f64::min), events.len())
}

/// Each frame is filled from a row, as a packet decoder would.
fn frame_by_frame(workload: &Workload, start: impl Fn() -> Box<dyn Runner>) -> (f64, usize) {
    let rows: Vec<f64> =
        (0..workload.times.len()).flat_map(|frame| workload.columns.iter().map(move |column| column[frame])).collect();
    let mut samples: Vec<_> = (0..workload.columns.len() as u32).map(|channel| (channel, Sample::INVALID)).collect();
    best(|events| {
        let mut runner = start();
        for (time, row) in workload.times.iter().zip(rows.chunks(samples.len())) {
            samples.iter_mut().zip(row).for_each(|((_, sample), value)| *sample = Sample::Real(*value));
            runner.frame(*time, &samples, events).expect("a valid frame");
        }
    })
}

fn write(workload: &Workload, folder: &Path) -> std::io::Result<()> {
    fs::write(folder.join("policy.adp"), &workload.policy)?;
    let mut columns = File::create(folder.join("columns.f64"))?;
    workload.columns.iter().try_for_each(|column| columns.write_all(bytemuck::cast_slice(column)))?;
    let mut csv = BufWriter::new(File::create(folder.join("data.csv"))?);
    workload.write_csv(&mut csv)?;
    csv.flush()
}

/// Times checking, building, the JIT, and packets one at a time, with gaps and invalid samples.
fn mission(packets: usize, count: usize) {
    let policy = workload::mission(packets);
    let sources = adp_lang::Sources::single("mission.adp", policy.as_str());
    let (check, _) = best(|_| {
        let mut fleet = adp_compiler::compile_fleet(&sources, Target::Ground, false);
        adp_analysis::gate(&mut fleet, false);
        assert!(fleet[0].1.build.is_some());
    });
    let (build, _) = best(|_| drop(drive::artefact(&policy, Target::Ground).jit()));

    let (mut random, mut frames) = (fastrand::Rng::with_seed(1), vec![(0, vec![(0, Sample::Real(1.0))])]);
    let due = (0..).flat_map(|tick| {
        (0..packets)
            .filter(move |packet| (tick + packet) % workload::mission_period(*packet) == 0)
            .map(move |packet| (tick, packet))
    });
    for (tick, packet) in due.filter(|(tick, packet)| (tick / 300 + packet) % 100 != 0).take(count) {
        let sample = |index: u32| {
            let value = if random.u32(..10_000) == 0 { f64::NAN } else { 19.0 + f64::from(index) + 2.0 * random.f64() };
            (1 + 100 * packet as u32 + index, Sample::Real(value))
        };
        frames.push((tick as i64 * PERIOD + packet as i64 * 1000, (0..100).map(sample).collect()) as Frame);
    }
    let jit = drive::artefact(&policy, Target::Ground).jit().expect("native code");
    let (seconds, events) =
        best(|events| drive::each_frame(&mut jit.start(), &frames, &mut Default::default(), events));
    println!("{}", json!({ "check": check, "build": build, "seconds": seconds, "events": events }));
}
