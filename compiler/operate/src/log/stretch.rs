//! An unbroken run of the log, replayed as it is read.

use adp_board::link::Report;
use adp_board::{Event, Samples};
use adp_link::EventReader;
use adp_runtime::program::Type;
use adp_runtime::telemetry::Seconds;
use adp_runtime::{Artefact, Events, Order, Program, Runner, Sample, TableEngine, Time};

use crate::sheet::{Frame, Sheet};

/// Frames, orders and events of one policy, of which none between the first and the last is missing.
pub struct Stretch<'p> {
    program: &'p Program,
    sheet: Sheet<'p>,
    /// The date less board time, if the board knew it.
    pub(super) clock: Option<i64>,
    /// The interpreter's memory before the first frame, if the log has it.
    pub(super) checkpoint: Option<Vec<u64>>,
    pub(super) engine: Option<TableEngine>,
    pub(super) telemetry: String,
    pub(super) commands: String,
    pub(super) span: Option<(Time, Time)>,
    pub(super) frames: u64,
    /// The times of the last two frames.
    times: [Option<Time>; 2],
    partial: Frame,
    reader: EventReader<'p>,
    logged: Events,
    replayed: Events,
}

impl<'p> Stretch<'p> {
    pub(super) fn new(artefact: &'p Artefact, clock: Option<i64>, checkpoint: Option<Vec<u64>>) -> Self {
        let (program, sheet) = (artefact.program(), Sheet::new(artefact.program()));
        Self {
            engine: checkpoint.as_ref().and_then(|words| artefact.table_engine()?.resume(words)),
            telemetry: sheet.heading(),
            commands: String::new(),
            span: None,
            frames: 0,
            times: [None; 2],
            partial: Frame::new(),
            reader: EventReader::new(program),
            logged: Events::default(),
            replayed: Events::default(),
            program,
            sheet,
            clock,
            checkpoint,
        }
    }

    fn reach(&mut self, time: Time) {
        self.span = Some(self.span.map_or((time, time), |(first, last)| (first.min(time), last.max(time))));
    }

    pub(super) fn frame(&mut self, time: Time, samples: Samples, more: bool) {
        self.reader.frame(time, samples);
        self.partial.extend(adp_link::cells::unpack(self.program, samples));
        if more {
            return;
        }
        let frame = std::mem::take(&mut self.partial);
        self.reach(time);
        (self.frames, self.times) = (self.frames + 1, [self.times[1], Some(time)]);
        self.telemetry += &self.sheet.row(time, &frame);
        let samples = frame.into_iter().map(|(channel, value)| match value.as_int() {
            Some(int) if self.program.channels[channel as usize].ty == Type::Int => (channel, Sample::Int(int)),
            _ => (channel, Sample::Real(value.as_real())),
        });
        let samples: Vec<_> = samples.collect();
        self.engine.take_if(|engine| engine.frame(time, &samples, &mut self.replayed).is_err());
    }

    pub(super) fn order(&mut self, time: Time, monitor: u16, order: Order) {
        let Some(name) = self.program.monitors.get(usize::from(monitor)).map(|it| &it.name) else { return };
        self.commands += &format!("{},{},{name}\n", Seconds(time), order.name());
        self.engine.take_if(|engine| engine.order(time, monitor.into(), order, &mut self.replayed).is_err());
    }

    pub(super) fn event(&mut self, time: Time, event: Event) {
        self.reach(time);
        self.reader.take(&Report::Event { time, event }, &mut self.logged);
        self.reader.finish(&mut self.logged);
    }

    /// Whether a replay gives the events that the board logged, or `None` without a checkpoint to start one from.
    ///
    /// The events of the last frame may have been in a block that is missing.
    pub fn is_reproduced(&self) -> Option<bool> {
        self.checkpoint.as_ref()?;
        let key = |it: adp_runtime::Event| (it.time, it.monitor, it.change);
        let mut replayed = self.replayed.iter().map(key);
        let agrees = self.logged.iter().map(key).all(|logged| replayed.next() == Some(logged));
        Some(
            agrees
                && self.engine.is_some()
                && replayed.all(|(time, ..)| self.times[0].is_none_or(|before| time >= before)),
        )
    }

    /// The events, with all their causes where the replay gives them.
    pub fn events(&self) -> &Events {
        if self.is_reproduced() == Some(true) { &self.replayed } else { &self.logged }
    }
}
