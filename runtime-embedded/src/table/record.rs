//! How nodes and claims are laid out in words. Each encoder stands beside its decoder.

use crate::arbiter::Safeguards;
use crate::op::{Class, Immediates, Node, NodeId, Op};

/// The words that remain to be read. A number past the end is 0, and a part past the end is `None`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reader<'a>(pub &'a [u32]);

impl<'a> Reader<'a> {
    #[inline]
    pub fn word(&mut self) -> u32 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    #[inline]
    pub fn long(&mut self) -> i64 {
        long([self.word(), self.word()])
    }

    #[inline]
    pub fn take(&mut self, words: u32) -> Option<&'a [u32]> {
        self.0.split_off(..words as usize)
    }

    /// What [`put_counted`] wrote.
    #[inline]
    pub fn counted(&mut self) -> Option<&'a [u32]> {
        let words = *self.0.split_off_first()?;
        self.take(words)
    }
}

#[inline(always)]
pub(super) fn long([low, high]: [u32; 2]) -> i64 {
    (u64::from(low) | u64::from(high) << 32) as i64
}

pub(super) fn halves(low: u32, high: u32) -> u32 {
    low & 0xffff | high << 16
}

/// The two words of a 64-bit value.
pub fn long_words(long: i64) -> [u32; 2] {
    [long as u32, (long >> 32) as u32]
}

/// Appends some words after their number.
pub fn put_counted(out: &mut impl Extend<u32>, words: &[u32]) {
    out.extend([words.len() as u32].into_iter().chain(words.iter().copied()));
}

/// Appends a node, whose operands must be below [`super::MAX_ITEMS`]. Only a model has a network.
pub fn put_node(out: &mut impl Extend<u32>, node: &Node, network: &[u32]) {
    let (op, [a, b, c]) = (node.op, node.args);
    out.extend([halves(op as u32, a)].into_iter().chain((op.arity() > 1).then(|| halves(b, c))));
    if op.immediates() != Immediates::None {
        out.extend(long_words(node.imm));
    }
    out.extend((op.immediates() == Immediates::Extent).then_some(node.count));
    if op == Op::Model {
        put_counted(out, network);
    }
}

/// A response whose command has safeguards. Places are words into the state of the monitors, or of the commands.
#[derive(Clone, Copy, Debug)]
pub struct Claim<'a> {
    /// The place of the response's monitor.
    pub monitor: u32,
    /// The response's index there.
    pub response: u16,
    /// The place of the command.
    pub command: u32,
    /// Its safeguards.
    pub safeguards: Safeguards,
    /// The places of the commands that it conflicts with.
    pub conflicts: &'a [u32],
}

/// Appends a claim.
pub fn put_claim(out: &mut impl Extend<u32>, claim: &Claim) {
    let Safeguards { requires, cooldown, budget, period } = claim.safeguards;
    out.extend([
        claim.monitor,
        claim.command,
        requires.unwrap_or(u32::MAX),
        halves(claim.response.into(), budget.into()),
    ]);
    out.extend(long_words(cooldown).into_iter().chain(long_words(period)));
    put_counted(out, claim.conflicts);
}

impl<'a> Reader<'a> {
    /// The next node if it is pure, with its first operand in place of those that it does not have.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn pure(&mut self) -> Option<(Op, [NodeId; 3])> {
        let (&head, mut rest) = self.0.split_first()?;
        let op = Op::try_from(head as u8).ok().filter(|op| op.class() == Class::Pure)?;
        let (a, arity) = (head >> 16, op.arity());
        let others = if arity > 1 { *rest.split_off_first()? } else { a };
        self.0 = rest;
        Some((op, [a, others & 0xffff, if arity > 2 { others >> 16 } else { a }]))
    }

    /// A node and its network.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn node(&mut self) -> Option<(Node, &'a [u32])> {
        let head = *self.0.split_off_first()?;
        let op = Op::try_from(u8::try_from(head & 0xffff).ok()?).ok()?;
        let (mut node, immediates) = (Node { op, args: [head >> 16, 0, 0], imm: 0, count: 0 }, op.immediates());
        let mut own = Reader(self.take(u32::from(op.arity() > 1) + [0, 2, 3].get(immediates as usize)?)?);
        let others = if op.arity() > 1 { own.word() } else { 0 };
        (node.args[1], node.args[2], node.imm, node.count) = (others & 0xffff, others >> 16, own.long(), own.word());
        Some((node, if op == Op::Model { self.counted()? } else { &[] }))
    }

    #[inline]
    pub fn claim(&mut self) -> Option<Claim<'a>> {
        let (&[monitor, command, requires, both, a, b, c, d], rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        let requires = (requires != u32::MAX).then_some(requires);
        let safeguards =
            Safeguards { requires, cooldown: long([a, b]), budget: (both >> 16) as u16, period: long([c, d]) };
        Some(Claim { monitor, response: both as u16, command, safeguards, conflicts: self.counted()? })
    }
}
