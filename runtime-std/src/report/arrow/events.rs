//! Events as a table, with a column for each key of JSON Lines.

use std::cell::LazyCell;
use std::collections::VecDeque;
use std::sync::{Arc, LazyLock};

use adp_program::Program;
use arrow_array::{ArrayRef, BooleanArray, Int64Array, RecordBatch, StringArray};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_schema::{DataType, Field, Schema, SchemaRef};

use super::texts::Texts;
use super::{time_column, time_field};
use crate::report::Triage;
use crate::report::keys::{Key, Record, describe};
use crate::telemetry::Clock;
use crate::{Event, Time};

/// Arrow counts a column's text in 31 bits, so a table ends with the event that takes it past this.
const MAX_BYTES: usize = 1 << 30;
/// A row without its text: three numbers, where each text starts, and the bits.
const ROW_BYTES: usize = 3 * 8 + Key::NAMES.len() * 4 + 2;

/// Gathers events into Arrow tables. `docs/embedding.md` lists the columns.
#[derive(Debug)]
pub struct EventsArrow<'p> {
    program: &'p Program,
    clock: Clock,
    /// The tables that grew too large before they were taken, oldest first.
    full: VecDeque<Table>,
    open: Table,
}

impl<'p> EventsArrow<'p> {
    /// For the events of this program. It allocates nothing.
    pub fn new(program: &'p Program, clock: Clock) -> Self {
        Self { program, clock, full: VecDeque::new(), open: Table::default() }
    }

    /// The columns, which are the same for every program.
    pub fn schema(clock: Clock) -> SchemaRef {
        static SCHEMAS: LazyLock<[SchemaRef; 2]> = LazyLock::new(|| [Clock::Relative, Clock::Dates].map(schema));
        SCHEMAS[usize::from(clock == Clock::Dates)].clone()
    }

    /// Appends an event.
    pub fn add(&mut self, event: &Event) {
        if self.open.bytes >= MAX_BYTES {
            self.full.push_back(std::mem::take(&mut self.open));
        }
        describe(self.program, event, &Triage::of(self.program, event), &mut self.open);
        self.open.times.push(event.time);
        self.open.bytes += ROW_BYTES;
    }

    /// How many events wait to be taken.
    pub fn len(&self) -> usize {
        self.tables().map(|table| table.times.len()).sum()
    }

    /// Whether none does.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// About how large they are as a table.
    pub fn bytes(&self) -> usize {
        self.tables().map(|table| table.bytes).sum()
    }

    /// Takes the events, of which there may be none. It leaves those past the first GiB for the next call.
    pub fn take(&mut self) -> RecordBatch {
        self.full.pop_front().unwrap_or_else(|| std::mem::take(&mut self.open)).finish(self.clock)
    }

    fn tables(&self) -> impl Iterator<Item = &Table> {
        self.full.iter().chain([&self.open])
    }
}

/// The columns, or their fields, in the order of the keys.
fn in_order<T>(texts: impl Iterator<Item = T>, [time, id, shadow, line]: [T; 4]) -> Vec<T> {
    let mut all: Vec<_> = texts.chain([line]).collect();
    all.insert(Key::File as usize, shadow);
    all.insert(Key::Args as usize + 1, id);
    all.insert(0, time);
    all
}

fn schema(clock: Clock) -> SchemaRef {
    let texts = (0..).zip(Key::NAMES).map(|(key, name)| Field::new(name, DataType::Utf8, key > Key::Kind as usize));
    let others = [
        time_field(clock),
        Field::new("id", DataType::Int64, true),
        Field::new("shadow", DataType::Boolean, false),
        Field::new("line", DataType::Int64, false),
    ];
    Arc::new(Schema::new(in_order(texts, others)))
}

#[derive(Debug, Default)]
struct Table {
    /// An event's time is added last, so their number is the row that is being written.
    times: Vec<Time>,
    texts: [Texts; Key::NAMES.len()],
    /// Each row that has an id, with that.
    ids: Vec<(usize, u32)>,
    shadows: Vec<bool>,
    lines: Vec<i64>,
    bytes: usize,
}

impl Table {
    fn finish(self, clock: Clock) -> RecordBatch {
        let rows = self.times.len();
        // Most policies leave most columns empty, and those can all be the same one.
        let empty = LazyCell::new(|| Arc::new(StringArray::new_null(rows)));
        let texts =
            self.texts.into_iter().map(|it| it.finish(rows).map_or_else(|| empty.clone(), Arc::new) as ArrayRef);
        let (mut ids, mut has_id) = (vec![0; rows], vec![false; rows]);
        self.ids.iter().for_each(|&(row, id)| (ids[row], has_id[row]) = (id.into(), true));
        let bits = |truths: &[bool]| BooleanBuffer::collect_bool(rows, |row| truths[row]);
        let others = [
            time_column(clock, self.times.into()),
            Arc::new(Int64Array::new(ids.into(), Some(NullBuffer::new(bits(&has_id))))),
            Arc::new(BooleanArray::new(bits(&self.shadows), None)),
            Arc::new(Int64Array::from(self.lines)),
        ];
        RecordBatch::try_new(EventsArrow::schema(clock), in_order(texts, others)).expect("the columns fit the schema")
    }
}

impl Record for Table {
    #[inline(always)]
    fn text(&mut self, key: Key, write: impl FnOnce(&mut String)) {
        self.bytes += self.texts[key as usize].put(self.times.len(), write);
    }

    #[inline(always)]
    fn json(&mut self, key: Key, write: impl FnOnce(&mut String)) {
        self.text(key, write);
    }

    fn id(&mut self, id: u32) {
        self.ids.push((self.times.len(), id));
    }

    fn shadow(&mut self, is_shadow: bool) {
        self.shadows.push(is_shadow);
    }

    fn line(&mut self, line: u32) {
        self.lines.push(line.into());
    }
}

#[cfg(test)]
mod tests {
    use arrow_array::cast::AsArray;
    use arrow_array::types::Float64Type;

    use super::*;
    use crate::{Artefact, Change};

    #[test]
    fn events_past_a_full_table_wait_for_the_next() {
        let sources = adp_lang::Sources::single("p.adp", "channel x: V every 1 s\nlimit high on x { warning > 1 V }");
        let build = adp_compiler::compile(&sources, adp_compiler::Target::Ground, &Default::default()).build.unwrap();
        let artefact = Artefact::from_bytes(&build.artefact()).unwrap();
        let mut arrow = EventsArrow::new(artefact.program(), Clock::Relative);
        for second in 0..5 {
            arrow.add(&Event { time: second * 1_000_000_000, monitor: 0, change: Change::Sighted, causes: &[] });
            arrow.open.bytes += MAX_BYTES / 2;
        }
        assert_eq!((arrow.len(), arrow.bytes() / MAX_BYTES), (5, 2));
        let times = [(); 4].map(|()| arrow.take().column(0).as_primitive::<Float64Type>().values().to_vec());
        assert_eq!(times, [&[0.0, 1.0][..], &[2.0, 3.0], &[4.0], &[]]);
    }
}
