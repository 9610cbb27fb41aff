//! Every state that some monitors can come to, for any telemetry at any times.
//!
//! Monitors, their responses, `held`, `once` and `changed` are followed with their timers. All else may take any value
//! that the [`Logic`] allows in each step, so this visits more than can happen: what it never meets is proved impossible.
//! Operators may reset and enable monitors, but not disable them.

mod monitors;
mod step;
mod zone;

use adp_embedded::monitor::Wait;
use adp_embedded::op::Class;
use adp_embedded::{NodeId, Op, Time};
use adp_program::{Program, Walker};
use rustc_hash::FxHashMap;

pub use self::step::Step;
use self::zone::Zone;
use crate::logic::{Candidates, Id, Judged, Logic};

/// The outcome of looking for a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proof {
    /// There is none.
    Never,
    /// There may be one.
    Perhaps,
    /// There were too many states.
    TooLarge,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Timer {
    #[default]
    Off,
    Running,
    Elapsed,
}

/// All that is remembered between steps, but for the clocks of the timers that run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct State {
    timers: Vec<Timer>,
    monitors: Vec<monitors::State>,
    /// By function of the past: for `held`, that it was false before its run; for `once` and `changed`, that it is true.
    marks: Vec<bool>,
    has_started: bool,
}

/// A function of the past that is followed.
struct Past {
    node: NodeId,
    op: Op,
    operand: Id,
    stale: Id,
    timer: usize,
    /// Its operand changes only with a sample, or by going stale.
    is_sampled: bool,
}

/// A monitor's terms, and the first of its timers: one for each level and then one for each response.
struct Watcher {
    judged: Judged,
    /// By level: whether an unknown breaks its run, and whether what it counts is known, to raise and to release.
    levels: Vec<(Id, [Id; 2])>,
    subject_known: Option<Id>,
    is_sampled: bool,
    timers: usize,
}

/// A program, ready to be stepped in every possible way.
pub struct Model<'p> {
    logic: Logic<'p>,
    candidates: Candidates,
    pasts: Vec<Past>,
    watchers: Vec<Watcher>,
    /// By command: what it requires.
    requires: Vec<Id>,
    /// By timer: its clock, if it can run at all.
    clocks: Vec<usize>,
    condition: Id,
}

impl<'p> Model<'p> {
    /// [`Step::condition`] will give the value of `condition`.
    pub fn new(program: &'p Program, condition: Option<NodeId>) -> Self {
        let (mut logic, mut walker, mut needs_clock) = (Logic::new(program), Walker::new(&program.nodes), Vec::new());
        let mut is_sampled = |root: NodeId| {
            let under = walker.along([root], |node| if node.op.is_gate() { &[] } else { node.operands() });
            under.iter().map(|&id| program.nodes[id as usize].op).all(|op| {
                !matches!(op.class(), Class::Clocked | Class::Monitor) && !matches!(op, Op::Known | Op::Model)
            })
        };
        let (mut pasts, mut watchers) = (Vec::new(), Vec::new());
        for (id, node) in (0..)
            .zip(&program.nodes)
            .filter(|(_, it)| matches!(it.op, Op::Held | Op::Once | Op::Changed | Op::IntChanged))
        {
            let (operand, stale, is_sampled) =
                (logic.value(node.args[0]), logic.stale(node.args[0]), is_sampled(node.args[0]));
            pasts.push(Past { node: id, op: node.op, operand, stale, timer: needs_clock.len(), is_sampled });
            needs_clock.push(node.imm > 0);
        }
        for (index, own) in program.monitors.iter().enumerate() {
            let subject = own.subject.map(|subject| subject.node);
            let mut known = |node: NodeId| {
                let value = logic.value(node);
                logic.known(value)
            };
            let counted = |level: &adp_embedded::monitor::Level| {
                [level.persist, level.clear]
                    .map(|wait| if let Wait::Samples { of, .. } = wait { known(of) } else { Logic::TRUE })
            };
            let (counted, subject_known) = (Vec::from_iter(own.levels.iter().map(counted)), subject.map(known));
            let breaks: Vec<_> = own.levels.iter().map(|level| logic.breaks(own, level.severity)).collect();
            let (levels, is_sampled) =
                (breaks.into_iter().zip(counted).collect(), subject.is_some_and(&mut is_sampled));
            watchers.push(Watcher {
                judged: logic.judge(index),
                levels,
                subject_known,
                is_sampled,
                timers: needs_clock.len(),
            });
            let is_timed = |wait| matches!(wait, Wait::Time(1..));
            needs_clock.extend(own.levels.iter().map(|level| is_timed(level.persist) || is_timed(level.clear)));
            needs_clock.extend(own.calls.iter().map(|call| call.response.delay > 0));
        }
        let mut term = |node: Option<NodeId>| node.map_or(Logic::TRUE, |node| logic.value(node));
        let (requires, condition) =
            (program.commands.iter().map(|it| term(it.safeguards.requires)).collect(), term(condition));
        let candidates = logic.candidates(&Vec::from_iter(0..logic.terms.len()), false);
        let mut next = 1..;
        let clocks = needs_clock.into_iter().map(|needs| if needs { next.next().unwrap_or(0) } else { 0 }).collect();
        Self { logic, candidates, pasts, watchers, requires, clocks, condition }
    }

    /// Looks for a step that meets a goal, evaluating about `effort` terms at most.
    pub fn find(&self, effort: usize, goal: impl Fn(&mut Step) -> bool) -> Proof {
        let monitors = self.logic.program.monitors.iter().map(monitors::State::new).collect();
        let start = State {
            timers: vec![Timer::Off; self.clocks.len()],
            monitors,
            marks: vec![false; self.pasts.len()],
            has_started: false,
        };
        let zone = Zone::new(self.clocks.iter().copied().max().unwrap_or(0));
        let (mut seen, mut waiting) =
            (FxHashMap::<State, Vec<Zone>>::default(), std::collections::VecDeque::from([(start, zone)]));
        let mut steps = effort / (self.logic.terms.len() + 20 * self.clocks.len() + 20);
        while let Some((state, zone)) = waiting.pop_front() {
            let mut choices = Choices::default();
            loop {
                if let Some(mut step) = Step::take(self, &state, &zone, &mut choices) {
                    if goal(&mut step) {
                        return Proof::Perhaps;
                    }
                    let (state, zone) = step.outcome();
                    let zones = seen.entry(state.clone()).or_default();
                    if !zones.iter().any(|known| known.includes(&zone)) {
                        zones.retain(|known| !zone.includes(known));
                        zones.push(zone.clone());
                        waiting.push_back((state, zone));
                    }
                }
                let Some(left) = steps.checked_sub(1) else { return Proof::TooLarge };
                steps = left;
                if !choices.advance() {
                    break;
                }
            }
        }
        Proof::Never
    }

    /// How long a timer runs for in a state.
    fn duration(&self, state: &State, timer: usize) -> Time {
        if let Some(past) = self.pasts.get(timer) {
            return self.logic.program.nodes[past.node as usize].imm;
        }
        let index = self.watchers.partition_point(|watcher| watcher.timers <= timer) - 1;
        monitors::duration(
            &self.logic.program.monitors[index],
            &state.monitors[index],
            timer - self.watchers[index].timers,
        )
    }
}

/// Every sequence of choices in turn, for code that makes them as it goes.
#[derive(Default)]
struct Choices {
    /// Each choice, and how many there were to choose from.
    made: Vec<(usize, usize)>,
    next: usize,
}

impl Choices {
    fn among(&mut self, count: usize) -> usize {
        if self.next == self.made.len() {
            self.made.push((0, count));
        }
        self.next += 1;
        self.made[self.next - 1].0
    }

    fn either(&mut self) -> bool {
        self.among(2) == 1
    }

    /// Moves on to the next sequence, if there is one.
    fn advance(&mut self) -> bool {
        self.made.truncate(std::mem::take(&mut self.next));
        while self.made.pop_if(|(own, count)| *own + 1 == *count).is_some() {}
        self.made.last_mut().map(|(own, _)| *own += 1).is_some()
    }
}
