//! One recording on its way through an engine.

use adp_runtime::{Batch, Engine, Events, Runner};

use crate::EvalError;
use crate::ranking::Ranking;
use crate::score::Score;
use crate::stretches::{Nanos, Stretches};
use crate::watch::Watch;

/// Takes batches to an engine, and notes what scoring needs.
pub(crate) struct Replay {
    pub engine: Engine,
    pub events: Events,
    pub watch: Watch,
    pub score: Option<(Score, Ranking)>,
    pub labelled: Stretches,
    /// The first frame after each labelled stretch. A sample stands until the next, so nominal time resumes only there.
    pub resumptions: Vec<Nanos>,
}

impl Replay {
    pub fn deliver(&mut self, batch: &Batch) -> Result<(), EvalError> {
        while let Some(label) = self.labelled.ranges().get(self.resumptions.len())
            && let Some(&time) = batch.times.get(batch.times.partition_point(|&time| Nanos::from(time) < label.end))
        {
            self.resumptions.push(time.into());
        }
        let (mut frames, mut done) = (batch.frames(0..batch.times.len()), 0);
        while !self.watch.unseen().is_empty()
            && let Some((time, samples)) = frames.take()
        {
            self.engine.frame(time, samples, &mut self.events)?;
            self.note_events();
            if !self.watch.unseen().is_empty() {
                self.watch.look(time.into(), &self.engine.statuses());
            }
            done += 1;
        }
        if done < batch.times.len() {
            self.engine.part_of(batch, done..batch.times.len(), &mut self.events)?;
            self.note_events();
        }
        if let Some(((score, ranking), traces)) = self.score.as_mut().zip(self.engine.traces()) {
            score.samples(batch.times, traces, |time, score| {
                ranking.add(score, self.labelled.meets(&(time.into()..Nanos::from(time) + 1)))
            });
            traces.clear();
        }
        Ok(())
    }

    fn note_events(&mut self) {
        self.events.iter().for_each(|event| self.watch.event(&event));
        self.events.clear();
    }
}
