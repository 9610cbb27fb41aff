//! JSON Lines: an object a row. A key within a key is named `outer.inner`, and an element `list[3]`.

mod record;

use rustc_hash::FxHashMap;

pub(super) use self::record::Record;
use super::chunks::Chunks;
use super::{MAX_COLUMNS, Opened, parallel};
use crate::ReadError;
use crate::archive::SPACECRAFT;
use crate::quality::{Fault, Quality};
use crate::source::Take;
use crate::table::{Body, Column, Head, Layout, Rows, Search, Shape, Style};

/// Each line that should hold an object, with its number. The lines of an array with an object on each will do.
fn lines(text: &[u8]) -> impl Iterator<Item = (u64, &[u8])> {
    let mut start = 0;
    let lines = memchr::memchr_iter(b'\n', text)
        .chain([text.len()])
        .map(move |end| &text[std::mem::replace(&mut start, end + 1)..end]);
    (1..).zip(lines).filter_map(|(number, line)| {
        let line = line.trim_ascii();
        let line = line.strip_prefix(b"[").unwrap_or(line);
        let line = line.strip_suffix(b",").or(line.strip_suffix(b"]")).unwrap_or(line);
        (!matches!(line, [] | [b'#', ..] | [b'/', b'/', ..] | [b'`', b'`', ..])).then_some((number, line))
    })
}

pub(super) fn is_meant(text: &[u8]) -> bool {
    lines(text).next().is_some_and(|(_, line)| line.trim_ascii_start().starts_with(b"{"))
}

/// How the objects of one text are read.
pub(super) struct Parser {
    names: Vec<String>,
    style: Style,
}

struct Jsonl(Chunks, Parser);

pub(super) fn open(chunks: Chunks, search: &Search) -> Opened {
    let (head, parser) = find(&chunks.ahead, search)?;
    Ok((head, Box::new(Jsonl(chunks, parser))))
}

pub(super) fn find(start: &[u8], search: &Search) -> Result<(Head, Parser), ReadError> {
    let (mut head, mut record) = (Head { is_open: true, ..Head::default() }, Record::default());
    let (mut columns, mut cells, mut first_fault) = (FxHashMap::default(), 0, None);
    for (line, text) in lines(start) {
        if let Err(what) = record.read(text) {
            first_fault.get_or_insert((line, what));
            continue;
        }
        let mut row = Vec::new();
        for field in 0..record.count().min(MAX_COLUMNS) {
            let name = String::from_utf8_lossy(record.name(field));
            let column = *columns.entry(name.to_string()).or_insert(head.names.len());
            head.names.extend((column == head.names.len()).then(|| name.into()));
            row.resize(row.len().max(column + 1), String::new());
            row[column] = record.cell(field).text();
        }
        cells += row.len() + 1;
        head.rows.push(row);
        if cells > search.cells && head.rows.len() >= 16 {
            break;
        }
    }
    if let Some((line, what)) = first_fault.filter(|_| head.rows.is_empty()) {
        return Err(ReadError::Line { line, what: format!("{what}; JSON is read as one whole object on each line") });
    }
    let (names, style) = (head.names.clone(), Style::given(search.options));
    Ok((head, Parser { names, style }))
}

impl Body for Jsonl {
    fn read(self: Box<Self>, layout: &Layout, take: Take) -> Result<Quality, ReadError> {
        let Self(chunks, parser) = *self;
        let parse = |text: &[u8], out: &mut Rows, record: &mut Record| parser.fill(layout, text, out, record);
        parallel::read(chunks, 0, Quality::default(), layout, parse, take)
    }
}

impl Parser {
    /// Adds the rows of `text`.
    pub fn fill(&self, layout: &Layout, text: &[u8], out: &mut Rows, record: &mut Record) {
        let Self { names, style } = self;
        let model = |_| (Column { index: 0, channel: 0, style: *style, conversion: None, may_be_hex: true }, true);
        let may_name = layout.naming.must_be_absent && memchr::memmem::find(text, SPACECRAFT.as_bytes()).is_some();
        for (line, text) in lines(text) {
            out.quality.rows += 1;
            if let Err(what) = record.read(text) {
                out.quality.note(Fault::NotJson, line, || what);
                continue;
            }
            if may_name && !record.get(SPACECRAFT).text().is_empty() {
                out.refuse(line, "this row names a spacecraft, but the first rows do not; name it in every row".into());
            }
            let Some(row) = out.start(layout, line, None, |column| record.get(&names[column])) else { continue };
            if !matches!(layout.shape, Shape::Open) {
                out.put_long(layout, row, |column| record.get(&names[column]));
                continue;
            }
            record.last.resize(record.last.len().max(record.count()), Default::default());
            for field in 0..record.count() {
                if !record.is_matched && record.last[field].0 != record.name(field) {
                    record.last[field] =
                        (record.name(field).into(), out.look_up(layout, record.name(field), line, &model));
                }
                if let Some(found) = record.last[field].1 {
                    out.put_found(layout, found, row, |_| record.cell(field));
                }
            }
            record.is_matched = true;
        }
    }
}
