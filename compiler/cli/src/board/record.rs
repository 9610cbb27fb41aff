//! `adpc board record`

use std::sync::mpsc;

use adp_operate::{Recorder, Shown};
use adp_runtime::telemetry::Clock;

use super::args::Record;
use super::failed;
use super::route::key;
use crate::args::EventsFormat;
use crate::{Failure, print_part, say, warn};

pub fn run(args: &Record) -> Result<(), Failure> {
    let artefact = args.policy.required()?;
    let program = artefact.program();
    adp_operate::samples(program, &args.send).map_err(failed)?;
    let (mut client, _) = args.port.connect(key(&args.key)?.as_ref())?;
    let mut recorder = Recorder::create(program, &args.output).map_err(failed)?;

    let (typist, typed) = mpsc::channel();
    args.tag.iter().chain(&args.send).for_each(|line| _ = typist.send(line.clone()));
    std::thread::spawn(move || std::io::stdin().lines().map_while(Result::ok).try_for_each(|line| typist.send(line)));
    say("Type a tag to start a stretch, an empty line to end it, CHANNEL=VALUE to send a sample, or quit.\n");

    let mut format = crate::run::format(EventsFormat::Table, program);
    let outcome = recorder.run(&mut client, args.length, &typed, |shown| match shown {
        Shown::Line(line) => say(line + "\n"),
        Shown::Warning(warning) => warn(warning),
        Shown::Events(events) => {
            let mut text = String::new();
            events.iter().for_each(|event| format.write(&mut text, Clock::Relative, &event));
            // The recording matters more than whether anybody reads along.
            _ = print_part(&text);
        }
    });
    if !recorder.discard_if_empty() {
        say(recorder.summary() + "\n");
    }
    outcome.map_err(failed)
}
