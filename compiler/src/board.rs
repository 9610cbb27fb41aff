//! A ground program to a board table, and whether it fits.

use adp_embedded::op::{Immediates, MAX_WINDOW};
use adp_embedded::table::record::Claim;
use adp_embedded::table::{self, Header, MAX_ITEMS, Table, record};
use adp_embedded::{Node, Op, past};
use adp_lang::{Code, Diagnostic, Span, limits};
use adp_program::{Command, Program, Walker};

use crate::Target;
use crate::ground::start;

/// The flash that a table may take on the SAMD21G18: a quarter of it, so that two tables fit beside the firmware.
pub const SAMD21_FLASH_BYTES: usize = 64 << 10;
/// The RAM that a table may ask for there: all but 8 KiB, which are left for the stack and the firmware's buffers.
pub const SAMD21_RAM_BYTES: usize = 24 << 10;

const UNBOUNDED: &str = "a window of a duration without `at most` works only on the ground";

/// A verified table and its needs.
#[derive(Debug)]
pub struct Board {
    /// The table.
    pub table: Vec<u32>,
    /// Its size.
    pub flash_bytes: usize,
    /// The memory that the interpreter must be given for it.
    pub ram_bytes: usize,
}

fn is_unbounded(node: &Node) -> bool {
    node.op.info().immediates == Immediates::Extent && node.count == MAX_WINDOW
}

/// The table for a program, whatever memory it needs; or why there can be none.
pub fn table(program: &Program) -> Result<Board, String> {
    if program.nodes.iter().any(is_unbounded) {
        return Err(UNBOUNDED.into());
    }
    if program.nodes.len().max(program.monitors.len()) > MAX_ITEMS {
        return Err(format!("a table may have {MAX_ITEMS} operators and as many monitors"));
    }
    let mut words = vec![0; Header::WORDS];
    for node in &program.nodes {
        record::put_node(&mut words, node);
        program.network(node).into_iter().for_each(|network| record::put_network(&mut words, &network.words));
    }
    for monitor in &program.monitors {
        let command = |index: usize| {
            let call = &monitor.calls[index];
            (program.actions[call.action as usize].id, call.args.iter().map(|arg| arg.0.unwrap_or_default()))
        };
        record::put_monitor(&mut words, monitor, command)
            .ok_or_else(|| format!("`{}` is too long for a table", monitor.name))?;
    }
    let (monitor_places, command_places) = (program.monitor_places(), program.command_places());
    for &(monitor, response) in &program.claims {
        let number =
            program.monitors[monitor as usize].calls[usize::from(response)].command.unwrap_or_default() as usize;
        let Command { safeguards, conflicts, .. } = &program.commands[number];
        let conflicts: Vec<_> = conflicts.iter().map(|&other| command_places[other as usize] as u32).collect();
        let (monitor, command) = (monitor_places[monitor as usize] as u32, command_places[number] as u32);
        record::put_claim(
            &mut words,
            &Claim { monitor, response, command, safeguards: *safeguards, conflicts: &conflicts },
        );
    }
    let (nodes, monitors, command_words) =
        (program.nodes.len() as u16, program.monitors.len() as u16, command_places[program.commands.len()] as u32);
    let header = Header { words: words.len() as u32 + 1, policy: program.hash(), nodes, monitors, command_words };
    words[..Header::WORDS].copy_from_slice(&header.encode());
    words.push(table::checksum(&words));
    let memory = Table::verify(&words).map_err(|error| format!("this policy cannot be run: {error}"))?.memory_words();
    Ok(Board { flash_bytes: 4 * words.len(), ram_bytes: 8 * memory, table: words })
}

/// The table for a target, with whatever stands in its way traced to the source. `origins` is by node.
pub(crate) fn lower(program: &Program, origins: &[Span], target: Target) -> Result<Board, Vec<Diagnostic>> {
    let nodes = || program.nodes.iter().zip(origins.iter().copied());
    let unbounded = nodes().filter(|(node, _)| is_unbounded(node)).take(limits::DIAGNOSTICS);
    let errors: Vec<_> = unbounded.map(|(node, span)| unbounded_window(program, node, span)).collect();
    if !errors.is_empty() {
        return Err(errors);
    }
    let does_not_fit = |message: String| vec![Diagnostic::new(Code::DoesNotFit, start(), message)];
    let too_much =
        |what, needed, room| format!("this policy needs {needed} bytes of {what}, and samd21 has {room} for it");
    let board = table(program).map_err(does_not_fit)?;
    if target == Target::Samd21 && board.ram_bytes > SAMD21_RAM_BYTES {
        let message = too_much("RAM", board.ram_bytes, SAMD21_RAM_BYTES);
        let sizes = nodes().map(|(node, span)| (8 * past::state_words(node, node.count as usize), span));
        return Err(match sizes.max().filter(|(bytes, _)| 10 * bytes > board.ram_bytes) {
            Some((bytes, span)) => vec![
                Diagnostic::new(Code::DoesNotFit, span, message)
                    .label(span, format!("this takes the most: {bytes} bytes")),
            ],
            None => does_not_fit(message),
        });
    }
    if target == Target::Samd21 && board.flash_bytes > SAMD21_FLASH_BYTES {
        return Err(does_not_fit(too_much("flash", board.flash_bytes, SAMD21_FLASH_BYTES)));
    }
    Ok(board)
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
