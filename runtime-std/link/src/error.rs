//! Why a request came to nothing.

use adp_board::image::{ImageError, KEPT_WORDS, MAX_PERIODS};
use adp_board::link::{Refusal, VERSION};

/// Why a request came to nothing.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum LinkError {
    #[error("the link failed: {0}")]
    Io(#[from] std::io::Error),
    #[error("the link was closed")]
    Closed,
    #[error("the board does not answer{}", if *.damaged > 0 { ", and what arrives is garbled; check the baud rate" } else { "" })]
    Silent { damaged: u64 },
    #[error("the board speaks version {0} of the protocol, and this is version {VERSION}")]
    Version(u8),
    #[error("the board obeys only the holder of its key, and none was given")]
    NeedsKey,
    #[error("the request is too long for a frame")]
    TooLong,
    #[error("the board refused: {}", refusal_cause(*.0))]
    Refused(Refusal),
    #[error("the image was not sent: {}", image_fault(*.0))]
    Unfit(ImageError),
    #[error("the board has no other table to go back to")]
    NoSpare,
    #[error("the board took the table, but is not running it")]
    NotRunning,
}

/// A refusal in words.
pub fn refusal_cause(refusal: Refusal) -> String {
    String::from(match refusal {
        Refusal::Forged => "the command was not made with its key, or is for another board",
        Refusal::Replayed => "it has already taken this command or a later one",
        Refusal::Unsupported => "it does not do that",
        Refusal::Busy => "it is busy",
        Refusal::NoTable => "it runs no table",
        Refusal::Mismatch => "the command is for another table than its own",
        Refusal::Invalid => "a value in the command is out of range",
        Refusal::Incomplete => "chunks of the upload are missing",
        Refusal::Hardware => "its flash or a sensor failed",
        Refusal::Image(error) => return image_fault(error),
    })
}

/// What is wrong with an image, in words.
pub fn image_fault(error: ImageError) -> String {
    match error {
        ImageError::Format => "the image is cut short, or of another format".into(),
        ImageError::Checksum => "the image is damaged".into(),
        ImageError::Board => {
            "the image was made from another board file than the firmware was; give that one as --board".into()
        }
        ImageError::Table => "the table is malformed, or has operators that the firmware lacks".into(),
        ImageError::Memory => "the table needs more flash or RAM than the board has".into(),
        ImageError::Binding => "the image names a sensor, a pin or a monitor wrongly".into(),
        ImageError::Periods => format!("the image has more than {MAX_PERIODS} periods, or one that is too short"),
        ImageError::Kept => {
            format!("its latches and budgets need more than the {KEPT_WORDS} words that survive a reset")
        }
        ImageError::Signature => "the image is not signed with the board's key".into(),
    }
}
