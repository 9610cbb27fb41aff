//! Strings in packets.

use adp_xtce::{ByteOrder, Encoding, Part, Problem, Text};
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use crate::{Value, bits};

/// How a string is laid out.
#[derive(Clone, Debug)]
pub struct Characters {
    charset: &'static encoding_rs::Encoding,
    /// The bytes in a code unit.
    width: usize,
    terminator: Vec<u8>,
    /// The bits of the count of bytes in front, or 0.
    leading: usize,
    max_bits: Option<usize>,
}

impl Characters {
    pub fn new(text: &Text, encoding: &Encoding) -> Part<Self> {
        let unsupported = |what| Problem::new(encoding.line, format!("{what} is not supported"));
        let charset = match (text.charset.as_str(), &encoding.order) {
            ("UTF-16", ByteOrder::Little) => Some(UTF_16LE),
            ("UTF-16", _) => Some(UTF_16BE),
            (name, _) => encoding_rs::Encoding::for_label_no_replacement(name.as_bytes()),
        };
        let charset = charset.ok_or_else(|| unsupported(format!("the character set `{}`", text.charset)))?;
        let leading = text.leading_size.unwrap_or(0) as usize;
        if leading > 32 {
            return Err(unsupported(format!("a leading size of {leading} bits")));
        }
        let width = if charset.output_encoding() == charset { 1 } else { 2 };
        let mut terminator = text.terminator.clone();
        if terminator == [0] {
            terminator.resize(width, 0);
        }
        Ok(Self { charset, width, terminator, leading, max_bits: text.max_bits.map(|bits| bits as usize) })
    }

    /// The size in bits of a string that says where it ends, unless it runs past the packet.
    pub fn measure(&self, packet: &[u8], start: usize) -> Option<usize> {
        if self.leading > 0 {
            return Some(self.leading + 8 * bits::read(packet, start, self.leading as u32) as usize);
        }
        let left = (packet.len() * 8).checked_sub(start)?;
        let most = self.max_bits.filter(|&most| most <= left);
        let ends_at = |&at: &usize| {
            self.terminator
                .iter()
                .enumerate()
                .all(|(n, &byte)| bits::read(packet, start + at + 8 * n, 8) == byte.into())
        };
        let end = (0..most.unwrap_or(left)).step_by(8 * self.width).find(ends_at);
        end.map(|at| at + 8 * self.terminator.len()).or(most)
    }

    pub fn read(&self, packet: &[u8], start: usize, size: usize) -> Value {
        let Some(size) = size.checked_sub(self.leading) else { return Value::Invalid };
        let mut bytes = bits::bytes(packet, start + self.leading, size / 8 * 8);
        if self.leading > 0 {
            let length = bits::read(packet, start, self.leading as u32) as usize;
            if length > bytes.len() {
                return Value::Invalid;
            }
            bytes.truncate(length);
        } else if !self.terminator.is_empty() {
            let end = (0..bytes.len()).step_by(self.width).find(|&at| bytes[at..].starts_with(&self.terminator));
            bytes.truncate(end.unwrap_or(bytes.len()));
        }
        let marked = self.width == 2 || self.charset == UTF_8;
        let text =
            if marked { self.charset.decode(&bytes).0 } else { self.charset.decode_without_bom_handling(&bytes).0 };
        Value::Text(text.trim_end_matches('\0').to_owned())
    }
}
