//! A graph's nodes back as text. A program keeps the source of only some, and that may hide a constant behind a name.

use adp_embedded::op::{Class, Immediates, MAX_WINDOW};
use adp_embedded::{Node, NodeId, Op, Value};
use adp_program::{Clause, Monitor, Type};

use crate::words::{Words, duration};

/// The most operators in one text. A graph can stand for a text that is exponentially longer.
const MAX_OPERATORS: usize = 120;
/// How tightly the operands of a comparison, and a name or a call, bind.
const SUM: u8 = 5;
const ATOM: u8 = 8;

struct Writer<'a> {
    words: &'a Words<'a>,
    monitor: Option<&'a Monitor>,
    is_resolved: bool,
    left: usize,
}

impl Words<'_> {
    /// A condition of a monitor, as it was written as far as that is kept, with the value of each named constant.
    pub fn condition(&self, monitor: &Monitor, node: NodeId) -> String {
        Writer { words: self, monitor: Some(monitor), is_resolved: false, left: MAX_OPERATORS }.operand(node, 0, None)
    }

    /// Any node in terms of channels and numbers. Only a monitor knows the names of its models.
    pub fn resolved(&self, monitor: Option<&Monitor>, node: NodeId) -> String {
        Writer { words: self, monitor, is_resolved: true, left: MAX_OPERATORS }.operand(node, 0, None)
    }

    /// The type of a channel, or of what keeps a channel's unit.
    fn type_of(&self, mut id: NodeId) -> Option<&Type> {
        use Op::*;
        loop {
            let node = &self.program.nodes[id as usize];
            match (self.reading(id), node.op) {
                (Some((_, ty)), _) => return Some(ty),
                (_, Add | Sub | Neg | Abs | Prev | Delta | Min | Max | Mean | Median | Std | Ewma | At | Output) => {
                    id = node.args[0]
                }
                _ => return None,
            }
        }
    }
}

impl Writer<'_> {
    fn operand(&mut self, id: NodeId, least: u8, ty: Option<&Type>) -> String {
        let (text, binds) = self.text(id, ty);
        if binds < least { format!("({text})") } else { text }
    }

    fn clause(&self, clause: &Clause) -> (String, u8) {
        let Some(([_, sign], right)) = &clause.right else {
            let is_phrase = [" since ", " followed ", " in ", "if "].iter().any(|word| clause.left.text.contains(word));
            return (clause.left.text.clone(), if is_phrase { 0 } else { ATOM });
        };
        let [left, right] = [&clause.left, right].map(|term| {
            let node = &self.words.program.nodes[term.node as usize];
            let is_literal = term.text.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit())
                && term.text.split(' ').count() <= 2;
            let value = format!("{:.9}", term.ty.show(Value::int(node.imm), &self.words.program.enums));
            match node.op.class() == Class::Constant && !is_literal && !term.text.ends_with(&value) {
                true => format!("{} ({value})", term.text),
                false => term.text.clone(),
            }
        });
        (format!("{left} {sign} {right}"), SUM - 1)
    }

    fn text(&mut self, id: NodeId, ty: Option<&Type>) -> (String, u8) {
        let (words, node) = (self.words, &self.words.program.nodes[id as usize]);
        let Some(left) = self.left.checked_sub(1) else { return ("...".into(), ATOM) };
        self.left = left;
        let written = self.monitor.filter(|_| !self.is_resolved).into_iter().flat_map(|own| &own.story.lines);
        if let Some(clause) = written.flat_map(|line| &line.clauses).find(|clause| clause.truth == id) {
            return self.clause(clause);
        }
        if let Some((name, _)) = words.reading(id) {
            return (name.into(), ATOM);
        }
        let cause = self.monitor.and_then(|own| own.story.causes.get(own.causes.binary_search(&id).ok()?));
        if let Some(text) = cause.filter(|text| !text.is_empty() && (node.op == Op::Model || !self.is_resolved)) {
            return (text.clone(), if matches!(node.op, Op::Since | Op::Followed | Op::Quiet) { 0 } else { ATOM });
        }
        let [a, b, c] = node.args;
        let is_constant = |id: NodeId| words.program.nodes[id as usize].op.class() == Class::Constant;
        let (a, b, sign, binds) = match node.op {
            Op::Or => (a, b, "or", 1),
            Op::And => (a, b, "and", 2),
            Op::Lt | Op::IntLt if is_constant(a) => (b, a, ">", SUM - 1),
            Op::Le | Op::IntLe if is_constant(a) => (b, a, ">=", SUM - 1),
            Op::Lt | Op::IntLt => (a, b, "<", SUM - 1),
            Op::Le | Op::IntLe => (a, b, "<=", SUM - 1),
            Op::Eq | Op::IntEq => (a, b, "==", SUM - 1),
            Op::Add | Op::IntAdd => (a, b, "+", SUM),
            Op::Sub | Op::IntSub => (a, b, "-", SUM),
            Op::Mul | Op::IntMul => (a, b, "*", SUM + 1),
            Op::Div => (a, b, "/", SUM + 1),
            Op::Not => return (format!("not {}", self.operand(a, SUM, None)), 3),
            Op::Neg | Op::IntNeg => return (format!("-{}", self.operand(a, ATOM, None)), ATOM - 1),
            Op::ToReal | Op::UnsignedToReal => return self.text(a, ty),
            Op::Select | Op::IntSelect | Op::TruthSelect => {
                let [a, b, c] = [a, b, c].map(|id| self.operand(id, 1, ty));
                return (format!("if {a} then {b} else {c}"), 0);
            }
            _ => return (self.call(id, node, ty), ATOM),
        };
        let ty = words.type_of(a).or(words.type_of(b)).filter(|_| binds <= SUM);
        (format!("{} {sign} {}", self.operand(a, binds, ty), self.operand(b, binds + u8::from(binds > 2), ty)), binds)
    }

    fn call(&mut self, id: NodeId, node: &Node, ty: Option<&Type>) -> String {
        let (program, number) = (self.words.program, Type::Real(String::new()));
        let constant = |ty: &Type| ty.show(Value::int(node.imm), &program.enums).to_string();
        let parent = if node.op == Op::Output { &program.nodes[node.args[0] as usize] } else { node };
        let name = match (node.op, parent.op) {
            (Op::Const, _) => return constant(ty.filter(|ty| **ty != Type::Int).unwrap_or(&number)),
            (Op::IntConst, _) => return constant(&Type::Int),
            (Op::TruthConst, _) => return constant(&Type::Bool),
            (op, _) if op.class() == Class::Input => return format!("raw({})", program.channels[id as usize].name),
            (op, Op::State) => {
                let name = &program.monitors[parent.imm as usize].name;
                return format!("{}({name})", if op == Op::State { "state" } else { "blind" });
            }
            (Op::Output, Op::Std) => "mean".into(),
            (Op::Integral, _) => "integral".into(),
            (op, _) => format!("{op:?}").trim_start_matches("Int").trim_start_matches("Truth").to_lowercase(),
        };
        let mut args: Vec<_> = parent.operands().iter().map(|&operand| self.operand(operand, 0, None)).collect();
        match (parent.op, parent.op.immediates()) {
            (Op::Model, _) | (_, Immediates::None) => {}
            (Op::WeightedEwma, _) => args.push(constant(&number)),
            (Op::RecordHigh, _) => args.push(format!("{} samples", parent.imm)),
            (Op::Dspot, _) => {
                let (risk, depth) = (f32::from_bits(parent.imm as u32), parent.imm >> 32);
                args.push(format!("{risk}, {} samples, {depth} samples", parent.count));
            }
            (Op::DynamicThreshold, _) => args.push(format!("{} samples, {}", parent.count, constant(&number))),
            (_, Immediates::Extent) if parent.imm == 0 => args.push(format!("{} samples", parent.count)),
            (_, Immediates::Extent) if parent.count < MAX_WINDOW => {
                args.push(format!("{}, at most {}", duration(parent.imm), parent.count));
            }
            _ => args.push(duration(parent.imm)),
        }
        format!("{name}({})", args.join(", "))
    }
}
