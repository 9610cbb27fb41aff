//! A column of text as places in its dictionary, so that each different text is looked at once.

use std::sync::Arc;

use parquet::data_type::{ByteArray, ByteArrayType};
use parquet::errors::Result;

use super::pages::{Pages, Stretch};

/// The texts of some rows.
#[derive(Default)]
pub struct Texts {
    /// Each one's place in the dictionary, or past its end for those of their own.
    pub keys: Vec<i32>,
    dictionary: Arc<Vec<ByteArray>>,
    own: Vec<ByteArray>,
}

impl Texts {
    pub fn clear(&mut self) {
        self.keys.clear();
        self.own.clear();
    }

    /// Adds the next rows, and their definition levels. It must be empty.
    pub fn read(&mut self, pages: &mut Pages<ByteArrayType>, rows: usize, levels: &mut Vec<i16>) -> Result<()> {
        pages.read(rows, levels, &mut Vec::new(), |stretch, dictionary| {
            self.dictionary = dictionary.clone();
            match stretch {
                Stretch::Keys(keys, count, _) => {
                    keys.read(count, &mut self.keys, |key| ((key as usize) < dictionary.len()).then_some(key as i32))?
                }
                Stretch::Values(texts) => self.extend(texts.drain(..)),
            }
            Ok(())
        })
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
