//! A column of text as places in its dictionary, so that each different text is looked at once.
//!
//! The library gives only the texts themselves. So the pages that have places go to a reader of integers, whose
//! dictionary is 0, 1, 2 and so on, and all others to a reader of texts.

use std::sync::{Arc, mpsc};

use parquet::basic::{Encoding, Type as Physical};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::{ByteArray, ByteArrayType, DataType, Int32Type};
use parquet::errors::{ParquetError, Result};
use parquet::schema::types::{ColumnDescriptor, Type};

use super::column::{fill, too_short};

/// The texts of some rows.
#[derive(Default)]
pub struct Texts {
    /// Each one's place in the dictionary, or past its end for those of their own.
    pub keys: Vec<i32>,
    dictionary: Arc<[ByteArray]>,
    own: Vec<ByteArray>,
}

impl Texts {
    pub fn clear(&mut self) {
        self.keys.clear();
        self.own.clear();
    }

    pub fn extend(&mut self, texts: impl Iterator<Item = ByteArray>) {
        for text in texts {
            self.keys.push((self.dictionary.len() + self.own.len()) as i32);
            self.own.push(text);
        }
    }

    pub fn are_shared(&self) -> bool {
        self.own.is_empty()
    }

    #[inline]
    pub fn get(&self, at: usize) -> Option<&[u8]> {
        let key = *self.keys.get(at)? as usize;
        self.dictionary.get(key).or_else(|| self.own.get(key - self.dictionary.len())).map(ByteArray::data)
    }
}

/// Pages that are handed over as they are needed.
struct Fed(mpsc::Receiver<Page>);

impl Iterator for Fed {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.try_recv().ok().map(Ok)
    }
}

impl PageReader for Fed {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        self.next().transpose()
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        Err(ParquetError::General("pages are only read in turn".into()))
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.get_next_page().map(drop)
    }
}

struct Decoder<T: DataType> {
    pages: mpsc::Sender<Page>,
    reader: ColumnReaderImpl<T>,
}

impl<T: DataType> Decoder<T> {
    /// `level` is the definition level of a value that is there.
    fn new(stored: Physical, level: i16) -> Result<Self> {
        let ((pages, fed), ty) = (mpsc::channel(), Type::primitive_type_builder("text", stored).build()?);
        let column = ColumnDescriptor::new(ty.into(), level, 0, "text".into());
        Ok(Self { pages, reader: ColumnReaderImpl::new(column.into(), Box::new(Fed(fed))) })
    }
}

pub struct TextReader {
    pages: Box<dyn PageReader>,
    keys: Decoder<Int32Type>,
    texts: Decoder<ByteArrayType>,
    dictionary: Arc<[ByteArray]>,
    /// The rows left in the present page, and whether it has keys.
    left: usize,
    has_keys: bool,
    is_first: bool,
}

impl TextReader {
    pub fn new(pages: Box<dyn PageReader>, column: &ColumnDescriptor) -> Result<Self> {
        let level = column.max_def_level();
        let (keys, texts) = (Decoder::new(Physical::INT32, level)?, Decoder::new(Physical::BYTE_ARRAY, level)?);
        Ok(Self { pages, keys, texts, dictionary: Arc::default(), left: 0, has_keys: false, is_first: true })
    }

    /// Adds the next rows to some texts that are empty.
    pub fn read(&mut self, mut rows: usize, levels: &mut Vec<i16>, out: &mut Texts) -> Result<()> {
        while rows > 0 {
            while self.left == 0 {
                self.turn()?;
            }
            let count = rows.min(self.left);
            (rows, self.left, out.dictionary) = (rows - count, self.left - count, self.dictionary.clone());
            if self.has_keys {
                fill(&mut self.keys.reader, count, levels, &mut out.keys)?;
            } else {
                let mut texts = Vec::new();
                fill(&mut self.texts.reader, count, levels, &mut texts)?;
                out.extend(texts.into_iter());
            }
        }
        Ok(())
    }

    fn turn(&mut self) -> Result<()> {
        let (page, is_first) = (self.pages.get_next_page()?.ok_or_else(too_short)?, std::mem::take(&mut self.is_first));
        let Page::DictionaryPage { buf, num_values, encoding, is_sorted } = page else {
            self.has_keys = matches!(page.encoding(), Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY);
            self.left = page.num_values() as usize;
            if self.left > 0 {
                _ = if self.has_keys { &self.keys.pages } else { &self.texts.pages }.send(page);
            }
            return Ok(());
        };
        // Each text starts with four bytes for its length.
        if !is_first || num_values as usize > buf.len() / 4 {
            return Err(ParquetError::General("a dictionary is out of place or cut short".into()));
        }
        let (mut plain, mut texts) = (Decoder::<ByteArrayType>::new(Physical::BYTE_ARRAY, 0)?, Vec::new());
        _ = plain.pages.send(Page::DataPage {
            buf,
            num_values,
            encoding: Encoding::PLAIN,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        });
        fill(&mut plain.reader, num_values as usize, &mut Vec::new(), &mut texts)?;
        self.dictionary = texts.into();
        let buf = (0..num_values).flat_map(u32::to_le_bytes).collect();
        _ = self.keys.pages.send(Page::DictionaryPage { buf, num_values, encoding, is_sorted });
        Ok(())
    }
}
