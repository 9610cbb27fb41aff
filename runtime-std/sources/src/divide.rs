//! Finds whole lines and whole packets.

use crate::Framing;

/// The most bytes in a line.
pub const MAX_LINE: usize = 1 << 20;
const HEADER: usize = 6;

pub fn overlong() -> String {
    format!("a line of more than {} MiB was dropped", MAX_LINE >> 20)
}

/// The length of the whole packets at the start, and whether what follows them could be one.
pub fn whole_packets(bytes: &[u8], prefix: u16) -> (usize, bool) {
    let mut end = 0;
    loop {
        let start = end + usize::from(prefix);
        let next = match bytes.get(start..).unwrap_or_default() {
            // The version of a space packet is zero.
            [0x20..=0xff, ..] => return (end, false),
            &[_, _, _, _, high, low, ..] => start + HEADER + 1 + usize::from(u16::from_be_bytes([high, low])),
            _ => return (end, true),
        };
        if next > bytes.len() {
            return (end, true);
        }
        end = next;
    }
}

/// The length of the whole lines at the start.
pub fn whole_lines(bytes: &[u8]) -> usize {
    memchr::memrchr2(b'\n', b'\r', bytes).map_or(0, |end| end + 1)
}

/// Appends text with a line feed for each of its line ends.
pub fn append_lines(text: &str, out: &mut Vec<u8>) {
    match memchr::memchr(b'\r', text.as_bytes()) {
        None => out.extend(text.as_bytes()),
        Some(_) => out.extend(text.replace("\r\n", "\n").replace('\r', "\n").as_bytes()),
    }
}

/// Appends text that came over a network, with a last line feed, or says why not.
pub fn append_text(bytes: &[u8], out: &mut Vec<u8>) -> Result<(), String> {
    let text = str::from_utf8(bytes).ok().filter(|_| memchr::memchr(0, bytes).is_none());
    let text = text.ok_or("it is not UTF-8 text")?.trim_start_matches('\u{feff}').trim_matches(['\r', '\n']);
    if !text.is_empty() {
        append_lines(text, out);
        out.push(b'\n');
    }
    Ok(())
}

/// Appends a datagram or a message, which stands alone, or says why none of it can be trusted.
pub fn append_message(bytes: &[u8], framing: Framing, out: &mut Vec<u8>) -> Result<(), String> {
    let Framing::Packets { prefix } = framing else {
        if bytes.len() > MAX_LINE && bytes.split(|&byte| byte == b'\n').any(|line| line.len() > MAX_LINE) {
            return Err(format!("it has a line of more than {} MiB", MAX_LINE >> 20));
        }
        return append_text(bytes, out);
    };
    match whole_packets(bytes, prefix) {
        (end, _) if end == bytes.len() => {
            out.extend(bytes);
            Ok(())
        }
        (end, true) => Err(format!("the packet at byte {end} of its {} is cut short", bytes.len())),
        (end, false) => Err(format!("no space packet starts at byte {end} of its {}", bytes.len())),
    }
}
