//! What a board has room for.

use adp_embedded::op::Features;
use adp_embedded::{Node, past};
use adp_lang::{Code, Diagnostic, Span, limits};
use adp_program::Program;

use super::cost::{self, Cost};
use crate::ground::start;

/// What a board gives to a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    /// For the table itself.
    pub flash_bytes: usize,
    /// For its state.
    pub ram_bytes: usize,
    /// For both together.
    pub together_bytes: usize,
    /// The most instructions in one step.
    pub step_instructions: u64,
    /// Whether its firmware has models and streaming thresholds.
    pub models: bool,
    /// Whether it has the kernels of classifiers and of imported graphs.
    pub networks: bool,
    /// Whether it has exponentials, logarithms and trigonometry.
    pub transcendental: bool,
}

impl Budget {
    /// The SAMD21G18, whose firmware runs a table from a copy in RAM. Its stack, a table's wiring and a frame leave
    /// 19 KiB, which a board's file divides. A step has 100 ms at 48 MHz, with two cycles an instruction.
    pub const SAMD21: Self = Self {
        flash_bytes: 19 << 10,
        ram_bytes: 19 << 10,
        together_bytes: 19 << 10,
        step_instructions: 2_400_000,
        models: true,
        networks: true,
        transcendental: true,
    };

    /// An error for each thing that is lacking, at the operator that takes the most if one stands out.
    pub(super) fn check(&self, program: &Program, origins: &[Span], needs: &Cost) -> Vec<Diagnostic> {
        let nodes = || program.nodes.iter().zip(origins.iter().copied());
        let features = Features { models: self.models, networks: self.networks, transcendental: self.transcendental };
        let lacks = |node: &Node| match features.allow(node.op) {
            true => cost::network(program, node)?.lacks(features),
            false if (Features { transcendental: true, ..features }).allow(node.op) => Some("transcendental"),
            false => Some("models"),
        };
        let lacking = nodes().filter_map(|(node, span)| Some((lacks(node)?, span)));
        let lacking = lacking.take(limits::DIAGNOSTICS).map(|(feature, span)| {
            Diagnostic::new(
                Code::DoesNotFit,
                span,
                format!("this needs the feature `{feature}`, which the board's firmware lacks"),
            )
        });
        let flash = |node: &Node| program.network(node).map_or(0, |network| 4 * network.words.len() as u64);
        let ram = |node: &Node| 8 * past::state_words(node, node.count as usize) as u64;
        let does_each_fit = needs.ram_bytes <= self.ram_bytes && needs.flash_bytes <= self.flash_bytes;
        let together = if does_each_fit { needs.ram_bytes + needs.flash_bytes } else { 0 };
        type Share<'a> = &'a dyn Fn(&Node) -> u64;
        let measures: [(_, _, _, Share); 4] = [
            ("bytes of RAM", needs.ram_bytes as u64, self.ram_bytes as u64, &ram),
            ("bytes of flash", needs.flash_bytes as u64, self.flash_bytes as u64, &flash),
            ("bytes of RAM with the table's copy", together as u64, self.together_bytes as u64, &ram),
            ("instructions in a step", needs.instructions, self.step_instructions, &|node| cost::node(program, node)),
        ];
        let excesses =
            measures.into_iter().filter(|(_, needed, room, _)| needed > room).map(|(what, needed, room, own)| {
                let message = format!("this policy needs {needed} {what}, and the board has {room} for it");
                match nodes().map(|(node, span)| (own(node), span)).max().filter(|(most, _)| 10 * most > needed) {
                    Some((most, span)) => Diagnostic::new(Code::DoesNotFit, span, message)
                        .label(span, format!("this takes the most: {most}")),
                    None => Diagnostic::new(Code::DoesNotFit, start(), message),
                }
            });
        lacking.chain(excesses).collect()
    }
}
