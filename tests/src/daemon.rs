//! Other people's servers, on loopback, for the length of a test.

use std::fs::File;
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use crate::service::until;

/// A process that is killed when this is dropped. If a test fails, what it wrote is shown.
pub struct Daemon {
    child: Child,
    log: PathBuf,
}

impl Daemon {
    /// Starts it, with its output in a file.
    pub fn start(command: &mut Command, log: PathBuf) -> Self {
        let file = File::options().create(true).append(true).open(&log).unwrap();
        let child = command.stdout(file.try_clone().unwrap()).stderr(file).spawn();
        Self { child: child.unwrap_or_else(|error| panic!("{command:?}: {error}")), log }
    }

    /// Waits until it listens.
    pub fn listening(mut self, port: u16) -> Self {
        until("the server listens", || {
            self.assert_running();
            TcpStream::connect(("127.0.0.1", port)).ok()
        });
        self
    }

    /// Checks that it has not ended by itself.
    pub fn assert_running(&mut self) {
        assert_eq!(self.child.try_wait().unwrap(), None, "it has ended");
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
        if std::thread::panicking() {
            let log = std::fs::read_to_string(&self.log).unwrap_or_default();
            eprintln!(
                "--- {}\n{}",
                self.log.display(),
                &log[log.floor_char_boundary(log.len().saturating_sub(4000))..]
            );
        }
    }
}

/// Writes `ca.pem`, and `server.pem` and `server.key` for 127.0.0.1.
pub fn certify(folder: &Path) {
    let new = "req -x509 -newkey rsa:2048 -nodes -days 2";
    for words in [
        format!("{new} -subj /CN=test -keyout ca.key -out ca.pem"),
        format!(
            "{new} -subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        ),
    ] {
        let made = Command::new("openssl").args(words.split(' ')).current_dir(folder).output().expect("openssl");
        assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
    }
}
