//! Many recordings at once, with their results in the order of their names.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

use adp_jobs::{Policies, Voice, in_order};
use adp_lang::{Diagnostic, Sources};
use adp_runtime::report::{Format, Labelled, printable};
use adp_runtime::telemetry::{Fleet, Input, Options, Orders, Telemetry};

use super::Run;
use crate::args::EventsFormat;
use crate::progress;
use crate::spool::Spool;
use crate::{Failure, complain, data, print, say, warn};

/// A longer name pushes the rest of its lines aside.
const MAX_WIDTH: usize = 40;

enum Message {
    Diagnostic(String),
    Warning(String),
    Text(String),
}

/// The messages of one recording, which wait for its turn.
#[derive(Default)]
pub struct Heard(Mutex<Vec<Message>>);

impl Heard {
    fn keep(&self, message: Message) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(message);
    }

    /// A diagnostic is told only for the first spacecraft that has it.
    pub fn tell(&self, name: &str, told: &mut HashSet<String>) {
        for message in self.0.lock().unwrap_or_else(PoisonError::into_inner).drain(..) {
            match message {
                Message::Diagnostic(text) if told.insert(text.clone()) => say(text + "\n\n"),
                Message::Diagnostic(_) => {}
                Message::Warning(text) => warn(about(name, &text)),
                Message::Text(text) => say(about(name, &text)),
            }
        }
    }
}

impl Voice for Heard {
    fn diagnostics(&self, sources: &Sources, diagnostics: &[Diagnostic]) {
        diagnostics.iter().for_each(|it| self.keep(Message::Diagnostic(it.render(sources, true))));
    }

    fn warn(&self, text: &str) {
        self.keep(Message::Warning(text.into()));
    }

    fn say(&self, text: &str) {
        self.keep(Message::Text(text.into()));
    }
}

/// A message with its recording's name, which it has already if that is its file's.
fn about(name: &str, text: &str) -> String {
    format!("{}: {}", printable(name), text.strip_prefix(&format!("{name}: ")).unwrap_or(text))
}

/// A recording that has been run.
struct Done {
    /// The heading of its format, without the first column.
    heading: &'static str,
    spool: Spool,
    summary: String,
    breach: Option<String>,
}

/// `key` is what the output calls a recording's name.
pub fn run(args: &Run, key: &str, fleet: &Fleet, policies: &Policies) -> Result<(), Failure> {
    let count = fleet.names().len();
    let commands = args.commands.as_deref().map(data::open).transpose()?;
    if let Some(commands) = commands.as_ref().filter(|_| args.choice.spacecraft.is_none()) {
        let names: HashSet<_> = fleet.names().collect();
        Orders::check_names(commands, |name| names.contains(name))?;
    }
    let cores = args.jobs.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from);
    let width = fleet.names().map(|name| name.chars().count()).max().unwrap_or(0).min(MAX_WIDTH);

    let one = |name: &str, heard: &Heard| {
        let policy = policies.of(name, heard)?;
        let program = policy.artefact.program();
        let (inputs, options) = fleet.open(name, program, |warning| heard.warn(warning))?;
        let options = Options { threads: Some((cores / count).max(1)), ..options };
        let commands = commands.clone().map(|commands| Input::of(commands, Some(name)));
        let format = || -> Box<dyn Format> {
            let inner = super::format(args.format, program);
            Box::new(match args.format {
                EventsFormat::Table => Labelled::timeline(inner, key, name, width),
                EventsFormat::Jsonl => Labelled::jsonl(inner, key, name),
                EventsFormat::Csv => Labelled::csv(inner, name),
            })
        };
        let data = (Telemetry { inputs: &inputs, options: &options }, commands.as_ref());
        let (replay, recording, standing) =
            super::replay::replay(args, &policy, data, format, |warning| heard.warn(warning))?;
        standing.iter().for_each(|text| heard.say(text));
        let statuses = replay.runner.statuses();
        Ok(Done {
            heading: super::format(args.format, program).heading(),
            spool: replay.spool,
            summary: replay.summary.line(&statuses, &recording, &replay.playback),
            breach: args.fail_on.and_then(|limit| replay.summary.breach(limit, &statuses)),
        })
    };
    let work = |name| {
        let heard = Heard::default();
        let outcome: Result<Done, Failure> = one(name, &heard);
        progress::end_recording();
        (name, heard, outcome)
    };

    let (mut told, mut has_heading, mut failures, mut has_breach) = (HashSet::new(), false, 0, false);
    let mut tell = |name: &str, heard: Heard, outcome| {
        heard.tell(name, &mut told);
        let Done { heading, spool, summary, breach } = match outcome {
            Ok(done) => done,
            Err(failure) => {
                complain(&about(
                    name,
                    if let Failure::Input(cause) = &failure { cause } else { "the policy has errors" },
                ));
                failures += 1;
                return Ok(());
            }
        };
        let is_first = !heading.is_empty() && !std::mem::replace(&mut has_heading, true);
        let written = if is_first { print(&format!("{key},{heading}")) } else { Ok(()) };
        let written = written.and_then(|()| spool.release());
        // The exit status of --fail-on is a result even if nobody reads the events.
        if args.fail_on.is_some() { written.or_else(Failure::unless_closed) } else { written }?;
        say(about(name, &summary));
        has_breach |= breach.inspect(|breach| complain(&about(name, breach))).is_some();
        Ok(())
    };
    progress::expect(count);
    let take = |(name, heard, outcome)| tell(name, heard, outcome);
    let outcome = in_order(fleet.names(), cores.min(count), work, take);
    outcome.or_else(Failure::unless_closed)?;
    match failures {
        0 if has_breach => Err(Failure::Check),
        0 => Ok(()),
        _ => Err(Failure::Input(format!("{failures} of {count} could not be run"))),
    }
}
