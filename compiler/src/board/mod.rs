//! A ground program to a board table, and whether it fits.

mod budget;
mod cost;
pub mod fold;
mod report;
mod write;

use adp_embedded::op::{Immediates, MAX_WINDOW};
use adp_embedded::table::{MAX_ITEMS, Table};
use adp_embedded::{Node, Op};
use adp_lang::{Code, Diagnostic, Sources, Span, limits};
use adp_program::{Program, Walker};

pub use self::budget::Budget;
pub use self::cost::{Cost, Share};
use crate::ground::start;

const UNBOUNDED: &str = "a window of a duration without `at most` works only on the ground";

/// A verified table and its needs.
#[derive(Debug)]
pub struct Board {
    /// The table.
    pub table: Vec<u32>,
    /// What it takes of a board.
    pub cost: Cost,
    /// What the board that it was built for has.
    pub budget: Option<Budget>,
    /// For each of the program's nodes, its number in the table if it is there.
    pub numbers: Vec<Option<u32>>,
    /// What each monitor takes.
    pub shares: Vec<Share>,
}

fn is_unbounded(node: &Node) -> bool {
    node.op.info().immediates == Immediates::Extent && node.count == MAX_WINDOW
}

/// The table for a program, whatever memory it needs; or why there can be none.
pub fn table(program: &Program) -> Result<Board, String> {
    if program.nodes.iter().any(is_unbounded) {
        return Err(UNBOUNDED.into());
    }
    if let Some(graph) = program.graphs.first() {
        return Err(format!("an ONNX graph runs only on the ground: {}", graph.why));
    }
    if program.nodes.len().max(program.monitors.len()) > MAX_ITEMS {
        return Err(format!("a table may have {MAX_ITEMS} operators and as many monitors"));
    }
    let plan = fold::Plan::new(program);
    let written = write::table(program, &plan)?;
    let memory =
        Table::verify(&written.words).map_err(|error| format!("this policy cannot be run: {error}"))?.memory_words();
    let (instructions, shares) = cost::of(program, &plan, &written.own_words);
    let cost = Cost { flash_bytes: 4 * written.words.len(), ram_bytes: 8 * memory, instructions };
    Ok(Board { table: written.words, cost, budget: None, numbers: plan.numbers, shares })
}

/// The table for a board, with whatever stands in its way traced to the source. `origins` is by node.
pub(crate) fn lower(
    program: &Program,
    origins: &[Span],
    sources: &Sources,
    budget: Option<Budget>,
) -> Result<Board, Vec<Diagnostic>> {
    let unbounded = program.nodes.iter().zip(origins).filter(|(node, _)| is_unbounded(node)).take(limits::DIAGNOSTICS);
    let mut errors: Vec<_> = unbounded.map(|(node, span)| unbounded_window(program, node, *span)).collect();
    let graphs = program.nodes.iter().zip(origins).filter_map(|(node, span)| Some((program.graph(node)?, *span)));
    errors.extend(graphs.take(limits::DIAGNOSTICS).map(|(graph, span)| {
        let message = format!("the model `{}` runs only on the ground: {}", sources.snippet(span), graph.why);
        Diagnostic::new(Code::GroundOnly, span, message)
            .help("a board runs dense layers, small 1-D convolutions and trees")
    }));
    if !errors.is_empty() {
        return Err(errors);
    }
    let board = table(program).map_err(|message| vec![Diagnostic::new(Code::DoesNotFit, start(), message)])?;
    let errors = budget.map_or_else(Vec::new, |budget| budget.check(program, origins, &board.cost));
    if errors.is_empty() { Ok(Board { budget, ..board }) } else { Err(errors) }
}

fn unbounded_window(program: &Program, node: &Node, span: Span) -> Diagnostic {
    let (error, mut walker) = (Diagnostic::new(Code::GroundOnly, span, UNBOUNDED), Walker::new(&program.nodes));
    if node.op == Op::Count {
        return error.help("say how many it may hold, as in `count(condition, 1 h, at most 10)`");
    }
    let channels = walker.under([node.args[0]]).iter().filter_map(|&id| program.channels.get(id as usize));
    let samples: Option<i128> =
        channels.map(|channel| channel.every.map(|period| i128::from(node.imm / period) + 1)).sum();
    match samples.map(|samples| samples + samples / 4).filter(|most| *most <= limits::WINDOW_SAMPLES.into()) {
        Some(most) => {
            let close = Span { start: span.end - 1, end: span.end - 1, ..span };
            error.fix(
                "say how many samples it may hold, with a margin for jitter",
                close,
                format!(", at most {most} samples"),
            )
        }
        None => error.help("say how many samples it may hold, as in `mean(x, 10 s, at most 100 samples)`"),
    }
}
