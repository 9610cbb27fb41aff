//! The link protocol, for both of its ends. It is a stream of bytes, so UART, I2C and SPI carry the same frames.
//!
//! ```
//! use adp_board::link::{Command, Deframer, Request};
//!
//! let sent = Command { counter: 7, request: Request::Status }.encode(None).unwrap();
//! let mut deframer = Deframer::default();
//! let (end, bytes) = sent.split_last().unwrap();
//! bytes.iter().for_each(|&byte| drop(deframer.push(byte)));
//! let payload = deframer.push(*end).unwrap().unwrap();
//! assert_eq!(Command::decode(payload).unwrap().0.request, Request::Status);
//! ```

mod frame;
mod report;
mod request;

pub use frame::{Damaged, Deframer, Frame, MAX_FRAME};
pub use report::{Counters, Message, Mode, Progress, Refusal, Report, Status, Stored, monitor_byte, monitor_status};
pub use request::{CHUNK_BYTES, Command, MAX_NODES, Proof, Replay, Request, SAMPLES_BYTES, Wanted};

/// The version of the protocol, which the status gives.
pub const VERSION: u8 = 1;
