//! The board's interpreter behind the ground's interface, to see in the lab what the board will do.

use std::ops::Range;
use std::sync::Arc;

use adp_embedded::Time;
use adp_embedded::monitor::{Order, Signals, Status};
use adp_embedded::table::{Event, Interpreter, StepError, Table, TableError, View};
use adp_engine::{Batch, Cause, Events, InputError, Runner, Sample};
use adp_program::{Program, Type};

/// Runs a table with the code that a board runs, which on a host also passes over nominal limits that are not raw.
#[derive(Clone, Debug)]
pub struct TableEngine {
    program: Arc<Program>,
    interpreter: Interpreter<Arc<[u32]>, Vec<u64>>,
    is_int: Vec<bool>,
    /// The table's number for each of the program's nodes that an event can carry.
    numbers: Vec<u32>,
    now: Option<Time>,
}

impl TableEngine {
    pub(crate) fn new(program: Arc<Program>, table: Table<Arc<[u32]>>) -> Result<Self, TableError> {
        let (memory, is_int) =
            (vec![0; table.memory_words()], program.channels.iter().map(|it| it.ty == Type::Int).collect());
        let mut kept = table.kept_nodes();
        let numbers = program
            .nodes
            .iter()
            .map(|node| node.op.class().is_kept().then(|| kept.next()).flatten().unwrap_or(u32::MAX))
            .collect();
        drop(kept);
        Ok(Self { interpreter: Interpreter::new(table, memory)?, program, is_int, numbers, now: None })
    }

    /// Goes on from a board's memory under the same table, unless that is of another size.
    pub fn resume(mut self, memory: &[u64]) -> Option<Self> {
        (memory.len() == self.memory().len()).then(|| self.interpreter.memory_mut().copy_from_slice(memory))?;
        Some(self)
    }

    /// All that the interpreter remembers.
    pub fn memory(&self) -> &[u64] {
        self.interpreter.memory()
    }

    fn step(&mut self, time: Time, samples: &[(u32, Sample)], events: &mut Events) -> Result<(), InputError> {
        self.now = Some(time);
        let samples = samples.iter().map(|(channel, sample)| (*channel, sample.value()));
        self.interpreter
            .frame(time, samples, recorder(&self.program, &self.numbers, events))
            .map_err(|error| refusal(error, time))
    }
}

fn recorder(program: &Program, numbers: &[u32], events: &mut Events) -> impl FnMut(Event, &View) {
    move |event, view| {
        let causes = program.monitors[usize::from(event.monitor)].causes.iter().map(|&node| {
            let can_go_stale = (node as usize) < program.channels.len() || program.nodes[node as usize].op.is_gate();
            let node = numbers[node as usize];
            Cause { value: view.value(node), stale: can_go_stale && view.stale(node) }
        });
        events.push(event.time, event.monitor.into(), event.change, causes);
    }
}

fn refusal(error: StepError, time: Time) -> InputError {
    match error {
        StepError::Time => InputError::Time(time),
        StepError::Channel(channel) => InputError::NoSuchChannel(channel),
        StepError::Monitor(monitor) => InputError::NoSuchMonitor(monitor),
    }
}

impl Runner for TableEngine {
    fn program(&self) -> &Program {
        &self.program
    }

    fn frame(&mut self, time: Time, samples: &[(u32, Sample)], events: &mut Events) -> Result<(), InputError> {
        adp_engine::check_frame(&self.program, &self.is_int, self.now, time, samples)?;
        self.step(time, samples, events)
    }

    fn order(&mut self, time: Time, monitor: u32, order: Order, events: &mut Events) -> Result<(), InputError> {
        adp_engine::check_order(&self.program, self.now, time, monitor)?;
        self.now = Some(time);
        self.interpreter
            .order(time, monitor, order, recorder(&self.program, &self.numbers, events))
            .map_err(|error| refusal(error, time))
    }

    fn part_of(&mut self, batch: &Batch, frames: Range<usize>, events: &mut Events) -> Result<(), InputError> {
        batch.check(&self.program, frames.clone(), self.now)?;
        let mut frames = batch.frames(frames);
        while let Some((time, samples)) = frames.take() {
            self.step(time, samples, events)?;
        }
        Ok(())
    }

    fn statuses(&self) -> Vec<Status> {
        self.interpreter.statuses().collect()
    }
}
