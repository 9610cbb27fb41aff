//! Text to a tree. A declaration with an error is reported and skipped, and parsing goes on at the next one.

mod ahead;
pub(crate) mod ast;
mod build;
mod error;
pub(crate) mod format;

use pest::Parser;
use pest::iterators::Pair;

use self::ast::{Declaration, DeclarationKind, Expr, Token};
use self::grammar::{Grammar, Rule};
use crate::diagnostic::{Code, Diagnostic, report};
use crate::{FileId, Sources, Span, limits};

#[allow(missing_docs)]
mod grammar {
    #[derive(pest_derive::Parser)]
    #[grammar = "syntax/grammar.pest"]
    pub struct Grammar;
}

pub(crate) fn parse<'s>(sources: &'s Sources, file: FileId, diagnostics: &mut Vec<Diagnostic>) -> Vec<Declaration<'s>> {
    let text = sources.text(file);
    let mut pieces = match check_size(text, file) {
        Ok(lines) => ahead::pieces(text, file, &lines).into_iter().peekable(),
        Err(diagnostic) => {
            report(diagnostics, *diagnostic);
            return Vec::new();
        }
    };
    let mut declarations = Vec::new();
    let mut offset = skip_trivia(text, 0);
    while offset < text.len() {
        if let Some(mut piece) = pieces.next_if(|piece| piece.start <= offset) {
            if piece.start == offset {
                declarations.append(&mut piece.declarations);
                offset = piece.end;
            }
            continue;
        }
        match declaration_at(text, file, offset) {
            Ok(declaration) => {
                offset = skip_trivia(text, declaration.span.end as usize);
                declarations.push(declaration);
            }
            Err(diagnostic) => {
                let next = next_declaration(text, offset);
                declarations.extend(broken(&text[..next], file, offset));
                offset = next;
                if !report(diagnostics, *diagnostic) {
                    break;
                }
            }
        }
    }
    declarations
}

fn declaration_at(text: &str, file: FileId, offset: usize) -> Result<Declaration<'_>, Box<Diagnostic>> {
    let pair = first_declaration(&text[offset..]).map_err(|error| error::describe(&error, text, file, offset))?;
    build::Builder { file, offset }.declaration(pair)
}

/// The declaration that `text` starts with. An `allow` at the very start of a line is the file's, even after a channel.
fn first_declaration(text: &str) -> Result<Pair<'_, Rule>, pest::error::Error<Rule>> {
    let pair = Grammar::parse(Rule::declaration, text)?.next().expect("a declaration is one pair");
    let options = (pair.as_rule() == Rule::channel).then(|| pair.clone().into_inner()).into_iter().flatten();
    let mut allows = options.filter(|option| option.as_rule() == Rule::allow).map(|allow| allow.as_span().start());
    allows.find(|&start| text[..start].ends_with('\n')).map_or(Ok(pair), |end| first_declaration(&text[..end]))
}

/// A file that is one expression.
pub(crate) fn parse_expression(sources: &Sources, file: FileId) -> Result<Expr<'_>, Box<Diagnostic>> {
    let text = sources.text(file);
    check_size(text, file)?;
    let mut pairs = Grammar::parse(Rule::lone_expr, text).map_err(|error| {
        let diagnostic = error::describe(&error, text, file, 0);
        Diagnostic { message: diagnostic.message.replace("the file ends", "the expression ends"), ..diagnostic }
    })?;
    build::Builder { file, offset: 0 }.expr(pairs.next().expect("an expression is one pair"))
}

/// The words that have a meaning somewhere.
pub const KEYWORDS: &str = "action after allow and assert at between blind by calibrate channel clear conflicts const cooldown critical \
    curve disable disabled distress do else enable enabled enum every expect false fn followed for from hysteresis id if import in \
    inhibited inside invalid irreversible latch limit model most never no nominal not of on or otherwise outside override packet persist \
    polynomial priority radix range raw released replay requires reset rule samples severe shadow sighted signal since spacecraft \
    stale template test then times to true uninhibited unit unless until use valid warning watch when while with withheld within";

/// Whether some text can be a name.
pub fn is_name(text: &str) -> bool {
    matched(Rule::name, text) == Some(text.len()) && text.len() <= limits::TOKEN_CHARS
}

/// The paths that a file imports, and perhaps some that only look so.
pub(crate) fn import_paths(text: &str) -> Vec<String> {
    paths(text.match_indices("import").map(|(at, word)| &text[at + word.len()..]))
}

/// The same for the files of `onnx(...)`.
pub(crate) fn onnx_paths(text: &str) -> Vec<String> {
    paths(text.match_indices("onnx").filter_map(|(at, word)| text[at + word.len()..].trim_start().strip_prefix('(')))
}

/// The strings that some texts start with.
fn paths<'s>(texts: impl Iterator<Item = &'s str>) -> Vec<String> {
    let quoted = texts.map(str::trim_start).filter(|rest| rest.starts_with('"'));
    let paths =
        quoted.take(2 * limits::IMPORTS).filter_map(|rest| Some(build::unquote(&rest[..matched(Rule::string, rest)?])));
    paths.collect()
}

/// How many bytes at the start of `text` match a rule.
fn matched(rule: Rule, text: &str) -> Option<usize> {
    Some(Grammar::parse(rule, text).ok()?.next()?.as_str().len())
}

fn skip_trivia(text: &str, offset: usize) -> usize {
    let rest = text[offset..].trim_start_matches([' ', '\n']);
    let is_word = rest.starts_with(|c: char| c.is_ascii_alphabetic());
    text.len() - rest.len() + if is_word { 0 } else { matched(Rule::trivia, rest).unwrap_or(0) }
}

/// The declaration from `offset` to the end of `text`, if it gets as far as its name.
fn broken(text: &str, file: FileId, offset: usize) -> Option<Declaration<'_>> {
    let start = skip_trivia(text, offset + matched(Rule::name, &text[offset..])?);
    let bytes = start..start + matched(Rule::name, &text[start..])?;
    let name = Token { span: Span::new(file, bytes.clone()), text: &text[bytes] };
    Some(Declaration {
        name,
        span: Span::new(file, offset..text.len()),
        kind: DeclarationKind::Broken,
        allows: Vec::new(),
    })
}

/// The first declaration that starts a later line than the one at `offset`, and is not indented further.
fn next_declaration(text: &str, offset: usize) -> usize {
    let (mut end, indent) = (offset, text[..offset].rsplit('\n').next().map_or(0, str::len));
    for (index, line) in text[offset..].split_inclusive('\n').enumerate() {
        end += line.len();
        let words = line.trim_start();
        if index > 0 && line.len() - words.len() <= indent && matched(Rule::next_declaration, words).is_some() {
            return end - words.len();
        }
    }
    end
}

/// Refuses what would take the parser too long, or too deep. Gives some lines at which the text can be cut.
fn check_size(text: &str, file: FileId) -> Result<Vec<usize>, Box<Diagnostic>> {
    let refuse = |code, bytes, message: String| Err(Box::new(Diagnostic::new(code, Span::new(file, bytes), message)));
    if text.len() > limits::SOURCE_BYTES {
        return refuse(Code::TooLarge, 0..0, format!("the file is larger than {} MiB", limits::SOURCE_BYTES >> 20));
    }
    let (bytes, mut at, mut depth) = (text.as_bytes(), 0, 0usize);
    let (mut lines, mut next_cut) = (Vec::new(), ahead::PIECE_BYTES);
    let line_end = |from: usize| text[from..].find(['\n', '\r']).map_or(text.len(), |length| from + length);
    while at < bytes.len() {
        match bytes[at..] {
            [b'/', b'/', ..] => at = line_end(at) - 1,
            [b'/', b'*', ..] => match text[at + 2..].find("*/") {
                Some(length) => at += length + 3,
                None => return refuse(Code::Syntax, at..at + 2, "this comment is never closed with `*/`".into()),
            },
            [b'"', ..] => {
                at = matched(Rule::string, &text[at..]).map_or_else(|| line_end(at), |length| at + length - 1)
            }
            [b'(' | b'[' | b'{', ..] if depth == limits::NESTING => {
                return refuse(
                    Code::TooLarge,
                    at..at + 1,
                    format!("more than {} brackets are open here", limits::NESTING),
                );
            }
            [b'(' | b'[' | b'{', ..] => depth += 1,
            [b')' | b']' | b'}', ..] => depth = depth.saturating_sub(1),
            [b'\n', ..] if at >= next_cut && depth == 0 && ahead::can_start(&text[at + 1..]) => {
                lines.push(at + 1);
                next_cut = at + ahead::PIECE_BYTES;
            }
            _ => {}
        }
        at += 1;
    }
    Ok(lines)
}
