//! Many short lists in one allocation.

use std::ops::Index;

/// A list for each key from 0 up.
#[derive(Debug)]
pub(crate) struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: PartialOrd> Lists<T> {
    /// Each list is sorted, and has no item twice.
    pub fn new(keys: usize, mut pairs: Vec<(u32, T)>) -> Self {
        pairs.sort_by(|a, b| a.partial_cmp(b).expect("no item is NaN"));
        pairs.dedup();
        let mut starts = vec![0; keys + 1];
        pairs.iter().for_each(|(key, _)| starts[*key as usize + 1] += 1);
        (0..keys).for_each(|key| starts[key + 1] += starts[key]);
        Self { starts, items: pairs.into_iter().map(|(_, item)| item).collect() }
    }
}

impl<T> Index<u32> for Lists<T> {
    type Output = [T];

    #[inline]
    fn index(&self, key: u32) -> &[T] {
        &self.items[self.starts[key as usize] as usize..self.starts[key as usize + 1] as usize]
    }
}
