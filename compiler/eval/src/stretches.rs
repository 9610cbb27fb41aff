//! Sets of times.

use std::ops::Range;

/// Nanoseconds, with room for sums and differences of any times.
pub(crate) type Nanos = i128;

pub(crate) fn seconds(time: Nanos) -> f64 {
    time as f64 / 1e9
}

/// Ranges that rise, and neither touch nor are empty.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stretches(Vec<Range<Nanos>>);

impl FromIterator<Range<Nanos>> for Stretches {
    fn from_iter<I: IntoIterator<Item = Range<Nanos>>>(ranges: I) -> Self {
        let (mut ranges, mut all) = (Vec::from_iter(ranges), Self::default());
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.into_iter().for_each(|range| all.push(range));
        all
    }
}

impl Stretches {
    pub fn one(range: Range<Nanos>) -> Self {
        std::iter::once(range).collect()
    }

    /// Adds a range that starts no earlier than any before it.
    pub fn push(&mut self, range: Range<Nanos>) {
        match self.0.last_mut() {
            _ if range.is_empty() => {}
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => self.0.push(range),
        }
    }

    pub fn ranges(&self) -> &[Range<Nanos>] {
        &self.0
    }

    pub fn length(&self) -> Nanos {
        self.0.iter().map(|range| range.end - range.start).sum()
    }

    /// The parts that lie in a range.
    pub fn within(&self, range: &Range<Nanos>) -> impl Iterator<Item = Range<Nanos>> {
        let Range { start, end } = *range;
        let later = self.0[self.0.partition_point(|own| own.end <= start)..].iter();
        later.take_while(move |own| own.start < end).map(move |own| own.start.max(start)..own.end.min(end))
    }

    pub fn meets(&self, range: &Range<Nanos>) -> bool {
        self.within(range).next().is_some()
    }

    /// The length of what is in both.
    pub fn shared(&self, other: &Self) -> Nanos {
        other.0.iter().flat_map(|range| self.within(range)).map(|part| part.end - part.start).sum()
    }

    /// The rest of a range.
    pub fn gaps(&self, range: &Range<Nanos>) -> Self {
        let (mut gaps, mut from) = (Self::default(), range.start);
        for part in self.within(range) {
            gaps.push(from..part.start);
            from = part.end;
        }
        gaps.push(from..range.end);
        gaps
    }
}
