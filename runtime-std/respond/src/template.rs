//! Text with placeholders, such as `--rail={0}`.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::Job;

/// All but what RFC 3986 calls unreserved.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(crate) struct Template(Vec<Piece>);

enum Piece {
    Text(char),
    Spacecraft,
    Action,
    Monitor,
    Key,
    Argument(usize),
}

impl Template {
    /// The errors do not quote the text, which may be a secret.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (mut pieces, mut rest) = (Vec::new(), text);
        while let Some(first) = rest.chars().next() {
            let (piece, length) = match first {
                _ if rest.starts_with("{{") || rest.starts_with("}}") => (Piece::Text(first), 2),
                '{' | '}' => placeholder(rest).ok_or_else(|| {
                    format!(
                        "the brace at character {} starts no placeholder; there are {{spacecraft}}, {{action}}, \
                         {{monitor}}, {{key}}, {{0}}, {{1}} and so on, and a brace itself is written twice",
                        text[..text.len() - rest.len()].chars().count() + 1
                    )
                })?,
                _ => (Piece::Text(first), first.len_utf8()),
            };
            pieces.push(piece);
            rest = &rest[length..];
        }
        Ok(Self(pieces))
    }

    /// The arguments that it names.
    pub fn arguments(&self) -> impl Iterator<Item = usize> {
        self.0.iter().filter_map(|piece| if let Piece::Argument(index) = piece { Some(*index) } else { None })
    }

    /// The text for a job, with each value passed through `escape`.
    pub fn fill(&self, job: &Job, escape: impl Fn(&str) -> Result<String, String>) -> Result<String, String> {
        let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let mut text = String::new();
        for piece in &self.0 {
            let value = match piece {
                Piece::Text(character) => {
                    text.push(*character);
                    continue;
                }
                Piece::Spacecraft => job.spacecraft.clone(),
                Piece::Action => job.action.clone(),
                Piece::Key => job.key.clone(),
                Piece::Monitor => job.event.get("monitor").map(plain).ok_or("the event names no monitor")?,
                Piece::Argument(index) => {
                    job.args.get(*index).map(plain).ok_or_else(|| format!("the action has no argument {{{index}}}"))?
                }
            };
            text += &escape(&value)?;
        }
        Ok(text)
    }
}

fn placeholder(text: &str) -> Option<(Piece, usize)> {
    let (name, _) = text.strip_prefix('{')?.split_once('}')?;
    let piece = match name {
        "spacecraft" => Piece::Spacecraft,
        "action" => Piece::Action,
        "monitor" => Piece::Monitor,
        "key" => Piece::Key,
        _ => Piece::Argument(name.parse().ok()?),
    };
    Some((piece, name.len() + 2))
}

/// A value as one segment of a URL's path, or one value of its query.
pub(crate) fn in_url(value: &str) -> Result<String, String> {
    if matches!(value, "." | "..") {
        return Err(format!("`{value}` cannot be part of a URL"));
    }
    Ok(utf8_percent_encode(value, RESERVED).to_string())
}
