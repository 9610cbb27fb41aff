//! Where a policy and a board disagree, traced to the policy's source.

use std::collections::HashSet;

use adp_compiler::{Build, Compiled};
use adp_lang::{Code, Diagnostic, FileId, Options, Sources, Span, limits};

use crate::{Board, Wiring};

/// Something in a policy that a board cannot do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Misfit {
    pub(crate) about: About,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub help: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum About {
    Channel(usize),
    /// A monitor and one of its responses.
    Call(usize, usize),
}

/// Compiles a policy for a board, and if that is strict, checks its channels and responses too.
pub fn compile(sources: &Sources, board: &Board, options: &Options) -> Compiled {
    let mut compiled = adp_compiler::compile(sources, board.target(), options);
    check(sources, board, options.spacecraft, &mut compiled, &mut HashSet::new());
    compiled
}

/// The same for each of its spacecraft, as [`adp_compiler::compile_fleet`].
pub fn compile_fleet(sources: &Sources, board: &Board, index: bool) -> Vec<(Option<String>, Compiled)> {
    let (mut fleet, mut said) = (adp_compiler::compile_fleet(sources, board.target(), index), HashSet::new());
    fleet.iter_mut().for_each(|(name, compiled)| check(sources, board, name.as_deref(), compiled, &mut said));
    fleet
}

fn check(
    sources: &Sources,
    board: &Board,
    spacecraft: Option<&str>,
    compiled: &mut Compiled,
    said: &mut HashSet<(u32, String)>,
) {
    let Some(Build { program, board: Some(table), .. }) = compiled.build.as_ref().filter(|_| board.strict) else {
        return;
    };
    let misfits = match Wiring::new(program, board).map(|wiring| wiring.shortfall(program, &table.table, &board.file)) {
        Ok(None) => return,
        Ok(Some(message)) => {
            compiled.diagnostics.push(Diagnostic::new(
                Code::DoesNotFit,
                Span { file: FileId::ROOT, start: 0, end: 0 },
                message,
            ));
            return compiled.build = None;
        }
        Err(misfits) => misfits,
    };
    compiled.build = None;
    // A build keeps no spans, and only a failure needs them.
    let Some(policy) = adp_lang::check(sources, &Options { spacecraft, index: false }).policy else { return };
    for Misfit { about, message, help } in misfits.into_iter().take(limits::DIAGNOSTICS) {
        let span = match about {
            About::Channel(channel) => policy.channels[channel].span,
            About::Call(monitor, response) => policy.monitors[monitor].calls[response].span,
        };
        if said.insert((span.start, message.clone())) {
            compiled.diagnostics.push(Diagnostic::new(Code::NotOnBoard, span, message).help(help));
        }
    }
}
