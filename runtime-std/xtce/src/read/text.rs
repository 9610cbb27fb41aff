//! Bytes to XML text that is safe to parse.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use memchr::{memchr, memchr_iter, memchr3, memmem};
use rustc_hash::FxHashSet;

use super::MAX_DEPTH;
use crate::{Part, Problem};

/// The most prefixes of namespaces. The parser copies all that are in scope for each element that declares one.
const MAX_PREFIXES: usize = 100;

/// Decodes by the byte-order mark, or else by the XML declaration.
pub fn decode(bytes: &[u8]) -> Part<Cow<'_, str>> {
    let encoding = match bytes {
        [b'<', 0, ..] => UTF_16LE,
        [0, b'<', ..] => UTF_16BE,
        _ => declared(bytes)?,
    };
    let (text, encoding, damaged) = encoding.decode(bytes);
    if damaged {
        let line = line_at(text.as_bytes(), text.find('\u{fffd}').unwrap_or(0));
        let name = encoding.name();
        return Err(Problem::new(line, format!("this is not {name}; name the encoding in the XML declaration")));
    }
    Ok(text)
}

fn declared(bytes: &[u8]) -> Part<&'static Encoding> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(200)]);
    let declaration = head.strip_prefix("<?xml").and_then(|rest| rest.split("?>").next());
    let label = declaration.and_then(|text| text.split_once("encoding")?.1.split(['"', '\'']).nth(1));
    let Some(label) = label else { return Ok(UTF_8) };
    // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
    let known = Encoding::for_label(label.as_bytes()).map(Encoding::output_encoding);
    known.ok_or_else(|| Problem::new(1, format!("the encoding `{label}` is not known")))
}

fn line_at(bytes: &[u8], at: usize) -> u32 {
    memchr_iter(b'\n', &bytes[..at]).count() as u32 + 1
}

/// Refuses deep nesting before the parser, which recurses, meets it.
pub fn check_depth(text: &str) -> Part<()> {
    let bytes = text.as_bytes();
    let (mut at, mut depth) = (0, 0_usize);
    while let Some(start) = memchr(b'<', &bytes[at..]).map(|found| at + found) {
        let tag = &bytes[start..];
        let past = |open: usize, close: &[u8]| memmem::find(&tag[open..], close).map(|end| open + end + close.len());
        let length = match tag {
            [_, b'!', b'-', b'-', ..] => past(4, b"-->"),
            [_, b'!', b'[', ..] => past(3, b"]]>"),
            [_, b'?', ..] => past(2, b"?>"),
            [_, b'/', ..] => {
                depth = depth.saturating_sub(1);
                Some(2)
            }
            _ => tag_length(tag).inspect(|&length| depth += usize::from(tag[length - 2] != b'/')),
        };
        if depth > MAX_DEPTH {
            return Err(Problem::new(line_at(bytes, start), format!("elements nest more than {MAX_DEPTH} deep")));
        }
        let Some(length) = length else { break };
        at = start + length;
    }
    Ok(())
}

/// Refuses a great many prefixes before the parser meets them.
pub fn check_prefixes(text: &str) -> Part<()> {
    let mut prefixes = FxHashSet::default();
    for at in memmem::find_iter(text.as_bytes(), "xmlns:") {
        prefixes.insert(text[at..].split(['=', '<']).next());
        if prefixes.len() > MAX_PREFIXES {
            let message = format!("there are more than {MAX_PREFIXES} prefixes of namespaces");
            return Err(Problem::new(line_at(text.as_bytes(), at), message));
        }
    }
    Ok(())
}

fn tag_length(tag: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += memchr3(b'>', b'"', b'\'', &tag[at..])? + 1;
        match tag[at - 1] {
            b'>' => return Some(at),
            quote => at += memchr(quote, &tag[at..])? + 1,
        }
    }
}
