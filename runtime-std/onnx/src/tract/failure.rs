//! tract's errors and panics as messages.

use tract_onnx::tract_hir::internal::{TractResult, bail};

use crate::shown;

/// Calls tract. Its errors become one line, and so do its panics, which are not printed.
pub fn caught<T>(work: impl FnOnce() -> TractResult<T>) -> Result<T, String> {
    without_panic(work).map_err(|error| {
        let cause = shown(error.root_cause().to_string().lines().next().unwrap_or_default());
        match error.downcast_ref::<Place>() {
            Some(Place(place)) => format!("{place}: {cause}"),
            None if error.chain().len() > 1 => format!("{}: {cause}", shown(&error.to_string())),
            None => cause,
        }
    })
}

pub fn without_panic<T>(work: impl FnOnce() -> TractResult<T>) -> TractResult<T> {
    adp_unwind::caught(work).unwrap_or_else(|text| bail!("tract cannot handle it: {text}"))
}

/// The node that an error is of.
#[derive(Debug)]
pub struct Place(pub String);

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}
