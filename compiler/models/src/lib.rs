//! Fitted models as they are stored: weights as ONNX, and a lock file that pins them. No I/O.

mod cases;
pub mod forest;
pub mod import;
mod lock;
pub mod onnx;

pub use cases::PinnedCases;
pub use lock::{Checksum, LOCK, Lock, Pinned, Recording, file_name};
