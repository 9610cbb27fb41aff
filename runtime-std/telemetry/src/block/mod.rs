//! Rows of telemetry, held as columns.

mod series;

use std::io::{self, Read};
use std::ops::Range;

use adp_embedded::Time;
use adp_engine::simd::wide;
use adp_engine::{Batch, Group};
use adp_program::{Program, Type};
use bytemuck::Pod;
use rustc_hash::FxHashMap;

use self::series::{Series, pick};

#[derive(Clone, Debug, Default)]
pub(crate) struct Block {
    pub times: Vec<Time>,
    /// Where each row stands in its file. It rises from row to row.
    pub lines: Vec<u64>,
    /// By channel.
    pub series: Vec<Series>,
    /// Whose each row is, in a table that says so. Whoever takes the rows from their source takes these first.
    pub owners: crate::fleet::owners::Owners,
}

impl Block {
    pub fn new(program: &Program) -> Self {
        let series =
            program.channels.iter().map(|channel| Series { int: channel.ty == Type::Int, ..Series::default() });
        Self { series: series.collect(), ..Self::default() }
    }

    /// Empties it, and keeps its memory.
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    pub fn truncate(&mut self, rows: usize) {
        self.times.truncate(rows);
        self.lines.truncate(rows);
        self.series.iter_mut().for_each(|series| series.truncate(series.before(rows)));
    }

    /// Starts a row, and gives its index.
    #[inline]
    pub fn start_row(&mut self, time: Time, line: u64) -> usize {
        self.times.push(time);
        self.lines.push(line);
        self.times.len() - 1
    }

    /// Whether each row's time and the next's pass a test.
    #[inline(always)]
    pub fn all_steps(&self, test: impl Fn(Time, Time) -> bool) -> bool {
        let steps = || self.times.iter().zip(self.times.get(1..).unwrap_or_default());
        wide(
            #[inline(always)]
            || steps().fold(0, |any, (&before, &after)| any | u64::from(!test(before, after))) == 0,
        )
    }

    pub fn samples(&self) -> usize {
        self.series.iter().map(Series::len).sum()
    }

    /// About how many words of memory it fills.
    pub fn words(&self) -> usize {
        3 * self.times.len() + self.samples()
    }

    /// Appends some of another's rows.
    pub fn append(&mut self, other: &Self, rows: Range<usize>) {
        for (own, theirs) in self.series.iter_mut().zip(&other.series).filter(|(_, theirs)| theirs.len() > 0) {
            own.append(self.times.len(), theirs, &rows);
        }
        self.times.extend(&other.times[rows.clone()]);
        self.lines.extend(&other.lines[rows]);
    }

    /// Sorts its rows by time, and then by line.
    pub fn sort(&mut self) {
        if self.times.iter().zip(&self.lines).is_sorted() {
            return;
        }
        let mut keys: Vec<_> =
            self.times.iter().zip(&self.lines).zip(0u32..).map(|((&a, &b), row)| (a, b, row)).collect();
        // The stable sort is the one that makes use of runs.
        keys.sort();
        self.reorder(&Vec::from_iter(keys.into_iter().map(|(.., row)| row)));
    }

    /// Puts its rows in a new order, given as the old row of each.
    pub fn reorder(&mut self, old_rows: &[u32]) {
        let mut new_rows = vec![0; old_rows.len()];
        (0..).zip(old_rows).for_each(|(new, &old)| new_rows[old as usize] = new);
        pick(&mut self.times, old_rows);
        pick(&mut self.lines, old_rows);
        self.series.iter_mut().for_each(|series| series.reorder(old_rows, &new_rows));
    }

    /// Appends it as bytes, which only this process will read.
    pub fn encode(&self, out: &mut Vec<u8>) {
        fn put<T: bytemuck::NoUninit>(out: &mut Vec<u8>, values: &[T]) {
            out.extend((values.len() as u32).to_ne_bytes());
            out.extend_from_slice(bytemuck::cast_slice(values));
        }
        put(out, &self.times);
        put(out, &self.lines);
        for series in &self.series {
            put(out, &series.words);
            put(out, &series.rows);
            put(out, &series.valid);
        }
    }

    /// Replaces its rows with those that [`Self::encode`] wrote.
    pub fn decode(&mut self, bytes: &mut &[u8]) -> io::Result<()> {
        fn get<T: Pod>(bytes: &mut &[u8], values: &mut Vec<T>) -> io::Result<()> {
            let mut length = [0; 4];
            bytes.read_exact(&mut length)?;
            values.resize(u32::from_ne_bytes(length) as usize, T::zeroed());
            bytes.read_exact(bytemuck::cast_slice_mut(values))
        }
        get(bytes, &mut self.times)?;
        get(bytes, &mut self.lines)?;
        let mut flags = Vec::<u8>::new();
        for series in &mut self.series {
            get(bytes, &mut series.words)?;
            get(bytes, &mut series.rows)?;
            get(bytes, &mut flags)?;
            series.valid = flags.iter().map(|&flag| flag != 0).collect();
        }
        Ok(())
    }

    /// Each row as a frame. Channels that have their samples in the same rows form a group.
    pub fn batch(&mut self) -> Batch<'_> {
        self.series.iter_mut().filter(|series| series.len() < self.times.len()).for_each(Series::list_rows);
        let (mut groups, mut by_rows) = (Vec::new(), FxHashMap::default());
        for (channel, series) in (0..).zip(&self.series).filter(|(_, series)| series.len() > 0) {
            let frames = (series.len() < self.times.len()).then_some(&series.rows[..]);
            let group = *by_rows.entry(frames).or_insert_with(|| {
                groups.push(Group { frames, columns: Vec::new() });
                groups.len() - 1
            });
            groups[group].columns.push((channel, series.samples()));
        }
        Batch { times: &self.times, groups }
    }
}
