//! The one limit that a sensor can judge for itself.
//!
//! An ALERT pin acts on one conversion and knows nothing else. So it gets only a bound that, by itself and at once,
//! makes the policy do what the pin is wired to do.

use adp_board_file::{BoardFile, Effect, Register};
use adp_embedded::monitor::{Controls, Severity, Test, Trigger, Wait};
use adp_program::{Monitor, Program};

use crate::transfer::Transfer;
use crate::{Feed, Wiring};

/// A limit on an ALERT pin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Alert {
    /// The index of the monitor.
    pub monitor: usize,
    /// What is compared.
    pub register: Register,
    /// Whether the alarm is above `counts`, or else below.
    pub over: bool,
    /// The last value that is no alarm.
    pub counts: i32,
}

/// The first limit that is fit for a sensor's pin.
pub(crate) fn choose(program: &Program, board: &BoardFile, wiring: &Wiring, sensor: usize) -> Option<Alert> {
    let wired = board.sensors[sensor].alert?;
    program.monitors.iter().enumerate().find_map(|(index, monitor)| {
        let (subject, severity) = (monitor.subject?, acts_at_once(monitor, &wiring.effects[index], wired)?);
        (0..).zip(&wiring.feeds).find_map(|(channel, feed)| {
            let Feed::Register { sensor: own, register, scale } = *feed else { return None };
            let mut transfer =
                (own == sensor).then(|| Transfer::new(program, channel, subject.node)).filter(Transfer::is_whole)?;
            let is_alarm = |counts| {
                transfer.at(scale.sample(counts)).key(subject.int).is_some_and(|it| reaches(monitor, severity, it))
            };
            edge(register, is_alarm).map(|(over, counts)| Alert { monitor: index, register, over, counts })
        })
    })
}

/// The lowest severity that one sample raises, and that then has an effect whatever else is the case.
fn acts_at_once(monitor: &Monitor, effects: &[Vec<Effect>], wired: Effect) -> Option<Severity> {
    let is_instant = |wait| match wait {
        Wait::Time(time) => time == 0,
        Wait::Samples { count, of } => count <= 1 && monitor.subject.is_some_and(|it| it.node == of),
    };
    let calls = monitor.calls.iter().zip(effects).filter(|(call, effects)| {
        monitor.controls == Controls::default()
            && call.command.is_none()
            && call.response.delay == 0
            && effects.contains(&wired)
    });
    let levels =
        calls.filter_map(|(call, _)| monitor.levels.iter().find(|it| call.response.on == Trigger::Raised(it.severity)));
    levels.filter(|level| is_instant(level.persist)).map(|level| level.severity).min()
}

/// Whether a value of the subject reaches a severity under every guard.
fn reaches(monitor: &Monitor, severity: Severity, key: i64) -> bool {
    monitor.lines.iter().filter(|line| line.block == 0 && line.severity >= severity).any(|line| match line.test {
        Test::Bound { inside, normal, .. } => inside == (normal.low..=normal.high).contains(&key),
        Test::Holds(_) => false,
    })
}

/// The edge of a region of alarms that runs to an end of the register. Every count in it has been tried.
fn edge(register: Register, mut is_alarm: impl FnMut(i32) -> bool) -> Option<(bool, i32)> {
    let (all, mut is_fine) = (register.counts(), |counts: &i32| !is_alarm(*counts));
    let highest = all.clone().rfind(&mut is_fine)?;
    if highest < *all.end() {
        return Some((true, highest));
    }
    // The part has no under-power function.
    all.clone().find(is_fine).filter(|lowest| lowest > all.start() && register != Register::Power).map(|it| (false, it))
}
