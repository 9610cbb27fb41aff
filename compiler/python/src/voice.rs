//! What a job has to say, as Python's warnings and exceptions.

use std::cell::{Cell, RefCell};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use adp_jobs::{Failure, Voice};
use adp_lang::{Diagnostic, Sources};
use pyo3::prelude::*;

pyo3::import_exception!(adp._errors, DataError);
pyo3::import_exception!(adp._errors, PolicyError);

/// How often a long job looks for Ctrl-C.
const PATIENCE: Duration = Duration::from_millis(100);

// A job runs on the thread that called it, and the readers have no way to its listener.
thread_local! {
    /// What Python raised while the job ran.
    static RAISED: RefCell<Option<PyErr>> = const { RefCell::new(None) };
    static LOOKED: Cell<Instant> = Cell::new(Instant::now());
}

/// Runs some Python within a job, which ends if that raises.
pub fn call<T>(work: impl FnOnce(Python) -> PyResult<T>) -> Result<T, Failure> {
    Python::attach(work).map_err(|error| {
        RAISED.set(Some(error));
        Failure::Closed
    })
}

/// Whether there has been no Ctrl-C.
pub fn goes_on() -> bool {
    if LOOKED.get().elapsed() >= PATIENCE {
        _ = call(|py| py.check_signals());
        LOOKED.set(Instant::now());
    }
    RAISED.with_borrow(Option::is_none)
}

#[derive(Default)]
struct Heard {
    rendered: Vec<String>,
    /// JSON arrays, as `adpc check --format json` writes them.
    findings: Vec<String>,
    warnings: Vec<String>,
}

#[derive(Default)]
pub struct Listener(Mutex<Heard>);

impl Voice for Listener {
    fn diagnostics(&self, sources: &Sources, diagnostics: &[Diagnostic]) {
        let (mut heard, mut new) = (self.heard(), Vec::new());
        for (diagnostic, text) in diagnostics.iter().map(|it| (it, it.render(sources, false))) {
            // Fitting compiles a policy once for each round.
            if !heard.rendered.contains(&text) {
                heard.rendered.push(text);
                new.push((sources, diagnostic));
            }
        }
        heard.findings.push(adp_compiler::findings::json(&new));
    }

    fn warn(&self, text: &str) {
        self.heard().warnings.push(as_keywords(text));
    }

    fn say(&self, _: &str) {}

    fn look_up(&self) -> Result<(), Failure> {
        if goes_on() { Ok(()) } else { Err(Failure::Closed) }
    }
}

impl Listener {
    fn heard(&self) -> MutexGuard<'_, Heard> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The warnings so far, which are then not given to Python's `warnings`.
    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.heard().warnings)
    }
}

/// Runs a job on telemetry without the interpreter's lock.
pub fn job<T: Send>(py: Python, work: impl FnOnce(&Listener) -> Result<T, Failure> + Send) -> PyResult<T> {
    run(py, DataError::new_err, work)
}

/// The same for one that only reads a policy, which is then to blame for any failure.
pub fn compilation<T: Send>(py: Python, work: impl FnOnce(&Listener) -> Result<T, Failure> + Send) -> PyResult<T> {
    run(py, PolicyError::new_err, work)
}

fn run<T: Send>(
    py: Python,
    refusal: fn(String) -> PyErr,
    work: impl FnOnce(&Listener) -> Result<T, Failure> + Send,
) -> PyResult<T> {
    let listener = Listener::default();
    LOOKED.set(Instant::now());
    let outcome = py.detach(|| work(&listener));
    let Heard { rendered, findings, warnings } = std::mem::take(&mut *listener.heard());
    let warn = |kind: &str, texts: Vec<String>| {
        texts.into_iter().try_for_each(|text| py.import("adp._errors")?.call_method1(kind, (text,)).map(drop))
    };
    if let Some(error) = RAISED.take() {
        return Err(error);
    }
    match outcome {
        Ok(value) => warn("warn_of_policy", rendered).and_then(|()| warn("warn_of_data", warnings)).map(|()| value),
        Err(Failure::Input(message)) => {
            py.import("adp._errors")?.call_method0("raise_interrupt")?;
            warn("warn_of_data", warnings)?;
            Err(refusal([rendered, vec![as_keywords(&message)]].concat().join("\n\n")))
        }
        Err(_) => Err(PolicyError::new_err((rendered.join("\n\n"), findings))),
    }
}

/// A message with Python's keywords where it names options of the command line. Quoted text is the user's, and stays.
pub fn as_keywords(message: &str) -> String {
    const SWITCHES: [&str; 2] = ["row-index", "allow-missing"];
    const OTHERS: [&str; 18] = [
        "time-column",
        "time-unit",
        "epoch",
        "date-order",
        "decimal",
        "sheet",
        "columns",
        "xtce",
        "packet-time",
        "spacecraft",
        "models",
        "labels",
        "label-column",
        "between",
        "signal",
        "score",
        "where",
        "container",
    ];
    let keyword = |option: &str| option.replace('-', "_");
    let own = |text: &str| {
        let text = SWITCHES
            .iter()
            .fold(text.to_owned(), |text, it| text.replace(&format!("--{it}"), &format!("{}=True", keyword(it))));
        OTHERS.iter().fold(text, |text, it| text.replace(&format!("--{it}"), &format!("{}=", keyword(it))))
    };
    let parts = message.split('`').enumerate().map(|(at, text)| if at % 2 == 0 { own(text) } else { text.into() });
    parts.collect::<Vec<_>>().join("`")
}
