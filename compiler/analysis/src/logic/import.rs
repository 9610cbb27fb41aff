//! A program's nodes as terms.

use adp_embedded::op::Class;
use adp_embedded::value::{Kind, key_real, real_key};
use adp_embedded::{Node, NodeId, Op, Raw, Value};
use adp_program::Type;
use rustc_hash::FxHashSet;

use super::cells::{self, is_comparison};
use super::{Domain, Id, Logic, Origin, Term, Variable};

impl Logic<'_> {
    /// A node's value.
    pub fn value(&mut self, node: NodeId) -> Id {
        self.import(node).0
    }

    /// Whether a channel under it is stale.
    pub fn stale(&mut self, node: NodeId) -> Id {
        self.import(node).1
    }

    /// The least and the greatest sample of a channel with a raw integer type.
    pub fn rails(&self, channel: NodeId) -> Option<[i64; 2]> {
        match self.program.channels[channel as usize].raw? {
            Raw::Unsigned(bits @ ..64) => Some([0, ((1u64 << bits) - 1) as i64]),
            Raw::Signed(bits @ ..64) => Some([-1 << (bits - 1), (1 << (bits - 1)) - 1]),
            _ => None,
        }
    }

    /// Operands come first, so that no chain of nodes is too long for the stack.
    fn import(&mut self, root: NodeId) -> (Id, Id) {
        let (mut waiting, mut new) = (vec![root], FxHashSet::default());
        while let Some(id) = waiting.pop() {
            if !self.nodes.contains_key(&id) && new.insert(id) {
                let node = &self.program.nodes[id as usize];
                waiting.extend(node.operands().iter().chain(self.program.model_inputs(node)));
            }
        }
        let mut new = Vec::from_iter(new);
        new.sort_unstable();
        for id in new {
            let both = self.node(id, &self.program.nodes[id as usize]);
            self.nodes.insert(id, both);
        }
        self.nodes[&root]
    }

    fn node(&mut self, id: NodeId, node: &Node) -> (Id, Id) {
        let operands: Vec<_> = node.operands().iter().map(|operand| self.nodes[operand].0).collect();
        let stales: Vec<_> = node.stale_with().iter().map(|operand| self.nodes[operand].1).collect();
        let stale = self.any(stales);
        let value = match node.op.class() {
            Class::Input => return self.channel(id, node),
            _ if node.op.is_gate() => return self.gate(id, node),
            _ if node.op == Op::Stale => stale,
            Class::Constant => self.constant(Value::int(node.imm)),
            Class::Pure => self.pure(id, node, &operands),
            _ => self.stateful(id, node, operands),
        };
        (value, stale)
    }

    fn flag(&mut self, origin: Origin) -> Id {
        self.variable(Variable { origin, domain: Domain::truths(), may_be_unknown: false, inputs: Vec::new() }, false)
    }

    fn channel(&mut self, id: NodeId, node: &Node) -> (Id, Id) {
        let own = &self.program.channels[id as usize];
        let domain = match (&own.ty, self.rails(id)) {
            (Type::Enum(index), _) => {
                Domain::Among(self.program.enums[*index as usize].variants.iter().map(|it| it.1 as f64).collect())
            }
            (Type::Int, Some([low, high])) => Domain::Between(low, high),
            (ty, _) => Domain::of(ty.kind()),
        };
        let stale = if node.imm > 0 { self.flag(Origin::Stale(id)) } else { Self::FALSE };
        let sample = Variable { origin: Origin::Sample(id), domain, may_be_unknown: true, inputs: Vec::new() };
        let both = [self.variable(sample, own.ty == Type::Int), self.not(stale)];
        (self.op(Op::Only, &both), stale)
    }

    /// What a gate asked of other channels at its last sample may have changed since. What it asked of its own has not.
    fn gate(&mut self, id: NodeId, node: &Node) -> (Id, Id) {
        let ([value, wire, valid], nodes) = (node.args, &self.program.nodes);
        let (mut waiting, mut conditions) = (vec![valid], Vec::new());
        while let Some(part) = waiting.pop() {
            match nodes[part as usize] {
                Node { op: Op::And, args: [a, b, _], .. } => waiting.extend([a, b]),
                _ if is_made_of(nodes, part, wire) => conditions.push(self.nodes[&part].0),
                _ => conditions.push(self.free(
                    id,
                    &Node::new(Op::Known, &[]),
                    vec![self.nodes[&part].0, self.nodes[&wire].0],
                    Domain::truths(),
                    false,
                )),
            }
        }
        let own = [self.nodes[&wire].1, if node.imm > 0 { self.flag(Origin::Stale(id)) } else { Self::FALSE }];
        let stale = self.any(own);
        conditions.extend([self.not(stale), self.known(self.nodes[&wire].0)]);
        let value = match is_made_of(nodes, value, wire) {
            true => self.nodes[&value].0,
            false => self.free(id, node, vec![self.nodes[&value].0], Domain::of(node.op.info().result), true),
        };
        let both = [value, self.all(conditions)];
        (self.op(Op::Only, &both), stale)
    }

    /// The one variable for a node's operator, immediates and inputs.
    fn free(&mut self, id: NodeId, node: &Node, inputs: Vec<Id>, domain: Domain, may_be_unknown: bool) -> Id {
        // A state depends on when its inputs were sampled, which their terms do not tell.
        let own = if node.op.class() == Class::Pure && node.op != Op::Known { [0, 0] } else { [id.into(), 1] };
        let key = (node.op, inputs.clone(), own);
        if let Some(&known) = self.opaque.get(&key) {
            return known;
        }
        let term = self.variable(
            Variable { origin: Origin::Node(id), domain, may_be_unknown, inputs },
            node.op.info().result == Kind::Int,
        );
        self.opaque.insert(key, term);
        term
    }

    fn pure(&mut self, id: NodeId, node: &Node, operands: &[Id]) -> Id {
        let (op, constants) = (node.op, operands.iter().filter(|&&it| self.as_constant(it).is_some()).count());
        let is_followed = operands.iter().all(|&it| self.is_finite[it])
            || matches!(op, Op::Known | Op::Only | Op::Select | Op::IntSelect)
            || constants + 1 == operands.len()
                && (is_comparison(op) || cells::is_monotone(op, self.as_constant(operands[0]).is_some()));
        if is_followed {
            return self.op(op, operands);
        }
        let known: Vec<_> = operands.iter().map(|&it| self.known(it)).collect();
        let known = self.all(known);
        if is_comparison(op) {
            // One variable, the sign of their difference, serves every comparison of the same two.
            let ([a, b], zero) = ([operands[0], operands[1]], self.constant(Value::real(0.0)));
            let sign = self.free(
                id,
                &Node::new(Op::Eq, &[]),
                vec![a.min(b), a.max(b)],
                Domain::Among(vec![-1.0, 0.0, 1.0]),
                false,
            );
            let sign = self.op(Op::Only, &[sign, known]);
            let op = match op {
                Op::Lt | Op::IntLt => Op::Lt,
                Op::Le | Op::IntLe => Op::Le,
                _ => Op::Eq,
            };
            return self.op(op, &if a <= b { [sign, zero] } else { [zero, sign] });
        }
        let domain = match (op, operands.last().and_then(|&width| self.as_constant(width)?.as_int())) {
            (Op::Bits, Some(width @ 1..63)) => Domain::Between(0, (1 << width) - 1),
            (Op::Mul, _) if operands[0] == operands[1] => from_zero(),
            (Op::Exp | Op::Mod | Op::UnsignedToReal, _) => from_zero(),
            (Op::Sin | Op::Cos, _) => Domain::Between(real_key(-1.0), real_key(1.0)),
            _ => Domain::of(op.info().result),
        };
        let both = [self.free(id, node, operands.into(), domain, true), known];
        self.op(Op::Only, &both)
    }

    fn stateful(&mut self, id: NodeId, node: &Node, mut inputs: Vec<Id>) -> Id {
        let program = self.program;
        let parent = if node.op == Op::Output { &program.nodes[node.args[0] as usize] } else { node };
        let operand = parent.operands().first().map_or(Self::TRUE, |first| self.nodes[first].0);
        inputs.extend(program.model_inputs(node).iter().map(|input| self.nodes[input].0));
        let domain = match (node.op, parent.op) {
            (Op::Output, Op::State) => Domain::truths(),
            (Op::State, _) => {
                let levels =
                    program.monitors[node.imm as usize].levels.iter().map(|level| f64::from(level.severity as u8 + 1));
                Domain::Among([0.0].into_iter().chain(levels).collect())
            }
            (Op::Prev | Op::Min | Op::Max | Op::Median | Op::Mean | Op::At | Op::BeforeChange, _)
            | (Op::Output, Op::Std) => self.near(operand),
            (Op::Std | Op::Cusum, _) => from_zero(),
            (Op::Count, _) => Domain::Between(0, node.count.into()),
            (op, _) => Domain::of(op.info().result),
        };
        let is_two_valued = matches!(node.op, Op::Once | Op::Quiet | Op::Changed | Op::IntChanged)
            || (node.op, parent.op) == (Op::Output, Op::State);
        let free = self.free(id, node, inputs.clone(), domain, !is_two_valued);
        let condition = match parent.op {
            Op::Held => return self.op(Op::TruthSelect, &[operand, free, Self::FALSE]),
            Op::Quiet => return self.op(Op::TruthSelect, &[operand, Self::FALSE, free]),
            Op::Once => return self.any([operand, free]),
            Op::State | Op::Since | Op::Followed | Op::At | Op::IntAt | Op::TruthAt => return free,
            Op::Model => self.all([operand, self.nodes[&parent.args[2]].0]),
            _ => self.known(operand),
        };
        self.op(Op::Only, &[free, condition])
    }

    /// What a value among those of a real term can be, or a mean of them with its rounding.
    fn near(&self, term: Id) -> Domain {
        match self.hull(term, 0) {
            Some([low, high]) if low.abs().max(high.abs()) < 1e150 => {
                let slack = 1e-6 * low.abs().max(high.abs()) + f64::MIN_POSITIVE;
                Domain::Between(real_key(low - slack), real_key(high + slack))
            }
            _ => Domain::REALS,
        }
    }

    /// Bounds on a term, from raw types and ranges.
    fn hull(&self, term: Id, depth: usize) -> Option<[f64; 2]> {
        let is_int = self.is_int[term];
        let real = |value: Value| if is_int { value.as_int().map(|it| it as f64) } else { value.0.map(f64::from_bits) };
        match self.terms[term] {
            Term::Free(own) => match self.variables[own].domain {
                Domain::Between(low, high) if is_int => {
                    Some([low, high].map(|it| it as f64)).filter(|ends| ends.iter().all(|it| it.abs() < 1e15))
                }
                Domain::Between(low, high) => Some([low, high].map(key_real)),
                Domain::Among(_) => None,
            },
            Term::Op(Op::Only, [value, condition, _]) if depth < 32 => {
                let ([mut low, mut high], mut waiting) =
                    (self.hull(value, depth + 1).unwrap_or([f64::NEG_INFINITY, f64::INFINITY]), vec![condition]);
                while let Some(part) = waiting.pop() {
                    match self.terms[part] {
                        Term::Op(Op::And, [a, b, _]) if waiting.len() < 64 => waiting.extend([a, b]),
                        Term::Op(Op::Le, [a, b, _]) if b == value => {
                            low = low.max(self.as_constant(a).and_then(real).unwrap_or(low))
                        }
                        Term::Op(Op::Le, [a, b, _]) if a == value => {
                            high = high.min(self.as_constant(b).and_then(real).unwrap_or(high))
                        }
                        _ => {}
                    }
                }
                Some([low, high]).filter(|_| low <= high)
            }
            Term::Op(Op::ToReal, [a, ..]) if depth < 32 => self.hull(a, depth + 1),
            Term::Op(op @ (Op::Add | Op::Sub | Op::Mul | Op::Div), [a, b, _]) if depth < 32 => {
                let (ends, other) = (self.hull(a, depth + 1)?, self.as_constant(b)?);
                let [a, b] = ends.map(|end| op.apply([Value::real(end), other, other]).as_real());
                (a.is_finite() && b.is_finite()).then(|| [a.min(b), a.max(b)])
            }
            _ => None,
        }
    }
}

fn from_zero() -> Domain {
    Domain::Between(0, real_key(f64::INFINITY))
}

/// Whether a node is a pure function of one channel.
fn is_made_of(nodes: &[Node], root: NodeId, channel: NodeId) -> bool {
    let (mut waiting, mut seen) = (vec![root], FxHashSet::default());
    while let Some(id) = waiting.pop() {
        if id != channel && nodes[id as usize].op.class().is_kept() {
            return false;
        }
        waiting.extend(nodes[id as usize].operands().iter().filter(|&&operand| seen.insert(operand)));
    }
    true
}
