//! What there is to plot of a monitor.

use adp_embedded::Value;
use adp_embedded::monitor::{Severity, Test};
use adp_embedded::op::Class;
use adp_embedded::value::{key_real, real_key};
use adp_program::{Clause, Monitor, Program, Term, Type};

/// A term's value, if it is a constant.
pub fn constant(program: &Program, term: &Term) -> Option<f64> {
    let node = &program.nodes[term.node as usize];
    (node.op.class() == Class::Constant)
        .then(|| if term.ty == Type::Int { node.imm as f64 } else { Value::int(node.imm).as_real() })
}

/// The value with a bound's key. The keys at the ends stand for no edge at all.
pub fn edge(key: i64, is_int: bool) -> f64 {
    let far = real_key(f64::INFINITY);
    if is_int && key != i64::MIN && key != i64::MAX { key as f64 } else { key_real(key.clamp(-far, far)) }
}

/// The side of a clause to plot, and any that it is compared with. A constant comes second.
pub fn sides<'a>(program: &Program, clause: &'a Clause) -> (&'a Term, Option<&'a Term>) {
    match &clause.right {
        Some((_, right)) if constant(program, &clause.left).is_some() => (right, Some(&clause.left)),
        right => (&clause.left, right.as_ref().map(|(_, term)| term)),
    }
}

/// A limit's subject and the sides of a monitor's clauses, each with the constants that it is compared with.
pub fn drawn(program: &Program, monitor: &Monitor) -> Vec<(Term, Vec<(Severity, f64)>)> {
    let mut all: Vec<(Term, Vec<_>)> = Vec::new();
    let mut add = |term: &Term, bound: Option<(Severity, f64)>| {
        let place = all.iter().position(|(own, _)| own.node == term.node).unwrap_or(all.len());
        all.extend((place == all.len()).then(|| (term.clone(), Vec::new())));
        let bounds = &mut all[place].1;
        bounds.extend(bound.filter(|bound| bound.1.abs() < f64::MAX && !bounds.contains(bound)));
    };
    for (line, words) in monitor.lines.iter().zip(&monitor.story.lines) {
        if let (Test::Bound { normal, .. }, Some(subject)) = (line.test, &monitor.story.subject) {
            for key in [normal.low, normal.high] {
                // A strict bound's edge is the float next to the one that was written.
                let written = format!("{:.14e}", edge(key, subject.ty == Type::Int)).parse().ok();
                add(subject, written.map(|value| (line.severity, value)));
            }
        }
        monitor.story.subject.iter().for_each(|subject| add(subject, None));
        for clause in &words.clauses {
            let (own, other) = sides(program, clause);
            let bound = other.and_then(|other| constant(program, other));
            if constant(program, own).is_none() {
                add(own, bound.map(|value| (line.severity, value)));
            }
            other.filter(|_| bound.is_none()).into_iter().for_each(|other| add(other, None));
        }
    }
    all
}
