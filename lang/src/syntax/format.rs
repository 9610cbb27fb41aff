//! The formatter. It sets indentation and spacing, and gives each statement of a longer block its own line. It keeps
//! every token and comment, and the writer's line breaks inside a statement.

use pest::iterators::Pair;

use super::{Rule, first_declaration, parse, skip_trivia};
use crate::{Code, Diagnostic, FileId, Sources, Span};

const INDENT: usize = 4;

#[derive(Clone, Copy)]
struct Token<'s> {
    rule: Rule,
    text: &'s str,
    start: usize,
    /// The rule that it stands directly in.
    parent: Rule,
    /// It is the first of a declaration, or of a statement in braces.
    begins: bool,
}

/// The root file in the standard layout; or its syntax errors.
pub fn format(sources: &Sources) -> Result<String, Vec<Diagnostic>> {
    let mut errors = Vec::new();
    parse(sources, FileId::ROOT, &mut errors);
    let text = sources.text(FileId::ROOT);
    let Some(before) = errors.is_empty().then(|| tokens(text)).flatten() else { return Err(errors) };
    let formatted = lay_out(text, &before);
    // The same tokens, in the same roles, are the same policy.
    let essence = |tokens: &[Token]| {
        tokens
            .iter()
            .map(|token| (token.rule, token.parent, token.text.split_whitespace().collect::<String>()))
            .collect::<Vec<_>>()
    };
    if tokens(&formatted).is_some_and(|after| essence(&after) == essence(&before)) {
        return Ok(formatted);
    }
    Err(vec![Diagnostic::new(
        Code::Syntax,
        Span::new(FileId::ROOT, 0..0),
        "this file cannot be formatted without changing its meaning",
    )])
}

fn tokens(text: &str) -> Option<Vec<Token<'_>>> {
    let (mut tokens, mut offset) = (Vec::new(), skip_trivia(text, 0));
    while offset < text.len() {
        let pair = first_declaration(&text[offset..]).ok()?;
        collect(pair, Rule::declaration, true, offset, &mut tokens);
        offset = skip_trivia(text, tokens.last().map(|last| last.start + last.text.len())?);
    }
    Some(tokens)
}

fn collect<'s>(pair: Pair<'s, Rule>, parent: Rule, mut begins: bool, offset: usize, tokens: &mut Vec<Token<'s>>) {
    let (rule, text, start) = (pair.as_rule(), pair.as_str(), offset + pair.as_span().start());
    let (children, mut in_braces) = (pair.into_inner(), false);
    if children.is_empty() {
        tokens.push(Token { rule, text, start, parent, begins });
    }
    for child in children {
        let is_statement = in_braces && !matches!(child.as_rule(), Rule::CLOSE_BRACE | Rule::COMMA);
        in_braces |= child.as_rule() == Rule::OPEN_BRACE;
        collect(child, rule, std::mem::take(&mut begins) || is_statement, offset, tokens);
    }
}

/// For each brace, whether its block is laid out over several lines. A block that is on one line stays there if it
/// is an enum's or has one statement.
fn open_blocks(text: &str, tokens: &[Token]) -> Vec<bool> {
    let (mut open, mut stack) = (vec![false; tokens.len()], Vec::<(usize, usize, bool)>::new());
    for (index, token) in tokens.iter().enumerate() {
        let is_broken = index > 0 && text[tokens[index - 1].start..token.start].contains('\n');
        if let Some((_, statements, broken)) = stack.last_mut() {
            (*statements, *broken) = (*statements + usize::from(token.begins), *broken || is_broken);
        }
        if token.rule == Rule::OPEN_BRACE {
            stack.push((index, 0, false));
        } else if let Some((first, statements, broken)) = stack.pop_if(|_| token.rule == Rule::CLOSE_BRACE) {
            let is_open = broken || statements > 1 && token.parent != Rule::enumeration;
            (open[first], open[index]) = (is_open, is_open);
            stack.last_mut().into_iter().for_each(|(.., broken)| *broken |= is_open);
        }
    }
    open
}

fn has_space(before: &Token, after: &Token) -> bool {
    match (before.rule, after.rule) {
        (Rule::OPEN | Rule::OPEN_SQUARE | Rule::DOT | Rule::NEGATIVE, _) | (Rule::OPEN_BRACE, Rule::CLOSE_BRACE) => {
            false
        }
        (_, Rule::CLOSE | Rule::CLOSE_SQUARE | Rule::COMMA | Rule::COLON | Rule::DOT) => false,
        (_, Rule::OPEN) => after.parent == Rule::group,
        (_, Rule::OPEN_SQUARE) => after.parent == Rule::list,
        _ => true,
    }
}

/// Lines of code, each with the comment that ends it.
#[derive(Default)]
struct Page {
    lines: Vec<(String, String)>,
}

impl Page {
    fn new_line(&mut self, indent: usize, after_blank: bool) {
        if after_blank && self.lines.last().is_some_and(|(code, _)| !code.ends_with('{')) {
            self.lines.push(Default::default());
        }
        self.lines.push((" ".repeat(INDENT * indent), String::new()));
    }

    fn write(&mut self, text: &str, space: bool) {
        if let Some((code, _)) = self.lines.last_mut() {
            code.push_str(if space && !code.trim_start().is_empty() { " " } else { "" });
            code.push_str(text);
        }
    }

    /// Writes the comments between two tokens. Gives the line ends after the last, and whether there was any.
    fn comments(&mut self, mut gap: &str, indent: usize) -> (usize, bool) {
        let mut any = false;
        loop {
            let rest = gap.trim_start();
            let line_ends = gap[..gap.len() - rest.len()].matches('\n').count();
            if rest.is_empty() {
                return (line_ends, any);
            }
            let is_line = rest.starts_with("//");
            let length =
                if is_line { rest.find('\n') } else { rest[2..].find("*/").map(|end| end + 4) }.unwrap_or(rest.len());
            match self.lines.last_mut().filter(|_| line_ends == 0) {
                Some((_, comment)) if is_line => *comment = rest[..length].trim_end().into(),
                Some(_) => self.write(&rest[..length], true),
                None => {
                    self.new_line(indent, line_ends > 1);
                    self.write(rest[..length].trim_end(), false);
                }
            }
            (gap, any) = (&rest[length..], true);
        }
    }

    /// The comments at the ends of neighbouring lines are aligned.
    fn finish(self) -> String {
        let mut text = String::new();
        for run in self.lines.chunk_by(|a, b| !a.1.is_empty() && !b.1.is_empty()) {
            let width = run.iter().map(|(code, _)| code.chars().count()).max().unwrap_or(0);
            for (code, comment) in run {
                text.push_str(code);
                text.extend(std::iter::repeat_n(
                    ' ',
                    if comment.is_empty() { 0 } else { width + 1 - code.chars().count() },
                ));
                text.extend([comment, "\n"]);
            }
        }
        text
    }
}

fn lay_out(text: &str, tokens: &[Token]) -> String {
    let (open, mut page) = (open_blocks(text, tokens), Page::default());
    // For each open bracket, the indentation of its line; and that of the present line and statement.
    let (mut brackets, mut line, mut statements) = (Vec::<usize>::new(), 0, vec![(0, true)]);
    let mut end = 0;
    for (index, token) in tokens.iter().enumerate() {
        let (level, is_open) = statements.last().copied().unwrap_or_default();
        let inner = brackets
            .last()
            .map_or(level + usize::from(!token.begins && token.rule != Rule::CLOSE_BRACE), |line| line + 1);
        let (line_ends, has_comment) = page.comments(&text[end..token.start], inner);
        let (indent, breaks) = match token.rule {
            Rule::CLOSE_BRACE => (statements.pop().map_or(0, |(level, _)| level.saturating_sub(1)), open[index]),
            Rule::OPEN_BRACE => (level, has_comment && line_ends > 0),
            Rule::CLOSE | Rule::CLOSE_SQUARE => (brackets.pop().unwrap_or(level), line_ends > 0),
            _ => (inner, line_ends > 0 || token.begins && is_open),
        };
        if breaks {
            line = indent;
            page.new_line(indent, line_ends > 1 && token.begins);
        }
        page.write(
            if token.rule == Rule::AT_MOST { "at most" } else { token.text },
            has_comment || index > 0 && has_space(&tokens[index - 1], token),
        );
        match token.rule {
            Rule::OPEN_BRACE => statements.push((level + 1, open[index])),
            Rule::OPEN | Rule::OPEN_SQUARE => brackets.push(line),
            _ => {}
        }
        end = token.start + token.text.len();
    }
    page.comments(&text[end..], 0);
    page.finish()
}
