//! The pages of one column in one row group.
//!
//! Those that hold places in a dictionary are read here: the library takes several passes over them, and does not give
//! the places. All others go to the library.

use std::sync::{Arc, mpsc};

use parquet::basic::{Encoding, Type};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result};
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use super::runs::Runs;

pub fn too_short() -> ParquetError {
    ParquetError::General("a column has fewer rows than its group".into())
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

/// The library's reader.
struct Decoder<T: DataType> {
    pages: mpsc::Sender<Page>,
    reader: ColumnReaderImpl<T>,
}

impl<T: DataType> Decoder<T> {
    /// `level` is the definition level of a value that is there.
    fn new(own: &ColumnDescriptor, level: i16) -> Self {
        let ((pages, fed), own) =
            (mpsc::channel(), ColumnDescriptor::new(own.self_type_ptr(), level, 0, own.path().clone()));
        Self { pages, reader: ColumnReaderImpl::new(own.into(), Box::new(Fed(fed))) }
    }

    fn read(&mut self, rows: usize, levels: &mut Vec<i16>, values: &mut Vec<T::T>) -> Result<()> {
        (self.reader.read_records(rows, Some(levels), None, values)?.0 == rows).then_some(()).ok_or_else(too_short)
    }
}

/// The values of some rows of one page.
pub enum Stretch<'a, T> {
    /// So many places in the dictionary, which are still to be read, and the list that values go to.
    Keys(&'a mut Runs, usize, &'a mut Vec<T>),
    /// The list that they have been added to.
    Values(&'a mut Vec<T>),
}

pub struct Pages<T: DataType> {
    own: ColumnDescPtr,
    pages: Box<dyn PageReader>,
    library: Decoder<T>,
    dictionary: Arc<Vec<T::T>>,
    /// The dictionary's page, until the next shows whether the library will need it.
    spare: Option<Page>,
    /// The rows left in the present page, and its definition levels and places unless the library has it.
    left: usize,
    runs: Option<(Runs, Runs)>,
    is_first: bool,
}

impl<T: DataType> Pages<T> {
    pub fn new(pages: Box<dyn PageReader>, own: &ColumnDescPtr) -> Self {
        let (own, library) = (own.clone(), Decoder::new(own, own.max_def_level()));
        Self { own, pages, library, dictionary: Arc::default(), spare: None, left: 0, runs: None, is_first: true }
    }

    /// Appends the definition levels and the values of the next rows.
    pub fn values(&mut self, rows: usize, levels: &mut Vec<i16>, out: &mut Vec<T::T>) -> Result<()> {
        self.read(rows, levels, out, |stretch, dictionary| match (stretch, &dictionary[..]) {
            (Stretch::Keys(keys, count, out), all) => keys.read(count, out, move |key| all.get(key as usize).cloned()),
            (Stretch::Values(_), _) => Ok(()),
        })
    }

    /// Appends the definition levels of the next rows, and gives their values to `take` with the dictionary.
    pub fn read(
        &mut self,
        mut rows: usize,
        levels: &mut Vec<i16>,
        out: &mut Vec<T::T>,
        mut take: impl FnMut(Stretch<T::T>, &Arc<Vec<T::T>>) -> Result<()>,
    ) -> Result<()> {
        while rows > 0 {
            while self.left == 0 {
                self.turn()?;
            }
            let (count, level, before) = (rows.min(self.left), self.own.max_def_level(), levels.len());
            (rows, self.left) = (rows - count, self.left - count);
            let stretch = match &mut self.runs {
                None => self.library.read(count, levels, out).map(|()| Stretch::Values(out))?,
                Some((_, keys)) if level == 0 => Stretch::Keys(keys, count, out),
                Some((own, keys)) => {
                    own.read(count, levels, |own| i16::try_from(own).ok().filter(|&own| own <= level))?;
                    let filled = |part: &[i16]| part.iter().map(|&own| u16::from(own == level)).sum::<u16>();
                    Stretch::Keys(keys, levels[before..].chunks(1 << 15).map(filled).map(usize::from).sum(), out)
                }
            };
            take(stretch, &self.dictionary)?;
        }
        Ok(())
    }

    fn turn(&mut self) -> Result<()> {
        let (page, is_first) = (self.pages.get_next_page()?.ok_or_else(too_short)?, std::mem::take(&mut self.is_first));
        if page.is_dictionary_page() {
            return self.learn(page, is_first);
        }
        let has_keys = matches!(page.encoding(), Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY);
        (self.left, self.runs) = (page.num_values() as usize, self.parts(&page).filter(|_| has_keys));
        let spare = self.spare.take_if(|_| self.left > 0).filter(|_| has_keys);
        if self.runs.is_none() && self.left > 0 {
            spare.into_iter().chain([page]).for_each(|page| _ = self.library.pages.send(page));
        }
        Ok(())
    }

    /// A page's definition levels and places, if it is laid out as usual.
    fn parts(&self, page: &Page) -> Option<(Runs, Runs)> {
        let (bytes, level) = (page.buffer(), self.own.max_def_level());
        let (start, length) = match *page {
            Page::DataPage { .. } if level == 0 => (0, 0),
            Page::DataPage { def_level_encoding: Encoding::RLE, .. } => (4, u32::from_le_bytes(*bytes.first_chunk()?)),
            Page::DataPageV2 { rep_levels_byte_len, def_levels_byte_len, .. } => {
                (rep_levels_byte_len as usize, def_levels_byte_len)
            }
            _ => return None,
        };
        let end = start.checked_add(length as usize).filter(|&end| end <= bytes.len())?;
        // A page of nulls may end with its levels.
        let (width, keys) = (bytes.get(end).map_or(0, |&width| width.into()), bytes.slice(bytes.len().min(end + 1)..));
        Runs::new(bytes.slice(start..end), 16 - level.leading_zeros()).zip(Runs::new(keys, width))
    }

    fn learn(&mut self, page: Page, is_first: bool) -> Result<()> {
        let (buf, num_values) = (page.buffer().clone(), page.num_values());
        let least_bytes = if self.own.physical_type() == Type::FIXED_LEN_BYTE_ARRAY { 1 } else { 4 };
        let is_plain =
            matches!(page.encoding(), Encoding::PLAIN | Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY);
        if !is_first || !is_plain || num_values as usize > buf.len() / least_bytes {
            return Err(ParquetError::General("a dictionary is out of place or cut short".into()));
        }
        let (mut plain, mut values) = (Decoder::<T>::new(&self.own, 0), Vec::new());
        _ = plain.pages.send(Page::DataPage {
            buf,
            num_values,
            encoding: Encoding::PLAIN,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        });
        plain.read(num_values as usize, &mut Vec::new(), &mut values)?;
        (self.dictionary, self.spare) = (values.into(), Some(page));
        Ok(())
    }
}
