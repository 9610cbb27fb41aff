//! The first reading: what each monitor did.

use adp_runtime::report::{Kept, Standing};
use adp_runtime::telemetry::{Part, Playback};
use adp_runtime::{Batch, Change, Engine, Event, Events, Jit, Program, Runner, Severity, Status, Time};

use crate::Error;
use crate::stretches::Stretches;

/// What a lane can show: each severity, and then these.
pub(crate) const BLIND: usize = 5;
const SILENCED: usize = 6;
/// What the lanes of a page share.
const STRETCHES: usize = 40_000;

/// One monitor in the period.
#[derive(Clone, Default)]
pub(crate) struct Lane {
    pub stretches: [Stretches; 7],
    pub worst: Option<Severity>,
    pub alarms: u64,
    pub actions: u64,
    pub events: u64,
    /// When it first had the data to judge.
    pub seen: Option<Time>,
    /// How many events of each kind it has had.
    kinds: [u64; 3],
    state: Option<Severity>,
    blind: bool,
    inhibited: bool,
    disabled: bool,
}

impl Lane {
    fn mark(&mut self, now: Time, room: usize) {
        for severity in Severity::ALL {
            self.stretches[severity as usize].set(now, self.state == Some(severity), room);
        }
        self.stretches[BLIND].set(now, self.blind, room);
        self.stretches[SILENCED].set(now, self.inhibited || self.disabled, room);
    }
}

pub(crate) struct History<'p> {
    pub lanes: Vec<Lane>,
    /// Events, each with its rank and its number. The lowest ranks stay.
    pub kept: Vec<(u64, u64, Kept)>,
    room: usize,
    /// No event of this rank or above will stay.
    cutoff: u64,
    count: u64,
    standing: Standing<'p>,
    start: Option<Time>,
}

impl<'p> History<'p> {
    /// It keeps so many events.
    pub fn new(program: &'p Program, room: usize) -> Self {
        let lanes = program.monitors.iter().map(|it| Lane { disabled: it.controls.starts_disabled, ..Lane::default() });
        let standing = Standing::new(program);
        Self { lanes: lanes.collect(), kept: Vec::new(), room, cutoff: u64::MAX, count: 0, standing, start: None }
    }

    /// The room of each kind of stretch in a lane.
    pub fn stretch_room(&self) -> usize {
        (STRETCHES * self.room / crate::EVENTS / self.lanes.len().clamp(1, crate::MAX_LANES)).clamp(16, 2_000)
    }

    pub fn deliver(
        &mut self,
        jit: &Jit,
        engine: &mut Engine,
        playback: &mut Playback,
        batch: &Batch,
    ) -> Result<(), Error> {
        let before = self.lanes.iter().any(|it| it.seen.is_none()).then(|| (engine.save(), playback.clone()));
        let mut within = Events::default();
        playback.run(engine, batch, &mut Events::default(), |part, _, events| {
            match part {
                Part::Before => events.iter().for_each(|event| self.add(&event)),
                Part::Within => within.clone_from(events),
            }
            Ok::<_, Error>(())
        })?;
        if let (None, Some((start, _))) = (self.start, playback.span()) {
            self.begin(start);
        }
        within.iter().for_each(|event| self.add(&event));
        if let Some((state, playback)) = before
            && let Ok(twin) = jit.resume(state)
        {
            self.find_first_sights(&engine.statuses(), twin, playback, batch)?;
        }
        Ok(())
    }

    /// A first sight is no event. So a batch that has any is run again, a frame at a time, until all are found.
    fn find_first_sights(
        &mut self,
        after: &[Status],
        mut twin: Engine,
        mut playback: Playback,
        batch: &Batch,
    ) -> Result<(), Error> {
        let mut due: Vec<_> =
            (0..after.len()).filter(|&at| after[at].has_seen && self.lanes[at].seen.is_none()).collect();
        let (mut frames, mut events) = (batch.frames(0..batch.times.len()), Events::default());
        while !due.is_empty()
            && let Some((time, samples)) = frames.take()
        {
            events.clear();
            playback.orders().give(&mut twin, time, &mut events)?;
            twin.frame(time, samples, &mut events)?;
            let statuses = twin.statuses();
            due.extract_if(.., |at| statuses[*at].has_seen).for_each(|at| self.lanes[at].seen = Some(time));
        }
        Ok(())
    }

    fn begin(&mut self, start: Time) {
        self.start = Some(start);
        let room = self.stretch_room();
        for lane in &mut self.lanes {
            lane.worst = lane.state;
            lane.mark(start, room);
        }
        for event in self.standing.alarms() {
            self.lanes[event.monitor].events += 1;
            self.kept.push((0, 0, Kept::new(&event)));
        }
    }

    fn add(&mut self, event: &Event) {
        let room = self.stretch_room();
        let lane = &mut self.lanes[event.monitor];
        match event.change {
            Change::Alarm { to, .. } => lane.state = to,
            Change::Blind | Change::Sighted => lane.blind = event.change == Change::Blind,
            Change::Inhibited | Change::Uninhibited => lane.inhibited = event.change == Change::Inhibited,
            Change::Disabled | Change::Enabled => lane.disabled = event.change == Change::Disabled,
            Change::Reset | Change::Action { .. } | Change::Withheld { .. } => {}
        }
        if self.start.is_none() {
            return self.standing.add(event);
        }
        lane.mark(event.time, room);
        let kind = match event.change {
            Change::Alarm { from, to, .. } if to > from => 0,
            Change::Action { .. } | Change::Withheld { .. } => 1,
            _ => 2,
        };
        lane.alarms += u64::from(kind == 0);
        lane.actions += u64::from(matches!(event.change, Change::Action { .. }));
        (lane.events, lane.kinds[kind], self.count) = (lane.events + 1, lane.kinds[kind] + 1, self.count + 1);
        // A flood from one monitor must crowd out neither another's alarms nor its own worst.
        let rank = if lane.state > lane.worst { 0 } else { lane.kinds[kind] * [1, 2, 3][kind] };
        lane.worst = lane.worst.max(lane.state);
        if rank < self.cutoff {
            self.kept.push((rank, self.count, Kept::new(event)));
            // Each monitor's first alarm at each severity stays, since it is not yet known which monitors are shown.
            let room = self.room + Severity::ALL.len() * self.lanes.len();
            if self.kept.len() > 2 * room {
                self.kept.sort_by_key(|(rank, number, _)| (*rank, *number));
                self.cutoff = self.kept[room].0.max(1);
                self.kept.truncate(room);
            }
        }
    }

    /// Closes every stretch, and sorts the events by rank.
    pub fn end(&mut self, (start, end): (Time, Time)) {
        let room = self.stretch_room();
        for lane in &mut self.lanes {
            lane.stretches.iter_mut().for_each(|it| it.set(end, false, room));
            if lane.seen.is_none_or(|seen| seen > start) {
                lane.stretches[BLIND].all.insert(0, (start, lane.seen.map_or(end, |seen| seen.min(end)), false));
            }
        }
        self.kept.sort_by_key(|(rank, number, _)| (*rank, *number));
    }
}
