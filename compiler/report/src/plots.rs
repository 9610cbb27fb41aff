//! What is plotted for a monitor: its subject in its bands, or the sides of its clauses, and then its channels.

use adp_embedded::monitor::{Range, Test};
use adp_embedded::{Node, NodeId, Op, Value};
use adp_runtime::program::{Monitor, Term, Type};
use adp_runtime::report::{constant, edge, sides};
use adp_runtime::{Program, Severity};
use adp_why::{Probe, channels_under, reading};
use serde_json::{Value as Json, json};

use crate::{Score, number};

const MAX_PLOTS: usize = 8;
const MAX_SERIES: usize = 4;

/// Terms in one unit, and what is drawn across them.
pub(crate) struct Plot {
    terms: Vec<Term>,
    marks: Vec<Json>,
    bands: Vec<Json>,
    /// The guards that choose among the bands.
    guards: Vec<(NodeId, String)>,
}

impl Plot {
    fn of(term: &Term) -> Self {
        Self { terms: vec![term.clone()], marks: Vec::new(), bands: Vec::new(), guards: Vec::new() }
    }

    fn mark(&mut self, value: f64, label: &str, severity: Option<Severity>) {
        let mark = json!({ "value": number(value), "label": label, "severity": severity.map(Severity::name) });
        if !self.marks.contains(&mark) {
            self.marks.push(mark);
        }
    }

    pub fn of_trace(term: &Term, scores: &[Score]) -> Self {
        let mut plot = Self::of(term);
        let own = scores.iter().filter(|score| score.expression.split_whitespace().eq(term.text.split_whitespace()));
        for (name, value) in own.flat_map(|score| &score.thresholds) {
            plot.mark(
                *value,
                &format!("{name} = {:.4}", Type::Real(String::new()).show(Value::real(*value), &[])),
                None,
            );
        }
        plot
    }

    /// Also tells whether some are left out.
    pub fn of_monitor(program: &Program, monitor: &Monitor) -> (Vec<Self>, bool) {
        let mut plots: Vec<_> = monitor.story.subject.iter().map(Self::of).collect();
        if let Some(plot) = plots.first_mut() {
            plot.guards = monitor.guards.iter().copied().zip(monitor.story.guards.iter().cloned()).collect();
        }
        let constant = |term: &Term| constant(program, term);
        for (line, words) in monitor.lines.iter().zip(&monitor.story.lines) {
            if let (Test::Bound { inside, normal: Range { low, high }, .. }, Some(subject), Some(plot)) =
                (line.test, monitor.subject, plots.first_mut())
            {
                let [low, high] = [low, high].map(|key| number(edge(key, subject.int)));
                let (severity, label) = (line.severity.name(), &words.bound);
                plot.bands.push(json!({
                    "block": line.block, "severity": severity, "inside": inside, "low": low, "high": high, "label": label,
                }));
            }
            for clause in &words.clauses {
                let (own, other) = sides(program, clause);
                let plot = plot_of(&mut plots, own);
                match other.map(|other| (other, constant(other))) {
                    Some((other, Some(value))) => plot.mark(value, &other.text, Some(line.severity)),
                    Some((other, None)) if plot.terms.iter().any(|it| it.node == other.node) => {}
                    Some((other, None))
                        if other.ty == own.ty && !is_discrete(&own.ty) && plot.terms.len() < MAX_SERIES =>
                    {
                        plot.terms.push(other.clone());
                    }
                    Some((other, None)) => _ = plot_of(&mut plots, other),
                    None => {}
                }
            }
        }
        for channel in channels_under(program, monitor).into_iter().map(|node| reading(program, node)) {
            if plots.iter().flat_map(|plot| &plot.terms).all(|term| term.node != channel.node) {
                plots.push(Self::of(&channel));
            }
        }
        let is_cut = plots.len() > MAX_PLOTS;
        plots.truncate(MAX_PLOTS);
        (plots, is_cut)
    }
}

fn plot_of<'a>(plots: &'a mut Vec<Plot>, term: &Term) -> &'a mut Plot {
    let at = plots.iter().position(|plot| plot.terms[0].node == term.node).unwrap_or_else(|| {
        plots.push(Plot::of(term));
        plots.len() - 1
    });
    &mut plots[at]
}

fn is_discrete(ty: &Type) -> bool {
    matches!(ty, Type::Bool | Type::Enum(_))
}

/// A trace of the second reading.
pub(crate) struct Column {
    pub name: String,
    pub unit: String,
    /// The word for each value, if it is not a quantity.
    pub words: Option<Vec<(i64, String)>>,
    /// The monitors in whose plots it is.
    pub monitors: Vec<usize>,
}

/// Gives plots their columns for as long as there is room.
pub(crate) struct Sheet<'p> {
    program: &'p Program,
    pub probe: Probe,
    pub columns: Vec<Column>,
    room: usize,
}

impl<'p> Sheet<'p> {
    pub fn new(program: &'p Program, room: usize) -> Self {
        Self { program, probe: Probe::new(program), columns: Vec::new(), room }
    }

    /// The plots for the page, unless the room is used up.
    pub fn add(&mut self, plots: Vec<Plot>, monitor: Option<usize>) -> Option<Vec<Json>> {
        (self.columns.len() < self.room).then(|| plots.into_iter().map(|plot| self.plot(plot, monitor)).collect())
    }

    fn plot(&mut self, Plot { terms, marks, bands, guards }: Plot, monitor: Option<usize>) -> Json {
        let block = (!guards.is_empty()).then(|| {
            let mut constant = |value: usize| {
                self.probe.add(Node { imm: (value as f64).to_bits() as i64, ..Node::new(Op::Const, &[]) })
            };
            let numbers: Vec<_> = (1..=guards.len() + 1).map(&mut constant).collect();
            let node = guards.iter().zip(&numbers).rev().fold(numbers[guards.len()], |rest, ((guard, _), &own)| {
                self.probe.add(Node::new(Op::Select, &[*guard, own, rest]))
            });
            let words = guards.iter().map(|(_, text)| format!("when {text}")).chain(["otherwise".into()]);
            self.column(node, "block", "", Some((1..).zip(words).collect()), monitor)
        });
        let series = terms.iter().map(|term| {
            self.column(term.node, &term.text, term.ty.unit(), term.ty.words(&self.program.enums), monitor)
        });
        let series: Vec<_> = series.collect();
        let names: Vec<_> = terms.iter().map(|term| &term.text).collect();
        json!({ "series": series, "names": names, "block": block, "bands": bands, "marks": marks })
    }

    fn column(
        &mut self,
        node: NodeId,
        name: &str,
        unit: &str,
        words: Option<Vec<(i64, String)>>,
        monitor: Option<usize>,
    ) -> usize {
        let at = self.probe.trace(node);
        if at == self.columns.len() {
            self.columns.push(Column { name: name.into(), unit: unit.into(), words, monitors: Vec::new() });
        }
        self.columns[at].monitors.extend(monitor);
        at
    }
}
