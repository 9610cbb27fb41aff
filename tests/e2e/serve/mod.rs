//! `adpc serve`, as a process.

mod actions;
mod check;
mod crash;
mod deploy_command;
mod faults;
mod http;
mod recording;
mod seen;
mod time;

use std::net::UdpSocket;

use adp_tests::command::Shell;
use adp_tests::service::{free_port, until};

const POLICY: &str = "channel current: mA every 100 ms
action cut() id 1
limit overcurrent on current {
    critical > 250 mA
    persist 2 samples
    on critical do cut()
}
";

/// Rows of JSON at each tenth of a second in a range.
fn rows(tenths: std::ops::Range<i64>, current: impl Fn(i64) -> i32) -> String {
    tenths.map(|at| format!("{{\"time\":{}.{},\"current\":{}}}\n", at / 10, at % 10, current(at))).collect()
}

/// A source's URL, and what sends a datagram to it.
fn udp() -> (String, impl Fn(&[u8])) {
    let (port, socket) = (free_port(), UdpSocket::bind("127.0.0.1:0").unwrap());
    (format!("udp://127.0.0.1:{port}"), move |bytes: &[u8]| _ = socket.send_to(bytes, ("127.0.0.1", port)).unwrap())
}

fn events(shell: &Shell) -> Vec<String> {
    shell.adpc("journal state --format jsonl").events()
}

/// Waits for an event, and gives all of them.
#[track_caller]
fn events_to(shell: &Shell, last: &str) -> Vec<String> {
    until(last, || Some(events(shell)).filter(|events| events.iter().any(|event| event == last)))
}

/// Waits until the journal has as many events as a run, which they must then be, byte for byte.
#[track_caller]
pub fn journal_is(shell: &Shell, run: &str) {
    let expected = shell.adpc(&format!("run {run} --format jsonl"));
    assert_eq!(expected.status, 0, "{}", expected.stderr);
    let journal = until("the journal has every event", || {
        let journal = shell.adpc("journal state --format jsonl").stdout;
        journal.lines().zip(expected.stdout.lines()).for_each(|(own, expected)| assert_eq!(own, expected));
        (journal.len() >= expected.stdout.len()).then_some(journal)
    });
    assert_eq!(journal, expected.stdout);
    let verified = shell.adpc("journal state --verify");
    assert_eq!(verified.status, 0, "{}", verified.stderr);
}
