//! Measures what a policy catches: its alarms against labelled recordings, beside detectors that know nothing.

mod annotations;
mod baseline;
mod confusion;
mod counts;
mod evaluate;
pub mod inject;
mod json;
mod ranking;
mod replay;
mod rows;
mod score;
mod stretches;
mod table;
mod watch;

pub use adp_runtime::telemetry::{Label, Labels};
pub use annotations::{Annotations, Filter, variants};
pub use confusion::Confusion;
pub use evaluate::{EvalError, Evaluation, Settings};
pub use rows::RowEvaluation;
