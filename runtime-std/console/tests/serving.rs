//! The console on a fake service, which can hang and flood on cue.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::{Arc, Mutex, OnceLock, RwLock};
use std::time::Duration;

use adp_console::{Console, Settings};
use adp_serve::api::*;
use serde_json::{Value, json};
use tempfile::TempDir;

const ODD: &str = "odd \"one\"\n";

/// Only `well` has entries.
#[derive(Default)]
struct Fake {
    journal: Mutex<Vec<Entry>>,
    listener: OnceLock<Listener>,
    /// The spacecraft `ODD` hangs while this is locked.
    hang: RwLock<()>,
}

impl Fake {
    fn append(&self, count: usize) {
        for _ in 0..count {
            let mut journal = self.journal.lock().unwrap();
            let (id, text) = (journal.len() as i64 + 1, "x".repeat(2000));
            journal.push(Entry { id, wall: String::new(), kind: Kind::Note, folded: false, text, detail: Value::Null });
            assert!(self.listener.get().unwrap()("well", journal.last().unwrap()));
        }
    }
}

impl Control for Fake {
    fn spacecraft(&self) -> Vec<String> {
        vec![ODD.into(), "well".into()]
    }

    fn status(&self, name: &str) -> Result<Status, Refusal> {
        drop((name == ODD).then(|| self.hang.read()));
        let counters = Counters { latency: [1, 0, 2, 0, 0, 0, 0, 0, 0, 4], ..Counters::default() };
        Ok(Status { name: name.into(), contact: Contact::Yes, counters, ..Status::default() })
    }

    fn entries(&self, _: &str, query: &Query) -> Result<Vec<Entry>, Refusal> {
        let (journal, limit) = (self.journal.lock().unwrap(), query.limit.unwrap() as usize);
        let first = query.after.map_or(journal.len().saturating_sub(limit), |after| after as usize);
        Ok(journal.iter().skip(first).take(limit).cloned().collect())
    }

    fn listen(&self, listener: Listener) {
        assert!(self.listener.set(listener).is_ok());
    }

    fn command(&self, _: &str, _: &str, _: Command) -> Result<String, Refusal> {
        Err(Refusal::Invalid("no commands".into()))
    }

    fn plot(&self, _: &str, _: i64) -> Result<Plot, Refusal> {
        Err(Refusal::NotFound("no plots".into()))
    }
}

fn with_console(test: impl FnOnce(&Fake, &str)) {
    with_console_on("127.0.0.1:0", test);
}

fn with_console_on(listen: &str, test: impl FnOnce(&Fake, &str)) {
    let (folder, fake) = (TempDir::new().unwrap(), Arc::new(Fake::default()));
    let settings = Settings { listen: listen.parse().ok(), ..Settings::default() };
    let console = Console::bind(&settings, folder.path()).unwrap();
    let (url, _serving) = (console.url(), console.serve(fake.clone()));
    test(&fake, url.trim_start_matches("http://"));
}

fn connect(address: &str) -> TcpStream {
    let socket = TcpStream::connect(address).unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    socket
}

/// The status, and the rest after the head. HTTP/1.0 has no chunks.
fn open(address: &str, path: &str) -> (u16, BufReader<TcpStream>) {
    let mut socket = BufReader::new(connect(address));
    socket.get_mut().write_all(format!("GET {path} HTTP/1.0\r\nhost: localhost\r\n\r\n").as_bytes()).unwrap();
    let head: Vec<_> = socket.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    (head[0].split(' ').nth(1).unwrap().parse().unwrap(), socket)
}

fn get(address: &str, path: &str) -> (u16, String) {
    let (status, body) = open(address, path);
    (status, std::io::read_to_string(body).unwrap())
}

fn data(stream: BufReader<TcpStream>) -> impl Iterator<Item = Value> {
    // The heartbeats of a stream that has lost something would go on for ever.
    let lines = stream.lines().map(Result::unwrap).take_while({
        let mut beats = 0;
        move |line| (beats += u32::from(line == ": alive"), beats < 12).1
    });
    lines.filter_map(|line| Some(serde_json::from_str(line.strip_prefix("data: ")?).unwrap()))
}

#[test]
fn a_spacecraft_that_hangs_is_bad_news_and_hides_no_other() {
    with_console(|fake, address| {
        let hanging = fake.hang.write().unwrap();
        let (status, health) = get(address, "/health");
        let reasons = json!([format!("{ODD}: it does not answer: it gave no answer within 4 s")]);
        assert_eq!((status, &serde_json::from_str::<Value>(&health).unwrap()["reasons"]), (503, &reasons));
        let fleet: Value = serde_json::from_str(&get(address, "/api/fleet").1).unwrap();
        assert_eq!([&fleet[0]["answers"], &fleet[1]["answers"]], [false, true]);

        let metrics = get(address, "/metrics").1;
        let odd: Vec<_> = metrics.lines().filter(|line| line.contains("odd")).collect();
        assert_eq!(odd, [r#"adp_up{spacecraft="odd \"one\"\n"} 0"#, r#"adp_healthy{spacecraft="odd \"one\"\n"} 0"#]);
        for bucket in [r#"0.002",spacecraft="well"} 3"#, r#"+Inf",spacecraft="well"} 7"#] {
            assert!(metrics.contains(&format!("\nadp_alarm_latency_seconds_bucket{{le=\"{bucket}\n")), "{metrics}");
        }
        drop(hanging);
        assert_eq!(get(address, "/api/spacecraft/odd%20%22one%22%0A").0, 200);
    });
}

#[test]
fn a_slow_client_catches_up_from_the_journal_or_is_told_what_it_missed() {
    const COUNT: u64 = 12_000;
    with_console(|fake, address| {
        let [one, all] = ["/api/spacecraft/well/events", "/api/events"].map(|path| open(address, path).1);
        // Neither reads, and this is more than the ring and a socket hold.
        fake.append(COUNT as usize);
        let (mut next, mut missed) = (1, 0);
        for event in data(all) {
            if let Some(count) = event["count"].as_u64() {
                (next, missed) = (next + count, missed + count);
                continue;
            }
            assert_eq!(event["id"], next);
            next += 1;
            if next > COUNT {
                break;
            }
        }
        assert!(missed > 0 && next == COUNT + 1, "{missed} missed, of {next}");
        assert!(data(one).take(COUNT as usize).map(|event| event["id"].as_u64().unwrap()).eq(1..=COUNT));
    });
}

#[test]
fn streams_are_limited_and_leave_room_for_requests() {
    with_console(|_, address| {
        let streams: Vec<_> = (0..33).map(|_| open(address, "/api/events")).collect();
        assert_eq!(streams.iter().map(|it| it.0).collect::<Vec<_>>(), [vec![200; 32], vec![503]].concat());
        assert_eq!(get(address, "/health").0, 200);
    });
}

#[test]
fn connections_are_limited_and_those_that_say_nothing_are_closed() {
    with_console(|_, address| {
        let mut idle: Vec<_> = (0..200).map(|_| connect(address)).collect();
        idle[0].write_all(b"GET /health HTTP/1.1\r\nhost: loc").unwrap();
        assert!(std::io::read_to_string(connect(address)).unwrap().starts_with("HTTP/1.1 503"));
        for socket in &idle {
            assert!(!std::io::read_to_string(socket).unwrap().contains("200 OK"));
        }
        assert_eq!(get(address, "/health").0, 200);
    });
}

#[test]
fn off_loopback_a_reader_needs_a_token() {
    with_console_on("0.0.0.0:0", |_, address| {
        assert_eq!(["/api/fleet", "/metrics", "/health/live"].map(|path| get(address, path).0), [401, 401, 200]);
    });
}
