//! The way from a channel's samples to its readings: calibration, and the checks of validity.

use adp_embedded::{Node, NodeId, Op, Raw, Value};
use adp_units::{Ratio, Unit};
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::channel::{Wire, counts};
use super::scope::{Space, State, Thing};
use super::value::{Form, Points, Val};
use super::{Checked, Checker, Failed, all};
use crate::policy::{Channel, Comparison, Type};
use crate::syntax::ast::{ChannelOption, Expr, Token};
use crate::{Code, Span, limits};

impl<'s> Checker<'s> {
    /// A channel's samples as a real number of counts.
    pub(super) fn raw_value(&mut self, index: usize, span: Span) -> Val {
        let Channel { node, raw, ty, .. } = &self.policy.channels[index];
        let widen = if *raw == Some(Raw::Unsigned(64)) { Op::UnsignedToReal } else { Op::ToReal };
        let node = if matches!(ty, Type::Int) { self.graph.op(widen, &[*node], span) } else { *node };
        Val::new(Type::Real(counts()), Form::Node(node), span)
    }

    /// What a channel's name stands for. If a sample can be invalid, it passes through a gate.
    pub(super) fn reading(&mut self, &Wire { index, ref ty, options }: &Wire<'s>) -> Checked<Val> {
        let Channel { node: wire, raw, span, ty: wire_type, .. } = &self.policy.channels[index];
        let (wire, raw, span, is_whole) = (*wire, *raw, *span, matches!(wire_type, Type::Int));
        let (mut node, mut conditions) = (wire, Vec::new());
        let whole = |checker: &mut Self, op: Op, number: i64| {
            let number = checker.constant_node(&Ratio::from_integer(number.into()), &Type::Int, span)?;
            Ok::<_, Failed>(checker.graph.op(op, &[number, wire], span))
        };
        match ty {
            Type::Int if raw == Some(Raw::Unsigned(64)) => conditions.push(whole(self, Op::IntLe, 0)?),
            Type::Bool if is_whole => {
                let is_zero = whole(self, Op::IntEq, 0)?;
                node = self.graph.op(Op::Not, &[is_zero], span);
            }
            Type::Enum(owner) if is_whole => {
                node = self.graph.op(Op::ToReal, &[wire], span);
                conditions.push(self.is_variant(node, *owner, span)?);
            }
            Type::Real(_) if is_whole => node = self.raw_value(index, span).node_or(wire),
            _ => {}
        }
        for (_, option) in options {
            if let (ChannelOption::Calibrate { is_curve, terms }, Type::Real(unit)) = (option, ty) {
                node = self.calibrated(node, *is_curve, terms, unit, &mut conditions).map(|val| val.node_or(wire))?;
            }
        }
        let mut val = Val { channel: Some(index), ..Val::declared(ty.clone(), Form::Node(node), span) };
        for (written, option) in options {
            match option {
                ChannelOption::Range(low, high) => {
                    let mut ends = Vec::new();
                    for (comparison, edge) in [(Comparison::AtLeast, low), (Comparison::AtMost, high)] {
                        let edge = self.expr(edge)?;
                        let within = self
                            .constant(&edge, "the end of a range")
                            .and_then(|_| self.compare(comparison, val.clone(), edge.clone(), span))?;
                        ends.push(self.range_end(&val, edge, comparison)?);
                        conditions.push(self.node(&within)?);
                    }
                    self.policy.channels[index].range = Some(([ends[0], ends[1]], *written));
                }
                ChannelOption::Valid(condition) => conditions.push(self.validity(index, &val, condition)?),
                _ => {}
            }
        }
        if let Some(valid) = conditions.into_iter().reduce(|all, next| self.graph.op(Op::And, &[all, next], span)) {
            let gate = Node {
                imm: self.graph.nodes[wire as usize].imm,
                ..Node::new(val.pick([Op::Gate, Op::IntGate, Op::TruthGate]), &[node, wire, valid])
            };
            node = self.graph.add(gate, span);
            self.policy.texts.insert(node, self.policy.channels[index].name.clone());
            val = Val { form: Form::Node(node), ..val };
        }
        let mut term = self.term(&val)?;
        term.text = self.policy.channels[index].name.clone();
        if matches!(ty, Type::Bool) {
            val.clauses =
                vec![crate::policy::Clause { truth: node, supports_when: true, left: term.clone(), right: None }];
        }
        self.policy.channels[index].reading = Some(term).filter(|_| raw.is_some() || node != wire);
        Ok(val)
    }

    /// The last value of a reading's type that passes a comparison with an end of its range.
    fn range_end(&mut self, reading: &Val, end: Val, comparison: Comparison) -> Checked<Value> {
        let (span, exact) = (end.span, self.constant_for(reading, end, "the end of a range")?);
        if !reading.is_int() {
            return self.rounded(&exact, false, span);
        }
        let whole = if comparison == Comparison::AtLeast { exact.ceil() } else { exact.floor() };
        Ok(Value::int(whole.to_i64().unwrap_or(if whole.is_negative() { i64::MIN } else { i64::MAX })))
    }

    /// In its own `valid when`, a channel's name is the sample that is being judged.
    fn validity(&mut self, index: usize, sample: &Val, condition: &'s Expr<'s>) -> Checked<NodeId> {
        let (span, scope) = (self.policy.channels[index].span, self.new_scope(self.scope, condition.span, None)?);
        let entity =
            self.entity(self.policy.channels[index].name.clone(), span, State::Done(Ok(Thing::Value(sample.clone()))));
        self.bind(scope, Space::Value, Token { text: self.sources.snippet(span), span }, entity)?;
        let outer = self.uses.own.replace(span);
        let node = self.within(scope, |checker| checker.condition(condition).and_then(|val| checker.node(&val)));
        self.uses.own = outer;
        node
    }

    /// Whether a real is the number of one of an enum's variants.
    pub(super) fn is_variant(&mut self, number: NodeId, owner: usize, span: Span) -> Checked<NodeId> {
        let numbers: Vec<_> =
            self.policy.enums[owner].variants.iter().map(|(_, number)| Ratio::from_integer((*number).into())).collect();
        self.spend(numbers.len(), span)?;
        let tests = all(numbers.iter().map(|own| {
            self.constant_node(own, &Type::Enum(owner), span).map(|own| self.graph.op(Op::Eq, &[number, own], span))
        }))?;
        tests.into_iter().reduce(|any, next| self.graph.op(Op::Or, &[any, next], span)).ok_or(Failed)
    }

    /// `conditions` gains that the sample lies within a curve's ends.
    fn calibrated(
        &mut self,
        raw: NodeId,
        is_curve: bool,
        terms: &'s Expr<'s>,
        unit: &Unit,
        conditions: &mut Vec<NodeId>,
    ) -> Checked<Val> {
        let span = terms.span;
        let result = Val::declared(Type::Real(unit.clone()), Form::Node(raw), span);
        if is_curve {
            let counts = Val::new(Type::Real(counts()), Form::Node(raw), span);
            let points = self.curve(terms)?;
            let points = self.curve_points(&points, &counts, &result)?;
            for (edge, is_first) in [(&points[0], true), (&points[points.len() - 1], false)] {
                let edge = self.constant_node(&edge[0], &counts.ty, span)?;
                conditions.push(self.graph.op(Op::Le, &if is_first { [edge, raw] } else { [raw, edge] }, span));
            }
            return Ok(Val { form: Form::Node(self.interpolate(raw, &points, span)?), ..result });
        }
        let terms = self.values(terms)?;
        if !(2..=limits::POINTS).contains(&terms.len()) {
            return self.fail(
                Code::Arguments,
                span,
                format!("a polynomial has 2 to {} terms, the constant first", limits::POINTS),
            );
        }
        let step =
            Val { ty: Type::Real(unit.of_differences()), points: Points::Exactly(Ratio::zero()), ..result.clone() };
        let terms = all(terms
            .into_iter()
            .enumerate()
            .map(|(power, term)| self.constant_for(if power == 0 { &result } else { &step }, term, "a term")))?;
        Ok(Val { form: Form::Node(self.polynomial(raw, &terms, span)?), ..result })
    }

    /// With whole terms over one denominator, a whole `x` is rounded only once: 3300 counts of 1 mV are exactly 3.3 V.
    pub(super) fn polynomial(&mut self, x: NodeId, terms: &[Ratio], span: Span) -> Checked<NodeId> {
        let common = terms.iter().fold(Ratio::one(), |common, term| &common * (term * &common).denom());
        let is_small = |value: &Ratio| value.numer().bits() <= 53;
        let common = Some(common)
            .filter(|common| is_small(common) && terms.iter().all(|term| is_small(&(term * common))))
            .unwrap_or_else(Ratio::one);
        let (real, mut result) = (Type::Real(Unit::one()), None);
        for term in terms.iter().rev() {
            let product = result.map(|higher| self.graph.op(Op::Mul, &[higher, x], span));
            let own = self.constant_node(&(term * &common), &real, span)?;
            result = Some(product.map_or(own, |product| {
                if term.is_zero() { product } else { self.graph.op(Op::Add, &[product, own], span) }
            }));
        }
        let (result, common_node) = (result.ok_or(Failed)?, self.constant_node(&common, &real, span)?);
        Ok(if common.is_one() { result } else { self.graph.op(Op::Div, &[result, common_node], span) })
    }
}
