//! The values of nodes in an event's step, worked out from those that it carries.

use adp_embedded::op::Class;
use adp_embedded::{NodeId, Value};
use adp_program::{Monitor, Program, Type};

use crate::{Engine, Event, Runner};

/// The most operators evaluated for one event.
const MAX_OPERATORS: usize = 512;

/// An event with its monitor.
pub(super) struct Scene<'a> {
    pub program: &'a Program,
    pub monitor: &'a Monitor,
    pub event: &'a Event<'a>,
    budget: usize,
}

impl<'a> Scene<'a> {
    pub fn new(program: &'a Program, monitor: &'a Monitor, event: &'a Event<'a>) -> Self {
        Self { program, monitor, event, budget: MAX_OPERATORS }
    }

    /// A node's value in the event's step, if the event carries enough to tell.
    #[inline(always)]
    pub fn value(&mut self, id: NodeId) -> Option<Value> {
        let (monitor, causes) = (self.monitor, self.event.causes);
        let cause = |id| Some(causes.get(monitor.causes.binary_search(&id).ok()?)?.value);
        evaluate(self.program, id, &mut self.budget, &cause)
    }
}

/// A node's value in an event's step, if the event carries enough to tell.
pub fn value_in(program: &Program, event: &Event, node: NodeId) -> Option<Value> {
    Scene::new(program, program.monitors.get(event.monitor)?, event).value(node)
}

/// A node's value, by at most `budget` pure operators over the values that are `kept`.
#[inline(always)]
fn evaluate(
    program: &Program,
    id: NodeId,
    budget: &mut usize,
    kept: &impl Fn(NodeId) -> Option<Value>,
) -> Option<Value> {
    let node = &program.nodes[id as usize];
    match node.op.info().class {
        Class::Constant => Some(Value::int(node.imm)),
        Class::Pure => apply(program, id, budget, kept),
        _ => kept(id),
    }
}

/// The same for a pure operator. Only this recurs, so that a plain channel costs no call.
fn apply(program: &Program, id: NodeId, budget: &mut usize, kept: &impl Fn(NodeId) -> Option<Value>) -> Option<Value> {
    *budget = budget.checked_sub(1)?;
    let (node, mut args) = (&program.nodes[id as usize], [Value::UNKNOWN; 3]);
    for (arg, &operand) in args.iter_mut().zip(node.operands()) {
        *arg = evaluate(program, operand, budget, kept)?;
    }
    Some(node.op.apply(args))
}

/// A channel as the policy reads it.
pub(super) struct Reading<'p> {
    name: &'p str,
    is_raw: bool,
    pub ty: &'p Type,
    pub value: Value,
}

impl<'p> Reading<'p> {
    /// `value` gives a node's, and must give the channel's.
    #[inline(always)]
    fn of(program: &'p Program, index: NodeId, mut value: impl FnMut(NodeId) -> Option<Value>) -> Self {
        let (channel, own) = (&program.channels[index as usize], value(index).unwrap_or(Value::UNKNOWN));
        match channel.reading.as_ref().and_then(|term| Some((term, value(term.node)?))) {
            Some((term, value)) => Self { name: &channel.name, is_raw: false, ty: &term.ty, value },
            None => Self { name: &channel.name, is_raw: channel.raw.is_some(), ty: &channel.ty, value: own },
        }
    }

    #[inline]
    pub fn push_name(&self, out: &mut String) {
        if self.is_raw { out.extend(["raw(", self.name, ")"]) } else { out.push_str(self.name) }
    }
}

/// The channels under an event's monitor.
pub(super) fn readings<'a>(program: &'a Program, event: &'a Event<'a>) -> impl Iterator<Item = Reading<'a>> {
    let monitor = &program.monitors[event.monitor];
    let mut scene = Scene::new(program, monitor, event);
    let channels = monitor.causes.iter().take_while(|&&node| (node as usize) < program.channels.len());
    channels.take(event.causes.len()).map(move |&node| Reading::of(program, node, |id| scene.value(id)))
}

/// Every channel, in an engine that is given one frame at a time.
pub(super) fn present(engine: &Engine) -> impl Iterator<Item = Reading<'_>> {
    let program = engine.program();
    let value = move |id| evaluate(program, id, &mut { MAX_OPERATORS }, &|id| Some(engine.value(id)));
    (0..program.channels.len() as NodeId).map(move |index| Reading::of(program, index, value))
}
