//! A monitor's conditions as terms.

use adp_embedded::monitor::{Severity, Test};
use adp_embedded::{Op, Value};
use adp_program::Monitor;

use super::{Id, Logic};

/// The parts from which a monitor's verdict is made.
#[derive(Clone, Debug)]
pub struct Judged {
    /// By block, from 0 for the lines outside any: whether it applies. It is never unknown.
    pub blocks: Vec<Id>,
    /// By line: whether its test holds, while its severity is not raised and while it is.
    pub tests: Vec<[Id; 2]>,
    /// By line: its severity, and whether it both applies and holds.
    pub lines: Vec<(Severity, [Id; 2])>,
    /// Unknown if a guard, or a subject that matters, is; and otherwise false.
    pub doubt: Id,
    /// Whether it is inhibited. It is never unknown.
    pub inhibited: Id,
}

impl Logic<'_> {
    /// Whether an unknown breaks a severity's run, and does not pause it.
    pub fn breaks(&mut self, monitor: &Monitor, severity: Severity) -> Id {
        let lines = monitor.lines.iter().filter(|line| line.severity >= severity);
        let tests = lines.filter_map(|line| if let Test::Holds([node, _]) = line.test { Some(node) } else { None });
        let nodes =
            monitor.subject.map(|subject| subject.node).into_iter().chain(monitor.guards.iter().copied()).chain(tests);
        let stales: Vec<_> = nodes.map(|node| self.stale(node)).collect();
        self.any(stales)
    }

    /// The terms of the monitor with this index.
    pub fn judge(&mut self, monitor: usize) -> Judged {
        let own = &self.program.monitors[monitor];
        let (mut blocks, mut none_before) = (vec![Self::TRUE], Self::TRUE);
        for &guard in &own.guards {
            let guard = self.value(guard);
            let [holds, fails] = [true, false].map(|value| self.is(guard, value));
            blocks.push(self.all([none_before, holds]));
            none_before = self.all([none_before, fails]);
        }
        blocks.push(none_before);

        let subject = own.subject.map(|subject| (self.value(subject.node), subject.int));
        let mut test = |test: Test| match (test, subject) {
            (Test::Holds(nodes), _) => nodes.map(|node| self.value(node)),
            (Test::Bound { inside, normal, raised }, Some((subject, is_int))) => [normal, raised].map(|range| {
                let within = self.within(subject, is_int, [range.low, range.high]);
                if inside { within } else { self.not(within) }
            }),
            _ => [Self::FALSE; 2],
        };
        let tests: Vec<_> = own.lines.iter().map(|line| test(line.test)).collect();
        let applies = |line: &adp_embedded::monitor::Line| blocks[usize::from(line.block)];
        let lines = own
            .lines
            .iter()
            .zip(&tests)
            .map(|(line, tests)| (line.severity, tests.map(|test| self.all([applies(line), test]))))
            .collect();

        let (is_decided, any_applies) =
            (self.any(blocks[1..].iter().copied()), self.any(own.lines.iter().map(applies)));
        let subject_will_do = [subject.map_or(Self::TRUE, |(subject, _)| self.known(subject)), self.not(any_applies)];
        let both = [is_decided, self.any(subject_will_do)];
        let (is_sure, unknown) = (self.all(both), self.constant(Value::UNKNOWN));
        let doubt = self.op(Op::TruthSelect, &[is_sure, Self::FALSE, unknown]);
        let inhibit = own.controls.inhibit.map_or(Self::FALSE, |node| self.value(node));
        Judged { blocks, tests, lines, doubt, inhibited: self.is(inhibit, true) }
    }

    /// Whether a severity is reached, while those for which `is_raised` holds are raised.
    pub fn reached(&mut self, judged: &Judged, severity: Severity, is_raised: impl Fn(Severity) -> bool) -> Id {
        let lines = judged
            .lines
            .iter()
            .filter(|(own, _)| *own >= severity)
            .map(|(own, terms)| terms[usize::from(is_raised(*own))]);
        self.any(lines.chain([judged.doubt]))
    }
}
