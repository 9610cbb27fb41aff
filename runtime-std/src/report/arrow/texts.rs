//! A column of text that is written in place, and in which a null costs nothing until a later row has a value.

use arrow_array::StringArray;
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer, OffsetBuffer};

/// Stands for one cell that no column can hold. It is JSON, as some cells must be.
const TOO_LONG: &str = "\"(over 1 GiB of text)\"";

#[derive(Debug, Default)]
pub(super) struct Texts {
    text: String,
    /// Where each row starts, up to the last that has a value.
    starts: Vec<i32>,
    /// The runs of null rows among those.
    gaps: Vec<(u32, u32)>,
}

impl Texts {
    /// Gives a later row what `write` appends, and says how many bytes that is. The column must be under 1 GiB.
    #[inline(always)]
    pub fn put(&mut self, row: usize, write: impl FnOnce(&mut String)) -> usize {
        let start = self.text.len();
        if self.starts.len() < row {
            self.skip_to(row);
        }
        self.starts.push(start as i32);
        write(&mut self.text);
        if self.text.len() > i32::MAX as usize {
            self.text.replace_range(start.., TOO_LONG);
        }
        self.text.len() - start
    }

    fn skip_to(&mut self, row: usize) {
        self.gaps.push((self.starts.len() as u32, row as u32));
        self.starts.resize(row, self.text.len() as i32);
    }

    /// The column with so many rows, unless all are null.
    pub fn finish(mut self, rows: usize) -> Option<StringArray> {
        if self.starts.is_empty() {
            return None;
        }
        if self.starts.len() < rows {
            self.skip_to(rows);
        }
        self.starts.push(self.text.len() as i32);
        let nulls = (!self.gaps.is_empty()).then(|| {
            let mut bits = vec![u8::MAX; rows.div_ceil(8)];
            for row in self.gaps.iter().flat_map(|&(from, to)| from as usize..to as usize) {
                bits[row / 8] &= !(1 << (row % 8));
            }
            NullBuffer::new(BooleanBuffer::new(Buffer::from_vec(bits), 0, rows))
        });
        Some(StringArray::new(OffsetBuffer::new(self.starts.into()), Buffer::from_vec(self.text.into_bytes()), nulls))
    }
}
