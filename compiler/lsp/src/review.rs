//! Reviews run beside the server, since one can take far longer than the rest of a check.

use std::rc::Rc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Instant;

use adp_compiler::Compiled;
use adp_lang::Diagnostic;

use crate::workspace::Analysis;

/// As much as a main thread has.
const STACK: usize = 8 << 20;

/// A policy as compiled for each spacecraft.
pub type Fleet = Vec<(Option<String>, Compiled)>;

/// Runs one review at a time, so that the edits made during one cost only one more.
#[derive(Default)]
pub struct Reviewer {
    running: Option<(Rc<Analysis>, Receiver<Vec<Diagnostic>>)>,
}

impl Reviewer {
    /// Has these reviewed, and waits for that until a deadline if there is one. Tells whether any of them got findings.
    pub fn advance(&mut self, analyses: &[Rc<Analysis>], deadline: Option<Instant>) -> bool {
        let mut has_news = false;
        while let Some((analysis, result)) = self.running.take().or_else(|| analyses.iter().find_map(start)) {
            let findings = match deadline.map(|it| result.recv_timeout(it.saturating_duration_since(Instant::now()))) {
                Some(Err(RecvTimeoutError::Timeout)) => {
                    self.running = Some((analysis, result));
                    break;
                }
                Some(findings) => findings.ok(),
                None => result.recv().ok(),
            };
            let findings = analysis.findings.get_or_init(|| findings.unwrap_or_default());
            has_news |= !findings.is_empty() && analyses.iter().any(|it| Rc::ptr_eq(it, &analysis));
        }
        has_news
    }

    pub fn is_busy(&self) -> bool {
        self.running.is_some()
    }
}

fn start(analysis: &Rc<Analysis>) -> Option<(Rc<Analysis>, Receiver<Vec<Diagnostic>>)> {
    let (mut fleet, (sender, result)) = (analysis.unreviewed.take()?, mpsc::channel());
    let review = move || {
        adp_analysis::gate(&mut fleet, false);
        _ = sender.send(fleet.into_iter().flat_map(|(_, compiled)| compiled.diagnostics).collect());
    };
    std::thread::Builder::new().stack_size(STACK).spawn(review).ok()?;
    Some((analysis.clone(), result))
}
