//! A monitor's blocks, lines and clauses, each with its value in one step.

use std::cell::Cell;

use adp_embedded::monitor::{Change, Line, Range, Severity, Signals, Test, inspect};
use adp_embedded::op::Class;
use adp_embedded::value::key_real;
use adp_embedded::{NodeId, Op, Value};
use adp_runtime::program::{self, LineStory, Monitor, Term, Type};
use adp_runtime::report::{show_beside, show_sides, value_in};
use adp_runtime::{Event, Program};

/// The most operators that are followed to spell a condition out.
const MAX_OPERATORS: usize = 200;

/// What a part of a monitor comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Verdict {
    True,
    False,
    Unknown,
    /// It has no say, since its block does not apply.
    Idle,
}

impl From<Option<bool>> for Verdict {
    fn from(truth: Option<bool>) -> Self {
        truth.map_or(Self::Unknown, |holds| if holds { Self::True } else { Self::False })
    }
}

impl Verdict {
    /// The word for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::True => "true",
            Self::False => "false",
            Self::Unknown => "unknown",
            Self::Idle => "-",
        }
    }
}

/// A block, a bound, a condition or a part of one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clause {
    /// How many others it stands in.
    pub depth: usize,
    /// Its line in the source, if it is a bound or a condition.
    pub line: Option<u32>,
    /// What it says.
    pub text: String,
    /// What that comes to.
    pub verdict: Verdict,
    /// The values behind that.
    pub detail: String,
}

/// Every part of a monitor, as it is judged while some of [`Severity::ALL`] are raised.
pub fn clauses(program: &Program, monitor: &Monitor, signals: &impl Signals, raised: [bool; 5]) -> Vec<Clause> {
    let mut verdicts = vec![Verdict::Idle; monitor.lines.len()];
    inspect::applying(monitor, signals, raised, |index, holds| verdicts[index] = holds.into());
    let (judge, mut out) = (Judge { program, monitor, signals, raised }, Vec::new());
    // What the first guard that is not false came to.
    let mut decided = None;
    for block in 0..=monitor.guards.len() + 1 {
        let own = monitor.lines.iter().zip(&monitor.story.lines).zip(&verdicts);
        let own: Vec<_> = own.filter(|((line, _), _)| usize::from(line.block) == block).collect();
        let guard = block.checked_sub(1).map(|at| monitor.guards.get(at).zip(monitor.story.guards.get(at)));
        if let Some(guard) = guard.filter(|guard| guard.is_some() || !own.is_empty()) {
            let truth = guard.map_or(Verdict::True, |(&node, _)| signals.value(node).as_truth().into());
            let (verdict, detail) = match (decided, truth) {
                (Some(Verdict::True), _) => (Verdict::Idle, "an earlier block applies"),
                (Some(_), _) => (Verdict::Idle, "an earlier guard is unknown"),
                (None, Verdict::True) if guard.is_none() => (truth, "this block applies, since no guard is true"),
                (None, Verdict::True) => (truth, "this block applies"),
                (None, Verdict::False) => (truth, ""),
                (None, _) => (truth, "so no block can be chosen"),
            };
            decided = decided.or(Some(truth).filter(|&it| it != Verdict::False));
            let text = guard.map_or("otherwise".into(), |(_, text)| format!("when {text}"));
            out.push(Clause { depth: 0, line: None, text, verdict, detail: detail.into() });
        }
        for ((line, words), &verdict) in own {
            judge.line(line, words, verdict, &mut out);
        }
    }
    out
}

/// The same in an event's step, unless the monitor reads more than an event carries.
pub fn clauses_in(program: &Program, event: &Event) -> Option<Vec<Clause>> {
    let Change::Alarm { raised, .. } = event.change else { return None };
    let carried = Carried { program, event, is_whole: Cell::new(true) };
    let all = clauses(
        program,
        &program.monitors[event.monitor],
        &carried,
        Severity::ALL.map(|it| raised >> it as u8 & 1 != 0),
    );
    carried.is_whole.get().then_some(all)
}

struct Carried<'a> {
    program: &'a Program,
    event: &'a Event<'a>,
    is_whole: Cell<bool>,
}

impl Signals for Carried<'_> {
    fn value(&self, node: NodeId) -> Value {
        value_in(self.program, self.event, node).unwrap_or_else(|| {
            self.is_whole.set(false);
            Value::UNKNOWN
        })
    }

    fn sampled(&self, _: NodeId) -> bool {
        false
    }

    fn stale(&self, _: NodeId) -> bool {
        false
    }
}

struct Judge<'a, S> {
    program: &'a Program,
    monitor: &'a Monitor,
    signals: &'a S,
    raised: [bool; 5],
}

impl<S: Signals> Judge<'_, S> {
    fn line(&self, line: &Line, words: &LineStory, verdict: Verdict, out: &mut Vec<Clause>) {
        let (depth, is_raised) = (usize::from(line.block > 0), self.raised[line.severity as usize]);
        let (text, detail) = match (line.test, &self.monitor.story.subject) {
            (Test::Bound { normal, raised, .. }, Some(subject)) => {
                let wider = (is_raised && raised != normal).then(|| self.widened(&subject.ty, &words.bound, raised));
                let bound = wider.as_ref().unwrap_or(&words.bound);
                let value = show_beside(self.program, &subject.ty, self.signals.value(subject.node), bound);
                let wider = wider.map(|it| format!("; hysteresis makes it {it}")).unwrap_or_default();
                (words.bound.clone(), format!("{} = {value}{wider}", subject.text))
            }
            (Test::Holds([normal, raised]), _) => {
                let spelt = self.spell(normal, words, None, &mut { MAX_OPERATORS });
                let wider = if is_raised && raised != normal { "hysteresis widens it" } else { "" };
                (format!("when {}", spelt.unwrap_or_else(|| "...".into())), wider.into())
            }
            (Test::Bound { .. }, None) => Default::default(),
        };
        let (text, is_idle) = (format!("{} {text}", line.severity.name()), verdict == Verdict::Idle);
        let detail = if is_idle { String::new() } else { detail };
        let mut head = Clause { depth, line: Some(words.source_line), text, verdict, detail };
        let parts = words.clauses.iter().filter(|_| !is_idle).map(|clause| Clause {
            depth: depth + 1,
            line: None,
            text: text_of(clause),
            verdict: self.signals.value(clause.truth).as_truth().into(),
            detail: self.sides(clause),
        });
        match &parts.collect::<Vec<_>>()[..] {
            [only] if only.verdict == verdict && head.detail.is_empty() && head.text.ends_with(&only.text) => {
                head.detail.clone_from(&only.detail);
                out.push(head);
            }
            parts => out.extend([head].into_iter().chain(parts.iter().cloned())),
        }
    }

    /// A bound with the edges that it has while its severity is raised.
    fn widened(&self, ty: &Type, bound: &str, Range { low, high }: Range) -> String {
        let show = |key| {
            ty.show(if *ty == Type::Int { Value::int(key) } else { Value::real(key_real(key)) }, &self.program.enums)
        };
        match bound.split(' ').next().unwrap_or_default() {
            ">" => format!("> {}", show(low.saturating_sub(1))),
            ">=" => format!(">= {}", show(low)),
            "<" => format!("< {}", show(high.saturating_add(1))),
            "<=" => format!("<= {}", show(high)),
            word => format!("{word} {} .. {}", show(low), show(high)),
        }
    }

    /// A condition in words, from its graph, since an artefact has only those of its clauses.
    fn spell(&self, id: NodeId, words: &LineStory, parent: Option<Op>, budget: &mut usize) -> Option<String> {
        *budget = budget.checked_sub(1)?;
        if let Some(clause) = words.clauses.iter().find(|clause| clause.truth == id) {
            return Some(text_of(clause));
        }
        let node = &self.program.nodes[id as usize];
        let mut operand = |at: usize| self.spell(node.args[at], words, Some(node.op), budget);
        let text = match node.op {
            Op::Not => return Some(format!("not {}", operand(0)?)),
            Op::And => format!("{} and {}", operand(0)?, operand(1)?),
            Op::Or => format!("{} or {}", operand(0)?, operand(1)?),
            _ => return None,
        };
        Some(if parent.is_none_or(|parent| parent == node.op) { text } else { format!("({text})") })
    }

    /// The sides of a comparison, but for those that are written as their values.
    fn sides(&self, clause: &program::Clause) -> String {
        let Some((_, right)) = &clause.right else { return String::new() };
        let sides = [&clause.left, right];
        let shown = show_sides(self.program, sides.map(|term| (term, self.signals.value(term.node))));
        let is_plain = |term: &Term, value: &str| {
            self.program.nodes[term.node as usize].op.class() == Class::Constant && term.text.ends_with(value)
        };
        let named = sides.iter().zip(shown).filter(|(term, value)| !is_plain(term, value));
        named.map(|(term, value)| format!("{} = {value}", term.text)).collect::<Vec<_>>().join(", ")
    }
}

fn text_of(clause: &program::Clause) -> String {
    match &clause.right {
        Some(([_, operator], right)) => format!("{} {operator} {}", clause.left.text, right.text),
        None => clause.left.text.clone(),
    }
}
