//! The most instructions that a step can take on a Cortex-M0, and which monitor they are for.
//!
//! The figures are counts from the emulator on the worst operands, with a margin. The board suite fails if a step
//! exceeds their sum.

use adp_embedded::op::Class;
use adp_embedded::table::record;
use adp_embedded::{Node, NodeId, Op, model, past};
use adp_program::{Monitor, Program};

use super::fold::Plan;

/// What something takes of a board.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    /// Of the table.
    pub flash_bytes: usize,
    /// Of the interpreter's memory.
    pub ram_bytes: usize,
    /// At most, in one step. What the host does with an event is not counted.
    pub instructions: u64,
}

/// A monitor, with the nodes that no earlier one needs.
#[derive(Clone, Debug)]
pub struct Share {
    /// Its name.
    pub name: String,
    /// What they take.
    pub cost: Cost,
}

const STEP: u64 = 1500;
const CHANNEL: u64 = 330;
/// Decoding a node and moving its values.
const NODE: u64 = 420;
const STATEFUL: u64 = 700;
const CLAIM: u64 = 700;
/// Software `f64`.
const ADD: u64 = 260;
const MUL: u64 = 420;
const DIV: u64 = 1300;

pub(super) fn network<'a>(program: &'a Program, node: &Node) -> Option<model::Network<'a>> {
    model::Network::new(&program.network(node)?.words)
}

pub(super) fn node(program: &Program, node: &Node) -> u64 {
    let (count, class) = (u64::from(node.count), node.op.class());
    let own = match node.op {
        Op::Add | Op::Sub | Op::Delta | Op::Cusum | Op::Floor | Op::Ceil | Op::ToInt => 2 * ADD,
        Op::Mul | Op::Round | Op::ToReal | Op::UnsignedToReal | Op::IntMul => 2 * MUL,
        Op::Div => DIV,
        Op::Sqrt | Op::IntMod => 4000,
        Op::Mod => 120_000,
        Op::Exp | Op::Ln | Op::Log10 => 14_000,
        Op::Ewma | Op::Asin | Op::Acos | Op::Atan2 => 24_000,
        Op::Pow => 40_000,
        // Reducing a huge angle takes far longer than the rest.
        Op::Sin | Op::Cos | Op::Tan => 150_000,
        Op::Rate | Op::IntRate | Op::Area | Op::Integral | Op::WeightedEwma => 3 * (ADD + MUL) + 2 * DIV,
        // At worst, every sample leaves at once or the whole ring is folded again.
        Op::Min | Op::Max | Op::IntMin | Op::IntMax | Op::IntSum | Op::Count => 1000 + 300 * count,
        Op::Sum | Op::Mean => 2000 + DIV + (250 + 2 * ADD) * count,
        Op::Std => 8000 + 3 * DIV + (250 + 3 * ADD + MUL) * count,
        Op::Slope => 8000 + 3 * DIV + (400 + 6 * ADD + 2 * MUL + DIV) * count,
        Op::Median => 2000 + (if node.imm == 0 { 80 } else { 500 + 20 * count }) * count,
        Op::RecordHigh => 4000,
        Op::Dspot => 40_000 + (2 * ADD + 40) * (node.imm as u64 >> 32) + 40 * count,
        Op::DynamicThreshold => 300_000 + 27_000 * count,
        Op::Model => network(program, node).map_or(0, |network| model::instructions(&network)),
        _ => 0,
    };
    own + match class {
        Class::Input => CHANNEL,
        _ if class.has_state() => NODE + STATEFUL,
        _ => NODE,
    }
}

fn monitor(own: &Monitor) -> u64 {
    let (guards, lines, levels, calls) =
        (own.guards.len() as u64, own.lines.len() as u64, own.levels.len() as u64, own.calls.len() as u64);
    1600 + 150 * guards + 450 * lines + 330 * levels + (400 + 60 * calls) * calls
}

/// The bound for a step, and each monitor's share of everything. `own_words` is by monitor.
pub(super) fn of(program: &Program, plan: &Plan, own_words: &[usize]) -> (u64, Vec<Share>) {
    let mut is_left: Vec<_> = plan.numbers.iter().map(Option::is_some).collect();
    let mut take = |mut waiting: Vec<NodeId>, mut cost: Cost| {
        while let Some(id) = waiting.pop() {
            let own = &program.nodes[id as usize];
            if std::mem::take(&mut is_left[id as usize]) {
                let mut words = Vec::new();
                record::put_node(&mut words, own, program.network(own).map_or(&[], |network| &network.words));
                let is_channel = own.op.class() == Class::Input;
                let keeps_time = is_channel && own.imm > 0 && !super::fold::is_narrow(program, id);
                cost.flash_bytes += if is_channel { 6 } else { 4 * words.len() };
                cost.ram_bytes += 9 + 8 * (past::state_words(own, own.count as usize) + usize::from(keeps_time));
                cost.instructions += node(program, own);
                waiting.extend(own.operands().iter().chain(program.model_inputs(own)));
                waiting.extend(own.op.has_second_output().then_some(id + 1));
            }
        }
        cost
    };
    let share = |(planned, words): (&super::fold::Planned, &usize)| {
        let own = &planned.monitor;
        let commands = own.calls.iter().filter_map(|call| Some(&program.commands[call.command? as usize]));
        let claims: u64 = commands.clone().map(|command| CLAIM + 60 * command.conflicts.len() as u64).sum();
        let flash_bytes = 4 * (words + commands.clone().map(|command| 9 + command.conflicts.len()).sum::<usize>());
        let cost = Cost { flash_bytes, ram_bytes: 8 * planned.state_words(), instructions: monitor(own) + claims };
        let read = planned.operands().into_iter().chain(commands.filter_map(|command| command.safeguards.requires));
        Share { name: own.name.clone(), cost: take(read.collect(), cost) }
    };
    let shares: Vec<_> = plan.monitors.iter().zip(own_words).map(share).collect();
    let rest = take((0..program.nodes.len() as NodeId).collect(), Cost::default());
    // `changed` asks for a second step at once, which the caller cannot tell from the first.
    let steps = 1 + u64::from(program.nodes.iter().any(|node| matches!(node.op, Op::Changed | Op::IntChanged)));
    (steps * (STEP + rest.instructions + shares.iter().map(|share| share.cost.instructions).sum::<u64>()), shares)
}
