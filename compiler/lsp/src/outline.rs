//! What a file declares, and what may stand at each of its words, judged by tokens and brackets alone.

use adp_lang::{FileId, KEYWORDS, Sources, Span};

use crate::tokens::{Class, Token, tokens};

const DECLARERS: [&str; 18] = [
    "action",
    "channel",
    "const",
    "enum",
    "fn",
    "for",
    "import",
    "limit",
    "model",
    "cases",
    "packet",
    "rule",
    "signal",
    "spacecraft",
    "template",
    "test",
    "unit",
    "use",
];

pub struct Declared<'s> {
    pub name: Token<'s>,
    /// As in the index.
    pub kind: &'static str,
    /// Which of the outline's extents the name is known in, if not everywhere.
    pub scope: Option<usize>,
}

/// What a word must be the name of.
#[derive(Clone, Copy, PartialEq)]
pub enum Role<'s> {
    Value,
    Monitor,
    Action,
    Called,
    Type,
    Spacecraft,
    /// Something in the enum or the use of a template with this name.
    MemberOf(&'s str),
    /// A parameter of what has this name.
    ArgumentOf(&'s str),
}

#[derive(Default)]
pub struct Outline<'s> {
    pub declared: Vec<Declared<'s>>,
    pub uses: Vec<(Token<'s>, Role<'s>)>,
    /// The text of each declaration and each pair of brackets.
    pub extents: Vec<Span>,
}

/// A declaration or a bracket that has not ended yet.
#[derive(Clone, Copy)]
struct Open<'s> {
    /// The keyword or the bracket.
    kind: &'s str,
    /// The word before a bracket.
    after: &'s str,
    /// Whether a bracket follows a declaration's name.
    is_heading: bool,
    extent: usize,
    /// The extent of the nearest template, which may be this. Names in loops and packets are known outside them.
    template: Option<usize>,
}

impl Open<'_> {
    fn is_bracket(&self) -> bool {
        matches!(self.kind, "(" | "[" | "{")
    }
}

impl<'s> Outline<'s> {
    /// If a file `is_broken`, its brackets may not match, so a declaration that is not indented closes them all.
    pub fn new(sources: &'s Sources, file: FileId, is_broken: bool) -> Self {
        let all: Vec<_> = tokens(sources, file).filter(|token| token.class != Class::Comment).collect();
        let text = |at: usize| all.get(at).map_or("", |token| token.text);
        let (whole, mut outline, mut open) = (sources.text(file), Self::default(), Vec::<Open>::new());
        // The places of the last name declared and the last symbol of a type, and the word before the last `[...]`.
        let (mut name, mut symbol, mut indexed) = (None, None, "");
        for (at, &token) in all.iter().enumerate() {
            let back = |steps: usize| at.checked_sub(steps).map_or("", text);
            let is_in_list = open.last().is_some_and(|it| matches!(it.kind, "(" | "["));
            let is_at_margin = is_broken && whole[..token.span.start as usize].ends_with('\n');
            let declarer = declarer(&all[at..]).filter(|_| name != Some(at));
            let mut kind = token.text;
            match (declarer, token.text) {
                (Some("for"), _) if is_in_list => {
                    let scope = open.last().map(|it| it.extent);
                    outline.declared.push(Declared { name: all[at + 1], kind: "variable", scope });
                    name = Some(at + 1);
                    continue;
                }
                (Some(word), _) if !is_in_list || is_at_margin => {
                    let kept = open.iter().rposition(Open::is_bracket).filter(|_| !is_at_margin).map_or(0, |it| it + 1);
                    outline.close(open.drain(kept..), token.span.start.saturating_sub(1));
                    let (declared, scope) = match word {
                        "for" => ("variable", Some(outline.extents.len())),
                        _ => (word, open.last().and_then(|it| it.template)),
                    };
                    // A spacecraft's constants are the policy's.
                    if open.first().is_none_or(|it| it.kind != "spacecraft") {
                        name = Some(at + 1);
                        if back(1) == "override" {
                            let role = if matches!(word, "limit" | "rule") { Role::Monitor } else { Role::Value };
                            outline.uses.push((all[at + 1], role));
                        } else if !matches!(word, "import" | "packet" | "test") {
                            outline.declared.push(Declared { name: all[at + 1], kind: declared, scope });
                        }
                    }
                    kind = word;
                }
                (_, "(" | "[" | "{") => {}
                (_, ")" | "]" | "}") => {
                    let kept = open.iter().rposition(Open::is_bracket).unwrap_or(0);
                    indexed = open.get(kept).map_or("", |it| if it.after == "]" { indexed } else { it.after });
                    outline.close(open.drain(kept..), token.span.start);
                    continue;
                }
                _ if token.class != Class::Word || name == Some(at) => continue,
                _ => {
                    let (inner, mut outer) = (open.last(), open.iter().rev().skip(1));
                    let is_heading = inner.is_some_and(|it| it.is_heading && it.kind == "(");
                    let is_label = text(at + 1) == ":" && matches!(back(1), "(" | ",");
                    if is_label && is_heading {
                        let scope = outer.next().map(|it| it.extent);
                        outline.declared.push(Declared { name: token, kind: "parameter", scope });
                        continue;
                    }
                    let is_typed = is_heading || inner.is_some_and(|it| it.kind == "channel");
                    let is_joined = || all[at - 2].span.end + back(1).len() as u32 == token.span.start;
                    let role = match (back(2), back(1)) {
                        (_, last) if is_keyword(token.text) && !is_name_here(last, all.get(at + 1)) => continue,
                        ("withheld", "by") | (_, "raw" | "allow") => continue,
                        (_, "->") | (":", "const") => Role::Type,
                        (_, ":") if is_typed => Role::Type,
                        (_, "*" | "/" | "·") if symbol.map(|it| it + 2) == Some(at) && is_joined() => Role::Type,
                        _ if at > 0 && all[at - 1].class == Class::Number => Role::Type,
                        (owner, ".") => Role::MemberOf(if owner == "]" { indexed } else { owner }),
                        _ if is_label && let Some(Open { kind: "(", after, .. }) = inner => Role::ArgumentOf(after),
                        (title, "for") if title.starts_with('"') => Role::Spacecraft,
                        (_, "do" | "with") => Role::Action,
                        (_, "never") if is_action(&all[at + 1..]) => Role::Action,
                        _ if text(at + 1) == "(" => Role::Called,
                        ("state", "(") | ("inhibited", "by") => Role::Monitor,
                        (_, "expect" | "no" | "enable" | "disable" | "reset") => Role::Monitor,
                        _ => Role::Value,
                    };
                    symbol = Some(at).filter(|_| role == Role::Type);
                    outline.uses.push((token, role));
                    continue;
                }
            }
            let extent = outline.extents.len();
            let template = if kind == "template" { Some(extent) } else { open.last().and_then(|it| it.template) };
            open.push(Open { kind, after: back(1), is_heading: name.map(|it| it + 1) == Some(at), extent, template });
            outline.extents.push(Span { end: whole.len() as u32, ..token.span });
        }
        outline
    }

    fn close(&mut self, ended: impl Iterator<Item = Open<'s>>, end: u32) {
        ended.for_each(|it| self.extents[it.extent].end = end);
    }
}

/// The keyword, if these tokens start a declaration.
fn declarer(tokens: &[Token]) -> Option<&'static str> {
    let [first, name, rest @ ..] = tokens else { return None };
    let (word, next) = (DECLARERS.into_iter().find(|it| *it == first.text)?, rest.first().map_or("", |it| it.text));
    let fits = match word {
        "import" | "test" => name.class == Class::String,
        _ if name.class != Class::Word => false,
        "for" => next == "in",
        "unit" => true,
        "cases" => next == "=",
        _ => matches!(next, ":" | "=" | "{" | "(" | "[" | "on" | "every" | "stale" | "from"),
    };
    fits.then_some(word)
}

/// Whether the name after `never` is an action's: only then can `with` or `while` follow it and its arguments.
fn is_action(after: &[Token]) -> bool {
    let call = after.iter().position(|it| it.text == ")").filter(|_| after[0].text == "(").map_or(0, |at| at + 1);
    after.get(call).is_some_and(|it| matches!(it.text, "with" | "while"))
}

fn is_keyword(word: &str) -> bool {
    KEYWORDS.split(' ').any(|it| it == word)
}

/// No keyword is reserved: between some tokens it is a name.
fn is_name_here(last: &str, next: Option<&Token>) -> bool {
    const BEFORE: &str = "( [ , : = < > + - * / .. . and by do else expect if no not on or requires then unless when";
    let can_follow = |next: &Token| match next.class {
        Class::Word => is_keyword(next.text) && !matches!(next.text, "after" | "do" | "released"),
        class => class == Class::Sign,
    };
    BEFORE.split(' ').any(|it| it == last) && next.is_none_or(can_follow)
}
