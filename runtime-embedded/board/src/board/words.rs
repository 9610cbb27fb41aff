//! A hold on a part of the image in RAM.

use core::cell::Ref;
use core::ops::Range;

/// It keeps the image from being written for as long as a verified table refers to it.
pub struct Words<'a> {
    all: Ref<'a, [u32]>,
    range: Range<usize>,
    /// Safe code cannot flip a bit under a hold, so the simulator puts a damaged copy in the image's place.
    #[cfg(feature = "sim")]
    damaged: std::rc::Rc<core::cell::OnceCell<std::vec::Vec<u32>>>,
}

impl<'a> Words<'a> {
    pub fn new(all: Ref<'a, [u32]>, length: usize) -> Self {
        Self {
            all,
            range: 0..length,
            #[cfg(feature = "sim")]
            damaged: Default::default(),
        }
    }

    /// The `length` words before the last `after`.
    pub fn tail(&self, length: usize, after: usize) -> Self {
        let end = self.range.end.saturating_sub(after);
        Self { range: end.saturating_sub(length)..end, ..self.clone() }
    }

    #[cfg(feature = "sim")]
    pub fn upset(&self, bit: usize) -> Option<()> {
        let mut words = self.as_ref().to_vec();
        crate::sim::flip(&mut words, bit)?;
        self.damaged.set(words).ok()
    }
}

impl AsRef<[u32]> for Words<'_> {
    fn as_ref(&self) -> &[u32] {
        let all = &*self.all;
        #[cfg(feature = "sim")]
        let all = self.damaged.get().map_or(all, |words| words);
        all.get(self.range.clone()).unwrap_or_default()
    }
}

impl Clone for Words<'_> {
    fn clone(&self) -> Self {
        Self {
            all: Ref::clone(&self.all),
            range: self.range.clone(),
            #[cfg(feature = "sim")]
            damaged: self.damaged.clone(),
        }
    }
}
