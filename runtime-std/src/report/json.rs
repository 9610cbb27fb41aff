//! Values and text as JSON, appended to a buffer.

use adp_embedded::Value;
use adp_program::{Program, Type};
use serde_json::Value as Json;

/// A value as JSON has it.
pub(super) enum Scalar<'p> {
    Null,
    Bool(bool),
    Int(i64),
    Finite(f64),
    Text(&'p str),
}

impl<'p> Scalar<'p> {
    /// JSON has no infinities, so they are strings.
    #[inline]
    pub fn of(program: &'p Program, ty: &Type, value: Value) -> Self {
        let (Some(int), Some(truth), real) = (value.as_int(), value.as_truth(), value.as_real()) else {
            return Self::Null;
        };
        match ty {
            Type::Bool => Self::Bool(truth),
            Type::Int => Self::Int(int),
            Type::Enum(index) if let Some(name) = program.enums[*index as usize].variant(real) => Self::Text(name),
            _ if real.is_finite() => Self::Finite(real),
            _ if real.is_nan() => Self::Text("NaN"),
            _ => Self::Text(if real > 0.0 { "inf" } else { "-inf" }),
        }
    }

    #[inline(always)]
    pub fn push(self, out: &mut String) {
        match self {
            Self::Null => out.push_str("null"),
            Self::Bool(truth) => out.push_str(if truth { "true" } else { "false" }),
            Self::Int(int) => out.push_str(itoa::Buffer::new().format(int)),
            Self::Finite(real) => out.push_str(zmij::Buffer::new().format_finite(real)),
            Self::Text(text) => quoted(out, |out| out.push_str(text)),
        }
    }
}

impl From<Scalar<'_>> for Json {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Null => Self::Null,
            Scalar::Bool(truth) => truth.into(),
            Scalar::Int(int) => int.into(),
            Scalar::Finite(real) => real.into(),
            Scalar::Text(text) => text.into(),
        }
    }
}

/// Appends as a string whatever `write` appends.
#[inline]
pub(super) fn quoted(out: &mut String, write: impl FnOnce(&mut String)) {
    out.push('"');
    let start = out.len();
    write(out);
    if out.as_bytes()[start..].iter().fold(false, |any, &byte| any | NEEDS_ESCAPE[usize::from(byte)]) {
        escape(out, start);
    } else {
        out.push('"');
    }
}

const NEEDS_ESCAPE: [bool; 256] = {
    let (mut needs, mut byte) = ([false; 256], 0);
    while byte < needs.len() {
        needs[byte] = matches!(byte as u8, ..b' ' | b'"' | b'\\');
        byte += 1;
    }
    needs
};

/// Ends the string whose text is at `start`.
#[cold]
fn escape(out: &mut String, start: usize) {
    let whole = serde_json::to_string(&out[start..]).expect("any text can be JSON");
    out.replace_range(start - 1.., &whole);
}

/// Appends items between brackets, with commas.
#[inline]
pub(super) fn bracketed<T>(
    out: &mut String,
    [open, close]: [char; 2],
    items: impl Iterator<Item = T>,
    mut write: impl FnMut(&mut String, T),
) {
    out.push(open);
    for (index, item) in items.enumerate() {
        if index > 0 {
            out.push(',');
        }
        write(out, item);
    }
    out.push(close);
}
