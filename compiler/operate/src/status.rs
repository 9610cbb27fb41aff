//! A board's status in words.

use std::fmt::Write;

use adp_board::link::{Counters, Mode, Status, Stored};
use adp_board_file::BoardFile;
use adp_link::words::{level, output_name, sensor_name};
use adp_runtime::report::counted;
use adp_runtime::telemetry::{Clock, Seconds};
use adp_runtime::{Program, Severity};

/// A status, with the names in the board's file if that is the one that the firmware was made from.
pub fn describe(status: &Status, board: &BoardFile) -> String {
    let (board, mut text) = (Some(board).filter(|it| it.identity() == status.board), String::new());
    let mut row = |name: &str, value: &str| _ = writeln!(text, "{name:9}{value}");
    let name = board.map(|it| format!("{}, ", it.name)).unwrap_or_default();
    let access =
        if status.keyed { format!("with a key, at counter {}", status.counter) } else { "without a key".into() };
    row("board", &format!("{name}{:016x}, {access}", status.board));
    let mode = match status.mode {
        Mode::Protecting => "protecting",
        Mode::Unprotected => "UNPROTECTED: no table runs",
        Mode::Replaying => "UNPROTECTED: it is replaying telemetry",
    };
    row("mode", mode);
    let date = status
        .clock
        .map_or("the date is not set".into(), |it| Clock::Dates.show(status.time.saturating_add(it)).to_string());
    row("time", &format!("{} s, in boot {}; {date}", Seconds(status.time), status.boot));
    let stored = |it: Option<Stored>| {
        it.map_or("none".into(), |it| format!("image {:08x}, policy {:016x}", it.image, it.policy))
    };
    row("table", &stored(status.active));
    row("spare", &stored(status.spare));
    if status.active.is_some() {
        let worst = status.worst.map_or("none in alarm".into(), |worst| format!("worst {}", worst.name()));
        row("monitors", &format!("{}, {worst}, {} blind", status.monitors, status.blind));
    }
    let outputs = (0..board.map_or(0, |it| it.outputs.len()))
        .map(|index| format!("{} {}", output_name(board, index), level(status.outputs >> index & 1 != 0)));
    row("outputs", &board.map_or_else(|| format!("{:#b}", status.outputs), |_| listed(outputs)));
    let silent = (0..16).filter(|index| status.silent_sensors >> index & 1 != 0);
    let silent = silent.map(|index| format!("{} does not answer", sensor_name(board, index)));
    row("faults", &listed(silent.chain(faults(&status.counters))));
    row("log", &counted(status.log.1.saturating_sub(status.log.0).into(), "block"));
    text
}

fn listed(items: impl Iterator<Item = String>) -> String {
    items.reduce(|all, next| format!("{all}, {next}")).unwrap_or("none".into())
}

fn faults(counters: &Counters) -> impl Iterator<Item = String> {
    let counts = [
        (counters.dropped_reports, "dropped report"),
        (counters.damaged_frames, "damaged frame"),
        (counters.denied_commands, "denied command"),
        (counters.late_samples, "late sample"),
        (counters.failed_readings, "failed reading"),
        (counters.corruptions, "corruption"),
        (counters.storage_faults, "storage fault"),
    ];
    counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count.into(), noun))
}

/// A line for each monitor. One that cannot judge is never called nominal.
pub fn describe_monitors(statuses: &[adp_runtime::Status], program: &Program) -> String {
    let width = program.monitors.iter().map(|it| it.name.len()).max().unwrap_or(0);
    let line = |(monitor, status): (&adp_runtime::program::Monitor, &adp_runtime::Status)| {
        let flags = [
            (!status.has_seen, "never seen"),
            (status.has_seen && status.blind, "blind"),
            (status.inhibited, "inhibited"),
            (status.disabled, "disabled"),
        ];
        let flags = flags.into_iter().filter_map(|(holds, word)| holds.then_some(word));
        let words: Vec<_> = status.state.map(Severity::name).into_iter().chain(flags).collect();
        format!("  {:width$}  {}\n", monitor.name, if words.is_empty() { "nominal".into() } else { words.join(", ") })
    };
    program.monitors.iter().zip(statuses).map(line).collect()
}
