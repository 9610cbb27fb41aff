//! The ground service: it watches live telemetry, journals what it sees, and has actions performed.
//!
//! Each spacecraft is a thread, a `craft`. Its `intake` decodes what a source sends, and its `timeline` tells live rows
//! from past and wild ones. Those decisions are the inputs of a `machine`, which holds the engines and has no clock.
//! Events go to the `desk`, and actions on to the `outbox`. The [`journal`] commits inputs and results together.

pub mod api;
pub mod config;
mod craft;
mod desk;
mod intake;
pub mod journal;
mod machine;
mod outbox;
mod plot;
mod policy;
mod replay;
mod service;
mod timeline;
mod wall;
mod words;

pub use replay::{Export, export, verify};
pub use service::{Service, Spacecraft};
