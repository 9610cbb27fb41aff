//! The board's interpreter behind the ground's interface, to see in the lab what the board will do.

use std::sync::Arc;

use adp_embedded::Time;
use adp_embedded::monitor::{Signals, Status};
use adp_embedded::table::{Interpreter, StepError, Table, TableError};
use adp_engine::{Batch, Cause, Events, InputError, Runner, Sample};
use adp_program::{Program, Type};

/// Runs a table with the very code that a board runs.
#[derive(Clone, Debug)]
pub struct TableEngine {
    program: Arc<Program>,
    interpreter: Interpreter<Arc<[u32]>, Vec<u64>>,
    is_int: Vec<bool>,
    now: Option<Time>,
}

impl TableEngine {
    pub(crate) fn new(program: Arc<Program>, table: Table<Arc<[u32]>>) -> Result<Self, TableError> {
        let (memory, is_int) =
            (vec![0; table.memory_words()], program.channels.iter().map(|it| it.ty == Type::Int).collect());
        Ok(Self { interpreter: Interpreter::new(table, memory)?, program, is_int, now: None })
    }

    fn step(&mut self, time: Time, samples: &[(u32, Sample)], events: &mut Events) -> Result<(), InputError> {
        self.now = Some(time);
        let samples = samples.iter().map(|(channel, sample)| (*channel, sample.value()));
        let stepped = self.interpreter.frame(time, samples, |event, view| {
            let causes = self.program.monitors[usize::from(event.monitor)].causes.iter().map(|&node| Cause {
                value: view.value(node),
                stale: (node as usize) < self.is_int.len() && view.stale(node),
            });
            events.push(event.time, event.monitor.into(), event.change, causes);
        });
        stepped.map_err(|error| match error {
            StepError::Time => InputError::Time(time),
            StepError::Channel(channel) => InputError::NoSuchChannel(channel),
        })
    }
}

impl Runner for TableEngine {
    fn program(&self) -> &Program {
        &self.program
    }

    fn frame(&mut self, time: Time, samples: &[(u32, Sample)], events: &mut Events) -> Result<(), InputError> {
        adp_engine::check_frame(&self.is_int, self.now, time, samples)?;
        self.step(time, samples, events)
    }

    fn batch(&mut self, batch: &Batch, events: &mut Events) -> Result<(), InputError> {
        batch.check(&self.program, self.now)?;
        let mut frames = batch.frames(0..batch.times.len());
        while let Some((time, samples)) = frames.take() {
            self.step(time, samples, events)?;
        }
        Ok(())
    }

    fn statuses(&self) -> Vec<Status> {
        self.interpreter.statuses().collect()
    }
}
