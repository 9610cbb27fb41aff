//! Numbers for meanings. Nodes or monitors with one number behave alike, whichever programs they are in.

use adp_embedded::monitor::{Test, Wait};
use adp_embedded::op::{Class, MAX_WINDOW};
use adp_embedded::{Node, NodeId, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Monitor, Parts, Program, Tap, Type};

/// A meaning's number. Whole descriptions are compared, so there are no collisions.
pub type Key = i64;

/// A longer chain of `and` or `or` keeps its order, since sorting each link would take quadratic time.
const MAX_CHAIN: usize = 128;
/// What a description starts with, if not an operator's number.
const MONITOR: i64 = -1;
const LINE: i64 = -2;

/// The keys of one program.
#[derive(Default)]
pub struct Keys {
    /// By node.
    pub nodes: Vec<Key>,
    /// By monitor: all that decides its state, and so not its name or its responses.
    pub alarms: Vec<Key>,
}

/// Gives out keys.
#[derive(Default)]
pub struct Canon {
    known: FxHashMap<Vec<i64>, Key>,
    texts: FxHashMap<Vec<u8>, i64>,
    chains: FxHashMap<Key, (Op, Vec<Key>)>,
    /// Monitors that are built differently, and have been proved alike.
    aliases: FxHashMap<Key, Key>,
    /// Keys that several monitors of one policy have. Operators can command each alone, so their names tell them apart.
    shared: FxHashSet<Key>,
}

/// A type, whatever its enum is called.
pub fn type_text(program: &Parts, ty: &Type) -> String {
    let Type::Enum(index) = ty else { return format!("{ty:?}") };
    let mut variants = program.enums[*index as usize].variants.clone();
    variants.sort_unstable();
    format!("{variants:?}")
}

impl Canon {
    fn key(&mut self, description: Vec<i64>) -> Key {
        let next = self.known.len() as Key;
        *self.known.entry(description).or_insert(next)
    }

    fn text(&mut self, text: impl Into<Vec<u8>>) -> i64 {
        let next = self.texts.len() as i64;
        *self.texts.entry(text.into()).or_insert(next)
    }

    /// Notes each monitor that is read and has a double, and tells whether any is news, which makes all keys out of date.
    pub fn note_doubles(&mut self, program: &Parts, keys: &Keys) -> bool {
        let (mut counts, before) = (FxHashMap::<Key, usize>::default(), self.shared.len());
        keys.alarms.iter().for_each(|key| *counts.entry(*key).or_default() += 1);
        let read = program.nodes.iter().filter(|node| node.op == Op::State).map(|node| keys.alarms[node.imm as usize]);
        self.shared.extend(read.filter(|key| counts[key] > 1));
        self.shared.len() > before
    }

    /// Has one monitor's key stand for another's from now on, and tells whether that is news.
    pub fn alias(&mut self, from: Key, to: Key) -> bool {
        !self.aliases.contains_key(&to) && self.aliases.insert(from, to).is_none()
    }

    /// Channels are told apart by their names.
    pub fn keys(&mut self, program: &Parts) -> Keys {
        let mut keys = Keys::default();
        for (id, node) in program.nodes.iter().enumerate() {
            if node.op == Op::State {
                self.monitors(&program.monitors[..=node.imm as usize], &mut keys);
            }
            let key = self.node(program, id, node, &keys);
            keys.nodes.push(key);
        }
        self.monitors(&program.monitors, &mut keys);
        keys
    }

    fn node(&mut self, program: &Parts, id: usize, node: &Node, keys: &Keys) -> Key {
        // A deviation computes the mean of its window as its second output.
        let before = &program.nodes[id.saturating_sub(1)];
        let node = if (node.op, before.op) == (Op::Output, Op::Std) { Node { op: Op::Mean, ..*before } } else { *node };
        let mut parts: Vec<_> = node.operands().iter().map(|&operand| keys.nodes[operand as usize]).collect();
        let (mut imm, count) = (node.imm, node.count.min(MAX_WINDOW - 1));
        match node.op {
            Op::And | Op::Or => {
                let chain =
                    |key: &Key| self.chains.get(key).filter(|(op, all)| *op == node.op && all.len() < MAX_CHAIN);
                parts = parts.iter().flat_map(|key| chain(key).map_or(vec![*key], |(_, all)| all.clone())).collect();
                parts.sort_unstable();
                parts.dedup();
            }
            Op::Add | Op::Mul | Op::Eq | Op::IntAdd | Op::IntMul | Op::IntEq => parts.sort_unstable(),
            Op::State => {
                let name = &program.monitors[imm as usize].name;
                imm = keys.alarms[imm as usize];
                if self.shared.contains(&imm) {
                    parts.push(self.text(name.clone()));
                }
            }
            Op::Model => {
                let mut words = program.network(&node).map(|network| network.words.clone()).unwrap_or_default();
                for input in adp_embedded::model::network::inputs_mut(&mut words) {
                    parts.push(keys.nodes[std::mem::take(input) as usize]);
                }
                parts.extend(words.into_iter().map(i64::from));
                parts.extend(program.graph(&node).map(|graph| self.text(&graph.encoded[..])));
                if let Some(Tap::Reads { result, .. }) = program.network(&node).and_then(|it| it.tap) {
                    parts.push(result.into());
                }
                imm = program.model_inputs(&node).len() as i64;
            }
            op if op.class() == Class::Input => {
                let own = &program.channels[id];
                let text = format!("{:?} {:?} {}", own.name, own.raw, type_text(program, &own.ty));
                parts.push(self.text(text));
            }
            _ => {}
        }
        let key = self.key([node.op as i64, imm, count.into()].into_iter().chain(parts.iter().copied()).collect());
        if matches!(node.op, Op::And | Op::Or) {
            self.chains.insert(key, (node.op, parts));
        }
        key
    }

    /// Adds those that have no key yet.
    fn monitors(&mut self, monitors: &[Monitor], keys: &mut Keys) {
        for own in monitors.iter().skip(keys.alarms.len()) {
            let node = |id: NodeId| keys.nodes[id as usize];
            let mut out =
                vec![MONITOR, own.subject.map_or(-1, |it| node(it.node)), own.controls.inhibit.map_or(-1, node)];
            out.extend([own.controls.starts_disabled.into(), own.guards.len() as i64, own.levels.len() as i64]);
            out.extend(own.guards.iter().copied().map(node));
            for level in &own.levels {
                out.extend([level.severity as i64, level.latch.into()]);
                out.extend([level.persist, level.clear].into_iter().flat_map(|wait| match wait {
                    Wait::Time(time) => [time, -1],
                    Wait::Samples { count, of } => [count.into(), node(of)],
                }));
            }
            let lines = own.lines.iter().map(|line| {
                let mut out = vec![LINE, line.severity as i64, line.block.into()];
                match line.test {
                    Test::Holds(nodes) => out.extend(nodes.map(node)),
                    Test::Bound { inside, normal, raised } => {
                        out.extend([inside.into(), normal.low, normal.high, raised.low, raised.high])
                    }
                }
                self.key(out)
            });
            out.extend(lines.collect::<std::collections::BTreeSet<_>>());
            let key = self.key(out);
            keys.alarms.push(self.aliases.get(&key).copied().unwrap_or(key));
        }
    }

    /// A cone in which all that reads a node reads the first with its meaning.
    pub fn merged(&mut self, program: &Program) -> Option<Program> {
        let (mut parts, mut firsts) = (Parts::clone(program), FxHashMap::default());
        let keys = (0..).zip(self.keys(program).nodes);
        let numbers: Vec<NodeId> = keys.map(|(id, key)| *firsts.entry(key).or_insert(id)).collect();
        for node in parts.nodes.iter_mut().filter(|node| node.op != Op::Output) {
            let arity = node.op.arity();
            node.args.iter_mut().take(arity).for_each(|arg| *arg = numbers[*arg as usize]);
        }
        parts.monitors.iter_mut().for_each(|own| *own = own.renumbered(|node| numbers[node as usize]));
        Program::new(parts).ok()
    }
}
