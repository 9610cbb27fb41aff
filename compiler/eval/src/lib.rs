//! Measures what a policy catches: its alarms against labelled recordings, beside detectors that know nothing.

mod baseline;
mod counts;
mod evaluate;
pub mod inject;
mod json;
mod ranking;
mod replay;
mod score;
mod stretches;
mod table;
mod watch;

pub use adp_runtime::telemetry::{Label, Labels};
pub use evaluate::{EvalError, Evaluation, Settings};
