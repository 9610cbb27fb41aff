//! How a replay ended.

use std::fmt::Write;

use adp_embedded::monitor::{Change, Severity, Status};
use adp_program::Program;
use anstyle::Style;

use super::{BLIND, counted, state_style};
use crate::Event;
use crate::telemetry::{Clock, Playback, Recording};

/// With more monitors than this, those that were nominal throughout are only counted.
const MAX_LISTED: usize = 100;
/// The most monitors of one kind that a line names.
const MAX_IN_LINE: usize = 10;

#[derive(Clone, Copy, Debug, Default)]
struct History {
    worst: Option<Severity>,
    alarms: u64,
    actions: u64,
    withheld: u64,
    blindings: u64,
    inhibitions: u64,
}

/// Counts events as they pass.
#[derive(Debug)]
pub struct Summary<'p> {
    program: &'p Program,
    monitors: Vec<History>,
}

impl<'p> Summary<'p> {
    /// For the events of this program.
    pub fn new(program: &'p Program) -> Self {
        Self { program, monitors: vec![History::default(); program.monitors.len()] }
    }

    /// Counts an event.
    pub fn add(&mut self, event: &Event) {
        let history = &mut self.monitors[event.monitor];
        match event.change {
            Change::Alarm { from, to, .. } => {
                history.worst = history.worst.max(to);
                history.alarms += u64::from(to > from);
            }
            Change::Action { .. } => history.actions += 1,
            Change::Blind => history.blindings += 1,
            Change::Withheld { .. } => history.withheld += 1,
            Change::Inhibited => history.inhibitions += 1,
            _ => {}
        }
    }

    /// Counts the state that an alarm from before the period leaves, but not the alarm.
    pub fn inherit(&mut self, event: &Event) {
        if let Change::Alarm { to, .. } = event.change {
            self.monitors[event.monitor].worst = self.monitors[event.monitor].worst.max(to);
        }
    }

    /// The highest state that any monitor reached, other than in shadow.
    pub fn worst(&self) -> Option<Severity> {
        self.monitors
            .iter()
            .zip(&self.program.monitors)
            .filter(|(_, monitor)| !monitor.controls.shadow)
            .filter_map(|(history, _)| history.worst)
            .max()
    }

    /// Why a replay does not pass, if no monitor may reach `limit` and each must have had the data to judge.
    pub fn breach(&self, limit: Severity, statuses: &[Status]) -> Option<String> {
        let unseen = self.program.monitors.iter().zip(statuses).find(|(_, status)| !status.has_seen);
        let reached = self.worst().filter(|worst| *worst >= limit).map(|it| format!("a monitor reached {}", it.name()));
        reached.or_else(|| unseen.map(|(monitor, _)| format!("`{}` never had the data to judge", monitor.name)))
    }

    fn totals(&self, recording: &Recording, playback: &Playback) -> String {
        let clock = recording.clock();
        let total = |part: fn(&History) -> u64| self.monitors.iter().map(part).sum();
        let mut out = counted(playback.frames(), "frame");
        if let Some((first, last)) = playback.span() {
            let unit = if clock == Clock::Relative { " s" } else { "" };
            _ = write!(out, " from {}{unit} to {}{unit}", clock.show(first), clock.show(last));
        }
        let (alarms, actions) = (counted(total(|it| it.alarms), "alarm"), counted(total(|it| it.actions), "action"));
        format!("{out}: {alarms} raised, {actions}")
    }

    /// One line with the totals, and the monitors that are not looking at the end. With ANSI colours.
    pub fn line(&self, statuses: &[Status], recording: &Recording, playback: &Playback) -> String {
        let mut out = self.totals(recording, playback);
        if let Some(worst) = self.worst() {
            let style = state_style(Some(worst));
            _ = write!(out, ", worst {style}{}{style:#}", worst.name());
        }
        let mut list = |what: &str, holds: fn(&Status) -> bool| {
            let monitors = self.program.monitors.iter().zip(statuses).filter(|(_, status)| holds(status));
            let names: Vec<_> = monitors.map(|(monitor, _)| monitor.name.as_str()).collect();
            if !names.is_empty() {
                _ = write!(out, "; {BLIND}{what}:{BLIND:#} {}", names[..names.len().min(MAX_IN_LINE)].join(", "));
            }
            if names.len() > MAX_IN_LINE {
                _ = write!(out, " and {} more", names.len() - MAX_IN_LINE);
            }
        };
        list("never seen", |status| !status.has_seen);
        list("blind", |status| status.has_seen && status.blind);
        list("disabled", |status| status.disabled);
        out + "\n"
    }

    /// Each monitor's final state and history, and whatever never had data. With ANSI colours.
    pub fn render(&self, statuses: &[Status], recording: &Recording, playback: &Playback) -> String {
        let mut out = self.totals(recording, playback) + "\n";
        let width = self.program.monitors.iter().map(|monitor| monitor.name.len()).max().unwrap_or(0).min(40);
        let mut unlisted = 0;
        for ((monitor, history), status) in self.program.monitors.iter().zip(&self.monitors).zip(statuses) {
            let (style, state, notes) = describe(history, status);
            if statuses.len() > MAX_LISTED && notes.is_empty() && !status.blind && !status.disabled {
                unlisted += 1;
                continue;
            }
            let gap = if notes.is_empty() { 0 } else { 12usize.saturating_sub(state.len()) + 2 };
            _ = writeln!(out, "  {:width$}  {style}{state}{style:#}{:gap$}{notes}", monitor.name, "");
        }
        if unlisted > 0 {
            _ = writeln!(out, "  {} nominal throughout", counted(unlisted, "other monitor"));
        }
        let silent: Vec<_> =
            recording.silent_channels().map(|channel| self.program.channels[channel].name.as_str()).collect();
        if !silent.is_empty() {
            _ = writeln!(out, "{BLIND}never had data:{BLIND:#} {}", silent.join(", "));
        }
        out
    }
}

fn describe(history: &History, status: &Status) -> (Style, String, String) {
    let name = Severity::state_name(status.state);
    let (style, state) = match (status.state, status.has_seen, status.blind) {
        (None, false, _) => (BLIND, "never seen".into()),
        (None, true, true) => (BLIND, "blind".into()),
        (state, false, _) => (state_style(state), format!("{name}, never fully seen")),
        (state, true, true) => (state_style(state), format!("{name}, blind")),
        (state, true, false) => (state_style(state), name.into()),
    };
    let (style, state) =
        match (status.disabled.then_some("disabled").or(status.inhibited.then_some("inhibited")), status.state) {
            (Some(silenced), None) => (BLIND, silenced.into()),
            (Some(silenced), Some(_)) => (style, format!("{name}, {silenced}")),
            (None, _) => (style, state),
        };
    let notes = [
        (!status.has_seen).then(|| "it never had the data to judge".into()),
        history.worst.map(|worst| match history.alarms {
            0 => format!("{} at the start", worst.name()),
            alarms => format!("{}, worst {}", counted(alarms, "alarm"), worst.name()),
        }),
        (history.actions > 0).then(|| counted(history.actions, "action")),
        (history.withheld > 0).then(|| format!("{} withheld", counted(history.withheld, "action"))),
        (history.inhibitions > 0).then(|| format!("inhibited {}", counted(history.inhibitions, "time"))),
        (history.blindings > 0).then(|| format!("went blind {}", counted(history.blindings, "time"))),
    ];
    (style, state, notes.into_iter().flatten().collect::<Vec<String>>().join("; "))
}
