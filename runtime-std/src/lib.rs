//! Runs compiled ADP policies on the ground. This is the one crate that a Rust host needs.
//!
//! Load an [`Artefact`] that `adpc build` wrote, compile it to native code once, and start an engine for each
//! spacecraft. Give an engine one frame at a time, or whole [`Batch`]es: the events are the same.
//!
//! ```
//! use adp_runtime::{Artefact, Batch, Change, Events, Runner, Sample, Severity};
//!
//! # let policy = "channel bus: V every 1 s\nlimit low_bus on bus { critical < 3.3 V persist 2 samples }";
//! # let sources = adp_lang::Sources::single("bus.adp", policy);
//! # let bytes = adp_compiler::compile(&sources, adp_compiler::Target::Ground, &Default::default()).build.unwrap().artefact();
//! const SECOND: i64 = 1_000_000_000;
//!
//! let artefact = Artefact::from_bytes(&bytes)?;
//! let bus = artefact.program().channel("bus").unwrap();
//! let (mut engine, mut events) = (artefact.jit()?.start(), Events::default());
//!
//! engine.batch(&Batch::dense(&[0, SECOND], [(bus, &[3.9, 3.1][..])]), &mut events)?;
//! engine.frame(2 * SECOND, &[(bus, Sample::Real(3.0))], &mut events)?;
//!
//! let alarm = events.iter().next().unwrap();
//! assert_eq!(alarm.time, 2 * SECOND);
//! assert!(matches!(alarm.change, Change::Alarm { to: Some(Severity::Critical), .. }));
//! assert_eq!(adp_runtime::report::explain(artefact.program(), &alarm), "bus = 3 V < 3.3 V");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! An engine has no clock: to let deadlines pass while nothing arrives, give it an empty frame. [`telemetry`] reads
//! files into batches, and [`report`] writes events out.

mod artefact;
mod header;
pub mod report;
mod table;

pub use adp_embedded::monitor::{Change, Order, Reason, Severity, Status, Trigger};
pub use adp_embedded::{Time, Value};
pub use adp_engine::{
    Batch, Carry, Cause, Engine, Event, Events, Group, InputError, Rows, Runner, Sample, Samples, State, StateError,
    Trace, Traces,
};
pub use adp_jit::JitError;
pub use adp_packets as packets;
pub use adp_program::{self as program, Program};
pub use adp_telemetry as telemetry;
pub use artefact::{Artefact, Jit, LoadError};
pub use header::HeaderError;
pub use table::TableEngine;
