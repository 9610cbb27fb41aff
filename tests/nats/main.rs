//! JetStream as a source, against a real nats-server. `tests/nats/run` sets it up.

mod message;
mod server;
mod service;
mod source;
