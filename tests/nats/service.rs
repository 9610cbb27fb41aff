//! `adpc serve` on a stream, against `adpc run` on the same simulated rows.

use std::time::Duration;

use adp_tests::command::Shell;
use adp_tests::service::until;

use crate::server::Server;

const POLICY: &str = "channel volts: V every 100 ms
channel amps: A every 100 ms
action shed() id 1 { cooldown 20 s }
limit low on volts {
    warning < 7.2 V
    critical < 6.6 V
    persist 3 samples
    on critical do shed()
}
rule drain {
    distress when mean(amps, 2 s) > 1.1 A
    persist 500 ms
}
";

/// Rows ten times a second, with a channel that sometimes goes stale. The last is far out of limits.
fn rows(seed: u64, count: usize) -> Vec<String> {
    let (mut random, mut volts) = (fastrand::Rng::with_seed(seed), 7.5);
    let row = |n: usize| {
        volts = if n + 4 >= count { 1.0 } else { (volts + random.f64() - 0.5).clamp(6.0, 8.5) };
        let amps = if n % 500 < 480 { format!(",\"amps\":{:.2}", 2.0 * random.f64()) } else { String::new() };
        format!("{{\"time\":{}.{},\"volts\":{volts:.2}{amps}}}\n", n / 10, n % 10)
    };
    (0..count).map(row).collect()
}

fn shell() -> Shell {
    let shell = Shell::new(env!("CARGO_BIN_EXE_adpc-under-test"));
    shell.write("p.adp", POLICY);
    shell
}

/// Waits until a journal has the events of one replay of the rows, and no others.
#[track_caller]
fn comes_to_equal(shell: &Shell, journal: &str, rows: &[String]) {
    let expected = shell.write("rows.jsonl", rows.concat()).adpc("run p.adp rows.jsonl --format jsonl");
    assert!(expected.stdout.lines().count() > rows.len() / 30, "{}", expected.transcript());
    until("the journal has every event", || {
        let found = shell.adpc(&format!("journal {journal} --format jsonl")).stdout;
        found.lines().zip(expected.stdout.lines()).for_each(|(found, expected)| assert_eq!(found, expected));
        assert!(found.len() <= expected.stdout.len(), "there are more: {}", &found[expected.stdout.len()..]);
        (found == expected.stdout).then_some(())
    });
}

#[test]
fn killed_200_times_its_journal_equals_one_replay() {
    const EACH: usize = 200;
    let (server, shell, rows) = (Server::new(), shell(), rows(1, 201 * EACH));
    let (words, mut random) =
        (format!("p.adp --source {} --silence wait", server.address("")), fastrand::Rng::with_seed(2));
    let (mut slices, mut journalled, mut advances) = (rows.chunks(EACH), 0, 0);
    for slice in slices.by_ref().take(200) {
        let (backlog, live) = slice.split_at(EACH / 2);
        server.publish("tm.a", backlog.chunks(random.usize(1..20)).map(<[_]>::concat));
        // Some die as they start, and the others with messages on their way.
        let service = shell.spawn("state", &words);
        let service = if random.u8(..5) == 0 { service } else { service.ready() };
        let life = Duration::from_micros(random.u64(..300_000));
        std::thread::scope(|scope| {
            scope.spawn(|| {
                for rows in live.chunks(5) {
                    server.publish("tm.a", [rows.concat()]);
                    std::thread::sleep(life / 16);
                }
            });
            std::thread::sleep(life);
            drop(service);
        });
        let count = shell.adpc("journal state --format jsonl").stdout.lines().count();
        assert!(count >= journalled, "the journal has shrunk");
        advances += usize::from(count > std::mem::replace(&mut journalled, count));
    }
    assert!(advances >= 50, "only {advances} of those that were killed had journalled anything");
    server.publish("tm.a", slices.flatten().cloned());
    let _service = shell.serve(&words);
    comes_to_equal(&shell, "state", &rows);
    println!("{advances} of 200 had journalled events; there are more than {journalled}");
}

#[test]
fn it_outlasts_its_server() {
    let (mut server, shell, rows) = (Server::new(), shell(), rows(3, 3000));
    let service = shell.serve(&format!("p.adp --source {} --silence wait", server.address("tm.a")));
    for part in rows.chunks(1000) {
        service.status_when("the source is up", |status| status["sources"][0]["state"] == "up");
        server.publish("tm.a", part.iter().cloned());
        server.kill();
        service.status_when("the source is down", |status| status["sources"][0]["state"] == "down");
        server.start();
    }
    comes_to_equal(&shell, "state", &rows);
    shell.entry("cannot connect");
}

#[test]
fn two_instances_share_a_fleet_and_a_third_stands_by() {
    let (server, shell, names) = (Server::new(), shell(), ["sat1", "sat2", "sat3", "sat4"]);
    let tables = names.map(|name| format!("[spacecraft.{name}]\n")).concat();
    let source = server.address("tm.{spacecraft}");
    shell.write("fleet.toml", format!("policy = 'p.adp'\nsource = '{source}'\nsilence = 'wait'\n{tables}"));
    let fleet: Vec<_> = names.iter().zip(10..).map(|(name, seed)| (*name, rows(seed, 1000))).collect();
    fleet.iter().for_each(|(name, rows)| server.publish(&format!("tm.{name}"), rows.iter().cloned()));

    let [one, _two] =
        [("one", 1), ("two", 2)].map(|(state, k)| shell.spawn(state, &format!("fleet.toml --share {k}/2")).ready());
    let has = |state: &str, name: &str| shell.path(state).join(name).exists();
    let (first, second): (Vec<_>, Vec<_>) = fleet.iter().partition(|(name, _)| has("one", name));
    assert!(first.len() == 2 && fleet.iter().all(|(name, _)| has("one", name) != has("two", name)));
    for (state, share) in [("one", &first), ("two", &second)] {
        share.iter().for_each(|(name, rows)| comes_to_equal(&shell, &format!("{state} --spacecraft {name}"), rows));
    }

    let spare = shell.spawn("spare", "fleet.toml --share 1/2").ready();
    for (name, _) in &first {
        let state = || spare.get(&format!("/api/spacecraft/{name}"))["sources"][0]["state"].clone();
        until("the spare stands by", || (state() == "standby").then_some(()));
        assert_eq!(shell.adpc(&format!("journal spare --spacecraft {name} --format jsonl")).stdout, "");
    }
    drop(one);
    first.iter().for_each(|(name, rows)| comes_to_equal(&shell, &format!("spare --spacecraft {name}"), rows));
}
