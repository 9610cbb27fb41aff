//! What helps an operator with an alarm. No engine reads it.

use adp_embedded::monitor::Severity;
use serde::{Deserialize, Serialize};

/// What to do about one severity of a monitor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Advice {
    /// The state that it is for.
    pub severity: Severity,
    /// One for each of [`Self::HORIZONS`]; empty if nothing is said.
    pub texts: [String; 3],
}

impl Advice {
    /// When advice is to be followed.
    pub const HORIZONS: [&str; 3] = ["immediate", "short term", "long term"];

    /// Each horizon that it has a text for, with that text.
    pub fn said(&self) -> impl Iterator<Item = (&'static str, &str)> {
        Self::HORIZONS.into_iter().zip(self.texts.iter().map(String::as_str)).filter(|(_, text)| !text.is_empty())
    }
}
