//! Parses the pieces of a long file side by side. A piece counts only if the parse before it ends where it starts, so
//! the tree and the errors are those of one pass.

use std::thread;

use super::ast::Declaration;
use super::{Rule, declaration_at, matched, skip_trivia};
use crate::FileId;

/// The least text that is worth a thread.
pub(super) const PIECE_BYTES: usize = 64 << 10;
/// As much as the main thread has, which the limits on nesting are set for.
const STACK_BYTES: usize = 8 << 20;

/// The declarations from `start` up to `end`, where the next piece or an error begins.
pub(super) struct Piece<'s> {
    pub start: usize,
    pub end: usize,
    pub declarations: Vec<Declaration<'s>>,
}

/// `lines` are the starts of some lines outside any bracket or comment, about [`PIECE_BYTES`] apart.
pub(super) fn pieces<'s>(text: &'s str, file: FileId, lines: &[usize]) -> Vec<Piece<'s>> {
    if lines.is_empty() {
        return Vec::new();
    }
    let share = (lines.len() + 1).div_ceil(thread::available_parallelism().map_or(1, usize::from));
    let later = lines.iter().skip(share - 1).step_by(share).map(|&line| skip_trivia(text, line));
    let starts: Vec<_> = [skip_trivia(text, 0)].into_iter().chain(later).chain([text.len()]).collect();
    let piece = |start: usize, limit: usize| {
        let mut piece = Piece { start, end: start, declarations: Vec::new() };
        while piece.end < limit
            && let Ok(declaration) = declaration_at(text, file, piece.end)
        {
            piece.end = skip_trivia(text, declaration.span.end as usize);
            piece.declarations.push(declaration);
        }
        piece
    };
    thread::scope(|scope| {
        // What no thread can be had for is left to the caller's own pass.
        let spawn = |ends: &[usize]| {
            let (start, limit) = (ends[0], ends[1]);
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || piece(start, limit)).ok()
        };
        let others: Vec<_> = starts.windows(2).skip(1).filter_map(spawn).collect();
        let others = others.into_iter().map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        [piece(starts[0], starts[1])].into_iter().chain(others).collect()
    })
}

/// Whether a piece can start with this line. An `allow` could belong to the channel before it.
pub(super) fn can_start(line: &str) -> bool {
    matched(Rule::next_declaration, line).is_some() && !line.starts_with("allow")
}
