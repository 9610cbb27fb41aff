//! Whose each row of a table is.

use std::io::Write;
use std::ops::Range;

use adp_program::Program;
use rustc_hash::FxHashMap;

use crate::archive::{SPACECRAFT, is_name};
use crate::block::Block;
use crate::error::quoted;
use crate::table::{Cell, Head, names};
use crate::{Options, ReadError};

/// The longest name of a spacecraft.
const MAX_NAME_BYTES: usize = 256;
/// Between the two parts of a tag. It is in no UTF-8 text.
const PARTING: u8 = 0xff;

/// The columns of a table that name spacecraft.
#[derive(Clone, Copy, Debug, Default)]
pub struct Naming {
    /// The one by which rows are told apart.
    pub by: Option<usize>,
    /// One called `spacecraft` that is not used for that, and so must not vary within a recording.
    pub guard: Option<usize>,
    /// Whether it is an error if only later rows turn out to have a `spacecraft`.
    pub must_be_absent: bool,
}

impl Naming {
    pub fn new(head: &Head, program: &Program, options: &Options) -> Self {
        let find = |name: &str| {
            let (exact, plain) = (head.names.iter().position(|own| own == name), names::plain(name));
            exact.or_else(|| head.names.iter().position(|own| names::plain(own) == plain))
        };
        let is_free = !program.channels.iter().any(|channel| names::plain(names::wanted(channel)) == SPACECRAFT);
        let usual = find(SPACECRAFT).filter(|_| is_free);
        let by = options.by.as_deref().map_or(usual.filter(|_| options.spacecraft.is_some()), find);
        Self { by, guard: usual.filter(|_| usual != by), must_be_absent: is_free && usual.is_none() }
    }

    /// The columns that must be read.
    pub fn columns(self) -> impl Iterator<Item = usize> {
        self.by.into_iter().chain(self.guard)
    }

    #[inline]
    pub fn is_any(self) -> bool {
        self.by.is_some() || self.guard.is_some()
    }
}

/// A tag for each row of a block, with what the row has in the columns of a [`Naming`].
#[derive(Clone, Debug, Default)]
pub struct Owners {
    tags: Vec<Box<[u8]>>,
    index: FxHashMap<Box<[u8]>, u32>,
    of_row: Vec<u32>,
    text: Vec<u8>,
}

impl Owners {
    /// Tags the next row, unless it needs a name and has none.
    pub fn push<'a>(&mut self, naming: Naming, cell: &dyn Fn(usize) -> Cell<'a>) -> bool {
        let Self { tags, index, of_row, text } = self;
        text.clear();
        naming.by.into_iter().for_each(|column| write(text, cell(column)));
        if naming.by.is_some() && text.is_empty() {
            return false;
        }
        text.push(PARTING);
        naming.guard.into_iter().for_each(|column| write(text, cell(column)));
        let last = of_row.last().filter(|&&last| *tags[last as usize] == **text);
        let tag = last.or_else(|| index.get(&text[..])).copied().unwrap_or_else(|| {
            index.insert(text[..].into(), tags.len() as u32);
            tags.push(text[..].into());
            tags.len() as u32 - 1
        });
        of_row.push(tag);
        true
    }

    /// Takes the tags from some rows, and gives a key for each row: what `key` makes of its name and its guard.
    pub fn keys(
        rows: &mut Block,
        mut key: impl FnMut(&str, &str) -> Result<u32, ReadError>,
    ) -> Result<Vec<u32>, ReadError> {
        let Self { tags, mut of_row, .. } = std::mem::take(&mut rows.owners);
        if of_row.len() != rows.times.len() {
            return Err(ReadError::Other("the spacecraft of some rows was not read".into()));
        }
        let key = |tag: &[u8]| match tag.split(|&byte| byte == PARTING).map(str::from_utf8).collect::<Vec<_>>()[..] {
            [Ok(name), Ok(_)] if name.len() > MAX_NAME_BYTES => {
                Err(ReadError::Other(format!("the name {} is longer than {MAX_NAME_BYTES} bytes", quoted(name))))
            }
            [Ok(name), Ok(guard)] => key(name, guard),
            _ => Err(ReadError::Other("a spacecraft's name is not UTF-8: save the file as UTF-8".into())),
        };
        let keys: Vec<_> = tags.iter().map(|tag| &**tag).map(key).collect::<Result<_, _>>()?;
        of_row.iter_mut().for_each(|tag| *tag = keys[*tag as usize]);
        Ok(of_row)
    }
}

fn write(text: &mut Vec<u8>, cell: Cell) {
    match cell {
        Cell::Text(own) | Cell::Number(own) if !is_name(own) => {}
        Cell::Text(own) | Cell::Number(own) => text.extend(own),
        Cell::Real(x) if x.is_nan() => {}
        // pandas stores whole numbers as reals in any file that lacks one.
        Cell::Real(x) => _ = write!(text, "{x}"),
        Cell::Int(n) => _ = write!(text, "{n}"),
        Cell::Empty | Cell::Time(_) | Cell::Span(_) => text.extend(cell.text().bytes()),
    }
}

/// The one spacecraft that the rows of a recording may name.
#[derive(Default)]
pub struct Guard(Option<String>);

impl Guard {
    /// Notes a name, which may be empty.
    pub fn admit(&mut self, name: &str) -> Result<(), ReadError> {
        match &self.0 {
            _ if name.is_empty() => Ok(()),
            Some(first) if first != name => Err(ReadError::Other(format!(
                "both {} and {} are in one recording, which must be of one spacecraft; \
                 choose one with --spacecraft NAME, or run each with `adpc run --by spacecraft`",
                quoted(first),
                quoted(name)
            ))),
            Some(_) => Ok(()),
            None => {
                self.0 = Some(name.into());
                Ok(())
            }
        }
    }
}

/// Sorts rows of one file by a key for each, otherwise keeping their order, and gives the rows of each key.
pub fn gather(rows: &mut Block, keys: &[u32]) -> Vec<(u32, Range<usize>)> {
    let mut ends = vec![0; keys.iter().max().map_or(0, |&most| most as usize + 1)];
    keys.iter().for_each(|&key| ends[key as usize] += 1);
    let (mut ranges, mut start) = (Vec::new(), 0);
    for (key, end) in (0..).zip(&mut ends).filter(|(_, count)| **count > 0) {
        ranges.push((key, start..start + *end));
        (start, *end) = (start + *end, start);
    }
    if !keys.is_sorted() {
        let mut old_rows = vec![0; keys.len()];
        for (old, &key) in (0..).zip(keys) {
            old_rows[ends[key as usize]] = old;
            ends[key as usize] += 1;
        }
        rows.reorder(&old_rows);
    }
    ranges
}
