//! What a policy makes of one sample of a channel.

use adp_embedded::op::Class;
use adp_embedded::{NodeId, Value};
use adp_program::{Program, Walker};

/// The value of a channel's calibrated `node` for a sample.
pub fn reading(program: &Program, channel: NodeId, node: NodeId, sample: Value) -> Value {
    Transfer::new(program, channel, node).at(sample)
}

/// A node as a function of one channel's sample. Whatever else it reads is unknown.
pub(crate) struct Transfer<'p> {
    program: &'p Program,
    channel: NodeId,
    /// The node and all under it, operands first.
    order: Vec<NodeId>,
    values: Vec<Value>,
}

impl<'p> Transfer<'p> {
    pub fn new(program: &'p Program, channel: NodeId, node: NodeId) -> Self {
        let mut order = Walker::new(&program.nodes).under([node]).to_vec();
        order.sort_unstable();
        Self { program, channel, order, values: vec![Value::UNKNOWN; node as usize + 1] }
    }

    /// Whether the sample alone decides the value.
    pub fn is_whole(&self) -> bool {
        let reads_only_operands = |id: NodeId| {
            let op = self.program.nodes[id as usize].op;
            op.is_gate() || matches!(op.info().class, Class::Pure | Class::Constant)
        };
        self.order.contains(&self.channel) && self.order.iter().all(|&id| id == self.channel || reads_only_operands(id))
    }

    /// The value for a sample. A check of validity that needs more than the sample lets it pass.
    pub fn at(&mut self, sample: Value) -> Value {
        let mut value = Value::UNKNOWN;
        for &id in &self.order {
            let node = &self.program.nodes[id as usize];
            let operands @ [passed, _, is_valid] = node.args.map(|arg| self.values[arg as usize]);
            value = match node.op.info().class {
                _ if id == self.channel => sample,
                _ if node.op.is_gate() => Value(passed.0.filter(|_| is_valid.as_truth() != Some(false))),
                Class::Constant => Value(Some(node.imm as u64)),
                _ => node.op.apply(operands),
            };
            self.values[id as usize] = value;
        }
        value
    }
}
