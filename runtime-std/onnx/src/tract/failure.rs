//! tract's errors and panics as messages.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use tract_onnx::tract_hir::internal::{TractResult, bail};

use crate::shown;

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
}

/// Calls tract. Its errors become one line, and so do its panics, which are not printed.
pub fn caught<T>(work: impl FnOnce() -> TractResult<T>) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let before = panic::take_hook();
        panic::set_hook(Box::new(move |info| _ = (!IS_CATCHING.get()).then(|| before(info))));
    });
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
    let before = IS_CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CATCHING.set(before);
    result.unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        bail!("tract cannot handle it: {}", text.unwrap_or_default())
    })
}

/// The node that an error is of.
#[derive(Debug)]
pub struct Place(pub String);

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}
