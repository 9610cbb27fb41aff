//! Runs `adpc serve` as a user would, and talks to it over HTTP.

use std::fs::File;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::command::Shell;

/// Waits until something is there. The limit is only for a test that has failed.
#[track_caller]
pub fn until<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        match look() {
            Some(found) => return found,
            None if start.elapsed().as_secs() < 120 => std::thread::sleep(Duration::from_millis(30)),
            None => panic!("it never came about that {what}"),
        }
    }
}

/// A port on loopback that is free for TCP and UDP.
pub fn free_port() -> u16 {
    // These are below the ports that the system hands out, so no connection takes one meanwhile.
    let is_free =
        |&port: &u16| TcpListener::bind(("127.0.0.1", port)).is_ok() && UdpSocket::bind(("127.0.0.1", port)).is_ok();
    std::iter::repeat_with(|| fastrand::u16(12_000..32_000)).find(is_free).unwrap()
}

/// A running service. Dropping it kills it.
pub struct Service {
    child: Child,
    state: PathBuf,
    log: PathBuf,
}

impl Shell {
    /// Starts `adpc serve` with these words and `--state STATE`, and does not wait. Its output is added to `STATE.log`.
    pub fn spawn(&self, state: &str, words: &str) -> Service {
        let log = self.path(&format!("{state}.log"));
        let file = || File::options().create(true).append(true).open(&log).unwrap();
        let words = ["serve", "--state", state, "--listen", "127.0.0.1:0"].into_iter().chain(words.split(' '));
        _ = std::fs::remove_file(self.path(state).join("console.url"));
        Service {
            child: self.command(words).stdout(file()).stderr(file()).spawn().unwrap(),
            state: self.path(state),
            log,
        }
    }

    /// The same in the folder `state`, once it answers.
    pub fn serve(&self, words: &str) -> Service {
        self.spawn("state", words).ready()
    }

    /// Adds to a file in the folder.
    pub fn append(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        File::options().create(true).append(true).open(self.path(name)).unwrap().write_all(content.as_ref()).unwrap();
        self
    }

    /// Every entry in the journal of the only spacecraft in the folder `state`.
    pub fn entries(&self) -> Vec<Value> {
        let all = self.adpc("journal state --format jsonl --all").stdout;
        all.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Waits for an entry there whose text has these words.
    #[track_caller]
    pub fn entry(&self, words: &str) -> Value {
        let has_words = |entry: &Value| entry["text"].as_str().unwrap().contains(words);
        until(&format!("the journal says {words:?}"), || self.entries().into_iter().find(has_words))
    }
}

impl Service {
    /// Waits until it answers.
    pub fn ready(mut self) -> Self {
        until("the service answers", || {
            assert!(self.child.try_wait().unwrap().is_none(), "the service has ended:\n{}", self.log());
            self.url().map(|_| self.http("GET", "/health/live", &[], ""))
        });
        self
    }

    /// Its console's.
    pub fn url(&self) -> Option<String> {
        let text = std::fs::read_to_string(self.state.join("console.url")).ok()?;
        Some(text.trim().trim_end_matches('/').to_owned())
            .filter(|url| url.rsplit(':').next().unwrap().parse::<u16>().is_ok())
    }

    /// The first token.
    pub fn token(&self) -> String {
        std::fs::read_to_string(self.state.join("token")).unwrap().trim().into()
    }

    /// All that it has printed.
    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    /// Its process.
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// The status and the body of an answer. `Host` is the console's own, unless it is among the headers.
    pub fn http(&self, method: &str, path: &str, headers: &[&str], body: impl AsRef<[u8]>) -> (u16, String) {
        let (url, body, mut answer) = (self.url().unwrap(), body.as_ref(), String::new());
        let address = url.trim_start_matches("http://");
        let host = (!headers.iter().any(|it| it.starts_with("Host:"))).then(|| format!("Host: {address}\r\n"));
        let headers: String = headers.iter().map(|header| format!("{header}\r\n")).chain(host).collect();
        let mut socket = TcpStream::connect(address).unwrap();
        write!(socket, "{method} {path} HTTP/1.0\r\n{headers}Content-Length: {}\r\n\r\n", body.len()).unwrap();
        // It may refuse before it has read the body.
        _ = (socket.write_all(body), socket.read_to_string(&mut answer));
        let (head, body) = answer.split_once("\r\n\r\n").unwrap_or_else(|| panic!("no answer:\n{}", self.log()));
        (head[9..12].parse().unwrap(), body.into())
    }

    /// What the API has at a path.
    pub fn get(&self, path: &str) -> Value {
        let (status, body) = self.http("GET", path, &[], "");
        assert_eq!(status, 200, "{path}: {body}");
        serde_json::from_str(&body).unwrap()
    }

    /// Where the spacecraft without a name stands.
    pub fn status(&self) -> Value {
        self.get("/api/spacecraft/default")
    }

    /// Waits until its status has something.
    #[track_caller]
    pub fn status_when(&self, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        until(what, || Some(self.status()).filter(&holds))
    }

    /// Gives it a command, with the first token.
    pub fn command(&self, command: Value) -> (u16, String) {
        let headers = [&*format!("Authorization: Bearer {}", self.token()), "Content-Type: application/json"];
        self.http("POST", "/api/spacecraft/default/commands", &headers, command.to_string())
    }

    /// Ends it with SIGTERM, and gives its exit status.
    pub fn stop(mut self) -> Option<i32> {
        assert!(Command::new("sh").args(["-c", &format!("kill {}", self.pid())]).status().unwrap().success());
        self.child.wait().unwrap().code()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = self.log();
            eprintln!("the service printed:\n{}", &log[log.ceil_char_boundary(log.len().saturating_sub(6000))..]);
        }
        _ = (self.child.kill(), self.child.wait());
    }
}
