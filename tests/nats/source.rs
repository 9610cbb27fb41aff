//! What the source itself says.

use std::ops::Range;
use std::process::Command;
use std::time::{Duration, UNIX_EPOCH};

use adp_sources::{Framing, News, Setup};
use adp_tests::daemon::certify;
use adp_tests::heard::{Heard, setup};
use async_nats::jetstream::stream::{self, RetentionPolicy};

use crate::server::Server;

fn follow(server: &Server, subject: &str, position: Option<String>) -> Heard {
    Heard::start(&server.address(subject), setup(Framing::Lines, position)).unwrap()
}

fn rows(range: Range<u32>) -> Vec<String> {
    range.map(|row| format!("{{\"time\":{row}}}\n")).collect()
}

/// The next news other than that it is up or down.
fn through_outage(heard: &Heard) -> News {
    std::iter::repeat_with(|| heard.said()).find(|news| !matches!(news, News::Down(_))).unwrap()
}

#[track_caller]
fn is_data(news: News, expected: &str) -> Option<String> {
    let News::Data(arrival) = news else { panic!("{news:?}") };
    assert_eq!(arrival.bytes.escape_ascii().to_string(), expected.as_bytes().escape_ascii().to_string());
    arrival.position
}

#[test]
fn a_backlog_has_the_servers_dates_and_a_position_goes_on() {
    let (server, now) = (Server::new(), || UNIX_EPOCH.elapsed().unwrap().as_nanos() as i64);
    let before = now();
    server.publish("tm.a", rows(0..2000));
    server.publish("tm.b", rows(0..5));
    let (stored, heard, mut arrivals) = (before..now(), follow(&server, "tm.a", None), Vec::new());
    while arrivals.last().is_none_or(|last: &adp_sources::Arrival| last.has_more) {
        let News::Data(arrival) = heard.next() else { panic!("it is up before it has caught up") };
        arrivals.push(arrival);
    }
    assert!(arrivals.iter().all(|arrival| stored.contains(&arrival.at)) && arrivals.len() < 2000);
    assert!(arrivals.iter().flat_map(|it| &it.bytes).eq(rows(0..2000).concat().as_bytes()));

    let long = format!("{{\"a\":\"{}\"}}", "x".repeat(1_000_000));
    server.publish("tm.a", [&b"\xff"[..], long.as_bytes(), long.as_bytes(), b"{}"]);
    for heard in [heard, follow(&server, "tm.a", arrivals.pop().unwrap().position)] {
        heard.complains("message 2006 was dropped: it is not UTF-8");
        heard.gives(format!("{long}\n{long}\n{{}}\n"));
    }
}

#[test]
fn a_server_that_comes_late_and_is_killed_loses_and_doubles_nothing() {
    let mut server = Server::stopped();
    let heard = follow(&server, "", None);
    heard.is_down("cannot connect");
    server.start();
    server.create(-1);
    for row in rows(0..3) {
        server.publish("tm.a", [row.clone()]);
        is_data(through_outage(&heard), &row);
        server.kill();
        heard.is_down("");
        server.start();
    }
}

#[test]
fn a_stream_that_is_made_anew_is_said_and_read_from_its_start() {
    let server = Server::new();
    server.publish("tm.a", rows(0..3));
    let watching = follow(&server, "", None);
    let position = watching.gives(rows(0..3).concat());
    server.recreate(-1);
    server.publish("tm.a", rows(10..15));
    for heard in [watching, follow(&server, "", position)] {
        assert!(matches!(through_outage(&heard), News::Fault(what) if what.contains("made anew")));
        heard.gives(rows(10..15).concat());
    }
}

#[test]
fn a_stream_that_is_restored_from_a_backup_is_read_on_by_time() {
    let mut server = Server::new();
    let copy = |server: &mut Server, from: &str, to: &str| {
        server.kill();
        _ = std::fs::remove_dir_all(server.folder.path().join(to));
        assert!(
            Command::new("cp").args(["-a", from, to]).current_dir(server.folder.path()).status().unwrap().success()
        );
        server.start();
    };
    server.publish("tm.a", rows(0..3));
    copy(&mut server, "store", "backup");
    server.publish("tm.a", rows(3..6));
    let position = follow(&server, "", None).gives(rows(0..6).concat());
    copy(&mut server, "backup", "store");
    server.publish("tm.a", rows(6..12));
    let heard = follow(&server, "", position);
    assert!(matches!(through_outage(&heard), News::Fault(what) if what.contains("has lost message 6")));
    heard.gives(rows(6..12).concat());
}

#[test]
fn a_stream_that_deletes_what_is_read_is_refused() {
    let server = Server::new();
    let config = stream::Config { name: "BRIEF".into(), retention: RetentionPolicy::Interest, ..<_>::default() };
    server.with(async |context| context.create_stream(config).await);
    let start = |name| Heard::start(&server.address("").replace("TM", name), setup(Framing::Lines, None)).unwrap();
    start("BRIEF").is_down("the retention `limits`");
    start("ABSENT").is_down("cannot find the stream");
}

#[test]
fn messages_that_expired_while_nobody_read_are_said() {
    let server = Server::new();
    server.recreate(5);
    server.publish("tm.a", rows(0..3));
    let position = follow(&server, "", None).gives(rows(0..3).concat());
    server.publish("tm.a", rows(3..20));
    for subject in ["", "tm.a"] {
        let heard = follow(&server, subject, position.clone());
        heard.complains("dropped messages 4 to 15 before they were read");
        heard.gives(rows(15..20).concat());
    }
}

#[test]
fn messages_that_expire_behind_a_full_sink_are_said() {
    for subject in ["", "tm.a"] {
        let server = Server::new();
        server.recreate(1000);
        let heard = follow(&server, subject, None);
        assert_eq!(heard.next(), News::Up);
        server.publish("tm.a", rows(0..5000));
        std::thread::sleep(Duration::from_millis(1100));
        let (mut bytes, mut faults) = (Vec::new(), Vec::new());
        while !bytes.ends_with(rows(4999..5000)[0].as_bytes()) {
            match heard.said() {
                News::Data(arrival) => bytes.extend(arrival.bytes),
                other => faults.push(format!("{other:?}")),
            }
        }
        assert!(bytes.len() < rows(0..5000).concat().len() && bytes.ends_with(rows(4000..5000).concat().as_bytes()));
        assert!(faults.iter().any(|fault| fault.contains("to 4000 before they were read")), "{subject}: {faults:?}");
    }
}

#[test]
fn a_hundred_spacecraft_share_a_connection_and_a_full_sink_stalls_no_other() {
    let mut server = Server::new();
    server.kill();
    std::fs::write(server.folder.path().join("few.conf"), "max_connections: 2").unwrap();
    server.spawn("-c few.conf");
    let fleet: Vec<_> = (0..100).map(|n| follow(&server, &format!("tm.{n}"), None)).collect();
    fleet.iter().for_each(|heard| assert_eq!(heard.next(), News::Up));
    server.connect();
    server.publish("tm.0", rows(0..20_000));
    (1..100).for_each(|n| server.publish(&format!("tm.{n}"), rows(n..n + 20)));
    (1..100).for_each(|n| drop(fleet[n as usize].gives(rows(n..n + 20).concat())));
    fleet[0].gives(rows(0..20_000).concat());
}

#[test]
fn one_journal_at_a_time_holds_a_shared_spacecraft() {
    let mut server = Server::new();
    server.shorten_leases();
    server.publish("tm.a", rows(0..1));
    let (address, row) = (server.address("tm.a"), &rows(0..1)[0]);
    let serve = |journal: &str, is_shared| {
        let (spacecraft, journal) = ("Sat 1.*".into(), journal.into());
        Heard::start(&address, Setup { spacecraft, journal, is_shared, ..setup(Framing::Lines, None) }).unwrap()
    };
    let first = serve("first", true);
    is_data(first.next(), row);
    let second = serve("second", true);
    assert_eq!(second.next(), News::Standby("the journal first holds its lease".into()));
    is_data(serve("apart", false).next(), row);

    drop(first);
    let again = serve("first", true);
    is_data(again.next(), row);
    assert_eq!(second.news.recv_timeout(Duration::from_secs(8)).ok(), None, "the lease was not renewed");
    drop(again);
    is_data(second.next(), row);

    server.kill();
    assert!(matches!(through_outage(&second), News::Standby(_)));
}

#[test]
fn tls_and_passwords() {
    let mut server = Server::new();
    server.publish("tm.a", ["{}"]);
    server.kill();
    certify(server.folder.path());
    server.spawn("--tls --tlscert server.pem --tlskey server.key --user ops --pass p/w");
    let (folder, place) = (server.folder.path().display(), format!("127.0.0.1:{}/TM", server.port));
    let start = |address: String| Heard::start(&address, setup(Framing::Lines, None));
    start(format!("nats+tls://ops:p%2Fw@{place}")).unwrap().is_down("UnknownIssuer");
    start(format!("nats+tls://ops:p%2Fw@{place}?ca={folder}/ca.pem")).unwrap().gives("{}\n");

    let address = format!("nats+tls://ops@{place}?ca={folder}/ca.pem&password-file={folder}/password");
    assert!(start(address.clone()).err().unwrap().contains("password: No such file"));
    std::fs::write(format!("{folder}/password"), "wrong\n").unwrap();
    let heard = start(address).unwrap();
    heard.is_down("authorization");
    std::fs::write(format!("{folder}/password"), "p/w\n").unwrap();
    is_data(through_outage(&heard), "{}\n");
}
