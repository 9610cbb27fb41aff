//! Cuts any text into tokens, whether it parses or not.

use adp_lang::{FileId, Sources, Span};

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    /// A name, a keyword or the symbol of a unit.
    Word,
    Number,
    String,
    Comment,
    Sign,
}

#[derive(Clone, Copy)]
pub struct Token<'s> {
    pub class: Class,
    pub text: &'s str,
    pub span: Span,
}

pub fn is_letter(c: char) -> bool {
    c.is_alphabetic() || c.is_ascii_digit() || "_°℃℉".contains(c)
}

pub fn tokens(sources: &Sources, file: FileId) -> impl Iterator<Item = Token<'_>> {
    let (whole, mut end) = (sources.text(file), 0);
    std::iter::from_fn(move || {
        let rest = whole[end..].trim_start();
        let (class, length) = first(rest)?;
        let start = whole.len() - rest.len();
        end = start + length;
        Some(Token { class, text: &rest[..length], span: Span { file, start: start as u32, end: end as u32 } })
    })
}

/// The class and length of the token that a text starts with.
fn first(text: &str) -> Option<(Class, usize)> {
    let (initial, bytes) = (text.chars().next()?, text.as_bytes());
    let word = || text.find(|c| !is_letter(c)).unwrap_or(text.len());
    Some(match bytes {
        [b'/', b'/', ..] => (Class::Comment, text.find('\n').unwrap_or(text.len())),
        [b'/', b'*', ..] => (Class::Comment, text[2..].find("*/").map_or(text.len(), |at| at + 4)),
        [b'"', ..] => {
            let mut is_escaped = true;
            let last = bytes.iter().position(|&byte| {
                let was_escaped = is_escaped;
                is_escaped = byte == b'\\' && !was_escaped;
                byte == b'\n' || byte == b'"' && !was_escaped
            });
            (Class::String, last.map_or(text.len(), |at| at + usize::from(bytes[at] == b'"')))
        }
        [b'0', b'x' | b'b', ..] => (Class::Number, word()),
        [b'0'..=b'9', ..] => {
            let goes_on = |at: &usize| {
                matches!(bytes[*at..], [b'0'..=b'9', ..] | [b'_' | b'.' | b'e' | b'E', b'0'..=b'9', ..])
                    || matches!(bytes[*at..], [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..])
                    || matches!(bytes[*at - 1..], [b'e' | b'E', b'+' | b'-', ..])
            };
            (Class::Number, 1 + (1..).take_while(goes_on).count())
        }
        [b'.', b'.', ..] | [b'-', b'>', ..] => (Class::Sign, 2),
        _ if is_letter(initial) => (Class::Word, word()),
        _ => (Class::Sign, initial.len_utf8()),
    })
}
