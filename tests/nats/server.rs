//! A server of one test's own, with the stream `TM`.

use std::process::Command;
use std::time::Duration;

use adp_tests::daemon::Daemon;
use adp_tests::service::{free_port, until};
use async_nats::jetstream::{self, Context, stream};
use tempfile::TempDir;
use tokio::runtime::Runtime;

pub struct Server {
    daemon: Option<Daemon>,
    context: Option<Context>,
    pub port: u16,
    pub folder: TempDir,
    runtime: Runtime,
}

impl Server {
    pub fn new() -> Self {
        let mut server = Self::stopped();
        server.start();
        server.create(-1);
        server
    }

    pub fn stopped() -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        Self { daemon: None, context: None, port: free_port(), folder: TempDir::new().unwrap(), runtime }
    }

    pub fn spawn(&mut self, options: &str) {
        let words = format!("-js -sd store -a 127.0.0.1 -p {} {options}", self.port);
        let mut command = Command::new("nats-server");
        command.args(words.split_whitespace()).current_dir(self.folder.path());
        self.daemon = Some(Daemon::start(&mut command, self.folder.path().join("log")).listening(self.port));
    }

    pub fn start(&mut self) {
        self.spawn("");
        self.connect();
    }

    pub fn connect(&mut self) {
        let connect = || self.runtime.block_on(async_nats::connect(format!("127.0.0.1:{}", self.port))).ok();
        let client = until("the server takes clients", connect);
        let mut context = self.runtime.block_on(async { jetstream::new(client) });
        context.set_timeout(Duration::from_secs(60));
        self.context = Some(context);
    }

    /// With SIGKILL.
    pub fn kill(&mut self) {
        let _within = self.runtime.enter();
        (self.context, self.daemon) = (None, None);
    }

    pub fn address(&self, subject: &str) -> String {
        format!("nats://127.0.0.1:{}/TM/{subject}", self.port)
    }

    pub fn with<T, E: std::fmt::Debug>(&self, work: impl AsyncFnOnce(&Context) -> Result<T, E>) -> T {
        self.runtime.block_on(work(self.context.as_ref().unwrap())).unwrap()
    }

    pub fn create(&self, max_messages: i64) {
        let config =
            stream::Config { name: "TM".into(), subjects: vec!["tm.>".into()], max_messages, ..<_>::default() };
        self.with(async |context| context.create_stream(config).await);
    }

    pub fn recreate(&self, max_messages: i64) {
        self.with(async |context| context.delete_stream("TM").await);
        self.create(max_messages);
    }

    pub fn shorten_leases(&self) {
        let config = stream::Config {
            name: "KV_adp-leases".into(),
            subjects: vec!["$KV.adp-leases.>".into()],
            max_messages_per_subject: 1,
            max_age: Duration::from_secs(6),
            ..<_>::default()
        };
        self.with(async |context| context.create_stream(config).await);
    }

    /// Waits until all are stored.
    pub fn publish(&self, subject: &str, messages: impl IntoIterator<Item = impl Into<Vec<u8>>>) {
        self.with(async |context| {
            let mut last = None;
            for message in messages {
                last = Some(context.publish(subject.to_owned(), message.into().into()).await?);
            }
            last.unwrap().await
        });
    }
}
