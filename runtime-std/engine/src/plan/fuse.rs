//! Cuts the pure part of the graph into formulas.

use adp_embedded::op::Class;
use adp_embedded::value::Kind;
use adp_embedded::{Node, NodeId, Op, Value, monitor};
use adp_program::Program;

use crate::formula::{EXACT, Formula, Instruction};

/// Operators in one formula, roughly. Compile time grows faster than size.
const MAX_SIZE: usize = 48;

/// Whether a backend must compile an operator. The other pure ones are calls of [`Op::apply`].
pub(super) fn is_compiled(op: Op) -> bool {
    (Op::Add as u8..=Op::Known as u8).contains(&(op as u8))
        || matches!(op, Op::Select | Op::IntSelect | Op::TruthSelect | Op::Sqrt)
}

/// For each node, whether its value is kept in a slot. Every other pure node is fused into its one user.
pub(super) fn kept(program: &Program) -> Vec<bool> {
    let nodes = &program.nodes;
    let mut kept: Vec<bool> = nodes.iter().map(|node| !is_compiled(node.op)).collect();
    let guards = program.commands.iter().filter_map(|command| command.safeguards.requires);
    program.monitors.iter().flat_map(monitor::operands).chain(guards).for_each(|node| kept[node as usize] = true);
    nodes.iter().flat_map(|node| program.model_inputs(node)).for_each(|&input| kept[input as usize] = true);
    program.traces.iter().for_each(|term| kept[term.node as usize] = true);
    let mut used = vec![false; nodes.len()];
    for node in nodes {
        for &operand in node.operands() {
            let is_shared = std::mem::replace(&mut used[operand as usize], true);
            kept[operand as usize] |= is_shared || !is_compiled(node.op);
        }
    }

    #[derive(Clone, Copy, PartialEq)]
    enum Channels {
        None,
        One(usize),
        Several,
    }
    let (mut channels, mut sizes) = (Vec::with_capacity(nodes.len()), vec![0; nodes.len()]);
    for (id, node) in nodes.iter().enumerate() {
        let own = if node.op.info().class == Class::Input { Channels::One(id) } else { Channels::None };
        channels.push(node.operands().iter().fold(own, |all, &operand| match (all, channels[operand as usize]) {
            (Channels::None, any) | (any, Channels::None) => any,
            (a, b) if a == b => a,
            _ => Channels::Several,
        }));
        for &operand in node.operands() {
            let operand = operand as usize;
            // The sides of an `and` may come at different rates. Kept apart, each can be computed as a column, and
            // the `and` is stepped only when one of them changes.
            let is_side = matches!(node.op, Op::And | Op::Or) && !matches!(nodes[operand].op, Op::And | Op::Or);
            kept[operand] |= is_side && channels[id] == Channels::Several && sizes[operand] > 1;
            sizes[id] += if kept[operand] { 0 } else { sizes[operand] };
        }
        sizes[id] += 1;
        kept[id] |= sizes[id] > MAX_SIZE;
    }
    kept
}

/// The formula of a kept pure node.
pub(super) fn formula(nodes: &[Node], kept: &[bool], output: NodeId) -> Formula {
    let mut builder = Builder { nodes, kept, formula: Formula { output, ..Formula::default() } };
    builder.apply(&nodes[output as usize]);
    builder.formula
}

struct Builder<'a> {
    nodes: &'a [Node],
    kept: &'a [bool],
    formula: Formula,
}

impl Builder<'_> {
    fn push(&mut self, instruction: Instruction) -> usize {
        self.formula.code.push(instruction);
        self.formula.code.len() - 1
    }

    fn apply(&mut self, node: &Node) -> usize {
        // An integer's real serves wherever it gives the same answer, since only reals are vectorised.
        let is_stored = |id: &NodeId| self.kept[*id as usize];
        let is_small_constant = |id: &NodeId| {
            let node = &self.nodes[*id as usize];
            node.op == Op::IntConst && (node.imm as f64).abs() <= EXACT
        };
        let exact = node.operands().iter().all(is_stored) && node.operands().iter().any(is_small_constant);
        let (op, as_real) = match node.op {
            Op::IntLt if exact => (Op::Lt, true),
            Op::IntLe if exact => (Op::Le, true),
            Op::IntEq if exact => (Op::Eq, true),
            Op::ToReal if is_stored(&node.args[0]) => return self.operand(node.args[0], true),
            op => (op, op == Op::Known),
        };
        let mut args = [0; 3];
        args.iter_mut().zip(node.operands()).for_each(|(arg, &operand)| *arg = self.operand(operand, as_real));
        self.push(Instruction::Apply(op, args))
    }

    fn operand(&mut self, id: NodeId, as_real: bool) -> usize {
        let node = &self.nodes[id as usize];
        if !self.kept[id as usize] {
            return self.apply(node);
        }
        let widen = as_real && node.op.info().result == Kind::Int;
        let kind = if widen { Kind::Real } else { node.op.info().result };
        if node.op.info().class == Class::Constant {
            self.formula.constants.push(if widen { (node.imm as f64).to_bits() } else { node.imm as u64 });
            return self.push(Instruction::Constant(self.formula.constants.len() - 1, kind));
        }
        let index = self.formula.inputs.iter().position(|&input| input == id).unwrap_or_else(|| {
            self.formula.inputs.push(id);
            self.formula.inputs.len() - 1
        });
        self.push(Instruction::Input(index, kind))
    }
}

/// How a formula uses each input: the constant that it is compared with, or `None` for any other use.
pub(super) fn uses(formula: &Formula) -> Vec<(NodeId, Option<f64>)> {
    let input = |at: usize| {
        if let Instruction::Input(index, _) = formula.code[at] { Some(formula.inputs[index]) } else { None }
    };
    let constant = |at: usize| match formula.code[at] {
        Instruction::Constant(index, Kind::Real | Kind::Truth) => Some(Value(Some(formula.constants[index])).as_real()),
        _ => None,
    };
    // By instruction: the input of which it is the `abs`. Comparing that is comparing the input with both signs.
    let mut size_of = vec![None; formula.code.len()];
    let mut uses = Vec::new();
    let mut note = |at: usize, against: Option<f64>, size_of: &[Option<NodeId>]| {
        uses.extend(input(at).or(size_of[at]).map(|node| (node, against)));
        uses.extend(size_of[at].zip(against).map(|(node, against)| (node, Some(-against))));
    };
    for (at, instruction) in formula.code.iter().enumerate() {
        let Instruction::Apply(op, args) = *instruction else { continue };
        if op == Op::Abs && input(args[0]).is_some() {
            size_of[at] = input(args[0]);
            continue;
        }
        for (index, &arg) in args.iter().enumerate().take(op.info().operands.len()) {
            let against = match op {
                Op::Lt | Op::Le | Op::Eq => constant(args[1 - index]),
                // Like a comparison with NaN, it tells no two known values apart.
                Op::Known => Some(f64::NAN),
                _ => None,
            };
            note(arg, against, &size_of);
        }
    }
    note(formula.code.len() - 1, None, &size_of);
    uses
}
