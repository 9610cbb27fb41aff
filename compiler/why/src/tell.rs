//! The answer, in words.

use std::fmt::Write;

use adp_embedded::monitor::inspect::{self, Run};
use adp_embedded::monitor::{Change, Reason, Severity, Signals, Status, Trigger, Wait};
use adp_embedded::{NodeId, Time};
use adp_runtime::program::{Call, Term};
use adp_runtime::report::{self, Kept, Triage, counted, explain};
use adp_runtime::telemetry::{Clock, Seconds};
use adp_runtime::{Cause, Event};

use crate::follow::{Age, Follower, Outcomes, Scene};
use crate::runs::{Broken, Course, Stood};
use crate::{Verdict, clauses};

pub(crate) fn tell(it: &Follower, clock: Clock) -> String {
    let (teller, monitor) = (Teller { it, clock }, it.monitor);
    let mut out = teller.heading();
    // Advice is for the state that stands; what the alarm was like stays of interest after it.
    let [rise, fall] = it.alarms.each_ref().map(|kept| kept.as_ref().map(|kept| Triage::of(it.program, &kept.event())));
    let mut triage = rise.unwrap_or_default();
    triage.advice = fall.map_or(triage.advice, |fall| fall.advice);
    section(&mut out, "Triage", triage.lines().into_iter());
    let channels = it.slots.channels.iter().zip(&it.ages).map(|((node, term), age)| teller.channel(*node, term, *age));
    section(&mut out, "Channels", channels);

    let scene = it.risen.as_ref().unwrap_or(&it.scene);
    let rows = clauses(it.program, monitor, scene, scene.raised).into_iter().map(|clause| {
        let line = clause.line.map(|line| format!("line {line}")).unwrap_or_default();
        [line, clause.verdict.name().into(), "  ".repeat(clause.depth) + &clause.text, clause.detail]
    });
    let file = Some(&monitor.story.source_file).filter(|file| !file.is_empty());
    section(&mut out, &file.map_or("Conditions".into(), |file| format!("Conditions, in {file}")), rows);

    let courses = it.runs.courses.iter().flat_map(|course| {
        let name = course.progress.level.severity.name();
        let broken = course.broken.as_ref().map(|broken| [String::new(), teller.broken(course, broken)]);
        [[name.into(), teller.course(course)]].into_iter().chain(broken)
    });
    section(&mut out, "Severities", courses);
    let calls = monitor.calls.iter().zip(&it.runs.triggers).zip(&it.outcomes).map(|((call, (_, stood)), outcomes)| {
        [format!("line {}", call.source_line), teller.response(call), teller.fate(call, *stood, outcomes)]
    });
    section(&mut out, "Actions", calls);
    out
}

/// Rows in columns under a title, unless there are none.
fn section<const N: usize>(out: &mut String, title: &str, rows: impl Iterator<Item = [String; N]>) {
    let rows: Vec<_> = rows.collect();
    if !rows.is_empty() {
        _ = writeln!(out, "\n{title}");
    }
    let width = |at: usize| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0).min(64);
    let widths: [_; N] = std::array::from_fn(width);
    for row in &rows {
        let cells: String = row.iter().zip(widths).map(|(cell, width)| format!("  {cell:width$}")).collect();
        _ = writeln!(out, "{}", cells.trim_end());
    }
}

fn length(start: Time, end: Time) -> String {
    format!("{} s", Seconds(end.saturating_sub(start)))
}

struct Teller<'a> {
    it: &'a Follower<'a>,
    clock: Clock,
}

impl Teller<'_> {
    fn time(&self, time: Time) -> String {
        report::instant(self.clock, time)
    }

    fn heading(&self) -> String {
        let Follower { program, monitor, runs, scene, .. } = self.it;
        let Status { state, blind, has_seen, inhibited, disabled } = runs.status;
        let flags = [
            (blind, if has_seen { "blind" } else { "blind (it has never seen)" }),
            (inhibited, "inhibited"),
            (disabled, "disabled"),
        ];
        let flags = flags.iter().zip(runs.since).filter_map(|(&(holds, word), since)| {
            Some(format!("{word} since {}", self.time(since.filter(|_| holds)?)))
        });
        let mut words: Vec<_> = flags.collect();
        // Nominal is good news only from a monitor that is looking.
        if state.is_some() || words.is_empty() {
            words.insert(0, Severity::state_name(state).into());
        }
        let mut out = format!("{} at {}: {}\n", monitor.name, self.time(self.it.now), words.join(", "));
        let mut say = |line: &str| _ = writeln!(out, "  {line}");
        monitor.story.doc.lines().filter(|line| !line.is_empty()).for_each(&mut say);
        for event in self.it.alarms.iter().flatten().map(Kept::event) {
            let Change::Alarm { from, to, .. } = event.change else { continue };
            let [from, to] = [from, to].map(Severity::state_name);
            say(&format!("{from} -> {to} at {}: {}", self.time(event.time), explain(program, &event)));
        }
        if self.it.alarms[0].is_none() {
            say("it has raised no alarm so far");
        }
        if blind {
            say(&format!("it cannot tell: {}", self.explain(scene, Change::Blind)));
        }
        if let Some(node) = monitor.controls.inhibit {
            let truth = Verdict::from(scene.value(node).as_truth()).name();
            say(&match inhibited {
                true => format!("it is inhibited by {}, so its state stays as it was", monitor.story.inhibit),
                false => format!("it is not inhibited by {} ({truth})", monitor.story.inhibit),
            });
        }
        if monitor.controls.shadow {
            say("it runs in shadow, so its actions are withheld");
        }
        out
    }

    /// What an event would say if it came in a step.
    fn explain(&self, scene: &Scene, change: Change) -> String {
        let causes =
            self.it.monitor.causes.iter().map(|&node| Cause { value: scene.value(node), stale: scene.stale(node) });
        explain(
            self.it.program,
            &Event { time: 0, monitor: self.it.index, change, causes: &causes.collect::<Vec<_>>() },
        )
    }

    fn channel(&self, node: NodeId, term: &Term, age: Age) -> [String; 3] {
        let Follower { program, scene, now, .. } = self.it;
        let when = |time| format!("{} ({} old)", self.time(time), length(time, *now));
        let mut notes = vec![match (age.sample, age.valid) {
            (None, _) => "no sample yet".into(),
            (Some(last), None) => format!("no valid sample yet; an invalid one at {}", self.time(last)),
            (Some(last), Some(valid)) if scene.value(term.node).is_known() || last == valid => {
                format!("sampled at {}", when(valid))
            }
            (Some(last), Some(valid)) => format!("invalid at {}; last valid at {}", self.time(last), when(valid)),
        }];
        let timeout = program.nodes[node as usize].imm;
        notes.push(match (scene.stale(term.node), age.valid.map(|valid| self.time(valid.saturating_add(timeout)))) {
            (false, _) if timeout == 0 => "never stale".into(),
            (false, _) => format!("stale after {}", length(0, timeout)),
            (true, Some(since)) if timeout > 0 => format!("stale since {since}"),
            (true, _) => "stale".into(),
        });
        [term.text.clone(), term.ty.show(scene.value(term.node), &program.enums).to_string(), notes.join(", ")]
    }

    /// How far a run that started at `start` has come by `now`.
    fn so_far(&self, wait: Wait, run: Run, start: Time, now: Time) -> String {
        match (wait, run) {
            (Wait::Samples { count, .. }, Run::Counted(done)) => {
                format!("{done} of {}", counted(count.into(), "sample"))
            }
            (_, Run::Until(due)) => format!("{} of {}", length(start, now), length(start, due)),
            (Wait::Time(_), Run::Counted(done)) => counted(done, "sample"),
        }
    }

    fn course(&self, course: &Course) -> String {
        let Follower { monitor, scene, runs, now, last_reset, .. } = self.it;
        let inspect::Progress { level, is_raised, run } = course.progress;
        let reached = inspect::reached(*monitor, scene, runs.raised())[level.severity as usize];
        let mut parts = vec![match (is_raised, course.changed) {
            (true, Some(time)) => format!("raised at {}", self.time(time)),
            (false, Some(time)) => format!("released at {}", self.time(time)),
            (_, None) => "not raised".into(),
        }];
        parts.push(reached.map_or("unknown whether reached", |is| if is { "reached" } else { "not reached" }).into());
        let (word, wait) = if is_raised { ("clear after", level.clear) } else { ("persist", level.persist) };
        if let Some(run) = run {
            let so_far = self.so_far(wait, run, course.start, *now);
            let next = match (reached, run) {
                (None, _) => ", paused while unknown".into(),
                (_, Run::Until(due)) if monitor.subject.is_none() => format!(", due at {}", self.time(due)),
                (_, Run::Until(due)) => format!(", due at the first sample from {}", self.time(due)),
                _ => String::new(),
            };
            parts.push(format!("{word}: {so_far} since {}{next}", self.time(course.start)));
        } else if is_raised && level.latch {
            let reset = last_reset.filter(|&time| Some(time) >= course.changed);
            let reset =
                reset.map(|time| format!(", and the one at {} came while it was reached or unknown", self.time(time)));
            parts.push(format!("latched until a reset{}", reset.unwrap_or_default()));
        } else if reached == Some(!is_raised) {
            let is_silenced = runs.status.inhibited || runs.status.disabled;
            parts.push(
                if is_silenced { "no run while silenced" } else { "a run starts only at the next sample" }.into(),
            );
        }
        parts.join("; ")
    }

    fn broken(&self, course: &Course, broken: &Broken) -> String {
        let (level, Broken { scene, status, .. }) = (course.progress.level, broken);
        let (goal, wait) = if broken.was_raised { ("release", level.clear) } else { ("raise", level.persist) };
        let monitor = self.it.monitor;
        let cause = match inspect::reached(monitor, scene, scene.raised)[level.severity as usize] {
            _ if status.disabled => "the monitor was disabled".into(),
            _ if status.inhibited => format!("it was inhibited by {}", monitor.story.inhibit),
            None => self.explain(scene, Change::Blind),
            Some(true) => {
                let mut line = None;
                inspect::applying(monitor, scene, scene.raised, |at, holds| {
                    if holds == Some(true) && monitor.lines[at].severity >= level.severity {
                        line.get_or_insert(at as u16);
                    }
                });
                self.explain(scene, Change::Alarm { from: None, to: None, line, raised: 0 })
            }
            Some(false) => {
                let all = clauses(self.it.program, monitor, scene, scene.raised);
                let block = all.iter().find(|it| it.depth == 0 && it.line.is_none() && it.verdict == Verdict::True);
                let block = block.map(|it| format!(" {}", it.text)).unwrap_or_default();
                self.explain(scene, Change::Alarm { from: None, to: None, line: None, raised: 0 }) + &block
            }
        };
        let so_far = self.so_far(wait, broken.run, broken.start, broken.end);
        format!("the last run to {goal} it broke at {}, after {so_far}: {cause}", self.time(broken.end))
    }

    fn response(&self, call: &Call) -> String {
        let trigger = match call.response.on {
            Trigger::Raised(severity) => severity.name().into(),
            Trigger::Released(severity) => format!("{} released", severity.name()),
            Trigger::Nominal => "nominal".into(),
            Trigger::Blind => "blind".into(),
        };
        let delay =
            if call.response.delay > 0 { format!(" after {}", length(0, call.response.delay)) } else { String::new() };
        format!("on {trigger}{delay} do {}", self.it.program.call_text(call))
    }

    /// What came of the last time that a response's trigger stood.
    fn fate(&self, call: &Call, stood: Stood, outcomes: &Outcomes) -> String {
        let Some((start, end)) = stood else { return "has not fired".into() };
        let due = self.time(start.saturating_add(call.response.delay));
        let last = outcomes.last.as_ref().map(Kept::event).filter(|event| event.time >= start);
        let fate = match (last, end.map(|end| self.time(end))) {
            (None, None) => format!("due at {due}, if its trigger still stands"),
            (None, Some(end)) => format!("cancelled at {end}; it was due at {due}"),
            (Some(event @ Event { change: Change::Withheld { reason, .. }, .. }), end) => {
                let waits = matches!(reason, Reason::Guard | Reason::Cooldown | Reason::Inhibited | Reason::Disabled);
                let guard = call.command.and_then(|it| self.it.program.commands[it as usize].safeguards.requires);
                let then = match (end, guard.filter(|_| reason == Reason::Guard)) {
                    _ if !waits => "dropped".into(),
                    (Some(end), _) => format!("forgotten at {end}, when its trigger ended"),
                    (None, Some(guard)) => {
                        format!("that is {} now", Verdict::from(self.it.scene.value(guard).as_truth()).name())
                    }
                    (None, None) => "still waiting".into(),
                };
                let why = explain(self.it.program, &event);
                let why = why.strip_prefix(&(self.it.program.call_text(call) + ": ")).unwrap_or(&why);
                format!("withheld at {}: {why}; {then}", self.time(event.time))
            }
            (Some(event), _) => format!("taken at {}", self.time(event.time)),
        };
        match outcomes.taken - u64::from(last.is_some_and(|it| matches!(it.change, Change::Action { .. }))) {
            0 => fate,
            earlier => format!("{fate}; taken {} before", counted(earlier, "time")),
        }
    }
}
