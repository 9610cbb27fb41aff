//! One connection for each server, and one thread for all of them, however many spacecraft there are.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, Weak};
use std::time::{Duration, Instant};

use async_nats::connection::State;
use async_nats::{Client, ConnectOptions};
use tokio::runtime::{Builder, Runtime};

use crate::outlet::lock;
use crate::server::{Login, Server};
use crate::tcp::PATIENCE;

/// For so long, one failure to connect stands for every spacecraft's.
const FAILURE_STANDS: Duration = Duration::from_secs(1);

pub fn runtime() -> Result<&'static Runtime, String> {
    static RUNTIME: LazyLock<std::io::Result<Runtime>> =
        LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).thread_name("nats").enable_all().build());
    RUNTIME.as_ref().map_err(|error| format!("no thread can be started: {error}"))
}

pub struct Connection {
    server: Server,
    last: tokio::sync::Mutex<Last>,
}

#[derive(Default)]
struct Last {
    client: Option<Client>,
    failure: Option<(Instant, String)>,
}

pub fn is_connected(client: &Client) -> bool {
    client.connection_state() == State::Connected
}

impl Connection {
    pub fn to(server: &Server) -> Arc<Self> {
        static ALL: LazyLock<Mutex<HashMap<Server, Weak<Connection>>>> = LazyLock::new(Mutex::default);
        let mut all = lock(&ALL);
        all.get(server).and_then(Weak::upgrade).unwrap_or_else(|| {
            let connection = Arc::new(Self { server: server.clone(), last: Default::default() });
            all.insert(server.clone(), Arc::downgrade(&connection));
            connection
        })
    }

    /// A client that is connected.
    ///
    /// One that has lost its server looks for others of the cluster by itself. A new one is tried meanwhile, which
    /// reads the password again, and tells what is wrong.
    pub async fn client(&self) -> Result<Client, String> {
        let mut last = self.last.lock().await;
        if let Some(client) = last.client.as_ref().filter(|client| is_connected(client)) {
            return Ok(client.clone());
        }
        if let Some((_, cause)) = last.failure.as_ref().filter(|(when, _)| when.elapsed() < FAILURE_STANDS) {
            return Err(cause.clone());
        }
        let connected = self.connect().await;
        match &connected {
            Ok(client) => last.client = Some(client.clone()),
            Err(cause) => last.failure = Some((Instant::now(), cause.clone())),
        }
        connected
    }

    async fn connect(&self) -> Result<Client, String> {
        let mut options = match self.server.login()? {
            Some(Login::Password(user, password)) => ConnectOptions::with_user_and_password(user, password),
            Some(Login::Token(token)) => ConnectOptions::with_token(token),
            None => ConnectOptions::new(),
        };
        if let Some(ca) = &self.server.ca {
            options = options.add_root_certificates(ca.clone());
        }
        let options = options.name("adpc").require_tls(self.server.is_tls).ping_interval(PATIENCE);
        let connecting = options.connection_timeout(PATIENCE).connect(format!("nats://{}", self.server.place()));
        match tokio::time::timeout(2 * PATIENCE, connecting).await {
            Ok(connected) => connected.map_err(|error| format!("cannot connect: {error}")),
            Err(_) => Err("cannot connect: the server does not answer".into()),
        }
    }
}

/// JetStream, through a client.
pub fn context(client: &Client) -> async_nats::jetstream::Context {
    let mut context = async_nats::jetstream::new(client.clone());
    context.set_timeout(PATIENCE);
    context
}
