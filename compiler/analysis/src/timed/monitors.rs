//! The alarm state machine and the arbiter again, with timers in place of times, and a choice wherever the real ones look
//! at something that is not followed. The tests hold them against the real ones.

use adp_embedded::monitor::{Level, Severity, Test, Trigger, Wait};
use adp_embedded::{Time, Value};
use adp_program::Monitor;

use super::{Step, Timer};

/// A count from here on stands for any greater one.
const MANY: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Request {
    Idle,
    /// It goes to the arbiter in each step.
    Waiting,
    Paused,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct State {
    raised: u8,
    is_sighted: bool,
    is_inhibited: bool,
    is_disabled: bool,
    /// By level: the samples in its run, if one is under way. A run of a duration counts none.
    runs: Vec<Option<u32>>,
    requests: Vec<Request>,
    /// Which bounds a limit's subject was within, if it was known.
    subject: Option<Vec<bool>>,
}

impl State {
    pub fn new(monitor: &Monitor) -> Self {
        let (runs, requests) = (vec![None; monitor.levels.len()], vec![Request::Idle; monitor.calls.len()]);
        Self {
            raised: 0,
            is_sighted: false,
            is_inhibited: false,
            is_disabled: monitor.controls.starts_disabled,
            runs,
            requests,
            subject: None,
        }
    }

    pub fn is_raised(&self, severity: Severity) -> bool {
        self.raised >> severity as u8 & 1 != 0
    }

    /// Its state, and whether it is blind.
    pub fn outputs(&self) -> [Value; 2] {
        let is_known = !self.is_disabled && (self.raised != 0 || self.is_sighted && !self.is_inhibited);
        [
            Value::real(if is_known { (8 - self.raised.leading_zeros()).into() } else { f64::NAN }),
            Value::truth(!self.is_sighted),
        ]
    }

    fn wait(&self, level: &Level) -> Wait {
        if self.is_raised(level.severity) { level.clear } else { level.persist }
    }

    fn stands(&self, trigger: Trigger) -> bool {
        match trigger {
            Trigger::Raised(severity) => self.is_raised(severity),
            Trigger::Released(severity) => !self.is_raised(severity),
            Trigger::Nominal => self.raised == 0,
            Trigger::Blind => !self.is_sighted,
        }
    }
}

/// How long the `nth` of a monitor's timers runs for.
pub(super) fn duration(monitor: &Monitor, state: &State, nth: usize) -> Time {
    match monitor.levels.get(nth).map(|level| state.wait(level)) {
        Some(Wait::Time(duration)) => duration,
        Some(Wait::Samples { .. }) => 0,
        None => monitor.calls[nth - monitor.levels.len()].response.delay,
    }
}

impl Step<'_> {
    /// Steps a monitor, unless that has been done.
    pub(super) fn monitor(&mut self, index: usize) {
        if std::mem::replace(&mut self.is_stepped[index], true) {
            return;
        }
        let (own, watcher) = (&self.model.logic.program.monitors[index], &self.model.watchers[index]);
        let (before, mut verdicts) = (self.state.monitors[index].clone(), Vec::new());
        for level in &own.levels {
            let lines = watcher.judged.lines.iter().filter(|(severity, _)| *severity >= level.severity);
            let mut terms = lines
                .map(|(severity, terms)| terms[usize::from(before.is_raised(*severity))])
                .chain([watcher.judged.doubt]);
            verdicts.push(match terms.clone().any(|term| self.holds(term)) {
                true => Some(true),
                false => terms.all(|term| self.truth(term).is_some()).then_some(false),
            });
        }
        let mut state = State {
            is_sighted: !verdicts.contains(&None),
            is_inhibited: self.holds(watcher.judged.inhibited),
            ..before.clone()
        };
        state.is_disabled = state.is_disabled && self.choices.either();
        let can_reset =
            own.levels.iter().zip(&verdicts).filter(|(level, verdict)| level.latch && **verdict == Some(false));
        let released = can_reset.fold(0, |bits, (level, _)| bits | 1 << level.severity as u8) & state.raised;
        state.raised ^= if released != 0 && self.choices.either() { released } else { 0 };

        let mut is_sampled = self.subject(index, &mut state);
        for (nth, (level, &verdict)) in own.levels.iter().zip(&verdicts).enumerate() {
            self.run(index, nth, level, verdict, &mut state, &mut is_sampled);
        }
        for (nth, call) in own.calls.iter().enumerate() {
            let (on, timer) = (call.response.on, watcher.timers + own.levels.len() + nth);
            let stood = before.stands(on) && !(self.is_first && on == Trigger::Blind);
            if !stood && state.stands(on) {
                self.start(timer, call.response.delay);
            }
            let fires = self.state.timers[timer] == Timer::Elapsed;
            if fires || !state.stands(on) {
                self.state.timers[timer] = Timer::Off;
            }
            let is_reached = |severity| {
                own.levels.iter().zip(&verdicts).any(|(level, it)| level.severity == severity && *it == Some(true))
            };
            let is_borne_out = !matches!(on, Trigger::Raised(severity) if !is_reached(severity));
            state.requests[nth] = match state.requests[nth] {
                _ if !state.stands(on) || own.controls.shadow => Request::Idle,
                Request::Idle if !fires => Request::Idle,
                _ if state.is_inhibited || state.is_disabled => Request::Paused,
                Request::Paused if !fires && !is_borne_out => Request::Paused,
                _ if call.command.is_some() => Request::Waiting,
                _ => {
                    self.taken.push((index, nth));
                    Request::Idle
                }
            };
        }
        self.state.monitors[index] = state;
    }

    /// Whether a limit has a valid sample, if that is decided: a subject that has moved must have had one.
    fn subject(&mut self, index: usize, state: &mut State) -> Option<bool> {
        let (own, watcher) = (&self.model.logic.program.monitors[index], &self.model.watchers[index]);
        let Some(is_known) = watcher.subject_known.map(|known| self.holds(known)) else { return Some(true) };
        let bounds =
            own.lines.iter().zip(&watcher.judged.tests).filter(|(line, _)| matches!(line.test, Test::Bound { .. }));
        let within = (is_known && watcher.is_sampled)
            .then(|| bounds.flat_map(|(_, tests)| tests).map(|&test| self.holds(test)).collect());
        let has_moved = within.is_some() && within != state.subject;
        state.subject = within;
        if has_moved { Some(true) } else { (!is_known || self.follows_instant).then_some(false) }
    }

    fn run(
        &mut self,
        index: usize,
        nth: usize,
        level: &Level,
        verdict: Option<bool>,
        state: &mut State,
        is_sampled: &mut Option<bool>,
    ) {
        let (watcher, is_raised, wait) =
            (&self.model.watchers[index], state.is_raised(level.severity), state.wait(level));
        let (timer, (breaks, counted)) = (watcher.timers + nth, watcher.levels[nth]);
        let is_broken = state.is_inhibited
            || state.is_disabled
            || level.latch && is_raised
            || verdict.map_or_else(|| state.runs[nth].is_some() && self.holds(breaks), |reached| reached == is_raised);
        let mut is_complete = false;
        if !is_broken && verdict.is_some() && *is_sampled.get_or_insert_with(|| self.choices.either()) {
            let before = state.runs[nth];
            is_complete = match wait {
                Wait::Time(duration) => {
                    if before.is_none() {
                        self.start(timer, duration);
                    }
                    state.runs[nth] = Some(0);
                    self.state.timers[timer] == Timer::Elapsed
                }
                Wait::Samples { count, .. } => {
                    let counts = watcher.subject_known.is_some()
                        || !self.follows_instant
                            && self.holds(counted[usize::from(is_raised)])
                            && self.choices.either();
                    let run = before.unwrap_or(0) + u32::from(counts);
                    state.runs[nth] = Some(run.min(MANY));
                    counts && (run >= count || run > MANY && self.choices.either())
                }
            };
        }
        if is_broken || is_complete {
            (state.runs[nth], self.state.timers[timer]) = (None, Timer::Off);
            state.raised ^= u8::from(is_complete) << level.severity as u8;
        }
    }

    /// A cooldown may hold a request back for any time, and a budget may drop any.
    pub(super) fn arbitrate(&mut self) {
        let (program, mut commands) = (self.model.logic.program, Vec::new());
        for (index, nth) in program.claims.iter().map(|&(index, nth)| (index as usize, usize::from(nth))) {
            let command = program.monitors[index].calls[nth].command.unwrap_or_default();
            let own = &program.commands[command as usize];
            if self.state.monitors[index].requests[nth] != Request::Waiting
                || !self.holds(self.model.requires[command as usize])
                || own.safeguards.cooldown > 0 && self.choices.either()
            {
                continue;
            }
            self.state.monitors[index].requests[nth] = Request::Idle;
            self.asked.push((index, nth));
            if !(own.conflicts.iter().any(|other| commands.contains(other))
                || own.safeguards.budget > 0 && self.choices.either())
            {
                commands.push(command);
                self.taken.push((index, nth));
            }
        }
    }
}
