//! Channels: their timing, their type on the wire, and the way from samples to readings.

use std::rc::Rc;

use adp_embedded::{Node, NodeId, Op, Raw, Time, Value};
use adp_units::{Ratio, Unit};
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::scope::{EntityId, GLOBAL, Key, Space, State, Thing};
use super::value::{Form, Points, Val};
use super::{Checked, Checker, Failed, all};
use crate::policy::{Channel, Comparison, Staleness, Type};
use crate::syntax::ast::{ChannelOption, Declaration, DeclarationKind, Expr, Token};
use crate::{Code, Diagnostic, Span, limits};

pub(super) type Options<'s> = &'s [(Span, ChannelOption<'s>)];

/// What a channel, or the packet around it, says about time.
#[derive(Clone, Copy, Default)]
pub(super) struct Timing {
    every: Option<Time>,
    stale: Option<Staleness>,
    /// The index of the packet's first channel.
    packet: Option<usize>,
}

/// A channel whose reading is still to be defined.
pub(super) struct Wire<'s> {
    index: usize,
    /// The type that it is declared with.
    ty: Type,
    options: Options<'s>,
}

pub(super) fn counts() -> Unit {
    Unit::parse("counts").expect("the catalogue has counts")
}

impl<'s> Checker<'s> {
    pub(super) fn packet(&mut self, options: Options<'s>) -> Timing {
        self.timing(options, Timing { packet: Some(self.policy.channels.len()), ..Timing::default() })
    }

    /// After an error a period is taken to be 1 ns, which no monitor objects to.
    fn timing(&mut self, options: Options<'s>, mut timing: Timing) -> Timing {
        for (index, (span, option)) in options.iter().enumerate() {
            if let Some((first, _)) = options[..index]
                .iter()
                .find(|(_, other)| std::mem::discriminant(other) == std::mem::discriminant(option))
            {
                let word = self.sources.snippet(*span).split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
                self.duplicate(*span, *first, &format!("one `{word}` here"));
                break;
            }
            match option {
                ChannelOption::Every(period) => timing.every = Some(self.duration(period, false).unwrap_or(1)),
                ChannelOption::Stale(None) => timing.stale = Some(Staleness::Never),
                ChannelOption::Stale(Some(after)) => {
                    timing.stale = Some(Staleness::After(self.duration(after, false).unwrap_or(1)))
                }
                _ => {}
            }
        }
        timing
    }

    /// Adds a channel, or each of an array, to the policy, unless that has been done.
    pub(super) fn declare_channel(&mut self, id: EntityId, packet: &Timing) {
        let State::Declared(declaration) = self.entities[id].state else { return };
        self.entities[id].state = State::Open;
        let state = self.within(self.entities[id].scope, |checker| checker.wires(id, declaration, packet));
        self.entities[id].state = state.unwrap_or(State::Done(Err(Failed)));
    }

    fn wires(&mut self, id: EntityId, declaration: &'s Declaration<'s>, packet: &Timing) -> Checked<State<'s>> {
        let DeclarationKind::Channel { elements, ty, options } = &declaration.kind else { return Err(Failed) };
        let (declared, timing, span) = (self.ty(*ty), self.timing(options, *packet), declaration.name.span);
        let amendment = self.amendments.get(declaration.name.text).filter(|_| self.scope == GLOBAL);
        let amendment = amendment.copied().unwrap_or_default();
        let timing = self.timing(amendment, timing);
        let find =
            |pick: fn(&'s ChannelOption<'s>) -> bool| amendment.iter().chain(options).find(|(_, option)| pick(option));
        let raw = match find(|option| matches!(option, ChannelOption::Raw(_))) {
            Some((_, ChannelOption::Raw(name))) => Some(self.raw_type(*name)?),
            _ => None,
        };
        let (declared, calibration) =
            (declared?, find(|option| matches!(option, ChannelOption::Calibrate { .. })).map(|(span, _)| *span));
        let is_whole = matches!(raw, Some(Raw::Unsigned(_) | Raw::Signed(_)));
        let wire_type = match (&declared, calibration) {
            (Type::Real(_), Some(_)) if raw.is_some() => {
                if is_whole {
                    Type::Int
                } else {
                    Type::Real(counts())
                }
            }
            (_, Some(span)) => {
                return self.fail(
                    Code::RawOrCalibrated,
                    span,
                    "only a channel with a unit or `number`, and a `raw` type, can be calibrated",
                );
            }
            (Type::Real(unit), None) if is_whole && !unit.is_one() && !unit.agrees_with(&counts()) => {
                let error =
                    Diagnostic::new(Code::RawOrCalibrated, ty.span, format!("the samples are raw counts, not {unit}"));
                return Err(self.report(
                    error.help(format!("say what a count is, as in `calibrate polynomial [0 {unit}, 1 {unit}]`")),
                ));
            }
            _ if is_whole => Type::Int,
            (Type::Real(_), _) => declared.clone(),
            _ if raw.is_some() => {
                return self.fail(Code::RawOrCalibrated, ty.span, "this type needs a raw integer, such as `u8`");
            }
            _ => declared.clone(),
        };
        let radix = match find(|option| matches!(option, ChannelOption::Radix(_))) {
            Some((span, ChannelOption::Radix(base))) => Some(self.radix(*span, base, &wire_type, raw)?),
            _ => None,
        };
        let from = match find(|option| matches!(option, ChannelOption::From(_))) {
            Some((span, ChannelOption::From(text))) => Some((*span, text)),
            _ => None,
        };
        // In a template, the column depends on the use.
        let (instance, turns) = &self.scopes[self.scope].affixes;
        if let Some(symbol) = self.index.symbols.get_mut(&span).filter(|_| from.is_none() && instance.is_empty()) {
            let indices = "[{}]".repeat(turns.matches('[').count() + usize::from(elements.is_some()));
            symbol.from_goes_at = Some((ty.span.after(), format!("{}{indices}", declaration.name.text)));
        }

        let staleness =
            timing.stale.or(timing.every.map(|period| Staleness::After(3 * period))).unwrap_or(Staleness::Unsaid);
        let add = |checker: &mut Self, name: String| {
            let from = from.map(|(span, text)| checker.column_name(span, text, &name)).transpose()?;
            if checker.options.index {
                checker.index.columns.push(from.as_ref().unwrap_or(&name).clone());
            }
            let op = match wire_type {
                Type::Int => Op::IntChannel,
                Type::Bool => Op::TruthChannel,
                _ => Op::Channel,
            };
            let (index, imm) =
                (checker.policy.channels.len(), if let Staleness::After(timeout) = staleness { timeout } else { 0 });
            let node = checker.graph.add(Node { imm, count: index as u32, ..Node::new(op, &[]) }, span);
            let Timing { every, packet, .. } = timing;
            checker.policy.channels.push(Channel {
                name,
                span,
                node,
                ty: wire_type.clone(),
                raw,
                radix,
                reading: None,
                range: None,
                packet,
                from,
                every,
                staleness,
            });
            Ok(State::Reading(Rc::new(Wire { index, ty: declared.clone(), options })))
        };
        let name = self.entities[id].label.clone();
        let Some(elements) = elements else { return add(self, name) };
        let keys = match self.resolve(elements, Space::Value, None)? {
            Thing::Enum(owner) => self.variant_keys(owner),
            _ => (0..self.whole(elements, "the length of an array", 1..=limits::ELEMENTS as i64)?)
                .map(Key::Position)
                .collect(),
        };
        self.spend(8 * keys.len(), elements.span)?;
        let elements = keys.into_iter().map(|key| {
            let name = format!("{name}[{}]", self.key_text(&key));
            let state = add(self, name.clone())?;
            Ok((key, self.entity(name, span, state)))
        });
        Ok(State::Done(Ok(Thing::List(elements.collect::<Checked<Vec<_>>>()?.into()))))
    }

    /// The text after `from`, with each `{}` replaced by the next index in the channel's full name.
    fn column_name(&mut self, span: Span, pattern: &str, name: &str) -> Checked<String> {
        let indices: Vec<_> = name.split('[').skip(1).filter_map(|rest| rest.split(']').next()).collect();
        let pieces: Vec<_> = pattern.split("{}").collect();
        if pieces.len() - 1 != indices.len() {
            let message = format!("`{name}` needs {} `{{}}` in this name, one for each index", indices.len());
            return Err(self.report(
                Diagnostic::new(Code::Arguments, span, message)
                    .help("each `{}` stands for an index, as in `from \"INA{}/current\"`"),
            ));
        }
        Ok(pieces.into_iter().zip(indices.into_iter().chain([""])).flat_map(|(piece, index)| [piece, index]).collect())
    }

    fn raw_type(&mut self, name: Token) -> Checked<Raw> {
        match (name.text.split_at(1), name.text[1..].parse()) {
            (("u", _), Ok(bits @ 1..=64)) => Ok(Raw::Unsigned(bits)),
            (("i", _), Ok(bits @ 2..=64)) => Ok(Raw::Signed(bits)),
            (("f", "32"), _) => Ok(Raw::Single),
            (("f", "64"), _) => Ok(Raw::Double),
            _ => self.fail(Code::UnknownName, name.span, "a raw type is `u1` to `u64`, `i2` to `i64`, `f32` or `f64`"),
        }
    }

    fn radix(&mut self, span: Span, base: &'s Expr<'s>, ty: &Type, raw: Option<Raw>) -> Checked<u8> {
        match (self.whole(base, "a radix", 2..=16)?, ty, raw) {
            (_, Type::Bool, _) => self.fail(Code::RawOrCalibrated, span, "a `bool` has a radix only with a `raw` type"),
            // The digits could as well be the bits of the float.
            (2 | 8 | 16, _, Some(Raw::Single | Raw::Double)) => {
                self.fail(Code::RawOrCalibrated, span, "a raw `f32` or `f64` is written in decimal")
            }
            (radix @ (2 | 8 | 10 | 16), ..) => Ok(radix as u8),
            _ => self.fail(Code::Arguments, base.span, "a radix is 2, 8, 10 or 16"),
        }
    }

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
