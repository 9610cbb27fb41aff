//! One line of JSON to names and values.

use std::io::Write;
use std::ops::Range;

use jiter::{Jiter, JiterError, Peek};

use crate::error::quoted;
use crate::formats::MAX_ROW_BYTES;
use crate::table::Cell;

const MAX_DEPTH: usize = 16;

/// One value of an object.
struct Field {
    /// In the record's text.
    name: Range<usize>,
    value: Range<usize>,
    is_number: bool,
    /// Where the value stood in the model.
    place: Range<usize>,
}

/// The values of one object, and their names, in one buffer.
#[derive(Default)]
pub struct Record {
    text: Vec<u8>,
    fields: Vec<Field>,
    path: Vec<u8>,
    /// The last line that was parsed in full, if it is sound, and the length of the text then.
    model: Vec<u8>,
    model_text: usize,
    /// The name in each place of an earlier object, and what it was found to be.
    pub last: Vec<(Vec<u8>, Option<u32>)>,
    /// Set by whoever has made those the present names, and cleared when these may have changed.
    pub is_matched: bool,
}

enum Broken {
    Json(JiterError),
    Deep,
}

impl From<JiterError> for Broken {
    fn from(error: JiterError) -> Self {
        Self::Json(error)
    }
}

impl Record {
    pub fn read(&mut self, line: &[u8]) -> Result<(), String> {
        if !self.model.is_empty() && self.read_values(line).is_some() {
            return Ok(());
        }
        self.is_matched = false;
        self.model.clear();
        self.text.clear();
        self.fields.clear();
        self.path.clear();
        let mut json = Jiter::new(line).with_allow_inf_nan();
        if json.peek().ok() != Some(Peek::Object) {
            return Err(quoted(line));
        }
        match self.value(&mut json, Peek::Object, 0).and_then(|()| Ok(json.finish()?)) {
            Ok(()) => {
                self.model.extend_from_slice(line);
                self.model_text = self.text.len();
                Ok(())
            }
            Err(Broken::Json(error)) => Err(format!("{} at byte {}", error.error_type, error.index + 1)),
            Err(Broken::Deep) => {
                Err(format!("it nests more than {MAX_DEPTH} deep, or its names fill more than 16 MiB"))
            }
        }
    }

    /// Reads a line that differs from the model only in plain values, as most do.
    fn read_values(&mut self, line: &[u8]) -> Option<()> {
        let (mut rest, mut from) = (line, 0);
        for field in &mut self.fields {
            rest = rest.strip_prefix(&self.model[from..field.place.start])?;
            let ((length, value, is_number), at) = (plain_value(rest)?, self.model_text + line.len() - rest.len());
            (field.value, field.is_number) = (at + value.start..at + value.end, is_number);
            (rest, from) = (&rest[length..], field.place.end);
        }
        self.text.truncate(self.model_text);
        (*rest == self.model[from..]).then(|| self.text.extend_from_slice(line))
    }

    fn value(&mut self, json: &mut Jiter, next: Peek, depth: usize) -> Result<(), Broken> {
        let (outer, first) = (self.path.len(), json.current_index());
        let (value, is_number) = match next {
            Peek::Object | Peek::Array if depth == MAX_DEPTH => return Err(Broken::Deep),
            _ if self.text.len() > 2 * MAX_ROW_BYTES => return Err(Broken::Deep),
            Peek::Object => {
                let mut key = json.known_object()?;
                while let Some(name) = key {
                    self.path.extend((outer > 0).then_some(b'.'));
                    self.path.extend(name.as_bytes());
                    let next = json.peek()?;
                    self.value(json, next, depth + 1)?;
                    self.path.truncate(outer);
                    key = json.next_key()?;
                }
                return Ok(());
            }
            Peek::Array => {
                let (mut element, mut index) = (json.known_array()?, 0);
                while let Some(next) = element {
                    _ = write!(self.path, "[{index}]");
                    self.value(json, next, depth + 1)?;
                    self.path.truncate(outer);
                    (element, index) = (json.array_step()?, index + 1);
                }
                return Ok(());
            }
            Peek::Null => json.known_null().map(|()| (&b""[..], false))?,
            Peek::True | Peek::False => (if json.known_bool(next)? { &b"true"[..] } else { b"false" }, false),
            Peek::String => (json.known_str()?.trim().as_bytes(), false),
            _ => (json.known_number_bytes(next)?, true),
        };
        let start = self.text.len();
        self.text.extend(&self.path);
        self.text.extend(value);
        let (name, value) = (start..start + outer, start + outer..self.text.len());
        self.fields.push(Field { name, value, is_number, place: first..json.current_index() });
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.fields.len()
    }

    pub fn name(&self, field: usize) -> &[u8] {
        &self.text[self.fields[field].name.clone()]
    }

    #[inline]
    pub fn cell(&self, field: usize) -> Cell<'_> {
        let Field { value, is_number, .. } = &self.fields[field];
        if *is_number { Cell::Number(&self.text[value.clone()]) } else { Cell::Text(&self.text[value.clone()]) }
    }

    pub fn get(&self, name: &str) -> Cell<'_> {
        (0..self.fields.len())
            .find(|&field| self.name(field) == name.as_bytes())
            .map_or(Cell::Empty, |field| self.cell(field))
    }
}

/// The length of the plainest JSON values at the start of a text, what of that is the cell, and whether it is a number.
#[inline]
fn plain_value(text: &[u8]) -> Option<(usize, Range<usize>, bool)> {
    let digits = |from: usize| {
        Some(from + text[from..].iter().take_while(|byte| byte.is_ascii_digit()).count()).filter(|&end| end > from)
    };
    match text {
        [b'-' | b'0'..=b'9', ..] => {
            let first = usize::from(text[0] == b'-');
            let mut end = digits(first).filter(|&end| end <= 20 && (text[first] != b'0' || end == first + 1))?;
            if text.get(end) == Some(&b'.') {
                end = digits(end + 1)?;
            }
            if let [b'e' | b'E', sign, ..] = text[end..] {
                end = digits(end + 1 + usize::from(matches!(sign, b'+' | b'-')))?;
            }
            Some((end, 0..end, true))
        }
        [b'"', rest @ ..] => {
            let own = &rest[..rest.iter().position(|byte| !matches!(byte, b' '..=b'~') || b"\"\\".contains(byte))?];
            (rest[own.len()] == b'"' && own.trim_ascii().len() == own.len()).then_some((
                own.len() + 2,
                1..own.len() + 1,
                false,
            ))
        }
        [b't', b'r', b'u', b'e', ..] => Some((4, 0..4, false)),
        [b'f', b'a', b'l', b's', b'e', ..] => Some((5, 0..5, false)),
        [b'n', b'u', b'l', b'l', ..] => Some((4, 0..0, false)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_read_alike_whatever_came_before() {
        let values = ["1", "-0.25", "3e-7", "2E5", "true", "false", "null", "\"on\"", "\"a b\"", "\"\""];
        let odd = [
            "01",
            "1.",
            "-",
            "1e",
            "NaN",
            "\" a\"",
            "\"\\n\"",
            "\"é\"",
            "[1]",
            "{}",
            "1 ",
            "nul",
            "\"",
            "1,\"z\":2",
            "1}",
        ];
        let (mut random, mut record, mut alike) = (fastrand::Rng::with_seed(1), Record::default(), 0);
        for _ in 0..20_000 {
            let [a, b, c] = [(); 3].map(|()| random.u8(..12)).map(|it| if it == 0 { &odd[..] } else { &values });
            let [a, b, c] = [a, b, c].map(|all| all[random.usize(..all.len())]);
            let line = format!(r#"{{"a": {a},"b":{{"c":[{b} ,{c}]}}}}"#);
            let read = |record: &mut Record| {
                record.is_matched = true;
                record.read(line.as_bytes())?;
                let fields = (0..record.count()).map(|it| format!("{:?} {:?}", record.name(it), record.cell(it)));
                Ok::<Vec<_>, String>(fields.collect())
            };
            assert_eq!(read(&mut record), read(&mut Record::default()), "{line}");
            alike += usize::from(record.is_matched);
        }
        assert!(alike > 10_000, "{alike}");
    }
}
