//! Some monitors and all that bears on them, as a small program of its own. They may be from several policies.

use std::collections::{BTreeMap, BTreeSet};

use adp_embedded::monitor::{self, Controls, Level, Line, Severity, Test, Wait};
use adp_embedded::op::Class;
use adp_embedded::{Node, NodeId, Op};
use adp_program::{Channel, LineStory, Monitor, Parts, Program, Story, Type};
use rustc_hash::FxHashMap;

/// So many responses that compete for actions cost a search little, and so many are the most that it can bear.
const FEW_RIVALS: usize = 8;
const MANY_RIVALS: usize = 64;

/// What to take from one program.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    /// The program.
    pub program: &'a Program,
    /// These monitors, and with them those that they read or compete with for an action.
    pub monitors: &'a [usize],
    /// A truth to keep too.
    pub condition: Option<NodeId>,
}

/// A program in which monitors do just what they do in their own.
pub struct Cone {
    /// Equal nodes are one, and so are channels of one name that are declared alike.
    pub program: Program,
    /// The part and the index that each monitor comes from. One that keeps a condition comes last, and is not listed.
    pub monitors: Vec<(usize, usize)>,
    /// By part: its condition.
    pub conditions: Vec<Option<NodeId>>,
    /// Whether it has the monitors that only compete for an action.
    pub is_whole: bool,
}

/// The monitors, the commands and the nodes that a part needs. `None` if more than `rivals` responses compete for
/// its actions, but 0 leaves them out.
fn closure(
    Part { program, monitors, condition }: Part,
    rivals: usize,
) -> Option<(BTreeSet<usize>, BTreeSet<u32>, BTreeSet<NodeId>)> {
    let mut room = 0..rivals;
    let (mut all, mut commands, mut nodes) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    let (mut new_monitors, mut new_commands, mut new_nodes) =
        (monitors.to_vec(), Vec::new(), Vec::from_iter(condition));
    loop {
        if let Some(id) = new_nodes.pop() {
            let node = &program.nodes[id as usize];
            if nodes.insert(id) {
                new_nodes.extend(
                    node.operands()
                        .iter()
                        .chain(program.model_inputs(node))
                        .copied()
                        .chain(node.op.has_second_output().then_some(id + 1)),
                );
                new_monitors.extend((node.op == Op::State).then_some(node.imm as usize));
            }
        } else if let Some(index) = new_monitors.pop() {
            if all.insert(index) {
                new_nodes.extend(monitor::operands(&program.monitors[index]));
                new_commands.extend(program.monitors[index].calls.iter().filter_map(|call| call.command));
            }
        } else if let Some(command) = new_commands.pop() {
            let own = &program.commands[command as usize];
            if commands.insert(command) {
                new_nodes.extend(own.safeguards.requires);
                new_commands.extend(&own.conflicts);
                // Only a count of takings, or a conflict, lets one monitor's request hold back another's.
                let is_shared = own.safeguards.cooldown > 0 || own.safeguards.budget > 0 || !own.conflicts.is_empty();
                let is_rival = |(index, call): &&(u32, u16)| {
                    program.monitors[*index as usize].calls[usize::from(*call)].command == Some(command)
                };
                if rivals > 0 && is_shared {
                    for (index, _) in program.claims.iter().filter(is_rival) {
                        room.next()?;
                        new_monitors.push(*index as usize);
                    }
                }
            }
        } else {
            return Some((all, commands, nodes));
        }
    }
}

impl<'a> Part<'a> {
    /// Some monitors, without a condition.
    pub fn of(program: &'a Program, monitors: &'a [usize]) -> Self {
        Self { program, monitors, condition: None }
    }
}

impl Cone {
    /// `None` if the result is too large to be a program.
    pub fn new(parts: &[Part]) -> Option<Self> {
        Self::gather(parts, usize::MAX)
    }

    /// The same without the monitors that only compete for an action, so an action may be taken here that they would
    /// have held back.
    pub fn without_rivals(parts: &[Part]) -> Option<Self> {
        Self::gather(parts, 0)
    }

    /// The cones to search, one after the other. With many rivals the first is without them, so what is found there has
    /// to be confirmed on the whole policy.
    pub fn in_turn(part: Part) -> impl Iterator<Item = Self> {
        let few = Self::gather(&[part], FEW_RIVALS);
        let others = if few.is_some() { &[][..] } else { &[0, MANY_RIVALS] };
        few.into_iter().chain(others.iter().filter_map(move |&rivals| Self::gather(&[part], rivals)))
    }

    fn gather(parts: &[Part], rivals: usize) -> Option<Self> {
        let closures: Vec<_> = parts.iter().map(|&part| closure(part, rivals)).collect::<Option<_>>()?;
        let (mut out, mut numbers) = (Parts::default(), vec![FxHashMap::default(); parts.len()]);
        for ((part, (.., nodes)), numbers) in parts.iter().zip(&closures).zip(&mut numbers) {
            for &id in nodes.range(..part.program.channels.len() as NodeId) {
                numbers.insert(id, channel(&mut out, part.program, id));
            }
        }
        let (mut monitors, mut conditions, mut index) = (Vec::new(), Vec::new(), FxHashMap::default());
        for (side, (Part { program, condition, .. }, (own, commands, nodes))) in parts.iter().zip(closures).enumerate()
        {
            let places: BTreeMap<_, _> = own.iter().copied().zip(out.monitors.len() as u32..).collect();
            let numbers = &mut numbers[side];
            for &id in nodes.range(program.channels.len() as NodeId..) {
                let mut node = program.nodes[id as usize];
                let arity = node.op.arity();
                node.args.iter_mut().take(arity).for_each(|arg| *arg = numbers[arg]);
                if let Some(mut network) = program.network(&node).cloned() {
                    adp_embedded::model::network::inputs_mut(&mut network.words)
                        .iter_mut()
                        .for_each(|it| *it = numbers[it]);
                    if let Some(graph) = program.graph(&node) {
                        network.tap = Some(adp_program::Tap::Runs(place_of(&mut out.graphs, graph.clone()) as u32));
                    }
                    node.imm = place_of(&mut out.networks, network) as i64;
                } else if node.op.class() == Class::Monitor {
                    node.imm = places[&(node.imm as usize)].into();
                }
                let number = *index.entry(node).or_insert_with(|| {
                    out.nodes.push(node);
                    out.nodes.len() as NodeId - 1
                });
                numbers.insert(id, number);
            }
            let commands: BTreeMap<_, _> = commands.into_iter().zip(out.commands.len() as u32..).collect();
            for mut command in commands.keys().map(|&old| program.commands[old as usize].clone()) {
                command.safeguards.requires = command.safeguards.requires.map(|node| numbers[&node]);
                command.conflicts.iter_mut().for_each(|other| *other = commands[other]);
                out.commands.push(command);
            }
            for &old in &own {
                let mut monitor = program.monitors[old].renumbered(|node| numbers[&node]);
                for call in &mut monitor.calls {
                    let mut action = program.actions[call.action as usize].clone();
                    action.parameters.iter_mut().for_each(|ty| *ty = typed(&mut out, program, ty));
                    (call.action, call.command) =
                        (place_of(&mut out.actions, action) as u32, call.command.map(|it| commands[&it]));
                }
                out.monitors.push(untold(monitor));
                monitors.push((side, old));
            }
            out.claims.extend(
                program.claims.iter().filter_map(|(monitor, call)| Some((*places.get(&(*monitor as usize))?, *call))),
            );
            conditions.push(condition.map(|node| numbers[&node]));
        }
        out.monitors.extend(conditions.iter().flatten().map(|&node| keeper(node)));
        Some(Self { program: Program::new(out).ok()?, monitors, conditions, is_whole: rivals > 0 })
    }

    /// The index here of a part's monitor.
    pub fn monitor(&self, part: usize, index: usize) -> usize {
        self.monitors.partition_point(|&own| own < (part, index))
    }
}

fn place_of<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|own| *own == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

fn typed(out: &mut Parts, program: &Program, ty: &Type) -> Type {
    match ty {
        Type::Enum(index) => Type::Enum(place_of(&mut out.enums, program.enums[*index as usize].clone()) as u32),
        ty => ty.clone(),
    }
}

fn channel(out: &mut Parts, program: &Program, id: NodeId) -> NodeId {
    let (node, own) = (program.nodes[id as usize], &program.channels[id as usize]);
    let own = Channel { ty: typed(out, program, &own.ty), reading: None, ..own.clone() };
    let is_same = |(other, its): (&Channel, &Node)| {
        (&other.name, &other.ty, other.raw, other.radix, its) == (&own.name, &own.ty, own.raw, own.radix, &node)
            && other.from.as_ref().unwrap_or(&other.name) == own.from.as_ref().unwrap_or(&own.name)
    };
    out.channels.iter().zip(&out.nodes).position(is_same).unwrap_or_else(|| {
        out.channels.push(own);
        out.nodes.push(node);
        out.nodes.len() - 1
    }) as NodeId
}

/// Without the words and the values that explain its events.
fn untold(monitor: Monitor) -> Monitor {
    let lines = vec![LineStory { source_line: 0, bound: String::new(), clauses: Vec::new() }; monitor.lines.len()];
    let story = Story { guards: vec![String::new(); monitor.guards.len()], lines, ..Story::default() };
    Monitor { causes: Vec::new(), story, ..monitor }
}

/// A rule that is raised just when a condition becomes true.
fn keeper(node: NodeId) -> Monitor {
    let (severity, at_once) = (Severity::Watch, Wait::Time(0));
    untold(Monitor {
        name: String::new(),
        subject: None,
        guards: Vec::new(),
        lines: vec![Line { severity, block: 0, test: Test::Holds([node; 2]) }],
        levels: vec![Level { severity, persist: at_once, clear: at_once, latch: false }],
        calls: Vec::new(),
        controls: Controls::default(),
        causes: Vec::new(),
        story: Story::default(),
    })
}
