//! Events to Arrow batches, on other threads while the engine goes on.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::{Scope, ScopedJoinHandle};

use adp_runtime::report::EventsArrow;
use adp_runtime::telemetry::Clock;
use adp_runtime::{Events, Program};
use arrow_array::{Int64Array, RecordBatch};
use arrow_schema::{DataType, Field, Schema};

use crate::arrow::Stream;

/// The events in a batch grow with those before it, so that little is left to do at the end.
const BATCH_EVENTS: [usize; 2] = [512, 1 << 15];
const MAX_THREADS: usize = 4;
/// The events to keep before they are handed over.
const HELD_EVENTS: usize = 1 << 16;

/// The columns of a policy's events.
#[derive(Clone, Copy)]
pub struct Form<'p> {
    pub program: &'p Program,
    pub clock: Clock,
    /// Whether there is a last column `time_ns`.
    pub has_exact_times: bool,
}

impl Form<'_> {
    pub fn table(self, events: &Events) -> Stream {
        let (mut table, mut times) = (EventsArrow::new(self.program, self.clock), events.iter().map(|it| it.time));
        events.iter().for_each(|event| table.add(&event));
        let mut take = |table: &mut EventsArrow| {
            let batch = table.take();
            if !self.has_exact_times {
                return batch;
            }
            let (schema, mut columns, rows) = batch.into_parts();
            columns.push(Arc::new(Int64Array::from_iter_values(times.by_ref().take(rows))));
            let fields = schema.fields().iter().cloned().chain([Field::new("time_ns", DataType::Int64, true).into()]);
            RecordBatch::try_new(Schema::new(fields.collect::<Vec<_>>()).into(), columns)
                .expect("a time for each event")
        };
        let mut stream = Stream::from(take(&mut table));
        while !table.is_empty() {
            stream.batches.push(take(&mut table));
        }
        stream.batches.retain(|batch| batch.num_rows() > 0);
        stream
    }
}

pub struct Tabulator<'scope, 'p> {
    scope: &'scope Scope<'scope, 'p>,
    form: Form<'p>,
    waiting: Events,
    working: VecDeque<ScopedJoinHandle<'scope, Stream>>,
    done: Vec<RecordBatch>,
    /// The events in all, and since they were last taken.
    total: usize,
    held: usize,
}

impl<'scope, 'p> Tabulator<'scope, 'p> {
    pub fn new(scope: &'scope Scope<'scope, 'p>, form: Form<'p>) -> Self {
        Self { scope, form, waiting: Events::default(), working: VecDeque::new(), done: Vec::new(), total: 0, held: 0 }
    }

    pub fn add(&mut self, events: &Events) {
        for event in events.iter() {
            self.waiting.push(event.time, event.monitor as u32, event.change, event.causes.iter().copied());
            (self.total, self.held) = (self.total + 1, self.held + 1);
            if self.waiting.len() >= (self.total / 16).clamp(BATCH_EVENTS[0], BATCH_EVENTS[1]) {
                self.wait(MAX_THREADS - 1);
                let (form, events) = (self.form, std::mem::take(&mut self.waiting));
                self.working.push_back(self.scope.spawn(move || form.table(&events)));
            }
        }
    }

    /// Until only so many threads are left.
    fn wait(&mut self, left: usize) {
        for thread in self.working.drain(..self.working.len().saturating_sub(left)) {
            self.done.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).batches);
        }
    }

    pub fn is_full(&self) -> bool {
        self.held >= HELD_EVENTS
    }

    /// All that it holds.
    pub fn take(&mut self) -> Stream {
        let mut last = self.form.table(&std::mem::take(&mut self.waiting));
        self.wait(0);
        last.batches.splice(..0, self.done.drain(..));
        self.held = 0;
        last
    }
}
