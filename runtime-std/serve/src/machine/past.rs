//! The engine for stored and late data.

use adp_runtime::telemetry::Row;
use adp_runtime::{Carry, Change, Engine, Events, Runner, State, StateError, Time};
use serde::{Deserialize, Serialize};

use super::{Lane, Stage, Watch, each_frame, own, size, unseen};
use crate::policy::Policy;
use crate::wall::SECOND;

/// The silence that is a gap, in a policy whose channels never go stale.
pub const LEAST_GAP: Time = 30 * SECOND;
const MAX_GAPS: usize = 16;

/// A stretch without live telemetry, and the live engine's state at its start, from which a dump of it goes on.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Gap {
    start: Time,
    end: Option<Time>,
    state: State,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Past {
    pub rows: Vec<Row>,
    pub size: usize,
    /// Its engine, between runs.
    state: Option<State>,
    gaps: Vec<Gap>,
    first_live: Option<Time>,
    #[serde(skip)]
    pub unseen: Vec<String>,
}

impl Past {
    pub fn add(&mut self, row: Row) {
        self.size += size(&row);
        self.rows.push(row);
    }

    pub fn open_gap(&mut self, start: Time, state: State) {
        if self.gaps.len() == MAX_GAPS {
            // Drop-outs within a pass must not push out the gap before it.
            let length = |gap: &Gap| gap.end.unwrap_or(start).saturating_sub(gap.start);
            let longest = self.gaps.iter().map(length).max().unwrap_or(0);
            self.gaps.remove(self.gaps.iter().position(|gap| length(gap) < longest / 8).unwrap_or(0));
        }
        self.gaps.push(Gap { start, end: None, state });
    }

    #[inline]
    pub fn note_live(&mut self, time: Time) {
        self.first_live.get_or_insert(time);
        self.gaps.last_mut().into_iter().for_each(|gap| _ = gap.end.get_or_insert(time));
    }

    pub fn carry(&mut self, carry: &Carry) -> Result<(), StateError> {
        let states = self.gaps.iter_mut().map(|gap| &mut gap.state).chain(&mut self.state);
        states.into_iter().try_for_each(|state| carry.state(state, None).map(|carried| *state = carried))
    }

    /// Runs the rows up to a time, in order.
    pub fn run(
        &mut self,
        until: Time,
        policy: &Policy,
        live: &Engine,
        stage: Stage,
        watch: &mut impl Watch,
    ) -> Result<(), String> {
        self.rows.sort_by_key(|row| row.time);
        let later = self.rows.split_off(self.rows.partition_point(|row| row.time <= until));
        let due = std::mem::replace(&mut self.rows, later);
        self.size = self.rows.iter().map(size).sum();
        // A dump can come before the live engine has found that there is a gap, as in a file.
        let is_open = self.gaps.last().is_some_and(|gap| gap.end.is_none());
        let start = live.now().filter(|&now| !is_open && due.last().is_some_and(|row| row.time > now));
        let untold = start.map(|start| Gap { start, end: None, state: live.save() });

        let resume = |state: State| policy.jit.resume(state).map_err(|error| error.to_string());
        let mut engine: Option<Engine> = self.state.take().map(resume).transpose()?;
        let (mut events, longest) = (Events::default(), policy.quiet.unwrap_or(0).max(LEAST_GAP));
        each_frame(due.into_iter(), |time, samples| {
            let gap = self.gaps.iter().chain(&untold).rfind(|gap| gap.start < time);
            let gap = gap.filter(|gap| gap.end.is_none_or(|end| time < end));
            let now = engine.as_ref().and_then(Engine::now).filter(|&now| now <= time);
            let is_unheard = gap.is_some() || self.first_live.is_none_or(|first| time < first);
            let engine = match (gap, now) {
                (Some(gap), _) if now.is_none_or(|now| now <= gap.start) => engine.insert(resume(gap.state.clone())?),
                (_, Some(now)) if is_unheard || time.saturating_sub(now) <= longest => {
                    engine.get_or_insert_with(|| policy.jit.start())
                }
                _ => engine.insert(policy.jit.start()),
            };
            events.clear();
            engine.frame(time, own(stage.program, samples), &mut events).map_err(|error| error.to_string())?;
            watch.frame(stage, Lane::Past, time, own(stage.program, samples), engine);
            // Where the live engine was looking, it is no news that a few late rows are too few to see by.
            let is_news = |change| is_unheard || !matches!(change, Change::Blind | Change::Sighted);
            events.iter().filter(|event| is_news(event.change)).for_each(|it| watch.event(stage, Lane::Past, &it));
            Ok::<_, String>(())
        })?;
        self.unseen = engine.as_ref().map(unseen).unwrap_or_default();
        self.state = engine.map(|engine| engine.save());
        Ok(())
    }
}
