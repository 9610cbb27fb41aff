//! The ground's end of the link to a monitor board, over any stream of bytes.
//!
//! ```no_run
//! let mut client = adp_link::Client::new(adp_link::open("/dev/ttyACM0", 115_200)?);
//! let status = client.connect(None)?;
//! println!("{} monitors, of which {} are blind", status.monitors, status.blind);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod cells;
mod client;
mod error;
mod events;
mod key;
mod port;
mod transfer;
pub mod words;

pub use client::{Client, Heard, Patience, fresh_counter, is_quiet};
pub use error::{LinkError, image_fault, refusal_cause};
pub use events::{EventReader, value};
pub use key::Key;
pub use port::{Stream, open};
pub use transfer::{Upload, Uploaded};
pub use words::notice;
