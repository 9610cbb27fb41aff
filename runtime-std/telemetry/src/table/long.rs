//! The rows of a long table, each of which names its own parameter.

use std::hash::Hash;

use adp_engine::Sample;
use rustc_hash::FxHashMap;

use super::bulk::UNSURE;
use super::{Cell, Column, Layout, Rows, Shape};

/// The most keys that are remembered.
const MAX_KEYS: usize = 1 << 16;

/// What a name and a unit stand for in one [`Rows`].
#[derive(Clone, Copy)]
pub struct Meant {
    /// The handle of their channels, unless there are none.
    found: Option<u32>,
    /// The only such channel, if it takes a real as it stands.
    plain: Option<u32>,
}

/// That for each of their keys.
pub type Named<K> = FxHashMap<K, Meant>;

impl Shape {
    /// The columns of a long table's names and units.
    pub fn naming(&self) -> [Option<usize>; 2] {
        let Self::Long { columns, stem, .. } = self else { return [None; 2] };
        [stem.is_none().then_some(columns.parameter), columns.unit]
    }
}

impl Rows {
    /// Gives a row its sample.
    pub fn put_long<'a>(&mut self, layout: &Layout, row: usize, cell: impl Fn(usize) -> Cell<'a>) {
        if let Some(found) = self.find_long(layout, row, &cell) {
            self.put_found(layout, found, row, cell);
        }
    }

    /// The same for the rows from `first` on, whose cells are asked for by their place among those.
    ///
    /// Each has the bits of its value as a real, or [`UNSURE`], and perhaps a key for its name and unit.
    #[inline]
    pub fn put_all_long<'a, K: Hash + Eq>(
        &mut self,
        layout: &Layout,
        (first, reals): (usize, impl Iterator<Item = u64>),
        (keys, named): (impl Iterator<Item = Option<K>>, &mut Named<K>),
        cell: impl Fn(usize, usize) -> Cell<'a>,
    ) {
        let (Shape::Long { columns, .. }, all) = (&layout.shape, &layout.wanted) else { return };
        let takes_real = |own: &Column| own.index == columns.value && own.is_real(all) && own.is_decimal(all);
        // Processors overlap the turns of two short loops far better than those of a long one.
        let meant = keys.enumerate().map(|(nth, key)| {
            if let Some(&meant) = key.as_ref().and_then(|key| named.get(key)) {
                return meant;
            }
            let found = self.find_long(layout, first + nth, &|column| cell(nth, column));
            let meant = match found.map_or(&[][..], |found| &self.columns[found as usize]) {
                [] => Meant { found: None, plain: None },
                [own] if takes_real(own) && own.conversion.is_none() => Meant { found, plain: Some(own.channel) },
                _ => Meant { found, plain: None },
            };
            named.extend(key.filter(|_| named.len() < MAX_KEYS).map(|key| (key, meant)));
            meant
        });
        for (nth, (meant, real)) in Vec::from_iter(meant).into_iter().zip(reals).enumerate() {
            let (row, is_sure, real) = (first + nth, real != UNSURE, f64::from_bits(real));
            match (meant.plain, meant.found) {
                (Some(channel), _) if is_sure => self.block.series[channel as usize].push(row, Sample::Real(real)),
                (_, Some(found)) => match &self.columns[found as usize][..] {
                    [own] if is_sure && takes_real(own) => {
                        self.block.series[own.channel as usize].push(row, Sample::Real(own.converted(real)))
                    }
                    _ => self.put_found(layout, found, row, |column| cell(nth, column)),
                },
                _ => {}
            }
        }
    }

    /// The handle of the channels that a row names.
    fn find_long<'a>(&mut self, layout: &Layout, row: usize, cell: &impl Fn(usize) -> Cell<'a>) -> Option<u32> {
        let Shape::Long { columns, stem, style, .. } = &layout.shape else { return None };
        let name = stem.as_ref().map_or_else(|| cell(columns.parameter), |stem| Cell::Text(stem.as_bytes()));
        let unit = columns.unit.map(cell).filter(|own| !matches!(own, Cell::Empty | Cell::Text([])));
        let model = |channel: usize| {
            let raw = columns.raw.filter(|_| layout.wanted.program.channels[channel].raw.is_some());
            (
                Column {
                    index: raw.unwrap_or(columns.value),
                    channel: 0,
                    style: *style,
                    conversion: None,
                    may_be_hex: false,
                },
                raw.is_none(),
            )
        };
        match (name, unit) {
            (Cell::Text(name), None) => self.look_up(layout, name, self.block.lines[row], &model),
            _ => {
                let mut key = std::mem::take(&mut self.text);
                key.clear();
                for cell in [name, unit.unwrap_or_default()] {
                    match cell {
                        Cell::Text(text) => key.extend_from_slice(text),
                        other => key.extend(other.text().bytes()),
                    }
                    key.push(0);
                }
                let found = self.look_up(layout, &key, self.block.lines[row], &model);
                self.text = key;
                found
            }
        }
    }
}
