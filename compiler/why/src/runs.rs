//! The history of a monitor's runs and triggers, from its state after each step.

use adp_embedded::Time;
use adp_embedded::monitor::inspect::{self, Progress, Run};
use adp_embedded::monitor::{self, Status, Trigger};
use adp_runtime::program::Monitor;

use crate::follow::Scene;

/// A run that did not last.
pub(crate) struct Broken<'a> {
    pub start: Time,
    pub end: Time,
    pub run: Run,
    pub was_raised: bool,
    pub status: Status,
    pub scene: Scene<'a>,
}

/// One severity.
pub(crate) struct Course<'a> {
    pub progress: Progress,
    /// When it was last raised or released.
    pub changed: Option<Time>,
    /// When its present or last run started.
    pub start: Time,
    /// The last run that broke since it changed.
    pub broken: Option<Broken<'a>>,
}

/// The last time that a trigger came to stand, and when that ended.
pub(crate) type Stood = Option<(Time, Option<Time>)>;

pub(crate) struct Runs<'a> {
    pub courses: Vec<Course<'a>>,
    pub status: Status,
    /// When it last became blind, inhibited and disabled, or ceased to be.
    pub since: [Option<Time>; 3],
    /// By response: whether its trigger stands.
    pub triggers: Vec<(bool, Stood)>,
}

impl<'a> Runs<'a> {
    pub fn new(monitor: &Monitor, state: &mut [u64]) -> Self {
        let course = |progress| Course { progress, changed: None, start: 0, broken: None };
        // These hold at the start, and so fire only after they have not.
        let triggers =
            monitor.calls.iter().map(|it| (matches!(it.response.on, Trigger::Nominal | Trigger::Released(_)), None));
        Self {
            status: Status { blind: false, ..monitor::status(state) },
            courses: inspect::progress(monitor, state).map(course).collect(),
            since: [None; 3],
            triggers: triggers.collect(),
        }
    }

    pub fn raised(&self) -> [bool; 5] {
        let mut raised = [false; 5];
        self.courses.iter().for_each(|it| raised[it.progress.level.severity as usize] = it.progress.is_raised);
        raised
    }

    /// Notes what a step changed.
    pub fn note(&mut self, monitor: &Monitor, state: &mut [u64], scene: &Scene<'a>, now: Time) {
        let status = monitor::status(state);
        for (course, progress) in self.courses.iter_mut().zip(inspect::progress(monitor, state)) {
            let Progress { is_raised: was_raised, run, .. } = std::mem::replace(&mut course.progress, progress);
            if run.is_none() && (progress.run.is_some() || was_raised != progress.is_raised) {
                course.start = now;
            }
            if was_raised != progress.is_raised {
                (course.changed, course.broken) = (Some(now), None);
            } else if let (Some(run), None) = (run, progress.run) {
                course.broken =
                    Some(Broken { start: course.start, end: now, run, was_raised, status, scene: scene.clone() });
            }
        }
        let [before, after] =
            [std::mem::replace(&mut self.status, status), status].map(|it| [it.blind, it.inhibited, it.disabled]);
        (0..3).filter(|&at| before[at] != after[at]).for_each(|at| self.since[at] = Some(now));

        let raised = self.raised();
        for (call, (stood, last)) in monitor.calls.iter().zip(&mut self.triggers) {
            let stands = match call.response.on {
                Trigger::Raised(severity) => raised[severity as usize],
                Trigger::Released(severity) => !raised[severity as usize],
                Trigger::Nominal => status.state.is_none(),
                Trigger::Blind => status.blind,
            };
            if std::mem::replace(stood, stands) != stands {
                *last = if stands { Some((now, None)) } else { last.map(|(start, _)| (start, Some(now))) };
            }
        }
    }
}
