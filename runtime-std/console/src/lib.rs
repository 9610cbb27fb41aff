//! The service's HTTP API, its page, its metrics and its tokens; and a client of that API.

mod answer;
pub mod client;
mod connections;
mod fleet;
mod guard;
mod metrics;
mod page;
mod routes;
mod stream;
pub mod tokens;
mod url_file;

use std::io::ErrorKind;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use adp_serve::api::Control;
use serde::Deserialize;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::oneshot;

pub use adp_serve::api::Command;

use self::guard::Guard;
use self::tokens::Tokens;
use self::url_file::UrlFile;

const USUAL_PORT: u16 = 7878;

/// The table `[console]` of the service's configuration.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Where to listen. Without it: 127.0.0.1:7878, or any free port there if that is taken.
    pub listen: Option<SocketAddr>,
    /// The host names by which it is reached, besides `localhost` and IP addresses.
    pub hosts: Vec<String>,
    /// Reading needs a token on loopback too.
    pub private: bool,
}

/// A console that has its port, and does not answer yet.
pub struct Console {
    runtime: Runtime,
    listener: tokio::net::TcpListener,
    guard: Guard,
    url: String,
    url_file: UrlFile,
}

/// Keeps a new state folder, and so its token, out of git. One that has other files may be a project's own.
fn make_folder(state_dir: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(state_dir)?;
    let is_new = state_dir.read_dir()?.next().is_none();
    if is_new { std::fs::write(state_dir.join(".gitignore"), "*\n") } else { Ok(()) }
}

impl Console {
    /// Takes the port, makes the first token if there is none, and writes `console.url`.
    pub fn bind(settings: &Settings, state_dir: &Path) -> Result<Self, String> {
        make_folder(state_dir).map_err(|error| at(state_dir, error))?;
        let mut url_file = UrlFile::claim(state_dir)?;
        let wanted = settings.listen.unwrap_or((Ipv4Addr::LOCALHOST, USUAL_PORT).into());
        let failed = |error| format!("the console cannot listen on {wanted}: {error}");
        let tokens = Tokens::of(state_dir);
        let guard = Guard::new(settings, wanted.ip(), tokens.clone())?;
        tokens.prepare()?;
        let listener = TcpListener::bind(wanted).or_else(|error| match settings.listen {
            None if error.kind() == ErrorKind::AddrInUse => TcpListener::bind((wanted.ip(), 0)),
            _ => Err(error),
        });
        let listener = listener.and_then(|it| it.set_nonblocking(true).map(|()| it)).map_err(failed)?;
        let mut address = listener.local_addr().map_err(failed)?;
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
        }
        let runtime = Builder::new_current_thread().enable_all().thread_name("console").build().map_err(failed)?;
        let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) }).map_err(failed)?;
        let url = format!("http://{address}");
        url_file.write(&url)?;
        Ok(Self { runtime, listener, guard, url, url_file })
    }

    /// Where this machine reaches it, without a slash at the end.
    pub fn url(&self) -> String {
        self.url.clone()
    }

    /// Answers on threads of its own, until the result is dropped.
    #[must_use = "the console stops when this is dropped"]
    pub fn serve(self, control: Arc<dyn Control>) -> impl Sized {
        let (stop, stopped) = oneshot::channel::<()>();
        let router = routes::router(control, self.guard);
        let thread = thread::spawn(move || {
            self.runtime.spawn(connections::accept(self.listener, router));
            _ = self.runtime.block_on(stopped);
            // A call to a spacecraft that does not answer must not keep the process alive.
            self.runtime.shutdown_background();
        });
        Serving { running: Some((stop, thread)), _url_file: self.url_file }
    }
}

struct Serving {
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
    _url_file: UrlFile,
}

impl Drop for Serving {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

fn at(path: &Path, cause: impl std::fmt::Display) -> String {
    format!("{}: {cause}", path.display())
}
